package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/percolite/percolite/txn"
)

// The schema is a subject: servers take turns to change it, and a change returns once all
// have loaded it. Metadata locks hold across servers, so the callers' rules are those of a single one.
const schemaSubject = "schema"

// Load reads the schema as t's snapshot sees it. It refuses one that this server would misread.
func Load(t txn.Txn) (*Schema, error) {
	return load(t, func(id uint64, record []byte, ts uint64) (*entry, error) {
		return decodeEntry(id, bytes.Clone(record), ts)
	})
}

// An entryReader makes the entry of a table from its record, as of ts. It must not keep the record's memory.
type entryReader func(id uint64, record []byte, ts uint64) (*entry, error)

func load(t txn.Txn, read entryReader) (*Schema, error) {
	all := txn.Span{Start: []byte{KeyspaceSchema, 0}, End: []byte{KeyspaceSchema + 1}}
	records, err := t.Scan(all, false, txn.Read{})
	if err != nil {
		return nil, err
	}
	defer records.Close()
	s, ts := new(Schema), t.ReadTS(txn.Plain)
	for records.Next() {
		switch kind, name := records.Key()[1], records.Key()[2:]; kind {
		case recordDatabase:
			if err := s.loadDatabase(records.Value()); err != nil {
				return nil, fmt.Errorf("reading the definition of database %q: %w", name, err)
			}
		case recordTable:
			id, _, _ := cutID(name)
			e, err := read(id, records.Value(), ts)
			if err != nil {
				return nil, fmt.Errorf("reading the definition of table %d: %w", id, err)
			}
			if s.Database(e.database) == nil {
				return nil, fmt.Errorf("table %q is in the missing database %q", e.name, e.database)
			}
			s.add(e)
		case recordProgram:
			if err := s.loadProgram(records.Value()); err != nil {
				return nil, fmt.Errorf("reading the definition of stored program %q: %w", name, err)
			}
		case recordLastRun, recordNextIDs, recordScratch, recordScratchOwner:
		default:
			return nil, fmt.Errorf("reading the schema's record %q: %w", records.Key(), errUnknownDefinition)
		}
	}
	return s, records.Err()
}

func (s *Schema) loadDatabase(record []byte) error {
	database := new(Database)
	if err := DecodeRecord(record, database); err != nil {
		return err
	}
	s.putDatabase(database)
	return checkCollation(database.Collation)
}

// reload publishes the stored schema, and drops the counters' values that another server has revoked.
func (c *Catalog) reload(ctx context.Context) error {
	return txn.Transact(ctx, c.store, func(t txn.Txn) error {
		if _, err := c.loadNextIDs(t); err != nil {
			return err
		}
		old := c.Schema()
		if old == nil {
			first, err := Load(t)
			c.schema.Store(first)
			return err
		}
		next, err := load(t, old.successorOf)
		if err != nil {
			return err
		}
		next.keepPrograms(old)
		for id := range c.openCounters() {
			if old.HasTable(id.table) && !next.HasTable(id.table) {
				c.forgetCounters(id.table)
			}
		}
		if err := c.reloadCounters(t); err != nil {
			return err
		}
		c.schema.Store(next)
		return nil
	})
}

// successorOf is the entryReader of the schema that follows s. It keeps the definitions that
// are the same: plans stay valid for as long as their tables are the very same values.
func (s *Schema) successorOf(id uint64, record []byte, ts uint64) (*entry, error) {
	before := s.byID.get(id)
	if before != nil && bytes.Equal(before.record, record) {
		return before, nil
	}
	e, err := decodeEntry(id, bytes.Clone(record), ts)
	if err != nil {
		return nil, err
	}
	e.table().takeBuildTimes(before.table(), ts)
	if before != nil && sameDefinition(e.table(), before.table()) {
		e.definition = before.table()
	}
	return e, nil
}

// adoptForeignRecords stores again the definitions that another version wrote, so that the next
// start need not decode them. They mean the same either way, so it may stop anywhere.
func (c *Catalog) adoptForeignRecords(ctx context.Context) error {
	const tablesAtOnce = 256
	var ids []uint64
	for e := range c.Schema().byID.values() {
		if e.foreign {
			ids = append(ids, e.id)
		}
	}
	for batch := range slices.Chunk(ids, tablesAtOnce) {
		err := c.Apply(ctx, func(change *Change) error {
			for _, id := range batch {
				if t := change.Schema().TableByID(id); t != nil {
					change.Schema().remove(id)
					change.add(t)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// takeBuildTimes does for another server's change what [Change.stamp] does for our own.
func (t *Table) takeBuildTimes(before *Table, ts uint64) {
	var known []*Index
	var ranges []uint64
	t.BuiltAt = ts
	if before != nil {
		known, ranges = before.Indexes, before.RangeIDs()
	}
	// A table can keep its id and yet be built again, as when a partition is truncated. It then has a new range.
	isNew := func(id uint64) bool { return !slices.Contains(ranges, id) }
	if !slices.ContainsFunc(t.RangeIDs(), isNew) {
		t.BuiltAt = before.BuiltAt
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
