package run

import (
	"hash/maphash"
	"math/bits"
)

// A filter is a Bloom filter that sets the bits of a key within one cache line.
// At 16 bits for each key it is wrong about one absent key in a thousand.
type filter [][8]uint64

const keysPerLine = 32

// A Hash stands for a key in the filter of any run.
type Hash uint64

var seed = maphash.MakeSeed()

// HashOf returns the hash of key.
func HashOf(key []byte) Hash { return Hash(maphash.Bytes(seed, key)) }

func newFilter(keys int) filter { return make(filter, 1+keys/keysPerLine) }

// place returns the line of a hash, and six bits for each of its words.
func (f filter) place(h Hash) (line *[8]uint64, positions uint64) {
	i, _ := bits.Mul64(uint64(h), uint64(len(f)))
	return &f[i], uint64(h) * 0x9e3779b97f4a7c15 >> 16
}

func (f filter) add(h Hash) {
	line, positions := f.place(h)
	for i := range line {
		line[i] |= 1 << (positions >> (6 * i) % 64)
	}
}

// MayHave is false only if the run lacks the key.
func (r *Run) MayHave(h Hash) bool {
	line, positions := r.filter.place(h)
	for i, word := range line {
		if word&(1<<(positions>>(6*i)%64)) == 0 {
			return false
		}
	}
	return true
}
