package binlog

import (
	"iter"

	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// A DECIMAL is its digits in big-endian groups of nine, counted from the point in both directions.
// All its bits are flipped if it is negative, and then the first bit is flipped in any case.

const groupDigits = 9

// groupSizes has the bytes of a group, by its digits.
var groupSizes = [groupDigits + 1]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}

// groups yields the number of digits in each group.
func groups(precision, scale int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := precision - scale; left > 0; {
			digits := (left-1)%groupDigits + 1
			if !yield(digits) {
				return
			}
			left -= digits
		}
		for left := scale; left > 0; left -= groupDigits {
			if !yield(min(left, groupDigits)) {
				return
			}
		}
	}
}

func decimalSize(precision, scale int) (size int) {
	for digits := range groups(precision, scale) {
		size += groupSizes[digits]
	}
	return size
}

// appendDecimal appends a number that has at most so many digits.
func appendDecimal(buf []byte, d decimal.Decimal, precision, scale int) []byte {
	var scratch [2 * maxPrecision]byte
	if d.ExactScale() > scale {
		d = d.Round(scale)
	}
	text := decimal.AppendZeros(d.AppendDigits(scratch[:0]), scale-d.ExactScale())
	var mask uint64
	if d.Sign() < 0 {
		mask = ^mask
	}
	start, at := len(buf), len(text)-precision // before the text there are zeros
	for digits := range groups(precision, scale) {
		var n uint64
		for range digits {
			n *= 10
			if at >= 0 {
				n += uint64(text[at] - '0')
			}
			at++
		}
		buf = appendBigEndian(buf, n^mask, groupSizes[digits])
	}
	buf[start] ^= 0x80
	return buf
}

// decodeDecimal reads exactly the bytes of one number.
func decodeDecimal(raw []byte, precision, scale int) (decimal.Decimal, bool) {
	var scratch [2 * maxPrecision]byte
	text, mask, sign := append(scratch[:0], '0'), byte(0), byte(0x80)
	if raw[0]&0x80 == 0 {
		text, mask = append(scratch[:0], '-', '0'), 0xFF
	}
	left := precision
	for digits := range groups(precision, scale) {
		if left == scale {
			text = append(text, '.')
		}
		n := 0
		for _, b := range raw[:groupSizes[digits]] {
			n, sign = n<<8|int(b^mask^sign), 0
		}
		before := len(text)
		if text = temporal.AppendPadded(text, n, digits); len(text)-before != digits {
			return decimal.Decimal{}, false
		}
		raw, left = raw[groupSizes[digits]:], left-digits
	}
	return decimal.Parse(string(text))
}
