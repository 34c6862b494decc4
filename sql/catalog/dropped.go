package catalog

import (
	"bytes"
	"context"
	"fmt"

	"github.com/percolite/percolite/txn"
)

// A droppedTable is the note that DROP and TRUNCATE leave in the range that they hand to GC.
type droppedTable struct {
	Table *Table
	At    uint64
}

// FindDropped returns the table of this name that was dropped or truncated last, or nil if GC has left none.
// The timestamp is that of the last moment at which the table was there.
func (c *Catalog) FindDropped(ctx context.Context, database, name string) (*Table, uint64, error) {
	var latest droppedTable
	err := txn.Transact(ctx, c.store, func(t txn.Txn) error {
		// The note is the last key of its range, so one step back from each range's end finds them all.
		rest := txn.Span{Start: []byte{KeyspaceTables}, End: []byte{KeyspaceTables + 1}}
		for {
			id, note, err := lastTableIn(t, rest)
			if err != nil || id == 0 {
				return err
			}
			if note.Table != nil && note.Table.Database == database && note.Table.Name == name && note.At > latest.At {
				latest = note
			}
			rest.End = TableSpan(id).Start
		}
	})
	return latest.Table, latest.At, err
}

// lastTableIn returns the highest id that has keys in span, or 0, and its note if it was dropped.
func lastTableIn(t txn.Txn, span txn.Span) (id uint64, note droppedTable, err error) {
	it, err := t.Scan(span, true, txn.Read{})
	if err != nil {
		return 0, note, err
	}
	defer it.Close()
	if !it.Next() {
		return 0, note, it.Err()
	}
	id, _, _ = cutID(it.Key()[1:])
	if bytes.Equal(it.Key(), noteKey(id, noteDropped)) {
		if err := DecodeRecord(it.Value(), &note); err != nil {
			return 0, note, fmt.Errorf("reading the definition of a dropped table: %w", err)
		}
	}
	return id, note, nil
}

// RestoreTable takes back from GC the rows of a table that FindDropped gave, and
// adds t as their definition. It reports false if GC came first, and the change must then fail.
func (ch *Change) RestoreTable(t *Table) bool {
	for _, id := range t.RangeIDs() {
		if ok, err := txn.ReclaimRange(ch.txn, TableSpan(id)); err != nil || !ok {
			ch.keep(err)
			return err != nil
		}
	}
	ch.keep(ch.txn.Delete(noteKey(t.ID, noteDropped)))
	ch.PutTable(t)
	return true
}
