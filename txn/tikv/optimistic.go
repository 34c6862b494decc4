package tikv

import (
	"bytes"
	"errors"
	"slices"
	"time"

	tikverr "github.com/tikv/client-go/v2/error"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// An intent is a key, or if end is set a span, that the commit must find unchanged.
// A pessimistic transaction has only spans.
type intent struct {
	key, end []byte
	readTS   uint64 // of a span
	// guard marks a constraint's read, which matters only if something is written.
	guard bool
	// kept marks a locking read that has returned its rows, which no rollback to a mark undoes.
	kept bool
}

func keepLockingReads(intents []intent) {
	for i := range intents {
		intents[i].kept = !intents[i].guard
	}
}

func truncateIntents(intents []intent, length int) []intent {
	kept := slices.DeleteFunc(intents[length:], func(in intent) bool { return !in.kept })
	return intents[:length+len(kept)]
}

func (t *transaction) noteKey(key []byte, read txn.Read) {
	t.intents = append(t.intents, intent{key: bytes.Clone(key), guard: read.Constraint})
}

// noteSpan stands in for the lock, if read takes one, on a range that was read at ts.
func (t *transaction) noteSpan(sp span.Span, read txn.Read, ts uint64) {
	keeps := read.LocksRanges() && (t.opts.Optimistic || t.opts.Isolation != txn.ReadCommitted)
	switch {
	case keeps || read.Constraint && t.opts.Optimistic:
		sp = sp.Clone()
		t.intents = append(t.intents, intent{key: sp.Start, end: sp.End, readTS: ts, guard: read.Constraint})
	case t.opts.Isolation == txn.Serializable && ts == t.snapshot.Load():
		t.reads.Add(sp)
	}
}

// hasLockingReads reports whether a commit that writes nothing still has something to check.
// A lone statement that only read has its place in history where it read.
func (t *transaction) hasLockingReads() bool {
	locked := t.pessimistic() && len(t.known) > 0
	return !t.opts.OneStatement && (locked || slices.ContainsFunc(t.intents, func(in intent) bool { return !in.guard }))
}

// validate makes an optimistic transaction as safe as a pessimistic one at the end of
// its last statement. It locks its keys as of its snapshot, so that TiKV refuses any with
// a later commit, and then reads the spans of its guards again. client-go's own optimistic commit
// would be a round trip shorter, but fails on a younger lock where ours must wait.
func (t *transaction) validate() error {
	var keys [][]byte
	guards := readRanges{}
	for _, in := range t.intents {
		if in.end == nil {
			keys = append(keys, storedKey(in.key))
		} else if in.guard {
			guards.add(span.Span{Start: in.key, End: in.end}, in.readTS)
		}
	}
	// Written keys that these cover stay unlocked. A row's holder prewrites its index entries
	// without a lock, so to hold one while waiting for the row is a deadlock that TiKV does not see.
	if len(keys) == 0 {
		for key := range t.buffer.All() {
			keys = append(keys, storedKey(key))
		}
	}
	if err := t.lockKeys(t.newLockRequest(txn.WaitInLine, time.Now()), keys); err != nil {
		return t.explainValidation(err)
	}
	return t.checkRangesNow(guards)
}

func (t *transaction) checkRangesNow(ranges readRanges) error {
	if len(ranges) == 0 {
		return nil
	}
	now, err := t.store.leasedTimestamp(t.statement.ctx)
	if err != nil {
		return err
	}
	return t.checkRanges(ranges, now)
}

func (t *transaction) explainValidation(err error) error {
	if lost, is := errors.AsType[*tikverr.ErrWriteConflict](err); is {
		return &txn.ConflictError{
			Key: plainKey(lost.GetKey()), StartTS: t.startTS, ConflictStartTS: lost.GetConflictTs(),
			ConflictCommitTS: lost.GetConflictCommitTs(),
		}
	}
	if deadlock, is := errors.AsType[*tikverr.ErrDeadlock](err); is {
		t.recordDeadlock(deadlock.Deadlock)
		return &txn.ConflictError{Key: plainKey(deadlock.LockKey), StartTS: t.startTS, ConflictStartTS: deadlock.LockTs}
	}
	return t.explainWait(err, txn.WaitInLine)
}
