package catalog

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"sync"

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
//
// The store holds a ceiling above every value handed out, and is written only when
// the counter reaches it. A crash skips to the ceiling; a clean stop lowers it first.
type Counter struct {
	catalog *Catalog
	id      counterID

	mu sync.Mutex
	// next is zero until the ceiling has been read.
	next, ceiling uint64
	// block takes their place in a cluster.
	block block
}

type counterID struct {
	table uint64
	note  byte
}

// AutoIncrement returns the counter of t's AUTO_INCREMENT column.
func (c *Catalog) AutoIncrement(t *Table) *Counter {
	return c.counter(counterID{t.ID, noteAutoIncrement})
}

// RowIDs returns the counter of t's hidden row id.
func (c *Catalog) RowIDs(t *Table) *Counter { return c.counter(counterID{t.ID, noteRowID}) }

func (c *Catalog) counter(id counterID) *Counter {
	c.countersMu.RLock()
	counter := c.counters[id]
	c.countersMu.RUnlock()
	if counter != nil {
		return counter
	}
	c.countersMu.Lock()
	defer c.countersMu.Unlock()
	if c.counters[id] == nil {
		c.counters[id] = &Counter{catalog: c, id: id}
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
func (c *Catalog) FollowCounters(original *Catalog) {
	original.countersMu.RLock()
	defer original.countersMu.RUnlock()
	for id, counter := range original.counters {
		counter.mu.Lock()
		next := counter.next
		counter.mu.Unlock()
		if id.note == noteAutoIncrement && c.Schema().TableByID(id.table) != nil {
			c.counter(id).reset(next)
		}
	}
}

// Close gives back unused auto-increment values. No counter may be in use.
func (c *Catalog) Close() error {
	if c.cluster != nil {
		return nil // other servers may have reserved above them
	}
	c.countersMu.Lock()
	defer c.countersMu.Unlock()
	return c.write(context.Background(), func(t txn.Txn) error {
		for _, counter := range c.counters {
			if err := counter.giveBack(t); err != nil {
				return err
			}
		}
		return nil
	})
}

// giveBack lowers the ceiling, in t, to the next value.
func (c *Counter) giveBack(t txn.Txn) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.id.note != noteAutoIncrement || c.next == c.ceiling {
		return nil
	}
	c.ceiling = c.next
	return c.save(t, c.next)
}

// Take reserves n values of the series offset, offset+step, ... and returns the first.
func (c *Counter) Take(n, step, offset uint64) (first uint64, err error) {
	if c.catalog.cluster != nil {
		return c.takeShared(n, step, offset)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.load(); err != nil {
		return 0, err
	}
	first, next, err := Series(c.next, n, step, offset)
	if err != nil {
		return 0, err
	}
	return first, c.advance(next)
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
	return min(id.Uint(), math.MaxUint64-1) + 1
}

// Observe makes later values larger than used.
func (c *Counter) Observe(used uint64) error {
	if c.catalog.cluster != nil {
		return c.observeShared(used)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.load(); err != nil || used < c.next {
		return err
	}
	return c.advance(min(used, math.MaxUint64-1) + 1)
}

// Peek returns the next value.
func (c *Counter) Peek() (uint64, error) {
	if c.catalog.cluster != nil {
		return c.peekShared()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.load()
	return c.next, err
}

func (c *Counter) key() []byte { return noteKey(c.id.table, c.id.note) }

func (c *Counter) load() error {
	if c.next != 0 {
		return nil
	}
	return c.catalog.read(context.Background(), func(t txn.Txn) error {
		stored, err := t.Get(c.key(), txn.Read{})
		switch {
		case err != nil:
			return err
		case stored == nil:
			c.next = 1
		case len(stored) == 8:
			c.next = max(binary.BigEndian.Uint64(stored), 1)
		default:
			return errCounterDamaged
		}
		c.ceiling = c.next
		return nil
	})
}

// advance moves to next, having first raised the stored ceiling if next is above it.
func (c *Counter) advance(next uint64) error {
	if next > c.ceiling {
		ceiling := next + min(c.reserve(next), math.MaxUint64-next)
		if err := c.catalog.write(context.Background(), func(t txn.Txn) error { return c.save(t, ceiling) }); err != nil {
			return err
		}
		c.ceiling = ceiling
	}
	c.next = next
	return nil
}

// reserve is how far the ceiling runs ahead. It grows with the counter, so that a crash cannot
// use up a narrow column, and so that huge, widely spaced values do not cost a sync each.
func (c *Counter) reserve(next uint64) uint64 {
	if c.id.note == noteRowID {
		return largestReserve
	}
	return max(smallestReserve, min(next/8, largestReserve), next>>12)
}

func (c *Counter) save(t txn.Txn, ceiling uint64) error {
	return t.Put(c.key(), binary.BigEndian.AppendUint64(nil, ceiling))
}

func (c *Counter) reset(next uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next, c.ceiling = next, next
}
