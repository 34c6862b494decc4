package overtaken

import (
	"bytes"
	"cmp"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// Reader returns what a statement must read tx through.
func (r *Rows) Reader(tx txn.Txn) txn.Txn {
	if r.byTable == nil {
		return tx
	}
	return &reader{Txn: tx, rows: r}
}

type reader struct {
	txn.Txn
	rows *Rows
}

// indexAt returns nil if a read at key can take the stored entries as they are.
func (r *reader) indexAt(key []byte, read txn.Read) *indexEntries {
	tableID, indexID, _, ok := catalog.CutIndexPrefix(key)
	rows := r.rows.byTable[tableID]
	if !ok || rows == nil || read.Intent != txn.Plain || read.Constraint {
		return nil
	}
	return rows.entriesOf(indexID)
}

func (r *reader) Get(key []byte, read txn.Read) ([]byte, error) {
	if r.indexAt(key, read) == nil {
		return r.Txn.Get(key, read)
	}
	entries, err := r.Scan(txn.Span{Start: key, End: append(bytes.Clone(key), 0)}, false, read)
	if err != nil {
		return nil, err
	}
	defer entries.Close()
	if !entries.Next() {
		return nil, entries.Err()
	}
	return bytes.Clone(entries.Value()), nil
}

func (r *reader) Scan(span txn.Span, reverse bool, read txn.Read) (txn.Iterator, error) {
	return r.ScanIndex(span, reverse, read, nil)
}

func (r *reader) ScanIndex(span txn.Span, reverse bool, read txn.Read, leadsTo txn.LeadsTo) (txn.Iterator, error) {
	index := r.indexAt(span.Start, read)
	stored, err := r.Txn.ScanIndex(span, reverse, read, leadsTo)
	if index == nil || err != nil {
		return stored, err
	}
	return &iterator{
		Iterator: stored, index: index, reverse: reverse, moveStored: true, moveMade: true,
		from: btreemap.GE(pair{key: bytes.Clone(span.Start)}), to: btreemap.LT(pair{key: bytes.Clone(span.End)}),
	}, nil
}

// An iterator merges the entries that it makes with the stored ones that those do not replace.
type iterator struct {
	txn.Iterator
	index   *indexEntries
	reverse bool
	// from and to bound the versions' entries that it has yet to look at.
	from btreemap.LowerBound[pair]
	to   btreemap.UpperBound[pair]

	hasStored, moveStored, moveMade bool
	made, current                   pair
	err                             error
}

func (it *iterator) Next() bool {
	if it.moveStored && it.err == nil {
		it.hasStored, it.err = it.nextStored()
	}
	if it.moveMade && it.err == nil {
		it.made, it.err = it.nextMade()
	}
	if it.Err() != nil || !it.hasStored && it.made.key == nil {
		return false
	}
	it.moveMade = it.made.key != nil &&
		(!it.hasStored || it.reverse == (bytes.Compare(it.made.key, it.Iterator.Key()) > 0))
	it.moveStored = !it.moveMade
	it.current = it.made
	if it.moveStored {
		it.current = pair{it.Iterator.Key(), it.Iterator.Value()}
	}
	return true
}

// nextStored moves to the next stored entry whose row is not overtaken.
func (it *iterator) nextStored() (bool, error) {
	for it.Iterator.Next() {
		rowKey, err := table.AppendRowKeyOfEntry(nil, it.index.table, it.Iterator.Key(), it.Iterator.Value())
		if err != nil || !it.index.keys[string(rowKey)] {
			return err == nil, err
		}
	}
	return false, nil
}

// nextMade returns the next entry of a version that the statement sees. Its key is nil after the last.
func (it *iterator) nextMade() (pair, error) {
	for {
		candidate, found := it.nextCandidate()
		if !found {
			return pair{}, nil
		}
		row, err := it.index.read(candidate.value)
		if err != nil {
			return pair{}, err
		}
		if row == nil {
			continue
		}
		entries := it.index.made.Of(it.index.table, it.index.index, row, candidate.value)
		if entry, found := table.FindEntry(entries, candidate.key); found {
			return pair{candidate.key, bytes.Clone(entry.Value)}, nil
		}
	}
}

func (it *iterator) nextCandidate() (candidate pair, found bool) {
	if it.reverse {
		for candidate := range it.index.entries.Descend(it.to, it.from) {
			it.to = btreemap.LT(candidate)
			return candidate, true
		}
		return pair{}, false
	}
	for candidate := range it.index.entries.Ascend(it.from, it.to) {
		it.from = btreemap.GT(candidate)
		return candidate, true
	}
	return pair{}, false
}

func (it *iterator) Key() []byte   { return it.current.key }
func (it *iterator) Value() []byte { return it.current.value }
func (it *iterator) Err() error    { return cmp.Or(it.err, it.Iterator.Err()) }
