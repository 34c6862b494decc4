package write

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// HighestInGroup returns the largest value of the column at position among the rows that match row in the earlier parts
// of index, or NULL. It locks the group until the transaction ends, so that two writers cannot take one number.
func (w *Writer) HighestInGroup(index *catalog.Index, position int, row []value.Value) (value.Value, error) {
	var group []value.Value
	for index.Parts[len(group)].Column != position {
		group = append(group, row[index.Parts[len(group)].Column])
	}
	// No entry has the prefix as its whole key, so its lock can stand for the group.
	prefix := entryPrefix(w.table, index, group)
	if err := w.txn.Lock(prefix, claim); err != nil {
		return value.Null, err
	}
	span := txn.Span{Start: prefix, End: table.AppendPrefixEnd(nil, prefix)}
	entries, err := w.txn.Scan(span, !index.Parts[len(group)].Descending, guard)
	if err != nil {
		return value.Null, err
	}
	defer entries.Close()
	if !entries.Next() {
		return value.Null, entries.Err()
	}
	last := make([]value.Value, len(row))
	err = table.NewDecoder(w.table, index, []int{position}).Decode(entries.Key(), entries.Value(), w.env.Zone, last)
	return last[position], err
}
