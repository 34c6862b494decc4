package pipeline

import (
	"cmp"
	"sort"
	"time"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/plan"
)

// An indexFinder is a finder that searches the chunks of a whole index, none of which is empty.
// The rows of chunk i are numbered from (i+1) * ChunkRows.
type indexFinder struct {
	scan    *plan.Scan
	sources []chunkSource
	// keys has the leading columns of each chunk.
	keys [][]*vector.Packed
	// The last search ended at this row of this chunk. Keys often come in order, or nearly so.
	chunk, row int
	offsets    []int32
	// found counts the rows that searches have found.
	found int
}

func newIndexFinder(n *plan.ColumnLookup, chunks []*colcache.Chunk, zone *time.Location) *indexFinder {
	f := &indexFinder{scan: n.Scan}
	for _, chunk := range chunks {
		var keys []*vector.Packed
		for _, part := range n.Scan.Index.Parts[:len(n.Probes)] {
			keys = append(keys, chunk.Columns[part.Column])
		}
		f.sources, f.keys = append(f.sources, chunkSource{scan: n.Scan, chunk: chunk, zone: zone}), append(f.keys, keys)
	}
	return f
}

// codes makes Null of a value that is not its own cell, since none of the index's can equal it.
func (f *indexFinder) codes(_ int, v vector.Vector, s *scratch) []int64 {
	if v.Pool == nil {
		return v.Cells
	}
	cells := s.cells.take(len(v.Cells))
	for i := range cells {
		cells[i] = vector.Null
		if probe := v.At(i); vector.IsOwnCell(probe) {
			cells[i] = probe.Int()
		}
	}
	return cells
}

// compare orders a row of a chunk against row i of keys.
func (f *indexFinder) compare(chunk, row int, keys [][]int64, i int) int {
	for k, column := range f.keys[chunk] {
		if order := cmp.Compare(column.Cell(row), keys[k][i]); order != 0 {
			return order
		}
	}
	return 0
}

func (f *indexFinder) endsBefore(chunk int, keys [][]int64, i int) bool {
	if last := f.keys[chunk][0].Greatest; last != keys[0][i] {
		return last < keys[0][i]
	}
	return f.compare(chunk, f.sources[chunk].chunk.Rows-1, keys, i) < 0
}

func (f *indexFinder) findFirst(keys [][]int64, found []int32) {
	for i := range found {
		found[i] = 0
		if len(f.keys) > 0 && !hasNull(keys, i) && f.seek(keys, i) && f.compare(f.chunk, f.row, keys, i) == 0 {
			found[i] = int32((f.chunk+1)*colcache.ChunkRows + f.row)
			f.found++
		}
	}
}

// seek moves to the first row that is not before row i of keys, if there is one.
func (f *indexFinder) seek(keys [][]int64, i int) bool {
	low, high := 0, 0
	if f.compare(f.chunk, f.row, keys, i) < 0 && !f.endsBefore(f.chunk, keys, i) {
		last := f.sources[f.chunk].chunk.Rows - 1
		low, high = f.row+1, f.row+1
		for step := 4; high < last && f.compare(f.chunk, high, keys, i) < 0; step *= 4 {
			low, high = high+1, min(high+step, last)
		}
	} else {
		chunk := sort.Search(len(f.keys), func(chunk int) bool { return !f.endsBefore(chunk, keys, i) })
		if chunk == len(f.keys) {
			return false
		}
		f.chunk, high = chunk, f.sources[chunk].chunk.Rows-1
	}
	f.row = low + sort.Search(high-low, func(row int) bool { return f.compare(f.chunk, low+row, keys, i) >= 0 })
	return true
}

func placeOf(number int32) (chunk, row int) {
	return int(number)/colcache.ChunkRows - 1, int(number) % colcache.ChunkRows
}

func (f *indexFinder) findNext(number int32, keys [][]int64, i int) int32 {
	chunk, row := placeOf(number)
	row++
	if row == f.sources[chunk].chunk.Rows {
		chunk, row = chunk+1, 0
	}
	if chunk == len(f.sources) || f.compare(chunk, row, keys, i) != 0 {
		return 0
	}
	f.found++
	return int32((chunk+1)*colcache.ChunkRows + row)
}

func (f *indexFinder) has(slot int) bool {
	return slot >= f.scan.Base && slot < f.scan.Base+len(f.scan.Table.Columns)
}

// gather takes each run of rows from its chunk. The builder turns the cells into its own where they lie.
func (f *indexFinder) gather(slot int, numbers []int32, cells []int64) vector.Vector {
	var all vector.Builder
	all.Reset(cells)
	for len(all.Cells) < len(numbers) {
		rest := numbers[len(all.Cells):]
		chunk, _ := placeOf(rest[0])
		if chunk < 0 {
			all.AddCell(vector.Null)
			continue
		}
		f.offsets = f.offsets[:0]
		for _, number := range rest {
			in, row := placeOf(number)
			if in != chunk {
				break
			}
			f.offsets = append(f.offsets, int32(row))
		}
		run := f.sources[chunk].gather(slot, f.offsets, cells[len(all.Cells):][:len(f.offsets)])
		if len(f.offsets) == len(numbers) {
			return run
		}
		all.AddAll(run)
	}
	return all.Vector
}
