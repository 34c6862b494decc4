package locktable

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/kv/span"
)

// A Range is the lock of one scan, on every key that the scan has passed, present
// or not. It is one entry however far it grows, and lasts until its owner's Release.
//
// Exclusive ranges conflict even where they hold no key, unlike InnoDB's gap locks. Two
// who mean to insert into one gap therefore take turns, where they would deadlock.
type Range struct {
	owner   *Owner
	shard   *shard
	mode    Mode
	reverse bool
	// inShard has the span. The shard's mutex guards it and listed, which says that the shard has it.
	inShard interval
	listed  bool
	inOwner interval
}

// NewRange begins an empty range at the start of sp or, in reverse, at its end. Close must follow.
func (o *Owner) NewRange(sp span.Span, reverse bool, mode Mode) *Range {
	origin := sp.Start
	if reverse {
		origin = sp.End
	}
	r := &Range{owner: o, shard: o.table.shardOf(sp.Start), mode: mode, reverse: reverse}
	r.inShard = interval{Span: span.Span{Start: origin, End: origin}.Clone(), owner: o, held: r}
	return r
}

// beyond returns the keys between the range's moving edge and edge, which are none if it reaches that far.
func (r *Range) beyond(edge []byte) span.Span {
	if r.reverse {
		return span.Span{Start: edge, End: r.inShard.Start}
	}
	return span.Span{Start: r.inShard.End, End: edge}
}

// moveEdge needs the shard's mutex.
func (r *Range) moveEdge(edge []byte) {
	if r.listed && !r.reverse && bytes.Compare(edge, r.inShard.End) > 0 {
		r.shard.rangesOf(r.mode).extend(&r.inShard, edge)
		return
	}
	r.unlist()
	if r.reverse {
		r.inShard.Start = append(r.inShard.Start[:0], edge...)
	} else {
		r.inShard.End = append(r.inShard.End[:0], edge...)
	}
	r.list()
}

func (r *Range) list() {
	r.listed = !r.inShard.Empty()
	if r.listed {
		r.shard.rangesOf(r.mode).insert(&r.inShard)
	}
}

func (r *Range) unlist() {
	if r.listed {
		r.shard.rangesOf(r.mode).remove(&r.inShard)
		r.listed = false
	}
}

// Extend grows the range as far as edge: its new end or, in reverse, its new start.
func (r *Range) Extend(edge []byte, wait Wait) error {
	o, s := r.owner, r.shard
	o.mu.Lock()
	defer o.mu.Unlock()
	step := r.beyond(edge)
	if step.Empty() {
		return nil
	}
	s.mu.Lock()
	o.request = request{growing: r, mode: r.mode, wanted: interval{Span: step, owner: o}}
	o.request.ahead = s.blocksRangeWaiter(o, regionOf(step)) || s.blocksKeyWaiter(o, step)
	switch {
	case !s.anyBlockerOfRange(o, always):
		r.moveEdge(edge)
		s.mu.Unlock()
	case wait.Timeout == 0:
		s.mu.Unlock()
		return ErrTimeout
	default:
		o.request.wanted.Span = step.Clone()
		s.wantedRanges.insert(&o.request.wanted)
		if err := o.await(s, wait); err != nil {
			return err
		}
	}
	o.ranges.noteOpen(r)
	o.noteMode(s, r.mode)
	return nil
}

// NearestWait returns an edge, no further than edge, that takes in just the first lock in
// the way. A scan that extends to there waits for nothing that it may never come to.
func (r *Range) NearestWait(edge []byte) []byte {
	o, s := r.owner, r.shard
	s.mu.Lock()
	defer s.mu.Unlock()
	step := r.beyond(edge)
	for key, l := range s.keys.in(step, r.reverse) {
		if l.heldAgainst(o, r.mode) {
			step = step.Through(key, r.reverse)
			break
		}
	}
	s.anyRangeHeld(o, regionOf(step), r.mode, func(other *interval) bool {
		if r.reverse && bytes.Compare(other.Start, step.Start) > 0 {
			step.Start = other.Start
		} else if !r.reverse && bytes.Compare(other.End, step.End) < 0 {
			step.End = other.End
		}
		return false
	})
	return bytes.Clone(step.FarEdge(r.reverse))
}

