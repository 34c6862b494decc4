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
	for ; o.waiting(); found++ {
		t.searches++
		cycle := t.findPath(o, o)
		if cycle == nil {
			break
		}
		slices.Reverse(cycle)
		victim := slices.MinFunc(cycle, compareAsVictims)
		t.recordDeadlock(cycle, victim)
		t.refuse(victim, ErrDeadlock)
	}
	return found
}

// findPath returns, last first, a chain of waiters that starts at from and whose
// last member waits for to. It returns nil if there is none.
func (t *Table) findPath(from, to *Owner) []*Owner {
	from.visited = t.searches
	next := slices.DeleteFunc(t.blockers(from), func(o *Owner) bool { return !o.waiting() })
	if slices.Contains(next, to) {
		return []*Owner{from}
	}
	slices.SortFunc(next, compareTickets) // so that the same waits always choose the same victim
	for _, o := range next {
		if o.visited == t.searches {
			continue
		}
		if path := t.findPath(o, to); path != nil {
			return append(path, from)
		}
	}
	return nil
}

// blockers returns the owners that the waiter o waits for.
func (t *Table) blockers(o *Owner) []*Owner {
	r := &o.request
	var owners []*Owner
	if r.lock == nil {
		for writer := range t.rangeBlockers(o, r.span) {
			if !slices.Contains(owners, writer) {
				owners = append(owners, writer)
			}
		}
		return owners
	}
	for holder, holds := range r.lock.holders {
		if holder != o && holds.conflictWith(r.mode) {
			owners = append(owners, holder)
		}
	}
	if r.lock.key != nil && r.mode == Exclusive {
		for _, holder := range t.rangeHolders {
			if holder != o && holder.ranges.Contains(r.lock.key) && !slices.Contains(owners, holder) {
				owners = append(owners, holder)
			}
		}
	}
	return appendQueuedBlockers(owners, o)
}

// appendQueuedBlockers adds those that o must not overtake. They wait for the same
// lock, so they lead only to its holders, and an Exclusive request leads to all of
// those. The rest of the queue is therefore left out, which keeps a search
// independent of its length.
func appendQueuedBlockers(owners []*Owner, o *Owner) []*Owner {
	r := &o.request
	if r.mode == Exclusive || r.upgrade || !r.lock.queued.conflictWith(r.mode) {
		return owners
	}
	for w := r.lock.first; w != o; w = w.request.next {
		if w.request.mode.conflictsWith(r.mode) {
			owners = append(owners, w)
		}
		if w.request.mode == Exclusive {
			break
		}
	}
	return owners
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
