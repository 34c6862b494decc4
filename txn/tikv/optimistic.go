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

// An intent is a key, or if end is set a span, that an optimistic commit must find unchanged.
type intent struct {
	key, end []byte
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

func (t *transaction) noteSpan(sp span.Span) {
	sp = sp.Clone()
	t.intents = append(t.intents, intent{key: sp.Start, end: sp.End, guard: true})
}

// validate makes an optimistic transaction as safe as a pessimistic one at the end of
// its last statement. It locks its keys as of its snapshot, so that TiKV refuses any with
// a later commit, and then reads its spans again. client-go's own optimistic commit
// would be a round trip shorter, but fails on a younger lock where ours must wait.
func (t *transaction) validate() error {
	if t.buffer.Len() == 0 && !slices.ContainsFunc(t.intents, func(in intent) bool { return !in.guard }) {
		return nil
	}
	var keys [][]byte
	var spans span.Set
	for _, in := range t.intents {
		if in.end == nil {
			keys = append(keys, storedKey(in.key))
		} else {
			spans.Add(span.Span{Start: in.key, End: in.end})
		}
	}
	// Written keys that these settle stay unlocked. A row's holder prewrites its index entries
	// without a lock, so to hold one while waiting for the row is a deadlock that TiKV does not see.
	if len(keys) == 0 {
		for key := range t.buffer.All() {
			keys = append(keys, storedKey(key))
		}
	}
	if err := t.lockKeys(t.newLockRequest(txn.WaitInLine, time.Now()), keys); err != nil {
		return t.explainValidation(err)
	}
	if spans.Empty() {
		return nil
	}
	now, err := t.store.leasedTimestamp(t.statement.ctx)
	for sp := range spans.All() {
		if err == nil {
			err = t.validateSpan(sp, now)
		}
	}
	return err
}

func (t *transaction) explainValidation(err error) error {
	if lost, is := errors.AsType[*tikverr.ErrWriteConflict](err); is {
		return &txn.ConflictError{
			Key: plainKey(lost.GetKey()), StartTS: t.startTS, ConflictStartTS: lost.GetConflictTs(), ConflictCommitTS: lost.GetConflictCommitTs(),
		}
	}
	if deadlock, is := errors.AsType[*tikverr.ErrDeadlock](err); is {
		t.recordDeadlock(deadlock.Deadlock)
		return &txn.ConflictError{Key: plainKey(deadlock.LockKey), StartTS: t.startTS, ConflictStartTS: deadlock.LockTs}
	}
	return t.explainWait(err, txn.WaitInLine)
}

func (t *transaction) validateSpan(sp span.Span, now uint64) error {
	for {
		then, err := t.store.scan(t.startTS, txn.Span(sp), false, firstPage)
		if err != nil {
			return err
		}
		present, err := t.store.scan(now, txn.Span(sp), false, firstPage)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(then, present, func(a, b entry) bool { return bytes.Equal(a.key, b.key) && bytes.Equal(a.value, b.value) }) {
			return &txn.ConflictError{Key: sp.Start, StartTS: t.startTS}
		}
		if len(then) < firstPage {
			return nil
		}
		sp.Start = span.After(then[firstPage-1].key)
	}
}
