package txn

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/percolite/percolite/kv/locktable"
)

// On the embedded store a prepared transaction is still an open one, with its writes in its buffer and its
// locks in the lock table. Others queue behind it, and it is a node of the wait-for graph. What makes it last
// is a record of both (prepared_record.go), from which a start opens it again. Its commit deletes the record
// in the same batch as its writes, so exactly one of the two is ever there. It reads nothing more, and so
// holds back no garbage.

// A branch is a prepared transaction, on the client that it has taken with it.
type branch struct {
	client *client
	// chunks counts the keys of its record.
	chunks uint32
	// journaled is set if it has a journal, which waits in the record.
	journaled bool
	// turn is held by whoever is deciding it, and guards the rest.
	turn chan struct{}
	// doomed is set once it can only be rolled back, and ended once that or its commit is durable.
	doomed, ended bool
}

// A connection is the embedded Client: a client, which a prepared transaction takes away and leaves another for.
type connection struct{ *client }

func (c *connection) Prepare(ctx context.Context, b Branch) error {
	e, t := c.store, &c.txn
	if !t.state.CompareAndSwap(running, prepared) {
		defer t.Rollback()
		return t.usable()
	}
	t.closeIterators()
	chunks, err := t.writeRecord(ctx, b)
	if err != nil && !errors.Is(err, ErrUndetermined) {
		t.Rollback()
		return err
	}
	// If the record may be there, a start may find it, so the locks must stay until a rollback.
	stays := map[locktable.Mode]map[string]bool{locktable.Shared: {}, locktable.Write: {}}
	for _, l := range b.Names {
		stays[l.Mode.inTable()][l.Name] = true
	}
	old, next := c.client, e.newClient(c.id)
	next.label, next.seen, next.durable = old.label, old.seen, old.durable
	old.owner.Detach(next.owner, func(name string, mode locktable.Mode) bool { return stays[mode][name] })
	c.client = next
	journaled := t.journal.Size() > 0
	t.journal.reset()
	e.addBranch(b.ID, &branch{client: old, chunks: chunks, journaled: journaled, doomed: err != nil})
	return err
}

func (e *Embedded) addBranch(id string, b *branch) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.branches == nil {
		e.branches = map[string]*branch{}
	}
	b.client.id, b.turn, e.branches[id] = 0, make(chan struct{}, 1), b
}

// PreparedBranches implements Branches.
func (e *Embedded) PreparedBranches(context.Context) ([]string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.branches)), nil
}

// Decide implements Branches.
func (e *Embedded) Decide(ctx context.Context, id string, commit bool) error {
	e.mu.Lock()
	b := e.branches[id]
	e.mu.Unlock()
	if b == nil {
		return ErrNoBranch
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if b.ended || b.doomed && commit {
		return ErrNoBranch
	}
	t := &b.client.txn
	t.BeginStatement(context.WithoutCancel(ctx), defaultLockWait)
	if !commit {
		b.doomed, b.journaled = true, false
		t.RollbackTo(Mark{})
	}
	if err := t.commitPrepared(id, b); err != nil {
		return err
	}
	// The id must be free before the claim on it is.
	e.mu.Lock()
	delete(e.branches, id)
	e.mu.Unlock()
	b.ended = true
	b.client.Close()
	return nil
}

// commitPrepared commits the writes with the deletion of their record. If it fails, the transaction is as it was.
func (t *transaction) commitPrepared(id string, b *branch) (err error) {
	mark, started := t.Mark(), time.Now()
	for chunk := uint32(0); chunk < b.chunks && err == nil; chunk++ {
		err = t.restoreWrite(chunkKey(id, chunk), nil)
	}
	if err == nil {
		err = t.store.resume(t)
	}
	if err == nil && b.journaled {
		err = t.restoreJournal(id)
	}
	protocols := Protocols{OnePhase: true} // it leaves no lock behind, whatever happens
	protocol := t.protocol(protocols)
	if err == nil {
		err = t.commit(protocols)
	}
	if err == nil {
		err = t.client.WaitDurable()
	}
	if err != nil {
		t.RollbackTo(mark)
		t.batch = nil
		t.state.Store(prepared)
		return t.explain(err)
	}
	if observer := t.store.cfg.Observer; observer != nil {
		observer.Committed(protocol, time.Since(started))
	}
	return nil
}

// resume gives a prepared transaction a new start timestamp, since the safe point may have passed its own.
func (e *Embedded) resume(t *transaction) error {
	for {
		startTS, err := e.kv.Timestamp()
		if err != nil || e.resumeAt(t, startTS) {
			return err
		}
	}
}

func (e *Embedded) resumeAt(t *transaction, startTS uint64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if startTS < e.kv.SafePoint() {
		return false
	}
	t.startTS, t.floorTS = startTS, startTS
	t.client.owner.StartTS.Store(startTS)
	t.state.Store(committing)
	return true
}

// restoreWrite is a write that no limit may refuse.
func (t *transaction) restoreWrite(key, value []byte) error {
	if err := t.makeRoomForWrite(len(key) + len(value)); err != nil {
		return err
	}
	if err := t.keepInTable(key, NoWait); err != nil {
		return err
	}
	t.writes.put(key, value)
	t.publishSize()
	return nil
}

// closeBranches frees what the branches hold in this process. Their records stay.
func (e *Embedded) closeBranches() {
	e.mu.Lock()
	branches := e.branches
	e.branches = nil
	e.mu.Unlock()
	for _, b := range branches {
		b.client.Close()
	}
}
