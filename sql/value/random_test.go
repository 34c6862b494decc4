package value

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// A randomSource draws values that crowd around the edges of their encodings.
type randomSource struct{ *rand.Rand }

func newRandomSource() randomSource { return randomSource{rand.New(rand.NewPCG(1, 2))} }

func oneOf[T any](r randomSource, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r randomSource) bits() uint64 {
	if r.IntN(2) == 0 {
		return 1<<r.IntN(65) + uint64(r.IntN(3)-1)
	}
	return r.Uint64() >> r.IntN(64)
}

func (r randomSource) digits(n int) string {
	var text strings.Builder
	for range n {
		text.WriteByte(oneOf(r, '0', '9', byte('0'+r.IntN(10))))
	}
	return text.String()
}

func (r randomSource) decimal() decimal.Decimal {
	whole, fraction := r.IntN(oneOf(r, 3, 20, 35)), r.IntN(oneOf(r, 3, 12, 30))
	d, _ := decimal.Parse(oneOf(r, "0", "-0") + r.digits(whole) + "." + r.digits(fraction))
	return d
}

func (r randomSource) text(c Collation) string {
	var text strings.Builder
	text.WriteString(oneOf(r, "", "", "a long start"))
	for range r.IntN(5) {
		text.WriteString(oneOf(r, " ", " ", "\t", "\x00", "\x01", "a", "A", "b", "c", "h", "s", "z", "_", "0", "~",
			"á", "ß", "€", "\u00a0", "\u0301", "Ā", "日", "😀", "\uffff"))
	}
	restricted, _ := c.Restrict(text.String())
	return restricted
}

func (r randomSource) value(t *Type) Value {
	if r.IntN(20) == 0 {
		return Null
	}
	switch t.Kind() {
	case KindInt:
		return Int(int64(r.bits()) * oneOf[int64](r, 1, -1))
	case KindUint:
		return Uint(r.bits())
	case KindDecimal:
		return Decimal(r.decimal().Round(t.Scale))
	case KindDouble:
		return Double(oneOf(r, 0, math.Copysign(0, -1), math.MaxFloat64, r.NormFloat64(), r.NormFloat64()*1e-310))
	case KindFloat:
		return Float(float32(r.NormFloat64()))
	case KindBit:
		return Bit(r.bits(), t.Length)
	case KindEnum:
		return t.enumValue(r.Uint64N(uint64(len(t.Members) + 1)))
	case KindSet:
		return t.setValue(r.Uint64() & t.fullSet())
	case KindTime:
		return Time(time.Duration(r.Int64N(2e12)-1e12)*time.Microsecond, t.Scale)
	case KindDateTime:
		return DateTime(temporal.DateTimeOf(time.UnixMicro(r.Int64N(1e17)).UTC()), t.Scale)
	}
	return Value{kind: t.Kind(), s: r.text(t.Collation)}
}

func collationNamed(t testing.TB, name string) Collation {
	t.Helper()
	c, ok := collate.Lookup(name)
	if !ok {
		t.Fatalf("no collation %s", name)
	}
	return c
}

// sampleTypes has a type for each encoding, and a collation of each family.
func sampleTypes(t testing.TB) []*Type {
	members := []string{"x", "b", "a"}
	types := []*Type{
		BigIntType(false), BigIntType(true), DoubleType(), {Code: TypeFloat, Scale: FreeScale},
		DecimalType(65, 30), DecimalType(40, 2), {Code: TypeBit, Length: 64},
		{Code: TypeEnum, Members: members}, {Code: TypeSet, Members: members},
		{Code: TypeTime, Scale: 6}, {Code: TypeDateTime, Scale: 6},
	}
	for name := range strings.FieldsSeq(`binary ascii_bin ascii_general_ci latin1_bin latin1_swedish_ci
		utf8mb3_general_ci utf8mb3_bin utf8mb4_general_ci utf8mb4_bin utf8mb4_unicode_ci utf8mb4_unicode_520_ci
		utf8mb4_czech_ci utf8mb4_0900_ai_ci utf8mb4_0900_as_cs utf8mb4_0900_as_ci utf8mb4_0900_bin utf8mb4_cs_0900_ai_ci`) {
		types = append(types, VarcharType(40, collationNamed(t, name)))
	}
	return types
}
