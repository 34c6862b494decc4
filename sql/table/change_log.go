package table

import (
	"encoding/binary"

	"github.com/percolite/percolite/sql/catalog"
)

// While a table has a ChangeLog, each write of a row leaves a note in it:
//
//	t | table id | log id | primary key parts  ->  the writer's start timestamp
//
// A row has changed between two snapshots exactly when its note differs between them.

// AppendChangeKey appends the key of the note for a row.
func AppendChangeKey(buf []byte, t *catalog.Table, rowKey []byte) []byte {
	return append(catalog.AppendIndexPrefix(buf, t.ID, t.ChangeLog), primaryParts(t, rowKey)...)
}

// AppendChangeValue appends the value of a note.
func AppendChangeValue(buf []byte, startTS uint64) []byte {
	return binary.BigEndian.AppendUint64(buf, startTS)
}

// AppendRowKeyOfChange appends the key of the row that a note is about.
func AppendRowKeyOfChange(buf []byte, t *catalog.Table, key []byte) []byte {
	_, _, primary, _ := catalog.CutIndexPrefix(key)
	return append(AppendIndexPrefix(buf, t, t.Indexes[0]), primary...)
}
