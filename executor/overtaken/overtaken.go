// Package overtaken keeps a transaction's secondary indexes in step with its rows,
// where it has written over versions that are newer than its snapshot.
//
// The write buffer hides such a row, but not the index entries of the version that
// the snapshot has, and it lacks the entries that the write left alone. Buffering
// more would be wrong: those keys may belong to other rows by now.
//
// So [Rows] remembers every version that such a row has had for the transaction. A
// plain read of an index passes over the row's stored entries, and takes the entry of
// whichever version it sees. A rollback to a savepoint therefore needs no care.
//
// The package is internal to Percolite and makes no promise to other programs.
package overtaken

import (
	"bytes"
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// Rows are the overtaken rows of one transaction.
type Rows struct {
	// Memory is charged with them.
	Memory  budget.Account
	bytes   int64
	byTable map[uint64]*tableRows
}

// Reset forgets the rows, when their transaction ends.
func (r *Rows) Reset() {
	r.Memory.Shrink(0)
	r.bytes, r.byTable = 0, nil
}

// versionOverhead is about what a version and its index entries cost beside their bytes.
const versionOverhead = 256

type tableRows struct {
	txn      txn.Txn
	table    *catalog.Table
	indexed  []int
	decoder  *table.Decoder
	decoded  []value.Value
	keys     map[string]bool
	versions []version
	indexes  map[uint32]*indexEntries
}

// A version is a row's key, and its values in the columns that indexes have.
type version struct {
	key []byte
	row []value.Value
}

type pair struct{ key, value []byte }

// indexEntries has the entries of the first count versions, each as its key and its row's key.
type indexEntries struct {
	*tableRows
	index   *catalog.Index
	count   int
	entries *btreemap.BTreeMap[pair, struct{}]
	made    table.Entries
}

// NoteWrite must precede tx's write to key, for row or for none: a row of t, or a unique entry of index.
func (r *Rows) NoteWrite(tx txn.Txn, t *catalog.Table, index *catalog.Index, key []byte, row []value.Value) error {
	if overtaken, err := tx.Overtaken(key); !overtaken || err != nil {
		return err
	}
	if index != t.Indexes[0] {
		// The write hides the entry of whichever row has this value in the snapshot.
		entry, err := tx.Get(key, txn.Read{})
		if entry == nil {
			return err
		}
		if key, err = table.AppendRowKeyOfEntry(nil, t, key, entry); err != nil {
			return err
		}
		row = nil
	}
	rows := r.rowsOf(tx, t)
	if !rows.keys[string(key)] {
		before, err := rows.read(key)
		if err != nil {
			return err
		}
		if rows.haveSameEntries(before, row) {
			return nil // the snapshot's entries still serve
		}
		rows.keys[string(key)] = true
		r.bytes += rows.addVersion(key, before)
	}
	r.bytes += rows.addVersion(key, row)
	if !r.Memory.Needs(r.bytes) {
		return sqlerr.ServerMemory.New()
	}
	return nil
}

func (rows *tableRows) haveSameEntries(a, b []value.Value) bool {
	differs := func(position int) bool { return !value.Identical(a[position], b[position]) }
	return a != nil && b != nil && !slices.ContainsFunc(rows.indexed, differs)
}

func (r *Rows) rowsOf(tx txn.Txn, t *catalog.Table) *tableRows {
	if rows := r.byTable[t.ID]; rows != nil {
		return rows
	}
	rows := &tableRows{txn: tx, table: t, keys: map[string]bool{}, indexes: map[uint32]*indexEntries{}}
	for position := range t.Columns {
		if slices.ContainsFunc(t.Indexes, func(index *catalog.Index) bool { return index.Has(position) }) {
			rows.indexed = append(rows.indexed, position)
		}
	}
	rows.decoded = make([]value.Value, len(t.Columns))
	rows.decoder = table.NewDecoder(t, t.Indexes[0], rows.indexed)
	rows.decoder.FetchLargeBy(func(key []byte) ([]byte, error) { return tx.Get(key, txn.Read{}) }, nil)
	if r.byTable == nil {
		r.byTable = map[uint64]*tableRows{}
	}
	r.byTable[t.ID] = rows
	return rows
}

// read returns what the statement sees of a row, or nil. It is valid until the next read.
// Keys hold times as instants, so any zone gives the same entries.
func (rows *tableRows) read(key []byte) ([]value.Value, error) {
	stored, err := rows.txn.Get(key, txn.Read{})
	if stored == nil || err != nil {
		return nil, err
	}
	return rows.decoded, rows.decoder.Decode(key, bytes.Clone(stored), time.UTC, rows.decoded)
}

func (rows *tableRows) addVersion(key []byte, row []value.Value) (size int64) {
	if row == nil {
		return versionOverhead
	}
	v := version{bytes.Clone(key), make([]value.Value, len(row))}
	for _, position := range rows.indexed {
		v.row[position] = row[position]
		size += 2 * int64(len(row[position].Str()))
	}
	rows.versions = append(rows.versions, v)
	return size + int64(2*len(key)+len(row)*int(unsafe.Sizeof(value.Null))+versionOverhead)
}

// entriesOf returns an index with the entries of all versions so far, or nil for the clustered one.
func (rows *tableRows) entriesOf(indexID uint32) *indexEntries {
	for _, index := range rows.table.Indexes[1:] {
		if index.ID == indexID && rows.indexes[indexID] == nil {
			rows.indexes[indexID] = &indexEntries{
				tableRows: rows, index: index, entries: btreemap.New[pair, struct{}](16, comparePairs),
			}
		}
	}
	x := rows.indexes[indexID]
	for ; x != nil && x.count < len(rows.versions); x.count++ {
		v := rows.versions[x.count]
		for _, entry := range x.made.Of(x.table, x.index, v.row, v.key) {
			x.entries.ReplaceOrInsert(pair{bytes.Clone(entry.Key), v.key}, struct{}{})
		}
	}
	return x
}

func comparePairs(a, b pair) int {
	return cmp.Or(bytes.Compare(a.key, b.key), bytes.Compare(a.value, b.value))
}
