package write

import (
	"bytes"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// This file keeps the indexes that have any number of entries for a row. A change writes only the difference between
// the row's two sets of entries, so editing one word of a long text writes two keys.

// claimEntries locks row's unique keys in an index, and stops at one that is taken, which it leaves in w.key.
func (w *Writer) claimEntries(index *catalog.Index, row []value.Value, read txn.Read) (stored []byte, err error) {
	for _, entry := range w.entries.Of(w.table, index, row, w.rowKey) {
		if !entry.Unique {
			continue
		}
		w.key = append(w.key[:0], entry.Key...)
		if stored, err = w.txn.GetLocked(w.key, read); err != nil || stored != nil {
			return stored, err
		}
	}
	return nil, nil
}

// changeEntries follows a change from old, at w.oldRowKey, to row, at w.rowKey. Either may be nil. The unique keys
// of a new row are claimed already.
func (w *Writer) changeEntries(index *catalog.Index, old, row []value.Value) error {
	before, after := w.oldEntries.Of(w.table, index, old, w.oldRowKey), w.entries.Of(w.table, index, row, w.rowKey)
	for _, entry := range before {
		if _, stays := table.FindEntry(after, entry.Key); !stays {
			if err := w.replaceEntry(index, entry, nil, nil); err != nil {
				return err
			}
		}
	}
	for _, entry := range after {
		var err error
		switch was, existed := table.FindEntry(before, entry.Key); {
		case existed && bytes.Equal(was.Value, entry.Value):
		case existed:
			err = w.replaceEntry(index, was, entry.Value, row)
		case entry.Unique && old != nil:
			if err = w.claimFree(entry.Key, index, row); err == nil {
				err = w.set(index, entry.Key, entry.Value, row)
			}
		default:
			err = w.set(index, entry.Key, entry.Value, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceEntry gives one of a row's entries a new value, or deletes it. It locks a unique one, so that whoever wants
// the key waits for our outcome.
func (w *Writer) replaceEntry(index *catalog.Index, entry table.Entry, val []byte, row []value.Value) error {
	if entry.Unique {
		if err := w.txn.Lock(entry.Key, claim); err != nil {
			return err
		}
	}
	return w.set(index, entry.Key, val, row)
}
