package jsonb

import (
	"encoding/binary"
	"math"

	"github.com/percolite/percolite/sql/value/decimal"
)

// Str returns the characters of a string.
func (j Doc) Str() string { return string(j[1:]) }

// NewString makes a string.
func NewString(text string) Doc { return String.with(text) }

// NewBool makes true or false.
func NewBool(b bool) Doc {
	if b {
		return True.with("")
	}
	return False.with("")
}

func (t Type) with(payload string) Doc { return Doc(string(rune(t)) + payload) }

func (t Type) withVarint(n int64) Doc {
	return Doc(binary.AppendVarint(append(make([]byte, 0, 16), byte(t)), n))
}

// NewNull makes null.
func NewNull() Doc { return Null.with("") }

// NewInt makes a signed integer.
func NewInt(n int64) Doc { return Int.withVarint(n) }

// NewUint makes an unsigned integer.
func NewUint(n uint64) Doc { return Doc(binary.AppendUvarint([]byte{byte(Uint)}, n)) }

// NewDouble makes a double.
func NewDouble(f float64) Doc {
	return Doc(binary.BigEndian.AppendUint64([]byte{byte(Double)}, math.Float64bits(f)))
}

// NewDecimal makes a decimal, with any hidden digits shown.
func NewDecimal(d decimal.Decimal) Doc { return Decimal.with(d.Unhidden().String()) }

// NewTemporal makes a Date or DateTime from its packed parts, or a Time from its microseconds.
func NewTemporal(t Type, ordinal int64) Doc { return t.withVarint(ordinal) }

// NewOpaque makes an opaque value. source is the number by which MySQL's protocol knows its type.
func NewOpaque(source byte, raw string) Doc { return Opaque.with(string([]byte{source}) + raw) }

// Int returns a signed integer, or the ordinal of a date or time.
func (j Doc) Int() int64 {
	n, _ := binary.Varint([]byte(j[1:]))
	return n
}

// Uint returns an unsigned integer.
func (j Doc) Uint() uint64 {
	n, _ := binary.Uvarint([]byte(j[1:]))
	return n
}

// Double returns a double.
func (j Doc) Double() float64 { return math.Float64frombits(binary.BigEndian.Uint64([]byte(j[1:]))) }

// Decimal returns a decimal.
func (j Doc) Decimal() decimal.Decimal {
	d, _ := decimal.Parse(j.Str())
	return d
}

// Source returns the type that an opaque value was made from.
func (j Doc) Source() byte { return j[1] }

// Bytes returns the contents of an opaque value.
func (j Doc) Bytes() string { return string(j[2:]) }
