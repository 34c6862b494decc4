package span

import (
	"bytes"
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

// A Headed is a key with its head.
type Headed struct {
	head Head
	Key  []byte
}

// WithHead returns key with its head.
func WithHead(key []byte) Headed { return Headed{HeadOf(key), key} }

// Compare orders two keys.
func (k Headed) Compare(other Headed) int {
	if k.head != other.head {
		return k.head.Compare(other.head)
	}
	return bytes.Compare(k.Key, other.Key)
}
