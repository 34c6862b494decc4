package catalog

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCatalog(t *testing.T) *Catalog {
	store, err := txn.Open(txn.Config{InMemory: true})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return restart(t, &Catalog{store: store})
}

// A laterRun is a store as the next run of its server finds it.
type laterRun struct{ txn.Store }

func (s laterRun) Self() txn.Member               { return txn.Member{ID: s.Store.Self().ID + 1} }
func (s laterRun) Members() ([]txn.Member, error) { return []txn.Member{s.Self()}, nil }

// restart opens c's store anew without closing c, as after a crash.
func restart(t *testing.T, c *Catalog) *Catalog {
	c, err := Open(t.Context(), laterRun{c.store})
	must(t, err)
	return c
}

func (c *Catalog) do(t *testing.T, edit func(*Change)) {
	t.Helper()
	must(t, c.Apply(t.Context(), func(change *Change) error {
		edit(change)
		return nil
	}))
}

func (c *Catalog) create(t *testing.T, name string, keys ...*ForeignKey) *Table {
	table := &Table{
		ID: c.NewTableID(), Database: "test", Name: name, ForeignKeys: keys,
		Columns: []*Column{{Name: "s", Type: value.VarcharType(5, value.CollationDefault), Fill: []byte{}}},
		Indexes: []*Index{{ID: 1, Parts: []IndexPart{{}}}},
	}
	c.do(t, func(change *Change) { change.PutTable(table) })
	return table
}

// isDropped reports whether GC has been given span.
func (c *Catalog) isDropped(t *testing.T, span txn.Span) (dropped bool) {
	must(t, txn.Transact(t.Context(), c.store, func(tx txn.Txn) error {
		ranges, err := txn.DroppedRanges(tx)
		dropped = slices.ContainsFunc(ranges, func(r txn.DroppedRange) bool { return reflect.DeepEqual(r.Span, span) })
		return err
	}))
	return dropped
}

func TestIDsOrderAsNumbers(t *testing.T) {
	var last []byte
	for _, id := range []uint64{0, 1, 239, 240, 255, 256, 65535, 65536, 1 << 32, math.MaxUint64} {
		key := appendID(nil, id)
		got, rest, ok := cutID(key)
		if !ok || got != id || len(rest) > 0 || bytes.Compare(last, key) >= 0 || key[0] == notesMarker {
			t.Errorf("id %d is %x, which follows %x and reads as %d", id, key, last, got)
		}
		last = key
	}
}

func TestChangesAreWholeAndLeaveOlderSchemasAlone(t *testing.T) {
	c := newCatalog(t)
	child := c.create(t, "child", &ForeignKey{Name: "f", ParentDatabase: "test", ParentTable: "parent"})
	before := c.Schema()
	refused := errors.New("refused")
	err := c.Apply(t.Context(), func(change *Change) error {
		change.DropDatabase("test")
		return refused
	})
	if !errors.Is(err, refused) || c.Schema() != before {
		t.Fatalf("a failed change gave %v and published a schema", err)
	}
	loaded := restart(t, c).Schema().Table("test", "child")
	if loaded == nil || loaded.Columns[0].Fill == nil || loaded.BuiltAt == 0 {
		t.Fatalf("after a restart the table is %+v", loaded)
	}

	c.do(t, func(change *Change) { change.DropDatabase("test") })
	if before.Table("test", "child") != child || len(before.References("test", "parent")) != 1 {
		t.Error("the older schema changed")
	}
	for _, s := range []*Schema{c.Schema(), restart(t, c).Schema()} {
		if len(s.Databases()) > 0 || s.TableByID(child.ID) != nil || len(s.References("test", "parent")) > 0 {
			t.Error("the dropped database left something behind")
		}
	}
}

