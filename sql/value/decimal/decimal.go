// Package decimal does MySQL's exact arithmetic, and reads and writes numbers in base ten.
//
// A [Decimal] is immutable. Its results, the digits that they keep and the point at
// which they overflow are MySQL's. Numbers of up to 18 digits need no allocation.
//
// The package is internal to Percolite and makes no promise to other programs.
package decimal

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// The limits of the DECIMAL type.
const (
	MaxPrecision = 65
	MaxScale     = 30
)

// MySQL computes in nine words of nine digits, which is more than a column
// holds. Its rules for overflow and for a quotient's digits count those words.
const (
	wordDigits    = 9
	workingWords  = 9
	WorkingDigits = wordDigits * workingWords
)

// pow10 holds the powers of ten that fit an int64.
var pow10 = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// A Decimal is an exact number: an integer divided by 10^scale. The zero value is 0.
//
// A quotient holds more digits than it shows, so that 1/3*3 is 1.0000. Those
// hidden digits take part in arithmetic and comparison; text is rounded to the
// digits shown. Numbers of up to 18 digits are computed without allocating.
type Decimal struct {
	// small is the integer unless wide is set. It is never math.MinInt64, so it can be negated.
	small int64
	// wide is set exactly when small cannot hold the integer. It is never changed.
	wide         *big.Int
	scale, shown uint8
}

// New returns unscaled / 10^scale.
func New(unscaled int64, scale int) Decimal {
	if unscaled == math.MinInt64 {
		return FromBig(big.NewInt(unscaled), scale)
	}
	return Decimal{small: unscaled, scale: uint8(scale), shown: uint8(scale)}
}

// FromInt makes a Decimal of scale 0.
func FromInt(n int64) Decimal { return New(n, 0) }

// FromUint makes a Decimal of scale 0.
func FromUint(n uint64) Decimal {
	if n <= math.MaxInt64 {
		return Decimal{small: int64(n)}
	}
	return Decimal{wide: new(big.Int).SetUint64(n)}
}

// FromBig takes ownership of unscaled.
func FromBig(unscaled *big.Int, scale int) Decimal {
	d := Decimal{scale: uint8(scale), shown: uint8(scale)}
	if unscaled.BitLen() < 64 {
		d.small = unscaled.Int64()
	} else {
		d.wide = unscaled
	}
	return d
}

// Largest is the upper limit of DECIMAL(precision, scale).
func Largest(precision, scale int) Decimal {
	limit := bigPow10(precision)
	return FromBig(limit.Sub(limit, big.NewInt(1)), scale)
}

