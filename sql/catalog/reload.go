package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/percolite/percolite/txn"
)

// The schema is a subject: servers take turns to change it, and a change returns once all
// have loaded it. Metadata locks hold across servers, so the callers' rules are those of a single one.
const schemaSubject = "schema"

// reload publishes the stored schema, and drops the counters' values that another server has revoked.
func (c *Catalog) reload(ctx context.Context) error {
	return txn.Transact(ctx, c.store, func(t txn.Txn) error {
		stored, err := Load(t)
		if err != nil {
			return err
		}
		if _, err := c.loadNextIDs(t); err != nil {
			return err
		}
		if err := c.reloadCounters(t); err != nil {
			return err
		}
		old := c.Schema()
		if old == nil {
			// Build times from the clock of a store that was migrated may be ahead of this one's.
			ts := t.ReadTS(txn.Plain)
			for _, table := range stored.byID {
				table.BuiltAt = min(table.BuiltAt, ts)
				for _, index := range table.Indexes {
					index.BuiltAt = min(index.BuiltAt, ts)
				}
			}
			c.schema.Store(stored.seal())
			return nil
		}
		for id := range old.byID {
			if stored.TableByID(id) == nil {
				c.forgetCounters(id)
			}
		}
		c.schema.Store(stored.succeeding(old, t.ReadTS(txn.Plain)).seal())
		return nil
	})
}

// succeeding returns s, which was loaded at ts, with old's definitions where they are
// the same: plans stay valid for as long as their tables are the very same values.
func (s *Schema) succeeding(old *Schema, ts uint64) *Schema {
	next := newSchema()
	for _, space := range s.databases {
		next.putDatabase(space.database)
	}
	for id, t := range s.byID {
		before := old.TableByID(id)
		t.takeBuildTimes(before, ts)
		if before != nil && sameDefinition(t, before) {
			t = before
		}
		next.addTable(t)
	}
	return next
}

// takeBuildTimes does for another server's change what [Change.stamp] does for our own.
func (t *Table) takeBuildTimes(before *Table, ts uint64) {
	var known []*Index
	if t.BuiltAt = ts; before != nil {
		t.BuiltAt, known = before.BuiltAt, before.Indexes
	}
	for _, index := range t.Indexes {
		index.BuiltAt = ts
		if i := slices.IndexFunc(known, func(old *Index) bool { return old.ID == index.ID }); i >= 0 {
			index.BuiltAt = known[i].BuiltAt
		}
	}
}

func sameDefinition(a, b *Table) bool {
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}

// issue returns the next id from *next. Servers need not ask each other, since each issues
// only those that leave its slot as the remainder, and starts above all that are recorded.
func (c *Catalog) issue(next *uint64) uint64 {
	c.idsMu.Lock()
	defer c.idsMu.Unlock()
	id := *next + (uint64(c.store.Self().Slot)-*next)%uint64(c.store.Slots())
	*next = id + 1
	return id
}
