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
	var padded [16]byte
	copy(padded[:], key)
	return Head{binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:])}
}

// Compare is zero if the keys themselves must be compared.
func (h Head) Compare(other Head) int {
	if h.High != other.High {
		return cmp.Compare(h.High, other.High)
	}
	return cmp.Compare(h.Low, other.Low)
}
