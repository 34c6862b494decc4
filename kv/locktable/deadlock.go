package locktable

import (
	"cmp"
	"slices"
)

// The wait-for graph is never stored: its edges are read off the live queues, so
// none can be stale or missing. An owner that is granted a lock is not waiting,
// so only a new wait can close a cycle, and every cycle passes through the newest
// waiter.

// endDeadlocks fails one member of each cycle that o's new wait has closed, and counts them.
func (t *Table) endDeadlocks(o *Owner) (found int) {
	t.searchMu.Lock()
	defer t.searchMu.Unlock()
	search := deadlockSearch{table: t}
	defer search.end()
	for ; search.pin(o); found++ {
		t.searches++
		cycle := search.findPath(o, o)
		if cycle == nil {
			break
		}
		slices.Reverse(cycle)
		victim := slices.MinFunc(cycle, compareAsVictims)
		t.recordDeadlock(cycle, victim)
		victim.waitingIn.Load().refuse(victim, ErrDeadlock)
	}
	return found
}

// A deadlockSearch keeps the mutex of each shard that it enters, so the waits
// that it has followed all still stand when it finds a cycle.
type deadlockSearch struct {
	table   *Table
	entered []*shard
}

// pin reports whether o is waiting, and if so keeps it waiting. One that begins
// to wait in another shard meanwhile makes a search of its own.
func (d *deadlockSearch) pin(o *Owner) bool {
	s := o.waitingIn.Load()
	if s != nil && !slices.Contains(d.entered, s) {
		s.mu.Lock()
		d.entered = append(d.entered, s)
	}
	return s != nil && o.waitingIn.Load() == s
}

func (d *deadlockSearch) end() {
	for _, s := range d.entered {
		s.mu.Unlock()
	}
}

// findPath returns, last first, a chain of waiters that starts at from and whose
// last member waits for to. It returns nil if there is none.
func (d *deadlockSearch) findPath(from, to *Owner) []*Owner {
	from.visited = d.table.searches
	var next []*Owner
	from.waitingIn.Load().anyBlocker(from, func(o *Owner) bool {
		if d.pin(o) {
			next = append(next, o)
		}
		return false
	})
	if slices.Contains(next, to) {
		return []*Owner{from}
	}
	slices.SortFunc(next, compareTickets) // so that the same waits always choose the same victim
	for _, o := range next {
		if o.visited == d.table.searches {
			continue
		}
		if path := d.findPath(o, to); path != nil {
			return append(path, from)
		}
	}
	return nil
}

// anyBlocker calls found for the owners that the waiter o waits for, until it returns true.
//
// It leaves out a waiter that leads only where o's other edges lead. That keeps a
// search independent of the length of a queue.
func (s *shard) anyBlocker(o *Owner, found func(*Owner) bool) bool {
	r := &o.request
	if r.lock == nil {
		return s.anyBlockerOfRange(o, func(b *Owner) bool { return !s.subsumes(o, b) && found(b) })
	}
	return r.lock.anyHolder(o, r.mode, found) ||
		r.lock.key != nil && s.anyRangeBlocker(o, regionOfKey(r.lock.key), found) ||
		anyQueuedBlocker(o, found)
}

// subsumes reports whether b blocks o's request for a range only by wanting a part of it first.
func (s *shard) subsumes(o, b *Owner) bool {
	wanted := o.request.wanted.Span
	if o.request.mode != Exclusive || b.waitingIn.Load() != s || b.request.lock != nil {
		return false
	}
	return wanted.Covers(b.request.wanted.Span) &&
		!s.anyHolderIn(o, wanted, Exclusive, func(holder *Owner) bool { return holder == b })
}

// anyQueuedBlocker names those in a lock's queue that o must not overtake. An
// Exclusive request leads to all that those before it wait for.
func anyQueuedBlocker(o *Owner, found func(*Owner) bool) bool {
	r := &o.request
	if r.mode == Exclusive || r.ahead || !r.lock.queued.conflictWith(r.mode) {
		return false
	}
	for w := r.prev; w != nil; w = w.request.prev {
		if w.request.mode.conflictsWith(r.mode) && found(w) {
			return true
		}
		if w.request.mode == Exclusive {
			break
		}
	}
	return false
}

// compareAsVictims puts first an owner that yields, then the one that changed the
// fewest rows, and on a tie the one that came last: the one that closed the cycle.
func compareAsVictims(a, b *Owner) int {
	if a.request.yield != b.request.yield {
		if a.request.yield {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.ChangedRows.Load(), b.ChangedRows.Load()), compareTickets(b, a))
}

func compareTickets(a, b *Owner) int { return cmp.Compare(a.request.ticket, b.request.ticket) }
