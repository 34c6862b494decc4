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
	"time"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// Rows are the overtaken rows of one transaction. The zero value has none.
type Rows struct {
	byTable map[uint64]*tableRows
}

type tableRows struct {
	table    *catalog.Table
	decoder  *table.Decoder
	decoded  []value.Value
	keys     map[string]bool
	versions []pair
	indexes  map[uint32]*indexEntries
}

type pair struct{ key, value []byte }

// indexEntries has the entries of the first count versions, each as its key and its row's key.
type indexEntries struct {
	*tableRows
	index   *catalog.Index
	count   int
	entries *btreemap.BTreeMap[pair, struct{}]
}

// NoteWrite must precede tx's write of val to key: a row of t, or a unique entry of index.
func (r *Rows) NoteWrite(tx txn.Txn, t *catalog.Table, index *catalog.Index, key, val []byte) error {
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
		val = nil
	}
	rows := r.rowsOf(t)
	if !rows.keys[string(key)] {
		before, err := tx.Get(key, txn.Read{})
		if err != nil {
			return err
		}
		rows.keys[string(key)] = true
		rows.addVersion(key, before)
	}
	rows.addVersion(key, val)
	return nil
}

func (r *Rows) rowsOf(t *catalog.Table) *tableRows {
	if r.byTable == nil {
		r.byTable = map[uint64]*tableRows{}
	}
	if r.byTable[t.ID] == nil {
		r.byTable[t.ID] = &tableRows{
			table: t, decoder: table.NewRowDecoder(t), decoded: make([]value.Value, len(t.Columns)),
			keys: map[string]bool{}, indexes: map[uint32]*indexEntries{},
		}
	}
	return r.byTable[t.ID]
}

func (rows *tableRows) addVersion(key, val []byte) {
	if val != nil {
		rows.versions = append(rows.versions, pair{bytes.Clone(key), bytes.Clone(val)})
	}
}

// entriesOf returns an index with the entries of all versions so far, or nil for the clustered one.
func (rows *tableRows) entriesOf(indexID uint32) (*indexEntries, error) {
	for _, index := range rows.table.Indexes[1:] {
		if index.ID == indexID && rows.indexes[indexID] == nil {
			rows.indexes[indexID] = &indexEntries{tableRows: rows, index: index, entries: btreemap.New[pair, struct{}](16, comparePairs)}
		}
	}
	x := rows.indexes[indexID]
	for ; x != nil && x.count < len(rows.versions); x.count++ {
		version := rows.versions[x.count]
		entry, err := x.entryOf(version)
		if err != nil {
			return nil, err
		}
		x.entries.ReplaceOrInsert(pair{entry.key, version.key}, struct{}{})
	}
	return x, nil
}

func comparePairs(a, b pair) int {
	return cmp.Or(bytes.Compare(a.key, b.key), bytes.Compare(a.value, b.value))
}

// entryOf makes a row's entry. Keys and values hold times as instants, so any zone gives the same bytes.
func (x *indexEntries) entryOf(row pair) (pair, error) {
	if err := x.decoder.Decode(row.key, row.value, time.UTC, x.decoded); err != nil {
		return pair{}, err
	}
	key, _ := table.AppendIndexKey(nil, x.table, x.index, x.decoded, row.key)
	return pair{key, table.AppendIndexValue(nil, x.table, x.index, x.decoded, row.key)}, nil
}
