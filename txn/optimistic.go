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
	// bytes is about what those take. spilled has the earlier ones.
	bytes   int64
	spilled spilledIntents
}

func (r *readSet) len() int { return r.spilled.count + len(r.intents) }

// position returns where the intent with this number is in memory, or else where the first is.
func (r *readSet) position(number int) int { return max(number-r.spilled.count, 0) }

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
	for i := r.position(length); i < len(r.intents); i++ {
		r.intents[i].kept = !r.intents[i].guard
	}
}

func (r *readSet) truncate(length int) {
	length = r.position(length)
	kept := slices.DeleteFunc(r.intents[length:], func(in intent) bool { return !in.kept })
	r.intents = r.intents[:length+len(kept)]
	r.marked = r.len()
}

// forgetWritten drops a late intent on a key that is being written, which gets it the same lock and
// check, and is undone with it. So a large change needs no memory for the rows that it has read.
func (r *readSet) forgetWritten(key []byte) {
	const lookBack = 64 // a row has no more unique keys
	for i := len(r.intents) - 1; i >= max(r.position(r.marked), len(r.intents)-lookBack); i-- {
		if in := &r.intents[i]; in.end == nil && bytes.Equal(in.key, key) {
			r.intents = slices.Delete(r.intents, i, i+1)
			r.bytes -= int64(len(key) + intentOverhead)
			return
		}
	}
}

// hasLockingReads reports whether a commit that writes nothing still has something to check.
func (r *readSet) hasLockingReads() bool {
	return r.spilled.hasLockingReads || slices.ContainsFunc(r.intents, func(in intent) bool { return !in.guard })
}

// noteKey stands in for a lock.
func (t *transaction) noteKey(key []byte, read Read) {
	serializable := t.opts.Isolation == Serializable
	if serializable || read.Constraint {
		t.guardKey(key)
	}
	if !read.Constraint {
		t.readSet.intents = append(t.readSet.intents, intent{key: bytes.Clone(key), mode: read.Intent})
		t.noteSize(len(key))
	}
}

func (t *transaction) guardKey(key []byte) {
	defer t.noteSize(len(key))
	if t.opts.Isolation == Serializable {
		t.readSet.reads.Add(span.Span{Start: key, End: span.After(key)})
		return
	}
	t.readSet.intents = append(t.readSet.intents, intent{key: bytes.Clone(key), mode: ForShare, guard: true})
}

// noteSpan stands in for the lock on a range that was read.
func (t *transaction) noteSpan(sp span.Span, read Read) {
	defer t.noteSize(len(sp.Start) + len(sp.End))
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

// sorted returns all that is in memory as intents. The set cannot be rolled back afterwards.
func (r *readSet) sorted() []intent {
	intents := r.intents
	for sp := range r.reads.All() {
		intents = append(intents, intent{key: sp.Start, end: sp.End})
	}
	// Locks are taken in key order, the stronger first, so that commits seldom deadlock.
	slices.SortFunc(intents, func(a, b intent) int {
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return int(b.mode) - int(a.mode)
	})
	return intents
}

// validate makes an optimistic transaction as safe as a pessimistic one at the end
// of its last statement: it takes the locks, and checks that it was right to do
// without them. The keys that it writes are checked as they are prewritten.
func (t *transaction) validate() error {
	if err := t.readSet.spilled.each(t.validateRead); err != nil {
		return err
	}
	intents := t.readSet.sorted()
	err := t.writes.each(func(m kv.Mutation) error {
		for ; len(intents) > 0 && bytes.Compare(intents[0].key, m.Key) < 0; intents = intents[1:] {
			if err := t.validateRead(intents[0]); err != nil {
				return err
			}
		}
		return t.deadlockAsConflict(t.keepInTable(m.Key, WaitInLine), m.Key)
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
	t.limitRanges()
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
