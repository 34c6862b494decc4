package kv

import (
	"context"
	"errors"
	"slices"
	"sync"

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
// A BulkCommit is not repeated. Its parts may be written at once, and the rest
// belongs to one goroutine. Close must end it.
type BulkCommit struct {
	// Journal may be set before Commit.
	Journal JournalEntry

	store                  *Store
	startTS, readTS, stamp uint64

	mu    sync.Mutex // guards the rest while parts are written
	parts []*BulkPart
	// spans holds the keys of the groups that have ended.
	spans span.Set
}

// A BulkPart writes the records of a span that no other part overlaps.
type BulkPart struct {
	commit       *BulkCommit
	data, writes tableSeries
	group        span.Span
	key, record  []byte
	pacer        Pacer
}

// NewBulkCommit must follow the transaction's last lock. readTS is as in a PrewriteRequest.
func (s *Store) NewBulkCommit(startTS, readTS uint64) (*BulkCommit, error) {
	stamp, err := s.Timestamp()
	if err != nil {
		return nil, err
	}
	return &BulkCommit{store: s, startTS: startTS, readTS: readTS, stamp: stamp}, nil
}

// NewPart begins a part, which must be finished before the commit is.
func (b *BulkCommit) NewPart() *BulkPart {
	p := &BulkPart{commit: b, data: tableSeries{store: b.store}, writes: tableSeries{store: b.store}}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.parts = append(b.parts, p)
	return p
}

// Add adds the next mutation in key order, with the checks of Prewrite.
func (p *BulkPart) Add(m Mutation) error {
	b := p.commit
	p.pacer.Step(b.store)
	if err := b.store.checkWritable(m.Key, b.readTS); err != nil {
		return err
	}
	if len(p.group.Start) == 0 {
		p.group.Start = append(p.group.Start, m.Key...)
	}
	p.group.End = append(append(p.group.End[:0], m.Key...), 0)
	op, value, data := b.store.recordOf(m)
	if op.hasData() {
		p.key = dataColumn.appendKey(p.key[:0], m.Key, b.startTS)
		if err := p.data.add(p.key, data); err != nil {
			return err
		}
	}
	p.key = writeColumn.appendKey(p.key[:0], m.Key, b.stamp)
	p.record = writeRecord{op, b.startTS, b.stamp, value}.append(p.record[:0])
	return p.writes.add(p.key, p.record)
}

// leastGroupTable is the size from which a table ends with its group.
const leastGroupTable = 1 << 20

// EndGroup says that the next key lies far from the last, as in another index.
// The keys between then stay in the caches, and out of the compactions that follow.
func (p *BulkPart) EndGroup() error {
	p.commit.mu.Lock()
	p.commit.spans.Add(p.group)
	p.commit.mu.Unlock()
	p.group = span.Span{}
	return errors.Join(p.data.endTableOver(leastGroupTable), p.writes.endTableOver(leastGroupTable))
}

// Finish completes the part's tables.
func (p *BulkPart) Finish() error {
	return errors.Join(p.EndGroup(), p.data.endTableOver(0), p.writes.endTableOver(0))
}

// Finish waits until all that the transaction can have read is durable:
// the tables pass the log by, and so are not ordered after it.
func (b *BulkCommit) Finish() error { return b.store.AwaitWatermark(b.stamp) }

// Commit follows Finish, and returns once the commit is durable and the watermark has reached it.
func (b *BulkCommit) Commit() (commitTS uint64, err error) {
	s := b.store
	defer s.resuming.Go(s.cache.suspend(&b.spans))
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
	// The stamp's sync has made the journal's chunks durable.
	paths, err := s.stageJournal(b.Journal, commitTS)
	if err != nil {
		return 0, err
	}
	for _, p := range b.parts {
		paths = slices.Concat(paths, p.data.paths, p.writes.paths)
	}
	if err := s.db.Ingest(context.Background(), paths); err != nil {
		s.fail(err) // the manifest may or may not have the tables
	}
	if s.hasFailed() {
		return 0, s.Err()
	}
	b.parts = nil
	s.backlog.unknown.Store(true)
	s.cursors.expire()
	for sp := range b.spans.All() {
		s.forgetSpan(sp)
	}
	return commitTS, nil
}

// Close removes the tables, unless Pebble has taken them.
func (b *BulkCommit) Close() {
	for _, p := range b.parts {
		p.data.discard()
		p.writes.discard()
	}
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
