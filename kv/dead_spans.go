package kv

import (
	"bytes"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/kv/invariants"
	"github.com/percolite/percolite/kv/span"
)

// A queue's head is a growing run of deleted keys, which every poll would step
// over until GC removes them. So a scan that meets a long run records it as a dead
// span, and later scans jump it. A write into a dead span cuts it in two.

const (
	minDeadRun   = 8
	maxDeadSpans = 8192
)

// A deadSpan has no key with a value at deletedTS or at any later timestamp.
type deadSpan struct {
	span.Span
	deletedTS uint64
	keys      int // about how many it saves stepping over
}

type deadSpans struct {
	inUse atomic.Bool
	// floor is the longest run that was dropped for lack of room. A shorter one is not worth a survey.
	floor atomic.Int64

	mu    sync.Mutex
	spans []deadSpan // sorted and disjoint; their keys are never changed in place
	// One span at a time is surveyed, and is spoiled by a write into it meanwhile.
	surveyed *span.Span
	spoiled  bool
}

// A deadRun is the deleted keys that a scanner has met since its last live one.
type deadRun struct {
	// edge is where the run begins: its start or, in reverse, its end. It is nil
	// after a live key.
	edge  []byte
	first []byte // scratch space for edge
	last  []byte
	count int
}

// passDeadKey notes that the current key is deleted, and jumps if it is in a dead span.
func (sc *Scanner) passDeadKey() {
	r := &sc.run
	// The edges of a key are the key itself and the least key after it.
	r.last = append(append(r.last[:0], sc.key...), 0)
	near, far := r.last[:len(sc.key)], r.last
	if sc.reverse {
		near, far = far, near
	}
	if r.edge == nil {
		r.first = append(r.first[:0], near...)
		r.edge = r.first
	}
	if beyond, jumped := sc.pastDeadSpans(near); jumped {
		// However short, this run joins a dead span to what comes before it.
		if r.count > 0 {
			sc.surveyRun(near)
		}
		sc.seekTo(beyond)
		return
	}
	r.last = far
	r.count++
}

func (sc *Scanner) endDeadRun() {
	if sc.run.count >= minDeadRun && int64(sc.run.count) > sc.store.dead.floor.Load() {
		sc.surveyRun(sc.run.last)
	}
	sc.run.edge, sc.run.count = nil, 0
}

func (sc *Scanner) surveyRun(end []byte) {
	sp := span.Span{Start: sc.run.edge, End: end}
	if sc.reverse {
		sp = span.Span{Start: end, End: sc.run.edge}
	}
	sc.store.survey(sp.Clone())
}

// pastDeadSpans returns the far edge of the dead spans that begin at edge.
func (sc *Scanner) pastDeadSpans(edge []byte) (beyond []byte, jumped bool) {
	if !sc.store.dead.inUse.Load() {
		return edge, false
	}
	beyond, jumped = sc.jump(edge)
	if invariants.Enabled && jumped {
		sc.store.checkDeadSpans(edge, beyond)
	}
	return beyond, jumped
}

func (sc *Scanner) jump(edge []byte) (beyond []byte, jumped bool) {
	d := &sc.store.dead
	d.mu.Lock()
	defer d.mu.Unlock()
	i, step := d.firstEndingAfter(edge), 1
	if sc.reverse {
		i, step = d.firstStartingFrom(edge)-1, -1
	}
	for ; i >= 0 && i < len(d.spans) && d.spans[i].deletedTS <= sc.readTS; i += step {
		dead := d.spans[i]
		if !sc.reverse && bytes.Compare(dead.Start, edge) <= 0 {
			edge = dead.End
		} else if sc.reverse && bytes.Compare(dead.End, edge) >= 0 {
			edge = dead.Start
		} else {
			break
		}
		sc.newest, jumped = max(sc.newest, dead.deletedTS), true
	}
	return edge, jumped
}

func (d *deadSpans) firstEndingAfter(key []byte) int {
	return sort.Search(len(d.spans), func(i int) bool { return bytes.Compare(d.spans[i].End, key) > 0 })
}

func (d *deadSpans) firstStartingFrom(key []byte) int {
	return sort.Search(len(d.spans), func(i int) bool { return bytes.Compare(d.spans[i].Start, key) >= 0 })
}

