package collate

import (
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/value/collate/codemap"
)

// Text must give back the very bytes that it was decoded from, though some have no Unicode (0x81 in cp1250),
// share theirs with others (many in cp932), or are ill-formed. Text holds those as stand-ins: characters of
// Unicode's last two planes, which the character set cannot have, numbered by their bytes. GB18030 has all
// of Unicode, so there it holds the bytes themselves, which are never UTF-8. A byte below 0x80 is always
// itself, as a statement's syntax needs. Stand-ins reach the disk, and leave their character set only by Recode.
const (
	standIns          = 0x100000
	threeByteStandIns = 0xF0000
	// threeByteLead begins every character of three bytes.
	threeByteLead = 0x8F0000
)

// A legacyCodec is that of a character set that is no form of Unicode. It loads its tables on first use.
type legacyCodec struct {
	name         string
	maxCharBytes int
	changesASCII bool
	// holdsBytes is set if there is no room for stand-ins.
	holdsBytes bool

	loading sync.Once
	loaded  atomic.Pointer[legacyTables]
}

type legacyTables struct {
	// text has the key of every well-formed character. Its value is None if that needs a stand-in.
	text, keys *codemap.Map
	// from has the Unicode of a key, and to the key of a character, where text and keys say otherwise.
	from, to *codemap.Map
}

func newLegacyCodec(set *charset) *legacyCodec {
	return &legacyCodec{
		name: set.name, maxCharBytes: set.maxCharBytes,
		changesASCII: set.name == "sjis" || set.name == "swe7", holdsBytes: set.name == "gb18030",
	}
}

func (l *legacyCodec) tables() *legacyTables {
	l.loading.Do(func() {
		text := codemap.Load(l.name + ".text")
		l.loaded.Store(&legacyTables{
			text: text, keys: text.Inverse(), from: codemap.Load(l.name + ".from"), to: codemap.Load(l.name + ".to"),
		})
	})
	return l.loaded.Load()
}

// read returns the key and the size of the character that raw begins with, or else its first byte.
// held is None unless text holds it as a character of Unicode.
func (l *legacyCodec) read(t *legacyTables, raw string) (key, held uint32, size int, wellFormed bool) {
	for size = 1; size <= min(l.maxCharBytes, len(raw)); size++ {
		key = codemap.Key(raw[:size])
		if held, wellFormed = t.text.Get(key); wellFormed {
			return key, held, size, true
		}
	}
	return uint32(raw[0]), codemap.None, 1, false
}

func (l *legacyCodec) rawSize(raw string) int {
	if raw[0] < utf8.RuneSelf {
		return 1
	}
	_, _, size, _ := l.read(l.tables(), raw)
	return size
}

func (l *legacyCodec) decode(raw string) (text string, valid int) {
	at := ASCIIPrefix(raw)
	if at == len(raw) {
		return raw, at
	}
	t, valid := l.tables(), len(raw)
	out := append(make([]byte, 0, len(raw)+len(raw)/2), raw[:at]...)
	for at < len(raw) {
		key, held, size, wellFormed := l.read(t, raw[at:])
		if !wellFormed {
			valid = min(valid, at)
		}
		out = l.appendHeld(out, key, held)
		at += size
	}
	return string(out), valid
}

func (l *legacyCodec) appendHeld(buf []byte, key, held uint32) []byte {
	switch {
	case held != codemap.None:
		return utf8.AppendRune(buf, rune(held))
	case l.holdsBytes:
		return codemap.AppendBytes(buf, key)
	}
	return utf8.AppendRune(buf, standInFor(key))
}

func standInFor(key uint32) rune {
	if key >= threeByteLead {
		return rune(key - threeByteLead + threeByteStandIns)
	}
	return rune(key + standIns)
}

// next returns the key and the size of what text begins with. A character that the set lacks has the key of '?'.
func (l *legacyCodec) next(t *legacyTables, text string) (key uint32, size int, wellFormed bool) {
	if text[0] < utf8.RuneSelf {
		return uint32(text[0]), 1, true
	}
	r, size := utf8.DecodeRuneInString(text)
	if size == 1 {
		key, _, size, wellFormed = l.read(t, text)
		return key, size, wellFormed && l.holdsBytes
	}
	if key, found := t.keys.Get(uint32(r)); found {
		return key, size, true
	}
	switch {
	case r >= standIns:
		key = uint32(r - standIns)
	case r >= threeByteStandIns:
		key = uint32(r - threeByteStandIns + threeByteLead)
	default:
		return '?', size, false
	}
	held, found := t.text.Get(key)
	return key, size, found && held == codemap.None
}

func (l *legacyCodec) encode(text string) string {
	at := ASCIIPrefix(text)
	if at == len(text) {
		return text
	}
	t, raw := l.tables(), append(make([]byte, 0, len(text)), text[:at]...)
	for at < len(text) {
		key, size, _ := l.next(t, text[at:])
		raw = codemap.AppendBytes(raw, key)
		at += size
	}
	return string(raw)
}

func (l *legacyCodec) firstLacking(text string) int {
	at := ASCIIPrefix(text)
	if at == len(text) {
		return -1
	}
	for t := l.tables(); at < len(text); {
		_, size, wellFormed := l.next(t, text[at:])
		if !wellFormed {
			return at
		}
		at += size
	}
	return -1
}

func (l *legacyCodec) toUnicode(text string) (r rune, size int) {
	r, size = utf8.DecodeRuneInString(text)
	if r < utf8.RuneSelf && !l.changesASCII || size > 1 && (r < threeByteStandIns || l.holdsBytes) {
		return r, size
	}
	t := l.tables()
	key, size, wellFormed := l.next(t, text)
	if character, found := t.from.Get(key); found && wellFormed {
		return rune(character), size // None becomes noCharacter
	}
	if r < utf8.RuneSelf {
		return r, size
	}
	return noCharacter, size
}

func (l *legacyCodec) fromUnicode(r rune) rune {
	if r < utf8.RuneSelf && !l.changesASCII {
		return r
	}
	t := l.tables()
	key, found := t.to.Get(uint32(r))
	if !found {
		if _, found = t.keys.Get(uint32(r)); found {
			return r
		}
		return noCharacter
	}
	held, found := t.text.Get(key)
	if found && held == codemap.None {
		return standInFor(key)
	} else if found {
		return rune(held)
	}
	return noCharacter
}

// isKnownToHave reports whether the tables are loaded, and have every character of a text in Unicode.
func (l *legacyCodec) isKnownToHave(text string) bool {
	if l.loaded.Load() == nil {
		return false
	}
	for _, r := range text {
		if l.fromUnicode(r) == noCharacter {
			return false
		}
	}
	return true
}
