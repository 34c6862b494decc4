// Package gc removes what no transaction can read any more: old versions,
// deletions, rollback records, and dropped tables and indexes.
//
// It never removes anything that a read at or above the safe point could see, and
// the safe point never passes an open transaction without aborting it. A run may be
// cut short anywhere, even by a crash, and the next one finishes its work.
//
// A [Collector] is safe for concurrent use. A store must have only one run at a time.
//
// The package is internal to Percolite and makes no promise to other programs.
package gc

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/percolite/percolite/txn"
)

// Settings say when to collect, and what to keep.
type Settings struct {
	// RunInterval is the time from the end of one run to the start of the next.
	RunInterval time.Duration
	// LifeTime is how much history is kept.
	LifeTime time.Duration
	// MaxWaitTime is the age at which a transaction that holds back the safe point is aborted.
	MaxWaitTime time.Duration
}

// Status describes a collector.
type Status struct {
	SafePoint uint64
	// LastRun is when the last run ended, and is zero before the first.
	LastRun time.Time
	// The holder is the transaction that held back the safe point in the last run.
	// Both are zero if none did.
	HolderStartTS  uint64
	HolderClientID uint64
}

// A Collector runs collections in the background.
type Collector struct {
	store    txn.Store
	settings func() Settings
	logger   *slog.Logger
	wake     chan struct{}
	cancel   context.CancelFunc
	done     sync.WaitGroup
}

// Start starts a collector, whose first run comes after one interval. It calls
// settings from its own goroutine.
func Start(store txn.Store, settings func() Settings, logger *slog.Logger) *Collector {
	ctx, cancel := context.WithCancel(context.Background())
	c := &Collector{
		store: store, settings: settings, logger: cmp.Or(logger, slog.New(slog.DiscardHandler)),
		wake: make(chan struct{}, 1), cancel: cancel,
	}
	c.done.Go(func() { c.loop(ctx) })
	return c
}

// Stop ends the collector, and any run, and waits for it.
func (c *Collector) Stop() {
	c.cancel()
	c.done.Wait()
}

// Wake tells the collector that its settings have changed.
func (c *Collector) Wake() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Status describes the last run of any server.
func (c *Collector) Status() Status {
	last := c.store.LastCollection()
	return Status{
		SafePoint: last.SafePoint, LastRun: last.At,
		HolderStartTS: last.Holder.StartTS, HolderClientID: last.Holder.ClientID,
	}
}

// minRunInterval keeps a zero setting from making the loop spin.
const minRunInterval = 100 * time.Millisecond

func (c *Collector) loop(ctx context.Context) {
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		case <-time.After(max(c.settings().RunInterval, minRunInterval) - time.Since(last)):
			c.runOnce(ctx)
			last = time.Now()
		}
	}
}

func (c *Collector) runOnce(ctx context.Context) {
	result, err := Run(ctx, c.store, c.settings(), pacer(ctx))
	if err != nil {
		if ctx.Err() == nil {
			c.logger.Error("garbage collection failed", "error", err)
		}
		return
	}
	c.logger.Debug("collected garbage",
		"safe_point", result.SafePoint, "records", result.Records, "ranges", result.Ranges)
}

// pacer returns a pause that keeps the collector active half of the time at most: enough
// to outrun writers, whose versions cost more to make than to remove. A step that takes
// longer than longestPause was waiting, not working.
func pacer(ctx context.Context) func() error {
	const burst, longestPause = 2 * time.Millisecond, 250 * time.Millisecond
	resumed := time.Now()
	return func() error {
		if worked := time.Since(resumed); worked >= burst {
			select {
			case <-ctx.Done():
			case <-time.After(min(worked, longestPause)):
			}
			resumed = time.Now()
		}
		return ctx.Err()
	}
}
