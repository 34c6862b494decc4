package write

import (
	"context"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
)

// record tells the binary log of a change that is about to be made. Cascades are left out: a replica makes its own.
func (w *Writer) record(old, row []value.Value) error {
	log := w.stmt.Log
	if !log.Logs() || w.table.Temporary || w.writerSet.depth > 0 || log.IsFilling(w.table.Whole()) {
		return nil
	}
	return log.Row(w.txn, w.table.Whole(), old, row, w)
}

// ReadLarge implements record.LargeValues.
func (w *Writer) ReadLarge(row []value.Value, position int) (value.Value, error) {
	column, rowKey := w.table.Columns[position], table.AppendRowKey(nil, w.table, row)
	stored, err := w.txn.Get(table.AppendLargeKey(nil, w.table, column, rowKey), claim)
	if err != nil {
		return value.Null, err
	}
	return value.DecodeStored(string(stored), column.Type, nil)
}

// LookWhere directs EachMatch and EachRow to the fragment that row belongs in, if the table has partitions.
func (w *Writer) LookWhere(row []value.Value) error {
	if w.router == nil {
		return nil
	}
	w.keyDecoder = nil
	return w.enter(row)
}

// EachMatch locks and visits the rows whose first parts in index are values, until visit returns false.
// It may leave their large values unread.
func (w *Writer) EachMatch(index *catalog.Index, values []value.Value, visit func([]value.Value) (bool, error)) error {
	return w.eachMatch(index, values, claim, visit)
}

// EachRow visits the newest version of each row, without locking it, until visit returns false.
func (w *Writer) EachRow(visit func([]value.Value) bool) error {
	rows, err := w.txn.Scan(catalog.IndexSpan(w.table.ID, w.table.Indexes[0].ID), false, claim)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make([]value.Value, len(w.table.Columns))
	for more := true; more && rows.Next(); more = visit(row) {
		w.key = append(w.key[:0], rows.Key()...)
		if err := w.decode(w.statementDecoder(), w.key, rows.Value(), row); err != nil {
			return err
		}
		if err := context.Cause(w.stmt.Context()); err != nil {
			return err
		}
	}
	return rows.Err()
}
