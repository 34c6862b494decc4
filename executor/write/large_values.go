package write

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
)

// largeColumns returns the positions of the columns whose values can lie apart from their rows.
func largeColumns(t *catalog.Table) (positions []int) {
	for position, column := range t.Columns {
		if table.MayLieApart(column) {
			positions = append(positions, position)
		}
	}
	return positions
}

// unreadByKeys returns those of them that a foreign key's check or cascade has no use for.
func unreadByKeys(t *catalog.Table) []int {
	if len(t.Checks) > 0 || slices.ContainsFunc(t.Columns, func(c *catalog.Column) bool { return c.Generated != "" }) {
		return nil
	}
	return slices.DeleteFunc(largeColumns(t), t.IsIndexed)
}

func (w *Writer) newDecoder(unread []int) *table.Decoder {
	fetch := func(key []byte) ([]byte, error) { return w.txn.Get(key, claim) }
	return table.NewRowDecoder(w.table).FetchLargeBy(fetch, unread)
}

// writeLargeValues follows a change from old, at w.oldRowKey, to row, at w.rowKey. Either may be nil.
func (w *Writer) writeLargeValues(old, row []value.Value) error {
	for _, position := range w.large {
		from, to := value.Null, value.Null
		if old != nil {
			from = old[position]
		}
		if row != nil {
			to = row[position]
		}
		if err := w.writeLargeValue(w.table.Columns[position], from, to); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) writeLargeValue(column *catalog.Column, from, to value.Value) (err error) {
	was, is := from.IsFromApart(), table.LiesApart(column, to)
	if !was && !is {
		return nil
	}
	stays := was && is && bytes.Equal(w.oldRowKey, w.rowKey)
	if stays && value.Identical(from, to) {
		// The transaction's snapshot must have the value that its new row refers to.
		if overtaken, err := w.txn.Overtaken(w.rowKey); !overtaken || err != nil {
			return err
		}
	}
	var oldKey, stored []byte
	if was {
		oldKey = table.AppendLargeKey(nil, w.table, column, w.oldRowKey)
	}
	if to.Kind() == value.KindUnread {
		if stored, err = w.txn.Get(oldKey, claim); err != nil {
			return err
		}
	} else if is {
		stored = value.AppendStored(nil, to, column.Type)
	}
	if is {
		err = w.txn.Put(table.AppendLargeKey(nil, w.table, column, w.rowKey), stored)
	}
	if was && !stays && err == nil {
		err = w.txn.Delete(oldKey)
	}
	return err
}
