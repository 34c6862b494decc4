package tikv

import (
	"context"

	"github.com/percolite/percolite/txn"
)

func (c *client) Count(ctx context.Context, sp txn.Span, limit int) (count int, err error) {
	if t := c.txn.Load(); t != nil {
		next := t.buffer.Walk(sp, false, t.visibleWrites(txn.Read{Constraint: true}))
		for key, _ := next(); key != nil && count < limit; key, _ = next() {
			count++
		}
	}
	ts, err := c.store.leasedTimestamp(ctx)
	if err != nil {
		return 0, err
	}
	committed, err := c.store.scan(ctx, ts, sp, false, limit)
	return min(count+len(committed), limit), err
}
