package kv

import (
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/percolite/percolite/kv/span"
)

// A BulkCommit is a one-phase commit of any size. It writes its records into sorted
// tables, and Pebble ingests them all in one atomic and durable step, which decides.
//
// Writing them takes too long for a commit timestamp to be pending meanwhile. So they
// carry an earlier timestamp, a stamp, and the store remembers what that stands for:
// see stamps.go. Until Commit, nothing of the transaction can outlast a crash.
//
// A BulkCommit belongs to one goroutine, and is not repeated. Close must end it.
type BulkCommit struct {
	store                  *Store
	startTS, readTS, stamp uint64

	data, writes tableSeries
	// spans holds the keys of the groups that have ended, and group those of the present one.
	spans       span.Set
	group       span.Span
	key, record []byte
}

// NewBulkCommit must follow the transaction's last lock. readTS is as in a PrewriteRequest.
func (s *Store) NewBulkCommit(startTS, readTS uint64) (*BulkCommit, error) {
	stamp, err := s.Timestamp()
	if err != nil {
		return nil, err
	}
	b := &BulkCommit{store: s, startTS: startTS, readTS: readTS, stamp: stamp}
	b.data.store, b.writes.store = s, s
	return b, nil
}

// Add adds the next mutation in key order, with the checks of Prewrite.
func (b *BulkCommit) Add(m Mutation) error {
	if err := b.store.checkWritable(m.Key, b.readTS); err != nil {
		return err
	}
	if len(b.group.Start) == 0 {
		b.group.Start = append(b.group.Start, m.Key...)
	}
	b.group.End = append(append(b.group.End[:0], m.Key...), 0)
	op, value, data := b.store.recordOf(m)
	if op.hasData() {
		b.key = dataColumn.appendKey(b.key[:0], m.Key, b.startTS)
		if err := b.data.add(b.key, data); err != nil {
			return err
		}
	}
	b.key = writeColumn.appendKey(b.key[:0], m.Key, b.stamp)
	b.record = writeRecord{op, b.startTS, b.stamp, value}.append(b.record[:0])
	return b.writes.add(b.key, b.record)
}

// leastGroupTable is the size from which a table ends with its group.
const leastGroupTable = 1 << 20

// EndGroup says that the next key lies far from the last, as in another index.
// The keys between then stay in the caches, and out of the compactions that follow.
func (b *BulkCommit) EndGroup() error {
	b.spans.Add(b.group)
	b.group = span.Span{}
	return errors.Join(b.data.endTableOver(leastGroupTable), b.writes.endTableOver(leastGroupTable))
}

// Finish completes the tables, and waits until all that the transaction can have
// read is durable: the tables pass the log by, and so are not ordered after it.
func (b *BulkCommit) Finish() error {
	if err := errors.Join(b.EndGroup(), b.data.endTableOver(0), b.writes.endTableOver(0)); err != nil {
		return err
	}
	return b.store.AwaitWatermark(b.stamp)
}

// Commit follows Finish, and returns once the commit is durable and the watermark has reached it.
func (b *BulkCommit) Commit() (commitTS uint64, err error) {
	s := b.store
	defer s.cache.suspend(&b.spans)()
	// A backup could not cut a stamp out of its copy, so it has all of the commit or none.
	s.unversioned.RLock()
	defer s.unversioned.RUnlock()
	if commitTS, err = b.ingest(); err != nil {
		return 0, err
	}
	return commitTS, s.AwaitWatermark(commitTS)
}

func (b *BulkCommit) ingest() (commitTS uint64, err error) {
	s := b.store
	if commitTS, err = s.BeginCommit(); err != nil {
		return 0, err
	}
	defer s.FinishCommit(commitTS)
	if err := s.addStamp(b.stamp, commitTS); err != nil {
		return 0, err
	}
	paths := append(b.data.paths, b.writes.paths...)
	if err := s.db.Ingest(context.Background(), paths); err != nil {
		s.fail(err) // the manifest may or may not have the tables
	}
	if s.hasFailed() {
		return 0, s.Err()
	}
	b.data.paths, b.writes.paths = nil, nil
	s.backlog.unknown.Store(true)
	s.cursors.expire()
	for sp := range b.spans.All() {
		s.forgetSpan(sp)
	}
	return commitTS, nil
}

// Close removes the tables, unless Pebble has taken them.
func (b *BulkCommit) Close() {
	b.data.discard()
	b.writes.discard()
}

// A tableSeries writes sorted records into as many staged tables as they fill.
type tableSeries struct {
	store *Store
	table *sstable.Writer
	paths []string
}

func (t *tableSeries) add(key, value []byte) error {
	if t.table == nil {
		table, path, err := t.store.stageTable()
		if err != nil {
			return err
		}
		t.table, t.paths = table, append(t.paths, path)
	}
	if err := t.table.Set(key, value); err != nil {
		return err
	}
	return t.endTableOver(stagedTableSize)
}

func (t *tableSeries) endTableOver(size uint64) error {
	table := t.table
	if table == nil || table.Raw().EstimatedSize() < size {
		return nil
	}
	t.table = nil
	return table.Close()
}

// discard ignores failures, since the next start removes what is left.
func (t *tableSeries) discard() {
	_ = t.endTableOver(0)
	for _, path := range t.paths {
		_ = t.store.opts.FS.Remove(path)
	}
	t.paths = nil
}
