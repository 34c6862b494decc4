package temporal

import (
	"strings"
	"time"
)

// A Scanner consumes the text of a date, a time or an interval from the left.
type Scanner struct{ Rest string }

const (
	TimeSpaces      = " \t\n\v\f\r"
	timePunctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	// MaxScanned is where Number stops growing. It is far outside the range of every part and interval.
	MaxScanned = 900_000_000_000_000_000
)

// Take consumes c if it comes next.
func (s *Scanner) Take(c byte) bool {
	if s.Rest == "" || s.Rest[0] != c {
		return false
	}
	s.Rest = s.Rest[1:]
	return true
}

// DigitAt reports whether a digit lies i bytes ahead.
func (s *Scanner) DigitAt(i int) bool { return i < len(s.Rest) && s.Rest[i]-'0' <= 9 }

// Number consumes up to limit digits, and returns their value and their count.
func (s *Scanner) Number(limit int) (n, digits int) {
	for ; digits < limit && s.DigitAt(digits); digits++ {
		n = min(n*10+int(s.Rest[digits]-'0'), MaxScanned)
	}
	s.Rest = s.Rest[digits:]
	return n, digits
}

// Spaces consumes white space, and reports whether there was any.
func (s *Scanner) Spaces() bool { return s.skipAny(TimeSpaces) }

// Punctuation consumes ASCII punctuation, and reports whether there was any.
func (s *Scanner) Punctuation() bool { return s.skipAny(timePunctuation) }

func (s *Scanner) skipAny(set string) bool {
	n := 0
	for n < len(s.Rest) && !s.DigitAt(n) && strings.IndexByte(set, s.Rest[n]) >= 0 {
		n++
	}
	s.Rest = s.Rest[n:]
	return n > 0
}

// Fraction consumes the digits after a point. Only the seventh can affect rounding.
func (s *Scanner) Fraction() (fraction time.Duration, scale int) {
	n, digits := s.Number(MaxScale + 1)
	s.Number(len(s.Rest))
	return time.Duration(n) * Unit(digits), min(digits, MaxScale)
}

// AtEnd consumes trailing white space, and reports whether nothing else is left.
func (s *Scanner) AtEnd() bool {
	s.Spaces()
	return s.Rest == ""
}
