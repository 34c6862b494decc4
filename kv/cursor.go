package kv

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/s2"
)

// A cursor is a Pebble iterator with scratch space. It sees every batch that was
// applied before it was taken from the pool. What its methods return is valid
// until it next moves.
type cursor struct {
	store *Store
	iter  *pebble.Iterator
	epoch uint64

	seekKey, upperKey []byte
	key, value        []byte // for a Scanner
}

// A cursorPool keeps iterators for reuse until the next write makes them stale.
type cursorPool struct {
	epoch atomic.Uint64 // counts writes
	// A cursor belongs to whoever takes it out of its slot.
	slots [16]atomic.Pointer[cursor]
	spare sync.Pool // cursors without an iterator
}

// expire closes the pooled iterators, which would also pin Pebble's old files.
func (p *cursorPool) expire() {
	p.epoch.Add(1)
	for i := range p.slots {
		if c := p.take(i); c != nil {
			p.retire(c)
		}
	}
}

func (p *cursorPool) take(slot int) *cursor {
	if p.slots[slot].Load() == nil {
		return nil
	}
	return p.slots[slot].Swap(nil)
}

func (p *cursorPool) retire(c *cursor) {
	_ = c.iter.Close() // returns the error of the last move, which its user has seen
	c.iter = nil
	p.spare.Put(c)
}

// openCursor returns a cursor whose bounds are yet to be set.
func (s *Store) openCursor() (*cursor, error) {
	p := &s.cursors
	epoch := p.epoch.Load()
	for i := range p.slots {
		if c := p.take(i); c != nil && c.epoch >= epoch {
			return c, nil
		} else if c != nil {
			p.retire(c)
		}
	}

	// Inserts look for keys that are absent, which the last level's filters can tell too.
	iter, err := s.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return nil, err
	}
	c, ok := p.spare.Get().(*cursor)
	if !ok {
		c = &cursor{store: s}
	}
	c.iter, c.epoch = iter, epoch
	return c, nil
}

// pointCursor returns a cursor for looking up single keys in any column.
func (s *Store) pointCursor() (*cursor, error) {
	c, err := s.openCursor()
	if err == nil {
		c.iter.SetBounds(nil, nil)
	}
	return c, err
}

// spanCursor returns a cursor over the keys of one column from start up to end.
func (s *Store) spanCursor(col column, start, end []byte) (*cursor, error) {
	c, err := s.openCursor()
	if err == nil {
		c.upperKey = col.appendKey(c.upperKey[:0], end, 0)
		c.iter.SetBounds(c.encode(col, start, 0), c.upperKey)
	}
	return c, err
}

// isFresh reports whether the cursor has missed no write that the caches have heard of.
func (c *cursor) isFresh() bool { return c.epoch == c.store.cursors.epoch.Load() }

func (c *cursor) close() {
	p, epoch := &c.store.cursors, c.epoch
	for i := 0; i < len(p.slots) && c.isFresh() && c.iter.Error() == nil; i++ {
		if p.slots[i].Load() != nil || !p.slots[i].CompareAndSwap(nil, c) {
			continue
		}
		// A write that has come meanwhile may have passed this slot already.
		if p.epoch.Load() == epoch || !p.slots[i].CompareAndSwap(c, nil) {
			return
		}
		break
	}
	p.retire(c)
}

func (c *cursor) encode(col column, key []byte, ts uint64) []byte {
	c.seekKey = col.appendKey(c.seekKey[:0], key, ts)
	return c.seekKey
}

// lookUp finds exactly one entry.
func (c *cursor) lookUp(col column, key []byte, ts uint64) (value []byte, found bool, err error) {
	if !c.iter.SeekPrefixGE(c.encode(col, key, ts)) || !bytes.Equal(c.iter.Key(), c.seekKey) {
		return nil, false, c.iter.Error()
	}
	value, err = c.iter.ValueAndErr()
	return value, err == nil, err
}

// version returns the key and the commit timestamp of the write record under the cursor.
func (c *cursor) version() (key []byte, commitTS uint64) {
	key, ts := splitKey(c.iter.Key())
	return key, c.store.stamps.commitTS(ts)
}

// write decodes the write record under the cursor.
func (c *cursor) write() (writeRecord, error) {
	data, err := c.iter.ValueAndErr()
	if err != nil {
		return writeRecord{}, err
	}
	_, ts := splitKey(c.iter.Key())
	w, err := decodeWrite(data, ts)
	w.commitTS = c.store.stamps.commitTS(ts)
	return w, err
}

// writeAt returns key's newest write record at or below ts. Where there is none,
// it returns a deletion at timestamp zero.
func (c *cursor) writeAt(key []byte, ts uint64) (writeRecord, error) {
	for ok := c.iter.SeekPrefixGE(c.encode(writeColumn, key, ts)); ok; ok = c.iter.Next() {
		if w, err := c.write(); err != nil || w.commitTS <= ts {
			return w, err
		}
	}
	return writeRecord{op: opDelete}, c.iter.Error()
}

// commitOf returns the timestamp at which the transaction startTS committed key, or zero.
func (c *cursor) commitOf(key []byte, startTS uint64) (uint64, error) {
	for ok := c.iter.SeekPrefixGE(c.encode(writeColumn, key, Latest)); ok; ok = c.iter.Next() {
		_, commitTS := c.version()
		if commitTS <= startTS {
			break
		}
		if w, err := c.write(); err != nil || w.startTS == startTS {
			return w.commitTS, err
		}
	}
	return 0, c.iter.Error()
}

// hasRollback reports whether key has a rollback record of the transaction startTS.
func (c *cursor) hasRollback(key []byte, startTS uint64) (bool, error) {
	if startTS > c.store.newestRollback.Load() {
		return false, nil
	}
	_, found, err := c.lookUp(rollbackColumn, key, startTS)
	return found, err
}

// lock reads the whole record of a lock that the mirror has.
func (c *cursor) lock(key []byte) (lockRecord, error) {
	data, found, err := c.lookUp(lockColumn, key, 0)
	if !found {
		return lockRecord{}, errors.Join(err, fmt.Errorf("%w: the lock on key %x is missing", errCorrupt, key))
	}
	return decodeLock(data)
}

// valueOf returns the value that w points to, or nil for a deletion.
func (c *cursor) valueOf(key []byte, w writeRecord) ([]byte, error) {
	switch w.op {
	case opDelete:
		return nil, nil
	case opPutHere:
		return w.value, nil
	}
	value, found, err := c.lookUp(dataColumn, key, w.startTS)
	if err == nil && !found {
		err = fmt.Errorf("%w: the data of key %x at %d is missing", errCorrupt, key, w.startTS)
	}
	if err != nil || w.op != opPutCompressed {
		return value, err
	}
	if value, err = s2.Decode(nil, value); err != nil {
		err = fmt.Errorf("%w: the data of key %x at %d: %w", errCorrupt, key, w.startTS, err)
	}
	return value, err
}
