package collate

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Repertoire is a set of characters. Each includes those before it.
type Repertoire uint8

const (
	RepertoireUnknown Repertoire = iota
	RepertoireASCII
	RepertoireLatin1
	RepertoireBMP
	repertoireUnicode
	// RepertoireBytes is that of the binary character set, which takes anything as it is.
	RepertoireBytes
)

// Latin1 is latin1_swedish_ci.
const Latin1 Collation = 8

type charset struct {
	name            string
	repertoire      Repertoire
	maxCharBytes    int
	usual, bytewise Collation
}

var charsets = [...]charset{
	{"utf8mb4", repertoireUnicode, 4, Default, UTF8Bin},
	{"utf8mb3", RepertoireBMP, 3, System, 83},
	{"latin1", RepertoireLatin1, 1, Latin1, 47},
	{"ascii", RepertoireASCII, 1, 11, 65},
	{"binary", RepertoireBytes, 1, Binary, Binary},
}

// latin1Extras are the characters of bytes 0x80 to 0x9F. MySQL's latin1 is
// Windows-1252, with that code page's five holes mapped to control characters.
var latin1Extras = []rune("€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ")

func latin1Byte(r rune) (byte, bool) {
	if r < 0x80 || r >= 0xA0 && r <= 0xFF {
		return byte(r), true
	}
	i := slices.Index(latin1Extras, r)
	return byte(0x80 + i), i >= 0
}

func repertoireOfRune(r rune) Repertoire {
	switch _, latin1 := latin1Byte(r); {
	case r < utf8.RuneSelf:
		return RepertoireASCII
	case latin1:
		return RepertoireLatin1
	case r <= 0xFFFF:
		return RepertoireBMP
	}
	return repertoireUnicode
}

// RepertoireOf returns the least repertoire that holds text.
func RepertoireOf(text string) Repertoire {
	needed, rest := RepertoireASCII, text[ASCIIPrefix(text):]
	if !utf8.ValidString(rest) {
		return RepertoireBytes
	}
	for _, r := range rest {
		needed = max(needed, repertoireOfRune(r))
	}
	return needed
}

// word reads the first eight bytes of s, in one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// ASCIIPrefix counts the ASCII bytes that s begins with.
func ASCIIPrefix(s string) int {
	i := 0
	for i+8 <= len(s) && word(s[i:])&0x8080808080808080 == 0 {
		i += 8
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// LookupCharset finds the default collation of a supported character set.
func LookupCharset(name string) (Collation, bool) {
	if strings.EqualFold(name, "utf8") {
		return System, true
	}
	for _, set := range charsets {
		if strings.EqualFold(name, set.name) {
			return set.usual, true
		}
	}
	return 0, false
}

func (c Collation) charset() *charset { return c.rules().charset }

// Charset returns the name of the collation's character set.
func (c Collation) Charset() string { return c.charset().name }

// MaxCharBytes is the most bytes that a character takes in the character set.
func (c Collation) MaxCharBytes() int { return c.charset().maxCharBytes }

// Bin returns the _bin collation of the character set.
func (c Collation) Bin() Collation { return c.charset().bytewise }

// Length counts the characters of a string, which in the binary character set are bytes.
func (c Collation) Length(s string) int {
	if c == Binary {
		return len(s)
	}
	ascii := ASCIIPrefix(s)
	return ascii + utf8.RuneCountInString(s[ascii:])
}

// Offset returns the bytes that the first n characters of s take, or len(s) if it has fewer.
func (c Collation) Offset(s string, n int) int {
	if c == Binary || n >= len(s) {
		return min(n, len(s))
	}
	at := ASCIIPrefix(s[:n])
	for n -= at; n > 0 && at < len(s); n-- {
		_, size := utf8.DecodeRuneInString(s[at:])
		at += size
	}
	return at
}

// Restrict replaces by '?' the characters of text that the character set lacks,
// and bytes that are not UTF-8. It returns the offset of the first, or -1.
func (c Collation) Restrict(text string) (restricted string, first int) {
	first = c.FirstLacking(text)
	if first < 0 {
		return text, first
	}
	var out strings.Builder
	for at := first; at >= 0; at = c.FirstLacking(text) {
		_, size := utf8.DecodeRuneInString(text[at:])
		out.WriteString(text[:at])
		out.WriteByte('?')
		text = text[at+size:]
	}
	return out.String() + text, first
}

// FirstLacking returns the offset of the first character of text that the character set lacks, or -1.
func (c Collation) FirstLacking(text string) int { return c.charset().repertoire.firstLacking(text) }

func (has Repertoire) firstLacking(text string) int {
	if has == RepertoireBytes || has == repertoireUnicode && utf8.ValidString(text) {
		return -1
	}
	for at := ASCIIPrefix(text); at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 || repertoireOfRune(r) > has {
			return at
		}
		at += size
	}
	return -1
}

// Encode turns UTF-8 into the character set's bytes, with '?' for what it lacks.
// For text that is in the character set already, see [Collation.Bytes].
func (c Collation) Encode(text string) string {
	switch has := c.charset().repertoire; {
	case has >= repertoireUnicode || ASCIIPrefix(text) == len(text):
		return text
	case has != RepertoireLatin1:
		text, _ = c.Restrict(text)
		return text
	}
	return encodeLatin1(text)
}

func encodeLatin1(text string) string {
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		b, ok := latin1Byte(r)
		if !ok {
			b = '?'
		}
		raw = append(raw, b)
	}
	return string(raw)
}

