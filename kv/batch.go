package kv

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/s2"

	"github.com/percolite/percolite/kv/invariants"
)

// A Mutation is one write of a transaction. A nil Value deletes the key.
type Mutation struct{ Key, Value []byte }

// A batch is the changes of one action. It applies them to Pebble atomically, and
// then to everything in memory that mirrors Pebble.
type batch struct {
	store       *Store
	pebble      *pebble.Batch
	key, record []byte // scratch space
	err         error

	versions []newVersion
	locked   []Lock
	unlocked [][]byte
}

// A newVersion is a write record in a batch. Its value is nil if it is not at hand.
type newVersion struct {
	Mutation
	commitTS uint64
	deleted  bool
	// wanted puts it in the cache even if its key has not been read.
	wanted bool
}

func (s *Store) newBatch() *batch {
	b, ok := s.batches.Get().(*batch)
	if !ok {
		b = &batch{store: s}
	}
	b.pebble = s.db.NewBatch()
	return b
}

func (b *batch) close() {
	_ = b.pebble.Close() // fails only for a batch that is closed twice
	clear(b.versions)
	clear(b.locked)
	clear(b.unlocked)
	b.versions, b.locked, b.unlocked, b.err = b.versions[:0], b.locked[:0], b.unlocked[:0], nil
	b.store.batches.Put(b)
}

func (b *batch) set(c column, key []byte, ts uint64, value []byte) {
	b.key = c.appendKey(b.key[:0], key, ts)
	b.note(b.pebble.Set(b.key, value, nil))
}

func (b *batch) delete(c column, key []byte, ts uint64) {
	b.key = c.appendKey(b.key[:0], key, ts)
	b.note(b.pebble.Delete(b.key, nil))
}

func (b *batch) note(err error) {
	if err != nil {
		b.err = errors.Join(b.err, err)
	}
}

// putData stores m's value in the data column, unless it is short enough for the
// record that points to it. It returns what that record must say.
func (b *batch) putData(m Mutation, startTS uint64) (op, []byte) {
	op, value, data := b.store.recordOf(m)
	if op.hasData() {
		b.set(dataColumn, m.Key, startTS, data)
	}
	return op, value
}

// leastCompressed is the size from which a value is compressed once and for all. The log
// and the memtable then take less, and no compaction has to compress it again.
const leastCompressed = 16 << 10

// recordOf returns what the lock and write records of m say, and what the data column gets.
func (s *Store) recordOf(m Mutation) (_ op, short, data []byte) {
	switch {
	case m.Value == nil:
		return opDelete, nil, nil
	case len(m.Value) <= s.opts.MaxShortValue:
		return opPutHere, m.Value, nil
	case len(m.Value) >= leastCompressed:
		if compressed := s2.Encode(nil, m.Value); len(compressed) < len(m.Value)*7/8 {
			return opPutCompressed, nil, compressed
		}
	}
	return opPut, nil, m.Value
}

// putLock writes a lock. The mirror keeps lock's memory.
func (b *batch) putLock(lock Lock, record lockRecord) {
	record.LockInfo = *lock.LockInfo
	b.record = record.append(b.record[:0])
	b.set(lockColumn, lock.Key, 0, b.record)
	b.locked = append(b.locked, lock)
}

func (b *batch) deleteLock(key []byte) {
	b.delete(lockColumn, key, 0)
	b.unlocked = append(b.unlocked, key)
}

// putWrite writes a write record. If m has the value, it goes to the cache too.
func (b *batch) putWrite(m Mutation, w writeRecord) {
	if invariants.Enabled {
		checkWrite(m.Key, w)
	}
	b.record = w.append(b.record[:0])
	b.set(writeColumn, m.Key, w.commitTS, b.record)
	b.versions = append(b.versions, newVersion{Mutation: m, commitTS: w.commitTS, deleted: w.op == opDelete})
}

func (b *batch) putRollback(key []byte, startTS uint64) {
	raise(&b.store.newestRollback, startTS)
	b.set(rollbackColumn, key, startTS, nil)
}

// apply makes the batch readable and puts it in the log, with no promise of a sync.
func (b *batch) apply() error { return b.applyWith(b.store.db.Apply, pebble.NoSync) }

// applyDurably also waits for the sync.
func (b *batch) applyDurably() error {
	if err := b.startSync(); err != nil {
		return err
	}
	return b.awaitSync()
}

// startSync applies the batch and asks for a sync, which it shares with the batches
// around it. If it succeeds, awaitSync must follow.
func (b *batch) startSync() error { return b.applyWith(b.store.db.ApplyNoSyncWait, pebble.Sync) }

func (b *batch) awaitSync() error {
	if err := b.pebble.SyncWait(); err != nil {
		b.store.fail(err)
	}
	return b.store.Err()
}

func (b *batch) applyWith(apply func(*pebble.Batch, *pebble.WriteOptions) error, opts *pebble.WriteOptions) error {
	s := b.store
	if b.err != nil || b.pebble.Empty() {
		return b.err
	}
	if s.hasFailed() {
		return s.Err()
	}
	s.throttle()
	if err := apply(b.pebble, opts); err != nil {
		s.fail(err)
		return s.Err()
	}
	// The mirror comes last: whoever finds a lock gone must find the version that replaced it.
	s.cursors.expire()
	for _, v := range b.versions {
		s.cache.update(v)
		s.ranges.update(v)
	}
	s.dead.revive(b.versions)
	s.watches.noteWrites(b.versions)
	s.locks.update(b.locked, b.unlocked)
	return nil
}
