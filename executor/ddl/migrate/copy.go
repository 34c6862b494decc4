package migrate

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	// maxPendingBytes is how much may be written in the transaction that publishes the definition.
	maxPendingBytes = 128 << 10
	// checkInterval is the number of rows or entries between looks at the kill flag.
	checkInterval = 4096
)

// copyRows converts and checks every row of a snapshot, and fills the new indexes.
func (m *Migration) copyRows(snapshot txn.Txn) error {
	entries, references := m.newSorter(), m.newReferenceCheck()
	defer entries.close()
	defer references.close()
	c := m.converter
	var note []byte
	add := func(index *catalog.Index, key, val []byte) error {
		// An entry may not give its values back, and a duplicate must be reported with them.
		note = note[:0]
		if index.Unique {
			for _, part := range index.Parts {
				note = c.row[part.Column].AppendRaw(note)
			}
		}
		return entries.add(record{key, val, note})
	}
	// The scan has the snapshot to itself, so large values are read by its twin.
	twin, err := m.beginSideTxnAt(snapshot.ReadTS(txn.Plain))
	if err != nil {
		return err
	}
	defer twin.release()
	copyRow := func(key, stored []byte) error {
		m.rows++
		if err := c.convert(key, stored, twin.fetch); err != nil {
			return err
		}
		if err := references.addRow(c.row); err != nil {
			return err
		}
		return c.eachEntry(add)
	}
	for i := 0; i < len(m.sources) && err == nil; i++ {
		c.enter(m.sources[i])
		err = m.scanInOrder(snapshot, m.sources[i], twin.fetch, copyRow)
	}
	if err == nil {
		err = references.verify(snapshot)
	}
	if err != nil {
		return err
	}
	return m.writeEntries(entries)
}

// scanRows visits the stored rows of t, showing progress and stopping if the statement is killed.
// The visit must not use snapshot.
func (m *Migration) scanRows(snapshot txn.Txn, t *catalog.Table, visit func(key, stored []byte) error) error {
	rows, err := snapshot.Scan(catalog.IndexSpan(t.ID, t.Indexes[0].ID), false, txn.Read{})
	if err != nil {
		return err
	}
	defer rows.Close()
	each := func(pass func(record) error) error {
		for n := 0; rows.Next(); n++ {
			if n%checkInterval == 0 {
				if err := m.checkpoint("reading %s: %d rows", t.Name, n); err != nil {
					return err
				}
			}
			if err := pass(record{key: rows.Key(), value: rows.Value()}); err != nil {
				return err
			}
		}
		return rows.Err()
	}
	return readAhead(each, func(row record) error { return visit(row.key, row.value) })
}

// checkpoint shows progress in the process list, and returns the error of a killed statement.
func (m *Migration) checkpoint(format string, args ...any) error {
	m.stmt.SetProgress(fmt.Sprintf(format, args...))
	return context.Cause(m.stmt.Context())
}

// writeEntries loads sorted entries into scratch ranges, or keeps those of a small new range for the last transaction.
// A new index on rows that stay is always loaded: entries with a commit of their
// own would conflict with older optimistic writers.
func (m *Migration) writeEntries(entries *sorter) error {
	if m.changeLog == nil && (entries.size == 0 || m.rebuild && entries.size <= maxPendingBytes) {
		return m.eachDistinct(entries, func(entry record) error {
			m.pending = append(m.pending, record{key: slices.Clone(entry.key), value: slices.Clone(entry.value)})
			return nil
		})
	}
	if len(m.indexes) == 0 {
		return nil
	}
	spans := m.spansToFill()
	if err := m.editor.Reserve(m.to, spans...); err != nil {
		return err
	}
	m.scratch = spans
	loader := &fragmentLoader{m: m}
	defer loader.abort()
	if err := m.eachDistinct(entries, loader.add); err != nil {
		return err
	}
	return loader.finish()
}

// eachDistinct visits entries in order, and fails at two with one key, which only a unique index can have.
func (m *Migration) eachDistinct(entries *sorter, visit func(record) error) error {
	var last []byte
	return readAhead(entries.each, func(entry record) error {
		if bytes.Equal(entry.key, last) {
			return m.duplicate(entry)
		}
		last = append(last[:0], entry.key...)
		return visit(entry)
	})
}

func (m *Migration) duplicate(entry record) error {
	_, id, _, _ := catalog.CutIndexPrefix(entry.key)
	index := m.indexes[slices.IndexFunc(m.indexes, func(index *catalog.Index) bool { return index.ID == id })]
	row, note := make([]value.Value, len(m.to.Columns)), string(entry.note)
	for _, part := range index.Parts {
		row[part.Column], note = value.DecodeRaw(note)
	}
	return write.DuplicateError(m.to, index, row)
}
