package keyrange

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// An interval is the encodings of one key part from low up to, but not including,
// high. A nil end is open, so the zero interval holds everything.
type interval struct {
	low, high []byte
	// point is set if low is the encoding of the only value inside, and null if that is NULL.
	point, null bool
}

func (i interval) isEmpty() bool { return i.high != nil && bytes.Compare(i.low, i.high) >= 0 }

func (i interval) intersect(other interval) interval {
	if other.point {
		i, other = other, i
	}
	both := i
	if bytes.Compare(other.low, i.low) > 0 {
		both.low = other.low
	}
	if i.high == nil || other.high != nil && bytes.Compare(other.high, i.high) < 0 {
		both.high = other.high
	}
	if i.point && !both.isEmpty() {
		return i
	}
	return both
}

// A keyColumn makes the intervals of one part of an index.
type keyColumn struct {
	*Builder
	position int
	part     catalog.IndexPart
	typ      *value.Type
}

func (b *Builder) pushLeaf(k *plan.KeyTest) error {
	if k.Op == plan.OpConstant {
		return b.pushConstant(k.Values[0])
	}
	position := plan.PartOf(b.filter.Parts, k.Column)
	c := keyColumn{b, position, b.filter.Parts[position], b.filter.Table.Columns[k.Column].Type}
	switch k.Op {
	case expr.OpIsNull:
		c.add(c.point(value.Null))
	case plan.OpNotNull:
		c.add(c.notNull())
	case plan.OpHasAny, plan.OpHasAll, plan.OpWithin:
		return c.addElements(k)
	case plan.OpNear:
		return c.addWindow(k.Values[0])
	case expr.OpLike:
		return c.addLike(k.Values[0], k.Values[1])
	case expr.OpBetween:
		return c.addBetween(k.Values[0], k.Values[1])
	case expr.OpIn:
		return c.addEach(k.Values, expr.OpEQ)
	case plan.OpNotIn:
		return c.addAllBut(k.Values)
	case plan.OpNotBetween:
		return c.addOutside(k.Values[0], k.Values[1])
	case expr.OpNE:
		return c.addEach(k.Values, expr.OpLT, expr.OpGT)
	default:
		return c.addEach(k.Values, k.Op)
	}
	return nil
}

// add pushes a box that restricts this part alone.
func (c keyColumn) add(i interval) {
	if i.isEmpty() {
		return
	}
	start := len(c.boxes)
	for range c.filter.Parts {
		c.boxes = append(c.boxes, interval{})
	}
	c.boxes[start+c.position] = i
}

func (c keyColumn) addEach(values []expr.Expr, ops ...string) error {
	for _, e := range values {
		for _, op := range ops {
			i, possible, err := c.compared(op, e)
			if err != nil {
				return err
			}
			if possible {
				c.add(i)
			}
		}
	}
	return nil
}

func (c keyColumn) addBetween(low, high expr.Expr) error {
	from, possible, err := c.compared(expr.OpGE, low)
	if !possible {
		return err
	}
	to, possible, err := c.compared(expr.OpLE, high)
	if possible {
		c.add(from.intersect(to))
	}
	return err
}

func (c keyColumn) point(v value.Value) interval {
	start := len(c.bytes)
	c.bytes = table.AppendKeyPart(c.bytes, c.filter.Table, c.part, v)
	key := c.since(start)
	i := interval{low: key, point: true, null: v.IsNull()}
	i.high = c.after(key)
	if len(i.high) == 0 {
		i.high = nil // a descending NULL is the last of all
	}
	return i
}

func (c keyColumn) notNull() interval { return c.beyond(c.point(value.Null), true, false) }

// beyond returns the values above or below a point.
func (c keyColumn) beyond(point interval, above, inclusive bool) interval {
	later := above != c.part.Descending
	switch {
	case later && inclusive:
		return interval{low: point.low}
	case later:
		return interval{low: point.high}
	case inclusive:
		return interval{high: point.high}
	}
	return interval{high: point.low}
}

// compared returns the values v for which v op e holds, if it is possible that there are any.
func (c keyColumn) compared(op string, e expr.Expr) (i interval, possible bool, err error) {
	v, err := e.Eval(c.env)
	if err != nil {
		return i, false, err
	}
	if v.IsNull() {
		return c.point(v), op == expr.OpNullSafeEQ, nil
	}
	nearest, order := expr.Nearest(c.env.Context, v, e.Type(), c.typ)
	point := c.point(nearest)
	if op == expr.OpEQ || op == expr.OpNullSafeEQ {
		return point, order == 0, nil
	}
	above := op == expr.OpGT || op == expr.OpGE
	inclusive := op == expr.OpGE || op == expr.OpLE
	if order != 0 {
		inclusive = above == (order > 0)
	}
	// A value that is cut to a prefix shares its key with values on both sides.
	i = c.beyond(point, above, inclusive || c.part.Prefix > 0)
	return i.intersect(c.notNull()), true, nil
}

func (c keyColumn) addLike(pattern, escape expr.Expr) error {
	p, err := pattern.Eval(c.env)
	if err != nil || p.IsNull() {
		return err
	}
	e, err := escape.Eval(c.env)
	if err != nil {
		return err
	}
	if e.IsNull() {
		e = value.Text(`\`)
	}
	prefix := value.Text(literalPrefix(p.Str(), e.Str()))
	if c.typ.Kind() == value.KindBytes {
		prefix = value.Bytes(prefix.Str())
	}
	if prefix.Str() == "" {
		c.add(c.notNull())
		return nil
	}
	low, high := collate.PrefixKeyRange(table.CutToPrefix(prefix, c.part.Prefix).Str(), c.typ.Collation)
	if c.part.Descending {
		// Inverting reverses the order. Keys that begin with high stay inside, which does no harm.
		low, high = inverted(high), c.after(inverted(low))
	}
	c.add(interval{low: low, high: high})
	return nil
}

func inverted(key []byte) []byte {
	flipped := make([]byte, len(key))
	for i, b := range key {
		flipped[i] = ^b
	}
	return flipped
}

// literalPrefix returns the text of a LIKE pattern before its first wildcard.
func literalPrefix(pattern, escape string) string {
	var prefix strings.Builder
	for pattern != "" && pattern[0] != '%' && pattern[0] != '_' {
		if escape != "" && len(pattern) > len(escape) {
			pattern = strings.TrimPrefix(pattern, escape)
		}
		_, size := utf8.DecodeRuneInString(pattern)
		prefix.WriteString(pattern[:size])
		pattern = pattern[size:]
	}
	return prefix.String()
}
