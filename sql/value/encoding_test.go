package value

import (
	"bytes"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/percolite/percolite/sql/value/collate"
	"github.com/percolite/percolite/sql/value/decimal"
)

func decimalOf(text string) decimal.Decimal {
	d, _ := decimal.Parse(text)
	return d
}

// These bytes are in users' data directories. If this test fails, fix the code.
func TestFormatsOnDisk(t *testing.T) {
	text := func(collation string) *Type { return VarcharType(9, collationNamed(t, collation)) }
	for _, pin := range []struct {
		typ         *Type
		value       Value
		key, stored string
	}{
		{BigIntType(false), Int(0), "10", ""},
		{BigIntType(false), Int(-1), "0f ff", "01"},
		{BigIntType(false), Int(224), "f0 e0", "01c0"},
		{BigIntType(false), Int(math.MinInt64), "08 8000000000000000", "ffffffffffffffff"},
		{BigIntType(true), Uint(100000), "f2 0186a0", "0186a0"},
		{DoubleType(), Double(-1.5), "01 4007ffffffffffff", "bff8000000000000"},
		{&Type{Code: TypeFloat}, Float(1.5), "01 bff8000000000000", "3fc00000"},
		{DecimalType(9, 2), Decimal(decimalOf("123.40")), "03 83 1944", "02 6068"},
		{DecimalType(9, 2), Decimal(decimalOf("-0.05")), "01 80 9b", "02 09"},
		{DecimalType(30, 0), Decimal(decimalOf("-100000000000000000000")), "01 6a eb", "00 0ad78ebc5ac61fffff"},
		{text("binary"), Bytes("a\x00"), "01 61 0003 0002", "6100"},
		{text("utf8mb4_0900_ai_ci"), Text("aÁ 日"), "01 6262 0c 95fb4095e5e5 0002", "61c38120e697a5"},
		{text("utf8mb4_0900_as_cs"), Text("A"), "01 1c47 000003 0020 000003 0008 000002", "41"},
		{text("utf8mb4_general_ci"), Text("a b "), "01 0041 002003 0042 002002", "61206220"},
		{text("utf8mb4_unicode_ci"), Text("ß \t"), "01 0fea0fea 020901 0201 020902", "c39f2009"},
		{text("utf8mb4_bin"), Text("é "), "01 c3a9 2002", "c3a920"},
		{text("latin1_swedish_ci"), Text("é€"), "01 4580 2002", "c3a9e282ac"},
	} {
		got := hex.EncodeToString(AppendKey(nil, pin.value, pin.typ)) + "/" +
			hex.EncodeToString(AppendStored(nil, pin.value, pin.typ))
		if want := strings.ReplaceAll(pin.key+"/"+pin.stored, " ", ""); got != want {
			t.Errorf("%q as %s %s is %s, want %s", pin.value, pin.typ.SQL(), pin.typ.Collation.Name(), got, want)
		}
	}
}

func TestKeysOrderAsValues(t *testing.T) {
	r := newRandomSource()
	for _, typ := range sampleTypes(t) {
		for range 5000 {
			a, b := r.value(typ), r.value(typ)
			// What follows a part must not affect its order.
			keyA, keyB := AppendKey(nil, a, typ), AppendKey(nil, b, typ)
			order, want := bytes.Compare(keyA, keyB), Compare(a, b, typ)
			if order != want || order != 0 && (bytes.HasPrefix(keyA, keyB) || bytes.HasPrefix(keyB, keyA)) {
				t.Fatalf("%s %s: %q and %q compare as %d, but have keys %x and %x", typ.SQL(),
					typ.Collation.Name(), a, b, want, keyA, keyB)
			}
		}
	}
}

func TestKeysIgnoreTheColumnsSize(t *testing.T) {
	for _, pair := range [][2][]byte{
		{AppendKey(nil, Int(300), &Type{Code: TypeSmallInt}), AppendKey(nil, Uint(300), BigIntType(true))},
		{
			AppendKey(nil, Int(10), DecimalType(2, 0)), AppendKey(nil, Decimal(decimalOf("10.000000000000000000000")),
				DecimalType(65, 30)),
		},
	} {
		if !bytes.Equal(pair[0], pair[1]) {
			t.Errorf("one number has the keys %x and %x", pair[0], pair[1])
		}
	}
}

func TestEncodingsRoundTrip(t *testing.T) {
	r := newRandomSource()
	for _, typ := range sampleTypes(t) {
		for range 1000 {
			v, inverted := r.value(typ), r.IntN(2) == 0
			check := func(form string, got Value, err error) {
				if err != nil || !Identical(got, v) || got.String() != v.String() {
					t.Fatalf("%s: %q came back from its %s as %q, %v", typ.SQL(), v, form, got, err)
				}
			}
			key := AppendKey(nil, v, typ)
			if inverted {
				complement(key)
			}
			if n, err := KeyLength(slices.Concat(key, []byte{0, 2, 0xFF}), typ, inverted); err != nil || n != len(key) {
				t.Fatalf("%s: the key %x has length %d, %v", typ.SQL(), key, n, err)
			}
			if typ.KeyIsReversible() {
				got, err := DecodeKey(key, typ, inverted, time.UTC)
				check("key", got, err)
			}
			if !v.IsNull() {
				got, err := DecodeStored(string(AppendStored(nil, v, typ)), typ, time.UTC)
				check("stored form", got, err)
			}
			got, _ := DecodeRaw(string(v.AppendRaw(nil)))
			check("raw form", got, nil)
		}
	}
}

func TestPrefixKeyRangeHoldsAllThatIsLike(t *testing.T) {
	r := newRandomSource()
	for _, typ := range sampleTypes(t) {
		for i := 0; typ.IsString() && i < 2000; i++ {
			prefix := r.text(typ.Collation)
			text := prefix + r.text(typ.Collation)
			low, high := collate.PrefixKeyRange(prefix, typ.Collation)
			if key := AppendKey(nil, Text(text), typ); bytes.Compare(key, low) < 0 || bytes.Compare(key, high) >= 0 {
				t.Fatalf("%s: the key %x of %q is outside %x to %x of %q", typ.Collation.Name(), key, text, low, high, prefix)
			}
		}
	}
}

// Whatever the bytes, a decoder gives an error or a value that can be used.
func FuzzDecoders(f *testing.F) {
	types, r := sampleTypes(f), newRandomSource()
	for _, typ := range types {
		v := r.value(typ)
		f.Add(AppendKey(nil, v, typ), false)
		f.Add(AppendKey(nil, v, typ), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, inverted bool) {
		for _, typ := range types {
			if v, err := DecodeStored(string(data), typ, time.UTC); err == nil && v.Kind() != typ.Kind() {
				t.Errorf("%s: %x is stored %q, of kind %d", typ.SQL(), data, v, v.Kind())
			}
			n, err := KeyLength(data, typ, inverted)
			if err != nil {
				continue
			}
			if v, err := DecodeKey(data[:n], typ, inverted, time.UTC); err == nil && !v.IsNull() && v.Kind() != typ.Kind() {
				t.Errorf("%s: %x is the key of %q, of kind %d", typ.SQL(), data, v, v.Kind())
			}
		}
	})
}
