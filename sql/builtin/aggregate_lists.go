package builtin

import (
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var errConcatCut = sqlerr.Define(1260, "HY000", "Row %d was cut by GROUP_CONCAT()")

// collected is the rows that GROUP_CONCAT or a JSON aggregate keeps.
type collected struct {
	items []collectedItem
	// length is the encodedLength of the items' texts and the separators after them.
	length int
	// limit is group_concat_max_len.
	limit int
	// size is the memory that the items take, and prunedSize what it was when those that cannot show were last dropped.
	size, prunedSize int
}

// A collectedItem is a text with its sort key, or a JSON value with its member name.
type collectedItem struct{ key, text string }

func (c *collected) add(item collectedItem) {
	const itemSize = 32
	c.items = append(c.items, item)
	c.size += itemSize + len(item.key) + len(item.text)
}

// isWorthPruning is true seldom enough that pruning takes constant time for each item, apart from sorting.
func (c *collected) isWorthPruning() bool { return c.size > 2*c.prunedSize+32<<10 }

// keepOnly replaces the items by some of them.
func (c *collected) keepOnly(items []collectedItem) {
	c.items, c.size = nil, 0
	for _, item := range items {
		c.add(item)
	}
	c.prunedSize = c.size
}

// latestFirst returns the items sorted by their keys, the later first of those that tie.
func (c *collected) latestFirst() []collectedItem {
	items := slices.Clone(c.items)
	slices.Reverse(items)
	slices.SortStableFunc(items, func(a, b collectedItem) int { return strings.Compare(a.key, b.key) })
	return items
}

// Collected is the number of bytes that acc holds besides its own.
func (acc *Accumulator) Collected() int {
	if acc.list == nil {
		return 0
	}
	return acc.list.size
}

func prepareGroupConcat(s expr.Settings, a *Aggregate) error {
	// MySQL keeps the bytes of a BIT only for a column that it need not sort.
	for i, arg := range a.Args {
		if arg.Type().Code == value.TypeBit && !expr.IsTableColumn(arg) {
			a.Args[i] = expr.ToNumber(arg)
		}
	}
	b := &expr.Binding{Settings: s, Name: a.Name}
	if err := agreeOnCollation(b, expr.TypesOf(a.Args)); err != nil {
		return err
	}
	// MySQL finds duplicates in a tree, and so lists distinct values in order.
	if a.Distinct && len(a.Order) == 0 {
		for _, arg := range a.Args {
			a.Order = append(a.Order, SortKey{Expr: arg})
		}
	}
	for i, arg := range a.Args {
		switch t := arg.Type(); {
		case t.Code == value.TypeDecimal:
			arg = expr.NewConversion(arg, t) // shown to its full scale, not AsWritten
		case t.Code == value.TypeBit && len(a.Order) > 0:
			arg = expr.ToNumber(arg)
		}
		a.Args[i] = agreedString(b, arg)
	}
	a.Typ = &value.Type{
		Code: value.TypeText, Length: math.MaxUint16, Collation: b.AgreedCollation, Coercibility: b.AgreedCoercibility,
	}
	return nil
}

func addToConcat(env *expr.Env, a *Aggregate, acc *Accumulator, inputs []value.Value) error {
	if acc.list == nil {
		limit, err := env.Connection.SystemVariable("group_concat_max_len", false)
		if err != nil {
			return err
		}
		acc.list = &collected{limit: int(min(limit.Uint(), math.MaxInt32))}
	}
	list, separator := acc.list, a.Typ.Collation.ByteLength(a.Separator)
	if len(a.Order) == 0 && list.length > list.limit+separator {
		return nil
	}
	item := collectedItem{text: inputs[0].Str()}
	for _, v := range inputs[1:len(a.Args)] {
		item.text += v.Str()
	}
	var key []byte
	for i, order := range a.Order {
		key = order.AppendKey(key, inputs[len(a.Args)+i])
	}
	item.key = string(key)
	list.length += a.Typ.Collation.ByteLength(item.text) + separator
	list.add(item)
	if len(a.Order) > 0 && list.isWorthPruning() {
		a.pruneConcat(list)
	}
	return nil
}

// pruneConcat drops the items that sort after the one at which the result is cut.
func (a *Aggregate) pruneConcat(list *collected) {
	items, separator := list.latestFirst(), a.Typ.Collation.ByteLength(a.Separator)
	kept := 0
	for list.length = 0; kept < len(items) && list.length <= list.limit+separator; kept++ {
		list.length += a.Typ.Collation.ByteLength(items[kept].text) + separator
	}
	slices.Reverse(items[:kept])
	list.keepOnly(items[:kept])
}

func concatenated(env *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	if acc.list == nil {
		return value.Null, nil
	}
	items, limit := acc.list.items, acc.list.limit
	if len(a.Order) > 0 {
		items = acc.list.latestFirst() // as MySQL breaks ties
	}
	var text strings.Builder
	length, separator := 0, a.Typ.Collation.ByteLength(a.Separator)
	for i, item := range items {
		if i > 0 {
			text.WriteString(a.Separator)
			length += separator
		}
		text.WriteString(item.text)
		length += a.Typ.Collation.ByteLength(item.text)
		if length > limit {
			env.BadData(errConcatCut.New(i + 1))
			return expr.StringValue(a.Typ, text.String()[:a.Typ.Collation.Fit(text.String(), limit)]), nil
		}
	}
	return expr.StringValue(a.Typ, text.String()), nil
}

func prepareJSONAggregate(_ expr.Settings, a *Aggregate) error {
	last := len(a.Args) - 1
	a.Args[last], a.Typ = toJSONElement(a.Args[last]), expr.JSONType()
	if last > 0 {
		a.Args[0] = toJSONKey(a.Args[0])
	}
	return nil
}

func addJSONItem(_ *expr.Env, _ *Aggregate, acc *Accumulator, inputs []value.Value) error {
	item := collectedItem{text: string(inputs[len(inputs)-1].JSON())}
	if len(inputs) > 1 {
		item.key = inputs[0].Str()
	}
	if acc.list == nil {
		acc.list = &collected{}
	}
	acc.list.add(item)
	if len(inputs) > 1 && acc.list.isWorthPruning() {
		// The last value of a member is the one that counts.
		sameKey := func(a, b collectedItem) bool { return a.key == b.key }
		acc.list.keepOnly(slices.CompactFunc(acc.list.latestFirst(), sameKey))
	}
	return nil
}

func collectedJSON(_ *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	if acc.list == nil {
		return value.Null, nil
	}
	items := acc.list.items
	if len(a.Args) == 1 {
		elements := make([]jsonb.Doc, len(items))
		for i, item := range items {
			elements[i] = jsonb.Doc(item.text)
		}
		return value.CheckedJSON(jsonb.NewArray(elements...))
	}
	members := make([]jsonb.Member, len(items))
	for i, item := range items {
		members[i] = jsonb.Member{Key: item.key, Value: jsonb.Doc(item.text)}
	}
	return value.CheckedJSON(jsonb.NewObject(members...))
}
