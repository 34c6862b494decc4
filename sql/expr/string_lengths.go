package expr

import "math"

// The most characters that string functions can give, which decide between VARCHAR and the TEXT types.

// unknownLength is the length of a result that a value unknown before execution decides.
const unknownLength = 1 << 24

func (b *binding) lengthOf(i int) int { return lengthOfArg(i)(b) }

// count returns argument i, a number of characters, if it is a constant.
func (b *binding) count(i int) (int, bool) {
	v, known := b.constant(i)
	return countOf(v), known
}

func totalLength(b *binding) (total int) {
	for i := range b.args {
		total += b.lengthOf(i)
	}
	return total
}

// joinedLength is for strings that the first argument separates.
func joinedLength(b *binding) int { return totalLength(b) + (len(b.args)-3)*b.lengthOf(0) }

// countAt is the length that argument i asks for.
func countAt(i int) func(*binding) int {
	return func(b *binding) int {
		if n, known := b.count(i); known {
			return n
		}
		return unknownLength
	}
}

func repeatedLength(b *binding) int {
	if n, known := b.count(1); known {
		return min(b.lengthOf(0), math.MaxInt32) * n
	}
	return unknownLength
}

func replacedLength(b *binding) int {
	return min(b.lengthOf(0), math.MaxInt32) * min(max(b.lengthOf(2), 1), math.MaxInt32)
}

func insertedLength(b *binding) int { return b.lengthOf(0) + b.lengthOf(3) }

// cutLength is the length of the first argument, of which argument i says how much to keep.
func cutLength(i int) func(*binding) int {
	return func(b *binding) int {
		if n, known := b.count(i); known {
			return min(n, b.lengthOf(0))
		}
		return b.lengthOf(0)
	}
}

func substringLength(b *binding) int {
	length := cutLength(2)(b)
	switch start, known := b.constant(1); {
	case !known:
		return length
	case start.Int() < 0:
		return min(length, int(-max(start.Int(), -math.MaxInt32)))
	default:
		return min(length, max(b.lengthOf(0)-max(countOf(start)-1, 0), 0))
	}
}

// scaledLength is the length of the first argument in bytes, times a fraction, rounded up, plus extra.
func scaledLength(times, over, extra int) func(*binding) int {
	return func(b *binding) int { return (b.args[0].Type().MaxBytes()*times+over-1)/over + extra }
}
