package tikv

import (
	"context"
	"errors"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	tikverr "github.com/tikv/client-go/v2/error"
	"github.com/tikv/client-go/v2/kv"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/tikvrpc/interceptor"

	"github.com/percolite/percolite/txn"
)

// All locks are exclusive. TiKV's shared ones cannot be upgraded, nor be a transaction's first.

func (t *transaction) GetLocked(key []byte, read txn.Read) ([]byte, error) {
	if err := t.lockable(key); err != nil {
		return nil, err
	}
	// A key in the buffer is locked or covered by a lock, or will be before that matters.
	if value, written := t.buffer.Get(key, t.visibleWrites(read)); written {
		return value, nil
	}
	if t.opts.Optimistic {
		t.noteKey(key, read)
	}
	name := string(key)
	if value, assumed := t.assumeValue(name, read); assumed {
		return value, t.limitDeferred()
	}
	if err := t.learnNow(name, read); err != nil {
		return nil, err
	}
	// A statement that mixed this value with its older view would see half a commit.
	if s := &t.statement; s.deferring && s.view != 0 && !read.Constraint && t.known[name] != nil {
		t.assume(assumption{key: name, sameAt: s.view})
	}
	if v := t.known[name]; v != nil {
		return v.value, nil
	}
	return nil, nil
}

func (t *transaction) Lock(key []byte, read txn.Read) error {
	if err := t.lockable(key); err != nil {
		return err
	}
	if t.opts.Optimistic {
		t.noteKey(key, read)
		return nil
	}
	s, a := &t.statement, assumption{key: string(key)}
	if !read.Constraint {
		a.sameAt = s.view
	}
	if read.Wait != txn.WaitInLine {
		if err := t.learnNow(a.key, read); err != nil {
			return err
		}
	}
	t.assume(a)
	return t.limitDeferred()
}

// Unlock can spare only a lock that is still deferred.
func (t *transaction) Unlock(key []byte) {
	s := &t.statement
	last := len(s.assumptions) - 1
	if t.keepsOnlyRows() && last >= 0 && s.assumptions[last].key == string(key) {
		s.assumptions = s.assumptions[:last]
	}
}

func (t *transaction) keepsOnlyRows() bool {
	return t.pessimistic() && t.opts.Isolation == txn.ReadCommitted
}

func (t *transaction) lockable(key []byte) error {
	if len(key) == 0 {
		return errEmpty
	}
	return t.writable()
}

// learnNow makes key known, and with it those of the deferred locks. An absent key that read must not lock
// stays unknown.
func (t *transaction) learnNow(key string, read txn.Read) error {
	if t.known[key] != nil {
		return nil
	}
	how := locking{wait: read.Wait, onlyIfPresent: t.keepsOnlyRows() && !read.Constraint}
	if how == (locking{}) {
		t.assume(assumption{key: key})
		return t.lockDeferred()
	}
	if err := t.lockDeferred(); err != nil {
		return err
	}
	return t.learn([]string{key}, how)
}

// A locking says how keys are locked. The zero value waits for each, present or not.
type locking struct {
	wait          txn.Wait
	onlyIfPresent bool
}

