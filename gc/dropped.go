package gc

import (
	"context"
	"slices"

	"github.com/percolite/percolite/txn"
)

// rangesAtOnce bounds the transactions that claim and forget ranges.
const rangesAtOnce = 1024

// removeDroppedRanges removes the ranges that were dropped at or before safePoint,
// and returns how many.
func removeDroppedRanges(ctx context.Context, store txn.Store, safePoint uint64, pause func() error) (int, error) {
	client := store.Connect(0)
	defer client.Close()
	terms := txn.Terms{Options: txn.Options{AsOf: safePoint}}
	var due []txn.DroppedRange
	err := txn.TransactOn(ctx, client, terms, func(t txn.Txn) (err error) {
		due, err = txn.DroppedRanges(t)
		return err
	})
	if err != nil {
		return 0, err
	}
	removed := 0
	for ranges := range slices.Chunk(due, rangesAtOnce) {
		// The claim commits first, so that after a crash nobody reclaims half a table.
		if ranges, err = claim(ctx, store, ranges); err != nil {
			return removed, err
		}
		if err := pause(); err != nil {
			return removed, err
		}
		if err := remove(ctx, store, ranges); err != nil {
			return removed, err
		}
		removed += len(ranges)
	}
	return removed, nil
}

func claim(ctx context.Context, store txn.Store, ranges []txn.DroppedRange) (claimed []txn.DroppedRange, err error) {
	err = txn.Transact(ctx, store, func(t txn.Txn) error {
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

func remove(ctx context.Context, store txn.Store, ranges []txn.DroppedRange) error {
	if len(ranges) == 0 {
		return nil
	}
	var spans []txn.Span
	for _, r := range ranges {
		spans = append(spans, r.Span)
	}
	if err := store.RemoveSpans(ctx, spans); err != nil {
		return err
	}
	return txn.Transact(ctx, store, func(t txn.Txn) error {
		for _, r := range ranges {
			if err := r.Forget(t); err != nil {
				return err
			}
		}
		return nil
	})
}
