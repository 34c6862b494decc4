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

	// saving is held across a write of the ceiling, and mu never is.
	saving, mu sync.Mutex
	// next is zero until the ceiling has been read.
	next, ceiling uint64
}

func (c *soleCounter) Take(n, step, offset uint64) (first uint64, err error) {
	err = c.advance(func(next uint64) (after uint64, err error) {
		first, after, err = Series(next, n, step, offset)
		return after, err
	})
	return first, err
}

func (c *soleCounter) Observe(used uint64) error {
	return c.advance(func(next uint64) (uint64, error) { return max(next, above(used)), nil })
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

// earlyRaise is how near a large counter comes to its ceiling before one taker raises that, while the others go on.
const earlyRaise = largestReserve / 32

// advance moves next as move says, once the stored ceiling allows it.
func (c *soleCounter) advance(move func(next uint64) (uint64, error)) error {
	for {
		next, ceiling, err := c.tryAdvance(move)
		switch {
		case err != nil:
			return err
		case next > ceiling:
			c.saving.Lock()
			if err := c.raise(next); err != nil {
				return err
			}
		case ceiling-next < earlyRaise && c.id.ceilingFor(next)-next > 2*earlyRaise && c.saving.TryLock():
			return c.raise(ceiling + 1)
		default:
			return nil
		}
	}
}

// tryAdvance returns where move leads, and goes there unless that is above the ceiling.
func (c *soleCounter) tryAdvance(move func(next uint64) (uint64, error)) (next, ceiling uint64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.load(); err != nil {
		return 0, 0, err
	}
	next, err = move(c.next)
	if err == nil && next <= c.ceiling {
		c.next = next
	}
	return next, c.ceiling, err
}

// raise makes the ceiling at least needed, and releases saving.
func (c *soleCounter) raise(needed uint64) error {
	defer c.saving.Unlock()
	c.mu.Lock()
	isHigh := needed <= c.ceiling
	c.mu.Unlock()
	if isHigh {
		return nil
	}
	ceiling := c.id.ceilingFor(needed)
	save := func(t txn.Txn) error { return c.id.saveCeiling(t, ceiling) }
	if err := txn.Transact(context.Background(), c.store, save); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ceiling = ceiling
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
