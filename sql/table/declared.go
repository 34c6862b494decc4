// Package table encodes rows and index entries as keys and values. It reads and writes nothing.
//
// A row is a slice with one value per column of its table, hidden ones too.
//
// The package is internal to Percolite and makes no promise to other programs.
package table

import (
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// Span covers all keys of a table.
func Span(t *catalog.Table) txn.Span { panic("declared") }

// AppendIndexPrefix appends what all keys of an index begin with. Rows are in t.Indexes[0].
func AppendIndexPrefix(buf []byte, t *catalog.Table, index *catalog.Index) []byte { panic("declared") }

// AppendKeyPart appends v as one part of an index key: cut to the part's prefix, and inverted if descending.
func AppendKeyPart(buf []byte, t *catalog.Table, part catalog.IndexPart, v value.Value) []byte {
	panic("declared")
}

// AppendPrefixEnd appends the smallest key above all that begin with prefix.
func AppendPrefixEnd(buf, prefix []byte) []byte { panic("declared") }

// AppendRowKey appends the key under which row is stored.
func AppendRowKey(buf []byte, t *catalog.Table, row []value.Value) []byte { panic("declared") }

// AppendRowValue appends the stored form of row, which is never empty.
func AppendRowValue(buf []byte, t *catalog.Table, row []value.Value) []byte { panic("declared") }

// AppendIndexKey appends the key of row's entry in a secondary index. If the index is unique and no
// part is NULL, the key is the prefix and the parts alone, and unique is true; otherwise the row's
// primary key follows.
func AppendIndexKey(buf []byte, t *catalog.Table, index *catalog.Index, row []value.Value, rowKey []byte) (key []byte, unique bool) {
	panic("declared")
}

// AppendIndexValue appends the value of that entry, which is never empty.
func AppendIndexValue(buf []byte, t *catalog.Table, index *catalog.Index, row []value.Value, rowKey []byte) []byte {
	panic("declared")
}

// AppendRowKeyOfEntry appends the key of the row that an entry of a secondary index points to.
func AppendRowKeyOfEntry(buf []byte, t *catalog.Table, index *catalog.Index, key, val []byte) ([]byte, error) {
	panic("declared")
}

// Covers reports whether the entries of an index give the value of a column.
func Covers(t *catalog.Table, index *catalog.Index, column int) bool { panic("declared") }

// A Decoder reads chosen columns from the entries of one index. It serves one goroutine.
type Decoder struct{}

// NewDecoder prepares to decode the columns at these positions, which the index must cover.
func NewDecoder(t *catalog.Table, index *catalog.Index, columns []int) *Decoder { panic("declared") }

// Decode sets the chosen columns of row, and no others. The values share no memory with key or val.
func (d *Decoder) Decode(key, val []byte, zone *time.Location, row []value.Value) error {
	panic("declared")
}

// A KeyDescription is a key as people read it.
type KeyDescription struct {
	Table  *catalog.Table
	Index  *catalog.Index
	Values []string
}

// Describe explains a key, if it belongs to a table of the schema. Collation weights are shown in hex.
func Describe(key []byte, schema *catalog.Schema) (KeyDescription, bool) { panic("declared") }
