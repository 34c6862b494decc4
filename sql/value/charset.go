package value

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A repertoire is a set of characters. Each includes those before it.
type repertoire uint8

const (
	repertoireUnknown repertoire = iota
	repertoireASCII
	repertoireLatin1
	repertoireBMP
	repertoireUnicode
	// repertoireBytes is that of the binary character set, which takes anything as it is.
	repertoireBytes
)

const collationLatin1 Collation = 8

type charset struct {
	name            string
	repertoire      repertoire
	maxCharBytes    int
	usual, bytewise Collation
}

var charsets = [...]charset{
	{"utf8mb4", repertoireUnicode, 4, CollationDefault, CollationUTF8Bin},
	{"utf8mb3", repertoireBMP, 3, CollationSystem, 83},
	{"latin1", repertoireLatin1, 1, collationLatin1, 47},
	{"ascii", repertoireASCII, 1, 11, 65},
	{"binary", repertoireBytes, 1, CollationBinary, CollationBinary},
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

func repertoireOfRune(r rune) repertoire {
	switch _, latin1 := latin1Byte(r); {
	case r < utf8.RuneSelf:
		return repertoireASCII
	case latin1:
		return repertoireLatin1
	case r <= 0xFFFF:
		return repertoireBMP
	}
	return repertoireUnicode
}

func repertoireOf(text string) repertoire {
	needed, rest := repertoireASCII, text[asciiPrefix(text):]
	if !utf8.ValidString(rest) {
		return repertoireBytes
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

// asciiPrefix counts the ASCII bytes that s begins with.
func asciiPrefix(s string) int {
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
		return CollationSystem, true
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
	if c == CollationBinary {
		return len(s)
	}
	ascii := asciiPrefix(s)
	return ascii + utf8.RuneCountInString(s[ascii:])
}

// Offset returns the bytes that the first n characters of s take, or len(s) if it has fewer.
func (c Collation) Offset(s string, n int) int {
	if c == CollationBinary || n >= len(s) {
		return min(n, len(s))
	}
	at := asciiPrefix(s[:n])
	for n -= at; n > 0 && at < len(s); n-- {
		_, size := utf8.DecodeRuneInString(s[at:])
		at += size
	}
	return at
}

// Restrict replaces by '?' the characters of text that the character set lacks,
// and bytes that are not UTF-8. It returns the offset of the first, or -1.
func (c Collation) Restrict(text string) (restricted string, first int) {
	first = c.firstLacking(text)
	if first < 0 {
		return text, first
	}
	var out strings.Builder
	for at := first; at >= 0; at = c.firstLacking(text) {
		_, size := utf8.DecodeRuneInString(text[at:])
		out.WriteString(text[:at])
		out.WriteByte('?')
		text = text[at+size:]
	}
	return out.String() + text, first
}

func (c Collation) firstLacking(text string) int { return c.charset().repertoire.firstLacking(text) }

func (has repertoire) firstLacking(text string) int {
	if has == repertoireBytes || has == repertoireUnicode && utf8.ValidString(text) {
		return -1
	}
	for at := asciiPrefix(text); at < len(text); {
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
	case has >= repertoireUnicode || asciiPrefix(text) == len(text):
		return text
	case has != repertoireLatin1:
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
	if c.charset().repertoire != repertoireLatin1 || asciiPrefix(raw) == len(raw) {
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
	if at := c.firstLacking(raw); at >= 0 && c.charset().repertoire != repertoireLatin1 {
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