// Retract gives back what lies beyond edge. The owner must not have relied on that part.
func (r *Range) Retract(edge []byte) {
	s := r.shard
	s.mu.Lock()
	defer s.mu.Unlock()
	surplus := span.Span{Start: edge, End: r.inShard.End}
	if r.reverse {
		surplus = span.Span{Start: r.inShard.Start, End: edge}
	}
	if r.listed && !surplus.Empty() {
		surplus = surplus.Clone()
		r.moveEdge(edge)
		s.grantIn(surplus)
	}
}

// Close ends the range's growth. It takes in its owner's other ranges that it touches,
// so that scanning the same keys again costs no more entries.
func (r *Range) Close() {
	o, s := r.owner, r.shard
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ranges.open = slices.DeleteFunc(o.ranges.open, func(other *Range) bool { return other == r })
	s.mu.Lock()
	defer s.mu.Unlock()
	if !r.listed {
		return
	}
	closed := o.ranges.closedOf(r.mode)
	for _, other := range closed.in(region{Span: r.inShard.Span, touchesStart: true, touchesEnd: true}) {
		if other.held.shard == s {
			closed.remove(other)
			other.held.unlist()
			r.unlist()
			r.inShard.Span = r.inShard.Union(other.Span)
			r.list()
		}
	}
	r.inOwner = interval{Span: r.inShard.Span, held: r}
	closed.insert(&r.inOwner)
}

// LockRange locks every key in sp, present or not, until Release. sp may run on from one prefix into the next.
func (o *Owner) LockRange(sp span.Span, mode Mode, wait Wait) error {
	for !sp.Empty() {
		piece := sp
		end := span.PrefixEnd(sp.Start[:o.table.Prefix(sp.Start)])
		if end != nil && bytes.Compare(end, sp.End) < 0 {
			piece.End = end
		}
		r := o.NewRange(piece, false, mode)
		err := r.Extend(piece.End, wait)
		r.Close()
		if err != nil {
			return err
		}
		sp.Start = piece.End
	}
	return nil
}

// Writers returns the other owners that have an Exclusive lock in sp.
func (o *Owner) Writers(sp span.Span) (writers []*Owner) {
	s := o.table.shardOf(sp.Start)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.anyHolderIn(o, sp, Shared, collectInto(&writers))
	return writers
}

// ownRanges is an owner's record of its ranges.
type ownRanges struct {
	// open are those that may still grow. Of the others, no two of one mode overlap.
	open              []*Range
	shared, exclusive intervalTree
}

func (own *ownRanges) closedOf(mode Mode) *intervalTree {
	if mode == Exclusive {
		return &own.exclusive
	}
	return &own.shared
}

func (own *ownRanges) count() int { return len(own.open) + own.shared.size + own.exclusive.size }

func (own *ownRanges) noteOpen(r *Range) {
	if !slices.Contains(own.open, r) {
		own.open = append(own.open, r)
	}
}

// overlap reports whether a range of at least this mode lies partly in where.
func (own *ownRanges) overlap(where region, mode Mode) bool {
	for _, r := range own.open {
		if r.mode >= mode && !r.inShard.Empty() && where.overlaps(r.inShard.Span) {
			return true
		}
	}
	exists := func(*interval) bool { return true }
	return own.exclusive.any(where, exists) || mode == Shared && own.shared.any(where, exists)
}

func (o *Owner) releaseRanges() {
	own := &o.ranges
	for _, r := range own.open {
		r.release()
	}
	clear(own.open)
	own.open = own.open[:0]
	for _, closed := range [...]*intervalTree{&own.exclusive, &own.shared} {
		closed.drain(func(n *interval) { n.held.release() })
	}
}

func (r *Range) release() {
	r.shard.mu.Lock()
	defer r.shard.mu.Unlock()
	if r.listed {
		r.unlist()
		if len(r.shard.waiters) > 0 {
			r.shard.grantIn(r.inShard.Clone())
		}
	}
}
