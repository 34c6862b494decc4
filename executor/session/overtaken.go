package session

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A pessimistic transaction writes over a row's newest version, which may be newer than
// its snapshot. The write buffer then hides the row, but not the index entries of the
// version that the snapshot has, and it lacks the entries that the write left alone.
// Buffering more cannot mend that: those keys may belong to other rows by now.
//
// So the session remembers such overtaken rows. Its plain reads of a secondary index
// pass over their stored entries, and take in entries made from the rows themselves.
// That is right for any row, so a rollback to a savepoint need not forget one.

// overtakenRows are those of one table, in the order in which they were met.
type overtakenRows struct {
	table    *catalog.Table
	keys     []string
	position map[string]int
}

// NoteWrite must precede a write to key: a row of t, or a unique entry of index.
func (s *Session) NoteWrite(t *catalog.Table, index *catalog.Index, key []byte) error {
	tx := s.tx.current
	if len(t.Indexes) == 1 || tx == nil || s.tx.traits.optimistic || s.tx.traits.isolation != txn.RepeatableRead {
		return nil
	}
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
	}
	if s.tx.overtaken == nil {
		s.tx.overtaken = map[uint64]*overtakenRows{}
	}
	rows := s.tx.overtaken[t.ID]
	if rows == nil {
		rows = &overtakenRows{table: t, position: map[string]int{}}
		s.tx.overtaken[t.ID] = rows
	}
	if _, known := rows.position[string(key)]; !known {
		rows.keys = append(rows.keys, string(key))
		rows.position[rows.keys[len(rows.keys)-1]] = len(rows.keys) - 1
	}
	return nil
}

// mendingIndexes returns what one statement reads t through.
func (s *Session) mendingIndexes(t txn.Txn) txn.Txn {
	if s.tx.overtaken == nil || t != s.tx.current {
		return t
	}
	return &mendedTxn{Txn: t, session: s, mends: map[*catalog.Index]*indexMend{}}
}

type mendedTxn struct {
	txn.Txn
	session *Session
	mends   map[*catalog.Index]*indexMend
}

// An indexMend has, in key order, the entries of the first count overtaken rows.
type indexMend struct {
	rows    *overtakenRows
	index   *catalog.Index
	count   int
	entries []indexEntry
}

type indexEntry struct{ key, value []byte }

// mendFor returns nil if a read at key needs no mending.
func (t *mendedTxn) mendFor(key []byte, read txn.Read) (*indexMend, error) {
	tableID, indexID, _, ok := catalog.CutIndexPrefix(key)
	rows := t.session.tx.overtaken[tableID]
	if !ok || rows == nil || read.Intent != txn.Plain || read.Constraint {
		return nil, nil
	}
	i := slices.IndexFunc(rows.table.Indexes, func(index *catalog.Index) bool { return index.ID == indexID })
	if i <= 0 {
		return nil, nil
	}
	index := rows.table.Indexes[i]
	if t.mends[index] == nil {
		entries, err := t.entriesOf(rows, index)
		if err != nil {
			return nil, err
		}
		t.mends[index] = &indexMend{rows, index, len(rows.keys), entries}
	}
	return t.mends[index], nil
}

func (t *mendedTxn) entriesOf(rows *overtakenRows, index *catalog.Index) (entries []indexEntry, err error) {
	decoder, row := table.NewRowDecoder(rows.table), make([]value.Value, len(rows.table.Columns))
	for _, key := range rows.keys {
		rowKey := []byte(key)
		stored, err := t.Txn.Get(rowKey, txn.Read{})
		if err == nil && stored != nil {
			err = decoder.Decode(rowKey, stored, t.session.Vars.Zone, row)
		}
		if err != nil {
			return nil, err
		}
		if stored != nil {
			entryKey, _ := table.AppendIndexKey(nil, rows.table, index, row, rowKey)
			entries = append(entries, indexEntry{entryKey, table.AppendIndexValue(nil, rows.table, index, row, rowKey)})
		}
	}
	slices.SortFunc(entries, func(a, b indexEntry) int { return bytes.Compare(a.key, b.key) })
	return entries, nil
}

func (m *indexMend) search(key []byte) (int, bool) {
	return slices.BinarySearchFunc(m.entries, key, func(e indexEntry, key []byte) int { return bytes.Compare(e.key, key) })
}

// replaces reports whether a stored entry belongs to one of the mend's rows.
func (m *indexMend) replaces(key, stored []byte) (bool, error) {
	rowKey, err := table.AppendRowKeyOfEntry(nil, m.rows.table, key, stored)
	position, overtaken := m.rows.position[string(rowKey)]
	return overtaken && position < m.count, err
}

func (t *mendedTxn) Get(key []byte, read txn.Read) ([]byte, error) {
	mend, err := t.mendFor(key, read)
	if err != nil {
		return nil, err
	}
	stored, err := t.Txn.Get(key, read)
	if mend == nil || err != nil {
		return stored, err
	}
	if stored != nil {
		if replaced, err := mend.replaces(key, stored); !replaced || err != nil {
			return stored, err
		}
	}
	if i, found := mend.search(key); found {
		return mend.entries[i].value, nil
	}
	return nil, nil
}

func (t *mendedTxn) Scan(span txn.Span, reverse bool, read txn.Read) (txn.Iterator, error) {
	mend, err := t.mendFor(span.Start, read)
	if err != nil {
		return nil, err
	}
	stored, err := t.Txn.Scan(span, reverse, read)
	if mend == nil || err != nil {
		return stored, err
	}
	from, _ := mend.search(span.Start)
	to, _ := mend.search(span.End)
	return &mendedIterator{Iterator: stored, mend: mend, made: mend.entries[from:max(from, to)], reverse: reverse, moveStored: true}, nil
}

// A mendedIterator merges the entries that were made with the stored ones that they do not replace.
type mendedIterator struct {
	txn.Iterator
	mend                  *indexMend
	made                  []indexEntry
	reverse               bool
	hasStored, moveStored bool
	current               indexEntry
	err                   error
}

func (it *mendedIterator) Next() bool {
	for it.moveStored && it.err == nil {
		it.moveStored = false
		if it.hasStored = it.Iterator.Next(); it.hasStored {
			it.moveStored, it.err = it.mend.replaces(it.Iterator.Key(), it.Iterator.Value())
		}
	}
	if it.Err() != nil || !it.hasStored && len(it.made) == 0 {
		return false
	}
	if len(it.made) > 0 {
		next, rest, ahead := it.made[0], it.made[1:], -1
		if last := len(it.made) - 1; it.reverse {
			next, rest, ahead = it.made[last], it.made[:last], 1
		}
		if !it.hasStored || bytes.Compare(next.key, it.Iterator.Key()) == ahead {
			it.current, it.made = next, rest
			return true
		}
	}
	it.current, it.moveStored = indexEntry{it.Iterator.Key(), it.Iterator.Value()}, true
	return true
}

func (it *mendedIterator) Key() []byte   { return it.current.key }
func (it *mendedIterator) Value() []byte { return it.current.value }
func (it *mendedIterator) Err() error    { return cmp.Or(it.err, it.Iterator.Err()) }
