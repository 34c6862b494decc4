// Package stats keeps the statistics that the optimizer reads current.
//
// Row counts follow each statement at once. Distinct counts and histograms come
// from a sample, which is taken again in the background once enough has changed;
// that also corrects the counts for transactions that rolled back. Statistics
// only ever change a plan, never an answer. A Keeper is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package stats

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

const (
	// smallTable is the number of rows below which any plan will do. Such a table is only
	// counted, so that its plans, and the order of its rows, do not depend on when that happens.
	smallTable = 20
	// fewChanges is the least number of changed rows that makes a sample stale.
	fewChanges = 200
	// guessedRowSize turns bytes on disk into rows, until a table has been counted.
	guessedRowSize = 100
)

// A Keeper holds the statistics of all tables.
type Keeper struct {
	store   txn.Store
	schemas *catalog.Catalog
	log     *slog.Logger
	// tables maps IDs to *tableState.
	tables sync.Map
	// unread maps IDs to the stored records that wait, undecoded, for their tables' first use.
	unread sync.Map
	// loaded has a hash of each stored record that has been read. Only loads and changes of the subject use it.
	loaded map[uint64]uint64

	wake   chan struct{}
	cancel context.CancelFunc
	done   chan struct{}
}

type tableState struct {
	// temporary is the table, if it is one that the schema does not list.
	temporary *catalog.Table
	published atomic.Pointer[optimize.TableStatistics]
	// rows is the running count. sampled is what the last sample counted, and changed the rows changed since.
	rows, sampled, changed atomic.Int64
	// counted is false while rows is a guess, and stored is set if the store has a record.
	counted, stored atomic.Bool
	// glanced is what rows was at the last glance.
	glanced atomic.Int64
	// sampling lets one sample be taken at a time, and glancing one glance.
	sampling, glancing sync.Mutex
	// changedBefore is the value of changed that the background last saw.
	changedBefore int64
}

// Start loads stored statistics, and refreshes them in the background as tables change.
func Start(store txn.Store, schemas *catalog.Catalog, log *slog.Logger) (*Keeper, error) {
	ctx, cancel := context.WithCancel(context.Background())
	k := &Keeper{
		store: store, schemas: schemas, log: log, wake: make(chan struct{}, 1), cancel: cancel,
		done: make(chan struct{}),
	}
	if err := store.Follow(ctx, subject, k.load); err != nil {
		cancel()
		return nil, err
	}
	go k.refreshWhenWoken(ctx)
	return k, nil
}

// Stop ends the background work.
func (k *Keeper) Stop() {
	k.cancel()
	<-k.done
}

func (k *Keeper) stateOf(t *catalog.Table) *tableState {
	if known, ok := k.tables.Load(t.ID); ok {
		return known.(*tableState)
	}
	if encoded, ok := k.unread.Load(t.ID); ok {
		known, _ := k.tables.LoadOrStore(t.ID, k.restore(t.ID, encoded.([]byte)))
		k.unread.Delete(t.ID)
		return known.(*tableState)
	}
	// The table may be new, or one that DDL has filled. If the size is not to be had, the count will tell.
	var size uint64
	state := &tableState{}
	if t.Temporary {
		state.temporary = t // whose every row is reported to Record
	} else {
		for _, span := range table.Spans(t) {
			bytes, _ := k.store.ApproximateSize(span)
			size += bytes
		}
	}
	state.rows.Store(int64(size / guessedRowSize))
	state.published.Store(&optimize.TableStatistics{Rows: float64(state.rows.Load())})
	known, _ := k.tables.LoadOrStore(t.ID, state)
	k.wakeUp()
	return known.(*tableState)
}

// Of returns a table's statistics, cheaply. The pointer changes when, and only
// when, they have moved enough that plans should be made again.
func (k *Keeper) Of(t *catalog.Table) *optimize.TableStatistics { return k.stateOf(t).published.Load() }

// RowCount estimates the rows of a table now.
func (k *Keeper) RowCount(t *catalog.Table) uint64 { return uint64(max(k.stateOf(t).rows.Load(), 0)) }

// Record notes, cheaply, that a statement changed rows and made the table longer by growth.
func (k *Keeper) Record(t *catalog.Table, changed, growth int64) {
	state := k.stateOf(t)
	if growth != 0 {
		state.rows.Add(growth)
		state.publishCount()
	}
	if now, threshold := state.changed.Add(changed), state.staleAfter(); now >= threshold && now-changed < threshold {
		k.wakeUp()
	}
}

// publishCount publishes the count of rows if it has doubled or halved.
func (s *tableState) publishCount() {
	const slack = 16
	old, rows := s.published.Load(), float64(max(s.rows.Load(), 0))
	if rows > 2*old.Rows+slack || old.Rows > 2*rows+slack {
		s.published.CompareAndSwap(old, &optimize.TableStatistics{Rows: rows, Columns: old.Columns})
	}
}

// Analyze is ANALYZE TABLE.
func (k *Keeper) Analyze(ctx context.Context, t *catalog.Table) error {
	return k.analyze(ctx, t, k.stateOf(t), 0)
}

// analyze counts a table's rows, and describes its columns if there are at least minRows.
func (k *Keeper) analyze(ctx context.Context, t *catalog.Table, state *tableState, minRows int64) error {
	state.sampling.Lock()
	defer state.sampling.Unlock()
	rowsBefore, changedBefore := state.rows.Load(), state.changed.Load()
	taken := newSample(t, sampleRows, math.MaxInt64)
	if err := txn.Transact(ctx, k.store, func(tx txn.Txn) error { return taken.take(ctx, tx, false) }); err != nil {
		return err
	}
	// The background waits for a load to commit, or it would take the table for a small one from then on.
	if minRows > 0 && k.mayBeUncommitted(rowsBefore-taken.total) {
		return nil
	}
	state.glanced.Store(0)
	state.rows.Add(taken.total - rowsBefore)
	state.changed.Add(-changedBefore)
	state.sampled.Store(taken.total)
	state.counted.Store(true)
	if taken.total < minRows && state.published.Load().Columns == nil {
		state.publishCount()
		return nil
	}
	statistics := taken.statistics()
	state.published.Store(statistics)
	if t.Temporary {
		return nil
	}
	state.stored.Store(true)
	return k.save(ctx, t, statistics)
}
