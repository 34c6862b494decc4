package query

import (
	"bytes"
	"hash/maphash"
)

// keyOverhead is the memory that a keyTable takes for a key besides its bytes.
const keyOverhead = 32

var keySeed = maphash.MakeSeed()

func hashOfKey(key []byte) uint32 { return uint32(maphash.Bytes(keySeed, key)) }

// A keyTable numbers distinct keys from 0, in the order in which they are added.
// Unlike a map it allocates nothing per key and gives the collector nothing to scan.
type keyTable struct {
	// cells is open-addressed, and at most half full.
	cells []keyCell
	// Key i ends at ends[i] in keys.
	keys []byte
	ends []int
}

// A keyCell is empty if its position, the key's number plus one, is 0.
type keyCell struct{ hash, position uint32 }

func (t *keyTable) len() int { return len(t.ends) }

func (t *keyTable) key(number int) []byte {
	if number == 0 {
		return t.keys[:t.ends[0]]
	}
	return t.keys[t.ends[number-1]:t.ends[number]]
}

// find returns the number of key, and whether it has one.
func (t *keyTable) find(key []byte) (int, bool) {
	if t.len() == 0 {
		return 0, false
	}
	hash, mask := hashOfKey(key), uint32(len(t.cells)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		cell := t.cells[i]
		if cell.position == 0 {
			return 0, false
		}
		if number := int(cell.position - 1); cell.hash == hash && bytes.Equal(t.key(number), key) {
			return number, true
		}
	}
}

// add numbers a key that find did not find.
func (t *keyTable) add(key []byte) int {
	if 2*t.len() >= len(t.cells) {
		old := t.cells
		t.cells = make([]keyCell, max(2*len(old), 16))
		for _, cell := range old {
			if cell.position != 0 {
				t.place(cell)
			}
		}
	}
	t.keys = append(spareKeys.grown(t.keys, len(key)), key...)
	t.ends = append(grown(t.ends, 1), len(t.keys))
	t.place(keyCell{hashOfKey(key), uint32(t.len())})
	return t.len() - 1
}

func (t *keyTable) place(cell keyCell) {
	mask := uint32(len(t.cells) - 1)
	i := cell.hash & mask
	for t.cells[i].position != 0 {
		i = (i + 1) & mask
	}
	t.cells[i] = cell
}

func (t *keyTable) reset() {
	if t.len() > 0 {
		cells := recycled(t.cells, 8)
		*t = keyTable{cells: cells[:cap(cells)], keys: spareKeys.recycled(t.keys), ends: recycled(t.ends, 8)}
	}
}
