package replica

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/percolite/percolite/executor/replay"
	"github.com/percolite/percolite/executor/session"
	txcontrol "github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/txn"
)

// patience is how long a batch waits, with its locks held, for an earlier one. That may be waiting for those
// very locks, in a way that the keys did not show, so it then rolls back and waits without them.
const patience = time.Second

var errOutOfTurn = errors.New("an earlier batch has not committed")

// A batch is transactions that follow each other, and commit as one.
type batch struct {
	transactions []*transaction
	// earlier has the batches before it that may not have committed.
	earlier []*batch
	// keys are those that it changes. They are set before keyed is closed.
	keys             map[uint64]struct{}
	keyed, committed chan struct{}
}

func newBatch() *batch { return &batch{keyed: make(chan struct{}), committed: make(chan struct{})} }

func (b *batch) isCommitted() bool {
	select {
	case <-b.committed:
		return true
	default:
		return false
	}
}

// await waits until b has committed or, unless that is nil, until early is closed.
func (b *batch) await(ctx context.Context, early <-chan struct{}, timeout <-chan time.Time) error {
	select {
	case <-b.committed:
	case <-early:
	case <-timeout:
		return errOutOfTurn
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// awaitTurn waits for all the earlier batches.
func (b *batch) awaitTurn(ctx context.Context, timeout <-chan time.Time) error {
	for ; len(b.earlier) > 0; b.earlier = b.earlier[1:] {
		if err := b.earlier[0].await(ctx, nil, timeout); err != nil {
			return err
		}
		b.earlier[0] = nil
	}
	return nil
}

// awaitKeys waits for those of them that change any of the keys.
func (b *batch) awaitKeys(ctx context.Context, keys []uint64) error {
	for _, e := range b.earlier {
		if e.isCommitted() {
			continue
		}
		select {
		case <-e.keyed:
		default:
			if err := e.await(ctx, e.keyed, time.After(patience)); err != nil {
				return err
			}
		}
		if !e.isCommitted() && slices.ContainsFunc(keys, e.changes) {
			if err := e.await(ctx, nil, time.After(patience)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) changes(key uint64) bool {
	_, changed := b.keys[key]
	return changed
}

// applyBatch tries the batch beside the others, then in its turn, and at last one transaction at a time.
// So a failure is judged only in the source's own order, and keeps all that came before it.
func (w *worker) applyBatch(ctx context.Context, b *batch) error {
	err := w.attempt(ctx, b, b.transactions)
	if err != nil && len(b.earlier) > 0 && !errors.Is(err, txn.ErrUndetermined) {
		if err := b.awaitTurn(ctx, nil); err != nil {
			return err
		}
		err = w.attempt(ctx, nil, b.transactions)
	}
	if errors.Is(err, txn.ErrUndetermined) {
		return err
	}
	for i := 0; err != nil && i < len(b.transactions); i++ {
		once := func() error { return w.attempt(ctx, nil, b.transactions[i:i+1]) }
		if err := w.retry(ctx, b.transactions[i], once); err != nil {
			return err
		}
	}
	close(b.committed)
	return nil
}

// attempt commits some transactions, or none of them. b is nil if it is their turn.
func (w *worker) attempt(ctx context.Context, b *batch, transactions []*transaction) (err error) {
	last := transactions[len(transactions)-1]
	worded := w.session.Do(func(s *session.Statement) error {
		defer s.Log.Forget()
		defer s.Tx.Rollback()
		if err = w.applyRows(ctx, s, b, transactions); err == nil && b != nil {
			err = b.awaitTurn(ctx, time.After(patience))
		}
		if err == nil {
			w.commitWith(s, last.end)
			err = s.Tx.Commit()
		}
		return err
	})
	switch {
	case errors.Is(err, txn.ErrUndetermined):
		return err
	case err == nil && worded != nil: // it has committed, or has panicked
		return errors.Join(txn.ErrUndetermined, worded)
	case err == nil:
		w.report(last, len(transactions))
	}
	return worded
}

func (w *worker) applyRows(ctx context.Context, s *session.Statement, b *batch, transactions []*transaction) error {
	if err := s.Tx.Begin(txcontrol.Choices{}, &s.Eval.Diagnostics); err != nil {
		return err
	}
	if err := s.BeginWrite(); err != nil {
		return err
	}
	changes, keys, err := w.decode(transactions)
	if err != nil {
		return err
	}
	if b != nil {
		b.keys = make(map[uint64]struct{}, 8*len(keys))
		for _, key := range slices.Concat(keys...) {
			b.keys[key] = struct{}{}
		}
		close(b.keyed)
	}
	for i, t := range transactions {
		if b != nil {
			err = b.awaitKeys(ctx, keys[i])
		}
		if err == nil && !t.passed {
			err = s.Log.AssignNext(s.Tx.Current(), t.origin)
		}
		if err == nil {
			err = w.rows.Apply(changes[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decode returns the changes of each transaction, and their keys.
func (w *worker) decode(transactions []*transaction) (changes [][]*replay.Change, keys [][]uint64, err error) {
	changes, keys = make([][]*replay.Change, len(transactions)), make([][]uint64, len(transactions))
	for i, t := range transactions {
		for _, e := range t.rows {
			change, err := w.rows.Decode(e)
			if err != nil {
				return nil, nil, err
			}
			if change != nil {
				changes[i], keys[i] = append(changes[i], change), change.AppendKeys(keys[i])
			}
		}
	}
	return changes, keys, nil
}
