package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strconv"
	"strings"
)

// rank orders the types. Numbers compare with each other by value.
func (j Doc) rank() Type {
	if j.IsNumber() {
		return Int
	}
	return j.Type()
}

// IsNumber reports whether j is an integer, a double or a decimal.
func (j Doc) IsNumber() bool { return j.Type() >= Int && j.Type() <= Decimal }

// Compare orders two documents: by type, and then by value. Strings compare as
// bytes, arrays element by element, and objects by size and then member by member.
func (j Doc) Compare(k Doc) int {
	if order := cmp.Compare(j.rank(), k.rank()); order != 0 {
		return order
	}
	switch t := j.Type(); {
	case t == Array:
		return cmp.Or(j.compareContents(k), cmp.Compare(j.Len(), k.Len()))
	case t == Object && j.Len() != k.Len():
		return cmp.Compare(j.Len(), k.Len())
	case t == Object:
		return j.compareContents(k)
	case t == k.Type() && (t == Int || t == Date || t == Time || t == DateTime):
		return cmp.Compare(j.Int(), k.Int())
	case j.IsNumber():
		return bytes.Compare(j.appendNumberKey(nil), k.appendNumberKey(nil))
	}
	return cmp.Compare(j, k)
}

func (j Doc) compareContents(k Doc) int {
	for i := range min(j.Len(), k.Len()) {
		if j.Type() == Object && j.Key(i) != k.Key(i) {
			return strings.Compare(j.Key(i), k.Key(i))
		}
		if order := j.At(i).Compare(k.At(i)); order != 0 {
			return order
		}
	}
	return 0
}

// AppendKey appends bytes that order as Compare does. No key is a prefix of another.
func (j Doc) AppendKey(buf []byte) []byte {
	buf = append(buf, byte(j.rank()))
	switch j.rank() {
	case Int:
		return j.appendNumberKey(buf)
	case String, Opaque:
		return appendStringKey(buf, j.Str())
	case Date, Time, DateTime:
		return binary.BigEndian.AppendUint64(buf, uint64(j.Int())^1<<63)
	case Array:
		for i := range j.Len() {
			buf = j.At(i).AppendKey(buf)
		}
		return append(buf, 0) // below every type
	case Object:
		buf = binary.BigEndian.AppendUint32(buf, uint32(j.Len()))
		for i := range j.Len() {
			buf = j.At(i).AppendKey(appendStringKey(buf, j.Key(i)))
		}
	}
	return buf
}

func appendStringKey(buf []byte, text string) []byte {
	return append(append(buf, strings.ReplaceAll(text, "\x00", "\x00\x01")...), 0, 0)
}

// appendNumberKey appends the sign, the place of the first digit that is not
// zero, and the significant digits. A double counts as the shortest decimal
// that stands for it, so that numbers of all kinds compare exactly.
func (j Doc) appendNumberKey(buf []byte) []byte {
	const negative, zero, positive = 1, 2, 3
	var text string
	if j.Type() == Double {
		text = strconv.FormatFloat(j.Double(), 'f', -1, 64)
	} else {
		text = j.String()
	}
	text, below := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return append(buf, zero)
	}
	start := len(buf)
	buf = binary.BigEndian.AppendUint16(append(buf, positive), uint16(1<<15+len(digits)-len(fraction)))
	buf = append(append(buf, strings.TrimRight(digits, "0")...), 0)
	if below {
		for i := start; i < len(buf); i++ {
			buf[i] = ^buf[i]
		}
		buf[start] = negative
	}
	return buf
}
