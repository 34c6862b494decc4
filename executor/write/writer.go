// Package write is the one path by which a row is inserted, changed or removed.
// It keeps the table's indexes and enforces its constraints, for DML, cascades,
// LOAD DATA and DDL alike.
//
// Every check locks first and reads afterwards, so that what it found still
// holds at commit. A failed call may leave part of its writes in the buffer: the
// caller rolls back to a mark. A [Writer] belongs to one session.
//
// The package is internal to Percolite and makes no promise to other programs.
package write

import (
	"bytes"
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	// A duplicate stays locked for share, and a free key exclusively.
	checkUnique = txn.Read{Intent: txn.ForUpdate, Constraint: true, ShareIfPresent: true, Guess: txn.GuessAbsent}
	claimUnique = txn.Read{Intent: txn.ForUpdate, Constraint: true, Guess: txn.GuessAbsent}
	claim       = txn.Read{Intent: txn.ForUpdate, Constraint: true}
	guard       = txn.Read{Intent: txn.ForShare, Constraint: true}
	guardParent = txn.Read{Intent: txn.ForShare, Constraint: true, Guess: txn.GuessPresent}
)

// A Writer writes the rows of one table. It can serve many statements.
type Writer struct {
	// RowNumber, counted from 1, goes into messages about bad data.
	RowNumber int
	// KeepsNull lets Set leave NULL in any column, for a row that a BEFORE trigger has yet to see.
	KeepsNull bool

	stmt  *session.Statement
	table *catalog.Table
	rules *plan.Rules
	txn   txn.Txn
	env   expr.Env
	// decoder reads rows for the statement, which has no use for the columns at
	// unread, and keyDecoder for foreign keys.
	decoder, keyDecoder *table.Decoder
	large, unread       []int
	writerSet           *writerSet
	usage               *usage.Table
	// router is nil unless the table has partitions.
	router *router
	// disturbed is set once a cascade of this statement has changed the table.
	disturbed bool
	// clashed is the index in which Update or InsertOrFind last met a duplicate.
	clashed *catalog.Index

	// The buffers hold nothing across a cascade, which may come back to this writer.
	rowKey, oldRowKey, key, oldKey, val []byte
	entries, oldEntries                 table.Entries
}

// New makes a writer for a table that the session has locked. unread is as in a [plan.TableRef].
func New(s *session.Statement, t *catalog.Table, rules *plan.Rules, unread []int) *Writer {
	w := &Writer{stmt: s, table: t, rules: rules, large: largeColumns(t), unread: unread, router: newRouter(t)}
	w.writerSet, w.usage = &writerSet{root: w}, s.Tables.Usage(t.Whole())
	return w
}

// Begin directs the writes of one statement, or one batch of DDL, to t.
func (w *Writer) Begin(t txn.Txn) {
	w.txn, w.RowNumber, w.disturbed = t, 1, false
	w.stmt.Log.BeginRows()
	w.env.Scratch.Clear()
	w.stmt.AttachEnv(&w.env)
}

// Insert adds a complete row, or fails with error 1062.
func (w *Writer) Insert(row []value.Value) error {
	index, _, err := w.claimKeys(row, checkUnique)
	if err != nil {
		return err
	}
	if index != nil {
		return DuplicateError(w.table, index, row)
	}
	return w.add(row)
}

// InsertOrFind adds a complete row, unless it shares a unique key with another:
// then it locks the first such row and reads it into existing.
func (w *Writer) InsertOrFind(row, existing []value.Value) (found bool, err error) {
	index, stored, err := w.claimKeys(row, claimUnique)
	if err != nil {
		return false, err
	}
	if index == nil {
		return false, w.add(row)
	}
	w.clashed = index
	if index != w.table.Indexes[0] {
		if w.rowKey, err = table.AppendRowKeyOfEntry(w.rowKey[:0], w.table, w.key, stored); err != nil {
			return false, err
		}
		if stored, err = w.txn.GetLocked(w.rowKey, claim); err != nil {
			return false, err
		}
	}
	return true, w.decode(w.statementDecoder(), w.rowKey, stored, existing)
}

// Clashed returns the index in which InsertOrFind last found a row.
func (w *Writer) Clashed() *catalog.Index { return w.clashed }

// claimKeys locks row's unique keys in turn, and stops at one that is taken.
// It leaves the row's key in w.rowKey, and a taken secondary key in w.key.
func (w *Writer) claimKeys(row []value.Value, read txn.Read) (taken *catalog.Index, stored []byte, err error) {
	if w.router != nil {
		if err := w.enterNew(row); err != nil {
			return nil, nil, err
		}
	}
	w.rowKey = table.AppendRowKey(w.rowKey[:0], w.table, row)
	if !w.table.HasRowID() {
		stored, err = w.txn.GetLocked(w.rowKey, read)
	} else {
		err = w.txn.Lock(w.rowKey, claim) // a hidden row id is never handed out twice
	}
	if err != nil || stored != nil {
		return w.table.Indexes[0], stored, err
	}
	for _, index := range w.table.Indexes[1:] {
		if !index.Unique {
			continue
		}
		if stored, err = w.claimEntry(index, row, read); err != nil || stored != nil {
			return index, stored, err
		}
	}
	return nil, nil, nil
}

