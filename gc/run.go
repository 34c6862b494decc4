package gc

import (
	"context"
	"errors"
	"fmt"

	"github.com/percolite/percolite/txn"
)

// A Result says what one run did.
type Result struct {
	SafePoint uint64
	Holder    txn.Holder
	// Records counts the versions and rollback records removed, and Ranges the dropped ranges.
	Records, Ranges int
}

// Run collects once, unless that is another server's job. It calls pause between short steps, and stops if that fails.
func Run(ctx context.Context, store txn.Store, settings Settings, pause func() error) (r Result, err error) {
	phases := []struct {
		name string
		run  func() error
	}{
		{"raising the safe point", func() error {
			err := store.RaiseSafePoint(ctx, settings.LifeTime, settings.MaxWaitTime)
			last := store.LastCollection()
			r.SafePoint, r.Holder = last.SafePoint, last.Holder
			return err
		}},
		{"removing dropped ranges", func() error {
			r.Ranges, err = removeDroppedRanges(ctx, store, r.SafePoint, pause)
			return err
		}},
		{"removing old versions", func() error {
			r.Records, err = store.Sweep(pause)
			return err
		}},
	}
	for _, phase := range phases {
		if err := pause(); err != nil {
			return r, err
		}
		if err := phase.run(); errors.Is(err, txn.ErrNotCollector) {
			break
		} else if err != nil {
			return r, fmt.Errorf("%s: %w", phase.name, err)
		}
	}
	return r, nil
}
