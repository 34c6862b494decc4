package txn

import (
	"bytes"
	"errors"
	"slices"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// A readSet is what an optimistic transaction must find unchanged at its commit,
// besides the keys that it writes.
type readSet struct {
	// intents is what statements would have locked. Undoing a statement drops its share.
	intents []intent
	// marked is how many of them a rollback may return to.
	marked int
	// reads is everything read at Serializable. The client has seen it, so it stays.
	reads span.Set
}

// An intent is a key, or if end is set a span, to lock and check at the commit.
type intent struct {
	key, end []byte
	mode     Intent
	// guard marks a constraint's read, which matters only if something is written.
	guard bool
	// kept marks a locking read that has returned its rows. As with a real lock,
	// rolling back to a savepoint does not drop it.
	kept bool
}

func (r *readSet) keepFrom(length int) {
	for i := length; i < len(r.intents); i++ {
		r.intents[i].kept = !r.intents[i].guard
	}
}

func (r *readSet) truncate(length int) {
	kept := slices.DeleteFunc(r.intents[length:], func(in intent) bool { return !in.kept })
	r.intents = r.intents[:length+len(kept)]
	r.marked = len(r.intents)
}

// forgetWritten drops a late intent on a key that is being written, which gets it the same lock and
// check, and is undone with it. So a large change needs no memory for the rows that it has read.
func (r *readSet) forgetWritten(key []byte) {
	const lookBack = 64 // a row has no more unique keys
	for i := len(r.intents) - 1; i >= max(r.marked, len(r.intents)-lookBack); i-- {
		if in := &r.intents[i]; in.end == nil && bytes.Equal(in.key, key) {
			r.intents = slices.Delete(r.intents, i, i+1)
			return
		}
	}
}

// hasLockingReads reports whether a commit that writes nothing still has something to check.
func (r *readSet) hasLockingReads() bool {
	return slices.ContainsFunc(r.intents, func(in intent) bool { return !in.guard })
}

// noteKey stands in for a lock.
func (t *transaction) noteKey(key []byte, read Read) {
	serializable := t.opts.Isolation == Serializable
	if serializable || read.Constraint {
		t.guardKey(key)
	}
	if !read.Constraint {
		t.readSet.intents = append(t.readSet.intents, intent{key: bytes.Clone(key), mode: read.Intent})
	}
}

func (t *transaction) guardKey(key []byte) {
	if t.opts.Isolation == Serializable {
		t.readSet.reads.Add(span.Span{Start: key, End: span.After(key)})
		return
	}
	t.readSet.intents = append(t.readSet.intents, intent{key: bytes.Clone(key), mode: ForShare, guard: true})
}

// noteSpan stands in for the lock on a range that was read.
func (t *transaction) noteSpan(sp span.Span, read Read) {
	serializable := t.opts.Isolation == Serializable
	if serializable {
		t.readSet.reads.Add(sp)
	}
	sp = sp.Clone()
	switch {
	case read.LocksRanges():
		t.readSet.intents = append(t.readSet.intents, intent{key: sp.Start, end: sp.End, mode: read.Intent})
	case !serializable:
		t.readSet.intents = append(t.readSet.intents, intent{key: sp.Start, end: sp.End, guard: true})
	}
}

// validate makes an optimistic transaction as safe as a pessimistic one at the end
// of its last statement: it takes the locks, and checks that it was right to do
// without them. The keys that it writes are checked as they are prewritten.
func (t *transaction) validate() error {
	intents := t.readSet.intents
	for sp := range t.readSet.reads.All() {
		intents = append(intents, intent{key: sp.Start, end: sp.End})
	}
	// Locks are taken in key order, the stronger first, so that commits seldom deadlock.
	slices.SortFunc(intents, func(a, b intent) int {
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return int(b.mode) - int(a.mode)
	})
	err := t.writes.each(func(m kv.Mutation) error {
		for ; len(intents) > 0 && bytes.Compare(intents[0].key, m.Key) < 0; intents = intents[1:] {
			if err := t.validateRead(intents[0]); err != nil {
				return err
			}
		}
		return t.deadlockAsConflict(t.lockInTable(m.Key, ForUpdate, WaitInLine), m.Key)
	})
	if err != nil {
		return err
	}
	for _, in := range intents {
		if err := t.validateRead(in); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) validateRead(in intent) error {
	store, readTS := t.store.kv, t.snapshot.Load()
	if in.end == nil {
		if err := t.lockKey(in.key, in.mode, WaitInLine); err != nil {
			return t.deadlockAsConflict(err, in.key)
		}
		return store.CheckUnchanged(in.key, readTS)
	}
	sp := span.Span{Start: in.key, End: in.end}
	err := t.client.owner.LockRange(sp, in.mode.inTable(), t.tableWait(WaitInLine))
	if err := t.afterWait(err, WaitInLine); err != nil {
		return t.deadlockAsConflict(err, in.key)
	}
	if err := t.clearSpan(sp, WaitInLine); err != nil {
		return err
	}
	return store.CheckSpanUnchanged(sp, readTS)
}

// deadlockAsConflict gives an optimistic client the one error that it expects.
func (t *transaction) deadlockAsConflict(err error, key []byte) error {
	if errors.Is(err, ErrDeadlock) {
		return &ConflictError{Key: bytes.Clone(key), StartTS: t.startTS}
	}
	return err
}
