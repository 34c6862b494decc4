package txn

import (
	"bytes"
	"errors"
	"slices"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/locktable"
)

func (t *transaction) Lock(key []byte, read Read) error {
	if err := t.writable(); err != nil {
		return err
	}
	if t.opts.Optimistic {
		t.noteKey(key, read)
		return nil
	}
	if read.Constraint && read.Wait != SkipLocked {
		return t.keepKey(key, read.Intent, read.Wait)
	}
	if err := t.lockKey(key, read.Intent, read.Wait); err != nil || read.Wait != SkipLocked {
		return err
	}
	// A row that has changed was locked while the statement ran, and is skipped for that.
	err := t.store.kv.CheckUnchanged(key, t.view())
	if _, changed := errors.AsType[*kv.ConflictError](err); changed {
		t.unlockUnused(key)
		return ErrLocked
	}
	return err
}

func (t *transaction) Unlock(key []byte) {
	if t.pessimistic() && t.opts.Isolation == ReadCommitted {
		t.unlockUnused(key)
	}
}

// unlockUnused takes back the lock on key, if it is the latest and nothing relies on it.
func (t *transaction) unlockUnused(key []byte) {
	if t.unused > 0 && t.client.owner.UnlockLast(key) {
		t.unused--
		t.lockBytes -= int64(len(key) + lockOverhead)
		t.lastLocked = t.lastLocked[:0]
	}
}

// lockFound locks a row for a statement. At ReadCommitted a wait also ends the statement's
// snapshot, so that its subqueries see what the holder committed, unless a scan is using it.
func (t *transaction) lockFound(key []byte, read Read) error {
	waits := t.client.owner.Waits
	err := t.lockKey(key, read.Intent, read.Wait)
	if t.client.owner.Waits != waits && t.opts.Isolation == ReadCommitted && !read.Constraint &&
		!slices.ContainsFunc(t.iterators, readsSnapshot) {
		t.snapshot.Store(0)
	}
	return err
}

func readsSnapshot(it Iterator) bool {
	scan, isScan := it.(*iterator)
	return isScan && scan.read.Intent == Plain
}

// lockKey locks key, and waits until no other transaction has prewritten it.
func (t *transaction) lockKey(key []byte, intent Intent, wait Wait) error {
	if err := t.lockInTable(key, intent, wait); err != nil {
		return err
	}
	return t.clearKey(key, wait)
}

// keepKey is lockKey for a lock that will not be taken back, which is cheaper in bulk.
func (t *transaction) keepKey(key []byte, intent Intent, wait Wait) error {
	if intent != ForUpdate {
		return t.lockKey(key, intent, wait)
	}
	if err := t.keepInTable(key, wait); err != nil {
		return err
	}
	return t.clearKey(key, wait)
}

func (t *transaction) keepInTable(key []byte, wait Wait) error {
	t.unused = 0
	if len(key) == 0 {
		return errEmpty
	}
	if bytes.Equal(key, t.lastLocked) {
		return nil
	}
	if err := t.makeRoomForLock(); err != nil {
		return err
	}
	first, err := t.client.owner.KeepKey(key, t.tableWait(wait))
	if first {
		t.lockBytes += int64(len(key) + lockOverhead)
	}
	if err == nil {
		t.lastLocked = append(t.lastLocked[:0], key...)
	}
	return t.afterWait(err, wait)
}

func (t *transaction) lockInTable(key []byte, intent Intent, wait Wait) error {
	if len(key) == 0 {
		return errEmpty
	}
	if bytes.Equal(key, t.lastLocked) {
		t.unused = 0
		return nil
	}
	if err := t.makeRoomForLock(); err != nil {
		return err
	}
	first, err := t.client.owner.LockKey(key, intent.inTable(), t.tableWait(wait))
	switch {
	case first:
		t.unused++
		t.lockBytes += int64(len(key) + lockOverhead)
	case err == nil:
		t.unused = 0
	}
	if err == nil && intent == ForUpdate {
		t.lastLocked = append(t.lastLocked[:0], key...)
	}
	return t.afterWait(err, wait)
}

func (i Intent) inTable() locktable.Mode {
	if i == ForUpdate {
		return locktable.Exclusive
	}
	return locktable.Shared
}

func (t *transaction) tableWait(wait Wait) locktable.Wait {
	w := locktable.Wait{Context: t.statement.ctx, Yield: t.opts.Optimistic, Label: t.client.label}
	if wait == WaitInLine {
		w.Timeout = t.statement.lockWait
	}
	return w
}

func (t *transaction) afterWait(err error, wait Wait) error {
	t.resumed()
	if wait != WaitInLine && errors.Is(err, ErrLockTimeout) {
		return ErrLocked
	}
	return err
}
