package locktable

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// LockKey locks key, Shared or Exclusive, until Release. Asking again for what is
// already held does nothing.
func (o *Owner) LockKey(key []byte, mode Mode, wait Wait) error {
	t := o.table
	t.mu.Lock()
	stored, l, found := t.keys.Get(key)
	switch {
	case found && l.heldBy(o, mode), mode == Shared && o.ranges.Contains(key):
	case (found && l.sole != o) || t.rangeHeldAgainst(o, key, mode):
		return t.acquire(o, t.contend(key, l), mode, wait)
	case found:
		t.keys.ReplaceOrInsert(stored, &o.soleExclusive)
	case mode == Exclusive:
		t.keys.ReplaceOrInsert(o.keys.add(key), &o.soleExclusive)
	default:
		t.keys.ReplaceOrInsert(o.keys.add(key), &o.soleShared)
	}
	t.mu.Unlock()
	return nil
}

// heldBy reports whether o holds the key at least as strongly as mode.
func (l *lock) heldBy(o *Owner, mode Mode) bool {
	if l.sole != nil {
		return l.sole == o && l.soleMode >= mode
	}
	holds := l.holders[o]
	return holds[mode] > 0 || holds[Exclusive] > 0
}

// contend gives key a lock of its own, which can have many holders and a queue.
func (t *Table) contend(key []byte, old *lock) *lock {
	if old != nil && old.sole == nil {
		return old
	}
	l := t.newLock()
	l.key = bytes.Clone(key)
	if old != nil {
		l.held[old.soleMode] = 1
		l.holders[old.sole] = l.held
	}
	t.keys.ReplaceOrInsert(l.key, l)
	return l
}

// Downgrade turns o's Exclusive lock on key, if it has one, into a Shared lock.
func (o *Owner) Downgrade(key []byte) {
	t := o.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, l, found := t.keys.Get(key); found && l.heldBy(o, Exclusive) {
		l = t.contend(key, l)
		l.held = modeCounts{Shared: 1}
		l.holders[o] = l.held
		t.handOver([]*lock{l})
	}
}

// KeysHeld returns the number of keys that o has locked.
func (o *Owner) KeysHeld() int {
	o.table.mu.Lock()
	defer o.table.mu.Unlock()
	return o.keys.count
}

// releaseBurst is how many keys are released before others get a turn at the table.
const releaseBurst = 1024

// Release gives up all of o's keys and ranges, but not its names. Unlike the other
// methods, it may be called while o is making a request.
func (o *Owner) Release() {
	t := o.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.releaseRanges(o)

	keys := o.keys
	o.keys = keyLog{}
	contended := make([]*lock, 0, 8)
	released := 0
	for key := range keys.all() {
		if _, l, _ := t.keys.Delete(key); l.sole == nil {
			t.keys.ReplaceOrInsert(l.key, l)
			l.drop(o)
			contended = append(contended, l)
		}
		if released++; released%releaseBurst == 0 {
			t.handOver(contended)
			contended = contended[:0]
			t.mu.Unlock()
			t.mu.Lock()
		}
	}
	t.handOver(contended)
	if o.keys.count == 0 {
		o.keys = keys.emptied()
	}
}

func (l *lock) drop(o *Owner) {
	for m, n := range l.holders[o] {
		l.held[m] -= n
	}
	delete(l.holders, o)
}

// handOver follows a release. Ranges go first, or the queue of a busy key would
// starve them; they in turn let writers that came before them go first.
func (t *Table) handOver(contended []*lock) {
	t.grantRanges()
	for _, l := range contended {
		t.grantQueued(l)
	}
}

// A keyLog holds an owner's keys, each after its length, in chunks that never move.
type keyLog struct {
	chunks [][]byte
	count  int
}

const (
	firstChunkSize = 1 << 10
	chunkDoublings = 8
)

// add returns the log's copy of key.
func (k *keyLog) add(key []byte) []byte {
	need := binary.MaxVarintLen32 + len(key)
	last := len(k.chunks) - 1
	if last < 0 || cap(k.chunks[last])-len(k.chunks[last]) < need {
		last++
		k.chunks = append(k.chunks, make([]byte, 0, max(need, firstChunkSize<<min(last, chunkDoublings))))
	}
	chunk := append(binary.AppendUvarint(k.chunks[last], uint64(len(key))), key...)
	k.chunks[last] = chunk
	k.count++
	return chunk[len(chunk)-len(key):]
}

func (k *keyLog) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, chunk := range k.chunks {
			for len(chunk) > 0 {
				size, n := binary.Uvarint(chunk)
				if !yield(chunk[n : n+int(size)]) {
					return
				}
				chunk = chunk[n+int(size):]
			}
		}
	}
}

// emptied returns an empty log that reuses k's first chunk.
func (k *keyLog) emptied() keyLog {
	if len(k.chunks) == 0 || cap(k.chunks[0]) > firstChunkSize {
		return keyLog{}
	}
	clear(k.chunks[1:])
	return keyLog{chunks: append(k.chunks[:0], k.chunks[0][:0])}
}
