package value

import (
	"strings"
	"unicode/utf8"
)

// string stores into a CHAR, VARCHAR or TEXT column, or their binary forms.
func (s *assignment) string(v Value, from *Type) Value {
	text := s.stringForm(v)
	if s.to.Collation == CollationBinary {
		if v.kind == KindText || v.kind == KindEnum || v.kind == KindSet {
			text = from.Collation.Bytes(text)
		}
		return s.bytes(text)
	}
	if v.isBinary(from) {
		text = s.decode(text)
	}
	// What is cut off need not be of the column's character set.
	kept := text[:s.room(text)]
	lost := text[len(kept):]
	restricted, firstLacking := s.restrict(kept, v, from)
	switch {
	case firstLacking >= 0:
		s.incorrect("string", abbreviate(from.TextCollation().Bytes(text[firstLacking:])))
	case lost == "":
	case strings.TrimLeft(lost, " \t\n\v\f\r") != "":
		s.tooLong()
	case s.to.Code != TypeChar:
		s.Note(s.truncated())
	}
	if s.to.Code == TypeChar {
		restricted = strings.TrimRight(restricted, " ")
	}
	return Text(restricted)
}

// restrict fits text, that of v, to the column's character set, and returns the offset of the first loss, or -1.
// Text that is ill-formed in that very character set is cut there.
func (s *assignment) restrict(text string, v Value, from *Type) (restricted string, first int) {
	to := s.to.Collation
	switch {
	case v.isBinary(from):
		return text, -1 // it was decoded as far as it is valid
	case !to.SameCharset(from.TextCollation()):
		restricted, first = to.Recode(text, from.TextCollation())
		if first >= 0 && !utf8.FullRuneInString(text[first:]) { // a character that was cut short is dropped
			restricted, _ = to.Recode(text[:first], from.TextCollation())
		}
		return restricted, first
	}
	first = to.FirstLacking(text)
	if first >= 0 {
		text = text[:first]
	}
	return text, first
}

// stringForm is v's text. A quotient shows its hidden digits, a BIT its number, and a
// floating-point number gives up digits to fit.
func (s *assignment) stringForm(v Value) string {
	switch {
	case v.kind == KindDecimal && int(v.exactScale()) > v.Scale():
		return v.Decimal().Show(int(v.exactScale())).String()
	case v.kind == KindBit:
		return Uint(v.n).String()
	case v.kind != KindDouble && v.kind != KindFloat, s.to.IsLargeString():
		return v.ToText()
	}
	text := v.floatWithin(s.to.Length)
	if text != "0" && text != "-0" || v.Double() == 0 {
		return text
	}
	// A fraction may vanish, but only where there was room for its point.
	if len(text) == s.to.Length {
		s.tooLong()
	}
	return "0"
}

// decode reads bytes in the column's character set, as far as they are valid.
func (s *assignment) decode(raw string) string {
	valid := s.to.Collation.ValidBytes(raw)
	text, _ := s.to.Collation.Decode(raw[:valid])
	if valid < len(raw) && s.room(text) == len(text) {
		s.incorrect("string", abbreviate(raw[valid:]))
	}
	return text
}

// room returns how many bytes of text the column can hold.
func (s *assignment) room(text string) int {
	switch {
	case s.to.IsLargeString():
		return s.to.Collation.Fit(text, s.to.MaxBytes())
	case len(text) <= s.to.Length:
		return len(text)
	}
	return s.to.Collation.Offset(text, s.to.Length)
}

func (s *assignment) bytes(raw string) Value {
	if limit := s.to.MaxBytes(); len(raw) > limit {
		s.tooLong()
		raw = raw[:limit]
	}
	if s.to.Code == TypeChar {
		raw = padBinary(raw, s.to.Length)
	}
	return Bytes(raw)
}

func (s *assignment) tooLong() {
	if s.Strict {
		s.BadData(errTooLongForColumn.New(s.column, s.row))
	} else {
		s.BadData(s.truncated())
	}
}
