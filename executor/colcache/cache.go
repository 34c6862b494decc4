// Package colcache reads an index as chunks of decoded columns, and keeps them for later scans.
//
// A chunk stands for the entries of one span. The store watches that span (see [txn.Watcher]), and the
// chunk serves each snapshot that would read the same entries. A write to the span ends it, and the next
// scan reads that span again. A store that cannot watch is read every time.
//
// A [Cache] and a [Scan] are safe for concurrent use. A [Reader] belongs to one goroutine.
//
// The package is internal to Percolite and makes no promise to other programs.
package colcache

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// A Chunk is consecutive entries of an index.
type Chunk struct {
	Rows int
	// Columns are by position in the table, and nil unless they have been read. A TIMESTAMP is in UTC.
	Columns []*vector.Packed
}

// Size returns the bytes of memory that the chunk takes.
func (c *Chunk) Size() int64 {
	const overhead, pointerSize = 512, 8
	size := overhead + pointerSize*len(c.Columns)
	for _, column := range c.Columns {
		if column != nil {
			size += column.Size()
		}
	}
	return int64(size)
}

// A Cache holds the chunks of all tables, within the server's budget.
type Cache struct {
	mu sync.Mutex
	// entries are sorted by span. No two overlap.
	entries []*entry
	size    int64
	account budget.Account
	// scans numbers them as they begin.
	scans uint64
}

type entry struct {
	span  txn.Span
	table *catalog.Table
	watch *txn.Watch
	// The rest is guarded by Cache.mu. A chunk is replaced whole, and is nil once the entry has left the cache.
	chunk    *Chunk
	lastScan uint64
}

// New returns an empty cache.
func New(b *budget.Budget) *Cache { return &Cache{account: b.Open(budget.ColumnCache)} }

func (c *Cache) firstEndingAfter(key []byte) int {
	return sort.Search(len(c.entries), func(i int) bool { return bytes.Compare(c.entries[i].span.End, key) > 0 })
}

// begin numbers a scan, and returns the chunks that can serve each of its ranges.
func (c *Cache) begin(req *Request) (number uint64, within [][]Part) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scans++
	within = make([][]Part, len(req.Ranges))
	for i, keys := range req.Ranges {
		for _, e := range c.entries[c.firstEndingAfter(keys.Start):] {
			if bytes.Compare(e.span.Start, keys.End) >= 0 {
				break
			}
			isWithin := bytes.Compare(e.span.Start, keys.Start) >= 0 && bytes.Compare(e.span.End, keys.End) <= 0
			if e.table != req.Table {
				e.watch.End() // it was decoded by another definition
			} else if isWithin || req.Widens {
				e.lastScan = c.scans
				within[i] = append(within[i], Part{Range: Range{e.span, keys.Table}, entry: e, chunk: e.chunk})
			}
		}
	}
	c.dropEnded()
	return c.scans, within
}

func (c *Cache) dropEnded() {
	c.entries = slices.DeleteFunc(c.entries, func(e *entry) bool {
		if !e.watch.Ended() {
			return false
		}
		c.size -= e.chunk.Size()
		e.chunk = nil
		return true
	})
	c.account.Shrink(c.size)
}

// add keeps a new entry if there is room, and otherwise ends its watch.
func (c *Cache) add(e *entry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropEnded()
	if e.watch.Ended() {
		return true // another entry may have its span by now
	}
	if !c.reserve(e.chunk.Size(), e.lastScan) {
		e.watch.End()
		return false
	}
	c.entries = slices.Insert(c.entries, c.firstEndingAfter(e.span.Start), e)
	return true
}

// extend gives an entry the columns of more that it lacks, if there is room.
func (c *Cache) extend(e *entry, more *Chunk) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := e.chunk
	if old == nil {
		return true
	}
	both := &Chunk{Rows: old.Rows, Columns: slices.Clone(old.Columns)}
	for i, column := range more.Columns {
		both.Columns[i] = cmp.Or(both.Columns[i], column)
	}
	growth := both.Size() - old.Size()
	if !c.reserve(growth, e.lastScan) {
		return false
	}
	if e.chunk == nil {
		c.size -= growth // a write ended it while room was made
	} else {
		e.chunk = both
	}
	return true
}

// reserve makes room by dropping the chunks that were used longest ago. It spares those of the given scan
// and of later ones, so a table that is larger than the cache keeps the part that fits.
func (c *Cache) reserve(size int64, scan uint64) bool {
	for !c.account.Spares(c.size + size) {
		var oldest *entry
		for _, e := range c.entries {
			if e.lastScan < scan && (oldest == nil || e.lastScan < oldest.lastScan) {
				oldest = e
			}
		}
		if oldest == nil {
			return false
		}
		oldest.watch.End()
		c.dropEnded()
	}
	c.size += size
	return true
}
