package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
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
	return Fold(NewConversion(e, to))
}

// NewConversion converts e at run time, even if it is a constant.
func NewConversion(e Expr, to *value.Type) *Call {
	from := e.Type()
	// A string that is no time, and bytes that are no text, become NULL.
	notNull := from.NotNull && (!to.IsTemporal() || from.IsTemporal()) &&
		(from.Kind() != value.KindBytes || to.Kind() != value.KindText)
	return NewCall(OpConvert, to.WithNotNull(notNull), Singly(func(x Invocation, v value.Value) (value.Value, error) {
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

// Fold replaces the conversion of a constant by its result, unless it warns,
// fails, or could depend on the connection's clock, zone or mode.
func Fold(c *Call) Expr {
	if _, ok := c.Args[0].(*Const); !ok || c.Typ.IsTemporal() {
		return c
	}
	env := Env{Context: &value.Context{}}
	v, err := c.Eval(&env)
	if err != nil || env.Count() > 0 {
		return c
	}
	return &Const{Value: v, Typ: c.Typ}
}

// ConvertBy wraps e in an OpConvert to type t that applies f to values other than NULL.
func ConvertBy(e Expr, t *value.Type, f func(ctx *value.Context, v value.Value) value.Value) Expr {
	t = t.WithNotNull(e.Type().NotNull && !t.IsTemporal())
	return Fold(NewCall(OpConvert, t, Singly(func(x Invocation, v value.Value) (value.Value, error) {
		return f(x.Context, v), nil
	}), e))
}

// HasCollation reports whether t is a string, an ENUM or a SET.
func HasCollation(t *value.Type) bool {
	return t.IsString() || t.Code == value.TypeEnum || t.Code == value.TypeSet
}

// NumericType is the type that t's values have in arithmetic.
func NumericType(t *value.Type) *value.Type {
	switch {
	case t.IsNumber() && t.Code != value.TypeFloat:
		return t
	case t.Code == value.TypeFloat:
		return &value.Type{Code: value.TypeDouble, Length: t.Length, Scale: t.Scale}
	case t.HexLiteral && !t.Unsigned:
		return IntType(t.Precision()+1, false)
	case t.Code == value.TypeYear, t.Code == value.TypeBit, t.HexLiteral:
		return IntType(max(t.Precision(), 1), true)
	case t.IsTemporal() && t.Scale > 0:
		return value.DecimalType(t.Precision(), t.Scale)
	case t.IsTemporal():
		return IntType(t.Precision()+1, false)
	}
	return DoubleType()
}

// ToNumber converts e to the type that it has in arithmetic.
func ToNumber(e Expr) Expr {
	switch t := NumericType(e.Type()); {
	case t == e.Type():
		return e
	case t.Code == value.TypeDouble:
		return doubleOf(e, t)
	default:
		if number := numberBehind(e, func(branch Expr) Expr { return Convert(ToNumber(branch), t) }); number != nil {
			return number
		}
		return Convert(e, t)
	}
}

// ToSigned converts e to a BIGINT.
func ToSigned(e Expr) Expr {
	if e.Type().Kind() == value.KindInt {
		return e
	}
	if number := numberBehind(e, ToSigned); number != nil {
		return number
	}
	if p, ok := e.(*Param); ok && p.Marker && p.Typ.IsString() && p.Class.Numeral == value.NumeralAny {
		// A ? that spells a fraction is rounded, where another string is cut.
		p.Place = cmp.Or(p.Place, IntType(21, false))
		e = ToDecimal(p)
	}
	unsigned := NumericType(e.Type()).Kind() == value.KindUint
	return convertNumber(withinBigInt(e), value.BigIntType(false), func(ctx *value.Context, v value.Value) value.Value {
		n := ctx.ToInt(v)
		if n < 0 && unsigned {
			n = math.MaxInt64
		}
		return value.Int(n)
	})
}

// ToBits converts e to the 64 bits that a bit operator sees.
func ToBits(e Expr) Expr {
	if e.Type().IsInteger() {
		return e
	}
	if number := numberBehind(e, func(e Expr) Expr { return Convert(ToBits(e), value.BigIntType(true)) }); number != nil {
		return number
	}
	return convertNumber(withinBigInt(e), value.BigIntType(true), func(ctx *value.Context, v value.Value) value.Value {
		return value.Uint(uint64(ctx.ToInt(v)))
	})
}

// ToDouble converts e to a DOUBLE.
func ToDouble(e Expr) Expr {
	if e.Type().Code == value.TypeDouble {
		return e
	}
	return doubleOf(e, DoubleType())
}

// ToDecimal keeps all the digits of a string or a DOUBLE, so such values vary in scale.
func ToDecimal(e Expr) Expr {
	if e.Type().Code == value.TypeDecimal {
		return e
	}
	if number := numberBehind(e, ToDecimal); number != nil {
		return number
	}
	t := widestDecimal()
	if n := NumericType(e.Type()); n.Code != value.TypeDouble {
		t = value.DecimalType(n.Precision(), n.Scale)
	}
	return ConvertBy(e, t, func(ctx *value.Context, v value.Value) value.Value { return value.Decimal(ctx.ToDecimal(v)) })
}

// ToString converts e to a string of the given collation.
func ToString(e Expr, c value.Collation) Expr {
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
	if HasCollation(t) {
		coercibility = t.Coercibility
	}
	return Convert(e, value.StringType(length, c, coercibility))
}

// ToDateTime may leave a KindDate, whose time of day reads as zero.
func ToDateTime(e Expr) Expr {
	if t := e.Type(); t.IsTemporal() && t.Code != value.TypeTime {
		return e
	}
	if chosen := chosenAs(e, ToDateTime); chosen != nil {
		return chosen
	}
	return ConvertBy(e, value.TemporalType(value.TypeDateTime, SecondDigits(e.Type())), (*value.Context).ToDateTime)
}

// ToTime converts e to a TIME.
func ToTime(e Expr) Expr {
	if e.Type().Code == value.TypeTime {
		return e
	}
	if chosen := chosenAs(e, ToTime); chosen != nil {
		return chosen
	}
	return ConvertBy(e, value.TemporalType(value.TypeTime, SecondDigits(e.Type())), (*value.Context).ToTime)
}

// SecondDigits is the most digits after the point that t's values have when read as times.
func SecondDigits(t *value.Type) int {
	if HasCollation(t) && !t.HexLiteral || t.Code == value.TypeJSON {
		return temporal.MaxScale
	}
	return min(t.Scale, temporal.MaxScale)
}

// JSONOf is value.JSONOf, but for the results of conditions, which are true and false.
func JSONOf(v value.Value, t *value.Type) jsonb.Doc {
	if t.Boolean && !v.IsNull() {
		return jsonb.NewBool(v.Int() != 0)
	}
	if t.Code == value.TypeYear && !v.IsNull() {
		v = value.Uint(v.Uint())
	}
	return value.JSONOf(v, t)
}

// ToJSONValue converts e to JSON. A string is not parsed.
func ToJSONValue(e Expr) Expr {
	t := e.Type()
	if t.Code == value.TypeJSON {
		return e
	}
	return ConvertBy(e, JSONType(), func(_ *value.Context, v value.Value) value.Value { return value.JSON(JSONOf(v, t)) })
}

// OwnString converts arg to a string, in its own collation if it has one.
func (b *Binding) OwnString(arg Expr) Expr {
	if t := arg.Type(); HasCollation(t) || t.Code == value.TypeJSON || t.Code == value.TypeBit {
		return ToString(arg, t.TextCollation())
	}
	return ToString(arg, b.Collation)
}
