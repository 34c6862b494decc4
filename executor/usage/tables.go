package usage

import (
	"sync"
	"sync/atomic"
)

// A Table counts the uses of one stored table since the server started. It is safe for concurrent use.
type Table struct {
	changes [3]atomic.Uint64
	// indexes maps an index's id to its *Index.
	indexes sync.Map
}

// An Index counts the uses of one index.
type Index struct {
	// Lookups counts the scans that were opened on it, whether or not they found anything.
	Lookups, Rows atomic.Uint64
}

// WholeTable stands for the id of an index in scans that read every row in no needed order.
const WholeTable = ^uint32(0)

// Index returns the counters of an index.
func (t *Table) Index(id uint32) *Index {
	index, found := t.indexes.Load(id)
	if !found {
		index, _ = t.indexes.LoadOrStore(id, new(Index))
	}
	return index.(*Index)
}

// Changes returns the rows of which the counter, Inserts, Updates or Deletes, is true.
func (t *Table) Changes(c Counter) uint64 { return t.changes[c-Inserts].Load() }

// Tables has the counters of tables by their ids. An operator looks its own up once, when it is built.
type Tables struct {
	// Exists is set before the first use. It reports whether a table has not been dropped.
	Exists func(id uint64) bool

	mu   sync.RWMutex
	byID map[uint64]*Table
	// kept is the number of tables that the last search for dropped ones left, and opened counts all that were added.
	kept, opened int
}

// Of returns the counters of a table.
func (t *Tables) Of(id uint64) *Table {
	t.mu.RLock()
	table := t.byID[id]
	t.mu.RUnlock()
	if table != nil {
		return table
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[uint64]*Table{}
	}
	if len(t.byID) > 2*t.kept+100 {
		t.forgetDropped()
	}
	if t.byID[id] == nil {
		t.byID[id] = new(Table)
		t.opened++
	}
	return t.byID[id]
}

// Peek is Of for a reader, which adds no table.
func (t *Tables) Peek(id uint64) *Table {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if table := t.byID[id]; table != nil {
		return table
	}
	return new(Table)
}

// Counts returns how many tables statements have used: those that still exist, and all.
func (t *Tables) Counts() (open, opened int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetDropped()
	return len(t.byID), t.opened
}

func (t *Tables) forgetDropped() {
	for id := range t.byID {
		if !t.Exists(id) {
			delete(t.byID, id)
		}
	}
	t.kept = len(t.byID)
}

// Clear sets every counter to zero.
func (t *Tables) Clear() {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, table := range t.byID {
		for i := range table.changes {
			table.changes[i].Store(0)
		}
		for _, index := range table.indexes.Range {
			index.(*Index).Lookups.Store(0)
			index.(*Index).Rows.Store(0)
		}
	}
}
