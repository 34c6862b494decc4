package pipeline

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// kernelOf compiles an expression for the trial environment.
func (w *worker) kernelOf(e expr.Expr) kernel {
	if column, ok := e.(*expr.Column); ok {
		return func(b *batch) (vector.Vector, error) { return w.column(b, column.Slot), nil }
	}
	if expr.IsInvariant(e) {
		return w.constant(e)
	}
	general := w.byRows(e, &w.trial).values
	c, ok := e.(*expr.Call)
	if !ok || !isScalar(c) {
		return general
	}
	if operate := arithmeticOf(c); operate != nil {
		return w.binary(c, operate, general)
	}
	if arg, part := datePartOf(c); part != nil {
		return w.unary(arg, part, general)
	}
	switch from := c.Args; {
	case c.Name == expr.OpCase || c.Name == "if":
		return w.choice(c.Args)
	case c.Name == expr.OpConvert && c.Typ.Code == value.TypeDecimal && isExact(from[0]):
		return w.unary(from[0], toDecimal(c.Typ.Scale), general)
	}
	return general
}

// isScalar reports whether e is a number or a time.
func isScalar(e expr.Expr) bool {
	t := e.Type()
	return t.IsNumber() || t.IsTemporal() || t.Code == value.TypeYear
}

func isExact(e expr.Expr) bool { return e.Type().IsInteger() || e.Type().Code == value.TypeDecimal }

func isDate(e expr.Expr) bool { return e.Type().IsTemporal() && e.Type().Code != value.TypeTime }

func holdsKind(v vector.Vector, kinds ...value.Kind) bool {
	return v.Pool == nil && slices.Contains(kinds, v.Shape.Kind())
}

func holdsExact(v vector.Vector) bool {
	return holdsKind(v, value.KindInt, value.KindUint, value.KindDecimal)
}

func (w *worker) constant(e expr.Expr) kernel {
	var repeated vector.Builder
	return func(b *batch) (vector.Vector, error) {
		if len(repeated.Cells) == 0 {
			v, err := e.Eval(&w.trial)
			if err != nil {
				return vector.Vector{}, err
			}
			repeated.Add(v)
		}
		for len(repeated.Cells) < b.n {
			repeated.AddCell(repeated.Cells[0])
		}
		return repeated.With(repeated.Cells[:b.n]), nil
	}
}

// A unaryLoop or a binaryLoop computes a vector in scratch space. It reports false unless every row is exact.
type (
	unaryLoop  func(s *scratch, v vector.Vector) (vector.Vector, bool)
	binaryLoop func(s *scratch, x, y vector.Vector) (vector.Vector, bool)
)

func (w *worker) unary(arg expr.Expr, loop unaryLoop, general kernel) kernel {
	operand := w.kernelOf(arg)
	return func(b *batch) (vector.Vector, error) {
		v, err := operand(b)
		if err != nil {
			return v, err
		}
		if result, ok := loop(&w.scratch, v); ok {
			return result, nil
		}
		return general(b)
	}
}

func (w *worker) binary(c *expr.Call, loop binaryLoop, general kernel) kernel {
	operands := w.pair(c.Args[0], c.Args[1])
	return func(b *batch) (vector.Vector, error) {
		x, y, err := operands(b)
		if err != nil {
			return x, err
		}
		if result, ok := loop(&w.scratch, x, y); ok {
			return result, nil
		}
		return general(b)
	}
}

func (w *worker) pair(first, second expr.Expr) func(*batch) (x, y vector.Vector, err error) {
	left, right := w.kernelOf(first), w.kernelOf(second)
	return func(b *batch) (x, y vector.Vector, err error) {
		if x, err = left(b); err == nil {
			y, err = right(b)
		}
		return x, y, err
	}
}

