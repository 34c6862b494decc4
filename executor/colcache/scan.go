package colcache

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// A Request names what a scan reads.
type Request struct {
	Table *catalog.Table
	// Index must cover Columns.
	Index   *catalog.Index
	Columns []int
	Ranges  []Range
	// Bounds are sorted keys at which to cut what is not in the cache.
	Bounds [][]byte
	// Widens lets a chunk that a range only overlaps be read whole.
	Widens bool
}

// A Range is a span of the index. Table is the request's, or the fragment of it that has the span.
type Range struct {
	txn.Span
	Table *catalog.Table
}

// A Scan is a Request on one snapshot, cut into parts that can be read at the same time.
type Scan struct {
	Request
	// Parts are in the order of Ranges.
	Parts  []Part
	cache  *Cache
	number uint64
	// crowded is set once the cache has had no room for a chunk.
	crowded atomic.Bool
}

// A Part is a span that one chunk in the cache stands for, or a span between those.
type Part struct {
	Range
	entry *entry
	chunk *Chunk
	// ragged is set if it ends or begins where only this scan's range does.
	ragged bool
}

// Scan plans a scan of t's snapshot.
func (c *Cache) Scan(t txn.Txn, req Request) (*Scan, error) {
	s := &Scan{Request: req, cache: c}
	watcher, watches := t.(txn.Watcher)
	cached := make([][]Part, len(req.Ranges))
	if watches {
		s.number, cached = c.begin(&req)
	}
	for i, keys := range req.Ranges {
		first, rest := len(s.Parts), keys
		if first > 0 && s.Parts[first-1].Table == keys.Table && bytes.Compare(s.Parts[first-1].End, rest.Start) > 0 {
			rest.Start = s.Parts[first-1].End
		}
		for _, part := range cached[i] {
			if len(s.Parts) > 0 && s.Parts[len(s.Parts)-1].overlaps(part.Range) {
				continue // it was read for the range before
			}
			current, err := watcher.Sees(part.entry.watch)
			if err != nil {
				return nil, err
			}
			if current {
				s.addGap(rest.upTo(part.Start))
				s.Parts, rest.Start = append(s.Parts, part), part.End
			}
		}
		s.addGap(rest)
		if added := s.Parts[first:]; len(added) > 0 {
			indexStart := table.AppendIndexPrefix(nil, keys.Table, req.Index)
			added[0].ragged = !bytes.Equal(keys.Start, indexStart)
			last := &added[len(added)-1]
			last.ragged = last.ragged || !bytes.Equal(keys.End, table.AppendPrefixEnd(nil, indexStart))
		}
	}
	return s, nil
}

// Cached returns the chunk of a part if it has all the scan's columns, and otherwise nil.
func (s *Scan) Cached(part Part) *Chunk {
	if part.chunk == nil || slices.ContainsFunc(s.Columns, func(i int) bool { return part.chunk.Columns[i] == nil }) {
		return nil
	}
	return part.chunk
}

func (r Range) overlaps(other Range) bool {
	return bytes.Compare(r.Start, other.End) < 0 && bytes.Compare(other.Start, r.End) < 0
}

func (r Range) upTo(end []byte) Range {
	r.End = end
	return r
}

func (s *Scan) addGap(gap Range) {
	at, _ := slices.BinarySearchFunc(s.Bounds, gap.Start, bytes.Compare)
	for _, bound := range s.Bounds[at:] {
		if bytes.Compare(bound, gap.End) >= 0 {
			break
		}
		if !bytes.Equal(bound, gap.Start) {
			s.Parts = append(s.Parts, Part{Range: gap.upTo(bound)})
			gap.Start = bound
		}
	}
	if bytes.Compare(gap.Start, gap.End) < 0 {
		s.Parts = append(s.Parts, Part{Range: gap})
	}
}
