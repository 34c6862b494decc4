package stats

import (
	"log/slog"
	"testing"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stoppedKeeper has no background, so that the test decides when a round of refreshing runs.
func stoppedKeeper(t *testing.T, store txn.Store, schemas *catalog.Catalog) *Keeper {
	k, err := Start(store, schemas, slog.New(slog.NewTextHandler(t.Output(), nil)))
	must(t, err)
	k.Stop()
	return k
}

// insert adds the rows with ids from first up to end, whose second column takes so many values.
func insert(t *testing.T, k *Keeper, into *catalog.Table, first, end, kinds int64) {
	must(t, txn.Transact(t.Context(), k.store, func(tx txn.Txn) error {
		for id := first; id < end; id++ {
			row := []value.Value{value.Int(id), value.Int(id % kinds)}
			key := table.AppendKeyPart(table.AppendIndexPrefix(nil, into, into.Indexes[0]), into,
				into.Indexes[0].Parts[0], row[0])
			if err := tx.Put(key, table.AppendRowValue(nil, into, row)); err != nil {
				return err
			}
		}
		return nil
	}))
	k.Record(into, end-first, end-first)
}

func TestStatisticsFollowChangesAndSurviveRestart(t *testing.T) {
	store, err := txn.Open(txn.Config{InMemory: true})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	schemas, err := catalog.Open(t.Context(), store)
	must(t, err)
	integer := value.BigIntType(false).WithNotNull(true)
	item := &catalog.Table{
		ID: schemas.NewTableID(), Database: "test", Name: "item",
		Columns: []*catalog.Column{{ID: 0, Name: "id", Type: integer}, {ID: 1, Name: "kind", Type: integer}},
		Indexes: []*catalog.Index{{ID: 1, Primary: true, Unique: true, Parts: []catalog.IndexPart{{}}}},
	}
	must(t, schemas.Apply(t.Context(), func(change *catalog.Change) error {
		change.PutTable(item)
		return nil
	}))
	k := stoppedKeeper(t, store, schemas)
	expect := func(when string, rows, kinds float64) {
		t.Helper()
		got, gotKinds := k.Of(item), 0.0
		if column := got.Columns[1]; column != nil {
			gotKinds = column.Distinct
		}
		if got.Rows != rows || gotKinds != kinds {
			t.Errorf("%s: %v rows of %v kinds, want %v of %v", when, got.Rows, gotKinds, rows, kinds)
		}
	}

	insert(t, k, item, 0, 1000, 5)
	expect("before any sample", 1000, 0)
	k.refreshAll(t.Context())
	expect("after a refresh", 1000, 5)

	insert(t, k, item, 1000, 1050, 10)
	k.refreshAll(t.Context())
	expect("after a few changes", 1000, 5)

	insert(t, k, item, 1050, 1500, 10)
	k.refreshAll(t.Context())
	expect("while the table is busy", 1000, 5)
	k.refreshAll(t.Context())
	expect("once it is quiet", 1500, 10)

	k = stoppedKeeper(t, store, schemas)
	expect("after a restart", 1500, 10)
}
