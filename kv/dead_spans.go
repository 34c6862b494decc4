package kv

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/kv/span"
)

// A queue's head is a growing run of deleted keys, which every poll would step
// over until GC removes them. So a scan that meets a long run records it as a dead
// span, and later scans jump it. A write into a dead span cuts it in two.

const (
	minDeadRun   = 32
	maxDeadSpans = 64
)

// A deadSpan has no key with a value at deletedTS or at any later timestamp.
type deadSpan struct {
	span.Span
	deletedTS uint64
	keys      int // about how many it saves stepping over
}

type deadSpans struct {
	inUse atomic.Bool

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
	if sc.run.count >= minDeadRun {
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
	d := &sc.store.dead
	if !d.inUse.Load() {
		return edge, false
	}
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
		d.spans = slices.Insert(d.spans, d.firstStartingFrom(dead.Start), dead)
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
		key, commitTS := splitKey(c.iter.Key())
		w, err := c.write(commitTS)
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

// shrink keeps the list short. It merges the oldest neighbours, since a merged span
// is of no use to snapshots before its newer half. Failing that it drops the smallest.
func (d *deadSpans) shrink() {
	if len(d.spans) <= maxDeadSpans {
		return
	}
	best, bestTS := -1, Latest
	for i := range len(d.spans) - 1 {
		a, b := d.spans[i], d.spans[i+1]
		if ts := max(a.deletedTS, b.deletedTS); ts < bestTS && bytes.Equal(a.End, b.Start) {
			best, bestTS = i, ts
		}
	}
	if best >= 0 {
		a, b := d.spans[best], d.spans[best+1]
		merged := deadSpan{span.Span{Start: a.Start, End: b.End}, bestTS, a.keys + b.keys}
		d.spans = slices.Replace(d.spans, best, best+2, merged)
		return
	}
	smallest := slices.MinFunc(d.spans, func(a, b deadSpan) int { return cmp.Compare(a.keys, b.keys) })
	d.cut(smallest.Span)
}
