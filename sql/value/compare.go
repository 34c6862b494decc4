package value

import "cmp"

// Compare orders two values of type t, NULL first. Numbers may differ in kind.
// An ENUM or SET orders by number under its own type and by name under a string type.
func Compare(a, b Value, t *Type) int {
	switch {
	case a.kind == KindInt && b.kind == KindInt:
		return cmp.Compare(a.Int(), b.Int())
	case a.kind == KindNull || b.kind == KindNull:
		return cmp.Compare(a.kind, b.kind)
	}
	switch a.kind {
	case KindText, KindBytes:
		return t.Collation.Compare(a.s, b.s)
	case KindEnum, KindSet:
		if t.IsString() {
			return t.Collation.Compare(a.s, b.s)
		}
	case KindDate, KindDateTime, KindTime:
		if inDifferentOffsets(a, b) && t.Code == TypeTimestamp {
			return cmp.Compare(a.temporalOrdinal(t), b.temporalOrdinal(t))
		}
		return cmp.Compare(a.Int(), b.Int())
	case KindJSON:
		return a.JSON().Compare(b.JSON())
	}
	return compareNumbers(a, b)
}

func compareNumbers(a, b Value) int {
	switch {
	case a.kind == KindDouble || a.kind == KindFloat || b.kind == KindDouble || b.kind == KindFloat:
		return cmp.Compare(a.numberAsDouble(), b.numberAsDouble())
	case a.kind == KindDecimal || b.kind == KindDecimal:
		return a.Decimal().Cmp(b.Decimal())
	case a.kind == KindInt && a.Int() < 0:
		return -1
	case b.kind == KindInt && b.Int() < 0:
		return 1
	}
	return cmp.Compare(a.n, b.n)
}

// Identical reports whether two values of one type are the same to the byte.
func Identical(a, b Value) bool {
	if a.kind == KindDecimal && b.kind == KindDecimal {
		return a.Decimal().Cmp(b.Decimal()) == 0
	}
	return a.kind == b.kind && a.n == b.n && a.s == b.s && (a.kind != KindDateTime || !inDifferentOffsets(a, b))
}

func inDifferentOffsets(a, b Value) bool {
	return a.zoned() && b.zoned() && a.zoneOffset() != b.zoneOffset()
}
