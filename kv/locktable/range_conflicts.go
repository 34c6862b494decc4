package locktable

import (
	"slices"

	"github.com/percolite/percolite/kv/span"
)

// Ranges have no queue of their own. A request for a key or a range waits for the
// holders that it overlaps, and for the overlapping requests that came before it.
// One that goes ahead waits for holders alone. All here needs the shard's mutex.
//
// The any functions call found for each owner that they name, some more than once,
// until it returns true. They report whether it did.

func collectInto(owners *[]*Owner) func(*Owner) bool {
	return func(o *Owner) bool {
		if !slices.Contains(*owners, o) {
			*owners = append(*owners, o)
		}
		return false
	}
}

// rangeInTheWay reports whether a range, held or wanted, may keep o from locking key.
func (s *shard) rangeInTheWay(o *Owner, key []byte, mode Mode) bool {
	where, exists := regionOfKey(key), func(*interval) bool { return true }
	return s.anyRangeHeld(o, where, mode, exists) || s.wantedRanges.any(where, exists)
}

// anyRangeHeld names the ranges of other owners that conflict with a lock of where.
func (s *shard) anyRangeHeld(o *Owner, where region, mode Mode, found func(*interval) bool) bool {
	foreign := func(n *interval) bool { return n.owner != o && (n.spilled == nil || n.spilled.has(where)) && found(n) }
	return s.exclusiveRanges.any(where, foreign) || mode == Exclusive && s.sharedRanges.any(where, foreign)
}

// anyHolderIn names the other owners whose keys or ranges conflict with a lock of sp.
func (s *shard) anyHolderIn(o *Owner, sp span.Span, mode Mode, found func(*Owner) bool) bool {
	if s.anyRangeHeld(o, regionOf(sp), mode, func(n *interval) bool { return found(n.owner) }) {
		return true
	}
	return s.anyLockIn(sp, func(_ []byte, l *lock) bool { return l.anyHolder(o, mode, found) })
}

func (s *shard) anyLockIn(sp span.Span, found func(key []byte, l *lock) bool) (was bool) {
	if !s.keys.isEmpty() {
		s.keys.in(sp, false)(func(key []byte, l *lock) bool {
			was = found(key, l)
			return !was
		})
	}
	return was
}

// anyRangeBlocker names those whose ranges, held or wanted, block o's request for where.
func (s *shard) anyRangeBlocker(o *Owner, where region, found func(*Owner) bool) bool {
	return s.anyRangeHeld(o, where, o.request.mode, func(n *interval) bool { return found(n.owner) }) ||
		s.wantedRanges.any(where, func(n *interval) bool { return o.queuesBehind(n.owner) && found(n.owner) })
}

// anyBlockerOfRange names all who block o's request for a range.
func (s *shard) anyBlockerOfRange(o *Owner, found func(*Owner) bool) bool {
	wanted := o.request.wanted.Span
	return s.anyRangeBlocker(o, regionOf(wanted), found) || s.anyLockIn(wanted, func(_ []byte, l *lock) bool {
		if l.anyHolder(o, o.request.mode, found) {
			return true
		}
		for w := l.first; w != nil; w = w.request.next {
			if o.queuesBehind(w) && found(w) {
				return true
			}
		}
		return false
	})
}

// queuesBehind reports whether o's request must let w's, which overlaps it, go first.
func (o *Owner) queuesBehind(w *Owner) bool {
	r := &o.request
	return !r.ahead && w.request.mode.conflictsWith(r.mode) && (r.ticket == 0 || w.request.ticket < r.ticket)
}

// blocksRangeWaiter reports whether someone who wants a range in where is waiting for o.
func (s *shard) blocksRangeWaiter(o *Owner, where region) bool {
	return s.wantedRanges.any(where, func(n *interval) bool {
		weakest := weakestAgainst(n.owner.request.mode)
		return s.holdsAmongRanges(o, regionOf(n.Span), weakest) ||
			s.anyLockIn(n.Span, func(_ []byte, l *lock) bool { return l.heldBy(o, weakest) })
	})
}

// blocksKeyWaiter reports whether o holds a key in sp that has a queue.
func (s *shard) blocksKeyWaiter(o *Owner, sp span.Span) bool {
	return len(s.waiters) > 0 && s.anyLockIn(sp, func(key []byte, l *lock) bool {
		return l.first != nil && (l.heldBy(o, Shared) || s.holdsAmongRanges(o, regionOfKey(key), Shared))
	})
}

func weakestAgainst(mode Mode) Mode {
	if mode == Exclusive {
		return Shared
	}
	return Exclusive
}

// grantRanges grants the ranges wanted in where that nothing blocks any more.
func (s *shard) grantRanges(where region) {
	for _, wanted := range s.wantedRanges.in(where) {
		if o := wanted.owner; !s.anyBlockerOfRange(o, always) {
			s.wantedRanges.remove(wanted)
			r := o.request.growing
			r.moveEdge(wanted.FarEdge(r.reverse))
			s.answer(o, nil)
		}
	}
}

// grantIn grants what it can of the keys and ranges that are wanted in sp.
func (s *shard) grantIn(sp span.Span) {
	if len(s.waiters) == 0 {
		return
	}
	s.grantRanges(regionOf(sp))
	var queues []*lock
	for _, l := range s.keys.in(sp, false) {
		if l.first != nil {
			queues = append(queues, l)
		}
	}
	for _, l := range queues {
		s.grantQueued(l)
	}
}
