package txn

import (
	"context"
	"time"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// Whoever meets a prewrite lock asks its primary, and acts on the answer:
//
//	committed     roll the key forward
//	rolled back   roll the key back
//	running       a reader reads past it, since it can only commit above the
//	              watermark; one who needs the key to stay unchanged waits

// locksAtOnce bounds the locks that are resolved in one go.
const locksAtOnce = 1024

// resolve rolls the locks forward or back, and returns how many it had to leave
// because their transactions are still running at the timestamp now.
func (e *Embedded) resolve(locks []kv.Lock, now uint64) (left int, err error) {
	for len(locks) > 0 {
		first := locks[0]
		var keys [][]byte
		for ; len(locks) > 0 && locks[0].StartTS == first.StartTS; locks = locks[1:] {
			keys = append(keys, locks[0].Key)
		}
		status, err := e.statusOf(first, now)
		if err != nil {
			return 0, err
		}
		if status.State == kv.Running {
			left += len(keys)
			continue
		}
		if err := e.kv.Resolve(keys, first.StartTS, status.CommitTS); err != nil {
			return 0, err
		}
		if e.cfg.Observer != nil {
			e.cfg.Observer.ResolvedLocks(len(keys), status.State == kv.Committed)
		}
	}
	return left, nil
}

func (e *Embedded) statusOf(lock kv.Lock, now uint64) (kv.Status, error) {
	// Asked as of the transaction's start, a primary lock cannot have expired.
	status, err := e.kv.CheckStatus(lock.Primary, lock.StartTS, lock.StartTS)
	// A leap of the clock can outrun the heartbeats, but a coordinator in this very
	// process is known to be alive.
	if err == nil && status.State == kv.Running && !e.isCommitting(lock.StartTS) {
		status, err = e.kv.CheckStatus(lock.Primary, lock.StartTS, now)
	}
	if err == nil && status.State == kv.AskSecondaries {
		return e.kv.CheckSecondaries(lock.Primary, lock.StartTS, status)
	}
	return status, err
}

func (e *Embedded) resolveNow(locks []kv.Lock) (left int, err error) {
	now, err := e.kv.Timestamp()
	if err != nil {
		return 0, err
	}
	return e.resolve(locks, now)
}

// resolveForRead makes sure that the write column has every commit of the locked
// keys that readTS sees. It never waits.
func (e *Embedded) resolveForRead(locks []kv.Lock, readTS uint64) error {
	inTheWay := locks[:0]
	for _, lock := range locks {
		if max(lock.StartTS, lock.CommitTS) <= readTS {
			inTheWay = append(inTheWay, lock)
		}
	}
	if len(inTheWay) == 0 {
		return nil
	}
	_, err := e.resolveNow(inTheWay)
	return err
}

// resolveAhead does resolveForRead for the start of a scan of sp, and returns the part of sp
// that can now be read. For a read of the newest commits it also returns the first key left locked.
func (e *Embedded) resolveAhead(sp span.Span, reverse bool, readTS uint64) (_ span.Span, undecided []byte, err error) {
	if !e.kv.HasLocks() {
		return sp, nil, nil
	}
	locks := e.kv.LocksIn(sp, reverse, locksAtOnce)
	if len(locks) == locksAtOnce {
		sp = sp.Through(locks[len(locks)-1].Key, reverse)
	}
	if err := e.resolveForRead(locks, readTS); err != nil || readTS != kv.Latest {
		return sp, nil, err
	}
	if left := e.kv.LocksIn(sp, reverse, 1); len(left) > 0 {
		undecided = left[0].Key
	}
	return sp, undecided, nil
}

// ResolveLocksBefore ends every transaction that began before ts and has left locks,
// without waiting for those to expire. Their coordinators must be gone or done.
func (e *Embedded) ResolveLocksBefore(ts uint64) error {
	for rest := e.kv.LockedSpan(); ; {
		locks := e.kv.LocksIn(rest, false, locksAtOnce)
		if len(locks) == 0 {
			return nil
		}
		rest.Start = span.After(locks[len(locks)-1].Key)
		old := locks[:0]
		for _, lock := range locks {
			if lock.StartTS < ts {
				old = append(old, lock)
			}
		}
		if _, err := e.resolve(old, kv.Latest); err != nil {
			return err
		}
	}
}

// clearKey returns once key has no prewrite lock.
func (t *transaction) clearKey(key []byte, wait Wait) error {
	if _, locked := t.store.kv.LockOn(key); !locked {
		return nil
	}
	return t.clearSpan(span.Span{Start: key, End: span.After(key)}, wait)
}

// clearSpan returns once sp has no prewrite lock. The caller has locked sp in the
// lock table, so any such lock has no coordinator behind it but for committing its
// secondaries. There is nobody to queue behind: it only remains to wait for expiry.
func (t *transaction) clearSpan(sp span.Span, wait Wait) error {
	const firstPause, longestPause = 2 * time.Millisecond, 250 * time.Millisecond
	pause, waited := firstPause, time.Duration(0)
	for t.store.kv.HasLocks() {
		locks := t.store.kv.LocksIn(sp, false, locksAtOnce)
		if len(locks) == 0 {
			break
		}
		left, err := t.store.resolveNow(locks)
		if err != nil {
			return err
		}
		if left == 0 {
			continue
		}
		w := t.tableWait(wait)
		if w.Timeout >= 0 && waited >= w.Timeout {
			return t.afterWait(ErrLockTimeout, wait)
		}
		if err := t.afterWait(sleep(w.Context, pause), wait); err != nil {
			return err
		}
		pause, waited = min(2*pause, longestPause), waited+pause
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
