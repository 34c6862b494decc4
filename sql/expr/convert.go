package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// Convert returns e, wrapped in an OpConvert if its values are not those of type to.
func Convert(e Expr, to *value.Type) Expr {
	from := e.Type()
	if sameValues(from, to) {
		return e
	}
	if to.IsString() || to.Code == value.TypeDouble {
		if reread := rereadAs(e, to); reread != nil {
			return reread
		}
	}
	if to.IsString() {
		e = AsWritten(e)
	}
	return fold(newConversion(e, to))
}

func newConversion(e Expr, to *value.Type) *Call {
	from := e.Type()
	// A string that is no time, and bytes that are no text, become NULL.
	notNull := from.NotNull && (!to.IsTemporal() || from.IsTemporal()) &&
		(from.Kind() != value.KindBytes || to.Kind() != value.KindText)
	return newCall(OpConvert, to.WithNotNull(notNull), singly(func(x invocation, v value.Value) (value.Value, error) {
		return x.Convert(v, from, to)
	}), e)
}

// sameValues reports whether each value of type from is, as it stands, a value of type to.
func sameValues(from, to *value.Type) bool {
	if from.Kind() != to.Kind() || from.Zerofill != to.Zerofill || from.HexLiteral != to.HexLiteral {
		return false
	}
	switch from.Kind() {
	case value.KindInt:
		return (from.Code == value.TypeYear) == (to.Code == value.TypeYear)
	case value.KindText:
		return from.Collation == to.Collation
	case value.KindEnum, value.KindSet:
		return from.Collation == to.Collation && slices.Equal(from.Members, to.Members)
	case value.KindBit:
		return from.Length == to.Length
	case value.KindDateTime:
		return from.Code == to.Code && from.Scale == to.Scale
	case value.KindDecimal, value.KindFloat, value.KindDouble, value.KindTime:
		return from.Scale == to.Scale
	}
	return true
}

// fold replaces the conversion of a constant by its result, unless it warns,
// fails, or could depend on the connection's clock, zone or mode.
func fold(c *Call) Expr {
	if _, ok := c.Args[0].(*Const); !ok || c.typ.IsTemporal() {
		return c
	}
	env := Env{Context: &value.Context{}}
	v, err := c.Eval(&env)
	if err != nil || env.Count() > 0 {
		return c
	}
	return &Const{Value: v, Typ: c.typ}
}

// convertBy wraps e in an OpConvert to type t that applies f to values other than NULL.
func convertBy(e Expr, t *value.Type, f func(ctx *value.Context, v value.Value) value.Value) Expr {
	t = t.WithNotNull(e.Type().NotNull && !t.IsTemporal())
	return fold(newCall(OpConvert, t, singly(func(x invocation, v value.Value) (value.Value, error) {
		return f(x.Context, v), nil
	}), e))
}

func hasCollation(t *value.Type) bool {
	return t.IsString() || t.Code == value.TypeEnum || t.Code == value.TypeSet
}

// numericType is the type that t's values have in arithmetic.
func numericType(t *value.Type) *value.Type {
	switch {
	case t.IsNumber() && t.Code != value.TypeFloat:
		return t
	case t.Code == value.TypeFloat:
		return &value.Type{Code: value.TypeDouble, Length: t.Length, Scale: t.Scale}
	case t.HexLiteral && !t.Unsigned:
		return intType(t.Precision()+1, false)
	case t.Code == value.TypeYear, t.Code == value.TypeBit, t.HexLiteral:
		return intType(max(t.Precision(), 1), true)
	case t.IsTemporal() && t.Scale > 0:
		return value.DecimalType(t.Precision(), t.Scale)
	case t.IsTemporal():
		return intType(t.Precision()+1, false)
	}
	return doubleType()
}

func toNumber(e Expr) Expr {
	switch t := numericType(e.Type()); {
	case t == e.Type():
		return e
	case t.Code == value.TypeDouble:
		return doubleOf(e, t)
	default:
		if number := numberBehind(e, func(branch Expr) Expr { return Convert(toNumber(branch), t) }); number != nil {
			return number
		}
		return Convert(e, t)
	}
}

func toSigned(e Expr) Expr {
	if e.Type().Kind() == value.KindInt {
		return e
	}
	if number := numberBehind(e, toSigned); number != nil {
		return number
	}
	if p, ok := e.(*Param); ok && p.Marker && p.Typ.IsString() && p.Class.Numeral == value.NumeralAny {
		// A ? that spells a fraction is rounded, where another string is cut.
		p.Place = cmp.Or(p.Place, intType(21, false))
		e = toDecimal(p)
	}
	unsigned := numericType(e.Type()).Kind() == value.KindUint
	return convertNumber(withinBigInt(e), value.BigIntType(false), func(ctx *value.Context, v value.Value) value.Value {
		n := ctx.ToInt(v)
		if n < 0 && unsigned {
			n = math.MaxInt64
		}
		return value.Int(n)
	})
}

func toBits(e Expr) Expr {
	if e.Type().IsInteger() {
		return e
	}
	if number := numberBehind(e, func(e Expr) Expr { return Convert(toBits(e), value.BigIntType(true)) }); number != nil {
		return number
	}
	return convertNumber(withinBigInt(e), value.BigIntType(true), func(ctx *value.Context, v value.Value) value.Value {
		return value.Uint(uint64(ctx.ToInt(v)))
	})
}

func toDouble(e Expr) Expr {
	if e.Type().Code == value.TypeDouble {
		return e
	}
	return doubleOf(e, doubleType())
}

// toDecimal keeps all the digits of a string or a DOUBLE, so such values vary in scale.
func toDecimal(e Expr) Expr {
	if e.Type().Code == value.TypeDecimal {
		return e
	}
	if number := numberBehind(e, toDecimal); number != nil {
		return number
	}
	t := widestDecimal()
	if n := numericType(e.Type()); n.Code != value.TypeDouble {
		t = value.DecimalType(n.Precision(), n.Scale)
	}
	return convertBy(e, t, func(ctx *value.Context, v value.Value) value.Value { return value.Decimal(ctx.ToDecimal(v)) })
}

func toString(e Expr, c value.Collation) Expr {
	t := e.Type()
	if t.IsString() && t.Collation == c {
		return e
	}
	length, coercibility := t.CharLength(), value.CoercibilityNumeric
	if c == value.CollationBinary {
		length = t.MaxBytes()
	}
	if t.Code == value.TypeBit {
		length = t.Length
	}
	if hasCollation(t) {
		coercibility = t.Coercibility
	}
	return Convert(e, value.StringType(length, c, coercibility))
}

// toDateTime may leave a KindDate, whose time of day reads as zero.
func toDateTime(e Expr) Expr {
	if t := e.Type(); t.IsTemporal() && t.Code != value.TypeTime {
		return e
	}
	if chosen := chosenAs(e, toDateTime); chosen != nil {
		return chosen
	}
	return convertBy(e, value.TemporalType(value.TypeDateTime, secondDigits(e.Type())), (*value.Context).ToDateTime)
}

func toTime(e Expr) Expr {
	if e.Type().Code == value.TypeTime {
		return e
	}
	if chosen := chosenAs(e, toTime); chosen != nil {
		return chosen
	}
	return convertBy(e, value.TemporalType(value.TypeTime, secondDigits(e.Type())), (*value.Context).ToTime)
}

// secondDigits is the most digits after the point that t's values have when read as times.
func secondDigits(t *value.Type) int {
	if hasCollation(t) && !t.HexLiteral || t.Code == value.TypeJSON {
		return temporal.MaxScale
	}
	return min(t.Scale, temporal.MaxScale)
}
