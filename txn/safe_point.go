package txn

import "cmp"

// register starts t, and from then on the safe point spares whatever it may read.
// Snapshots come from the watermark, which never falls, so one taken later is covered.
func (e *Embedded) register(t *transaction, opts Options) error {
	for {
		startTS, err := e.kv.Timestamp()
		if err != nil {
			return err
		}
		if opts.AsOf > startTS {
			return ErrFutureRead
		}
		if e.registerAt(t, opts, startTS) {
			return nil
		}
		if opts.AsOf != 0 {
			return ErrSnapshotTooOld
		}
	}
}

// registerAt fails if the safe point has passed the timestamps that t would use.
func (e *Embedded) registerAt(t *transaction, opts Options, startTS uint64) bool {
	t.client.mu.Lock()
	defer t.client.mu.Unlock()
	floorTS := cmp.Or(opts.AsOf, min(startTS, e.kv.Watermark()))
	if floorTS < e.kv.SafePoint() {
		return false
	}
	t.opts, t.startTS, t.floorTS = opts, startTS, floorTS
	t.state.Store(running)
	return true
}

// holdClients keeps any transaction from starting until release is called.
func (e *Embedded) holdClients() (release func()) {
	e.mu.Lock()
	for c := range e.clients {
		c.mu.Lock()
	}
	return func() {
		for c := range e.clients {
			c.mu.Unlock()
		}
		e.mu.Unlock()
	}
}

// isCommitting reports whether the transaction startTS has a live coordinator.
func (e *Embedded) isCommitting(startTS uint64) bool {
	defer e.holdClients()()
	for c := range e.clients {
		if c.txn.startTS == startTS {
			return c.txn.state.Load() == committing
		}
	}
	return false
}

// A Holder is the transaction that keeps the safe point from its target.
type Holder struct{ ClientID, StartTS uint64 }

// AdvanceSafePoint raises the safe point as near to target as open transactions
// allow, makes it durable, and returns it. Holder is zero if none was in the way.
//
// A transaction in the way that began before abortBefore is aborted instead: it loses
// its locks, and its next call fails with ErrSnapshotTooOld. A commit is never aborted.
func (e *Embedded) AdvanceSafePoint(target, abortBefore uint64) (uint64, Holder, error) {
	holder := e.publishSafePoint(target, abortBefore)
	return e.kv.SafePoint(), holder, e.kv.SaveSafePoint()
}

func (e *Embedded) publishSafePoint(target, abortBefore uint64) (holder Holder) {
	defer e.holdClients()()
	target = min(target, e.kv.Watermark())
	safePoint := target
	for c := range e.clients {
		t := &c.txn
		if state := t.state.Load(); state == idle || state == aborted || state == prepared || t.floorTS >= target {
			continue
		}
		if t.startTS < abortBefore && t.state.CompareAndSwap(running, aborted) {
			c.owner.Release() // the mutex keeps the client from beginning another meanwhile
			e.cfg.Logger.Warn("aborted a transaction that held back garbage collection",
				"connection", c.id, "start_ts", t.startTS)
		} else if t.floorTS < safePoint {
			safePoint, holder = t.floorTS, Holder{c.id, t.startTS}
		}
	}
	e.kv.RaiseSafePoint(safePoint)
	return holder
}
