// Package tso issues the timestamps that order all transactions.
//
// Each one is larger than all before it, even after a crash or a clock that
// steps back: a ceiling is synced to disk before any value under it is issued,
// and a restart resumes from that ceiling. An Oracle is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package tso

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// lead is how far ahead of the clock the ceiling is put. It is also how far
	// ahead of the clock timestamps can be just after a crash.
	lead = 3000 << logicalBits
	// minRoom is the room left under a new ceiling while timestamps are ahead of
	// the clock. It is small, so that repeated crashes do not add up their leads.
	minRoom = 10 << logicalBits
)

// An Oracle issues timestamps.
type Oracle struct {
	clock func() time.Time
	save  func(ceiling uint64) error

	last    atomic.Uint64
	ceiling atomic.Uint64 // durable, and above every timestamp issued
	saving  sync.Mutex
}

// New returns an oracle that resumes from the last saved ceiling, or from zero
// in a new store. Save must return only once its argument is durable.
func New(clock func() time.Time, ceiling uint64, save func(ceiling uint64) error) *Oracle {
	o := &Oracle{clock: clock, save: save}
	o.last.Store(ceiling)
	o.ceiling.Store(ceiling)
	return o
}

// Next returns a fresh timestamp.
func (o *Oracle) Next() (uint64, error) {
	now := FromTime(o.clock())
	for {
		last, ceiling := o.last.Load(), o.ceiling.Load()
		ts := max(last+1, now)
		if ts >= ceiling {
			if err := o.raiseAbove(ts, now); err != nil {
				return 0, err
			}
		} else if o.last.CompareAndSwap(last, ts) {
			if now+lead/2 > ceiling {
				o.raiseEarly(now)
			}
			return ts, nil
		}
	}
}

// Last returns a timestamp that is at least every one issued, and below every
// one to come.
func (o *Oracle) Last() uint64 { return o.last.Load() }

// Close lowers the ceiling to what was used, so that a clean restart follows the
// clock at once. Next must not be called during or after it.
func (o *Oracle) Close() error {
	o.saving.Lock()
	defer o.saving.Unlock()
	return o.saveCeiling(o.last.Load() + 1)
}

func (o *Oracle) raiseAbove(ts, now uint64) error {
	o.saving.Lock()
	defer o.saving.Unlock()
	if ts < o.ceiling.Load() {
		return nil
	}
	return o.saveCeiling(max(now+lead, ts+minRoom))
}

// raiseEarly moves the ceiling in the background, so that the callers of a busy
// oracle never wait for the disk.
func (o *Oracle) raiseEarly(now uint64) {
	if !o.saving.TryLock() {
		return
	}
	go func() {
		defer o.saving.Unlock()
		// After a failure, the caller that reaches the old ceiling tries again and reports it.
		_ = o.saveCeiling(max(now+lead, o.ceiling.Load()))
	}()
}

func (o *Oracle) saveCeiling(ceiling uint64) error {
	if err := o.save(ceiling); err != nil {
		return fmt.Errorf("saving the timestamp ceiling: %w", err)
	}
	o.ceiling.Store(ceiling)
	return nil
}
