package value

// Most values of one column differ only in their number or only in their string. What they share
// is their shape, so that a batch can hold one shape and a plain array of the rest.

// Shape returns v without its number and its string.
func (v Value) Shape() Value { return Value{kind: v.kind, detail: v.detail} }

// WithInt returns the value of v's shape for which [Value.Int] gives n.
func (v Value) WithInt(n int64) Value { return Value{kind: v.kind, detail: v.detail, n: uint64(n)} }

// WithStr returns v with another string.
func (v Value) WithStr(s string) Value {
	v.s = s
	return v
}

// ExactScale is the number of digits after the point that [Value.Int] holds of a decimal.
func (v Value) ExactScale() int {
	if v.kind != KindDecimal {
		return 0
	}
	return int(v.exactScale())
}

// StoredInt is [DecodeStored] for the [Value.Int] of a value that is expected to have the given shape.
// It reports false for any that may not, and for the kinds that it does not know.
func StoredInt(stored []byte, t *Type, shape Value) (int64, bool) {
	if shape.kind == KindDecimal {
		if len(stored) == 0 || stored[0] != shape.exactScale() || int(stored[0]) != shape.Scale() {
			return 0, false
		}
		stored = stored[1:]
	}
	var n uint64
	for _, b := range stored {
		n = n<<8 | uint64(b)
	}
	switch shape.kind {
	case KindInt, KindDecimal, KindDate:
		return unzigzag(n), len(stored) <= 8
	case KindDateTime:
		return unzigzag(n), len(stored) <= 8 && (t.Code != TypeTimestamp || n != 0 && shape.zoned())
	case KindUint:
		return int64(n), len(stored) <= 8 && int64(n) >= 0
	case KindDouble:
		return int64(n), len(stored) == 8
	}
	return 0, false
}
