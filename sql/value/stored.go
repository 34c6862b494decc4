package value

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"time"

	"github.com/percolite/percolite/sql/value/decimal"
)

// A row holds a value in one of these forms, and records its length, which may
// be zero. They are on disk and must not change.
//
//	integer      zigzag if signed, then big-endian without leading zero bytes
//	FLOAT        4 bytes, IEEE, big-endian
//	DOUBLE       8 bytes, IEEE, big-endian
//	DECIMAL      scale  [shown]  the unscaled integer, zigzag, of any length
//	string       its bytes; text in UTF-8 whatever its character set
//	JSON         its binary form
//
// BIT, ENUM and SET are unsigned integers; YEAR and the temporal types are signed.
// A decimal's scale has its top bit set if the digits shown follow, which
// happens only when a quotient is spilled to disk.
const storedHidesDigits = 0x80

var errCorruptStored = errors.New("corrupt value in a row")

func zigzag(n int64) uint64 { return uint64(n<<1) ^ uint64(n>>63) }

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func appendStoredUint(buf []byte, n uint64) []byte { return appendBigEndian(buf, n, bytesFor(n)) }

func (t *Type) storedSigned() bool {
	return t.IsInteger() && !t.Unsigned || t.Code == TypeYear || t.IsTemporal()
}

// AppendStored appends the form in which a row holds a non-NULL v. The row records its length.
func AppendStored(buf []byte, v Value, t *Type) []byte {
	switch {
	case t.IsString(), t.Code == TypeJSON:
		return append(buf, v.s...)
	case t.IsTemporal():
		return appendStoredUint(buf, zigzag(v.temporalOrdinal(t)))
	case t.storedSigned():
		return appendStoredUint(buf, zigzag(v.Int()))
	case t.Code == TypeDecimal:
		return appendStoredDecimal(buf, v.Decimal())
	case t.Code == TypeFloat:
		return binary.BigEndian.AppendUint32(buf, math.Float32bits(float32(v.numberAsDouble())))
	case t.Code == TypeDouble:
		return binary.BigEndian.AppendUint64(buf, math.Float64bits(v.numberAsDouble()))
	}
	return appendStoredUint(buf, v.n)
}

func appendStoredDecimal(buf []byte, d decimal.Decimal) []byte {
	small, wide, scale, shown := d.Parts()
	if shown == scale {
		buf = append(buf, scale)
	} else {
		buf = append(buf, scale|storedHidesDigits, shown)
	}
	if wide == nil {
		return appendStoredUint(buf, zigzag(small))
	}
	n := new(big.Int).Lsh(wide, 1)
	if n.Sign() < 0 {
		n.Not(n)
	}
	return append(buf, n.Bytes()...)
}

// DecodeStored reverses AppendStored. The value may share memory with stored.
func DecodeStored(stored string, t *Type, zone *time.Location) (Value, error) {
	switch {
	case t.IsString() && t.Collation != CollationBinary:
		return Text(stored), nil
	case t.IsString():
		return Bytes(stored), nil
	case t.Code == TypeJSON:
		return Value{kind: KindJSON, s: stored}, nil
	case t.Code == TypeDecimal:
		return decodeStoredDecimal(stored, t)
	case len(stored) > 8:
		return Null, errCorruptStored
	}
	n := storedUint(stored)
	switch {
	case t.Code == TypeFloat && len(stored) == 4:
		return Float(math.Float32frombits(uint32(n))).displayed(t), nil
	case t.Code == TypeDouble && len(stored) == 8:
		return Double(math.Float64frombits(n)).displayed(t), nil
	case t.storedSigned():
		n = uint64(unzigzag(n))
	}
	if v, ok := t.FromInteger(n, zone); ok {
		return v, nil
	}
	return Null, errCorruptStored
}

func storedUint(stored string) (n uint64) {
	for i := range len(stored) {
		n = n<<8 | uint64(stored[i])
	}
	return n
}

func decodeStoredDecimal(stored string, t *Type) (Value, error) {
	const longest = 2 + decimal.WorkingDigits/2
	if stored == "" || len(stored) > longest {
		return Null, errCorruptStored
	}
	scale, shown, digits := stored[0], stored[0], stored[1:]
	if scale&storedHidesDigits != 0 && digits != "" {
		scale, shown, digits = scale&^storedHidesDigits, digits[0], digits[1:]
	}
	if max(scale, shown) > decimal.WorkingDigits {
		return Null, errCorruptStored
	}
	if len(digits) <= 8 {
		return Decimal(decimal.New(unzigzag(storedUint(digits)), int(scale)).Show(int(shown))).displayed(t), nil
	}
	n := new(big.Int).SetBytes([]byte(digits))
	if n.Bit(0) == 1 {
		n.Not(n)
	}
	return Decimal(decimal.FromBig(n.Rsh(n, 1), int(scale)).Show(int(shown))).displayed(t), nil
}