func (w *Writer) claimEntry(index *catalog.Index, row []value.Value, read txn.Read) (stored []byte, err error) {
	if index.Kind != catalog.OrderedIndex {
		return w.claimEntries(index, row, read)
	}
	var unique bool
	w.key, unique = table.AppendIndexKey(w.key[:0], w.table, index, row, w.rowKey)
	if !unique {
		return nil, nil
	}
	return w.txn.GetLocked(w.key, read)
}

// add writes a row whose keys claimKeys found free.
func (w *Writer) add(row []value.Value) error {
	if err := w.record(nil, row); err != nil {
		return err
	}
	w.stmt.Meter.Changed(w.usage, usage.Inserts)
	if err := w.putRow(nil, row); err != nil {
		return err
	}
	for _, index := range w.table.Indexes[1:] {
		if err := w.addEntry(index, row); err != nil {
			return err
		}
	}
	return w.checkParents(nil, row)
}

func (w *Writer) addEntry(index *catalog.Index, row []value.Value) error {
	if index.Kind != catalog.OrderedIndex {
		return w.changeEntries(index, nil, row)
	}
	w.key, _ = table.AppendIndexKey(w.key[:0], w.table, index, row, w.rowKey)
	return w.putEntry(index, row)
}

// Update replaces a row that the transaction has locked with a complete row.
func (w *Writer) Update(old, row []value.Value) error {
	if w.router != nil {
		if moved, err := w.updateAcross(old, row); moved || err != nil {
			return err
		}
	}
	if err := w.record(old, row); err != nil {
		return err
	}
	w.oldRowKey = table.AppendRowKey(w.oldRowKey[:0], w.table, old)
	w.rowKey = append(w.rowKey[:0], w.oldRowKey...)
	rekeyed := partsDiffer(w.table.Indexes[0], old, row)
	if rekeyed {
		if err := w.moveRow(row); err != nil {
			return err
		}
	}
	w.stmt.Meter.Changed(w.usage, usage.Updates)
	if err := w.putRow(old, row); err != nil {
		return err
	}
	for _, index := range w.table.Indexes[1:] {
		if rekeyed || partsDiffer(index, old, row) {
			if err := w.moveEntry(index, old, row); err != nil {
				return err
			}
		}
	}
	if err := w.followChildren(old, row); err != nil {
		return err
	}
	if rekeyed {
		old = nil // to InnoDB a row that moves is a new one
	}
	return w.checkParents(old, row)
}

// moveRow claims row's new key and frees its old one, if they differ by more than collation ignores.
func (w *Writer) moveRow(row []value.Value) error {
	w.rowKey = table.AppendRowKey(w.rowKey[:0], w.table, row)
	if bytes.Equal(w.rowKey, w.oldRowKey) {
		return nil
	}
	if err := w.claimFree(w.rowKey, w.table.Indexes[0], row); err != nil {
		return err
	}
	return w.deleteRow()
}

func (w *Writer) moveEntry(index *catalog.Index, old, row []value.Value) error {
	if index.Kind != catalog.OrderedIndex {
		return w.changeEntries(index, old, row)
	}
	var unique bool
	w.key, unique = table.AppendIndexKey(w.key[:0], w.table, index, row, w.rowKey)
	if err := w.deleteEntry(index, old); err != nil {
		return err
	}
	if unique {
		if err := w.claimFree(w.key, index, row); err != nil {
			return err
		}
	}
	return w.putEntry(index, row)
}

func (w *Writer) claimFree(key []byte, index *catalog.Index, row []value.Value) error {
	stored, err := w.txn.GetLocked(key, checkUnique)
	if err == nil && stored != nil {
		w.clashed = index
		return DuplicateError(w.table, index, row)
	}
	return err
}

// Delete removes a row that the transaction has locked.
func (w *Writer) Delete(old []value.Value) error {
	if w.router != nil {
		if err := w.enterStored(old); err != nil {
			return err
		}
	}
	if err := w.record(old, nil); err != nil {
		return err
	}
	w.oldRowKey = table.AppendRowKey(w.oldRowKey[:0], w.table, old)
	if err := w.deleteRow(); err != nil {
		return err
	}
	if err := w.writeLargeValues(old, nil); err != nil {
		return err
	}
	w.txn.AddChangedRows(1)
	w.stmt.Meter.Changed(w.usage, usage.Deletes)
	for _, index := range w.table.Indexes[1:] {
		if err := w.deleteEntry(index, old); err != nil {
			return err
		}
	}
	return w.followChildren(old, nil)
}

