package catalog

import (
	"context"
	"math"
	"sync"

	"github.com/percolite/percolite/txn"
)

// Temporary tables have ids of their own, above all others. A server reserves a block of them as one
// scratch range, which is dropped whole once that server is gone. So a table needs no record,
// and nothing that is written in its range need survive a crash.
const (
	firstTemporaryID     = 1 << 56
	temporaryIDsPerBlock = 1 << 24
)

// temporaryIDs is what is left of the server's block.
type temporaryIDs struct {
	mu        sync.Mutex
	next, end uint64
}

// TemporarySpan covers the keys of all temporary tables.
func TemporarySpan() txn.Span {
	return txn.Span{Start: appendTablePrefix(nil, firstTemporaryID), End: []byte{KeyspaceTables + 1}}
}

func isTemporary(span txn.Span) bool {
	id, _, _ := cutID(span.Start[1:])
	return id >= firstTemporaryID
}

// NewTemporaryID returns an id for a temporary table. Only the first of a block waits for the store.
func (c *Catalog) NewTemporaryID(ctx context.Context) (uint64, error) {
	ids := &c.temporaryIDs
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.next == ids.end {
		first := firstTemporaryID + c.NewTableID()*temporaryIDsPerBlock
		end := first + temporaryIDsPerBlock
		err := c.Apply(ctx, func(change *Change) error {
			change.reserve(txn.Span{Start: TableSpan(first).Start, End: TableSpan(end).Start})
			return nil
		})
		if err != nil {
			return 0, err
		}
		ids.next, ids.end = first, end
	}
	ids.next++
	return ids.next - 1, nil
}

// ApplyTemporary is Apply for a change to the ranges and counters of temporary tables alone.
// It waits for no other change, and edit must not use the schema.
func (c *Catalog) ApplyTemporary(ctx context.Context, edit func(*Change) error) error {
	return c.apply(ctx, edit)
}

// A temporaryCounter never reaches its ceiling, and so never uses the store.
type temporaryCounter struct{ soleCounter }

func newTemporaryCounter() *temporaryCounter {
	return &temporaryCounter{soleCounter{next: 1, ceiling: math.MaxUint64}}
}

func (c *temporaryCounter) restart(ch *Change, next uint64) {
	ch.committed = append(ch.committed, func() { c.reset(next, math.MaxUint64) })
}

func (c *temporaryCounter) hasSpare() bool { return false }