// Decode turns the character set's bytes into UTF-8, and reports whether they were valid.
// What is not becomes '?'.
func (c Collation) Decode(raw string) (text string, valid bool) {
	if c.charset().repertoire != RepertoireLatin1 || ASCIIPrefix(raw) == len(raw) {
		text, first := c.Restrict(raw)
		return text, first < 0
	}
	var out strings.Builder
	for _, b := range []byte(raw) {
		if b >= 0x80 && b < 0xA0 {
			out.WriteRune(latin1Extras[b-0x80])
		} else {
			out.WriteRune(rune(b))
		}
	}
	return out.String(), true
}

// ValidBytes is the length of the longest prefix of raw that is valid in the character set.
func (c Collation) ValidBytes(raw string) int {
	if at := c.FirstLacking(raw); at >= 0 && c.charset().repertoire != RepertoireLatin1 {
		return at
	}
	return len(raw)
}

// HasCasePair reports whether the collation knows two characters, not both ASCII, as the cases of one letter.
func (c Collation) HasCasePair(a, b rune) bool {
	if c.MaxCharBytes() == 1 {
		return max(a, b) <= 0xFF
	}
	// Only the collations from Unicode 5.2 on know the letters outside these blocks.
	old := func(r rune) bool {
		return r < 0x0220 || r >= 0x0370 && r < 0x0590 || r >= 0x1E00 && r < 0x2500 || r >= 0xFF00 && r <= 0xFFFF
	}
	const georgianCapitals = 0x1C90 // newer than any collation
	if name := c.Name(); strings.Contains(name, "_0900_") || strings.Contains(name, "_520_") {
		return max(a, b)&^0x3F != georgianCapitals&^0x3F
	}
	return old(a) && old(b)
}

// SameCharset reports whether two collations are of one character set.
func (c Collation) SameCharset(other Collation) bool { return c.charset() == other.charset() }

// Holds reports whether text is made of characters that the character set has.
func (c Collation) Holds(text string) bool { return c.FirstLacking(text) < 0 }

// Bytes returns the bytes of text that is in the character set, whether or not it is well-formed.
func (c Collation) Bytes(text string) string {
	if c.charset().repertoire != RepertoireLatin1 || ASCIIPrefix(text) == len(text) {
		return text
	}
	return encodeLatin1(text)
}

// Recode brings text into the character set from another. It puts '?' for each
// character that is lacking and for each ill-formed byte, and returns the offset of the first, or -1.
func (c Collation) Recode(text string, from Collation) (recoded string, first int) {
	at := from.FirstLacking(text)
	if at < 0 {
		return c.Restrict(text)
	}
	var wellFormed strings.Builder
	rest := text
	for bad := at; bad >= 0; bad = from.FirstLacking(rest) {
		wellFormed.WriteString(rest[:bad])
		wellFormed.WriteByte('?')
		rest = rest[bad+1:]
	}
	recoded, first = c.Restrict(wellFormed.String() + rest)
	if first < 0 || at < first {
		first = at
	}
	return recoded, first
}

// Repertoire returns the characters that the collation's character set holds.
func (c Collation) Repertoire() Repertoire { return c.charset().repertoire }
