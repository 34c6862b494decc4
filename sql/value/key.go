package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"time"

	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
)

// A key part is one value as bytes that order as the value does. No part is a
// prefix of another, so parts can be joined, and complemented to order descending.
// The formats are on disk and must not change.
//
//	NULL          00
//	integer       08..0F  8..1 bytes    below 0: the low bytes, big-endian
//	              10..EF                0 to 223
//	              F0..F7  1..8 bytes    larger: big-endian
//	FLOAT, DOUBLE 01      8 bytes       IEEE bits with the sign flipped, all flipped if negative
//	DECIMAL       02                    zero
//	              03  exponent  pairs   0.d1d2... * 10^exponent, see appendDecimalKey
//	              01  exponent  pairs   negative: all but the first byte complemented
//	string, JSON  01  weights  end      see key_string.go
//
// YEAR, BIT, ENUM, SET and the temporal types are integers. A part depends on the
// value alone, not on the width, sign, precision or scale of its column.
const (
	keyNull    = 0x00
	keyPresent = 0x01

	keySmallInt  = 0x10
	keyLargeInt  = 0xF0
	keySmallInts = keyLargeInt - keySmallInt

	keyNegativeDecimal = 0x01
	keyZeroDecimal     = 0x02
	keyPositiveDecimal = 0x03
	keyExponentBias    = 128
)

var errCorruptKey = errors.New("corrupt value in a key")

// AppendKey appends a self-delimiting form of v, of type t, whose bytes order as
// Compare does and are equal exactly when it finds the values equal. Keys reach the disk.
func AppendKey(buf []byte, v Value, t *Type) []byte {
	switch {
	case v.kind == KindNull:
		return append(buf, keyNull)
	case t.IsString():
		return t.Collation.AppendKey(buf, v.s)
	case t.Code == TypeDecimal:
		return appendDecimalKey(buf, v.Decimal())
	case t.Code == TypeFloat || t.Code == TypeDouble:
		return appendDoubleKey(buf, v.numberAsDouble())
	case t.IsTemporal():
		return appendIntKey(buf, v.temporalOrdinal(t))
	case t.Code == TypeJSON:
		return collate.AppendBytesKey(buf, string(v.JSON().AppendKey(nil)))
	case v.kind == KindInt:
		return appendIntKey(buf, v.Int())
	}
	return appendUintKey(buf, v.n)
}

func bytesFor(n uint64) int { return (bits.Len64(n) + 7) / 8 }

func appendIntKey(buf []byte, n int64) []byte {
	if n >= 0 {
		return appendUintKey(buf, uint64(n))
	}
	size := max(bytesFor(uint64(^n)), 1)
	return appendBigEndian(append(buf, byte(keySmallInt-size)), uint64(n), size)
}

func appendUintKey(buf []byte, n uint64) []byte {
	if n < keySmallInts {
		return append(buf, byte(keySmallInt+n))
	}
	size := bytesFor(n)
	return appendBigEndian(append(buf, byte(keyLargeInt-1+size)), n, size)
}

func appendDoubleKey(buf []byte, f float64) []byte {
	ordered := math.Float64bits(f) | 1<<63 // which also makes -0 and 0 alike
	if f < 0 {
		ordered = ^ordered
	}
	return binary.BigEndian.AppendUint64(append(buf, keyPresent), ordered)
}

// appendDecimalKey writes the significant digits in pairs, each as twice its
// value, plus one if another follows.
func appendDecimalKey(buf []byte, d decimal.Decimal) []byte {
	if d.Sign() == 0 {
		return append(buf, keyZeroDecimal)
	}
	var scratch [20]byte
	digits := d.AppendDigits(scratch[:0])
	start := len(buf)
	buf = append(buf, keyPositiveDecimal, byte(keyExponentBias+len(digits)-d.ExactScale()))
	digits = bytes.TrimRight(digits, "0")
	for i := 0; i < len(digits); i += 2 {
		pair := (digits[i] - '0') * 10
		if i+1 < len(digits) {
			pair += digits[i+1] - '0'
		}
		buf = append(buf, 2*pair+1)
	}
	buf[len(buf)-1]--
	if d.Sign() < 0 {
		complement(buf[start:])
		buf[start] = keyNegativeDecimal
	}
	return buf
}

func complement(part []byte) {
	for i := range part {
		part[i] = ^part[i]
	}
}

// maskFor is what to XOR the bytes of a part with to read them.
func maskFor(inverted bool) byte {
	if inverted {
		return 0xFF
	}
	return 0
}

