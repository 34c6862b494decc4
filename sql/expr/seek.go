package expr

import (
	"math"
	"slices"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// Seekable reports whether an index on a column can find the rows that compare
// in some way with values of the other type. Both are the types of a comparison's Args.
func Seekable(column, other *value.Type) bool {
	c := classOf(column)
	return c != classJSON && (c == classOf(other) || other.Code == value.TypeNull)
}

// Nearest turns v, which is not NULL and is compared with a column, into a
// bound for the column's keys. No value of the column lies strictly between the
// two, and order is the sign of bound minus v.
func Nearest(ctx *value.Context, v value.Value, from, column *value.Type) (bound value.Value, order int) {
	switch {
	case column.Code == value.TypeEnum:
		return nearestMember(v, column)
	case column.Code == value.TypeDate:
		bound = value.Date(v.DateTime())
	case column.Code == value.TypeTimestamp && from.Code != value.TypeTimestamp:
		bound = nearestTimestamp(ctx, v)
	case column.Code == value.TypeDecimal:
		return value.Decimal(v.Decimal()), 0
	case v.Kind() == value.KindDecimal:
		bound = nearestInteger(v.Decimal())
	default:
		return v, 0
	}
	return bound, value.Compare(bound, v, column)
}

func nearestInteger(d decimal.Decimal) value.Value {
	if d.Sign() < 0 {
		n, _ := d.Floor().Int64()
		return value.Int(n)
	}
	n, _ := d.Floor().Uint64()
	if n <= math.MaxInt64 {
		return value.Int(int64(n))
	}
	return value.Uint(n)
}

// nearestTimestamp gives a date that has a zero part the first moment after it.
func nearestTimestamp(ctx *value.Context, v value.Value) value.Value {
	d := v.DateTime()
	if d == (temporal.DateTime{}) {
		return value.DateTime(d, 0)
	}
	if d.Month == 0 {
		d = temporal.DateTime{Year: d.Year, Month: 1, Day: 1}
	} else if d.Day == 0 {
		d = temporal.DateTime{Year: d.Year, Month: d.Month, Day: 1}
	}
	return value.Timestamp(value.DateTime(d, temporal.MaxScale).Instant(ctx.Zone), temporal.MaxScale)
}

// nearestMember serves equality alone, since nothing else leaves an ENUM bare.
func nearestMember(v value.Value, enum *value.Type) (value.Value, int) {
	named := func(name string) bool { return enum.Collation.Compare(name, v.Str()) == 0 }
	number := slices.IndexFunc(enum.Members, named) + 1
	if number == 0 && !named("") {
		return value.Uint(0), -1
	}
	return value.Uint(uint64(number)), 0
}

// EqualityKeys takes the two Args of an equality, and returns expressions whose
// keys ([value.AppendKey], each under its own type) are equal exactly when those are.
func EqualityKeys(a, b Expr) (Expr, Expr) {
	left, right := a.Type(), b.Type()
	switch classes := classesOf(a, b); {
	case left.Code == value.TypeNull || right.Code == value.TypeNull:
	case classes.has(classString):
		return ToString(a, left.Collation), ToString(b, right.Collation)
	case left.Code == right.Code:
	case left.Code == value.TypeDecimal || right.Code == value.TypeDecimal:
		return ToDecimal(a), ToDecimal(b)
	case classes.has(classDate):
		t := value.TemporalType(value.TypeDateTime, temporal.MaxScale)
		return Convert(a, t), Convert(b, t)
	}
	return a, b
}
