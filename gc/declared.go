// Package gc removes the versions that no transaction can read any more.
package gc

import (
	"log/slog"
	"time"

	"github.com/percolite/percolite/txn"
)

// Settings are read afresh for each run.
type Settings struct{ RunInterval, LifeTime, MaxWaitTime time.Duration }

// Status describes the collector. The holder is the transaction that holds the safe point back, if any.
type Status struct {
	SafePoint      uint64
	LastRun        time.Time
	HolderStartTS  uint64
	HolderClientID uint64
}

// A Collector collects one store's garbage in the background.
type Collector struct{}

// Start starts a collector.
func Start(store *txn.Embedded, settings func() Settings, logger *slog.Logger) *Collector {
	return &Collector{}
}

// Stop ends the collector and waits for it.
func (c *Collector) Stop() {}

// Wake tells the collector that its settings have changed.
func (c *Collector) Wake() {}

// Status describes the collector.
func (c *Collector) Status() Status { return Status{} }
