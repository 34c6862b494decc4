package locktable

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/percolite/percolite/kv/span"
)

// A request that fails leaves its owner with the locks that it had.
var (
	ErrTimeout  = errors.New("lock wait timed out")
	ErrDeadlock = errors.New("deadlock")
)

// A Wait says how long a request may wait.
type Wait struct {
	// Context ends the wait with its cause.
	Context context.Context
	// Timeout ends it with ErrTimeout. Zero does not wait, and a negative one never ends.
	Timeout time.Duration
	// Yield makes the requester the victim of any deadlock that it is caught in.
	Yield bool
	// Label describes the request in reports.
	Label string
}

// A request is what an owner waits for: a lock, or if that is nil a range.
type request struct {
	lock       *lock
	mode       Mode
	upgrade    bool
	prev, next *Owner

	span span.Span

	ticket uint64 // zero unless the owner is waiting
	yield  bool
	label  string
	since  time.Time
}

func (o *Owner) waiting() bool { return o.request.ticket != 0 }

// await blocks until o's queued request is answered. It releases the table's mutex.
func (t *Table) await(o *Owner, wait Wait) error {
	t.tickets++
	r := &o.request
	r.ticket, r.yield, r.label, r.since = t.tickets, wait.Yield, wait.Label, t.clock()
	t.waiters[o] = struct{}{}
	started := time.Now()
	found := t.endDeadlocks(o)
	t.mu.Unlock()
	if t.Observer != nil {
		t.Observer.SearchedForDeadlock(time.Since(started), found)
		defer func() { t.Observer.WaitedForLock(time.Since(started)) }()
	}

	var expired <-chan time.Time
	if wait.Timeout > 0 {
		timer := time.NewTimer(wait.Timeout)
		defer timer.Stop()
		expired = timer.C
	}
	var cause error
	select {
	case err := <-o.wake:
		return err
	case <-expired:
		cause = ErrTimeout
	case <-wait.Context.Done():
		cause = context.Cause(wait.Context)
	}

	t.mu.Lock()
	if o.waiting() { // otherwise an answer came first, and stands
		t.refuse(o, cause)
	}
	t.mu.Unlock()
	return <-o.wake
}

// answer wakes o, which has been taken out of its queue.
func (t *Table) answer(o *Owner, err error) {
	o.request = request{}
	delete(t.waiters, o)
	o.wake <- err
}

// refuse fails o's request, which may let in those behind it.
func (t *Table) refuse(o *Owner, cause error) {
	l := o.request.lock
	if l == nil {
		t.rangeWaiters = slices.DeleteFunc(t.rangeWaiters, func(w *Owner) bool { return w == o })
		t.answer(o, cause)
		return
	}
	l.dequeue(o)
	t.answer(o, cause)
	t.grantRanges()
	t.grantQueued(l)
}
