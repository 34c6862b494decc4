package catalog

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/percolite/percolite/txn"
)

// In a cluster each server hands out a block of a counter's values, which it reserves
// by raising the stored ceiling under a lock. A server that raises it twice running
// goes on without a gap, so a table with one writer counts as on a single server.
//
// A statement may store a value of its own choice that lies in another server's block.
// Then all blocks are revoked, so that the value is never handed out.

// A sharedCount is a counter's stored record. The embedded store's has only the ceiling.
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

func (c *Counter) readCount(t txn.Txn) (sharedCount, error) {
	stored, err := t.Get(c.key(), txn.Read{})
	if err != nil {
		return sharedCount{}, err
	}
	return decodeCount(stored)
}

func (c *Counter) lockCount(t txn.Txn) (sharedCount, error) {
	stored, err := t.GetLocked(c.key(), txn.Read{Intent: txn.ForUpdate})
	if err != nil {
		return sharedCount{}, err
	}
	return decodeCount(stored)
}

func (c *Counter) saveCount(t txn.Txn, count sharedCount) error {
	var stored []byte
	for _, field := range []uint64{count.ceiling, count.generation, count.floor} {
		stored = binary.BigEndian.AppendUint64(stored, field)
	}
	return t.Put(c.key(), stored)
}

// atTop returns b if it is still the highest block, and otherwise an empty one above all others.
func (b block) atTop(stored sharedCount) block {
	if b.next != 0 && b.sharedCount == stored {
		return b
	}
	return block{sharedCount: stored, next: stored.ceiling, othersEnd: stored.ceiling}
}

// moveShared replaces the next value with step's result, reserving more if the block ends before that.
func (c *Counter) moveShared(step func(next uint64) (uint64, error)) (b block, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b = c.block; b.next != 0 {
		if b.next, err = step(b.next); err == nil && b.next <= b.ceiling {
			c.block = b
			return b, nil
		}
	}
	err = c.catalog.write(context.Background(), func(t txn.Txn) error {
		stored, err := c.lockCount(t)
		if err != nil {
			return err
		}
		b = c.block.atTop(stored)
		if b.next, err = step(b.next); err != nil || b.next <= b.ceiling {
			return err
		}
		b.ceiling = b.next + min(c.reserve(b.next), math.MaxUint64-b.next)
		return c.saveCount(t, b.sharedCount)
	})
	if err == nil {
		c.block = b
	}
	return b, err
}

func (c *Counter) takeShared(n, step, offset uint64) (first uint64, err error) {
	_, err = c.moveShared(func(next uint64) (after uint64, err error) {
		first, after, err = Series(next, n, step, offset)
		return after, err
	})
	return first, err
}

func (c *Counter) observeShared(used uint64) error {
	b, err := c.moveShared(func(next uint64) (uint64, error) { return max(next, min(used, math.MaxUint64-1)+1), nil })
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
			change.restartShared(c, own.atTop(stored).next)
		}
		return err
	})
}

// peekShared returns a value above all that any server has handed out.
func (c *Counter) peekShared() (next uint64, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err = c.catalog.read(context.Background(), func(t txn.Txn) error {
		stored, err := c.readCount(t)
		next = c.block.atTop(stored).next
		return err
	})
	return next, err
}

// restartShared revokes all blocks of a counter, and makes it go on from next.
func (ch *Change) restartShared(c *Counter, next uint64) {
	count := sharedCount{ceiling: next, generation: ch.txn.StartTS(), floor: next}
	ch.keep(c.saveCount(ch.txn, count))
	ch.committed = append(ch.committed, func() { c.dropIfRevoked(count) })
}

func (c *Counter) dropIfRevoked(stored sharedCount) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stored.generation > c.block.generation {
		c.block = block{}
	}
}

func (c *Catalog) reloadCounters(t txn.Txn) error {
	var counters []*Counter
	var keys [][]byte
	c.countersMu.RLock()
	for _, counter := range c.counters {
		counters, keys = append(counters, counter), append(keys, counter.key())
	}
	c.countersMu.RUnlock()
	if t.IsRemote() {
		if err := t.Prefetch(txn.Prefetch{Keys: keys}); err != nil {
			return err
		}
	}
	for _, counter := range counters {
		stored, err := counter.readCount(t)
		if err != nil {
			return err
		}
		counter.dropIfRevoked(stored)
	}
	return nil
}
