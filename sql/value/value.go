// Package value holds SQL values and types, and the rules by which MySQL
// converts, compares and orders them.
//
// Values and types are immutable, so connections share them; a [Context] belongs
// to one statement. It converts in three strengths: [Context.Convert] changes the
// kind, [Context.Cast] also applies the limits of a type, and [Context.Store] those
// of a column. Bad data is adjusted and reported to the Context, as MySQL does.
//
// Its sub-packages know nothing of values: decimal, temporal, collate and jsonb each hold one domain.
//
// Two encodings reach the disk and must not change: [AppendKey], whose bytes
// order as [Compare] does, and [AppendStored], which a row holds.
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
	KindUnread        // s refers to a stored value; see apart.go
)

// A Value is one SQL value. It is immutable and may be kept for any time. The
// zero Value is NULL.
//
// Go keeps a struct in registers only if it has at most four fields, so the small facts share one.
type Value struct {
	kind   Kind
	detail detail
	n      uint64
	s      string
}

// A detail is the scale, which is the number of digits shown after the point,
// and what else the value's kind needs:
//
//	bit         31        24 23       16 15       9 8 7       0
//	number      |           | zero fill |   exact    |  scale  |
//	TIMESTAMP   |              offset             |1|  scale  |
//	hex literal |                                 |1|         |
//	bit literal |                               |1|           |
//
// exact is the digits that a decimal holds after the point, which after a
// division is more than it shows. The offset, in seconds east, pins a TIMESTAMP
// to its instant, which local time alone does not do in the hour that a zone repeats.
type detail uint32

const (
	scaleMask      detail = 0xFF
	detailFlag     detail = 1 << 8
	bitLiteralFlag detail = 1 << 9
	apartFlag      detail = 1 << 24 // of a string or JSON value
	exactShift            = 8
	offsetShift           = 9
	fillShift             = 16
)

func (v Value) exactScale() uint8 { return uint8(v.detail >> exactShift) }

// fillWidth is the width to which the text of a number is filled with zeros.
func (v Value) fillWidth() int { return int(uint8(v.detail >> fillShift)) }

func (v Value) filledTo(width int) Value {
	v.detail = v.detail&(1<<fillShift-1) | detail(uint8(width))<<fillShift
	return v
}

func (v Value) zoned() bool { return v.detail&detailFlag != 0 }

func (v Value) zoneOffset() int { return int(int32(v.detail) >> offsetShift) }

func (v Value) pinnedTo(offset int) Value {
	v.detail = v.detail&scaleMask | detailFlag | detail(int32(offset)<<offsetShift)
	return v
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
	return Value{kind: KindDouble, detail: FreeScale, n: math.Float64bits(f)}
}

// Float makes a FLOAT.
func Float(f float32) Value {
	return Value{kind: KindFloat, detail: FreeScale, n: math.Float64bits(float64(f))}
}

// Text makes a character string from UTF-8.
func Text(s string) Value { return Value{kind: KindText, s: s} }

// Bytes makes a binary string.
func Bytes(s string) Value { return Value{kind: KindBytes, s: s} }

// HexLiteral makes the value of x'41': a binary string that is a
// big-endian unsigned integer wherever a number is wanted.
func HexLiteral(raw string) Value { return Value{kind: KindBytes, detail: detailFlag, s: raw} }

// BitLiteral makes the value of b'1000001', which is a hex literal but for being signed.
func BitLiteral(raw string) Value { return Value{kind: KindBytes, detail: bitLiteralFlag, s: raw} }

// IsHexLiteral reports whether v came from [HexLiteral] or [BitLiteral].
func (v Value) IsHexLiteral() bool { return v.kind == KindBytes && v.detail != 0 }

// Bit makes a BIT(width).
func Bit(n uint64, width int) Value { return Value{kind: KindBit, detail: detail(width), n: n} }

// WithScale returns a DOUBLE, FLOAT or time that shows scale digits after the point,
// or as many as it needs for FreeScale.
func (v Value) WithScale(scale int) Value {
	v.detail = v.detail&^scaleMask | detail(min(scale, FreeScale))
	return v
}

// Rounded returns v as a temporary table would keep it: a quotient loses its
// hidden digits and a hex literal becomes a plain string.
func (v Value) Rounded() Value {
	switch {
	case v.kind == KindDecimal && int(v.exactScale()) != v.Scale():
		return Decimal(v.Decimal().Round(v.Scale()))
	case v.kind == KindBytes:
		v.detail = 0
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
func (v Value) Scale() int { return int(v.detail & scaleMask) }

// MemorySize is the number of bytes that keeping v takes.
func (v Value) MemorySize() int { return 32 + len(v.s) }
