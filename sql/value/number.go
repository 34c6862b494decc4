package value

import (
	"math/big"

	"github.com/percolite/percolite/sql/value/decimal"
)

// Decimal wraps d. A wide number keeps its sign in n and its magnitude in s.
func Decimal(d decimal.Decimal) Value {
	small, wide, scale, shown := d.Parts()
	v := Value{kind: KindDecimal, detail: detail(shown) | detail(scale)<<exactShift, n: uint64(small)}
	if wide != nil {
		v.n, v.s = uint64(wide.Sign()), string(wide.Bytes())
	}
	return v
}

// Decimal returns the number in a KindDecimal, KindInt or KindUint.
func (v Value) Decimal() decimal.Decimal {
	if v.kind == KindDecimal && v.s == "" {
		return decimal.FromParts(int64(v.n), nil, v.exactScale(), uint8(v.detail))
	}
	return v.uncommonDecimal()
}

func (v Value) uncommonDecimal() decimal.Decimal {
	switch v.kind {
	case KindInt:
		return decimal.FromInt(v.Int())
	case KindDecimal:
		wide := new(big.Int).SetBytes([]byte(v.s))
		if v.Int() < 0 {
			wide.Neg(wide)
		}
		return decimal.FromParts(0, wide, v.exactScale(), uint8(v.detail))
	}
	return decimal.FromUint(v.n)
}
