package catalog

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/bits"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errCounterDamaged = errors.New("a table's stored counter is damaged")

// The bounds on how many values a counter usually reserves at once.
const (
	smallestReserve = 16
	largestReserve  = 1 << 15
)

// A Counter hands out values that never repeat, even after a crash. It is safe for concurrent use.
type Counter interface {
	// Take reserves n values of the series offset, offset+step, ... and returns the first.
	Take(n, step, offset uint64) (first uint64, err error)
	// Observe makes later values larger than used.
	Observe(used uint64) error
	// Peek returns the next value.
	Peek() (uint64, error)

	// restart makes next the next value, if the change commits.
	restart(ch *Change, next uint64)
}

// A storedCounter keeps, in its table's range, a ceiling above every value handed out.
type storedCounter interface {
	Counter
	// reload drops the values that another server has revoked.
	reload(t txn.Txn) error
	// hasSpare reports whether a clean stop should lower the ceiling to the next value.
	hasSpare() bool
}

func (c *Catalog) newCounter(id counterID) storedCounter {
	switch {
	case id.table >= firstTemporaryID:
		return newTemporaryCounter()
	case c.store.Slots() == 1:
		return &soleCounter{store: c.store, id: id}
	}
	return &sharedCounter{catalog: c, id: id}
}

type counterID struct {
	table uint64
	note  byte
}

// AutoIncrement returns the counter of t's AUTO_INCREMENT column.
func (c *Catalog) AutoIncrement(t *Table) Counter {
	return c.counter(counterID{t.Whole().ID, noteAutoIncrement})
}

// RowIDs returns the counter of t's hidden row id.
func (c *Catalog) RowIDs(t *Table) Counter { return c.counter(counterID{t.Whole().ID, noteRowID}) }

func (c *Catalog) counter(id counterID) storedCounter {
	c.countersMu.RLock()
	counter := c.counters[id]
	c.countersMu.RUnlock()
	if counter != nil {
		return counter
	}
	c.countersMu.Lock()
	defer c.countersMu.Unlock()
	if c.counters[id] == nil {
		c.counters[id] = c.newCounter(id)
	}
	return c.counters[id]
}

func (c *Catalog) forgetCounters(tableID uint64) {
	c.countersMu.Lock()
	defer c.countersMu.Unlock()
	delete(c.counters, counterID{tableID, noteAutoIncrement})
	delete(c.counters, counterID{tableID, noteRowID})
}

// FollowCounters makes the auto-increment counters of a store just copied from
// original's go on where those are, and not from the ceilings that they had stored.
func (c *Catalog) FollowCounters(original *Catalog) error {
	return c.Apply(context.Background(), func(change *Change) error {
		for id, counter := range original.openCounters() {
			if id.note != noteAutoIncrement || c.Schema().TableByID(id.table) == nil {
				continue
			}
			next, err := counter.Peek()
			if err != nil {
				return err
			}
			change.SetCounter(c.counter(id), next)
		}
		return nil
	})
}

func (c *Catalog) openCounters() map[counterID]storedCounter {
	c.countersMu.RLock()
	defer c.countersMu.RUnlock()
	return maps.Clone(c.counters)
}

func (c *Catalog) reloadCounters(t txn.Txn) error {
	counters := c.openCounters()
	var keys [][]byte
	for id := range counters {
		keys = append(keys, id.key())
	}
	if err := t.Prefetch(txn.Prefetch{Keys: keys}); err != nil {
		return err
	}
	for _, counter := range counters {
		if err := counter.reload(t); err != nil {
			return err
		}
	}
	return nil
}

// Close gives back unused auto-increment values. No counter may be in use.
func (c *Catalog) Close() error {
	counters := c.openCounters()
	maps.DeleteFunc(counters, func(_ counterID, counter storedCounter) bool { return !counter.hasSpare() })
	if len(counters) == 0 {
		return nil
	}
	return txn.Transact(context.Background(), c.store, func(t txn.Txn) error {
		for id, counter := range counters {
			next, err := counter.Peek()
			if err == nil {
				err = id.saveCeiling(t, next)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Series returns the first of n values of the series, from next on, and what follows the last.
func Series(next, n, step, offset uint64) (first, after uint64, err error) {
	if offset > step {
		offset = step // MySQL ignores such an offset
	}
	first, carry := bits.Add64(next, (step+offset-next%step)%step, 0)
	high, span := bits.Mul64(max(n, 1)-1, step)
	if carry != 0 || high != 0 || span >= math.MaxUint64-first {
		return 0, 0, sqlerr.CounterExhausted.New()
	}
	return first, first + span + 1, nil
}

// After returns the lowest value that a counter may give once id is in use.
func After(id value.Value) uint64 {
	if id.IsNull() || id.Kind() == value.KindInt && id.Int() < 0 {
		return 1
	}
	return above(id.Uint())
}

func (id counterID) key() []byte { return noteKey(id.table, id.note) }

// ceilingFor returns a ceiling for a counter that has reached next. Its lead grows with the counter, so that
// a crash cannot use up a narrow column, and so that huge, widely spaced values do not cost a sync each.
func (id counterID) ceilingFor(next uint64) uint64 {
	lead := max(smallestReserve, min(next/8, largestReserve), next>>12)
	if id.note == noteRowID {
		lead = largestReserve
	}
	return next + min(lead, math.MaxUint64-next)
}

// above returns the value that follows used.
func above(used uint64) uint64 { return min(used, math.MaxUint64-1) + 1 }
