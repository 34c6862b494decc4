package txn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/tso"
)

// Garbage is the part of a Store that package gc works through. A run calls the first three in order.
type Garbage interface {
	// RaiseSafePoint moves the safe point towards lifeTime ago, as far as all members' transactions
	// allow, and resolves the locks below it. It aborts a transaction in the way that is older
	// than maxWait. On all members but one it returns ErrNotCollector.
	RaiseSafePoint(ctx context.Context, lifeTime, maxWait time.Duration) error
	// RemoveSpans deletes all versions of the keys in spans.
	RemoveSpans(ctx context.Context, spans []Span) error
	// Sweep removes the versions that the safe point hides, unless the store does that by itself,
	// and counts them. It calls pause between short steps, and stops if that fails.
	Sweep(pause func() error) (records int, err error)
	// LastCollection describes the last run of any member.
	LastCollection() Collection
}

// A Collection is the outcome of a run. At is zero before the first.
type Collection struct {
	SafePoint uint64
	Holder    Holder
	At        time.Time
}

// ErrNotCollector says that a run is not this server's to make.
var ErrNotCollector = errors.New("another server collects the cluster's garbage")

// RaiseSafePoint implements Garbage. A committed transaction's secondary lock can be resolved
// only through the primary's write record, so that must happen before Sweep may remove it.
func (e *Embedded) RaiseSafePoint(_ context.Context, lifeTime, maxWait time.Duration) error {
	ts, err := e.kv.Timestamp()
	if err != nil {
		return err
	}
	now := tso.Physical(ts)
	safePoint, holder, err := e.AdvanceSafePoint(tso.FromTime(now.Add(-lifeTime)), tso.FromTime(now.Add(-maxWait)))
	if err != nil {
		return err
	}
	e.mu.Lock()
	e.collection.Holder = holder
	e.mu.Unlock()
	if err := e.ResolveLocksBefore(safePoint); err != nil {
		return fmt.Errorf("resolving old locks: %w", err)
	}
	return nil
}

// RemoveSpans implements Garbage.
func (e *Embedded) RemoveSpans(_ context.Context, spans []Span) error {
	var set span.Set
	for _, sp := range spans {
		set.Add(span.Span(sp))
	}
	return e.kv.RemoveSpans(&set)
}

// Sweep implements Garbage.
func (e *Embedded) Sweep(pause func() error) (int, error) {
	records, err := e.kv.Sweep(e.kv.SafePoint(), pause)
	if err != nil {
		return records, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.collection.At = time.Now()
	return records, nil
}

// LastCollection implements Garbage.
func (e *Embedded) LastCollection() Collection {
	e.mu.Lock()
	defer e.mu.Unlock()
	last := e.collection
	last.SafePoint = e.kv.SafePoint()
	return last
}
