// Package catalog keeps the schema: immutable snapshots in memory, and their
// definitions in the store, where they change only by transaction.
//
// A change of schema is one commit and then one atomic publish, so it is all or
// nothing across a crash. Data too large for that commit is first written to a
// scratch range, which the commit adopts and which is otherwise dropped once its server is gone.
// Changes take turns; readers of the schema never wait. The catalog takes no
// metadata locks: its callers keep transactions away from what they change.
//
// It also keeps each table's counters (counter.go), and spells definitions as
// MySQL stores and shows them (expression*.go, show.go, describe.go).
//
// The package is internal to Percolite and makes no promise to other programs.
package catalog

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// firstLateIndexID leaves the ids below it to the indexes that a table is made with.
const firstLateIndexID = 100

// A Catalog publishes the newest schema. It is safe for concurrent use.
type Catalog struct {
	store  txn.Store
	schema atomic.Pointer[Schema]

	// Every change records these, so an id under which anything is stored is never issued again.
	idsMu sync.Mutex
	next  nextIDs

	temporaryIDs temporaryIDs

	countersMu sync.RWMutex
	counters   map[counterID]storedCounter
}

// nextIDs is the stored form of the id counters.
type nextIDs struct {
	Table uint64
	Index uint64
}

// Open loads the schema, making the database test in a new store, and drops what unfinished DDL left behind.
func Open(ctx context.Context, store txn.Store) (*Catalog, error) {
	c := &Catalog{store: store, next: nextIDs{Table: 1, Index: firstLateIndexID}}
	c.counters = map[counterID]storedCounter{}
	if err := c.open(ctx); err != nil {
		return nil, fmt.Errorf("opening the catalog: %w", err)
	}
	return c, nil
}

func (c *Catalog) open(ctx context.Context) error {
	if err := c.store.Follow(ctx, schemaSubject, c.reload); err != nil {
		return err
	}
	if err := c.initialize(ctx); err != nil {
		return err
	}
	_ = c.adoptForeignRecords(ctx) // a full disk, or a low limit on transactions, must not prevent a start
	return c.DropLeftovers(ctx)
}

// initialize makes the database test, if the store is new.
func (c *Catalog) initialize(ctx context.Context) error {
	var isNew bool
	err := txn.Transact(ctx, c.store, func(t txn.Txn) (err error) {
		isNew, err = c.loadNextIDs(t)
		return err
	})
	if err != nil || !isNew {
		return err
	}
	return c.Apply(ctx, func(change *Change) error {
		isNew, err := c.loadNextIDs(change.txn) // another server may have come first
		if isNew {
			change.PutDatabase(&Database{Name: "test", Collation: value.CollationDefault})
		}
		return err
	})
}

// loadNextIDs raises the id counters to their stored values.
func (c *Catalog) loadNextIDs(t txn.Txn) (isNew bool, err error) {
	stored, err := t.Get(recordKey(recordNextIDs, nil), txn.Read{})
	if stored == nil {
		return err == nil, err
	}
	var next nextIDs
	err = DecodeRecord(stored, &next)
	c.idsMu.Lock()
	defer c.idsMu.Unlock()
	c.next = nextIDs{max(c.next.Table, next.Table), max(c.next.Index, next.Index)}
	return false, err
}

func (c *Catalog) nextIDs() nextIDs {
	c.idsMu.Lock()
	defer c.idsMu.Unlock()
	return c.next
}

// Schema returns the newest schema. It takes no lock.
func (c *Catalog) Schema() *Schema { return c.schema.Load() }

// NewTableID returns an id that no table has had.
func (c *Catalog) NewTableID() uint64 { return c.issue(&c.next.Table) }

// NewIndexID returns an id for an index that is added to an existing table. A table cannot
// count these itself: a failed build leaves its definition alone, but GC will clear the id's range.
func (c *Catalog) NewIndexID() uint32 { return uint32(c.issue(&c.next.Index)) }

// issue returns the next id from *next. Servers need not ask each other, since each issues
// only those that leave its slot as the remainder, and starts above all that are recorded.
func (c *Catalog) issue(next *uint64) uint64 {
	c.idsMu.Lock()
	defer c.idsMu.Unlock()
	id := *next + (uint64(c.store.Self().Slot)-*next)%uint64(c.store.Slots())
	*next = id + 1
	return id
}

// DropScratch hands scratch ranges to GC, such as the [TableSpan] of a temporary table. It cannot be interrupted.
func (c *Catalog) DropScratch(spans ...txn.Span) error {
	if len(spans) == 0 {
		return nil
	}
	apply := c.ApplyTemporary
	if slices.ContainsFunc(spans, func(span txn.Span) bool { return !isTemporary(span) }) {
		apply = c.Apply
	}
	return apply(context.Background(), func(change *Change) error {
		for _, span := range spans {
			change.DropScratch(span)
		}
		return nil
	})
}
