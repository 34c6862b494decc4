package decimal

import (
	"math"
	"math/big"
	"math/bits"
)

// Each operation tries int64 first, and turns to math/big if that would overflow.

// productScale is the most digits that a product keeps after the point.
const productScale = MaxScale + 1

func magnitude(n int64) uint64 {
	if n < 0 {
		return uint64(-n)
	}
	return uint64(n)
}

// withSignOf gives a magnitude the sign of a * b.
func withSignOf(n uint64, a, b int64) int64 {
	if a^b < 0 {
		return -int64(n)
	}
	return int64(n)
}

func mulSmall(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return withSignOf(low, a, b), high == 0 && low <= math.MaxInt64
}

// shiftSmall returns n * 10^digits.
func shiftSmall(n int64, digits int) (int64, bool) {
	if digits >= len(pow10) {
		return 0, n == 0
	}
	return mulSmall(n, pow10[digits])
}

// alignSmall returns the integers of d and e at the larger of their scales.
func alignSmall(d, e Decimal) (a, b int64, ok bool) {
	a, b, ok = d.small, e.small, d.wide == nil && e.wide == nil
	switch {
	case !ok:
	case d.scale < e.scale:
		a, ok = shiftSmall(a, int(e.scale-d.scale))
	case d.scale > e.scale:
		b, ok = shiftSmall(b, int(d.scale-e.scale))
	}
	return a, b, ok
}

func wordsFor(digits int) int { return (digits + wordDigits - 1) / wordDigits }

// fitWorkingDigits drops the digits after the point for which MySQL has no
// room, and reports false if it has none for those before it.
func (d Decimal) fitWorkingDigits() (Decimal, bool) {
	room := WorkingDigits - wordsFor(d.IntegerDigits())*wordDigits
	if room < 0 {
		return Decimal{}, false
	}
	if int(d.scale) > room {
		d = d.Truncate(room).Show(min(int(d.shown), room))
	}
	return d, true
}

// Add returns d + e, and false on overflow.
func (d Decimal) Add(e Decimal) (Decimal, bool) {
	scale, shown := max(d.scale, e.scale), max(d.shown, e.shown)
	if a, b, ok := alignSmall(d, e); ok {
		if sum := a + b; (sum > a) == (b > 0) && sum != math.MinInt64 {
			return Decimal{small: sum, scale: scale, shown: shown}, true
		}
	}
	sum := d.bigAt(int(scale))
	sum.Add(sum, e.bigAt(int(scale)))
	return FromBig(sum, int(scale)).Show(int(shown)).fitWorkingDigits()
}

// Sub returns d - e, and false on overflow.
func (d Decimal) Sub(e Decimal) (Decimal, bool) { return d.Add(e.Neg()) }

// Mul returns d * e, and false on overflow.
func (d Decimal) Mul(e Decimal) (Decimal, bool) {
	scale, shown := int(d.scale)+int(e.scale), min(int(d.shown)+int(e.shown), MaxScale)
	if d.wide == nil && e.wide == nil && scale <= productScale {
		if product, ok := mulSmall(d.small, e.small); ok {
			return Decimal{small: product, scale: uint8(scale), shown: uint8(shown)}, true
		}
	}
	if wordsFor(d.IntegerDigits())+wordsFor(e.IntegerDigits()) > workingWords {
		return Decimal{}, false
	}
	product := d.bigAt(0)
	product.Mul(product, e.bigAt(0))
	return FromBig(product, scale).Truncate(min(scale, productScale)).Show(shown).fitWorkingDigits()
}

// Div returns d / e for a non-zero e, and false on overflow. The quotient shows
// scaleIncrement more digits than d, and holds as many as fill MySQL's words.
func (d Decimal) Div(e Decimal, scaleIncrement int) (Decimal, bool) {
	shown := min(int(d.shown)+scaleIncrement, MaxScale)
	if d.Sign() == 0 {
		return Decimal{}.Show(shown), true
	}
	words := max(wordsFor(int(d.scale))+wordsFor(int(e.scale)), wordsFor(int(d.scale)+int(e.scale)+scaleIncrement))
	scale := min(words, workingWords) * wordDigits
	if shift := scale - int(d.scale) + int(e.scale); d.wide == nil && e.wide == nil && shift < len(pow10) {
		high, low := bits.Mul64(magnitude(d.small), uint64(pow10[shift]))
		if divisor := magnitude(e.small); high < divisor {
			if quotient, _ := bits.Div64(high, low, divisor); quotient <= math.MaxInt64 {
				return New(withSignOf(quotient, d.small, e.small), scale).Show(shown), true
			}
		}
	}
	quotient := d.bigAt(scale + int(e.scale))
	quotient.Quo(quotient, e.bigAt(0))
	return FromBig(quotient, scale).Show(shown).fitWorkingDigits()
}

// QuoRem returns the integer quotient and the remainder for a non-zero e.
func (d Decimal) QuoRem(e Decimal) (quotient, remainder Decimal) {
	scale, shown := int(max(d.scale, e.scale)), int(max(d.shown, e.shown))
	if a, b, ok := alignSmall(d, e); ok {
		return FromInt(a / b), New(a%b, scale).Show(shown)
	}
	q, r := new(big.Int).QuoRem(d.bigAt(scale), e.bigAt(scale), new(big.Int))
	return FromBig(q, 0), FromBig(r, scale).Show(shown)
}

// Round rounds half away from zero, or pads, to a scale that may be negative.
func (d Decimal) Round(scale int) Decimal { return d.rescale(scale, true) }

// Truncate cuts toward zero, or pads, to a scale that may be negative.
func (d Decimal) Truncate(scale int) Decimal { return d.rescale(scale, false) }

// Floor returns the largest integer that is not above d.
func (d Decimal) Floor() Decimal {
	whole := d.Truncate(0)
	if d.Cmp(whole) < 0 {
		// A number with a fraction has left a word free, so this cannot overflow.
		whole, _ = whole.Sub(FromInt(1))
	}
	return whole
}

// Ceil returns the smallest integer that is not below d.
func (d Decimal) Ceil() Decimal { return d.Neg().Floor().Neg() }

func (d Decimal) rescale(scale int, round bool) Decimal {
	scale = min(max(scale, -WorkingDigits-1), WorkingDigits)
	kept := max(scale, 0)
	dropped := max(int(d.scale)-scale, 0)
	// Zeros follow the digits that stay: up to a larger scale, or back to the point.
	zeros := kept - int(d.scale) + dropped
	if d.wide == nil && dropped < len(pow10) {
		n := d.small
		if dropped > 0 {
			unit := pow10[dropped]
			n /= unit
			if round && 2*magnitude(d.small%unit) >= uint64(unit) {
				n += int64(d.Sign())
			}
		}
		if n, ok := shiftSmall(n, zeros); ok {
			return New(n, kept)
		}
	}
	unit := bigPow10(dropped)
	n, rest := new(big.Int).QuoRem(d.bigAt(0), unit, new(big.Int))
	if round && rest.Lsh(rest, 1).CmpAbs(unit) >= 0 {
		n.Add(n, big.NewInt(int64(d.Sign())))
	}
	return FromBig(n.Mul(n, bigPow10(zeros)), kept)
}

// Fit rounds d to DECIMAL(precision, scale). Out of range, it returns the nearest limit and false.
func (d Decimal) Fit(precision, scale int) (Decimal, bool) {
	d = d.Round(scale)
	switch {
	case d.IntegerDigits() <= precision-scale:
		return d, true
	case d.Sign() < 0:
		return Largest(precision, scale).Neg(), false
	}
	return Largest(precision, scale), false
}
