package txn

import (
	"context"
	"errors"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/tso"
)

// commitTwoPhase is the protocol of the Percolator paper. It takes the writes
// that are in memory, in bounded batches, and holds back the watermark only for one key's write.
func (t *transaction) commitTwoPhase() (commitTS uint64, err error) {
	// The primary is chosen only now, since any earlier write might have been undone.
	req := kv.PrewriteRequest{LockInfo: kv.LockInfo{StartTS: t.startTS, Primary: t.writes.recent.firstKey()}}
	if err := t.prewrite(req); err != nil {
		return 0, err
	}

	commitTS, err = t.store.kv.CommitWith(req.Primary, t.startTS, t.journal.entry)
	if err != nil {
		return 0, t.undoPrewrite(t.writes.recent.keys, err)
	}
	if err := t.store.reach(stepCommitted, t.startTS); err != nil {
		return 0, err
	}

	t.resolveInBackground(commitTS)
	return commitTS, nil
}

// prewrite prewrites every key, the primary's batch first, or undoes what it did.
func (t *transaction) prewrite(req kv.PrewriteRequest) error {
	req.ReadTS = t.conflictTS()
	done := 0
	for req.Mutations = range t.writes.recent.batches(t.store.tuning.batch) {
		err := context.Cause(t.statement.ctx)
		if err == nil {
			err = t.keepAlive(&req.LockInfo)
		}
		if err == nil {
			err = t.store.kv.Prewrite(req)
		}
		if err != nil {
			return t.undoPrewrite(done, err)
		}
		done += len(req.Mutations)
		if err := t.store.reach(stepPrewritten, t.startTS); err != nil {
			return err
		}
	}
	return nil
}

// keepAlive chooses the time to live, and sends a heartbeat each time half of it is gone.
func (t *transaction) keepAlive(lock *kv.LockInfo) error {
	now, err := t.store.kv.Timestamp()
	if err != nil {
		return err
	}
	age, ttl := tso.Physical(now).Sub(tso.Physical(t.startTS)), t.store.tuning.lockTTL
	if uint64((age + ttl/2).Milliseconds()) < lock.TTL {
		return nil
	}
	first := lock.TTL == 0
	lock.TTL = uint64((age + ttl).Milliseconds())
	if first {
		return nil
	}
	return t.store.kv.Heartbeat(lock.Primary, t.startTS, lock.TTL)
}

// undoPrewrite rolls back the first count keys, and returns the cause of that.
func (t *transaction) undoPrewrite(count int, cause error) error {
	for batch := range t.writes.recent.batches(t.store.tuning.batch) {
		if count -= len(batch); count < 0 {
			break
		}
		if err := t.store.kv.Rollback(keysOf(batch), t.startTS); err != nil {
			return errors.Join(cause, err)
		}
	}
	return cause
}

// resolveInBackground commits the keys that are still locked, off the client's path.
// The transaction has committed, so if this stops, readers finish the job.
func (t *transaction) resolveInBackground(commitTS uint64) {
	e, startTS, writes := t.store, t.startTS, t.writes.takeRecent()
	e.background.Go(func() {
		for batch := range writes.batches(e.tuning.batch) {
			if e.reach(stepSecondary, startTS) != nil {
				return
			}
			if err := e.kv.CommitSecondaries(batch, startTS, commitTS); err != nil {
				e.cfg.Logger.Error("cannot commit secondary keys", "start_ts", startTS, "error", err)
				return
			}
		}
	})
}