// learn makes keys known: by locking them, or in optimistic mode by reading them.
func (t *transaction) learn(keys []string, how locking) error {
	if t.opts.Optimistic {
		values, err := t.getAll(keys, t.startTS)
		for key, value := range values {
			t.known[key] = &version{value: value, since: t.startTS}
		}
		return err
	}
	var missing [][]byte
	for _, key := range keys {
		if t.known[key] == nil {
			missing = append(missing, []byte(dataPrefix+key))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	values, err := t.lockNewest(missing, how)
	if err != nil {
		return err
	}
	for key, locked := range values {
		v := &version{since: t.lockTS}
		if locked.Exists {
			v.value = locked.Value
		} else if how.onlyIfPresent {
			continue
		}
		t.known[key[len(dataPrefix):]] = v
	}
	t.locksHeld.Store(int64(len(t.known)))
	return t.usable()
}

// lockNewest locks stored keys and returns their values. TiKV refuses a lock on a key
// with a commit after lockTS, as it has after most waits, so it then tries a later one.
func (t *transaction) lockNewest(keys [][]byte, how locking) (_ map[string]kv.ReturnedValue, err error) {
	s, wait := &t.statement, how.wait
	t.lockTS = max(t.lockTS, t.snapshot.Load(), s.view)
	for started := time.Now(); ; {
		if t.mustRaise {
			ts, err := t.store.leasedTimestamp(s.ctx)
			if err != nil {
				return nil, err
			}
			t.lockTS, t.recent = ts, 0
		}
		request := t.newLockRequest(wait, started)
		request.InitReturnValues(len(keys))
		request.LockOnlyIfExists = how.onlyIfPresent
		err = t.lockKeys(request, keys)
		// A failed request is undone in the background, and that would take a new lock at the same timestamp with it.
		if t.mustRaise = err != nil; err == nil {
			return request.Values, nil
		}
		deadlock, _ := errors.AsType[*tikverr.ErrDeadlock](err)
		switch {
		case deadlock != nil && wait != txn.WaitInLine:
			return nil, txn.ErrLocked
		case deadlock != nil && !deadlock.IsRetryable: // undoing the request has not ended the cycle
			t.recordDeadlock(deadlock.Deadlock)
			return nil, txn.ErrDeadlock
		case deadlock == nil && !tikverr.IsErrWriteConflict(err):
			return nil, t.explainWait(err, wait)
		case s.lockWait > 0 && time.Since(started) > s.lockWait:
			return nil, txn.ErrLockTimeout
		}
		// The key's last holder may have written elsewhere in what the statement has read.
		s.stale = s.stale || s.view != 0 && s.reruns < maxGuessingRuns && wait == txn.WaitInLine
	}
}

func (t *transaction) explainWait(err error, wait txn.Wait) error {
	if err = t.explain(err); wait == txn.WaitInLine && errors.Is(err, txn.ErrLocked) {
		return txn.ErrLockTimeout
	}
	return err
}

func (t *transaction) newLockRequest(wait txn.Wait, started time.Time) *kv.LockCtx {
	milliseconds := t.statement.lockWait.Milliseconds()
	switch {
	case wait != txn.WaitInLine || milliseconds == 0:
		milliseconds = kv.LockNoWait
	case milliseconds < 0:
		milliseconds = kv.LockAlwaysWait
	}
	return kv.NewLockCtx(t.lockTS, milliseconds, started)
}

func (t *transaction) lockKeys(request *kv.LockCtx, keys [][]byte) error {
	defer func() {
		if wait := t.waiting.Swap(nil); wait != nil {
			t.client.owner.NoteWait(false, time.Since(wait.Since))
		}
	}()
	ctx := interceptor.WithRPCInterceptor(context.Background(), t.watchLocking(request.WaitStartTime))
	return t.remote.LockKeys(ctx, request, keys...)
}

// watchLocking sees each attempt at a lock, which TiKV ends after a second at most. It notes
// the holder for reports, and refuses the attempt once the statement is interrupted:
// cancelling the context instead would also keep client-go from undoing the request.
func (t *transaction) watchLocking(since time.Time) interceptor.RPCInterceptor {
	statement, label := t.statement.ctx, t.client.label
	return interceptor.NewRPCInterceptor("locking",
		func(send interceptor.RPCInterceptorFunc) interceptor.RPCInterceptorFunc {
			return func(target string, req *tikvrpc.Request) (*tikvrpc.Response, error) {
				if req.Type != tikvrpc.CmdPessimisticLock {
					return send(target, req)
				}
				if statement.Err() != nil {
					//nolint:nilerr // client-go would retry an error
					return &tikvrpc.Response{
						Resp: &kvrpcpb.PessimisticLockResponse{Errors: []*kvrpcpb.KeyError{{Abort: "interrupted"}}},
					}, nil
				}
				resp, err := send(target, req)
				if wokenByRollback(resp) {
					req.PessimisticLock().WaitTimeout = kv.LockNoWait // if another came first, client-go waits again
					resp, err = send(target, req)
				}
				for _, refusal := range replyOf[*kvrpcpb.PessimisticLockResponse](resp).GetErrors() {
					if lock := refusal.GetLocked(); lock != nil {
						t.waiting.Store(&txn.WaitReport{
							WaiterID: t.client.id, WaiterStartTS: t.startTS, WaiterLabel: label,
							HolderStartTS: lock.LockVersion, Key: plainKey(lock.Key), Since: since,
							Mode: txn.LockExclusive,
						})
					}
				}
				return resp, err
			}
		})
}

// wokenByRollback reports whether a wait for a lock ended because its holder rolled back.
// TiKV words that as a write conflict too, which an optimistic commit would take for a loss.
func wokenByRollback(resp *tikvrpc.Response) bool {
	refusals := replyOf[*kvrpcpb.PessimisticLockResponse](resp).GetErrors()
	return len(refusals) == 1 && refusals[0].Conflict != nil && refusals[0].Conflict.ConflictCommitTs == 0
}

// replyOf returns the message in resp, or nil if there is none of this type.
func replyOf[T any](resp *tikvrpc.Response) (reply T) {
	if resp != nil {
		reply, _ = resp.Resp.(T)
	}
	return reply
}
