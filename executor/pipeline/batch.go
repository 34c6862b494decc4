package pipeline

import (
	"time"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// batchRows makes a column of a batch 16 KiB, so that those in use stay in the processor's cache.
const batchRows = 2048

// A batch is n rows. A filter or a join copies no columns: it makes a batch that says which rows of
// its parent, and of its source, it has. A column is gathered only when something reads it.
type batch struct {
	n int
	// A nil list of rows stands for the first n, in order.
	parent     *batch
	parentRows []int32
	source     source
	sourceRows []int32
	// known are the columns that have been computed or gathered for this batch.
	known []slotColumn
}

type slotColumn struct {
	slot int
	vector.Vector
}

// A source has the columns of some slots.
type source interface {
	has(slot int) bool
	gather(slot int, rows []int32, cells []int64) vector.Vector
}

// subset returns the batch of some rows, which are in ascending order.
func (b *batch) subset(rows []int32) *batch {
	if len(rows) == b.n {
		return b
	}
	return &batch{n: len(rows), parent: b, parentRows: rows}
}

// scratch has the memory for the cells and the lists of rows in batches, which is used as a stack.
type scratch struct {
	cells stack[int64]
	lists stack[int32]
}

type stack[T any] struct {
	room []T
	used int
}

// take returns n elements that may hold anything.
func (s *stack[T]) take(n int) []T {
	if s.used+n > len(s.room) {
		s.room = make([]T, 2*(s.used+n)) // what was taken stays in the old room
	}
	s.used += n
	return s.room[s.used-n : s.used : s.used]
}

func (s *scratch) mark() (cells, lists int) { return s.cells.used, s.lists.used }

func (s *scratch) release(cells, lists int) { s.cells.used, s.lists.used = cells, lists }

// pick returns the elements of a list of rows that another names. Either may be nil.
func (s *scratch) pick(from, which []int32) []int32 {
	switch {
	case from == nil:
		return which
	case which == nil:
		return from
	}
	picked := s.lists.take(len(which))
	for i, row := range which {
		picked[i] = from[row]
	}
	return picked
}

// sequence lists n rows from first on.
func (s *scratch) sequence(first, n int) []int32 {
	rows := s.lists.take(n)
	for i := range rows {
		rows[i] = int32(first + i)
	}
	return rows
}

// column returns the values of a slot, whose cells must not be changed.
func (s *scratch) column(b *batch, slot int) vector.Vector {
	var rows []int32
	for at := b; ; at = at.parent {
		for i := range at.known {
			known := &at.known[i]
			switch {
			case known.slot != slot:
			case rows == nil:
				return known.Vector
			default:
				return b.remember(slot, known.Gather(rows, s.cells.take(b.n)))
			}
		}
		if at.source != nil && at.source.has(slot) {
			return b.remember(slot, at.source.gather(slot, s.pick(at.sourceRows, rows), s.cells.take(b.n)))
		}
		rows = s.pick(at.parentRows, rows)
	}
}

func (b *batch) remember(slot int, v vector.Vector) vector.Vector {
	b.known = append(b.known, slotColumn{slot, v})
	return v
}

// A chunkSource has the rows of a chunk from first on.
type chunkSource struct {
	scan  *plan.Scan
	chunk *colcache.Chunk
	first int
	zone  *time.Location
}

func (c *chunkSource) has(slot int) bool {
	return slot >= c.scan.Base && slot < c.scan.Base+len(c.chunk.Columns)
}

func (c *chunkSource) gather(slot int, rows []int32, cells []int64) vector.Vector {
	position := slot - c.scan.Base
	packed, t := c.chunk.Columns[position], c.scan.Table.Columns[position].Type
	v := packed.Gather(c.first, rows, cells)
	if t.Code != value.TypeTimestamp || v.Pool == nil && isUTCBetween(c.zone, packed.Least, packed.Greatest) {
		return v
	}
	var local vector.Builder
	for i := range v.Cells {
		if moment := v.At(i); moment.Int() == 0 {
			local.Add(moment) // NULL, or the zero date
		} else {
			local.Add(value.Timestamp(moment.Instant(c.zone), t.Scale))
		}
	}
	return local.Vector
}

// isUTCBetween reports whether a zone's clocks showed UTC from one packed date to another.
func isUTCBetween(zone *time.Location, first, last int64) bool {
	if zone == time.UTC || first > last {
		return true
	}
	start := temporal.Unpack(uint64(first)).AsUTC().In(zone)
	_, offset := start.Zone()
	_, end := start.ZoneBounds()
	return offset == 0 && (end.IsZero() || end.After(temporal.Unpack(uint64(last)).AsUTC()))
}