// toDecimal changes only the digits that are shown, as the conversion does.
func toDecimal(scale int) unaryLoop {
	return func(_ *scratch, v vector.Vector) (vector.Vector, bool) {
		if !holdsExact(v) {
			return v, false
		}
		v.Shape = value.Decimal(v.Shape.Decimal().Show(scale))
		return v, true
	}
}

var dateParts = map[string]func(temporal.DateTime) int{
	"year":  func(d temporal.DateTime) int { return d.Year },
	"month": func(d temporal.DateTime) int { return d.Month },
	"day":   func(d temporal.DateTime) int { return d.Day },
}

// datePartOf sees in a call the year, month or day of a date. Otherwise it returns nil.
func datePartOf(c *expr.Call) (date expr.Expr, _ unaryLoop) {
	name, args := c.Name, c.Args
	if name == "extract" {
		if unit, ok := args[0].(*expr.Const); ok {
			name, args = strings.ToLower(unit.Value.Str()), args[1:]
		}
	}
	part := dateParts[name]
	if part == nil || !isDate(args[0]) {
		return nil, nil
	}
	return args[0], func(s *scratch, v vector.Vector) (vector.Vector, bool) {
		ok := holdsKind(v, value.KindDate, value.KindDateTime)
		cells := s.cells.take(len(v.Cells))
		for i, cell := range v.Cells {
			cells[i] = cell
			if cell != vector.Null {
				d := temporal.Unpack(uint64(cell))
				cells[i], ok = int64(part(d)), ok && !d.HasZeroPart()
			}
		}
		return vector.Vector{Cells: cells, Shape: value.Int(0)}, ok
	}
}

// An arm is the rows that one result of a CASE serves, and its values for them.
type arm struct {
	rows []int32
	vector.Vector
}

// choice takes pairs of a condition and a result, and then the result for when no condition holds.
func (w *worker) choice(args []expr.Expr) kernel {
	var tests []test
	var results []kernel
	for ; len(args) > 1; args = args[2:] {
		tests, results = append(tests, w.testOf(args[0], true)), append(results, w.kernelOf(args[1]))
	}
	results = append(results, w.kernelOf(args[0]))
	var arms []arm
	return func(b *batch) (vector.Vector, error) {
		arms = arms[:0]
		for i, rest := 0, w.sequence(0, b.n); len(rest) > 0; i++ {
			chosen := rest
			if i < len(tests) {
				rows, err := tests[i](b.subset(rest))
				if err != nil {
					return vector.Vector{}, err
				}
				chosen = w.pick(rest, rows)
			}
			if len(chosen) == 0 {
				continue
			}
			v, err := results[i](b.subset(chosen))
			if err != nil {
				return v, err
			}
			arms, rest = append(arms, arm{chosen, v}), w.without(rest, chosen)
		}
		return joinArms(arms, w.cells.take(b.n)), nil
	}
}

func joinArms(arms []arm, cells []int64) vector.Vector {
	joined, alike := vector.Vector{Cells: cells}, true
	for _, a := range arms {
		if joined.Shape.IsNull() {
			joined.Shape = a.Shape
		}
		alike = alike && a.Pool == nil && (a.Shape == joined.Shape || a.Shape.IsNull())
	}
	if !alike {
		var all vector.Builder
		for _, a := range arms {
			all.AddAll(a.Vector)
		}
		joined = all.With(cells)
		for i := range arms {
			arms[i].Cells, all.Cells = all.Cells[:len(arms[i].rows)], all.Cells[len(arms[i].rows):]
		}
	}
	for _, a := range arms {
		for i, row := range a.rows {
			cells[row] = a.Cells[i]
		}
	}
	return joined
}

// without returns the rows of all that are not in some. Both are in ascending order.
func (s *scratch) without(all, some []int32) []int32 {
	rest := s.lists.take(len(all) - len(some))[:0]
	for _, row := range all {
		if len(some) > 0 && some[0] == row {
			some = some[1:]
		} else {
			rest = append(rest, row)
		}
	}
	return rest
}
