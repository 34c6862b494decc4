package kv

import (
	"math"
	"sort"
	"sync"
	"sync/atomic"
)

// The watermark is the timestamp at which snapshots are taken. Every commit at or
// below it is decided and durable, and no later commit can get a timestamp there:
//
//	           watermark
//	               v
//	--o--o---o--o--|P--o--P---P-->  commit timestamps
//	   durable      pending (P), or finished but not yet acknowledged
//
// A reader at the watermark therefore waits for nothing, and never sees a batch
// that Pebble shows before its sync has ended.
type watermark struct {
	mu sync.Mutex
	// commits holds, in timestamp order, the oldest pending commit and all after it.
	commits []pendingCommit
	// level lets readers do without the mutex. It is the watermark, or one of the two values below.
	level atomic.Uint64
}

const (
	followsOracle = 0              // no commit is pending
	inFlux        = math.MaxUint64 // the first is taking its timestamp
)

func (w *watermark) publish() {
	if len(w.commits) == 0 {
		w.level.Store(followsOracle)
	} else {
		w.level.Store(w.commits[0].ts - 1)
	}
}

type pendingCommit struct {
	ts       uint64
	finished bool
	passed   chan struct{} // closed when the watermark reaches ts; made by the first to wait
}

// upTo returns how many of the commits are at or below ts.
func (w *watermark) upTo(ts uint64) int {
	return sort.Search(len(w.commits), func(i int) bool { return w.commits[i].ts > ts })
}

// Watermark returns the newest timestamp that is safe to read at.
func (s *Store) Watermark() uint64 {
	w := &s.watermark
	// The oracle is read first: a commit that is pending below last has then changed the level.
	last := s.oracle.Last()
	if level := w.level.Load(); level == followsOracle {
		return last
	} else if level != inFlux {
		return level
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.commits) > 0 {
		return w.commits[0].ts - 1
	}
	return s.oracle.Last()
}

// BeginCommit takes a commit timestamp and, in the same step, holds the watermark
// below it until FinishCommit. The caller must not wait for a lock in between.
func (s *Store) BeginCommit() (uint64, error) {
	w := &s.watermark
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.commits) == 0 {
		w.level.Store(inFlux)
		defer w.publish()
	}
	ts, err := s.oracle.Next()
	if err != nil {
		return 0, err
	}
	w.commits = append(w.commits, pendingCommit{ts: ts})
	s.newestCommit.Store(ts)
	s.commits.Add(1)
	return ts, nil
}

// FinishCommit says that the commit at ts is durable, or will never happen.
func (s *Store) FinishCommit(ts uint64) {
	if s.hasFailed() {
		return // the commit may be neither, and readers must not see it
	}
	w := &s.watermark
	w.mu.Lock()
	defer w.mu.Unlock()
	w.commits[w.upTo(ts)-1].finished = true
	n := 0
	for n < len(w.commits) && w.commits[n].finished {
		n++
	}
	passed := w.commits[:n]
	if n == len(w.commits) {
		w.commits = w.commits[:0]
	} else {
		w.commits = w.commits[n:]
	}
	w.publish() // before anyone wakes, and takes a snapshot
	for _, c := range passed {
		if c.passed != nil {
			close(c.passed)
		}
	}
}

// isPending reports whether the commit at ts has begun and not finished.
func (s *Store) isPending(ts uint64) bool {
	w := &s.watermark
	w.mu.Lock()
	defer w.mu.Unlock()
	i := w.upTo(ts) - 1
	return i >= 0 && w.commits[i].ts == ts && !w.commits[i].finished
}

// AwaitWatermark waits until the watermark reaches ts, which must not be in the future.
func (s *Store) AwaitWatermark(ts uint64) error {
	w := &s.watermark
	if level := w.level.Load(); level == followsOracle || level >= ts && level != inFlux {
		return nil
	}
	w.mu.Lock()
	n := w.upTo(ts)
	if n == 0 {
		w.mu.Unlock()
		return nil
	}
	last := &w.commits[n-1]
	if last.passed == nil {
		last.passed = make(chan struct{})
	}
	passed := last.passed
	w.mu.Unlock()
	select {
	case <-passed:
		return nil
	case <-s.failed:
		return ErrLogFailed
	}
}
