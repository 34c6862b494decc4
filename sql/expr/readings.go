package expr

import (
	"slices"
	"time"

	"github.com/percolite/percolite/sql/value"
)

// MySQL asks an expression for a number or a time, where we convert its value.
// The two differ for the few strings that know more than their text tells.

// numberOfText returns the DOUBLE that such a string is, or nil.
func numberOfText(e Expr) Expr {
	c, ok := e.(*Call)
	if !ok || !c.typ.IsString() {
		return nil
	}
	switch c.Name {
	case "dayname":
		return convertBy(c.Args[0], doubleType(), func(_ *value.Context, v value.Value) value.Value {
			return value.Double(float64(daysSince(time.Monday, v.DateTime().DayNumber())))
		})
	case "date_add", "date_sub", "adddate", "subdate":
		return toDouble(convertBy(e, value.TemporalType(value.TypeDateTime, value.MaxTimeScale), (*value.Context).ToDateTime))
	case "addtime", "subtime":
		return convertBy(e, doubleType(), func(ctx *value.Context, v value.Value) value.Value {
			return value.Double(ctx.ToDouble(ctx.ToTimeOrDateTime(v)))
		})
	}
	return chosenAs(c, toDouble)
}

// chosenAs returns an IF or CASE of strings with each branch converted from its own type, or nil for anything else.
func chosenAs(e Expr, convert func(Expr) Expr) Expr {
	c, ok := e.(*Call)
	if !ok || !c.typ.IsString() || c.Name != "if" && c.Name != OpCase {
		return nil
	}
	args, differs := slices.Clone(c.Args), false
	for result := range resultPlaces(args) {
		if conversion, ok := (*result).(*Call); ok && conversion.Name == OpConvert && !conversion.Args[0].Type().IsString() {
			*result, differs = conversion.Args[0], true
		}
	}
	if !differs {
		return nil
	}
	for result := range resultPlaces(args) {
		*result = convert(*result)
	}
	chosen, _ := choice(c.Name, args) // only strings can fail to agree
	return chosen
}

// doubleOf converts e to a DOUBLE of type t.
func doubleOf(e Expr, t *value.Type) Expr {
	if number := numberOfText(e); number != nil {
		return number
	}
	return convertNumber(e, t, func(ctx *value.Context, v value.Value) value.Value {
		return value.Double(ctx.ToDouble(v)).WithScale(t.Scale)
	})
}

// convertNumber is convertBy for reading a number, which some strings give as best they can, without complaint.
func convertNumber(e Expr, t *value.Type, f func(ctx *value.Context, v value.Value) value.Value) Expr {
	if !readsQuietly(e) {
		return convertBy(e, t, f)
	}
	return convertBy(e, t, func(_ *value.Context, v value.Value) value.Value { return f(&value.Context{}, v) })
}

func readsQuietly(e Expr) bool {
	switch e := e.(type) {
	case *Column:
		return e.Typ.IsLargeString()
	case *Call:
		return e.typ.IsString() && (e.Name == "coalesce" || e.Name == "ifnull")
	}
	return false
}
