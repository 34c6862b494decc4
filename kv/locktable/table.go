// Package locktable holds the locks that live only in memory: on keys, on ranges
// of keys and on names. A crash ends their owners, so none needs to be on disk.
//
// Queues are fair, and a release wakes only those whom it grants the lock. All
// three kinds share one wait-for graph, in which a deadlock is found and ended as
// its last edge is added.
//
// One mutex guards a [Table], which is safe for concurrent use. An [Owner] makes
// one request at a time.
//
// The package is internal to Percolite and makes no promise to other programs.
package locktable

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/kv/span"
)

// A Table is a set of locks with their queues.
type Table struct {
	// Observer may be set before the first request.
	Observer Observer

	clock func() time.Time

	mu           sync.Mutex
	keys         *btreemap.BTreeMap[[]byte, *lock]
	names        map[string]*lock
	rangeHolders []*Owner
	rangeWaiters []*Owner // oldest first
	waiters      map[*Owner]struct{}
	spare        []*lock
	tickets      uint64 // numbers requests in order of arrival
	searches     uint64 // numbers deadlock searches
	deadlocks    []Deadlock
}

// An Observer times the requests that have to wait. It is called outside the table's mutex.
type Observer interface {
	// SearchedForDeadlock reports the search that each wait begins with, and the cycles that it ended.
	SearchedForDeadlock(took time.Duration, found int)
	WaitedForLock(took time.Duration)
}

// New returns an empty table. The clock only dates its reports.
func New(clock func() time.Time) *Table {
	return &Table{
		clock:   clock,
		keys:    btreemap.New[[]byte, *lock](16, bytes.Compare),
		names:   map[string]*lock{},
		waiters: map[*Owner]struct{}{},
	}
}

// An Owner holds locks and waits for them: one node of the wait-for graph.
type Owner struct {
	// StartTS labels the owner in reports, and is zero outside a transaction.
	StartTS atomic.Uint64
	// ChangedRows is the work lost if the owner is made a deadlock's victim.
	ChangedRows atomic.Int64

	table *Table
	id    uint64
	wake  chan error // receives the one outcome of each request that was queued

	// The table's mutex guards the rest.
	keys    keyLog
	ranges  span.Set
	request request
	visited uint64 // the last deadlock search that came here

	// Nearly every key is locked by one owner and wanted by no other. All such
	// keys point to one of these two, and cost no lock of their own.
	soleShared, soleExclusive lock
}

// NewOwner returns an owner that reports know by id.
func (t *Table) NewOwner(id uint64) *Owner {
	o := &Owner{table: t, id: id, wake: make(chan error, 1)}
	o.soleShared = lock{sole: o, soleMode: Shared}
	o.soleExclusive = lock{sole: o, soleMode: Exclusive}
	return o
}

// Mode is the strength of a lock. Keys use only Shared and Exclusive.
type Mode uint8

// Shared conflicts only with Exclusive. Write and Freeze also conflict with each
// other, but not with themselves.
const (
	Shared Mode = iota
	Write
	Freeze
	Exclusive
	modeCount
)

// modeCounts counts holds or requests by mode.
type modeCounts [modeCount]int32

func (m Mode) conflictsWith(other Mode) bool {
	return m == Exclusive || other == Exclusive || (m != other && m != Shared && other != Shared)
}

func (c modeCounts) conflictWith(mode Mode) bool {
	for m, n := range c {
		if n > 0 && mode.conflictsWith(Mode(m)) {
			return true
		}
	}
	return false
}
