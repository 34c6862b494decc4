package pipeline

import (
	"github.com/percolite/percolite/executor/vector"
)

// A groupTable numbers groups from 0 as they appear, and folds rows or partial groups into them.
type groupTable struct {
	*grouping
	coders []coder
	// codes has the keys of each group. buckets is open-addressed, at most half full, and holds numbers plus one.
	codes   [][]int64
	buckets []int32
	count   int
	// heads has the keys and the Carried slots of each group's first row.
	heads  []vector.Builder
	states []fold
	scratch
}

func newGroupTable(g *grouping) *groupTable {
	t := &groupTable{
		grouping: g, coders: make([]coder, len(g.keys)), codes: make([][]int64, len(g.keys)),
		buckets: make([]int32, 16), heads: make([]vector.Builder, g.headWidth()), states: make([]fold, len(g.folds)),
	}
	t.reset()
	return t
}

// reset empties the table, and leaves to its block the memory that that uses.
func (t *groupTable) reset() {
	for i, key := range t.keys {
		t.coders[i] = coder{book: newCodeBook(key.Type()), typ: key.Type(), adds: true, rounds: true}
		t.codes[i] = t.codes[i][:0]
	}
	for i, call := range t.folds {
		t.states[i] = fold{call: call, operation: operationOf(call)}
	}
	clear(t.heads)
	clear(t.buckets)
	t.count = 0
}

func (t *groupTable) size() int {
	const codeSize, bucketSize = 8, 4
	size := 4 * bucketSize * t.count
	for i := range t.keys {
		size += 2*codeSize*t.count + t.coders[i].book.size
	}
	for i := range t.heads {
		size += t.heads[i].Size()
	}
	for i := range t.states {
		size += t.states[i].size()
	}
	return size
}

func (t *groupTable) add(b *block) error {
	defer t.release(t.mark())
	groups, firstRows := t.number(b)
	for i := range t.heads {
		t.heads[i].AddAll(b.columns[i].Gather(firstRows, t.cells.take(len(firstRows))))
	}
	for i := range t.states {
		var counts []int64
		if b.counts != nil {
			counts = b.counts[i]
		}
		t.states[i].grow(t.count)
		if err := t.states[i].add(groups, b.columns[len(t.heads)+i], counts); err != nil {
			return err
		}
	}
	return nil
}

// number returns the group of each row, and the rows that began new ones.
func (t *groupTable) number(b *block) (groups, firstRows []int32) {
	groups, firstRows = t.lists.take(b.rows), t.lists.take(b.rows)[:0]
	if len(t.keys) == 0 {
		clear(groups)
		firstRows = append(firstRows, 0)[:1-t.count]
		t.count = 1
		return groups, firstRows
	}
	keys := make([][]int64, len(t.keys))
	for i := range keys {
		keys[i] = t.coders[i].codes(b.columns[i], &t.scratch)
	}
	for row := range groups {
		mask := uint64(len(t.buckets) - 1)
		at := hashOf(keys, row) & mask
		for t.buckets[at] != 0 && !sameKeys(t.codes, int(t.buckets[at]-1), keys, row) {
			at = (at + 1) & mask
		}
		groups[row] = t.buckets[at] - 1
		if t.buckets[at] == 0 {
			groups[row], firstRows = int32(t.count), append(firstRows, int32(row))
			t.open(at, keys, row)
		}
	}
	return groups, firstRows
}

// open begins a group in an empty bucket.
func (t *groupTable) open(at uint64, keys [][]int64, row int) {
	for i, codes := range keys {
		t.codes[i] = append(vector.Grown(t.codes[i], 1), codes[row])
	}
	t.count++
	t.buckets[at] = int32(t.count)
	if 2*t.count <= len(t.buckets) {
		return
	}
	t.buckets = make([]int32, 2*len(t.buckets))
	mask := uint64(len(t.buckets) - 1)
	for group := range t.count {
		at := hashOf(t.codes, group) & mask
		for t.buckets[at] != 0 {
			at = (at + 1) & mask
		}
		t.buckets[at] = int32(group + 1)
	}
}

// block returns the groups. Nothing may be added afterwards without a reset.
func (t *groupTable) block() (*block, error) {
	b := &block{rows: t.count, counts: make([][]int64, len(t.states))}
	for i := range t.heads {
		b.columns = append(b.columns, t.heads[i].Vector)
	}
	for i := range t.states {
		folded, err := t.states[i].results()
		if err != nil {
			return nil, err
		}
		b.columns, b.counts[i] = append(b.columns, folded), t.states[i].counts
	}
	return b, nil
}
