package collate

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A string's key is its collation weights, in units of one or two bytes. One weight
// is special, and is always followed by a marker byte: that of a space under PAD
// SPACE, and otherwise zero.
//
//	01  weight ...  special marker  weight ...  special 02
//
// Marker 02 ends the string. Under PAD SPACE the end stands for spaces without
// number, so trailing spaces are dropped, and a space inside the string is marked
// 01 if the next weight that is not a space is below a space's, and 03 if above.
// That puts "a \t" before "a" before "a b". Under NO PAD the marker is always 03.
const (
	keyStart    = 0x01
	markerBelow = 0x01
	markerEnd   = 0x02
	markerAbove = 0x03
)

// A stringKeyFormat is the special weight, whose length is that of every weight.
type stringKeyFormat struct {
	special  []byte
	padSpace bool
}

var zeroWeight [2]byte

func (c Collation) keyFormat() stringKeyFormat {
	switch r := c.rules(); {
	case r.space != nil:
		return stringKeyFormat{r.space, true}
	case c == Default:
		return stringKeyFormat{special: zeroWeight[:1]}
	default:
		return stringKeyFormat{special: zeroWeight[:r.unit]}
	}
}

// AppendKey appends bytes that order as text does. No key is a prefix of another.
func (c Collation) AppendKey(buf []byte, text string) []byte {
	format := c.keyFormat()
	return append(append(c.appendKeyBody(buf, text, false), format.special...), markerEnd)
}

// AppendBytesKey appends the key of a binary string.
func AppendBytesKey(buf []byte, raw string) []byte { return Binary.AppendKey(buf, raw) }

// appendKeyBody appends a key without its end. With primaryOnly it leaves out
// the levels of accent and case, which follow a zero weight.
func (c Collation) appendKeyBody(buf []byte, text string, primaryOnly bool) []byte {
	buf = append(buf, keyStart)
	if c == Default {
		buf, text = defaultKeyCodes.appendASCII(buf, text)
		if text == "" {
			return buf
		}
	}
	scratch := weightBuffers.Get().(*[]byte)
	defer weightBuffers.Put(scratch)
	*scratch = c.rules().appendWeights((*scratch)[:0], text)
	weights, format := *scratch, c.keyFormat()
	if c == Default {
		*scratch = defaultKeyCodes.appendWeights(*scratch, weights)
		weights = (*scratch)[len(weights):]
	} else if primaryOnly && len(format.special) == 2 && !format.padSpace {
		weights = weights[:format.index(weights, 0)]
	}
	return format.appendMarked(buf, weights)
}

// index returns the offset of the first special weight, or len(weights).
func (f stringKeyFormat) index(weights []byte, mask byte) int {
	if len(f.special) == 1 {
		if i := bytes.IndexByte(weights, f.special[0]^mask); i >= 0 {
			return i
		}
		return len(weights)
	}
	for i := 0; i+1 < len(weights); i += 2 {
		if weights[i]^mask == f.special[0] && weights[i+1]^mask == f.special[1] {
			return i
		}
	}
	return len(weights)
}

func (f stringKeyFormat) appendMarked(buf, weights []byte) []byte {
	for len(weights) > 0 {
		plain := f.index(weights, 0)
		buf, weights = append(buf, weights[:plain]...), weights[plain:]
		run := 0
		for ; bytes.HasPrefix(weights, f.special); run++ {
			weights = weights[len(f.special):]
		}
		marker := byte(markerAbove)
		if f.padSpace && len(weights) == 0 {
			break
		} else if f.padSpace && bytes.Compare(weights, f.special) < 0 {
			marker = markerBelow
		}
		for range run {
			buf = append(append(buf, f.special...), marker)
		}
	}
	return buf
}

// KeyLength returns the length of the part that key begins with, or 0 if it has no end.
func (c Collation) KeyLength(key []byte, mask byte) int {
	f := c.keyFormat()
	for at := 1; ; {
		at += f.index(key[at:], mask) + len(f.special) + 1
		if at > len(key) {
			return 0
		}
		if key[at-1]^mask == markerEnd {
			return at
		}
	}
}

// DecodeBytesKey reads a whole part whose weights are the string's bytes.
func DecodeBytesKey(part []byte, mask byte) string {
	raw := make([]byte, 0, len(part))
	for i := 1; i < len(part)-2; i++ {
		raw = append(raw, part[i]^mask)
		if part[i] == mask {
			i++
		}
	}
	return string(raw)
}

// PrefixKeyRange returns key parts low and high such that every string of a collation
// that is LIKE 'prefix%' has a key part k with low <= k < high.
func PrefixKeyRange(prefix string, c Collation) (low, high []byte) {
	low = []byte{keyStart}
	if c.rules().contextFree {
		low = c.appendKeyBody(nil, prefix, true)
	}
	high = slices.Clone(low)
	for high[len(high)-1] == 0xFF {
		high = high[:len(high)-1]
	}
	high[len(high)-1]++
	return low, high
}

// keyCodes shortens the two-byte weights of the default collation, keeping their
// order. The k-th smallest weight of an ASCII character becomes the byte 2k+2.
// Any other weight follows the odd byte between its two neighbours among those.
type keyCodes struct {
	anchors []uint16
	// ascii is the code of each character, 0 if it is ignorable or beyond ASCII.
	ascii [256]byte
}

var defaultKeyCodes *keyCodes

func newKeyCodes(weights *[utf8.RuneSelf]uint16) *keyCodes {
	anchors := slices.Compact(slices.Sorted(slices.Values(weights[:])))
	codes := &keyCodes{anchors: anchors[1:]} // without the 0 of the ignorables
	for c, weight := range weights {
		if k, found := slices.BinarySearch(codes.anchors, weight); found {
			codes.ascii[c] = byte(2*k + 2)
		}
	}
	return codes
}

// appendASCII codes the ASCII characters that text begins with, and returns the rest.
func (k *keyCodes) appendASCII(buf []byte, text string) (coded []byte, rest string) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for a := &k.ascii; len(text) >= 8; text = text[8:] {
		t := text[:8]
		codes := uint64(a[t[0]]) | uint64(a[t[1]])<<8 | uint64(a[t[2]])<<16 | uint64(a[t[3]])<<24 |
			uint64(a[t[4]])<<32 | uint64(a[t[5]])<<40 | uint64(a[t[6]])<<48 | uint64(a[t[7]])<<56
		if hasZero := (codes-ones)&^codes&highs != 0; hasZero {
			break
		}
		buf = binary.LittleEndian.AppendUint64(buf, codes)
	}
	for ; text != "" && text[0] < utf8.RuneSelf; text = text[1:] {
		if code := k.ascii[text[0]]; code != 0 {
			buf = append(buf, code)
		}
	}
	return buf, text
}

func (k *keyCodes) appendWeights(buf, weights []byte) []byte {
	for ; len(weights) >= 2; weights = weights[2:] {
		if i, found := slices.BinarySearch(k.anchors, uint16(weights[0])<<8|uint16(weights[1])); found {
			buf = append(buf, byte(2*i+2))
		} else {
			buf = append(buf, byte(2*i+1), weights[0], weights[1])
		}
	}
	return buf
}
