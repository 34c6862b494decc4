package gc

import (
	"context"
	"errors"
	"fmt"

	"github.com/percolite/percolite/kv/span"
	"github.com/percolite/percolite/txn"
)

// runInCluster is Run for a store that drops old versions itself. Every server
// calls it, and it does nothing on those that are not the collector.
func runInCluster(ctx context.Context, cluster txn.Cluster, settings Settings) (r Result, err error) {
	if err := cluster.CollectVersions(ctx, settings.LifeTime, settings.MaxWaitTime); errors.Is(err, txn.ErrNotCollector) {
		return r, nil
	} else if err != nil {
		return r, fmt.Errorf("raising the safe point: %w", err)
	}
	collection := cluster.LastCollection()
	r.SafePoint, r.Holder = collection.SafePoint, collection.Holder
	r.Ranges, err = removeDroppedRanges(ctx, cluster, r.SafePoint, ctx.Err, func(spans *span.Set) error {
		for sp := range spans.All() {
			if err := cluster.RemoveSpan(ctx, txn.Span(sp)); err != nil {
				return err
			}
		}
		return nil
	})
	return r, err
}

func statusOfCluster(cluster txn.Cluster) Status {
	last := cluster.LastCollection()
	return Status{SafePoint: last.SafePoint, LastRun: last.At, HolderStartTS: last.Holder.StartTS, HolderClientID: last.Holder.ClientID}
}
