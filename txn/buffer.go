package txn

import (
	"bytes"
	"math/bits"

	"github.com/percolite/percolite/kv/span"
)

// A buffer holds writes in memory, ordered both by time and by key.
//
// By time it is a log that grows and shrinks only at its end. Cutting the log undoes
// a statement or returns to a savepoint, and a read that is given a length sees the
// buffer as it was then.
//
// By key it is a skip list with one node per key, which leads to that key's writes,
// newest first. Keys, values and nodes all lie in a few large slices, so a million
// writes give Go's collector almost nothing to trace.
type buffer struct {
	writes []write
	chunks [][]byte // each write's key and value; they never move
	// A node is an index into nodes, where it has its newest write, the head of its key
	// and one link for each of its levels. Node 0 comes first, and as a link means the end.
	nodes  []uint32
	height int

	keys  int
	bytes int64 // of all writes, also those that later ones hide
}

type write struct {
	chunk, offset      uint32
	keySize, valueSize uint32 // a deletion has no value
	older              uint32 // the key's previous write, or noWrite
}

const (
	noWrite   = ^uint32(0)
	maxHeight = 14
	firstLink = 5 // the place of a node's links

	firstChunkSize = 4 << 10
	chunkDoublings = 8
)

// A path is, for each level, the last node before some key.
type path [maxHeight]uint32

func newBuffer() *buffer { return &buffer{nodes: make([]uint32, firstLink+maxHeight)} }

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

func (b *buffer) keyOf(node uint32) []byte {
	w := &b.writes[b.nodes[node]]
	return b.chunks[w.chunk][w.offset:][:w.keySize]
}

func (b *buffer) headOf(node uint32) span.Head {
	words := b.nodes[node+1:][:4]
	return span.Head{High: uint64(words[0])<<32 | uint64(words[1]), Low: uint64(words[2])<<32 | uint64(words[3])}
}

func (b *buffer) link(node uint32, level int) *uint32 { return &b.nodes[int(node)+firstLink+level] }

// search fills p with the path to key, and returns the first node at or after it.
func (b *buffer) search(key []byte, p *path) (node uint32, exact bool) {
	var before uint32
	head, order := span.HeadOf(key), 1
	for level := b.height - 1; level >= 0; level-- {
		// A node that stopped the level above need not be compared again.
		for next := *b.link(before, level); next != node && next != 0; next = *b.link(before, level) {
			o := b.headOf(next).Compare(head)
			if o == 0 {
				o = bytes.Compare(b.keyOf(next), key)
			}
			if o >= 0 {
				node, order = next, o
				break
			}
			before = next
		}
		p[level] = before
	}
	return node, order == 0
}

// visible returns node's newest write among the first length, or noWrite.
func (b *buffer) visible(node uint32, length int) uint32 {
	i := b.nodes[node]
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
	if node, exact := b.search(key, &path{}); exact {
		if i := b.visible(node, length); i != noWrite {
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
	var p path
	node, exact := b.search(key, &p)
	w, i := b.store(key, value), uint32(len(b.writes))
	if exact {
		w.older, b.nodes[node] = b.nodes[node], i
	} else {
		b.addNode(i, span.HeadOf(key), &p)
	}
	b.writes = append(b.writes, w)
	b.bytes += int64(len(key) + len(value))
}

func (b *buffer) store(key, value []byte) write {
	size, last := len(key)+len(value), len(b.chunks)-1
	if last < 0 || cap(b.chunks[last])-len(b.chunks[last]) < size {
		last++
		b.chunks = append(b.chunks, make([]byte, 0, max(size, firstChunkSize<<min(last, chunkDoublings))))
	}
	w := write{uint32(last), uint32(len(b.chunks[last])), uint32(len(key)), uint32(len(value)), noWrite}
	b.chunks[last] = append(append(b.chunks[last], key...), value...)
	return w
}

func (b *buffer) addNode(write uint32, head span.Head, p *path) {
	// A hash of the count gives one node in four another level, and the same list on every run.
	b.keys++
	hash := uint64(b.keys) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	height := min(1+bits.LeadingZeros64(hash)/2, maxHeight)
	b.height = max(b.height, height)

	node := uint32(len(b.nodes))
	b.nodes = append(b.nodes, write, uint32(head.High>>32), uint32(head.High), uint32(head.Low>>32), uint32(head.Low))
	for level := range height {
		b.nodes = append(b.nodes, *b.link(p[level], level))
		*b.link(p[level], level) = node
	}
}

// truncate undoes all but the first length writes, and frees their space.
func (b *buffer) truncate(length int) {
	for i := len(b.writes) - 1; i >= length; i-- {
		w := b.writes[i]
		key, _ := b.entry(uint32(i))
		var p path
		node, _ := b.search(key, &p)
		b.nodes[node] = w.older
		if w.older == noWrite {
			// Nodes go in the reverse of the order they came in, so this is the last.
			for level, next := range b.nodes[node+firstLink:] {
				*b.link(p[level], level) = next
			}
			b.nodes = b.nodes[:node]
			b.keys--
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
	first := b.chunks[0]
	clear(b.chunks)
	b.chunks = b.chunks[:0]
	if cap(first) == firstChunkSize {
		b.chunks = append(b.chunks, first[:0])
	}
	*b = buffer{writes: reuse(b.writes), chunks: b.chunks,
		nodes: append(reuse(b.nodes), make([]uint32, firstLink+maxHeight)...)}
}

// A bufferCursor walks the keys that a buffer's first writes changed. Later writes,
// and the undoing of them, do not disturb it.
type bufferCursor struct {
	buffer  *buffer
	span    span.Span
	reverse bool
	length  int

	node       uint32 // 0 before the first move
	key, value []byte
}

func (b *buffer) cursor(sp span.Span, reverse bool, length int) bufferCursor {
	return bufferCursor{buffer: b, span: sp, reverse: reverse, length: length}
}

// next moves to the first or the following key.
func (c *bufferCursor) next() bool {
	b := c.buffer
	for c.length > 0 {
		if c.node = c.neighbour(); c.node == 0 || !c.span.Contains(b.keyOf(c.node)) {
			c.length = 0
		} else if i := b.visible(c.node, c.length); i != noWrite {
			c.key, c.value = b.entry(i)
			return true
		}
	}
	return false
}

func (c *bufferCursor) neighbour() uint32 {
	b := c.buffer
	var p path
	switch {
	case !c.reverse && c.node != 0:
		return *b.link(c.node, 0)
	case !c.reverse:
		node, _ := b.search(c.span.Start, &p)
		return node
	case c.node != 0:
		b.search(b.keyOf(c.node), &p)
	default:
		b.search(c.span.End, &p)
	}
	return p[0]
}
