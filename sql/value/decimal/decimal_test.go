package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func exactly(d Decimal) *big.Rat {
	return new(big.Rat).SetFrac(d.bigAt(0), bigPow10(int(d.scale)))
}

// cutTo truncates toward zero.
func cutTo(r *big.Rat, scale uint8) *big.Rat {
	unit := bigPow10(int(scale))
	scaled := new(big.Int).Mul(r.Num(), unit)
	return new(big.Rat).SetFrac(scaled.Quo(scaled, r.Denom()), unit)
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		d, e := randomDecimal(r), randomDecimal(r)
		x, y := exactly(d), exactly(e)
		check := func(op string, want *big.Rat) func(Decimal, bool) {
			return func(got Decimal, ok bool) {
				if !ok || exactly(got).Cmp(cutTo(want, got.scale)) != 0 {
					t.Fatalf("%s %s %s = %s, %t; want %s", d, op, e, got, ok, want.FloatString(int(got.scale)))
				}
			}
		}
		check("+", new(big.Rat).Add(x, y))(d.Add(e))
		check("-", new(big.Rat).Sub(x, y))(d.Sub(e))
		check("*", new(big.Rat).Mul(x, y))(d.Mul(e))
		if e.Sign() != 0 {
			check("/", new(big.Rat).Quo(x, y))(d.Div(e, 4))
			quotient, remainder := d.QuoRem(e)
			check("DIV", new(big.Rat).Quo(x, y))(quotient, true)
			check("%", new(big.Rat).Sub(x, new(big.Rat).Mul(exactly(quotient), y)))(remainder, true)
		}
		scale := r.IntN(MaxScale)
		if want, _ := new(big.Rat).SetString(x.FloatString(scale)); exactly(d.Round(scale)).Cmp(want) != 0 {
			t.Fatalf("%s rounds to %s at scale %d", d, d.Round(scale), scale)
		}
		if want, _ := x.Float64(); d.Float64() != want || d.Cmp(e) != x.Cmp(y) {
			t.Fatalf("%s is the double %g and compares with %s as %d", d, d.Float64(), e, d.Cmp(e))
		}
	}
}

// randomDecimal favours the digits 0 and 9, which make sums carry, and sizes on both sides of 64 bits.
func randomDecimal(r *rand.Rand) Decimal {
	digits := func(limits ...int) string {
		text := make([]byte, r.IntN(limits[r.IntN(len(limits))]))
		for i := range text {
			text[i] = "00000999991234567890"[r.IntN(20)]
		}
		return string(text)
	}
	d, _ := Parse([]string{"0", "-0"}[r.IntN(2)] + digits(3, 20, 35) + "." + digits(3, 12, 30))
	return d
}