// survey records as much of sp as is still dead. The scan that found it may be
// old, so sp is read again: a write is either seen by that read, or spoils it.
func (s *Store) survey(sp span.Span) {
	d := &s.dead
	d.mu.Lock()
	if d.surveyed != nil || sp.Empty() {
		d.mu.Unlock()
		return
	}
	d.surveyed, d.spoiled = &sp, false
	d.inUse.Store(true)
	d.mu.Unlock()

	dead, err := s.deadPrefix(sp)

	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil && !d.spoiled && dead.keys > 0 {
		d.cut(dead.Span)
		i := d.firstStartingFrom(dead.Start)
		d.spans = slices.Insert(d.spans, i, dead)
		// The new span stays apart, since a merged one is of no use to snapshots before its newer half.
		d.mergeIfAdjacent(i + 1)
		d.mergeIfAdjacent(i - 2)
		d.shrink()
	}
	d.surveyed = nil
}

// deadPrefix returns sp up to its first key whose newest version has a value.
func (s *Store) deadPrefix(sp span.Span) (deadSpan, error) {
	c, err := s.spanCursor(writeColumn, sp.Start, sp.End)
	if err != nil {
		return deadSpan{}, err
	}
	defer c.close()
	dead := deadSpan{Span: sp}
	for ok := c.iter.First(); ok; ok = c.iter.NextPrefix() {
		key, commitTS := c.version()
		w, err := c.write()
		if err != nil || w.op != opDelete {
			dead.End = bytes.Clone(key)
			return dead, err
		}
		dead.deletedTS = max(dead.deletedTS, commitTS)
		dead.keys++
	}
	return dead, c.iter.Error()
}

// revive takes newly written keys out of the dead spans.
func (d *deadSpans) revive(versions []newVersion) {
	if len(versions) == 0 || !d.inUse.Load() {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, v := range versions {
		if v.deleted {
			continue
		}
		if d.surveyed != nil && d.surveyed.Contains(v.Key) {
			d.spoiled = true
		}
		if i := d.firstEndingAfter(v.Key); i < len(d.spans) && d.spans[i].Contains(v.Key) {
			after := span.After(v.Key)
			d.cut(span.Span{Start: after[:len(v.Key)], End: after})
			d.shrink()
		}
	}
}

// forget takes sp out of the dead spans, after it was loaded or removed whole.
func (d *deadSpans) forget(sp span.Span) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spoiled = true
	d.cut(sp.Clone())
	d.shrink()
}

// cut removes sp, and keeps its memory.
func (d *deadSpans) cut(sp span.Span) {
	from, to := d.firstEndingAfter(sp.Start), d.firstStartingFrom(sp.End)
	if from >= to {
		return
	}
	left, right := d.spans[from], d.spans[to-1]
	left.End, right.Start = sp.Start, sp.End
	if from == to-1 && !left.Empty() && !right.Empty() {
		left.keys, right.keys = left.keys/2, right.keys/2
	}
	rest := slices.DeleteFunc([]deadSpan{left, right}, deadSpan.Empty)
	d.spans = slices.Replace(d.spans, from, to, rest...)
}

// mergeIfAdjacent makes one span of that at i and the next.
func (d *deadSpans) mergeIfAdjacent(i int) {
	if i < 0 || i+1 >= len(d.spans) || !bytes.Equal(d.spans[i].End, d.spans[i+1].Start) {
		return
	}
	a, b := d.spans[i], d.spans[i+1]
	d.spans = slices.Replace(d.spans, i, i+2, deadSpan{a.Union(b.Span), max(a.deletedTS, b.deletedTS), a.keys + b.keys})
}

// shrink keeps the list short, by dropping the quarter that saves least.
func (d *deadSpans) shrink() {
	if len(d.spans) <= maxDeadSpans {
		return
	}
	saved := make([]int, len(d.spans))
	for i, dead := range d.spans {
		saved[i] = dead.keys
	}
	slices.Sort(saved)
	floor, excess := saved[len(saved)/4], len(saved)/4
	d.floor.Store(int64(floor))
	d.spans = slices.DeleteFunc(d.spans, func(dead deadSpan) bool {
		if dead.keys > floor || excess == 0 {
			return false
		}
		excess--
		return true
	})
}

// age lets new spans displace those whose keys a sweep may have removed.
func (d *deadSpans) age() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.floor.Store(d.floor.Load() / 2)
	for i := range d.spans {
		d.spans[i].keys /= 2
	}
}
