package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// Commit coordinates a commit. The phases are the same in every protocol:
//
//  1. prepare: hold every lock, with no other transaction's prewrite in the way;
//  2. decide: take a commit timestamp, and make the deciding write durable;
//  3. wait until the watermark has reached the commit;
//  4. release the locks in the lock table, and acknowledge.
//
// What decides is one batch here, one ingestion in bulk_commit.go, every prewrite
// in async_commit.go, and the primary's write record in two_phase.go.
func (t *transaction) Commit(ctx context.Context, protocols Protocols) error {
	if !t.state.CompareAndSwap(running, committing) {
		defer t.Rollback()
		return t.usable()
	}
	t.statement.ctx = ctx
	if observer := t.store.cfg.Observer; observer != nil && t.HasWrites() {
		return t.commitObserved(protocols, observer)
	}
	return t.commitAndSettle(protocols)
}

// commitAndSettle keeps the locks until new snapshots have the commit. Whoever waited for
// one of them may go on to read other keys that the commit wrote.
func (t *transaction) commitAndSettle(protocols Protocols) error {
	defer t.end()
	if err := t.commit(protocols); err != nil {
		return t.explain(err)
	}
	return t.explain(t.client.WaitDurable())
}

func (t *transaction) commit(protocols Protocols) error {
	t.closeIterators()
	if !t.HasWrites() {
		// A lone statement that only read has its place in history at its snapshot.
		if t.readSet.hasLockingReads() && !t.opts.OneStatement {
			return t.validate()
		}
		return nil
	}
	if err := t.prepare(); err != nil {
		return err
	}
	commitTS, err := t.decide(protocols)
	t.journal.handOver(err)
	if err == nil {
		t.client.saw(commitTS)
	}
	return err
}

func (t *transaction) prepare() error {
	if t.journal.err != nil {
		return t.journal.err
	}
	_, size := t.writes.size()
	if err := t.store.kv.CheckSpace(size); err != nil && !t.writes.freesSpace() {
		return err
	}
	if t.opts.Optimistic {
		if err := t.validate(); err != nil {
			return err
		}
	}
	if t.store.kv.HasLocks() {
		if err := t.writes.each(func(m kv.Mutation) error { return t.clearKey(m.Key, WaitInLine) }); err != nil {
			return err
		}
	}
	return t.store.reach(stepValidated, t.startTS)
}

// freesSpace reports whether a full disk needs the writes: they drop a range, or only delete.
func (w *writeSet) freesSpace() bool {
	c := w.cursor(allKeys, false, w.len())
	for c.next() {
		if c.value != nil {
			return isDroppedRangeKey(c.key)
		}
	}
	return c.err == nil
}

// protocol returns the quickest of the allowed protocols that can take the writes.
func (t *transaction) protocol(allowed Protocols) Protocol {
	switch tuning := &t.store.tuning; {
	case t.writes.isSpilled():
		return BulkCommit // the others need memory for each key
	case allowed.OnePhase && tuning.onePhase.admits(t.writes.recent), t.writes.len() == 0:
		return OnePhaseCommit
	case allowed.OnePhase:
		return BulkCommit
	case allowed.Async && tuning.async.admits(t.writes.recent) && t.journal.entry.IsEmpty():
		return AsyncCommit // which has no one write that a journal could be part of
	}
	return TwoPhaseCommit
}

func (t *transaction) decide(protocols Protocols) (commitTS uint64, err error) {
	switch t.protocol(protocols) {
	case OnePhaseCommit:
		return t.commitOnePhase()
	case BulkCommit:
		return t.commitBulk()
	case AsyncCommit:
		return t.commitAsync()
	}
	return t.commitTwoPhase()
}

func (t *transaction) commitOnePhase() (uint64, error) {
	t.batch = slices.AppendSeq(t.batch, t.writes.recent.mutations())
	return t.store.kv.CommitOnePhase(kv.OnePhaseRequest{
		StartTS: t.startTS, Mutations: t.batch, ReadTS: t.conflictTS(), Inserted: t.isInGap,
		Ordered: t.handOverWrites, Transient: t.store.areTransient(t.batch), Journal: t.journal.entry,
	})
}

func (e *Embedded) areTransient(mutations []kv.Mutation) bool {
	for _, m := range mutations {
		key := m.Key
		if isDroppedRangeKey(key) {
			dropped, _ := parseDroppedRangeKey(key) // a malformed record has no span, and is synced
			key = dropped.Start
		}
		if !span.Span(e.cfg.Transient).Contains(key) {
			return false
		}
	}
	return true
}

// handOverWrites lets the next writer of a hot row have it now, and share this commit's sync.
// It will read this commit there, and so send no reply before the watermark has reached it.
func (t *transaction) handOverWrites() {
	t.client.owner.HandOver(func(yield func([]byte) bool) {
		for _, m := range t.batch {
			if !yield(m.Key) {
				return
			}
		}
	}, len(t.batch))
}

// conflictTS is the timestamp after which another's write to one of this
// transaction's keys fails it, or zero if locks have ruled that out.
func (t *transaction) conflictTS() uint64 {
	if t.opts.Optimistic {
		return t.snapshot.Load()
	}
	return 0
}

// explain turns the store's reason for a failed commit into the interface's.
func (t *transaction) explain(err error) error {
	if err == nil {
		return nil
	}
	if c, ok := errors.AsType[*kv.ConflictError](err); ok {
		t.client.saw(c.CommitTS) // so that a retry's snapshot has it
		return &ConflictError{Key: c.Key, StartTS: t.startTS, ConflictStartTS: c.StartTS, ConflictCommitTS: c.CommitTS}
	}
	if errors.Is(err, kv.ErrLogFailed) {
		return errors.Join(ErrUndetermined, err)
	}
	return err
}
