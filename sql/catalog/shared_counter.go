package catalog

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/percolite/percolite/txn"
)

// A sharedCounter is the counter of a cluster. Each server hands out a block of values, which it
// reserves by raising the stored ceiling under a lock. A server that raises it twice running
// goes on without a gap, so a table with one writer counts as on a single server.
//
// A statement may store a value of its own choice that lies in another server's block.
// Then all blocks are revoked, so that the value is never handed out.
type sharedCounter struct {
	catalog *Catalog
	id      counterID

	mu    sync.Mutex
	block block
}

// A sharedCount is a counter's stored record. A soleCounter's has only the ceiling.
type sharedCount struct {
	ceiling uint64
	// generation is the time of the last revocation, since which no block begins below floor.
	generation, floor uint64
}

// A block is a server's view of a shared counter.
type block struct {
	sharedCount
	// next is zero if there is no block.
	next uint64
	// Other servers' blocks below this one end at or before othersEnd.
	othersEnd uint64
}

func decodeCount(stored []byte) (count sharedCount, err error) {
	switch len(stored) {
	case 0:
		return sharedCount{ceiling: 1, floor: 1}, nil
	case 24:
		count.generation, count.floor = binary.BigEndian.Uint64(stored[8:]), binary.BigEndian.Uint64(stored[16:])
	case 8:
	default:
		return count, errCounterDamaged
	}
	count.ceiling = max(binary.BigEndian.Uint64(stored), 1)
	return count, nil
}

func (id counterID) readCount(t txn.Txn) (sharedCount, error) {
	stored, err := t.Get(id.key(), txn.Read{})
	if err != nil {
		return sharedCount{}, err
	}
	return decodeCount(stored)
}

func (c *sharedCounter) lockCount(t txn.Txn) (sharedCount, error) {
	stored, err := t.GetLocked(c.id.key(), txn.Read{Intent: txn.ForUpdate})
	if err != nil {
		return sharedCount{}, err
	}
	return decodeCount(stored)
}

func (c *sharedCounter) saveCount(t txn.Txn, count sharedCount) error {
	var stored []byte
	for _, field := range []uint64{count.ceiling, count.generation, count.floor} {
		stored = binary.BigEndian.AppendUint64(stored, field)
	}
	return t.Put(c.id.key(), stored)
}

// atTop returns b if it is still the highest block, and otherwise an empty one above all others.
func (b block) atTop(stored sharedCount) block {
	if b.next != 0 && b.sharedCount == stored {
		return b
	}
	return block{sharedCount: stored, next: stored.ceiling, othersEnd: stored.ceiling}
}

// move replaces the next value with step's result, reserving more if the block ends before that.
func (c *sharedCounter) move(step func(next uint64) (uint64, error)) (b block, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b = c.block
	if b.next != 0 {
		b.next, err = step(b.next)
		if err == nil && b.next <= b.ceiling {
			c.block = b
			return b, nil
		}
	}
	err = txn.Transact(context.Background(), c.catalog.store, func(t txn.Txn) error {
		stored, err := c.lockCount(t)
		if err != nil {
			return err
		}
		b = c.block.atTop(stored)
		b.next, err = step(b.next)
		if err != nil || b.next <= b.ceiling {
			return err
		}
		b.ceiling = c.id.ceilingFor(b.next)
		return c.saveCount(t, b.sharedCount)
	})
	if err == nil {
		c.block = b
	}
	return b, err
}

func (c *sharedCounter) Take(n, step, offset uint64) (first uint64, err error) {
	_, err = c.move(func(next uint64) (after uint64, err error) {
		first, after, err = Series(next, n, step, offset)
		return after, err
	})
	return first, err
}

func (c *sharedCounter) Observe(used uint64) error {
	b, err := c.move(func(next uint64) (uint64, error) { return max(next, above(used)), nil })
	if err != nil || used < b.floor || used >= b.othersEnd {
		return err
	}
	return c.catalog.Apply(context.Background(), func(change *Change) error {
		c.mu.Lock()
		own := c.block
		c.block = block{}
		c.mu.Unlock()
		stored, err := c.lockCount(change.txn)
		if err == nil {
			c.restart(change, own.atTop(stored).next)
		}
		return err
	})
}

// Peek returns a value above all that any server has handed out.
func (c *sharedCounter) Peek() (next uint64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err = txn.Transact(context.Background(), c.catalog.store, func(t txn.Txn) error {
		stored, err := c.id.readCount(t)
		next = c.block.atTop(stored).next
		return err
	})
	return next, err
}

// restart revokes all blocks.
func (c *sharedCounter) restart(ch *Change, next uint64) {
	count := sharedCount{ceiling: next, generation: ch.txn.StartTS(), floor: next}
	ch.keep(c.saveCount(ch.txn, count))
	ch.committed = append(ch.committed, func() { c.dropIfRevoked(count) })
}

func (c *sharedCounter) dropIfRevoked(stored sharedCount) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stored.generation > c.block.generation {
		c.block = block{}
	}
}

func (c *sharedCounter) reload(t txn.Txn) error {
	stored, err := c.id.readCount(t)
	if err == nil {
		c.dropIfRevoked(stored)
	}
	return err
}

// hasSpare is false, since other servers may have reserved above this one.
func (c *sharedCounter) hasSpare() bool { return false }
