package collate

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A utf8Codec is UTF-8 up to a last character. Its text is its bytes, even if they are ill-formed.
type utf8Codec rune

// anyBytes is the codec of the binary character set, to which nothing is ill-formed.
const anyBytes utf8Codec = utf8.MaxRune + 1

func (last utf8Codec) decode(raw string) (text string, valid int) {
	if at := last.firstLacking(raw); at >= 0 {
		return raw, at
	}
	return raw, len(raw)
}

func (utf8Codec) encode(text string) string { return text }

func (last utf8Codec) firstLacking(text string) int {
	if last == anyBytes || last == utf8.MaxRune && utf8.ValidString(text) {
		return -1
	}
	for at := ASCIIPrefix(text); at < len(text); {
		r, size := last.toUnicode(text[at:])
		if r == noCharacter {
			return at
		}
		at += size
	}
	return -1
}

func (last utf8Codec) toUnicode(text string) (r rune, size int) {
	r, size = utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 || r > rune(last) {
		return noCharacter, 1
	}
	return r, size
}

func (last utf8Codec) fromUnicode(r rune) rune {
	if r > rune(last) {
		return noCharacter
	}
	return r
}

// A wideCodec is a form of Unicode in units of several bytes. Text has the byte illFormedUnit for a unit
// that is no character. In ucs2 a surrogate is a character, and text has a stand-in for it (see legacy.go).
type wideCodec struct {
	unit  int
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
}

const illFormedUnit = 0xFF

var (
	ucs2        = &wideCodec{unit: 2, order: binary.BigEndian}
	utf16Big    = &wideCodec{unit: 2, order: binary.BigEndian}
	utf16Little = &wideCodec{unit: 2, order: binary.LittleEndian}
	utf32       = &wideCodec{unit: 4, order: binary.BigEndian}
)

func (w *wideCodec) decode(raw string) (text string, valid int) {
	padding := (w.unit - len(raw)%w.unit) % w.unit
	units := ReadOnlyBytes(strings.Repeat("\x00", padding) + raw)
	out := make([]byte, 0, len(raw))
	valid = len(raw)
	for at := 0; at < len(units); {
		r, size := w.read(units[at:])
		if utf8.ValidRune(r) {
			out = utf8.AppendRune(out, r)
		} else {
			out, valid = append(out, illFormedUnit), min(valid, max(at-padding, 0))
		}
		at += size
	}
	return string(out), valid
}

func (w *wideCodec) read(units []byte) (r rune, size int) {
	if w == utf32 {
		return rune(w.order.Uint32(units)), w.unit
	}
	switch r = rune(w.order.Uint16(units)); {
	case !utf16.IsSurrogate(r):
	case w == ucs2:
		r += standIns
	case len(units) >= 2*w.unit:
		if pair := utf16.DecodeRune(r, rune(w.order.Uint16(units[w.unit:]))); pair != utf8.RuneError {
			return pair, 2 * w.unit
		}
	}
	return r, w.unit
}

func isSurrogateStandIn(r rune) bool { return utf16.IsSurrogate(r - standIns) }

func (w *wideCodec) encode(text string) string {
	raw := make([]byte, 0, len(text)*w.unit)
	for text != "" {
		r, size := w.next(text)
		text = text[size:]
		switch r = orQuestionMark(r); {
		case w == utf32:
			raw = w.order.AppendUint32(raw, uint32(r))
		case w == ucs2 || r <= lastOfBMP:
			raw = w.order.AppendUint16(raw, uint16(r))
		default:
			high, low := utf16.EncodeRune(r)
			raw = w.order.AppendUint16(w.order.AppendUint16(raw, uint16(high)), uint16(low))
		}
	}
	return string(raw)
}

// next returns the character or stand-in that text begins with, or noCharacter.
func (w *wideCodec) next(text string) (r rune, size int) {
	r, size = utf8Codec(utf8.MaxRune).toUnicode(text)
	if w == ucs2 && r > lastOfBMP && !isSurrogateStandIn(r) {
		return noCharacter, size
	}
	return r, size
}

func (w *wideCodec) firstLacking(text string) int {
	for at := ASCIIPrefix(text); at < len(text); {
		r, size := w.next(text[at:])
		if r == noCharacter {
			return at
		}
		at += size
	}
	return -1
}

func (w *wideCodec) toUnicode(text string) (r rune, size int) {
	r, size = w.next(text)
	return w.fromUnicode(r), size
}

func (w *wideCodec) fromUnicode(r rune) rune {
	if w == ucs2 && r > lastOfBMP {
		return noCharacter
	}
	return r
}