// KeyLength returns the length of the key part at the start of key. An inverted
// part has had every byte complemented, to order descending.
func KeyLength(key []byte, t *Type, inverted bool) (int, error) {
	if len(key) == 0 {
		return 0, errCorruptKey
	}
	mask := maskFor(inverted)
	length := 0
	switch tag := key[0] ^ mask; {
	case tag == keyNull:
		length = 1
	case t.IsString():
		length = t.Collation.KeyLength(key, mask)
	case t.Code == TypeJSON:
		length = CollationBinary.KeyLength(key, mask)
	case t.Code == TypeDecimal:
		length = decimalKeyLength(key, mask)
	case t.Code == TypeFloat || t.Code == TypeDouble:
		length = 9
	default:
		length = intKeyLength(tag)
	}
	if length == 0 || length > len(key) {
		return 0, errCorruptKey
	}
	return length, nil
}

func intKeyLength(tag byte) int {
	switch {
	case tag < keySmallInt-8 || tag >= keyLargeInt+8:
		return 0
	case tag < keySmallInt:
		return 1 + int(keySmallInt-tag)
	case tag >= keyLargeInt:
		return 2 + int(tag-keyLargeInt)
	}
	return 1
}

func decimalKeyLength(key []byte, mask byte) int {
	switch key[0] ^ mask {
	case keyZeroDecimal:
		return 1
	case keyNegativeDecimal:
		mask = ^mask
	}
	for i := 2; i < len(key); i++ {
		if (key[i]^mask)%2 == 0 {
			return i + 1
		}
	}
	return 0
}

// KeyIsReversible reports whether DecodeKey can recover values of t. It cannot
// undo collation weights, restore trailing spaces, or tell -0 from 0.
func (t *Type) KeyIsReversible() bool {
	if t.IsString() {
		return t.Collation.IsBin() && !t.Collation.PadSpace()
	}
	return t.Code != TypeJSON && t.Code != TypeFloat && t.Code != TypeDouble
}

// DecodeKey reverses AppendKey for exactly one key part.
func DecodeKey(part []byte, t *Type, inverted bool, zone *time.Location) (Value, error) {
	if length, err := KeyLength(part, t, inverted); err != nil || length != len(part) {
		return Null, errCorruptKey
	}
	mask := maskFor(inverted)
	switch {
	case part[0]^mask == keyNull:
		return Null, nil
	case !t.KeyIsReversible():
		return Null, errCorruptKey
	case t.IsString():
		return Value{kind: t.Kind(), s: collate.DecodeBytesKey(part, mask)}, nil
	case t.Code == TypeDecimal:
		d, ok := decodeDecimalKey(part, mask)
		if !ok {
			return Null, errCorruptKey
		}
		return Decimal(d.Round(t.Scale)).displayed(t), nil
	}
	if v, ok := t.FromInteger(decodeIntKey(part, mask), zone); ok {
		return v, nil
	}
	return Null, errCorruptKey
}

func decodeIntKey(part []byte, mask byte) uint64 {
	var n uint64
	switch tag := part[0] ^ mask; {
	case len(part) == 1:
		return uint64(tag - keySmallInt)
	case tag < keySmallInt:
		n = math.MaxUint64
	}
	for _, b := range part[1:] {
		n = n<<8 | uint64(b^mask)
	}
	return n
}

func decodeDecimalKey(part []byte, mask byte) (decimal.Decimal, bool) {
	if len(part) == 1 {
		return decimal.Decimal{}, true
	}
	n := decimal.Numeral{Negative: part[0]^mask == keyNegativeDecimal}
	if n.Negative {
		mask = ^mask
	}
	digits := make([]byte, 0, 32)
	for _, b := range part[2:] {
		pair := (b ^ mask) / 2
		if pair > 99 {
			return decimal.Decimal{}, false
		}
		digits = append(digits, '0'+pair/10, '0'+pair%10)
	}
	n.Whole, n.Exponent = string(digits), int(part[1]^mask)-keyExponentBias-len(digits)
	return n.Decimal()
}

// FromInteger rebuilds a value of a type that keys and rows hold as an integer.
func (t *Type) FromInteger(n uint64, zone *time.Location) (Value, bool) {
	switch {
	case t.IsInteger() && !t.Unsigned:
		return Int(int64(n)), true
	case t.IsInteger(), t.Code == TypeYear:
		return Value{kind: t.Kind(), n: n}.displayed(t), true
	case t.IsTemporal():
		return temporalFromOrdinal(int64(n), t, zone), true
	case t.Code == TypeBit:
		return Bit(n, t.Length), true
	case t.Code == TypeEnum && n <= uint64(len(t.Members)):
		return t.enumValue(n), true
	case t.Code == TypeSet && n <= t.fullSet():
		return t.setValue(n), true
	}
	return Null, false
}
