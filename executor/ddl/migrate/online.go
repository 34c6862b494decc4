package migrate

import (
	"bytes"
	"cmp"
	"context"

	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// An online migration lets writers carry on, and never lets them near what it builds:
//
//  1. Under the exclusive lock, it gives the table a change log, in which every later
//     writer notes the keys of the rows that it changes.
//  2. With no lock, it copies a snapshot.
//  3. It takes a newer snapshot, and for each row whose note differs between the two
//     removes the entries of the old version and adds those of the new. It repeats that.
//  4. Under the exclusive lock again, it catches up one last time.
//
// After each round the new ranges match one snapshot exactly, so an entry that is
// taken when it is added is a true duplicate, and a deleted row cannot come back.
const (
	// fewChanges is a round so short that the next can be made under the lock.
	fewChanges = 500
	// maxRounds ends the catching up with writers that are as fast as it is.
	maxRounds = 10
	// maxBatchBytes bounds the writes of one transaction of a round.
	maxBatchBytes = 256 << 10
)

// changeLogSpan is the part of the change log in the range with an id. Each fragment has the notes for its own rows.
func changeLogSpan(logged *catalog.Table, id uint64) txn.Span {
	return catalog.IndexSpan(id, logged.ChangeLog)
}

func (m *Migration) dropChangeLog(change *catalog.Change) {
	for _, id := range m.changeLog.RangeIDs() {
		change.DropScratch(changeLogSpan(m.changeLog, id))
	}
}

func (m *Migration) migrateOnline() error {
	if err := m.startLogging(); err != nil {
		return err
	}
	copied, err := m.beginSideTxn()
	if err != nil {
		return err
	}
	rounds := &catchUp{migration: m, reached: copied}
	defer func() { rounds.reached.release() }()
	m.unlockTables()
	if err := m.copyRows(copied); err != nil {
		return err
	}
	for range maxRounds {
		if err := rounds.round(); err != nil {
			return err
		}
		if rounds.changes <= fewChanges {
			break
		}
	}
	if err := m.relockTables(); err != nil {
		return err
	}
	return rounds.round()
}

func (m *Migration) startLogging() error {
	logged := new(*m.from)
	logged.ChangeLog = m.editor.Services.Catalog.NewIndexID()
	return m.editor.Apply(func(change *catalog.Change) error {
		for _, id := range logged.RangeIDs() {
			change.ReserveScratch(changeLogSpan(logged, id))
		}
		change.PutTable(logged)
		m.changeLog = logged
		return nil
	})
}

// stopLogging undoes startLogging after a failure. It needs no lock, since a note does no harm.
func (m *Migration) stopLogging() {
	if m.changeLog == nil {
		return
	}
	err := m.editor.Services.Catalog.Apply(context.Background(), func(change *catalog.Change) error {
		m.dropChangeLog(change)
		change.PutTable(m.from)
		return nil
	})
	if err != nil {
		m.editor.Services.Log.Warn("could not end the change log of a failed DDL statement", "error", err)
	}
}

// A catchUp brings a migration's new ranges from one snapshot of the table to the next.
type catchUp struct {
	migration *Migration
	// reached is the snapshot that the new ranges match.
	reached *sideTxn
	// changes counts the rows that the last round found changed.
	changes int

	// batch is the open transaction of the round, or nil.
	batch     *sideTxn
	batchSize int
}

func (c *catchUp) round() error {
	next, err := c.migration.beginSideTxn()
	if err != nil {
		return err
	}
	previous := c.reached
	c.reached = next
	defer previous.release()
	defer c.dropBatch()

	// All old entries go first, since one row may have taken over another's unique value.
	// Old versions were converted before, so they have raised their warnings.
	c.migration.stmt.Eval.Quietly(func() { err = c.eachChange(previous, previous, -1, c.remove) })
	if err != nil {
		return err
	}
	if err := c.eachChange(previous, next, +1, c.add); err != nil {
		return err
	}
	return c.commitBatch()
}

// eachChange visits the entries that each row changed since previous has in version, and counts the row by delta.
func (c *catchUp) eachChange(
	previous, version *sideTxn, delta int, visit func(*catalog.Index, []byte, []byte) error,
) error {
	var rowKey []byte
	var source *catalog.Table
	c.changes = 0
	follow := func(note []byte) error {
		c.changes++
		if c.changes%checkInterval == 0 {
			if err := c.migration.checkpoint("applying changes: %d rows", c.changes); err != nil {
				return err
			}
		}
		rowKey = table.AppendRowKeyOfChange(rowKey[:0], source, note)
		stored, err := version.Get(rowKey, txn.Read{})
		if err != nil || stored == nil {
			return err
		}
		c.migration.rows += delta
		if err := c.migration.converter.convert(rowKey, stored, version.fetch); err != nil {
			return err
		}
		return c.migration.converter.eachEntry(visit)
	}
	for _, source = range c.migration.sources {
		c.migration.converter.enter(source)
		if err := eachDifference(previous, c.reached, changeLogSpan(c.migration.changeLog, source.ID), follow); err != nil {
			return err
		}
	}
	return nil
}

// eachDifference visits the keys in span that newer has with another value than older, or alone.
func eachDifference(older, newer txn.Txn, span txn.Span, visit func(key []byte) error) error {
	before, err := older.Scan(span, false, txn.Read{})
	if err != nil {
		return err
	}
	defer before.Close()
	after, err := newer.Scan(span, false, txn.Read{})
	if err != nil {
		return err
	}
	defer after.Close()
	// Notes are never deleted, so every key of before comes up in after.
	for more := before.Next(); after.Next(); {
		same := false
		if more && bytes.Equal(before.Key(), after.Key()) {
			same = bytes.Equal(before.Value(), after.Value())
			more = before.Next()
		}
		if !same {
			if err := visit(after.Key()); err != nil {
				return err
			}
		}
	}
	return cmp.Or(before.Err(), after.Err())
}

func (c *catchUp) remove(_ *catalog.Index, key, _ []byte) error {
	if err := c.makeRoom(len(key)); err != nil {
		return err
	}
	return c.batch.Delete(key)
}

func (c *catchUp) add(index *catalog.Index, key, val []byte) error {
	if err := c.makeRoom(len(key) + len(val)); err != nil {
		return err
	}
	if index.Unique {
		taken, err := c.batch.Get(key, txn.Read{Constraint: true})
		if err != nil {
			return err
		}
		if taken != nil {
			return write.DuplicateError(c.migration.to, index, c.migration.converter.row)
		}
	}
	return c.batch.Put(key, val)
}

// makeRoom sees that a batch is open and has room for size bytes. Nobody else writes its keys, so it takes no locks.
func (c *catchUp) makeRoom(size int) (err error) {
	c.batchSize += size
	if c.batchSize > maxBatchBytes {
		c.batchSize, err = size, c.commitBatch()
	}
	if c.batch == nil && err == nil {
		c.batch, err = c.migration.beginSideTxn()
	}
	return err
}

func (c *catchUp) commitBatch() error {
	if c.batch == nil {
		return nil
	}
	defer c.dropBatch()
	return c.batch.Commit(c.migration.stmt.Context(), txn.Protocols{OnePhase: true})
}

func (c *catchUp) dropBatch() {
	if c.batch != nil {
		c.batch.release()
		c.batch = nil
	}
}
