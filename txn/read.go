package txn

import (
	"errors"

	"github.com/percolite/percolite/kv"
)

// What a read sees of other transactions, and what protects it:
//
//	                    pessimistic                     optimistic
//	plain               snapshot                        snapshot
//	GetLocked, Search   newest commit, under a lock     snapshot; noted
//	SkipLocked          statement's view; Lock checks   snapshot; Lock notes the key
//	Constraint          newest commit                   snapshot; guarded
//	at Serializable     newest commit, under a lock     snapshot; guarded

// LocksRanges reports whether r is a locking read that keeps what it has passed.
func (r Read) LocksRanges() bool { return r.Intent != Plain && r.Wait != SkipLocked && !r.Constraint }

// locksReads reports whether read must lock what it reads, and then see the newest commit.
func (t *transaction) locksReads(read Read) bool {
	return t.opts.Isolation == Serializable && !t.opts.Optimistic && read.Wait != SkipLocked
}

// guardsReads reports whether the commit must check that what read saw is unchanged.
func (t *transaction) guardsReads(read Read) bool {
	return t.opts.Optimistic && (t.opts.Isolation == Serializable || read.Constraint)
}

// timestampFor returns the timestamp of a read that takes no lock.
func (t *transaction) timestampFor(read Read) uint64 {
	if (read.Constraint || read.LocksRanges()) && t.pessimistic() {
		return kv.Latest
	}
	return t.ReadTS(read.Intent)
}

// visibleWrites returns how many of the buffer's writes read sees.
func (t *transaction) visibleWrites(read Read) int {
	if read.Constraint {
		return t.writes.len()
	}
	return t.statement.writes
}

func (t *transaction) Get(key []byte, read Read) ([]byte, error) {
	if err := t.usable(); err != nil {
		return nil, err
	}
	if t.locksReads(read) {
		return t.GetLocked(key, read)
	}
	ts := t.timestampFor(read)
	if value, written, err := t.writes.get(key, t.visibleWrites(read)); written || err != nil {
		return value, err
	}
	if t.guardsReads(read) {
		t.guardKey(key)
	}
	v, err := t.getCommitted(key, ts)
	return v.Value, err
}

func (t *transaction) getCommitted(key []byte, ts uint64) (kv.Version, error) {
	if lock, ok := t.store.kv.LockOn(key); ok {
		if err := t.store.resolveForRead([]kv.Lock{lock}, ts); err != nil {
			return kv.Version{}, err
		}
	}
	t.values[0], t.values[1] = t.values[1], t.values[0]
	v, err := t.store.kv.Get(key, ts, t.values[0][:0])
	if err == nil {
		err = t.usable() // an abort may have cost the transaction its lock on key
	}
	if err != nil {
		return kv.Version{}, err
	}
	if v.Value != nil {
		t.values[0] = v.Value
	}
	t.client.saw(v.CommitTS)
	return v, nil
}

func (t *transaction) GetLocked(key []byte, read Read) ([]byte, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	// A key in the buffer was locked when it was written, or will be at the commit.
	if value, written, err := t.writes.get(key, t.visibleWrites(read)); written || err != nil {
		t.unused = 0
		return value, err
	}
	switch {
	case t.opts.Optimistic:
		t.noteKey(key, read)
		v, err := t.getCommitted(key, t.snapshot.Load())
		return v.Value, err
	case read.ShareIfPresent:
		return t.lockForInsert(key, read.Wait)
	}
	if err := t.lockFound(key, read); err != nil {
		return nil, err
	}
	v, err := t.getCommitted(key, kv.Latest)
	if v.Value == nil && !read.Constraint {
		t.Unlock(key)
	}
	return v.Value, err
}

// getNewest returns what read sees of a key that is locked.
func (t *transaction) getNewest(key []byte, read Read) ([]byte, error) {
	if value, written, err := t.writes.get(key, t.visibleWrites(read)); written || err != nil {
		return value, err
	}
	v, err := t.getCommitted(key, kv.Latest)
	return v.Value, err
}

func (t *transaction) lockAndGet(key []byte, intent Intent, wait Wait) ([]byte, error) {
	if err := t.lockKey(key, intent, wait); err != nil {
		return nil, err
	}
	v, err := t.getCommitted(key, kv.Latest)
	return v.Value, err
}

func (t *transaction) Overtaken(key []byte) (bool, error) {
	snapshot := t.snapshot.Load()
	if snapshot == 0 {
		return false, nil
	}
	err := t.store.kv.CheckUnchanged(key, snapshot)
	if _, changed := errors.AsType[*kv.ConflictError](err); changed {
		return true, nil
	}
	return false, err
}

func (t *transaction) Wrote(key []byte) (bool, error) {
	_, written, err := t.writes.get(key, t.visibleWrites(Read{}))
	return written, err
}
