// Package value holds SQL values and types, and the rules by which MySQL
// converts, compares and orders them.
//
// The package is internal to Percolite and makes no promise to other programs.
package value

import "math"

// A Kind is the representation of a value.
type Kind uint8

// The kinds. Text is UTF-8 whatever its character set, which is part of its
// Type and matters only when the text turns into bytes.
const (
	KindNull     Kind = iota
	KindInt           // n; YEAR too
	KindUint          // n
	KindFloat         // n holds the bits of a float64 that a float32 represents exactly
	KindDouble        // n holds the bits
	KindDecimal       // n is the unscaled value, or s holds it if it needs more room
	KindText          // s
	KindBytes         // s
	KindBit           // n, of scale bits
	KindEnum          // n is the member's number, s its name
	KindSet           // n is the mask, s the names
	KindDate          // n is packed so that it orders as an integer
	KindDateTime      // as KindDate; TIMESTAMP too, in the connection's zone
	KindTime          // n is microseconds
	KindJSON          // s is the document in binary form
)

// A Value is one SQL value. It is immutable and may be kept for any time. The
// zero Value is NULL.
type Value struct {
	kind Kind
	// scale is the number of digits shown after the point.
	scale uint8
	// exact is the number of digits that a decimal holds after the point, which
	// after a division is more than it shows. A hex literal sets it to 1.
	exact uint8
	// zoned and offset, in seconds east, pin a TIMESTAMP to its instant, which
	// local time alone does not do in the hour that a zone repeats. For a
	// number, offset is the width to which its text is filled with zeros.
	zoned  bool
	offset int32
	n      uint64
	s      string
}

// Null is SQL's NULL.
var Null Value

// Int makes a signed integer.
func Int(n int64) Value { return Value{kind: KindInt, n: uint64(n)} }

// Uint makes an unsigned integer.
func Uint(n uint64) Value { return Value{kind: KindUint, n: n} }

// Bool makes 1 or 0.
func Bool(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Double makes a DOUBLE.
func Double(f float64) Value {
	return Value{kind: KindDouble, scale: FreeScale, n: math.Float64bits(f)}
}

// Float makes a FLOAT.
func Float(f float32) Value {
	return Value{kind: KindFloat, scale: FreeScale, n: math.Float64bits(float64(f))}
}

// Text makes a character string from UTF-8.
func Text(s string) Value { return Value{kind: KindText, s: s} }

// Bytes makes a binary string.
func Bytes(s string) Value { return Value{kind: KindBytes, s: s} }

// HexLiteral makes the value of x'41' or b'1000001': a binary string that is a
// big-endian unsigned integer wherever a number is wanted.
func HexLiteral(raw string) Value { return Value{kind: KindBytes, exact: 1, s: raw} }

// IsHexLiteral reports whether v came from [HexLiteral].
func (v Value) IsHexLiteral() bool { return v.kind == KindBytes && v.exact != 0 }

// Bit makes a BIT(width).
func Bit(n uint64, width int) Value { return Value{kind: KindBit, scale: uint8(width), n: n} }

// WithScale returns a DOUBLE or FLOAT that shows scale digits after the point,
// or as many as it needs for FreeScale.
func (v Value) WithScale(scale int) Value {
	v.scale = uint8(min(scale, FreeScale))
	return v
}

// Settled returns v as a temporary table would keep it: a quotient loses its
// hidden digits and a hex literal becomes a plain string.
func (v Value) Settled() Value {
	switch {
	case v.kind == KindDecimal && v.exact != v.scale:
		return v.Decimal().Round(int(v.scale)).Value()
	case v.kind == KindBytes:
		v.exact = 0
	}
	return v
}

// Kind returns the value's representation.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == KindNull }

// Int returns the number in a KindInt.
func (v Value) Int() int64 { return int64(v.n) }

// Uint returns the number in a KindUint, KindBit, KindEnum or KindSet.
func (v Value) Uint() uint64 { return v.n }

// Double returns the number in a KindDouble or KindFloat.
func (v Value) Double() float64 { return math.Float64frombits(v.n) }

// Str returns the string in a KindText, KindBytes, KindEnum or KindSet.
func (v Value) Str() string { return v.s }

// Scale returns the number of digits that a number or a time shows after the point.
func (v Value) Scale() int { return int(v.scale) }

// MemorySize is the number of bytes that keeping v takes.
func (v Value) MemorySize() int { return 32 + len(v.s) }
