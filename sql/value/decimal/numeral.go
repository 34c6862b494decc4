package decimal

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A Numeral is the number that a string begins with. MySQL reads that much and
// judges the rest by where the number is going.
type Numeral struct {
	// Text is the number as written. It is empty if there are no digits.
	Text            string
	Negative        bool
	Whole, fraction string
	Exponent        int
	Rest            string
}

// maxExponent is beyond every type's range, however many digits precede it.
const maxExponent = 1 << 30

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// IsSpace reports whether b is white space beside a number.
func IsSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }

// SkipSpace drops the white space that s begins with.
func SkipSpace(s string) string {
	for s != "" && IsSpace(s[0]) {
		s = s[1:]
	}
	return s
}

// CutSign drops a leading + or -.
func CutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

// CutDigitRun parts the digits that s begins with from the rest.
func CutDigitRun(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// ScanNumeral reads the number that s begins with.
func ScanNumeral(s string) Numeral {
	s = SkipSpace(s)
	var n Numeral
	n.Negative, n.Rest = CutSign(s)
	n.Whole, n.Rest = CutDigitRun(n.Rest)
	if after, ok := strings.CutPrefix(n.Rest, "."); ok {
		n.fraction, n.Rest = CutDigitRun(after)
	}
	if n.Whole == "" && n.fraction == "" {
		return Numeral{Rest: s}
	}
	if n.Rest != "" && n.Rest[0]|0x20 == 'e' {
		negative, after := CutSign(n.Rest[1:])
		if digits, rest := CutDigitRun(after); digits != "" {
			exponent, _ := strconv.ParseUint(digits, 10, 64) // saturates
			n.Exponent, n.Rest = int(min(exponent, maxExponent)), rest
			if negative {
				n.Exponent = -n.Exponent
			}
		}
	}
	n.Text = s[:len(s)-len(n.Rest)]
	return n
}

// Clean reports whether nothing but white space follows the number.
func (n Numeral) Clean() bool { return SkipSpace(n.Rest) == "" }

// Double returns the number. Out of range, it returns the nearest limit and false.
func (n Numeral) Double() (float64, bool) {
	if n.Text == "" {
		return 0, true
	}
	f, _ := strconv.ParseFloat(n.Text, 64)
	if math.IsInf(f, 0) {
		return math.Copysign(math.MaxFloat64, f), false
	}
	return f, true
}

// Decimal returns the number. Out of range, it returns the nearest limit and false.
func (n Numeral) Decimal() (d Decimal, ok bool) {
	if n.Exponent == 0 && len(n.Whole)+len(n.fraction) < len(pow10) {
		d, ok = New(accumulate(accumulate(0, n.Whole), n.fraction), len(n.fraction)), true
	} else {
		d, ok = wideDecimal(strings.TrimLeft(n.Whole+n.fraction, "0"), len(n.fraction)-n.Exponent)
	}
	if n.Negative {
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
		return New(0, min(max(scale, 0), WorkingDigits-wordDigits)), true
	}
	room := WorkingDigits - wordsFor(max(len(digits)-scale, 0))*wordDigits
	switch {
	case room < 0:
		return Largest(MaxPrecision, 0), false
	case scale < 0:
		digits, scale = digits+strings.Repeat("0", -scale), 0
	case scale > room:
		digits, scale = digits[:max(len(digits)-(scale-room), 0)], room
	}
	unscaled, _ := new(big.Int).SetString("0"+digits, 10)
	return FromBig(unscaled, scale), true
}

// Parse reads a decimal literal. If it is too large, d is the nearest limit and ok is false.
func Parse(text string) (d Decimal, ok bool) {
	n := ScanNumeral(text)
	d, ok = n.Decimal()
	return d, ok && n.Text != "" && n.Rest == ""
}

// FromDouble returns the shortest decimal that reads back as f.
func FromDouble(f float64) (Decimal, bool) {
	return ScanNumeral(strconv.FormatFloat(f, 'e', -1, 64)).Decimal()
}

// ParseIntegerPrefix reads the integer that s begins with, which stops at a
// point or an exponent. One above the signed range keeps its bits.
func ParseIntegerPrefix(s string) (n int64, negative, clean bool) {
	negative, s = CutSign(strings.TrimLeft(s, " \t"))
	digits, rest := CutDigitRun(s)
	size, err := strconv.ParseUint(digits, 10, 64)
	clean = err == nil && SkipSpace(rest) == ""
	switch {
	case !negative:
		return int64(size), false, clean
	case size > 1<<63:
		return math.MinInt64, true, false
	}
	return -int64(size), true, clean
}
