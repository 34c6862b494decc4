package locktable

import (
	"iter"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/percolite/percolite/kv/span"
)

// LockRange takes a Shared lock on every key in s, present or not, until Release.
//
// It waits for the writers in s and for those already queued there. Later writers
// do not queue behind it: it may be waiting for them, and that would be a
// deadlock of the queue's own making.
func (o *Owner) LockRange(s span.Span, wait Wait) error {
	if s.Empty() {
		return nil
	}
	t := o.table
	t.mu.Lock()
	if !t.rangeBlocked(o, s) {
		t.grantRange(o, s)
		t.mu.Unlock()
		return nil
	}
	if wait.Timeout == 0 {
		t.mu.Unlock()
		return ErrTimeout
	}
	o.request = request{span: s}
	t.rangeWaiters = append(t.rangeWaiters, o)
	return t.await(o, wait)
}

func (t *Table) grantRange(o *Owner, s span.Span) {
	if o.ranges.Empty() {
		t.rangeHolders = append(t.rangeHolders, o)
	}
	o.ranges.Add(s)
}

// grantRanges grants the waiting ranges that nothing blocks any more.
func (t *Table) grantRanges() {
	t.rangeWaiters = slices.DeleteFunc(t.rangeWaiters, func(o *Owner) bool {
		if t.rangeBlocked(o, o.request.span) {
			return false
		}
		t.grantRange(o, o.request.span)
		t.answer(o, nil)
		return true
	})
}

func (t *Table) releaseRanges(o *Owner) {
	if o.ranges.Empty() {
		return
	}
	var contended []*lock
	for s := range o.ranges.All() {
		for _, l := range t.locksIn(s) {
			if l.first != nil {
				contended = append(contended, l)
			}
		}
	}
	o.ranges = span.Set{}
	t.rangeHolders = slices.DeleteFunc(t.rangeHolders, func(h *Owner) bool { return h == o })
	t.handOver(contended)
}

func (t *Table) locksIn(s span.Span) iter.Seq2[[]byte, *lock] {
	return t.keys.Ascend(btreemap.GE(s.Start), btreemap.LT(s.End))
}

// rangeHeldAgainst reports whether another owner's range keeps o from locking key.
func (t *Table) rangeHeldAgainst(o *Owner, key []byte, mode Mode) bool {
	return mode == Exclusive &&
		slices.ContainsFunc(t.rangeHolders, func(h *Owner) bool { return h != o && h.ranges.Contains(key) })
}

func (t *Table) rangeBlocked(o *Owner, s span.Span) bool {
	for range t.rangeBlockers(o, s) {
		return true
	}
	return false
}

// rangeBlockers yields the owners that keep o from locking s, some more than once.
func (t *Table) rangeBlockers(o *Owner, s span.Span) iter.Seq[*Owner] {
	return func(yield func(*Owner) bool) {
		for key, l := range t.locksIn(s) {
			if l.heldBy(o, Shared) || o.ranges.Contains(key) {
				continue
			}
			if writer := l.writerBefore(o); writer != nil && !yield(writer) {
				return
			}
		}
	}
}

// writerBefore returns the Exclusive holder of l, or else the first owner that
// queued to be it before o began to wait.
func (l *lock) writerBefore(o *Owner) *Owner {
	if l.sole != nil && l.soleMode == Exclusive {
		return l.sole
	}
	if l.held[Exclusive] > 0 {
		for holder := range l.holders {
			return holder
		}
	}
	for w := l.first; w != nil; w = w.request.next {
		if w.request.mode == Exclusive && (!o.waiting() || w.request.ticket < o.request.ticket) {
			return w
		}
	}
	return nil
}