func TestSnapshotTakenDuringAChangeIsOlderThanItsTables(t *testing.T) {
	c := newCatalog(t)
	var snapshot uint64
	table := &Table{ID: c.NewTableID(), Database: "test", Name: "t"}
	c.do(t, func(change *Change) {
		change.PutTable(table)
		must(t, c.AutoIncrement(table).Observe(1)) // a commit, which moves snapshots past the change's start
		must(t, txn.Transact(t.Context(), c.store, func(tx txn.Txn) error {
			snapshot = tx.ReadTS(txn.Plain)
			return nil
		}))
	})
	if snapshot >= table.BuiltAt {
		t.Errorf("snapshot %d would read a table built at %d", snapshot, table.BuiltAt)
	}
}

func TestStartDropsScratchThatNobodyAdopted(t *testing.T) {
	c := newCatalog(t)
	adopted, lost := TableSpan(c.NewTableID()), c.NewTableID()
	c.do(t, func(change *Change) {
		change.ReserveScratch(adopted)
		change.ReserveScratch(TableSpan(lost))
	})
	c.do(t, func(change *Change) { change.AdoptScratch(adopted) })
	c = restart(t, c)
	if c.isDropped(t, adopted) || !c.isDropped(t, TableSpan(lost)) {
		t.Error("the wrong range was dropped")
	}
	if id := c.NewTableID(); id <= lost {
		t.Errorf("id %d is issued again", id)
	}
}

func TestRestoreBringsBackTheTableDroppedLast(t *testing.T) {
	c := newCatalog(t)
	older, newer := c.create(t, "spare"), c.create(t, "t")
	renamed := older.Clone()
	renamed.Name = "t"
	c.do(t, func(change *Change) {
		change.DropTable(newer)
		change.PutTable(renamed)
	})
	c.do(t, func(change *Change) { change.DropTable(renamed) })
	for _, want := range []*Table{older, newer} {
		found, _, err := restart(t, c).FindDropped(t.Context(), "test", "t")
		must(t, err)
		if found == nil || found.ID != want.ID {
			t.Fatalf("found %+v, want table %d", found, want.ID)
		}
		found.Name = want.Name
		c.do(t, func(change *Change) { change.RestoreTable(found) })
		if c.isDropped(t, TableSpan(found.ID)) || c.Schema().TableByID(found.ID) != found {
			t.Fatalf("table %d is not back", found.ID)
		}
	}
}

func TestCounterFollowsItsSeries(t *testing.T) {
	c := newCatalog(t)
	counter := c.AutoIncrement(c.create(t, "t"))
	for _, step := range []struct{ observed, n, step, offset, want uint64 }{
		{0, 3, 1, 1, 1}, {2, 1, 1, 1, 4}, {0, 2, 10, 5, 5}, {0, 1, 10, 5, 25}, {1000, 1, 10, 10, 1010}, {0, 1, 1, 1, 1011},
	} {
		must(t, counter.Observe(step.observed))
		if got, err := counter.Take(step.n, step.step, step.offset); err != nil || got != step.want {
			t.Errorf("%+v: got %d, %v", step, got, err)
		}
	}
	must(t, counter.Observe(math.MaxUint64))
	if got, err := counter.Take(1, 1, 1); !sqlerr.CounterExhausted.Matches(err) {
		t.Errorf("a spent counter gave %d, %v", got, err)
	}
}

func TestCounterNeverRepeatsAndSkipsOnlyAfterACrash(t *testing.T) {
	const takers, each = 4, 500
	c := newCatalog(t)
	table := c.create(t, "t")
	var wg sync.WaitGroup
	for range takers {
		wg.Go(func() {
			for range each {
				if _, err := c.AutoIncrement(table).Take(1, 1, 1); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if next, err := restart(t, c).AutoIncrement(table).Peek(); err != nil || next <= takers*each {
		t.Errorf("after a crash the next value is %d, %v", next, err)
	}
	must(t, c.Close())
	if next, err := restart(t, c).AutoIncrement(table).Peek(); err != nil || next != takers*each+1 {
		t.Errorf("after a clean stop the next value is %d, %v", next, err)
	}
}
