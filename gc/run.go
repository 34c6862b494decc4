package gc

import (
	"context"
	"fmt"

	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn"
)

// A Result says what one run did.
type Result struct {
	SafePoint uint64
	Holder    txn.Holder
	// Records counts the versions and rollback records removed, and Ranges the dropped ranges.
	Records, Ranges int
}

// Run collects once. It calls pause between short steps, and stops if that fails.
//
// The order of its phases matters. A committed transaction's secondary lock can be
// resolved only through the primary's write record, which the sweep may remove.
func Run(ctx context.Context, store *txn.Embedded, settings Settings, pause func() error) (r Result, err error) {
	phases := []struct {
		name string
		run  func() error
	}{
		{"publishing the safe point", func() error {
			r.SafePoint, r.Holder, err = publishSafePoint(store, settings)
			return err
		}},
		{"resolving old locks", func() error { return store.ResolveLocksBefore(r.SafePoint) }},
		{"removing dropped ranges", func() error {
			r.Ranges, err = removeDroppedRanges(ctx, store, r.SafePoint, pause, store.KV().RemoveSpans)
			return err
		}},
		{"removing old versions", func() error {
			r.Records, err = store.KV().Sweep(r.SafePoint, pause)
			return err
		}},
	}
	for _, phase := range phases {
		if err := pause(); err != nil {
			return r, err
		}
		if err := phase.run(); err != nil {
			return r, fmt.Errorf("%s: %w", phase.name, err)
		}
	}
	return r, nil
}

func publishSafePoint(store *txn.Embedded, settings Settings) (uint64, txn.Holder, error) {
	ts, err := store.KV().Timestamp()
	if err != nil {
		return 0, txn.Holder{}, err
	}
	now := tso.Physical(ts)
	return store.AdvanceSafePoint(tso.FromTime(now.Add(-settings.LifeTime)), tso.FromTime(now.Add(-settings.MaxWaitTime)))
}
