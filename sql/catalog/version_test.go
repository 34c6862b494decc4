package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/percolite/percolite/txn"
)

func (c *Catalog) overwrite(t *testing.T, key, record []byte) {
	must(t, txn.Transact(t.Context(), c.store, func(tx txn.Txn) error { return tx.Put(key, record) }))
}

func TestStartRefusesWhatItWouldMisread(t *testing.T) {
	for _, edit := range [][2]string{
		{`"NextColumnID"`, `"Partitions":[{"ID":9}],"NextColumnID"`},
		{`"Parts"`, `"Kind":99,"Parts"`},
		{`"Length"`, `"Dimensions":3,"Length"`},
		{`"Code":16`, `"Code":200`},
		{`"Collation":255`, `"Collation":999`},
		{`"Fill"`, `"Role":9,"Fill"`},
		{`"OnDelete":0`, `"OnDelete":9`},
		{string(rune(version)), string(rune(version + 1))},
	} {
		c := newCatalog(t)
		id := c.create(t, "t", &ForeignKey{Name: "f"}).ID
		c.overwrite(t, tableKey(id), bytes.Replace(c.Schema().byID.get(id).record, []byte(edit[0]), []byte(edit[1]), 1))
		if _, err := Open(t.Context(), c.store); !errors.Is(err, errUnknownDefinition) {
			t.Errorf("with %q, a start gives %v", edit[1], err)
		}
	}
	for key, record := range map[string]string{"mp1": "a stored program", "mdtest": `{"Name":"test","Sealed":true}`} {
		c := newCatalog(t)
		c.overwrite(t, []byte(key), []byte(record))
		if _, err := Open(t.Context(), c.store); !errors.Is(err, errUnknownDefinition) {
			t.Errorf("with %q, a start gives %v", record, err)
		}
	}
}

func TestOnlyTheFirstStartDecodesOlderRecords(t *testing.T) {
	c := newCatalog(t)
	table := c.create(t, "t", &ForeignKey{Name: "F", ParentDatabase: "test", ParentTable: "parent"})
	plain, err := json.Marshal(table)
	must(t, err)
	c.overwrite(t, tableKey(table.ID), plain)
	for start, wantDecoded := range []bool{true, false} {
		s := restart(t, c).Schema()
		if decoded := s.byID.get(table.ID).definition != nil; decoded != wantDecoded {
			t.Errorf("start %d: decoded is %v", start, decoded)
		}
		loaded := s.Table("test", "t")
		if !sameDefinition(loaded, table) || s.ConstraintOwner("test", ForeignKeyConstraint, "f") != loaded ||
			s.References("test", "parent")[0].Child != loaded {
			t.Errorf("start %d: the table is %+v", start, loaded)
		}
	}
}

func TestEverySchemaKeepsItsOwnTables(t *testing.T) {
	c, rng := newCatalog(t), rand.New(rand.NewPCG(1, 2))
	var present []string
	history := map[*Schema][]string{}
	for range 400 {
		name := fmt.Sprint("t", rng.IntN(150))
		if i, found := slices.BinarySearch(present, name); found {
			c.do(t, func(change *Change) { change.DropTable(change.Schema().Table("test", name)) })
			present = slices.Delete(present, i, i+1)
		} else {
			c.create(t, name, &ForeignKey{Name: name, ParentDatabase: "test", ParentTable: "parent"})
			present = slices.Insert(present, i, name)
		}
		history[c.Schema()] = slices.Clone(present)
	}
	history[restart(t, c).Schema()] = present
	for s, want := range history {
		var tables, children, owners []string
		for _, table := range s.Tables("test") {
			tables = append(tables, s.TableByID(table.ID).Name)
		}
		for _, reference := range s.References("test", "parent") {
			children = append(children, reference.Child.Name)
		}
		for n := range 150 {
			if owner := s.ConstraintOwner("test", ForeignKeyConstraint, fmt.Sprint("T", n)); owner != nil {
				owners = append(owners, owner.Name)
			}
		}
		slices.Sort(owners)
		if !slices.Equal(tables, want) || !slices.Equal(children, want) || !slices.Equal(owners, want) {
			t.Fatalf("got tables %v, children %v and owners %v, want %v", tables, children, owners, want)
		}
	}
}

func TestTemporaryTablesWaitForNoChangeAndGoWithTheirServer(t *testing.T) {
	c := newCatalog(t)
	first, err := c.NewTemporaryID(t.Context())
	must(t, err)
	c.do(t, func(*Change) { // this change has the schema's turn
		id, err := c.NewTemporaryID(t.Context())
		must(t, err)
		counter := c.AutoIncrement(&Table{ID: id})
		must(t, c.ApplyTemporary(t.Context(), func(change *Change) error {
			change.SetCounter(counter, 7)
			return nil
		}))
		if next, err := counter.Take(1, 1, 1); next != 7 || err != nil {
			t.Errorf("the counter gave %d, %v", next, err)
		}
		must(t, c.DropScratch(TableSpan(id)))
	})
	block := txn.Span{Start: TableSpan(first).Start, End: TableSpan(first + temporaryIDsPerBlock).Start}
	must(t, c.DropLeftovers(t.Context()))
	if c.isDropped(t, block) || !c.isDropped(t, TableSpan(first+1)) {
		t.Error("the wrong range was dropped")
	}
	c = restart(t, c)
	id, err := c.NewTemporaryID(t.Context())
	if !c.isDropped(t, block) || id < first+temporaryIDsPerBlock || err != nil {
		t.Errorf("after a crash the block stays, or id %d is in it: %v", id, err)
	}
}

func FuzzDecodeEntry(f *testing.F) {
	seed := &Table{Name: "t", Checks: []*Check{{Name: "c"}}, ForeignKeys: []*ForeignKey{{ParentTable: "p"}}}
	e, err := encodeEntry(seed)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(e.record)
	f.Add([]byte(`{"Name":"t","Columns":[{"Type":{"Code":4}}],"Indexes":[null]}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		if e, err := decodeEntry(1, record, 1); err == nil && e.table().Name != e.name {
			t.Errorf("table %q is listed as %q", e.table().Name, e.name)
		}
	})
}
