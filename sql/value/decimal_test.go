package value

import (
	"math/big"
	"testing"
)

func exactly(d Decimal) *big.Rat { return new(big.Rat).SetFrac(d.bigAt(0), bigPow10(int(d.scale))) }

// cutTo truncates toward zero.
func cutTo(r *big.Rat, scale uint8) *big.Rat {
	unit := bigPow10(int(scale))
	scaled := new(big.Int).Mul(r.Num(), unit)
	return new(big.Rat).SetFrac(scaled.Quo(scaled, r.Denom()), unit)
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	r := newRandomSource()
	for range 10000 {
		d, e := r.decimal(), r.decimal()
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

func TestQuotientKeepsHiddenDigits(t *testing.T) {
	three := DecimalFromInt(3)
	third, _ := DecimalFromInt(1).Div(three, 4)
	whole, _ := third.Value().Decimal().Mul(three)
	settled, _ := third.Value().Settled().Decimal().Mul(three)
	if got := third.String() + " " + whole.String() + " " + settled.String(); got != "0.3333 1.0000 0.9999" {
		t.Errorf("1/3, 1/3*3 and its settled form are %s", got)
	}
}

func TestEverydayValuesDoNotAllocate(t *testing.T) {
	price, rate, buf := decimalOf("1234.56").Value(), decimalOf("0.075"), make([]byte, 0, 256)
	money, text := DecimalType(10, 2), VarcharType(30, CollationDefault)
	allocations := testing.AllocsPerRun(10, func() {
		tax, _ := price.Decimal().Mul(rate)
		sum, _ := tax.Add(price.Decimal())
		share, _ := sum.Div(DecimalFromInt(12), 4)
		buf = AppendKey(share.Round(2).Value().AppendText(buf[:0]), price, money)
		buf = Double(0.1).AppendText(AppendKey(buf, Text("Plain ASCII"), text))
		if Compare(Text("Plain"), Text("plane"), text) >= 0 || !CollationDefault.Like("Plain", "%AI_", '\\') {
			t.Error("Plain should be before plane, and like %AI_")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// Whatever the text, reading it as a number ends quickly and gives one that prints and reads back.
func FuzzNumerals(f *testing.F) {
	for _, text := range []string{"", " -1.5e3x", ".", "1e999999999999999999999", "0e999", "1e-400", "00.10"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var c Context
		d := c.ToDecimal(Text(text))
		if again, ok := ParseDecimal(d.String()); !ok || again.Cmp(d) != 0 {
			t.Errorf("%q is the decimal %s, which reads back as %s", text, d, again)
		}
		x := c.ToDouble(Text(text))
		if again := c.ToDouble(Text(Double(x).String())); again != x {
			t.Errorf("%q is the double %g, which reads back as %g", text, x, again)
		}
	})
}
