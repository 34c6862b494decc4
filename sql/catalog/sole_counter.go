package catalog

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/percolite/percolite/txn"
)

// A soleCounter is the counter of a store that has one server. It writes the store only
// when it reaches the ceiling. A crash skips to the ceiling; a clean stop lowers it first.
type soleCounter struct {
	store txn.Store
	id    counterID

	mu sync.Mutex
	// next is zero until the ceiling has been read.
	next, ceiling uint64
}

func (c *soleCounter) Take(n, step, offset uint64) (first uint64, err error) {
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

func (c *soleCounter) Observe(used uint64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.load(); err != nil || used < c.next {
		return err
	}
	return c.advance(above(used))
}

func (c *soleCounter) Peek() (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.load()
	return c.next, err
}

func (c *soleCounter) load() error {
	if c.next != 0 {
		return nil
	}
	return txn.Transact(context.Background(), c.store, func(t txn.Txn) error {
		stored, err := c.id.readCount(t)
		if err == nil {
			c.next, c.ceiling = stored.ceiling, stored.ceiling
		}
		return err
	})
}

// advance moves to next, having first raised the stored ceiling if next is above it.
func (c *soleCounter) advance(next uint64) error {
	if next > c.ceiling {
		ceiling := c.id.ceilingFor(next)
		save := func(t txn.Txn) error { return c.id.saveCeiling(t, ceiling) }
		if err := txn.Transact(context.Background(), c.store, save); err != nil {
			return err
		}
		c.ceiling = ceiling
	}
	c.next = next
	return nil
}

func (id counterID) saveCeiling(t txn.Txn, ceiling uint64) error {
	return t.Put(id.key(), binary.BigEndian.AppendUint64(nil, ceiling))
}

func (c *soleCounter) restart(ch *Change, next uint64) {
	ch.keep(c.id.saveCeiling(ch.txn, next))
	ch.committed = append(ch.committed, func() { c.reset(next, next) })
}

func (c *soleCounter) reset(next, ceiling uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next, c.ceiling = next, ceiling
}

func (c *soleCounter) reload(txn.Txn) error { return nil }

func (c *soleCounter) hasSpare() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id.note == noteAutoIncrement && c.next < c.ceiling
}
