package gc

import (
	"context"
	"slices"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// rangesAtOnce bounds the transactions that claim and forget ranges.
const rangesAtOnce = 1024

// removeDroppedRanges removes the ranges that were dropped at or before safePoint,
// and returns how many.
func removeDroppedRanges(ctx context.Context, store txn.Store, safePoint uint64, pause func() error, removeSpans func(*span.Set) error) (int, error) {
	client := store.Connect(0)
	defer client.Close()
	var due []txn.DroppedRange
	err := inTransaction(ctx, client, txn.Options{AsOf: safePoint}, func(t txn.Txn) (err error) {
		due, err = txn.DroppedRanges(t)
		return err
	})
	if err != nil {
		return 0, err
	}
	removed := 0
	for ranges := range slices.Chunk(due, rangesAtOnce) {
		// The claim commits first, so that after a crash nobody reclaims half a table.
		if ranges, err = claim(ctx, client, ranges); err != nil {
			return removed, err
		}
		if err := pause(); err != nil {
			return removed, err
		}
		if err := remove(ctx, client, ranges, removeSpans); err != nil {
			return removed, err
		}
		removed += len(ranges)
	}
	return removed, nil
}

func claim(ctx context.Context, client txn.Client, ranges []txn.DroppedRange) (claimed []txn.DroppedRange, err error) {
	err = inTransaction(ctx, client, txn.Options{}, func(t txn.Txn) error {
		for _, r := range ranges {
			if ok, err := r.Claim(t); err != nil {
				return err
			} else if ok {
				claimed = append(claimed, r)
			}
		}
		return nil
	})
	return claimed, err
}

func remove(ctx context.Context, client txn.Client, ranges []txn.DroppedRange, removeSpans func(*span.Set) error) error {
	if len(ranges) == 0 {
		return nil
	}
	var spans span.Set
	for _, r := range ranges {
		spans.Add(span.Span(r.Span))
	}
	if err := removeSpans(&spans); err != nil {
		return err
	}
	return inTransaction(ctx, client, txn.Options{}, func(t txn.Txn) error {
		for _, r := range ranges {
			if err := r.Forget(t); err != nil {
				return err
			}
		}
		return nil
	})
}

func inTransaction(ctx context.Context, client txn.Client, opts txn.Options, body func(txn.Txn) error) error {
	t, err := client.Begin(ctx, opts)
	if err != nil {
		return err
	}
	if err := body(t); err != nil {
		t.Rollback()
		return err
	}
	return t.Commit(ctx, txn.Protocols{OnePhase: true})
}
