package value

import (
	"testing"

	"github.com/percolite/percolite/sql/value/decimal"
)

func TestQuotientKeepsHiddenDigits(t *testing.T) {
	three := decimal.FromInt(3)
	third, _ := decimal.FromInt(1).Div(three, 4)
	whole, _ := Decimal(third).Decimal().Mul(three)
	rounded, _ := Decimal(third).Rounded().Decimal().Mul(three)
	if got := third.String() + " " + whole.String() + " " + rounded.String(); got != "0.3333 1.0000 0.9999" {
		t.Errorf("1/3, 1/3*3 and its rounded form are %s", got)
	}
}

func TestEverydayValuesDoNotAllocate(t *testing.T) {
	price, rate, buf := Decimal(decimalOf("1234.56")), decimalOf("0.075"), make([]byte, 0, 256)
	money, text := DecimalType(10, 2), VarcharType(30, CollationDefault)
	allocations := testing.AllocsPerRun(10, func() {
		tax, _ := price.Decimal().Mul(rate)
		sum, _ := tax.Add(price.Decimal())
		share, _ := sum.Div(decimal.FromInt(12), 4)
		buf = AppendKey(Decimal(share.Round(2)).AppendText(buf[:0]), price, money)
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
		if again, ok := decimal.Parse(d.String()); !ok || again.Cmp(d) != 0 {
			t.Errorf("%q is the decimal %s, which reads back as %s", text, d, again)
		}
		x := c.ToDouble(Text(text))
		if again := c.ToDouble(Text(Double(x).String())); again != x {
			t.Errorf("%q is the double %g, which reads back as %g", text, x, again)
		}
	})
}
