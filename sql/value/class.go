package value

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
)

// ShortString is the most characters that a VARCHAR holds in utf8mb4.
const ShortString = 16383

// A Class is all that binding may know of a parameter's value. A parameter's
// type is made from its class alone, and a cached plan's key holds the whole
// class, so a plan suits every value that finds it.
type Class struct {
	Kind  Kind
	scale uint8
	long  bool
	// repertoire is set for a literal. The characters of a ? are checked when it is converted.
	repertoire collate.Repertoire
	// Numeral and DateOnly are set by [Class.Spelled]. Their zero values hold for any value.
	Numeral   Numeral
	DateOnly  bool
	collation Collation
	// size is set by [Class.Sized]: one more than the length of the literal's own type.
	size uint16
}

// A Numeral is the kind of number that a string begins with.
type Numeral uint8

// The kinds. A string without a number counts as zero.
const (
	NumeralAny      Numeral = iota
	NumeralNatural          // fits a BIGINT, signed or not
	NumeralNegative         // fits a signed BIGINT only
	NumeralUnsigned         // fits an unsigned BIGINT only
)

// ClassOf returns the class of a ? whose value is v, and whose text has collation c.
func ClassOf(v Value, c Collation) Class {
	class := Class{Kind: v.kind, collation: c}
	switch v.kind {
	case KindText, KindBytes:
		class.long = len(v.s) > ShortString
	case KindDecimal, KindFloat, KindDouble, KindBit, KindDateTime, KindTime:
		class.scale = uint8(v.Scale())
	}
	return class
}

// ClassOfLiteral is ClassOf for a parameter that stands for a literal.
func ClassOfLiteral(v Value, c Collation) Class {
	class := ClassOf(v, c)
	if v.kind == KindText {
		class.repertoire = collate.RepertoireOf(v.s, c)
	}
	return class
}

// Sized adds to the class of the literal v its length, so that the class has the very type of v.
// It reports false for a string that is too long for that.
func (c Class) Sized(v Value) (_ Class, ok bool) {
	switch v.kind {
	case KindText:
		c.size = uint16(utf8.RuneCountInString(v.s) + 1)
	case KindBytes:
		c.size = uint16(len(v.s) + 1)
	default:
		c.size = uint16(TypeOf(v, c.collation).Length + 1)
	}
	return c, !c.long
}

// Spelled adds to the class of v what decides its conversion to the type place.
func (c Class) Spelled(v Value, place *Type) Class {
	switch {
	case v.isString() && (place.IsInteger() || place.Code == TypeYear || place.Code == TypeBit):
		c.Numeral = numeralOf(v.s)
	case place.Code == TypeDate && !v.IsNull():
		quiet := Context{Zone: time.UTC}
		date := quiet.ToDateTime(v)
		c.DateOnly = date.IsNull() || len(v.ToText()) <= len(time.DateOnly) && date.DateTime().IsMidnight()
	}
	return c
}

func numeralOf(s string) Numeral {
	n := decimal.ScanNumeral(s)
	if n.Text == "" {
		return NumeralNatural
	}
	size, err := strconv.ParseUint(n.Whole, 10, 64)
	_, digits := decimal.CutSign(n.Text)
	switch {
	case err != nil || digits != n.Whole || n.Negative && size > -math.MinInt64:
		return NumeralAny
	case n.Negative:
		return NumeralNegative
	case size > math.MaxInt64:
		return NumeralUnsigned
	}
	return NumeralNatural
}

// AppendKey appends bytes that no other class begins with.
func (c Class) AppendKey(key []byte) []byte {
	key = append(key, byte(c.Kind), c.scale, byte(Bool(c.long).n), byte(c.repertoire>>56))
	key = append(key, byte(c.Numeral), byte(Bool(c.DateOnly).n))
	key = binary.LittleEndian.AppendUint16(key, c.size)
	if c.repertoire != 0 && c.repertoire != collate.RepertoireASCII {
		key = binary.LittleEndian.AppendUint64(key, uint64(c.repertoire))
	}
	return binary.LittleEndian.AppendUint16(key, uint16(c.collation))
}

// Type is the widest, and nullable, type of the values of the class. NULL is a string.
func (c Class) Type() *Type {
	t := c.unsizedType()
	if c.size > 0 {
		t.Length = int(c.size - 1)
	}
	return t
}

func (c Class) unsizedType() *Type {
	switch c.Kind {
	case KindInt, KindUint:
		return &Type{Code: TypeBigInt, Length: 21, Unsigned: c.Kind == KindUint}
	case KindDecimal:
		return &Type{Code: TypeDecimal, Length: decimal.MaxPrecision, Scale: int(c.scale)}
	case KindNull, KindText, KindBytes:
		t := StringType(ShortString, c.collation, CoercibilityLiteral)
		if c.Kind == KindBytes {
			t.Collation = CollationBinary
		}
		if c.long {
			t.Code, t.Length = TypeLongText, 1<<30
		}
		t.repertoire = c.repertoire
		return t
	}
	return TypeOf(Value{kind: c.Kind, detail: detail(c.scale)}, c.collation).WithNotNull(false)
}
