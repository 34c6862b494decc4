// Package stats keeps the statistics that the optimizer reads current.
//
// The package is internal to Percolite and makes no promise to other programs.
package stats

import (
	"context"
	"log/slog"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// A Keeper holds the statistics of all tables. It is safe for concurrent use.
type Keeper struct{}

// Start loads stored statistics, and refreshes them in the background as tables change.
func Start(store txn.Store, schemas *catalog.Catalog, log *slog.Logger) (*Keeper, error) {
	panic("declared")
}

// Stop ends the background work.
func (k *Keeper) Stop() { panic("declared") }

// Of returns a table's statistics, cheaply. The pointer changes when, and only
// when, they have moved enough that plans should be made again.
func (k *Keeper) Of(t *catalog.Table) *plan.TableStatistics { panic("declared") }

// RowCount estimates the rows of a table now.
func (k *Keeper) RowCount(t *catalog.Table) uint64 { panic("declared") }

// Record notes, cheaply, that a statement changed rows and made the table longer by growth.
func (k *Keeper) Record(t *catalog.Table, changed, growth int64) { panic("declared") }

// Analyze is ANALYZE TABLE.
func (k *Keeper) Analyze(ctx context.Context, t *catalog.Table) error { panic("declared") }
