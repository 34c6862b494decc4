package budget

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// pollInterval is how often the head of a queue looks for room. Giving memory back then costs no wake-up.
	pollInterval = 2 * time.Millisecond
	// stallLimit ends a wait that may be circular, when those who were admitted want the waiter's locks.
	stallLimit = time.Minute
)

// ErrNoRoom is returned to work that could not be admitted.
var ErrNoRoom = errors.New("the server has no memory left")

// A queue holds, in order of arrival, the work of one use that waits for room.
type queue struct {
	// head is full while a waiter is at the head. That waiter alone uses moved.
	head    chan struct{}
	moved   time.Time
	waiting atomic.Int32
	// admitting makes one step of a look for room and its taking.
	admitting sync.Mutex
}

// Admit reserves size bytes for work that cannot spill and has not begun, and waits its turn if there is no room.
// It fails if ctx ends, or if the queue has not moved for a minute.
//
// Admitted work leaves half of the budget to what it goes on to do. Whatever the other uses hold, the head of a
// queue goes once its own use is small, so it waits only for work of its kind that is running. A caller that
// holds locks, which such work may want, goes ahead of the queue if that leaves a quarter. One that has a
// reservation already never waits.
func (a *Account) Admit(ctx context.Context, size int64, holdsLocks bool) error {
	if a.has(size) {
		return nil
	}
	b := a.budget
	size = min(size, b.limit/2)
	if a.reserved > 0 {
		if !a.Needs(size) {
			return ErrNoRoom
		}
		return nil
	}
	if holdsLocks && a.reserve(size, b.limit/4) || a.enter(size, false) {
		return nil
	}
	return a.wait(ctx, size)
}

func (a *Account) wait(ctx context.Context, size int64) error {
	q, arrived := &a.budget.queues[a.use], time.Now()
	q.waiting.Add(1)
	defer q.waiting.Add(-1)
	select {
	case q.head <- struct{}{}:
		defer func() { <-q.head }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for !a.enter(size, true) {
		if min(time.Since(arrived), time.Since(q.moved)) > stallLimit {
			return ErrNoRoom
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	q.moved = time.Now()
	return nil
}

// enter reserves size if it may. Work passes the queue only within the small share, which cannot keep the head waiting.
func (a *Account) enter(size int64, atHead bool) bool {
	b := a.budget
	q := &b.queues[a.use]
	q.admitting.Lock()
	defer q.admitting.Unlock()
	used := b.Reserved(a.use)
	isSmall := used+size <= b.smallShare() || atHead && used <= b.smallShare()
	hasRoom := b.total.Load()+size <= b.limit/2 && (atHead || q.waiting.Load() == 0)
	if !isSmall && !hasRoom {
		return false
	}
	b.total.Add(size)
	b.byUse[a.use].Add(size)
	a.reserved = size
	return true
}
