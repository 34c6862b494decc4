package txn

import (
	"sync"

	"github.com/percolite/percolite/kv/span"
)

// A buffer holds writes in memory, ordered both by time and by key.
//
// By time it is a log that grows and shrinks only at its end. Cutting the log undoes
// a statement or returns to a savepoint, and a read that is given a length sees the
// buffer as it was then.
//
// By key it has one slot per key (buffer_index.go), which leads to that key's writes,
// newest first. Keys, values and slots all lie in large slices, so a million
// writes give Go's collector almost nothing to trace.
type buffer struct {
	writes     []write
	chunks     [][]byte // each write's key and value; they never move
	leaves     []leaf
	spareSlots []slot
	// moves counts the changes after which a key may have another place.
	moves int

	keys  int
	bytes int64 // of all writes, also those that later ones hide
}

type write struct {
	chunk, offset      uint32
	keySize, valueSize uint32 // a deletion has no value
	older              uint32 // the key's previous write, or noWrite
}

const (
	noWrite = ^uint32(0)

	firstChunkSize = 4 << 10
	chunkDoublings = 8
	fullChunkSize  = firstChunkSize << chunkDoublings
)

// fullChunks passes the memory of one large transaction to the next. Pages that are new to the process cost
// several times what it does to fill them.
var fullChunks = sync.Pool{New: func() any { return new([fullChunkSize]byte) }}

func newChunk(size int) []byte {
	if size == fullChunkSize {
		return fullChunks.Get().(*[fullChunkSize]byte)[:0]
	}
	return make([]byte, 0, size)
}

func newBuffer() *buffer { return &buffer{} }

func (b *buffer) len() int { return len(b.writes) }

// memory is about what the buffer takes, with the room that its slices have to grow.
func (b *buffer) memory() int64 { return b.bytes + 60*int64(len(b.writes)) }

func (b *buffer) entry(i uint32) (key, value []byte) {
	w := b.writes[i]
	data := b.chunks[w.chunk][w.offset:]
	if w.valueSize > 0 {
		value = data[w.keySize:][:w.valueSize:w.valueSize]
	}
	return data[:w.keySize:w.keySize], value
}

// visible returns a key's newest write among the first length, or noWrite.
func (b *buffer) visible(p place, length int) uint32 {
	i := b.slotAt(p).write
	for i != noWrite && int(i) >= length {
		i = b.writes[i].older
	}
	return i
}

// get returns what the first length writes did to key. A deletion is a nil value.
func (b *buffer) get(key []byte, length int) (value []byte, written bool) {
	if length == 0 {
		return nil, false
	}
	if p, exact := b.search(key); exact {
		if i := b.visible(p, length); i != noWrite {
			_, value = b.entry(i)
			return value, true
		}
	}
	return nil, false
}

func (b *buffer) has(key []byte) bool {
	_, written := b.get(key, b.len())
	return written
}

func (b *buffer) put(key, value []byte) {
	p, exact := b.search(key)
	w, i := b.store(key, value), uint32(len(b.writes))
	if exact {
		w.older = b.slotAt(p).write
		b.setWrite(p, i)
	} else {
		b.insertSlot(p, slot{span.HeadOf(key), i})
	}
	b.writes = append(b.writes, w)
	b.bytes += int64(len(key) + len(value))
}

func (b *buffer) store(key, value []byte) write {
	size, last := len(key)+len(value), len(b.chunks)-1
	if last < 0 || cap(b.chunks[last])-len(b.chunks[last]) < size {
		last++
		b.chunks = append(b.chunks, newChunk(max(size, firstChunkSize<<min(last, chunkDoublings))))
	}
	w := write{uint32(last), uint32(len(b.chunks[last])), uint32(len(key)), uint32(len(value)), noWrite}
	b.chunks[last] = append(append(b.chunks[last], key...), value...)
	return w
}

// truncate undoes all but the first length writes, and frees their space.
func (b *buffer) truncate(length int) {
	for i := len(b.writes) - 1; i >= length; i-- {
		w := b.writes[i]
		key, _ := b.entry(uint32(i))
		if p, _ := b.search(key); w.older == noWrite {
			b.removeSlot(p)
		} else {
			b.setWrite(p, w.older)
		}
		b.writes = b.writes[:i]
		b.bytes -= int64(w.keySize + w.valueSize)
		clear(b.chunks[w.chunk+1:])
		b.chunks = b.chunks[:w.chunk+1]
		b.chunks[w.chunk] = b.chunks[w.chunk][:w.offset]
	}
}

// reset empties the buffer, and keeps only enough memory for a small transaction.
func (b *buffer) reset() {
	if len(b.chunks) == 0 {
		return
	}
	for _, chunk := range b.chunks {
		if cap(chunk) == fullChunkSize {
			fullChunks.Put((*[fullChunkSize]byte)(chunk[:fullChunkSize]))
		}
	}
	first := b.chunks[0]
	clear(b.chunks)
	b.chunks = b.chunks[:0]
	if cap(first) == firstChunkSize {
		b.chunks = append(b.chunks, first[:0])
	}
	if len(b.leaves) > 0 {
		b.spareSlots = b.leaves[0].slots[:0]
	}
	clear(b.leaves)
	*b = buffer{
		writes: reuse(b.writes), chunks: b.chunks, leaves: reuse(b.leaves), spareSlots: b.spareSlots,
		moves: b.moves + 1,
	}
}

// A bufferCursor walks the keys that a buffer's first writes changed. Later writes,
// and the undoing of them, do not disturb it.
type bufferCursor struct {
	buffer  *buffer
	span    span.Span
	reverse bool
	length  int

	// at is the place of key while the buffer has made this many moves. key is nil before the first.
	at         place
	moves      int
	key, value []byte
}

func (b *buffer) cursor(sp span.Span, reverse bool, length int) bufferCursor {
	return bufferCursor{buffer: b, span: sp, reverse: reverse, length: length}
}

// next moves to the first or the following key.
func (c *bufferCursor) next() bool {
	if c.length == 0 {
		return false
	}
	b := c.buffer
	for p := c.neighbour(); !b.isEnd(p); p = c.beyond(p) {
		if key, _ := b.entry(b.slotAt(p).write); !c.span.Contains(key) {
			break
		}
		if i := b.visible(p, c.length); i != noWrite {
			c.at, c.moves = p, b.moves
			c.key, c.value = b.entry(i)
			return true
		}
	}
	c.length = 0
	return false
}

func (c *bufferCursor) neighbour() place {
	b := c.buffer
	switch {
	case c.key != nil && c.moves == b.moves:
		return c.beyond(c.at)
	case c.key != nil:
		return c.beyond(b.seek(c.key))
	case c.reverse:
		return b.before(b.seek(c.span.End))
	}
	return b.seek(c.span.Start)
}

func (c *bufferCursor) beyond(p place) place {
	switch {
	case c.reverse:
		return c.buffer.before(p)
	case c.buffer.isEnd(p):
		return p
	}
	return c.buffer.after(p)
}
