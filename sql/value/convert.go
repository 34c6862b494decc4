package value

import (
	"fmt"
	"math"
	"strconv"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/decimal"
)

var (
	errInvalidString = sqlerr.Define(1300, "HY000", "Invalid %s character string: '%s'")
	errCannotConvert = sqlerr.Define(3854, "HY000", "Cannot convert string '%s' from %s to %s")
)

// numeric returns the number that v stands for, of KindInt to KindDecimal, or else a string to read one from.
func (c *Context) numeric(v Value) Value {
	switch v.kind {
	case KindBit, KindEnum, KindSet:
		return Uint(v.n)
	case KindDate, KindDateTime, KindTime:
		return Decimal(v.temporalAsDecimal())
	case KindJSON:
		return c.jsonNumber(v.JSON())
	case KindBytes:
		if v.IsHexLiteral() {
			n, ok := bigEndian(v.s)
			if !ok {
				c.BadData(sqlerr.TruncatedValue.New("BINARY", fmt.Sprintf("x'%x'", v.s)))
			}
			return Uint(n)
		}
	}
	return v
}

// ToInt converts a non-NULL value as MySQL does in an integer context. A KindUint keeps its bits.
func (c *Context) ToInt(v Value) int64 {
	if v.kind == KindInt || v.kind == KindUint {
		return v.Int()
	}
	v = c.numeric(c.wholeSeconds(v))
	switch v.kind {
	case KindFloat, KindDouble:
		n, _ := roundToInt(v.Double())
		return n
	case KindDecimal:
		n, ok := v.Decimal().Int64()
		if !ok {
			c.BadData(sqlerr.TruncatedValue.New("DECIMAL", v))
		}
		return n
	case KindText, KindBytes:
		n, _, clean := decimal.ParseIntegerPrefix(v.s)
		if !clean {
			c.BadData(sqlerr.TruncatedValue.New("INTEGER", v.Printable()))
		}
		return n
	}
	return v.Int()
}

// roundToInt rounds half to even. Out of range, it returns the nearest limit and false.
func roundToInt(f float64) (int64, bool) {
	f = math.RoundToEven(f)
	switch {
	case f < math.MinInt64:
		return math.MinInt64, false
	case f >= -math.MinInt64:
		return math.MaxInt64, false
	}
	return int64(f), true
}

// ToDouble converts a non-NULL value as MySQL does in a floating-point context.
func (c *Context) ToDouble(v Value) float64 {
	if v.kind == KindDouble || v.kind == KindFloat {
		return v.Double()
	}
	v = c.numeric(v)
	if !v.isString() {
		return v.numberAsDouble()
	}
	n := decimal.ScanNumeral(v.s)
	f, ok := n.Double()
	if !ok || !n.Clean() {
		c.BadData(sqlerr.TruncatedValue.New("DOUBLE", v.Printable()))
	}
	return f
}

func (v Value) isString() bool { return v.kind == KindText || v.kind == KindBytes }

func (v Value) numberAsDouble() float64 {
	switch v.kind {
	case KindInt:
		return float64(v.Int())
	case KindFloat, KindDouble:
		return v.Double()
	case KindDecimal:
		return v.Decimal().Float64()
	}
	return float64(v.n)
}

// ToDecimal converts a non-NULL value as MySQL does in a decimal context.
func (c *Context) ToDecimal(v Value) decimal.Decimal {
	if v.kind == KindDecimal || v.kind == KindInt {
		return v.Decimal()
	}
	var d decimal.Decimal
	var ok bool
	v = c.numeric(v)
	switch v.kind {
	case KindFloat, KindDouble:
		d, ok = decimal.FromDouble(v.Double())
	case KindText, KindBytes:
		n := decimal.ScanNumeral(v.s)
		d, ok = n.Decimal()
		ok = ok && n.Text != "" && n.Clean()
	default:
		return v.Decimal()
	}
	if !ok {
		c.BadData(sqlerr.TruncatedValue.New("DECIMAL", v.Printable()))
	}
	return d
}

// IsTrue reports whether v is neither NULL nor zero.
func (c *Context) IsTrue(v Value) bool {
	switch v.kind {
	case KindNull, KindInt, KindUint, KindDecimal:
		return v.n != 0
	}
	return c.ToDouble(v) != 0
}

// Printable is v for a message: a binary string has its unprintable bytes spelled out.
func (v Value) Printable() string {
	if v.kind != KindBytes {
		return v.String()
	}
	const longestShown = 128
	return escapeBytes(v.s[:min(len(v.s), longestShown)])
}

