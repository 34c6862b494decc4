// Package table encodes rows and index entries as keys and values. It reads and writes nothing.
//
// A row is a slice with one value per column of its table, hidden ones too.
// Every table is a set of indexes, and the first of them, the clustered one, holds the rows:
//
//	row           t | table id | index id | primary key parts          -> row value (row.go)
//	entry         t | table id | index id | parts | primary key parts  -> entry value (entry.go)
//	unique entry  t | table id | index id | parts                      -> entry value
//
// An entry of a unique index that has a NULL part takes the longer form, since NULLs never clash.
// The formats are on disk, and pinned by tests. The functions are safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package table

import (
	"errors"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errDamaged = errors.New("a stored row or index entry is damaged")

// Span covers all keys of a table without partitions, or of a fragment.
func Span(t *catalog.Table) txn.Span { return catalog.TableSpan(t.ID) }

// Spans cover all keys of any table.
func Spans(t *catalog.Table) (spans []txn.Span) {
	for _, id := range t.RangeIDs() {
		spans = append(spans, catalog.TableSpan(id))
	}
	return spans
}

// AppendIndexPrefix appends what all keys of an index begin with. Rows are in t.Indexes[0].
func AppendIndexPrefix(buf []byte, t *catalog.Table, index *catalog.Index) []byte {
	return catalog.AppendIndexPrefix(buf, t.ID, index.ID)
}

func prefixLength(t *catalog.Table, index *catalog.Index) int {
	var room [16]byte
	return len(AppendIndexPrefix(room[:0], t, index))
}

// AppendKeyPart appends v as one part of an index key: cut to the part's prefix, and inverted if descending.
func AppendKeyPart(buf []byte, t *catalog.Table, part catalog.IndexPart, v value.Value) []byte {
	start := len(buf)
	buf = value.AppendKey(buf, CutToPrefix(v, part.Prefix), t.Columns[part.Column].Type)
	if part.Descending {
		for i := start; i < len(buf); i++ {
			buf[i] = ^buf[i]
		}
	}
	return buf
}

// CutToPrefix returns what an index part with this prefix holds of v.
func CutToPrefix(v value.Value, prefix int) value.Value {
	if prefix == 0 || len(v.Str()) <= prefix {
		return v
	}
	if v.Kind() == value.KindBytes {
		return value.Bytes(v.Str()[:prefix])
	}
	for offset := range v.Str() {
		if prefix == 0 {
			return value.Text(v.Str()[:offset])
		}
		prefix--
	}
	return v
}

// AppendPrefixEnd appends the smallest key above all that begin with prefix.
func AppendPrefixEnd(buf, prefix []byte) []byte {
	end := len(prefix)
	for end > 0 && prefix[end-1] == 0xFF {
		end--
	}
	buf = append(buf, prefix[:end]...)
	if end > 0 {
		buf[len(buf)-1]++
	}
	return buf
}

// AppendRowKey appends the key under which row is stored.
func AppendRowKey(buf []byte, t *catalog.Table, row []value.Value) []byte {
	return appendParts(buf, t, t.Indexes[0], row)
}

// AppendIndexKey appends the key of row's entry in a secondary index. If the index is unique and no
// part is NULL, the key is the prefix and the parts alone, and unique is true; otherwise the row's
// primary key follows.
func AppendIndexKey(
	buf []byte, t *catalog.Table, index *catalog.Index, row []value.Value, rowKey []byte,
) (key []byte, unique bool) {
	buf = appendParts(buf, t, index, row)
	if isUniqueEntry(index, row) {
		return buf, true
	}
	return append(buf, primaryParts(t, rowKey)...), false
}

func appendParts(buf []byte, t *catalog.Table, index *catalog.Index, row []value.Value) []byte {
	buf = AppendIndexPrefix(buf, t, index)
	for _, part := range index.Parts {
		buf = AppendKeyPart(buf, t, part, row[part.Column])
	}
	return buf
}

func primaryParts(t *catalog.Table, rowKey []byte) []byte {
	return rowKey[prefixLength(t, t.Indexes[0]):]
}

func isUniqueEntry(index *catalog.Index, row []value.Value) bool {
	if !index.Unique {
		return false
	}
	for _, part := range index.Parts {
		if row[part.Column].IsNull() {
			return false
		}
	}
	return true
}

// givesBack reports whether a key part is enough to recover its column's value.
func givesBack(t *catalog.Table, part catalog.IndexPart) bool {
	return part.Prefix == 0 && t.Columns[part.Column].Type.KeyIsReversible()
}
