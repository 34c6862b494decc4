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

	mu     sync.Mutex
	status Status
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

// Status describes the collector.
func (c *Collector) Status() Status {
	if cluster, shared := c.store.(txn.Cluster); shared {
		return statusOfCluster(cluster)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.status
	status.SafePoint = c.store.(*txn.Embedded).KV().SafePoint()
	return status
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

func (c *Collector) run(ctx context.Context) (Result, error) {
	if cluster, shared := c.store.(txn.Cluster); shared {
		return runInCluster(ctx, cluster, c.settings())
	}
	return Run(ctx, c.store.(*txn.Embedded), c.settings(), pacer(ctx))
}

func (c *Collector) runOnce(ctx context.Context) {
	result, err := c.run(ctx)
	if err != nil {
		if ctx.Err() == nil {
			c.logger.Error("garbage collection failed", "error", err)
		}
		return
	}
	c.logger.Debug("collected garbage",
		"safe_point", result.SafePoint, "records", result.Records, "ranges", result.Ranges)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = Status{LastRun: time.Now(), HolderStartTS: result.Holder.StartTS, HolderClientID: result.Holder.ClientID}
}

// pacer returns a pause that rests as long as the collector has worked, which holds
// it to half of one core: enough to outrun writers, whose versions cost more to make
// than to remove.
func pacer(ctx context.Context) func() error {
	const burst = 2 * time.Millisecond
	resumed := time.Now()
	return func() error {
		if worked := time.Since(resumed); worked >= burst {
			select {
			case <-ctx.Done():
			case <-time.After(worked):
			}
			resumed = time.Now()
		}
		return ctx.Err()
	}
}
