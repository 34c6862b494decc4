package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A numeral is the number that a string begins with. MySQL reads that much and
// judges the rest by where the number is going.
type numeral struct {
	// text is the number as written. It is empty if there are no digits.
	text            string
	negative        bool
	whole, fraction string
	exponent        int
	rest            string
}

// maxExponent is beyond every type's range, however many digits precede it.
const maxExponent = 1 << 30

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }

func skipSpace(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	return s
}

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func cutDigitRun(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

func scanNumeral(s string) numeral {
	s = skipSpace(s)
	var n numeral
	n.negative, n.rest = cutSign(s)
	n.whole, n.rest = cutDigitRun(n.rest)
	if after, ok := strings.CutPrefix(n.rest, "."); ok {
		n.fraction, n.rest = cutDigitRun(after)
	}
	if n.whole == "" && n.fraction == "" {
		return numeral{rest: s}
	}
	if n.rest != "" && n.rest[0]|0x20 == 'e' {
		negative, after := cutSign(n.rest[1:])
		if digits, rest := cutDigitRun(after); digits != "" {
			exponent, _ := strconv.ParseUint(digits, 10, 64) // saturates
			n.exponent, n.rest = int(min(exponent, maxExponent)), rest
			if negative {
				n.exponent = -n.exponent
			}
		}
	}
	n.text = s[:len(s)-len(n.rest)]
	return n
}

// clean reports whether nothing but white space follows the number.
func (n numeral) clean() bool { return skipSpace(n.rest) == "" }

// double returns the number. Out of range, it returns the nearest limit and false.
func (n numeral) double() (float64, bool) {
	if n.text == "" {
		return 0, true
	}
	f, _ := strconv.ParseFloat(n.text, 64)
	if math.IsInf(f, 0) {
		return math.Copysign(math.MaxFloat64, f), false
	}
	return f, true
}

// decimal returns the number. Out of range, it returns the nearest limit and false.
func (n numeral) decimal() (d Decimal, ok bool) {
	if n.exponent == 0 && len(n.whole)+len(n.fraction) < len(pow10) {
		d, ok = NewDecimal(accumulate(accumulate(0, n.whole), n.fraction), len(n.fraction)), true
	} else {
		d, ok = wideDecimal(strings.TrimLeft(n.whole+n.fraction, "0"), len(n.fraction)-n.exponent)
	}
	if n.negative {
		d = d.Neg()
	}
	return d, ok
}

func accumulate(n int64, digits string) int64 {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}

// wideDecimal returns digits / 10^scale, in time that does not depend on the scale.
func wideDecimal(digits string, scale int) (Decimal, bool) {
	if digits == "" {
		return NewDecimal(0, min(max(scale, 0), workingDigits-wordDigits)), true
	}
	room := workingDigits - wordsFor(max(len(digits)-scale, 0))*wordDigits
	switch {
	case room < 0:
		return largestDecimal(MaxPrecision, 0), false
	case scale < 0:
		digits, scale = digits+strings.Repeat("0", -scale), 0
	case scale > room:
		digits, scale = digits[:max(len(digits)-(scale-room), 0)], room
	}
	unscaled, _ := new(big.Int).SetString("0"+digits, 10)
	return decimalFromBig(unscaled, scale), true
}

// ParseDecimal reads a decimal literal. If it is too large, d is the nearest limit and ok is false.
func ParseDecimal(text string) (d Decimal, ok bool) {
	n := scanNumeral(text)
	d, ok = n.decimal()
	return d, ok && n.text != "" && n.rest == ""
}

// decimalFromDouble returns the shortest decimal that reads back as f.
func decimalFromDouble(f float64) (Decimal, bool) {
	return scanNumeral(strconv.FormatFloat(f, 'e', -1, 64)).decimal()
}

// parseIntegerPrefix reads the integer that s begins with, which stops at a
// point or an exponent. One above the signed range keeps its bits.
func parseIntegerPrefix(s string) (n int64, negative, clean bool) {
	negative, s = cutSign(strings.TrimLeft(s, " \t"))
	digits, rest := cutDigitRun(s)
	size, err := strconv.ParseUint(digits, 10, 64)
	clean = err == nil && skipSpace(rest) == ""
	switch {
	case !negative:
		return int64(size), false, clean
	case size > 1<<63:
		return math.MinInt64, true, false
	}
	return -int64(size), true, clean
}

// bigEndian reads bytes as an unsigned integer, and reports whether it fits.
func bigEndian(raw string) (n uint64, ok bool) {
	raw = strings.TrimLeft(raw, "\x00")
	if len(raw) > 8 {
		return 0, false
	}
	return storedUint(raw), true
}

// appendBigEndian appends the lowest size bytes of n.
func appendBigEndian(buf []byte, n uint64, size int) []byte {
	for i := size - 1; i >= 0; i-- {
		buf = append(buf, byte(n>>(8*i)))
	}
	return buf
}
