package txn

import (
	"bytes"
	"slices"
	"sync"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/run"
	"github.com/percolite/percolite/kv/span"
)

// A writeSet is all of a transaction's writes, numbered in order. The latest are in a
// buffer in memory, and any before them in sorted runs on disk, tagged with their numbers:
//
//	| run: 0 to 900 | run: 900 to 1700 | recent: 1700 and on |
//
// A length names the state after that many writes. To go back to one, whole runs are
// dropped and the last is told where to stop, so a rollback reads and writes nothing.
type writeSet struct {
	// mu is held to change the set, and by other transactions to read it.
	mu     sync.Mutex
	runs   []*spilledRun
	base   int // the number of the first recent write
	recent *buffer
	// spills counts the times that writes have moved, after which a cursor must find its place again.
	spills int
	// inRuns holds the keys of the runs, and more: from each run's first key in an index to its last.
	inRuns span.Set
	// visits counts the times that a read has had to look at a run, since the last merge.
	visits int

	lookup     run.Cursor
	end, value []byte // scratch space for get
}

type spilledRun struct {
	*run.Run
	file *run.File
	// The run has the writes from from up to to. Any with higher numbers were undone.
	from, to int
	bytes    int64
	// merges counts the times that its writes have been merged from other runs.
	merges int
}

func (w *writeSet) len() int { return w.base + w.recent.len() }

func (w *writeSet) isSpilled() bool { return len(w.runs) > 0 }

// size counts keys, and the bytes of all writes. On disk, each write counts as a key.
func (w *writeSet) size() (keys int, bytes int64) {
	for _, r := range w.runs {
		bytes += r.bytes
	}
	return w.base + w.recent.keys, bytes + w.recent.bytes
}

func (w *writeSet) put(key, value []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent.put(key, value)
}

// get returns what the first length writes did to key. A deletion is a nil value, and any other is valid until
// the next get.
func (w *writeSet) get(key []byte, length int) (value []byte, written bool, err error) {
	if value, written = w.recent.get(key, max(length-w.base, 0)); written || !w.inRuns.Contains(key) {
		return value, written, nil
	}
	hash := run.HashOf(key)
	w.visits += len(w.runs)
	for _, r := range slices.Backward(w.runs) {
		if r.from >= length || !r.MayHave(hash) {
			continue
		}
		w.end = append(append(w.end[:0], key...), 0)
		w.lookup.Seek(r.Run, span.Span{Start: w.end[:len(key)], End: w.end}, false, uint64(min(r.to, length)))
		if w.lookup.Next() {
			w.value, err = w.lookup.AppendValue(w.value[:0])
			return nilIfEmpty(w.value), true, err
		}
		if err := w.lookup.Err(); err != nil {
			return nil, false, err
		}
	}
	return nil, false, nil
}

func nilIfEmpty(value []byte) []byte {
	if len(value) == 0 {
		return nil
	}
	return value
}

// truncate undoes all but the first length writes.
func (w *writeSet) truncate(length int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if length >= w.base {
		w.recent.truncate(length - w.base)
		return
	}
	w.recent.reset()
	w.base = length
	for _, r := range slices.Backward(w.runs) {
		if r.from >= length {
			r.file.Close()
			w.runs = slices.Delete(w.runs, len(w.runs)-1, len(w.runs))
		} else if r.to > length {
			r.bytes = int64(float64(r.bytes) * float64(length-r.from) / float64(r.to-r.from))
			r.to = length
		}
	}
}

// reset empties the set, and keeps only enough memory for a small transaction.
func (w *writeSet) reset() {
	if w.isSpilled() {
		w.truncate(0)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent.reset()
	w.lookup, w.value, w.inRuns, w.visits = run.Cursor{}, nil, span.Set{}, 0
}

// takeRecent hands over the buffer of a set that has not spilled, and leaves an empty one.
func (w *writeSet) takeRecent() *buffer {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.recent
	w.recent = newBuffer()
	return taken
}

// allKeys holds every key that a transaction can write.
var allKeys = span.Span{End: bytes.Repeat([]byte{0xFF}, 64)}

// each visits each key's last write, in key order, until visit fails. A mutation is valid during its visit.
func (w *writeSet) each(visit func(kv.Mutation) error) error {
	c := w.cursor(allKeys, false, w.len())
	for c.next() {
		if err := visit(kv.Mutation{Key: c.key, Value: c.value}); err != nil {
			return err
		}
	}
	return c.err
}

// A writeCursor walks the keys that a set's first writes changed. Later writes,
// the undoing of them and spills do not disturb it.
type writeCursor struct {
	set    *writeSet
	spills int
	length int
	recent bufferCursor
	// spilled is nil unless a run has some of the writes.
	spilled *spilledCursor

	key, value []byte
	err        error
}

// A spilledCursor is the part of a writeCursor that reads runs.
type spilledCursor struct {
	run.Merger
	hasRecent, moveRecent bool
	key, value            []byte // memory for the entry
}

func (w *writeSet) cursor(sp span.Span, reverse bool, length int) writeCursor {
	c := writeCursor{set: w, spills: w.spills, length: length, recent: w.recent.cursor(sp, reverse, max(length-w.base, 0))}
	for _, r := range w.runs {
		if r.from < length {
			if c.spilled == nil {
				c.spilled = &spilledCursor{moveRecent: true}
			}
			c.spilled.Add(r.Run, sp, reverse, uint64(min(r.to, length)))
		}
	}
	return c
}

// next moves to the first or the following key. After false, check err.
func (c *writeCursor) next() bool {
	if c.spills != c.set.spills {
		rest, reverse := c.recent.span, c.recent.reverse
		if c.key != nil {
			rest = rest.Past(rest.Through(c.key, reverse), reverse)
		}
		key := c.key
		*c = c.set.cursor(rest, reverse, c.length)
		c.key = key
	}
	if c.spilled != nil {
		return c.nextMerged()
	}
	if !c.recent.next() {
		return false
	}
	c.key, c.value = c.recent.key, c.recent.value
	return true
}

func (c *writeCursor) nextMerged() bool {
	s := c.spilled
	if s.moveRecent {
		s.hasRecent = c.recent.next()
	}
	onDisk, order := s.Current(), -1 // order is negative if the recent write comes first
	switch {
	case onDisk == nil:
	case !s.hasRecent:
		order = 1
	case c.recent.reverse:
		order = bytes.Compare(onDisk.Key(), c.recent.key)
	default:
		order = bytes.Compare(c.recent.key, onDisk.Key())
	}
	if order >= 0 {
		c.err = s.takeKey()
		c.key, c.value = s.key, nilIfEmpty(s.value)
	}
	s.moveRecent = order <= 0
	if s.moveRecent && s.hasRecent {
		c.key, c.value = c.recent.key, c.recent.value
	}
	if c.err == nil {
		c.err = s.Err()
	}
	return c.err == nil && (onDisk != nil || s.hasRecent)
}

// takeKey passes all the writes of the next key on disk, and keeps the latest.
func (s *spilledCursor) takeKey() (err error) {
	s.key = append(s.key[:0], s.Current().Key()...)
	latest := -1
	for c := s.Current(); c != nil && bytes.Equal(c.Key(), s.key); c = s.Current() {
		if int(c.Tag()) > latest {
			latest = int(c.Tag())
			if s.value, err = c.AppendValue(s.value[:0]); err != nil {
				return err
			}
		}
		s.Advance()
	}
	return nil
}