// abbreviate spells out the first few bytes, for a message.
func abbreviate(raw string) string {
	const bytesShown = 6
	if len(raw) > bytesShown {
		return escapeBytes(raw[:bytesShown]) + "..."
	}
	return escapeBytes(raw)
}

func escapeBytes(raw string) string {
	var text []byte
	for _, b := range []byte(raw) {
		if b >= ' ' && b <= '~' {
			text = append(text, b)
		} else {
			text = fmt.Appendf(text, `\x%02X`, b)
		}
	}
	return string(text)
}

// Convert gives v the kind, character set and shown scale of another type, as
// an operand of CASE, UNION or a comparison needs. It ignores the type's length,
// which only [Context.Cast] and [Context.Store] enforce.
func (c *Context) Convert(v Value, from, to *Type) (Value, error) {
	if v.IsNull() {
		return v, nil
	}
	switch to.Kind() {
	case KindInt:
		if to.Code == TypeYear {
			return Int(c.ToInt(v)).displayed(to), nil
		}
		return Int(c.ToInt(v)), nil
	case KindUint:
		return Uint(c.toUint(v)), nil
	case KindBit:
		return Bit(c.toUint(v), to.Length), nil
	case KindDecimal:
		return Decimal(c.ToDecimal(v).Show(to.Scale)), nil
	case KindDouble:
		return Double(c.ToDouble(v)).WithScale(to.Scale), nil
	case KindFloat:
		return c.toFloat(v, to)
	case KindText, KindBytes:
		return v.toString(from, to.Collation)
	case KindDate, KindDateTime, KindTime:
		return c.convertTemporal(v, to), nil
	case KindJSON:
		return c.convertJSON(v, from)
	}
	return v, nil
}

// toUint is ToInt, except that a decimal may use the whole unsigned range.
func (c *Context) toUint(v Value) uint64 {
	if v.kind != KindDecimal || v.Decimal().Sign() < 0 {
		return uint64(c.ToInt(v))
	}
	n, ok := v.Decimal().Uint64()
	if !ok {
		c.BadData(sqlerr.TruncatedValue.New("DECIMAL", v))
	}
	return n
}

func (c *Context) toFloat(v Value, to *Type) (Value, error) {
	f := c.ToDouble(v)
	if math.Abs(f) > math.MaxFloat32 {
		return Null, sqlerr.ValueOutOfRange.New("DOUBLE", "cast("+strconv.FormatFloat(f, 'g', -1, 64)+" as float)")
	}
	return Float(float32(f)).WithScale(to.Scale), nil
}

// toString converts to a character set.
// It fails rather than let a character become a '?' that could match or be stored.
func (v Value) toString(from *Type, to Collation) (Value, error) {
	switch {
	case to == CollationBinary:
		return Bytes(v.ToBytes(from)), nil
	case !v.isBinary(from):
		text, err := Recode(v.ToText(), from.TextCollation(), to)
		return Text(text), err
	}
	raw := v.String()
	text, valid := to.Decode(raw)
	if !valid {
		return Null, errCannotConvert.New(abbreviate(raw), "binary", to.Charset())
	}
	return Text(text), nil
}

// Recode brings text from one character set into another, and fails if that lacks any of its characters.
func Recode(text string, from, to Collation) (string, error) {
	if to.SameCharset(from) {
		return text, nil
	}
	recoded, lost := to.Recode(text, from)
	if lost >= 0 {
		return text, errCannotConvert.New(abbreviate(from.Bytes(text)), from.Charset(), to.Charset())
	}
	return recoded, nil
}

// InvalidString warns that raw is not a string of the collation's character set.
// It returns what is valid of it, or in strict mode NULL.
func (c *Context) InvalidString(raw string, in Collation) Value {
	valid := in.ValidBytes(raw)
	c.Warn(InvalidBytes(raw[valid:], in))
	if c.Mode.Has(ModeStrict) {
		return Null
	}
	text, _ := in.Decode(raw[:valid])
	return Text(text)
}

// isBinary reports whether the string form of v, of type t, is bytes rather than characters.
func (v Value) isBinary(t *Type) bool {
	return v.kind == KindBytes || v.kind == KindBit ||
		(v.kind == KindEnum || v.kind == KindSet) && t.Collation == CollationBinary
}

// ToBytes returns the string form of a non-NULL v in the character set of its type t.
func (v Value) ToBytes(t *Type) string {
	if v.kind == KindText || v.kind == KindEnum || v.kind == KindSet {
		return t.Collation.Bytes(v.s)
	}
	return v.ToText()
}
