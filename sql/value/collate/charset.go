package collate

import (
	"strings"
	"unicode/utf8"
)

// Latin1 is latin1_swedish_ci.
const Latin1 Collation = 8

type charset struct {
	name, description string
	maxCharBytes      int
	usual, bytewise   Collation
	// codec is set for a form of Unicode, and otherwise made by init.
	codec codec
	// legacy is the codec, if that has tables.
	legacy *legacyCodec
	// bit stands for the character set in a Repertoire.
	bit Repertoire
}

// A codec converts between the bytes of a character set, the text that holds them in the server, and Unicode.
type codec interface {
	// decode returns the text that holds raw, and the length of the part of raw that is well-formed.
	decode(raw string) (text string, valid int)
	// encode reverses decode.
	encode(text string) string
	// firstLacking returns the offset of the first thing in text that is no character of the set, or -1.
	firstLacking(text string) int
	// toUnicode returns the character that text begins with, or noCharacter, and its size.
	toUnicode(text string) (r rune, size int)
	// fromUnicode returns how text holds a character, or noCharacter.
	fromUnicode(r rune) rune
}

const (
	noCharacter = -1
	lastOfBMP   = 0xFFFF
)

var charsets = [...]charset{
	{name: "armscii8", description: "ARMSCII-8 Armenian", maxCharBytes: 1, usual: 32},
	{name: "ascii", description: "US ASCII", maxCharBytes: 1, usual: 11, codec: utf8Codec(utf8.RuneSelf - 1)},
	{name: "big5", description: "Big5 Traditional Chinese", maxCharBytes: 2, usual: 1},
	{name: "binary", description: "Binary pseudo charset", maxCharBytes: 1, usual: Binary, codec: anyBytes},
	{name: "cp1250", description: "Windows Central European", maxCharBytes: 1, usual: 26},
	{name: "cp1251", description: "Windows Cyrillic", maxCharBytes: 1, usual: 51},
	{name: "cp1256", description: "Windows Arabic", maxCharBytes: 1, usual: 57},
	{name: "cp1257", description: "Windows Baltic", maxCharBytes: 1, usual: 59},
	{name: "cp850", description: "DOS West European", maxCharBytes: 1, usual: 4},
	{name: "cp852", description: "DOS Central European", maxCharBytes: 1, usual: 40},
	{name: "cp866", description: "DOS Russian", maxCharBytes: 1, usual: 36},
	{name: "cp932", description: "SJIS for Windows Japanese", maxCharBytes: 2, usual: 95},
	{name: "dec8", description: "DEC West European", maxCharBytes: 1, usual: 3},
	{name: "eucjpms", description: "UJIS for Windows Japanese", maxCharBytes: 3, usual: 97},
	{name: "euckr", description: "EUC-KR Korean", maxCharBytes: 2, usual: 19},
	{name: "gb18030", description: "China National Standard GB18030", maxCharBytes: 4, usual: 248},
	{name: "gb2312", description: "GB2312 Simplified Chinese", maxCharBytes: 2, usual: 24},
	{name: "gbk", description: "GBK Simplified Chinese", maxCharBytes: 2, usual: 28},
	{name: "geostd8", description: "GEOSTD8 Georgian", maxCharBytes: 1, usual: 92},
	{name: "greek", description: "ISO 8859-7 Greek", maxCharBytes: 1, usual: 25},
	{name: "hebrew", description: "ISO 8859-8 Hebrew", maxCharBytes: 1, usual: 16},
	{name: "hp8", description: "HP West European", maxCharBytes: 1, usual: 6},
	{name: "keybcs2", description: "DOS Kamenicky Czech-Slovak", maxCharBytes: 1, usual: 37},
	{name: "koi8r", description: "KOI8-R Relcom Russian", maxCharBytes: 1, usual: 7},
	{name: "koi8u", description: "KOI8-U Ukrainian", maxCharBytes: 1, usual: 22},
	{name: "latin1", description: "cp1252 West European", maxCharBytes: 1, usual: Latin1},
	{name: "latin2", description: "ISO 8859-2 Central European", maxCharBytes: 1, usual: 9},
	{name: "latin5", description: "ISO 8859-9 Turkish", maxCharBytes: 1, usual: 30},
	{name: "latin7", description: "ISO 8859-13 Baltic", maxCharBytes: 1, usual: 41},
	{name: "macce", description: "Mac Central European", maxCharBytes: 1, usual: 38},
	{name: "macroman", description: "Mac West European", maxCharBytes: 1, usual: 39},
	{name: "sjis", description: "Shift-JIS Japanese", maxCharBytes: 2, usual: 13},
	{name: "swe7", description: "7bit Swedish", maxCharBytes: 1, usual: 10},
	{name: "tis620", description: "TIS620 Thai", maxCharBytes: 1, usual: 18},
	{name: "ucs2", description: "UCS-2 Unicode", maxCharBytes: 2, usual: 35, codec: ucs2},
	{name: "ujis", description: "EUC-JP Japanese", maxCharBytes: 3, usual: 12},
	{name: "utf16", description: "UTF-16 Unicode", maxCharBytes: 4, usual: 54, codec: utf16Big},
	{name: "utf16le", description: "UTF-16LE Unicode", maxCharBytes: 4, usual: 56, codec: utf16Little},
	{name: "utf32", description: "UTF-32 Unicode", maxCharBytes: 4, usual: 60, codec: utf32},
	{name: "utf8mb3", description: "UTF-8 Unicode", maxCharBytes: 3, usual: System, codec: utf8Codec(lastOfBMP)},
	{name: "utf8mb4", description: "UTF-8 Unicode", maxCharBytes: 4, usual: Default, codec: utf8Codec(utf8.MaxRune)},
}

