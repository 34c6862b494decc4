package builtin

import (
	"math"
	"math/big"
	"sync"
)

// The C library under MySQL rounds its elementary functions correctly, nearly
// always. Go's may be off in the last digit, which users see: its Log10(1000) is
// 2.9999999999999996. So these work in twice the precision and round once.

// A twofold is the unevaluated sum of two floats, of which lo is below the last digit of hi.
type twofold struct{ hi, lo float64 }

var (
	twofoldOne    = twofold{hi: 1}
	twofoldLn2    = twofold{math.Ln2, 2.3190468138462996e-17}
	twofoldHalfPi = twofold{math.Pi / 2, 6.123233995736766e-17}
)

// halfPiRest is what twofoldHalfPi leaves of π/2.
const halfPiRest = -1.4973849048591698e-33

func exactSum(a, b float64) twofold {
	sum := a + b
	part := sum - a
	return twofold{sum, (a - (sum - part)) + (b - part)}
}

func exactProduct(a, b float64) twofold {
	product := float64(a * b) // the conversion forbids fusing
	return twofold{product, math.FMA(a, b, -product)}
}

func (a twofold) neg() twofold { return twofold{-a.hi, -a.lo} }

func (a twofold) add(b twofold) twofold {
	sum := exactSum(a.hi, b.hi)
	return exactSum(sum.hi, sum.lo+a.lo+b.lo)
}

func (a twofold) mul(b twofold) twofold {
	product := exactProduct(a.hi, b.hi)
	return exactSum(product.hi, product.lo+a.hi*b.lo+a.lo*b.hi)
}

func (a twofold) times(f float64) twofold { return a.mul(twofold{hi: f}) }

func (a twofold) div(b twofold) twofold {
	quotient := a.hi / b.hi
	return exactSum(quotient, a.add(b.times(-quotient)).hi/b.hi)
}

// exp returns e^a as fraction * 2^exponent.
func (a twofold) exp() (fraction twofold, exponent int) {
	const terms = 18
	doublings := math.Round(a.hi / math.Ln2)
	small := a.add(twofoldLn2.times(-doublings))
	fraction = twofoldOne
	for n := float64(terms); n > 0; n-- {
		fraction = twofoldOne.add(fraction.mul(small).div(twofold{hi: n}))
	}
	return fraction, int(doublings)
}

// exponentLimit is beyond the logarithm of any float but 0.
const exponentLimit = 750

func exponential(x float64) float64 {
	if math.Abs(x) > exponentLimit {
		return math.Exp(x)
	}
	fraction, exponent := twofold{hi: x}.exp()
	return math.Ldexp(fraction.hi, exponent)
}

// twofoldLog improves Go's estimate by one step of Newton's method.
func twofoldLog(x float64) twofold {
	mantissa, doublings := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, doublings = 2*mantissa, doublings-1
	}
	estimate := twofold{hi: math.Log(mantissa)}
	inverse, exponent := estimate.neg().exp()
	residue := inverse.times(math.Ldexp(mantissa, exponent)).add(twofoldOne.neg())
	return estimate.add(residue).add(twofoldLn2.times(float64(doublings)))
}

func naturalLog(x float64) float64 { return twofoldLog(x).hi }

func binaryLog(x float64) float64 { return twofoldLog(x).div(twofoldLn2).hi }

// decimalLog is the one that the C library does not round correctly. It adds
// these same terms, with log10(2) split so that the last product is exact.
func decimalLog(x float64) float64 {
	const log2High = 0x1.34413509f6p-2
	mantissa, doublings := math.Frexp(x)
	if x >= 1 {
		mantissa, doublings = 2*mantissa, doublings-1
	}
	n := float64(doublings)
	return float64(n*(math.Ln2/math.Ln10-log2High)) + float64(math.Log10E*naturalLog(mantissa)) + float64(n*log2High)
}

func power(x, y float64) float64 {
	estimate := math.Pow(x, y)
	if y == 2 || estimate == 0 || math.IsInf(estimate, 0) || math.IsNaN(estimate) || x == 0 {
		return estimate
	}
	fraction, exponent := twofoldLog(math.Abs(x)).times(y).exp()
	return math.Copysign(math.Ldexp(fraction.hi, exponent), estimate)
}

