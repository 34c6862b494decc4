package kv

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Writers wait while flushes or compactions are too far behind. If that work is failing, a wait
// would have no end. New commits are then refused, and the writes that are under way go through.

const (
	maxMemTables = 4
	// maxLevel0Depth bounds the overlapping tables in level 0, each of which slows every read.
	maxLevel0Depth = 48
	backlogPoll    = 5 * time.Millisecond
)

type backlog struct {
	// unknown is set from whatever may add to the backlog until that is measured and found small.
	unknown atomic.Bool
	// mu lets one writer measure, while the others wait behind it.
	mu      sync.Mutex
	waiting atomic.Bool
	// promptedAt is when the writer that holds mu last called promptCompaction.
	promptedAt time.Time
}

// measureBacklog reports whether Pebble is too far behind, and the fault that keeps it so, if any.
func (s *Store) measureBacklog() (behind bool, fault error) {
	m := s.db.Metrics()
	switch {
	case m.MemTable.Size >= maxMemTables*s.pebbleOpts.MemTableSize:
		return true, s.background.flushFault()
	case m.Levels[0].Sublevels >= maxLevel0Depth && !s.pebbleOpts.DisableAutomaticCompactions:
		return true, s.background.compactionFault()
	}
	return false, nil
}

// throttle waits for as long as Pebble is too far behind and catching up.
func (s *Store) throttle() {
	b := &s.backlog
	if !b.unknown.Load() && !b.waiting.Load() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.waiting.Store(false)
	for b.unknown.Swap(false) {
		behind, fault := s.measureBacklog()
		if !behind {
			return
		}
		b.unknown.Store(true)
		if fault != nil || s.hasFailed() {
			s.writeAllowance.Store(0)
			return
		}
		b.waiting.Store(true)
		time.Sleep(backlogPoll)
		if time.Since(b.promptedAt) > retryPause {
			b.promptedAt = time.Now()
			s.promptCompaction()
		}
	}
}

// promptCompaction flushes if Pebble is idle. Having avoided a failed compaction's
// tables for a while, it looks at them again only when some other job ends.
func (s *Store) promptCompaction() {
	if m := s.db.Metrics(); m.Compact.NumInProgress == 0 && m.Flush.NumInProgress == 0 {
		_, _ = s.db.AsyncFlush() // the listener hears of a failure
	}
}

// checkBacklog returns ErrCannotWrite if Pebble is too far behind and cannot catch up.
func (s *Store) checkBacklog() error {
	if s.background.flushFault() == nil && s.background.compactionFault() == nil {
		return nil
	}
	if _, fault := s.measureBacklog(); fault != nil {
		return fmt.Errorf("%w, because %w", ErrCannotWrite, fault)
	}
	return nil
}
