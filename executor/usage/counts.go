// Package usage counts what statements do: by connection, by the digest of their text, and by table and index.
//
// Counting is on the path of every statement, so it takes no shared mutex and allocates nothing. A statement
// adds to a [Meter] with plain stores. At its end the counters that it touched go to its connection's [Thread],
// under a mutex that only a reader contends for, and to its [Digest] by atomic adds.
//
// The package is internal to Percolite and makes no promise to other programs.
package usage

import (
	"iter"
	"math/bits"
)

// A Counter is one thing that is counted.
type Counter uint8

// The counters. Times are in nanoseconds.
const (
	Errors Counter = iota
	Warnings
	RowsAffected
	RowsSent
	// RowsExamined counts the rows and index entries that scans have read.
	RowsExamined
	LockTime
	NoIndexUsed
	SelectScan
	SelectRange
	SelectFullJoin
	SelectFullRangeJoin
	SortScan
	SortRange
	SortRows
	SortMergePasses
	TmpTables
	TmpDiskTables

	// Digests keep only those above.
	digestCounters
)

// The counters that only connections keep.
const (
	TmpFiles Counter = digestCounters + iota
	ReadFirst
	ReadLast
	ReadKey
	ReadNext
	ReadPrev
	ReadRndNext
	Inserts
	Updates
	Deletes
	Commits
	Rollbacks
	Savepoints
	SavepointRollbacks
	RowLockWaits
	RowLockTime
	NameLockWaits
	LockTimeouts
	SlowQueries
	TimeLimitsExceeded
	Questions
	BytesReceived
	BytesSent
	counterCount
)

// Counts has a number for each counter.
type Counts [counterCount]uint64

// A Meter counts for one running statement. It belongs to the connection's goroutine.
// Add and Changed do nothing to a nil Meter.
type Meter struct {
	counts Counts
	// touched has a bit for each count that is not zero.
	touched uint64
	// changes are those of table that it has not yet been told of.
	table   *Table
	changes [3]uint64
}

// Add adds to a counter.
func (m *Meter) Add(c Counter, n uint64) {
	if m != nil && n != 0 {
		m.counts[c] += n
		m.touched |= 1 << c
	}
}

// Get returns a count.
func (m *Meter) Get(c Counter) uint64 { return m.counts[c] }

// Changed counts one row of a table, which may be nil. The counter is Inserts, Updates or Deletes.
func (m *Meter) Changed(t *Table, c Counter) {
	if m == nil {
		return
	}
	m.Add(c, 1)
	if t != m.table {
		m.reportChanges()
		m.table = t
	}
	m.changes[c-Inserts]++
}

func (m *Meter) reportChanges() {
	for i, n := range m.changes {
		if n != 0 && m.table != nil {
			m.table.changes[i].Add(n)
		}
	}
	m.table, m.changes = nil, [3]uint64{}
}

// Include adds the counts of a meter that another goroutine has finished with.
func (m *Meter) Include(other *Meter) {
	for c, n := range other.all() {
		m.Add(c, n)
	}
}

func (m *Meter) all() iter.Seq2[Counter, uint64] {
	return func(yield func(Counter, uint64) bool) {
		for rest := m.touched; rest != 0; rest &= rest - 1 {
			if c := Counter(bits.TrailingZeros64(rest)); !yield(c, m.counts[c]) {
				return
			}
		}
	}
}

// Reset ends a statement.
func (m *Meter) Reset() {
	if m.table != nil {
		m.reportChanges()
	}
	m.counts, m.touched = Counts{}, 0
}