func findCharset(name string) *charset {
	for i := range charsets {
		if len(name) == len(charsets[i].name) && strings.EqualFold(name, charsets[i].name) {
			return &charsets[i]
		}
	}
	return nil
}

// LookupCharset finds the default collation of a character set.
func LookupCharset(name string) (Collation, bool) {
	if set := findCharset(name); set != nil {
		return set.usual, true
	}
	if strings.EqualFold(name, "utf8") {
		return System, true
	}
	return 0, false
}

func (c Collation) charset() *charset { return c.entry().charset }

// Charset returns the name of the collation's character set.
func (c Collation) Charset() string { return c.charset().name }

// CharsetDescription is what SHOW CHARACTER SET says of the collation's character set.
func (c Collation) CharsetDescription() string { return c.charset().description }

// SameCharset reports whether two collations are of one character set.
func (c Collation) SameCharset(other Collation) bool { return c.charset() == other.charset() }

// Bin returns the _bin collation of the character set.
func (c Collation) Bin() Collation { return c.charset().bytewise }

// MaxCharBytes is the most bytes that a character takes in the character set.
func (c Collation) MaxCharBytes() int { return c.charset().maxCharBytes }

// MinCharBytes is the least bytes that a character takes. No client can speak a character set in which it is not 1.
func (c Collation) MinCharBytes() int {
	if wide, ok := c.charset().codec.(*wideCodec); ok {
		return wide.unit
	}
	return 1
}

// IsUnicode reports whether the character set is one of the UTF and UCS forms.
func (c Collation) IsUnicode() bool {
	name := c.Charset()
	return strings.HasPrefix(name, "utf") || name == "ucs2"
}

// IsVerbatim reports whether text is the very bytes of the character set, as in UTF-8, ascii and binary.
func (c Collation) IsVerbatim() bool {
	_, verbatim := c.charset().codec.(utf8Codec)
	return verbatim
}

// KeepsASCII reports whether all ASCII text is the same in Unicode and in the character set. It is not
// in swe7, which has letters for some signs, and in sjis, where MySQL gives a backslash two bytes.
func (c Collation) KeepsASCII() bool {
	legacy := c.charset().legacy
	return legacy == nil || !legacy.changesASCII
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

// charSize is the size of the character that a non-empty text begins with.
func (set *charset) charSize(text string) int {
	if text[0] < utf8.RuneSelf || set.usual == Binary {
		return 1
	}
	_, size := utf8.DecodeRuneInString(text)
	if size == 1 && set.legacy != nil {
		return set.legacy.rawSize(text)
	}
	return size
}

// Length counts the characters of a string, which in the binary character set are bytes.
func (c Collation) Length(s string) int {
	if c == Binary {
		return len(s)
	}
	count := ASCIIPrefix(s)
	rest := s[count:]
	if rest == "" || c.IsVerbatim() {
		return count + utf8.RuneCountInString(rest)
	}
	for set := c.charset(); rest != ""; count++ {
		rest = rest[set.charSize(rest):]
	}
	return count
}

// Offset returns the bytes that the first n characters of s take, or len(s) if it has fewer.
func (c Collation) Offset(s string, n int) int {
	if c == Binary || n >= len(s) {
		return min(n, len(s))
	}
	at, set := ASCIIPrefix(s[:n]), c.charset()
	for n -= at; n > 0 && at < len(s); n-- {
		at += set.charSize(s[at:])
	}
	return at
}

// ByteLength is the length of [Collation.Bytes].
func (c Collation) ByteLength(text string) int {
	if set := c.charset(); set.legacy != nil && set.maxCharBytes == 1 {
		return c.Length(text)
	}
	return len(c.Bytes(text))
}

// Fit returns the length of the whole characters at the start of text that take at most limit bytes in the set.
func (c Collation) Fit(text string, limit int) int {
	switch set := c.charset(); {
	case set.maxCharBytes == 1:
		return c.Offset(text, limit)
	case len(text) <= limit/set.maxCharBytes, c.IsVerbatim() && len(text) <= limit:
		return len(text)
	case c.IsVerbatim():
		for limit > 0 && !utf8.RuneStart(text[limit]) {
			limit--
		}
		return limit
	}
	// Each round takes as many characters as are sure to fit, and the last ones are tried singly.
	for at := 0; at < len(text); {
		piece := text[at:][:c.Offset(text[at:], max(limit/c.MaxCharBytes(), 1))]
		limit -= c.ByteLength(piece)
		if limit < 0 {
			return at
		}
		at += len(piece)
	}
	return len(text)
}
