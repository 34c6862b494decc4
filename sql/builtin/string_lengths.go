package builtin

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// The most characters that string functions can give, which decide between VARCHAR and the TEXT types.

// unknownLength is the length of a result that a value unknown before execution decides.
const unknownLength = 1 << 24

// count returns argument i, a number of characters, if it is a constant.
func count(b *expr.Binding, i int) (int, bool) {
	v, known := b.Constant(i)
	return countOf(v), known
}

// size is count for working out a type. NULL says nothing about the length, and nor does a negative number if wraps.
func size(b *expr.Binding, i int, wraps bool) (int, bool) {
	v, known := b.Constant(i)
	return countOf(v), known && !v.IsNull() && (!wraps || v.Int() >= 0)
}

func totalLength(b *expr.Binding) (total int) {
	for i := range b.Args {
		total += b.LengthOf(i)
	}
	return total
}

// joinedLength is for strings that the first argument separates.
func joinedLength(b *expr.Binding) int { return totalLength(b) + (len(b.Args)-3)*b.LengthOf(0) }

// countAt is the length that argument i asks for.
func countAt(i int) func(*expr.Binding) int {
	return func(b *expr.Binding) int {
		if n, known := size(b, i, true); known {
			return n
		}
		return unknownLength
	}
}

func spacesLength(b *expr.Binding) int {
	if n, known := count(b, 0); known {
		return n
	}
	return unknownLength
}

func repeatedLength(b *expr.Binding) int {
	if n, known := size(b, 1, true); known {
		return min(b.LengthOf(0), math.MaxInt32) * n
	}
	return unknownLength
}

func replacedLength(b *expr.Binding) int {
	replacement := b.LengthOf(2)
	if v, known := b.Constant(2); known && v.Kind() == value.KindText {
		replacement = min(replacement, utf8.RuneCountInString(v.Str())) // a number's width allows for a sign
	}
	return min(b.LengthOf(0), math.MaxInt32) * min(max(replacement, 1), math.MaxInt32)
}

func insertedLength(b *expr.Binding) int { return b.LengthOf(0) + b.LengthOf(3) }

// cutLength is the length of the first argument, of which argument i says how much to keep.
func cutLength(i int) func(*expr.Binding) int {
	return func(b *expr.Binding) int {
		if n, known := size(b, i, false); known {
			return min(n, b.LengthOf(0))
		}
		return b.LengthOf(0)
	}
}

func substringLength(b *expr.Binding) int {
	length := cutLength(2)(b)
	switch start, known := b.Constant(1); {
	case !known:
		return length
	case start.Int() < 0:
		return min(length, int(-max(start.Int(), -math.MaxInt32)))
	default:
		return min(length, max(b.LengthOf(0)-max(countOf(start)-1, 0), 0))
	}
}

// scaledLength is the length of the first argument in bytes, times a fraction, rounded up, plus extra.
func scaledLength(times, over, extra int) func(*expr.Binding) int {
	return func(b *expr.Binding) int { return (b.Args[0].Type().MaxBytes()*times+over-1)/over + extra }
}

// setLength is for the strings after the first argument, with commas between them.
func setLength(b *expr.Binding) int { return totalLength(b) - b.LengthOf(0) + len(b.Args) - 2 }

// weightLength is the room that MySQL gives the weights of a string of so many bytes.
func weightLength(c value.Collation, bytes int) int {
	const shortest = 8
	perByte, separators := 2, 0
	switch name := c.Name(); {
	case name == "latin2_czech_cs":
		perByte, separators = 4, 4
	case !c.IsUnicode():
		perByte = c.SortLength() * c.MaxCharBytes()
	case name == "utf8mb4_0900_bin", strings.HasPrefix(name, "utf16") && strings.HasSuffix(name, "_general_ci"):
		perByte = 4
	case c.IsBin() && c.MaxCharBytes() == 4:
		perByte = 3
	case strings.HasSuffix(name, "_ai_ci"):
		perByte = 16
	case strings.HasSuffix(name, "_as_ci"):
		perByte, separators = 32, 2
	case strings.Contains(name, "_as_cs"):
		perByte, separators = 48, 4
	case c.SortLength() > 1:
		perByte = 8 * c.MaxCharBytes()
	}
	return max(perByte*bytes+separators, shortest)
}
