package locktable

import (
	"iter"
	"math"

	"github.com/percolite/percolite/kv/run"
	"github.com/percolite/percolite/kv/span"
)

// These serve an owner that outlives its connection. It must not be making a request.

// EachLock visits all of o's keys and ranges, some perhaps twice, until visit fails.
// A key is a span without an end, and is valid during its visit.
func (o *Owner) EachLock(visit func(sp span.Span, mode Mode) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key := range o.keysInMemory() {
		if err := visit(span.Span{Start: key}, o.modeOf(key)); err != nil {
			return err
		}
	}
	for slot, spilled := range o.spilled {
		for _, r := range spilled.runs {
			if err := eachKeyOf(r, func(key []byte) error { return visit(span.Span{Start: key}, slot.mode) }); err != nil {
				return err
			}
		}
	}
	var err error
	for _, mode := range [...]Mode{Shared, Exclusive} {
		eachUnder(o.ranges.closedOf(mode).root, func(held *interval) bool {
			err = visit(held.Span, mode)
			return err == nil
		})
		if err != nil {
			break
		}
	}
	return err
}

func eachUnder(n *interval, visit func(*interval) bool) bool {
	return n == nil || eachUnder(n.left, visit) && visit(n) && eachUnder(n.right, visit)
}

func eachKeyOf(r *run.Run, visit func(key []byte) error) error {
	var cursor run.Cursor
	cursor.Seek(r, r.Bounds(), false, math.MaxUint64)
	for cursor.Next() {
		if err := visit(cursor.Key()); err != nil {
			return err
		}
	}
	return cursor.Err()
}

// keysInMemory first makes ordinary keys of those that are deferred.
func (o *Owner) keysInMemory() iter.Seq[[]byte] {
	for s, d := range o.deferred {
		s.mu.Lock()
		if s.keys.deferred == d {
			s.keys.orderDeferred()
		}
		d.adoptOrdered()
		s.mu.Unlock()
	}
	o.deferred, o.deferredCount = nil, 0
	return o.keys.all()
}

func (o *Owner) modeOf(key []byte) Mode {
	s := o.table.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, l, found := s.keys.get(key); found && l.heldBy(o, Exclusive) {
		return Exclusive
	}
	return Shared
}

// Detach gives o's id and all its named locks to a new owner. Of those for which
// stays is true, o keeps one hold too, without passing through any queue.
func (o *Owner) Detach(to *Owner, stays func(name string, mode Mode) bool) {
	to.id.Store(o.id.Swap(0))
	shards := o.publishLocalNames()
	to.local.mu.Lock()
	to.local.shards = shards
	to.local.mu.Unlock()
	for i := range shards.all() {
		o.table.shards[i].moveNames(o, to, stays)
	}
}

// publishLocalNames moves o's local holds into the table, and returns the shards in which it may have names.
func (o *Owner) publishLocalNames() shardSet {
	o.local.mu.Lock()
	defer o.local.mu.Unlock()
	for _, h := range o.local.holds {
		s := &o.table.shards[shardIndex(h.name)]
		s.mu.Lock()
		s.lockOfName(h.name).grant(o, h.mode)
		s.mu.Unlock()
	}
	o.local.holds = nil
	return o.local.shards
}

func (s *shard) moveNames(from, to *Owner, stays func(name string, mode Mode) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, l := range s.names {
		holds, holding := l.holders[from]
		if !holding {
			continue
		}
		var kept modeCounts
		for mode, count := range holds {
			if count > 0 && stays(name, Mode(mode)) {
				kept[mode] = 1
				l.held[mode]++
			}
		}
		l.holders[to], l.holders[from] = holds, kept
		if kept == (modeCounts{}) {
			delete(l.holders, from)
		}
	}
}
