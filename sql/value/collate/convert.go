package collate

import (
	"strings"
	"unicode/utf8"
)

// Decode returns the text that holds the character set's bytes, and reports whether they are well-formed.
// [Collation.Bytes] gives them back either way, except that UTF-16 and UTF-32 keep nothing that is ill-formed.
// In those, and in ucs2, zeros are put in front of bytes that are no whole number of units.
func (c Collation) Decode(raw string) (text string, wellFormed bool) {
	text, valid := c.charset().codec.decode(raw)
	return text, valid == len(raw)
}

// ValidBytes is the length of the longest prefix of raw that is well-formed in the character set.
func (c Collation) ValidBytes(raw string) int {
	_, valid := c.charset().codec.decode(raw)
	return valid
}

// Bytes returns the bytes of text that is in the character set, whether or not it is well-formed.
func (c Collation) Bytes(text string) string { return c.charset().codec.encode(text) }

// FirstLacking returns the offset of the first character of text that the character set lacks, or -1.
func (c Collation) FirstLacking(text string) int { return c.charset().codec.firstLacking(text) }

// Holds reports whether text is made of characters that the character set has.
func (c Collation) Holds(text string) bool { return c.FirstLacking(text) < 0 }

// HasTrailingASCII reports whether a character of several bytes can end in one that looks like ASCII,
// as many of GBK and SJIS do. Delimiters must then be sought by [Collation.RawCharSize].
func (c Collation) HasTrailingASCII() bool {
	switch c.Charset() {
	case "big5", "cp932", "euckr", "gb18030", "gbk", "sjis":
		return true
	}
	return false
}

// RawCharSize is the size of the well-formed character that non-empty bytes of a set with trailing ASCII
// begin with, or else 1.
func (c Collation) RawCharSize(raw string) int { return c.charset().legacy.rawSize(raw) }

// Recode brings text into the character set from another. It puts '?' for each character that is
// lacking in either and for each ill-formed byte, and returns the offset in text of the first, or -1.
func (c Collation) Recode(text string, from Collation) (recoded string, first int) {
	source, target := from.charset(), c.charset()
	at := 0
	if c.KeepsASCII() && from.KeepsASCII() {
		at = ASCIIPrefix(text)
	}
	switch {
	case at == len(text):
		return text, -1
	case source == target, !source.hasStandIns() && !target.hasStandIns():
		if from.Holds(text[at:]) && c.Holds(text[at:]) {
			return text, -1
		}
	}
	var out strings.Builder
	copied := 0
	for first = -1; at < len(text); {
		r, size := source.codec.toUnicode(text[at:])
		if r != noCharacter {
			r = target.codec.fromUnicode(r)
		}
		if r == noCharacter && first < 0 {
			first = at
		}
		if written, _ := utf8.DecodeRuneInString(text[at:]); r != written {
			out.WriteString(text[copied:at])
			out.WriteRune(orQuestionMark(r))
			copied = at + size
		}
		at += size
	}
	if copied == 0 {
		return text, first
	}
	out.WriteString(text[copied:])
	return out.String(), first
}

func (set *charset) hasStandIns() bool { return set.legacy != nil || set.codec == ucs2 }

func orQuestionMark(r rune) rune {
	if r == noCharacter {
		return '?'
	}
	return r
}

// Restrict is Recode for text in Unicode.
func (c Collation) Restrict(text string) (restricted string, first int) {
	if c == Binary {
		return text, -1
	}
	return c.Recode(text, Default)
}

// Unicode returns text of the character set as Unicode. Text in a form of UTF-8 is left as it is.
func (c Collation) Unicode(text string) string {
	if !c.IsVerbatim() {
		text, _ = Default.Recode(text, c)
	}
	return text
}

// Encode turns Unicode into the character set's bytes, with '?' for what it lacks.
func (c Collation) Encode(text string) string { return c.Transcode(text, Default) }

// Transcode returns text of another character set as bytes of this one, with '?' for what it lacks.
func (c Collation) Transcode(text string, from Collation) string {
	if c != Binary && !c.SameCharset(from) {
		text, _ = c.Recode(text, from)
	}
	return c.Bytes(text)
}

// A Repertoire is the character sets into which a text is known to convert without loss.
// It is zero for a text that is not known.
type Repertoire uint64

const (
	repertoireKnown Repertoire = 1 << 63
	// RepertoireASCII is that of ASCII text.
	RepertoireASCII = ^Repertoire(0)
)

// RepertoireOf finds the repertoire of text in the character set of c. It leaves
// out the sets whose tables are not loaded, since nothing has used them so far.
func RepertoireOf(text string, c Collation) Repertoire {
	if isASCII(text) {
		return RepertoireASCII
	}
	known := repertoireKnown
	text, lost := Default.Recode(text, c)
	if lost >= 0 {
		return known
	}
	highest := rune(0)
	for _, r := range text {
		highest = max(highest, r)
	}
	for i := range charsets {
		set := &charsets[i]
		if set.legacy == nil && set.codec.fromUnicode(highest) != noCharacter ||
			set.legacy != nil && set.legacy.isKnownToHave(text) {
			known |= set.bit
		}
	}
	return known
}

// Fits reports whether the repertoire includes the character set of c.
func (r Repertoire) Fits(c Collation) bool { return r&c.charset().bit != 0 }
