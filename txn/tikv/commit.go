package tikv

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pingcap/kvproto/pkg/kvrpcpb"
	"github.com/tikv/client-go/v2/tikvrpc"
	"github.com/tikv/client-go/v2/tikvrpc/interceptor"

	"github.com/percolite/percolite/txn"
)

func (t *transaction) Commit(ctx context.Context, protocols txn.Protocols) error {
	defer t.Rollback() // frees the locks, unless client-go's commit has dealt with them
	t.state.CompareAndSwap(running, committing)
	if err := t.usable(); err != nil {
		return err
	}
	t.statement.ctx = ctx
	if !t.HasWrites() {
		return t.commitReads()
	}
	started, fence := time.Now(), &fence{txn: t, member: t.store.member, ranges: t.keptRanges()}
	err := t.prepare()
	if err == nil {
		err = t.commitWrites(protocols, fence)
	}
	if observer := t.store.cfg.Observer; observer != nil {
		if err == nil {
			observer.Committed(fence.protocol(), time.Since(started))
		} else if _, lost := errors.AsType[*txn.ConflictError](err); lost {
			observer.Conflicted()
		}
	}
	return err
}

func (t *transaction) commitReads() error {
	if err := t.checkLockedRows(); err != nil {
		return err
	}
	if !t.hasLockingReads() {
		return nil
	}
	if err := t.prepare(); err != nil {
		return err
	}
	return t.checkRangesNow(t.keptRanges())
}

// checkLockedRows fails a transaction without writes if TiKV has lost one of its locks, and
// the row has changed since. One that writes learns of that from its prewrite.
func (t *transaction) checkLockedRows() error {
	if !t.pessimistic() || t.opts.OneStatement || len(t.known) == 0 {
		return nil
	}
	now, err := t.store.leasedTimestamp(t.statement.ctx)
	if err != nil {
		return err
	}
	keys := make([][]byte, 0, len(t.known))
	for key := range t.known {
		keys = append(keys, []byte(dataPrefix+key))
	}
	stored, err := t.store.kv.GetSnapshot(now).BatchGet(t.statement.ctx, keys)
	if err != nil {
		return t.explain(err)
	}
	for key, locked := range t.known {
		if !bytes.Equal(stored[dataPrefix+key].Value, locked.value) {
			return txn.ErrRangeChanged
		}
	}
	return nil
}

// prepare takes the locks that are still missing.
func (t *transaction) prepare() error {
	if t.opts.Optimistic {
		return t.validate()
	}
	if len(t.known) == 0 {
		// Without a lock TiKV would take the transaction for optimistic, and check it for conflicts.
		for key := range t.buffer.All() {
			return t.learn([]string{string(key)}, locking{})
		}
	}
	return nil
}

// handOverWrites gives the buffer to client-go.
func (t *transaction) handOverWrites() (err error) {
	for key, value := range t.buffer.All() {
		if value == nil {
			err = t.remote.Delete(storedKey(key))
		} else {
			err = t.remote.Set(storedKey(key), value)
		}
		if err != nil {
			return translate(err)
		}
	}
	if t.buffer.FreesSpace() {
		t.remote.SetDiskFullOpt(kvrpcpb.DiskFullOpt_AllowedOnAlmostFull)
	}
	return nil
}

func (t *transaction) commitWrites(protocols txn.Protocols, fence *fence) (err error) {
	if err := t.handOverWrites(); err != nil {
		return err
	}
	// Only two phases leave a moment at which ranges can be checked.
	t.remote.SetEnable1PC(protocols.OnePhase && len(fence.ranges) == 0)
	t.remote.SetEnableAsyncCommit(protocols.Async && len(fence.ranges) == 0)
	// An interruption from here on would only make the outcome unknown.
	err = translate(t.remote.Commit(interceptor.WithRPCInterceptor(context.Background(), fence)))
	if refusal := fence.refusal.Load(); err != nil && refusal != nil && !errors.Is(err, txn.ErrUndetermined) {
		return *refusal
	}
	return err
}

// A fence sees the requests of one commit, and keeps its timestamp within the server's
// lease. So a server that others have given up on cannot commit against the schema that it
// knew. client-go's hook for this is not called again when a reader pushes the timestamp up.
// It also checks the transaction's ranges, at each timestamp that the commit is tried with.
type fence struct {
	txn       *transaction
	member    *member
	ranges    readRanges
	checkedAt atomic.Uint64

	refusal            atomic.Pointer[error]
	onePhase, twoPhase atomic.Bool
}

func (f *fence) Name() string { return "lease" }

func (f *fence) Wrap(send interceptor.RPCInterceptorFunc) interceptor.RPCInterceptorFunc {
	return func(target string, req *tikvrpc.Request) (*tikvrpc.Response, error) {
		switch req.Type {
		case tikvrpc.CmdPrewrite:
			return f.prewrite(send, target, req)
		case tikvrpc.CmdCommit:
			return f.commit(send, target, req)
		}
		return send(target, req)
	}
}

// prewrite bounds the timestamp that TiKV may choose. Past the bound, it falls back to two phases.
func (f *fence) prewrite(
	send interceptor.RPCInterceptorFunc, target string, req *tikvrpc.Request,
) (*tikvrpc.Response, error) {
	prewrite := req.Prewrite()
	if !prewrite.TryOnePc && !prewrite.UseAsyncCommit {
		return send(target, req)
	}
	if expiry := f.member.sight.Load().expiry; prewrite.MaxCommitTs == 0 || prewrite.MaxCommitTs > expiry {
		prewrite.MaxCommitTs = expiry
	}
	resp, err := send(target, req)
	f.onePhase.Store(replyOf[*kvrpcpb.PrewriteResponse](resp).GetOnePcCommitTs() != 0)
	return resp, err
}

// commit refuses only a timestamp that was never sent, since a lease only grows.
func (f *fence) commit(
	send interceptor.RPCInterceptorFunc, target string, req *tikvrpc.Request,
) (*tikvrpc.Response, error) {
	if err := f.admit(req.Commit().CommitVersion); err != nil {
		f.refusal.Store(&err)
		//nolint:nilerr // client-go would retry an error
		return &tikvrpc.Response{Resp: &kvrpcpb.CommitResponse{Error: &kvrpcpb.KeyError{Abort: err.Error()}}}, nil
	}
	f.twoPhase.Store(true)
	return send(target, req)
}

func (f *fence) admit(commitTS uint64) error {
	if f.member.cover(context.Background(), commitTS) != nil {
		return txn.ErrNoLease
	}
	if f.checkedAt.Load() == commitTS {
		return nil
	}
	err := f.txn.checkRanges(f.ranges, commitTS)
	if err == nil {
		f.checkedAt.Store(commitTS)
	}
	return err
}

// protocol is the one that a successful commit took.
func (f *fence) protocol() txn.Protocol {
	switch {
	case f.onePhase.Load():
		return txn.OnePhaseCommit
	case f.twoPhase.Load():
		return txn.TwoPhaseCommit
	}
	return txn.AsyncCommit
}