// angleBits is enough precision to take whole turns from the largest float, and keep a twofold.
const angleBits = 1280

// longHalfPi is π/2 to angleBits, by the Gauss-Legendre iteration, which doubles the digits in each round.
var longHalfPi = sync.OnceValue(func() *big.Float {
	long := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(angleBits) }
	a, b, t := long(1), long(0).Sqrt(long(0.5)), long(0.25)
	for round := range 10 {
		mean := long(0).Add(a, b)
		mean.Quo(mean, long(2))
		step := long(0).Sub(a, mean)
		t.Sub(t, step.SetMantExp(step.Mul(step, step), round))
		a, b = mean, b.Sqrt(b.Mul(a, b))
	}
	a.Add(a, b)
	return a.Quo(a.Mul(a, a), t.Mul(t, long(8)))
})

// reduceAngle splits x into a number of quarter turns, of which only the last two bits count, and a small rest.
func reduceAngle(x float64) (quarters int64, rest twofold) {
	if math.Abs(x) <= 1e15 {
		whole := math.Round(x / twofoldHalfPi.hi)
		rest = twofold{hi: x}
		for _, part := range [...]float64{twofoldHalfPi.hi, twofoldHalfPi.lo, halfPiRest} {
			rest = rest.add(exactProduct(-whole, part))
		}
		return int64(whole), rest
	}
	turns := new(big.Float).Quo(big.NewFloat(x), longHalfPi())
	whole, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, x))).Int(nil)
	left := turns.Sub(turns, new(big.Float).SetInt(whole))
	left.Mul(left, longHalfPi())
	rest.hi, _ = left.Float64()
	rest.lo, _ = left.Sub(left, big.NewFloat(rest.hi)).Float64()
	return whole.And(whole, big.NewInt(3)).Int64(), rest
}

func twofoldSinCos(x float64) (sin, cos twofold) {
	const terms = 11
	if x == 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		sin.hi, cos.hi = math.Sincos(x)
		return sin, cos
	}
	quarters, small := reduceAngle(x)
	square := small.mul(small).neg()
	sin, cos = twofoldOne, twofoldOne
	for n := float64(2 * terms); n > 0; n -= 2 {
		sin = twofoldOne.add(sin.mul(square).div(twofold{hi: n * (n + 1)}))
		cos = twofoldOne.add(cos.mul(square).div(twofold{hi: n * (n - 1)}))
	}
	sin = sin.mul(small)
	for range quarters & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

func sine(x float64) float64 {
	sin, _ := twofoldSinCos(x)
	return sin.hi
}

func cosine(x float64) float64 {
	_, cos := twofoldSinCos(x)
	return cos.hi
}

func tangent(x float64) float64 {
	sin, cos := twofoldSinCos(x)
	return sin.div(cos).hi
}

// twofoldAngle returns the angle of the point (x, y), again by one step from Go's estimate.
func twofoldAngle(y, x twofold) float64 {
	estimate := math.Atan2(y.hi, x.hi)
	sin, cos := twofoldSinCos(estimate)
	step := y.mul(cos).add(x.mul(sin).neg()).hi / (x.hi*cos.hi + y.hi*sin.hi)
	if step == 0 || math.IsNaN(step) {
		return estimate
	}
	return estimate + step
}

func arctangent(y, x float64) float64 { return twofoldAngle(twofold{hi: y}, twofold{hi: x}) }

// otherLeg is the square root of 1 - x².
func otherLeg(x float64) twofold {
	square := twofoldOne.add(exactProduct(-x, x))
	root := math.Sqrt(square.hi)
	if root == 0 {
		return twofold{}
	}
	return exactSum(root, square.add(exactProduct(-root, root)).hi/(2*root))
}

func arcsine(x float64) float64 {
	if math.Abs(x) > 1 {
		return math.NaN()
	}
	return twofoldAngle(twofold{hi: x}, otherLeg(x))
}

func arccosine(x float64) float64 {
	if math.Abs(x) > 1 {
		return math.NaN()
	}
	return twofoldAngle(otherLeg(x), twofold{hi: x})
}
