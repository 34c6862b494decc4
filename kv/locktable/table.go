// Package locktable holds the locks that a crash may forget, since it ends their
// owners too: on keys, on ranges of keys and on names.
//
// Queues are fair, and a release wakes only those whom it grants the lock. All
// three kinds share one wait-for graph, in which a deadlock is found and ended as
// its last edge is added.
//
// A [Table] is safe for concurrent use, and an [Owner] makes one request at a time.
// The table is cut into shards, each with a mutex. An owner's mutex comes before a
// shard's, and only the deadlock search holds two shards at once.
//
// The package is internal to Percolite and makes no promise to other programs.
package locktable

import (
	"iter"
	"sync"
	"sync/atomic"
	"time"
)

// A Table is a set of locks with their queues.
type Table struct {
	// Observer may be set before the first request.
	Observer Observer
	// Prefix may be set before the first request. It returns the length of a key's
	// prefix, which chooses its shard. A range lies within the prefix of its start.
	Prefix func(key []byte) int
	// DeferAfter may be set before the first request; see deferred.go.
	DeferAfter int

	clock   func() time.Time
	shards  [shardCount]shard
	tickets atomic.Uint64 // numbers requests in order of arrival
	locals  localOwners

	// searchMu admits one deadlock search at a time, and guards the rest.
	searchMu  sync.Mutex
	searches  uint64
	deadlocks []Deadlock
}

// An Observer times the requests that have to wait. It is called outside the table's mutexes.
type Observer interface {
	// SearchedForDeadlock reports the search that each wait begins with, and the cycles that it ended.
	SearchedForDeadlock(took time.Duration, found int)
	WaitedForLock(took time.Duration)
}

// New returns an empty table. The clock only dates its reports.
func New(clock func() time.Time) *Table {
	t := &Table{clock: clock, Prefix: func([]byte) int { return 0 }, DeferAfter: defaultDeferAfter}
	t.locals.owners = map[*Owner]struct{}{}
	for i := range t.shards {
		t.shards[i].init(i)
	}
	return t
}

// An Owner holds locks and waits for them: one node of the wait-for graph.
type Owner struct {
	// StartTS labels the owner in reports, and is zero outside a transaction.
	StartTS atomic.Uint64
	// ChangedRows is the work lost if the owner is made a deadlock's victim.
	ChangedRows atomic.Int64
	// Transaction is for the layer above, which sets it before the first request.
	Transaction any
	// Waits counts the requests that have had to wait. Only the requester may read it.
	Waits  int
	waited Waited

	table *Table
	id    atomic.Uint64 // zero once it has no connection
	wake  chan error    // receives the one outcome of each request that was queued

	// mu guards the record of what the owner holds. It is free while the owner waits.
	mu            sync.Mutex
	keys          keyLog
	spilled       map[spillSlot]*spilledKeys
	spilledCount  int
	deferred      map[*shard]*deferredKeys
	deferredCount int
	ranges        ownRanges
	keyShards     shardSet // where it has had a key
	writing       shardSet // where it has had an exclusive key or range
	releases      uint64

	local localNames

	// waitingIn is nil unless a request is queued. That shard's mutex guards request.
	waitingIn atomic.Pointer[shard]
	request   request
	visited   uint64 // the last deadlock search that came here

	// Nearly every key is locked by one owner and wanted by no other. All such
	// keys point to one of these two, and cost no lock of their own.
	soleShared, soleExclusive lock
}

// NewOwner returns an owner that reports know by id.
func (t *Table) NewOwner(id uint64) *Owner {
	o := &Owner{table: t, wake: make(chan error, 1)}
	o.id.Store(id)
	o.soleShared = lock{sole: o, soleMode: Shared}
	o.soleExclusive = lock{sole: o, soleMode: Exclusive}
	return o
}

// Release gives up all of o's keys and ranges, but not its names. Unlike the other
// methods, it may be called while o is making a request.
func (o *Owner) Release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.releases++
	o.tellWatches()
	o.releaseDeferred()
	o.releaseRanges()
	o.releaseSpilled()
	o.releaseKeys()
}

// HandOver gives up just these keys, which o has locked and has committed, ahead of Release.
// An owner of many keys keeps them.
func (o *Owner) HandOver(keys iter.Seq[[]byte], count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.deferred != nil {
		return
	}
	o.tellWatches()
	if o.ranges.count()+o.spilledCount == 0 && o.keys.count == count {
		o.releaseKeys()
		return
	}
	for key := range keys {
		s := o.table.shardOf(key)
		s.mu.Lock()
		s.releaseKey(o, key)
		s.mu.Unlock()
	}
}

// tellWatches comes before any release: whoever gets one of the locks must find every Watch changed.
func (o *Owner) tellWatches() {
	for i := range o.writing.all() {
		o.table.shards[i].version.Add(1)
	}
	o.writing = shardSet{}
}

// LocksHeld returns the number of keys and ranges that o has locked.
func (o *Owner) LocksHeld() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.keys.count + o.deferredCount + o.spilledCount + o.ranges.count()
}

// Mode is the strength of a lock. Keys and ranges use only Shared and Exclusive.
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