// Disturbed reports whether a cascade of this statement has changed the table,
// so that a row which the statement read may have changed or gone.
func (w *Writer) Disturbed() bool { return w.disturbed || w.stmt.Programs.Disturbed() }

// Reread replaces a locked row with what the statement has made of it so far.
func (w *Writer) Reread(row []value.Value) (exists bool, err error) {
	if w.router != nil {
		if err := w.enter(row); err != nil {
			return false, err
		}
	}
	w.rowKey = table.AppendRowKey(w.rowKey[:0], w.table, row)
	return w.lockRow(w.statementDecoder(), w.rowKey, claim, row)
}

func (w *Writer) lockRow(
	decoder *table.Decoder, key []byte, read txn.Read, row []value.Value,
) (exists bool, err error) {
	stored, err := w.txn.GetLocked(key, read)
	if err != nil || stored == nil {
		return false, err
	}
	return true, w.decode(decoder, key, stored, row)
}

func (w *Writer) putRow(old, row []value.Value) error {
	w.val = table.AppendRowValue(w.val[:0], w.table, row)
	if err := w.set(w.table.Indexes[0], w.rowKey, w.val, row); err != nil {
		return err
	}
	if err := w.writeLargeValues(old, row); err != nil {
		return err
	}
	w.txn.AddChangedRows(1)
	return w.noteChange(w.rowKey)
}

func (w *Writer) deleteRow() error {
	if err := w.set(w.table.Indexes[0], w.oldRowKey, nil, nil); err != nil {
		return err
	}
	return w.noteChange(w.oldRowKey)
}

// noteChange tells DDL that is reading the table without a lock which rows it must read again.
func (w *Writer) noteChange(rowKey []byte) error {
	if w.table.ChangeLog == 0 {
		return nil
	}
	return w.txn.Put(table.AppendChangeKey(nil, w.table, rowKey), table.AppendChangeValue(nil, w.txn.StartTS()))
}

// putEntry writes row's entry under w.key.
func (w *Writer) putEntry(index *catalog.Index, row []value.Value) error {
	w.val = table.AppendIndexValue(w.val[:0], w.table, index, row, w.rowKey)
	return w.set(index, w.key, w.val, row)
}

// deleteEntry locks a unique value that it frees, so that whoever wants it waits for our outcome.
func (w *Writer) deleteEntry(index *catalog.Index, old []value.Value) error {
	if index.Kind != catalog.OrderedIndex {
		return w.changeEntries(index, old, nil)
	}
	var unique bool
	w.oldKey, unique = table.AppendIndexKey(w.oldKey[:0], w.table, index, old, w.oldRowKey)
	if unique {
		if err := w.txn.Lock(w.oldKey, claim); err != nil {
			return err
		}
	}
	return w.set(index, w.oldKey, nil, nil)
}

// set writes a key of an index for row, or deletes it if val and row are nil.
func (w *Writer) set(index *catalog.Index, key, val []byte, row []value.Value) error {
	if index.Unique || index == w.table.Indexes[0] {
		if err := w.stmt.Tx.NoteWrite(w.table, index, key, row); err != nil {
			return err
		}
	}
	if val == nil {
		return w.txn.Delete(key)
	}
	return w.txn.Put(key, val)
}

func (w *Writer) statementDecoder() *table.Decoder {
	if w.decoder == nil {
		w.decoder = w.newDecoder(w.unread)
	}
	return w.decoder
}

func (w *Writer) decode(decoder *table.Decoder, key, stored []byte, row []value.Value) error {
	if table.HasLargeValues(stored) {
		stored = bytes.Clone(stored) // to fetch one may reuse its memory
	}
	err := decoder.Decode(key, stored, w.env.Zone, row)
	w.env.Slots = row
	for _, column := range w.rules.OnRead {
		if err == nil {
			row[column.Column], err = column.Value.Eval(&w.env)
		}
	}
	return err
}

func partsDiffer(index *catalog.Index, a, b []value.Value) bool {
	return slices.ContainsFunc(index.Parts, func(p catalog.IndexPart) bool {
		return !value.Identical(a[p.Column], b[p.Column])
	})
}

// DuplicateError is error 1062 for row's values in an index.
func DuplicateError(t *catalog.Table, index *catalog.Index, row []value.Value) error {
	parts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		parts[i] = printable(row[part.Column], part.Prefix)
	}
	return sqlerr.DuplicateEntry.New(strings.Join(parts, "-"), t.Name+"."+index.Name)
}
