package locktable

import (
	"context"
	"errors"
	"time"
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

// A request is what an owner waits for: a lock, or if that is nil more of a range.
type request struct {
	mode Mode
	// ahead is set if someone in the way waits for the owner, who therefore passes those that wait.
	ahead bool

	lock       *lock
	prev, next *Owner

	growing *Range
	wanted  interval

	ticket uint64 // zero unless the owner is waiting
	yield  bool
	label  string
	since  time.Time
}

// await blocks until o's queued request is answered. It releases the shard's mutex,
// and the owner's for as long as it blocks.
func (o *Owner) await(s *shard, wait Wait) error {
	t, r, started := o.table, &o.request, time.Now()
	r.ticket, r.yield, r.label, r.since = t.tickets.Add(1), wait.Yield, wait.Label, t.clock()
	s.waiters[o] = struct{}{}
	o.Waits++
	forName := r.lock != nil && r.lock.key == nil
	defer func() { o.NoteWait(forName, time.Since(started)) }()
	// Whoever is the last in a cycle to say that it waits sees that the next one does.
	o.waitingIn.Store(s)
	mayCloseCycle := s.anyBlocker(o, func(b *Owner) bool { return b.waitingIn.Load() != nil })
	s.mu.Unlock()
	o.mu.Unlock()
	defer o.mu.Lock()

	found := 0
	if mayCloseCycle {
		found = t.endDeadlocks(o)
	}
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

	s.mu.Lock()
	if o.waitingIn.Load() != nil { // otherwise an answer came first, and stands
		s.refuse(o, cause)
	}
	s.mu.Unlock()
	return <-o.wake
}

// answer wakes o, which has been taken out of its queue.
func (s *shard) answer(o *Owner, err error) {
	o.request = request{}
	delete(s.waiters, o)
	o.waitingIn.Store(nil)
	o.wake <- err
}

// refuse fails o's request, which may let in those behind it.
func (s *shard) refuse(o *Owner, cause error) {
	l, wanted := o.request.lock, o.request.wanted.Span
	if l == nil {
		s.wantedRanges.remove(&o.request.wanted)
		s.answer(o, cause)
		s.grantIn(wanted)
		return
	}
	l.dequeue(o)
	s.answer(o, cause)
	if l.key != nil {
		s.grantRanges(regionOfKey(l.key))
	}
	s.grantQueued(l)
}
