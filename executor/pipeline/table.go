package pipeline

import (
	"math"
	"math/bits"
	"slices"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A Table holds the rows of a Materialize as columns, and finds them by their keys in the order in which
// they were added. It is filled and finished by one goroutine, and may then be read by many.
//
// Row 0 is all NULL. It ends each chain, and is what a left join pairs with a row that has no match.
type Table struct {
	node    *plan.Materialize
	coders  []coder
	keys    [][]int64
	columns []vector.Builder
	rows    int

	// heads has the first row of each bucket, and next the following ones.
	heads, next []int32
	// In a dense table a bucket is not a hash but the one key, less least.
	dense bool
	least int64
	// chained is set if some bucket has two rows.
	chained bool
}

// NewTable returns an empty table for a node that is not NullAware.
func NewTable(n *plan.Materialize) *Table {
	t := &Table{node: n, keys: make([][]int64, len(n.Keys)), columns: make([]vector.Builder, len(n.Kept))}
	for i, key := range n.Keys {
		t.coders = append(t.coders, coder{book: newCodeBook(key.Type(), n.Probes[i].Type()), typ: key.Type(), adds: true})
	}
	t.AddRow(make([]value.Value, len(n.Keys)+len(n.Kept)))
	return t
}

// AddRow adds the values of the node's Keys, and then those of its Kept slots.
func (t *Table) AddRow(row []value.Value) {
	for i := range t.keys {
		t.keys[i] = append(vector.Grown(t.keys[i], 1), t.coders[i].codeOf(row[i]))
	}
	for i := range t.columns {
		t.columns[i].Add(row[len(t.keys)+i])
	}
	t.rows++
}

// Fill adds the rows of a job, whose workers compute the keys. After each block it asks whether
// the table fits. It reports false if it does not, or if the job must be done by rows.
func (t *Table) Fill(j *Job, fits func() bool) (bool, error) {
	r, err := j.start(output{columns: slices.Concat(t.node.Keys, columnsOf(t.node.Kept))})
	if r == nil {
		return false, err
	}
	defer r.close()
	var s scratch
	for fits() {
		b, err := r.next()
		if b == nil {
			return err == nil, err
		}
		for i := range t.keys {
			t.keys[i] = append(vector.Grown(t.keys[i], b.rows), t.coders[i].codes(b.columns[i], &s)...)
			s.release(0, 0)
		}
		for i := range t.columns {
			t.columns[i].AddAll(b.columns[len(t.keys)+i])
		}
		t.rows += b.rows
	}
	return false, nil
}

// A dense table has at most denseBuckets for each row, or smallTable in all. A hashed one has at most four.
const denseBuckets, smallTable = 8, 1 << 18

// Size returns the bytes of memory that the table takes, or will once it is finished.
// Whoever fills it must stop at [vector.MaxSize].
func (t *Table) Size() int {
	const codeSize, linkSize = 8, 4
	size := linkSize * (len(t.heads) + len(t.next))
	if t.heads == nil {
		size = linkSize * 3 * t.rows
	}
	for i := range t.keys {
		size += codeSize*cap(t.keys[i]) + t.coders[i].book.size
	}
	for i := range t.columns {
		size += t.columns[i].Size()
	}
	return size
}

// Finish links the rows. Those with a NULL key are equal to nothing, and stay out.
func (t *Table) Finish(e *Engine) {
	buckets := 1 << bits.Len(uint(t.rows+t.rows/2))
	if len(t.keys) == 1 {
		least, greatest := int64(math.MaxInt64), int64(vector.Null)
		for _, code := range t.keys[0] {
			if code != vector.Null {
				least, greatest = min(least, code), max(greatest, code)
			}
		}
		room := max(denseBuckets*t.rows, min(smallTable, 1024*t.rows))
		if width := uint64(greatest - least); least <= greatest && width < uint64(room) {
			t.dense, t.least, buckets = true, least, int(width+1)
		}
	}
	t.heads, t.next = make([]int32, buckets), make([]int32, t.rows)
	t.link(e, 0, buckets, min(e.workers(), t.rows/smallTable))
	t.chained = slices.ContainsFunc(t.next, func(row int32) bool { return row != 0 })
}

// link chains the rows of the buckets from first up to end, on up to so many goroutines.
func (t *Table) link(e *Engine, first, end, workers int) {
	if workers > 1 {
		middle := (first + end) / 2
		e.Both(func() { t.link(e, first, middle, workers/2) }, func() { t.link(e, middle, end, workers/2) })
		return
	}
	for row := t.rows - 1; row > 0; row-- {
		if bucket := t.bucketOf(t.keys, row); bucket >= uint64(first) && bucket < uint64(end) && !hasNull(t.keys, row) {
			t.next[row], t.heads[bucket] = t.heads[bucket], int32(row)
		}
	}
}

func hasNull(keys [][]int64, row int) bool {
	for _, codes := range keys {
		if codes[row] == vector.Null {
			return true
		}
	}
	return false
}

// bucketOf may lie past the buckets of a dense table.
func (t *Table) bucketOf(keys [][]int64, row int) uint64 {
	if t.dense {
		return uint64(keys[0][row] - t.least)
	}
	return hashOf(keys, row) & uint64(len(t.heads)-1)
}

func (t *Table) findFirst(keys [][]int64, found []int32) {
	heads := t.heads
	if t.dense {
		for i, code := range keys[0][:len(found)] {
			found[i] = 0
			if bucket := uint64(code - t.least); bucket < uint64(len(heads)) {
				found[i] = heads[bucket]
			}
		}
		return
	}
	// In a loop of their own, the reads of the buckets miss the processor's cache together.
	for i := range found {
		found[i] = heads[hashOf(keys, i)&uint64(len(heads)-1)]
	}
	for i, row := range found {
		if row != 0 {
			found[i] = t.matchFrom(row, keys, i)
		}
	}
}

func (t *Table) matchFrom(row int32, keys [][]int64, i int) int32 {
	for row != 0 && !sameKeys(t.keys, int(row), keys, i) {
		row = t.next[row]
	}
	return row
}

func (t *Table) findNext(row int32, keys [][]int64, i int) int32 {
	switch {
	case !t.chained:
		return 0
	case t.dense:
		return t.next[row]
	}
	return t.matchFrom(t.next[row], keys, i)
}

// probers returns coders for the node's Probes.
func (t *Table) probers() []coder {
	coders := make([]coder, len(t.coders))
	for i := range coders {
		coders[i] = coder{book: t.coders[i].book, typ: t.node.Probes[i].Type()}
	}
	return coders
}

// A tableFinder is a finder for a Table.
type tableFinder struct {
	*Table
	probers []coder
}

func (t *Table) finder() finder { return &tableFinder{t, t.probers()} }

func (f *tableFinder) codes(i int, v vector.Vector, s *scratch) []int64 {
	return f.probers[i].codes(v, s)
}

func (t *Table) has(slot int) bool { return slices.Contains(t.node.Kept, slot) }

func (t *Table) gather(slot int, rows []int32, cells []int64) vector.Vector {
	return t.columns[slices.Index(t.node.Kept, slot)].Gather(rows, cells)
}

// A Cursor reads a finished table by rows.
type Cursor struct {
	table  *Table
	coders []coder
	keys   [][]int64
	row    [1]int32
}

// NewCursor returns a cursor that has no rows until Seek.
func (t *Table) NewCursor() *Cursor {
	c := &Cursor{table: t, coders: t.probers()}
	for range t.keys {
		c.keys = append(c.keys, make([]int64, 1))
	}
	return c
}

// IsEmpty reports whether no Seek can find a row.
func (c *Cursor) IsEmpty() bool { return c.table.rows == 1 }

// Seek starts on the rows whose keys equal probes.
func (c *Cursor) Seek(probes []value.Value) {
	for i, v := range probes {
		c.keys[i][0] = c.coders[i].codeOf(v)
	}
	c.table.findFirst(c.keys, c.row[:])
}

// Next sets the Kept slots from the next row, if there is one.
func (c *Cursor) Next(slots []value.Value) bool {
	t, row := c.table, c.row[0]
	if row == 0 {
		return false
	}
	for i, slot := range t.node.Kept {
		slots[slot] = t.columns[i].At(int(row))
	}
	c.row[0] = t.findNext(row, c.keys, 0)
	return true
}
