package expr

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errConcatCut = sqlerr.Define(1260, "HY000", "Row %d was cut by GROUP_CONCAT()")

// collected is the rows that GROUP_CONCAT or a JSON aggregate keeps.
type collected struct {
	items []collectedItem
	// length is the number of bytes in the items' texts and the separators after them.
	length int
	// limit is group_concat_max_len.
	limit int
	// size is the memory that the items take.
	size int
}

// A collectedItem is a text with its sort key, or a JSON value with its member name.
type collectedItem struct{ key, text string }

func (c *collected) add(item collectedItem) {
	const itemSize = 32
	c.items = append(c.items, item)
	c.size += itemSize + len(item.key) + len(item.text)
}

// Collected is the number of bytes that acc holds besides its own.
func (acc *Accumulator) Collected() int {
	if acc.list == nil {
		return 0
	}
	return acc.list.size
}

func prepareGroupConcat(s Settings, a *Aggregate) error {
	b := &binding{Settings: s, name: a.Name}
	if err := b.agreeOnCollation(typesOf(a.Args)); err != nil {
		return err
	}
	// MySQL finds duplicates in a tree, and so lists distinct values in order.
	if a.Distinct && len(a.Order) == 0 {
		for _, arg := range a.Args {
			a.Order = append(a.Order, SortKey{Expr: arg})
		}
	}
	for i, arg := range a.Args {
		if t := arg.Type(); t.Code == value.TypeDecimal {
			arg = newConversion(arg, t) // shown to its full scale, not AsWritten
		}
		a.Args[i] = b.agreedString(arg)
	}
	a.Typ = &value.Type{Code: value.TypeText, Length: math.MaxUint16, Collation: b.collation, Coercibility: b.coercibility}
	return nil
}

func addToConcat(env *Env, a *Aggregate, acc *Accumulator, inputs []value.Value) error {
	if acc.list == nil {
		limit, err := env.Connection.SystemVariable("group_concat_max_len", false)
		if err != nil {
			return err
		}
		acc.list = &collected{limit: int(min(limit.Uint(), math.MaxInt32))}
	}
	list := acc.list
	if len(a.Order) == 0 && list.length > list.limit+len(a.Separator) {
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
	list.length += len(item.text) + len(a.Separator)
	list.add(item)
	return nil
}

func concatenated(env *Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	if acc.list == nil {
		return value.Null, nil
	}
	items, limit := acc.list.items, acc.list.limit
	if len(a.Order) > 0 {
		// Of rows that tie, MySQL lists the later first.
		items = slices.Clone(items)
		slices.Reverse(items)
		slices.SortStableFunc(items, func(a, b collectedItem) int { return strings.Compare(a.key, b.key) })
	}
	var text strings.Builder
	for i, item := range items {
		if i > 0 {
			text.WriteString(a.Separator)
		}
		if text.WriteString(item.text); text.Len() > limit {
			env.BadData(errConcatCut.New(i + 1))
			for a.Typ.Collation != value.CollationBinary && limit > 0 && !utf8.RuneStart(text.String()[limit]) {
				limit--
			}
			return stringValue(a.Typ, text.String()[:limit]), nil
		}
	}
	return stringValue(a.Typ, text.String()), nil
}

func prepareJSONAggregate(_ Settings, a *Aggregate) error {
	last := len(a.Args) - 1
	a.Args[last], a.Typ = toJSONElement(a.Args[last]), jsonType()
	if last > 0 {
		a.Args[0] = toJSONKey(a.Args[0])
	}
	return nil
}

func addJSONItem(_ *Env, _ *Aggregate, acc *Accumulator, inputs []value.Value) error {
	item := collectedItem{text: string(inputs[len(inputs)-1].JSON())}
	if len(inputs) > 1 {
		item.key = inputs[0].Str()
	}
	if acc.list == nil {
		acc.list = &collected{}
	}
	acc.list.add(item)
	return nil
}

func collectedJSON(_ *Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	if acc.list == nil {
		return value.Null, nil
	}
	items := acc.list.items
	if len(a.Args) == 1 {
		elements := make([]value.JSON, len(items))
		for i, item := range items {
			elements[i] = value.JSON(item.text)
		}
		return value.NewJSONArray(elements...).Checked()
	}
	members := make([]value.JSONMember, len(items))
	for i, item := range items {
		members[i] = value.JSONMember{Key: item.key, Value: value.JSON(item.text)}
	}
	return value.NewJSONObject(members...).Checked()
}
