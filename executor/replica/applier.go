package replica

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/replay"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/txn"
)

// A batch takes no more transactions once it has this many, or keptBytes.
const batchTransactions = 256

// A feed gives transactions in the source's order.
type feed interface {
	// next returns a transaction, or else what to wait for before asking again, or io.EOF.
	next() (*transaction, <-chan struct{}, error)
}

// An applier applies a feed. It cuts the transactions that have arrived into batches, each of which a worker makes
// one transaction of the store. Workers run at once and commit in order, so the replica
// is always in a state that the source was in. Any other transaction waits for them all, and runs alone.
type applier struct {
	cfg    *Config
	feed   feed
	filter replay.Filter
	until  Until
	delay  time.Duration
	// skip counts the events to pass, as sql_replica_skip_counter does.
	skip int
	// save, unless nil, stores progress in the transaction that makes it. The others, unless nil, hear of it.
	save      func(Progress, txn.Txn) error
	beginning func(t *transaction, delayed bool)
	committed func(last *transaction, count int)

	// executed also has the GTIDs of the batches that are running.
	executed gtid.Set
	done     Progress
	// pending has been read from the feed, and is the next.
	pending *transaction
	// excluded is the one at which until has ended the run, if there is one.
	excluded *transaction

	idle    chan *worker
	running []*batch
	// fail ends the run with its first error.
	fail    context.CancelCauseFunc
	workers sync.WaitGroup
}

// run returns nil at the end of the feed or of what until allows, once all before that has been committed.
func (a *applier) run(ctx context.Context) (err error) {
	if a.executed, err = a.cfg.History.Executed(ctx); err != nil {
		return err
	}
	ctx, a.fail = context.WithCancelCause(ctx)
	defer a.fail(nil)
	count := max(int(a.cfg.Globals.Named("replica_parallel_workers").Uint()), 1)
	a.idle = make(chan *worker, count)
	for range count {
		w, err := a.newWorker(ctx)
		if err != nil {
			return err
		}
		defer w.session.Close()
		a.idle <- w
	}
	for err == nil {
		err = a.step(ctx)
	}
	a.workers.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// step takes a worker before it reads, so that batches grow as the replica falls behind.
func (a *applier) step(ctx context.Context) error {
	w := <-a.idle
	b, err := a.gather(ctx)
	if len(b.transactions) > 0 {
		a.launch(ctx, w, b)
		return err
	}
	if t := a.pending; err == nil {
		a.workers.Wait()
		if err = context.Cause(ctx); err == nil {
			a.accept(t)
			err = w.applyAlone(ctx, t)
		}
	}
	a.idle <- w
	return err
}

// gather waits for a transaction, and then takes those that need no waiting. It leaves one that runs alone pending.
func (a *applier) gather(ctx context.Context) (*batch, error) {
	b := newBatch()
	for size := int64(0); size < keptBytes && len(b.transactions) < batchTransactions; {
		first := len(b.transactions) == 0
		t, err := a.peek(ctx, first)
		if t == nil || err != nil || t.reread != nil {
			return b, err
		}
		a.accept(t)
		b.transactions, size = append(b.transactions, t), size+t.size
	}
	return b, nil
}

func (a *applier) accept(t *transaction) {
	a.pending, a.done = nil, t.end
	if !t.origin.GTID.IsZero() {
		a.executed.Add(t.origin.GTID)
	}
}

// peek returns the next transaction once it is due. If it may not wait for that, it returns nil.
func (a *applier) peek(ctx context.Context, wait bool) (*transaction, error) {
	for a.pending == nil {
		if a.until.isReached(a.executed, a.done.Source) {
			return nil, io.EOF
		}
		t, more, err := a.feed.next()
		switch {
		case err != nil || ctx.Err() != nil:
			return nil, errors.Join(err, context.Cause(ctx))
		case t != nil && a.until.excludes(t):
			a.excluded = t
			return nil, io.EOF
		case t != nil:
			a.pending = t
			if err := a.judge(ctx, t); err != nil {
				return nil, err
			}
		case !wait:
			return nil, nil
		default:
			select {
			case <-more:
			case <-ctx.Done():
			}
		}
	}
	t := a.pending
	if early := time.Until(t.committed.Add(a.delay)); a.delay > 0 && early > 0 {
		if !wait {
			return nil, nil
		}
		a.note(t, true)
		if err := sleep(ctx, early); err != nil {
			return nil, err
		}
	}
	if wait {
		a.note(t, false)
	}
	return t, nil
}

func (a *applier) note(t *transaction, delayed bool) {
	if a.beginning != nil {
		a.beginning(t, delayed)
	}
}

// judge empties a transaction that is not to be applied. The GTID of one that the counter skips is executed even so.
func (a *applier) judge(ctx context.Context, t *transaction) error {
	g := t.origin.GTID
	self, err := a.cfg.History.Server()
	if err == nil && g.UUID == self && !a.executed.Contains(g) { // one of this server's has come back
		var now gtid.Set
		now, err = a.cfg.History.Executed(ctx)
		a.executed.AddAll(now)
	}
	switch {
	case a.executed.Contains(g), g.IsZero() && t.origin.ServerID == a.cfg.Globals.Settings().Replication.ServerID:
		t.rows, t.reread, t.passed = nil, nil, true
	case a.skip > 0:
		a.skip -= t.count
		t.rows, t.reread, t.passed = nil, nil, g.IsZero()
	}
	return err
}

func (a *applier) launch(ctx context.Context, w *worker, b *batch) {
	a.running = slices.DeleteFunc(a.running, (*batch).isCommitted)
	b.earlier = slices.Clone(a.running)
	a.running = append(a.running, b)
	a.workers.Go(func() {
		if err := w.applyBatch(ctx, b); err != nil {
			a.fail(err)
		}
		a.idle <- w
	})
}
