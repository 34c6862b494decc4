package stats

import (
	"context"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	// A glance reads glancedRows at each end of a table, and keeps glanceSample of each.
	glancedRows, glanceSample = 1 << 14, 1024
	// outgrown is how many times as many rows as were sampled a table must have for a glance to know better.
	outgrown = 4
)

// Sampled is Of for a plan that needs to know the columns. If a load has outrun
// the background, it first takes a glance at the table, in a bounded time.
func (k *Keeper) Sampled(ctx context.Context, t *catalog.Table) *optimize.TableStatistics {
	state := k.stateOf(t)
	if !state.needsGlance() {
		return state.published.Load()
	}
	state.glancing.Lock()
	defer state.glancing.Unlock()
	old, rows := state.published.Load(), state.rows.Load()
	if !state.needsGlance() {
		return old
	}
	var seen *optimize.TableStatistics
	err := txn.Transact(ctx, k.store, func(tx txn.Txn) (err error) {
		seen, err = glance(ctx, tx, t, rows)
		return err
	})
	if err == nil { // otherwise the statement can do without
		state.glanced.Store(rows)
		state.published.CompareAndSwap(old, seen)
	}
	return state.published.Load()
}

func (s *tableState) needsGlance() bool {
	return s.rows.Load() > outgrown*max(s.sampled.Load(), s.glanced.Load())
}

// glance describes a table of about so many rows by its first and its last.
func glance(ctx context.Context, tx txn.Txn, t *catalog.Table, rows int64) (*optimize.TableStatistics, error) {
	whole := rows <= 2*glancedRows
	head, tail := newSample(t, glanceSample, glancedRows), newSample(t, glanceSample, glancedRows)
	if whole {
		head = newSample(t, 2*glanceSample, 2*glancedRows)
	}
	err := head.take(ctx, tx, false)
	if err == nil && !whole && head.total == glancedRows {
		err = tail.take(ctx, tx, true)
	}
	if err != nil {
		return nil, err
	}
	both := *head
	both.rows, both.total = append(head.rows, tail.rows...), max(rows, head.total)
	statistics := both.statistics()
	for _, position := range both.columns {
		column := t.Columns[position]
		if len(tail.rows) > 0 && areApart(head.valuesOf(position), tail.valuesOf(position), column.Type) {
			// The values follow the primary key, so those between are unknown, and as many again.
			read := float64(head.total + tail.total)
			share := describe(both.valuesOf(position), column.Type, read).Distinct / read
			statistics.Columns[column.ID] = &optimize.ColumnStatistics{
				DistinctShare: share, Distinct: share * statistics.Rows,
			}
		}
	}
	return statistics, nil
}

// areApart reports whether most of one list's values lie above most of the other's, and they are not few.
func areApart(a, b []value.Value, t *value.Type) bool {
	sortValues(a, t)
	sortValues(b, t)
	below := func(a, b []value.Value) bool { return value.Compare(a[len(a)*9/10], b[len(b)/10], t) < 0 }
	varies := func(a []value.Value) bool { return value.Compare(a[len(a)/10], a[len(a)*9/10], t) != 0 }
	return (below(a, b) || below(b, a)) && varies(a) && varies(b)
}

// mayBeUncommitted reports whether open transactions have changed enough rows to account for those that a count missed.
func (k *Keeper) mayBeUncommitted(missed int64) bool {
	if missed < fewChanges {
		return false
	}
	for _, open := range k.store.Report().Transactions {
		missed -= 2 * int64(open.ChangedRows)
	}
	return missed <= 0
}
