package span

import (
	"cmp"
	"encoding/binary"
)

// A Head is the first 16 bytes of a key, padded with zeros. Keys whose heads differ are
// in the order of their heads, so an index that holds heads seldom has to fetch a key.
type Head struct{ High, Low uint64 }

// HeadOf returns the head of key.
func HeadOf(key []byte) Head {
	switch n := len(key); {
	case n >= 16:
		return Head{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:])}
	case n >= 8:
		return Head{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[n-8:]) << (8 * (16 - n))}
	}
	var h Head
	for i, b := range key {
		h.High |= uint64(b) << (56 - 8*i)
	}
	return h
}

// Compare is zero if the keys themselves must be compared.
func (h Head) Compare(other Head) int {
	if h.High != other.High {
		return cmp.Compare(h.High, other.High)
	}
	return cmp.Compare(h.Low, other.Low)
}

// Less reports whether the key of h is surely below that of other.
func (h Head) Less(other Head) bool {
	return h.High < other.High || h.High == other.High && h.Low < other.Low
}
