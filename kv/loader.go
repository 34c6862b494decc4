package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/percolite/percolite/kv/span"
)

const (
	// loadedTS is the timestamp of loaded entries. It is below every transaction's,
	// so every snapshot sees them and any commit supersedes them.
	loadedTS = 1
	// A load's first bytes go through the log, which is cheaper for a small one.
	loadBatchSize = 256 << 10
)

// A Loader fills an unused span outside any transaction. It writes sorted tables
// that Pebble takes as they are, past the log and the memtable. It belongs to one goroutine.
type Loader struct {
	// Transient says that a crash may lose the entries, so a small load is not synced.
	Transient bool

	store *Store
	span  span.Span
	head  *batch // nil once the load has ended
	table *sstable.Writer
	path  string

	last, key, record []byte
}

// NewLoader returns a loader for sp.
func (s *Store) NewLoader(sp span.Span) *Loader {
	return &Loader{store: s, span: sp.Clone(), head: s.newBatch()}
}

// Add adds an entry, whose key must be above the last.
func (l *Loader) Add(key, value []byte) error {
	if !l.span.Contains(key) || bytes.Compare(key, l.last) <= 0 || len(value) == 0 {
		return fmt.Errorf("cannot load key %x: it is out of order or of range, or has no value", key)
	}
	if err := l.store.CheckSpace(int64(len(key) + len(value))); err != nil {
		return err
	}
	l.last = append(l.last[:0], key...)
	l.record = writeRecord{opPutHere, loadedTS, loadedTS, value}.append(l.record[:0])
	if l.head.pebble.Len() < loadBatchSize {
		l.head.set(writeColumn, key, loadedTS, l.record)
		return nil
	}
	if l.table == nil {
		table, path, err := l.store.stageTable()
		if err != nil {
			return err
		}
		l.table, l.path = table, path
	}
	l.key = writeColumn.appendKey(l.key[:0], key, loadedTS)
	if err := l.table.Set(l.key, l.record); err != nil {
		return err
	}
	if l.table.Raw().EstimatedSize() >= stagedTableSize {
		return l.ingestTable()
	}
	return nil
}

func (l *Loader) ingestTable() error {
	table := l.table
	l.table = nil
	err := table.Close()
	if err == nil {
		l.store.unversioned.RLock()
		err = l.store.db.Ingest(context.Background(), []string{l.path})
		l.store.unversioned.RUnlock()
	}
	if err != nil {
		return errors.Join(err, l.store.opts.FS.Remove(l.path))
	}
	return nil
}

// Finish makes the entries durable and visible.
func (l *Loader) Finish() error {
	defer l.Abort()
	if l.table != nil {
		if err := l.ingestTable(); err != nil {
			return err
		}
	}
	if l.last == nil {
		return nil
	}
	apply := l.head.applyDurably
	if l.Transient {
		apply = l.head.apply
	}
	l.store.unversioned.RLock()
	err := apply()
	l.store.unversioned.RUnlock()
	// Memory may know the span as empty, and could learn so again until that write.
	l.store.cache.forgetAbsent()
	l.store.forgetSpan(l.span)
	return err
}

// Abort ends the load, which may leave some entries behind. After Finish it does nothing.
func (l *Loader) Abort() {
	if l.table != nil {
		// The table is unwanted, and one that cannot be removed now goes at the next start.
		_ = l.table.Close()
		_ = l.store.opts.FS.Remove(l.path)
		l.table = nil
	}
	if l.head != nil {
		l.head.close()
		l.head = nil
	}
}