func bigPow10(n int) *big.Int {
	if n < len(pow10) {
		return big.NewInt(pow10[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Scale is the number of digits that d shows after the point.
func (d Decimal) Scale() int { return int(d.shown) }

// Show returns the same number, showing scale digits after the point.
func (d Decimal) Show(scale int) Decimal {
	d.shown = uint8(scale)
	return d
}

// Unhidden returns the same number, showing exactly the digits that it holds.
func (d Decimal) Unhidden() Decimal { return d.Show(int(d.scale)) }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	if d.wide != nil {
		return d.wide.Sign()
	}
	return cmp.Compare(d.small, 0)
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	if d.wide != nil {
		d.wide = new(big.Int).Neg(d.wide)
	}
	d.small = -d.small
	return d
}

// Abs returns d without its sign.
func (d Decimal) Abs() Decimal {
	if d.Sign() < 0 {
		return d.Neg()
	}
	return d
}

// Cmp orders two decimals.
func (d Decimal) Cmp(e Decimal) int {
	if a, b, ok := alignSmall(d, e); ok {
		return cmp.Compare(a, b)
	}
	scale := int(max(d.scale, e.scale))
	return d.bigAt(scale).Cmp(e.bigAt(scale))
}

// bigAt returns a new integer, d * 10^scale, for a scale no less than d's.
func (d Decimal) bigAt(scale int) *big.Int {
	n := big.NewInt(d.small)
	if d.wide != nil {
		n.Set(d.wide)
	}
	if scale > int(d.scale) {
		n.Mul(n, bigPow10(scale-int(d.scale)))
	}
	return n
}

// AppendDigits appends the digits of the unscaled integer, without a sign.
func (d Decimal) AppendDigits(buf []byte) []byte {
	if d.wide != nil {
		return append(buf, d.Abs().wide.String()...)
	}
	return strconv.AppendUint(buf, magnitude(d.small), 10)
}

// IntegerDigits counts the digits before the point, 0 for a number below 1.
func (d Decimal) IntegerDigits() int {
	if d.wide != nil {
		return max(len(d.AppendDigits(nil))-int(d.scale), 0)
	}
	digits := 0
	for n := magnitude(d.small); digits < len(pow10) && n >= uint64(pow10[digits]); {
		digits++
	}
	return max(digits-int(d.scale), 0)
}

func (d Decimal) String() string { return string(d.AppendText(nil)) }

// AppendText appends the digits that d shows.
func (d Decimal) AppendText(buf []byte) []byte {
	if d.shown != d.scale {
		d = d.Round(int(d.shown))
	}
	if d.Sign() < 0 {
		buf = append(buf, '-')
	}
	var scratch [20]byte
	digits := d.AppendDigits(scratch[:0])
	return AppendFixed(buf, digits, len(digits)-int(d.scale))
}

// AppendFixed appends digits with a point after the first point of them, which may lie outside them.
func AppendFixed(buf, digits []byte, point int) []byte {
	switch {
	case point <= 0:
		return append(AppendZeros(append(buf, "0."...), -point), digits...)
	case point >= len(digits):
		return AppendZeros(append(buf, digits...), point-len(digits))
	}
	return append(append(append(buf, digits[:point]...), '.'), digits[point:]...)
}

// AppendZeros appends n of the digit 0.
func AppendZeros(buf []byte, n int) []byte {
	for range n {
		buf = append(buf, '0')
	}
	return buf
}

// Int64 rounds d to an integer. Out of range, it returns the nearest limit and false.
func (d Decimal) Int64() (int64, bool) {
	d = d.Round(0)
	switch {
	case d.wide == nil:
		return d.small, true
	case d.wide.Sign() < 0:
		return math.MinInt64, d.wide.IsInt64()
	}
	return math.MaxInt64, false
}

// Uint64 rounds d to an integer. Out of range, it returns the nearest limit and false.
func (d Decimal) Uint64() (uint64, bool) {
	d = d.Round(0)
	switch {
	case d.Sign() < 0:
		return 0, false
	case d.wide == nil:
		return uint64(d.small), true
	case d.wide.IsUint64():
		return d.wide.Uint64(), true
	}
	return math.MaxUint64, false
}

// Float64 returns the nearest floating-point number.
func (d Decimal) Float64() float64 {
	// With both operands exact, the division is correctly rounded.
	if d.wide == nil && magnitude(d.small) < 1<<53 && int(d.scale) < len(pow10) {
		return float64(d.small) / float64(pow10[d.scale])
	}
	f, _ := strconv.ParseFloat(d.Show(int(d.scale)).String(), 64)
	return f
}

// FromParts reverses [Decimal.Parts].
func FromParts(small int64, wide *big.Int, scale, shown uint8) Decimal {
	return Decimal{small: small, wide: wide, scale: scale, shown: shown}
}

// Parts returns what an encoding must keep. The unscaled integer is wide, which must not be changed, or else small.
func (d Decimal) Parts() (small int64, wide *big.Int, scale, shown uint8) {
	return d.small, d.wide, d.scale, d.shown
}

// ExactScale is the number of digits that d holds after the point.
func (d Decimal) ExactScale() int { return int(d.scale) }
