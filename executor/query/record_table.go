package query

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

const (
	firstChunkSize = 256
	maxChunkSize   = 64 << 10
	// recordHeader is the two lengths that precede a record's key and row.
	recordHeader = 8
	// recordOverhead covers an entry, the slack of its slice and its buckets.
	recordOverhead = 32
)

// A recordTable is a hash table from keys to encoded rows, which it yields in the
// order they were added. It is filled, finished, and then read through one cursor.
// The records lie in a few large strings, so the garbage collector has nothing to trace.
// Past its share of the memory quota they move to a recordFile.
type recordTable struct {
	r *Runtime
	// count is all the records, wherever they are.
	count int

	chunks  []string
	filling strings.Builder
	entries []recordEntry
	// buckets and recordEntry.next hold positions in entries plus one, or zero at the end of a chain.
	buckets []int32
	memory  charge
	file    *recordFile

	key    []byte
	hash   uint32
	cursor int32
}

type recordEntry struct {
	hash                uint32
	next, chunk, offset int32
}

func (t *recordTable) add(key, row []byte) error {
	t.count++
	size := recordHeader + len(key) + len(row)
	if t.file == nil && (t.count == math.MaxInt32 || !t.memory.try(t.r.Memory, size+recordOverhead, hashShare)) {
		if err := t.spill(); err != nil {
			return err
		}
	}
	if t.file != nil {
		return t.file.add(key, string(row))
	}
	if t.filling.Cap()-t.filling.Len() < size {
		next := max(min(2*t.filling.Cap(), maxChunkSize), firstChunkSize, size)
		t.sealChunk()
		t.filling.Grow(next)
	}
	t.entries = append(grown(t.entries, 1),
		recordEntry{hash: hashOfKey(key), chunk: int32(len(t.chunks)), offset: int32(t.filling.Len())})
	var header [recordHeader]byte
	binary.LittleEndian.PutUint64(header[:], uint64(len(key))<<32|uint64(len(row)))
	t.filling.Write(header[:])
	t.filling.Write(key)
	t.filling.Write(row)
	return nil
}

func (t *recordTable) sealChunk() {
	if t.filling.Len() > 0 {
		t.chunks = append(t.chunks, t.filling.String())
	}
	t.filling.Reset()
}

func (t *recordTable) record(e recordEntry) (key, row string) {
	data := t.chunks[e.chunk][e.offset:]
	lengths := binary.LittleEndian.Uint64([]byte(data[:recordHeader]))
	rest := data[recordHeader+lengths>>32:]
	return data[recordHeader : len(data)-len(rest)], rest[:uint32(lengths)]
}

// spill moves the records in memory to the file, which takes all later ones too.
func (t *recordTable) spill() error {
	defer t.releaseMemory()
	t.file = &recordFile{sorter: sorter{runtime: t.r}}
	t.sealChunk()
	for _, entry := range t.entries {
		key, row := t.record(entry)
		if err := t.file.add([]byte(key), row); err != nil {
			return err
		}
	}
	return nil
}

func (t *recordTable) finish() error {
	if t.file != nil {
		return t.file.finish()
	}
	if t.count == 0 {
		return nil
	}
	t.sealChunk()
	t.buckets = make([]int32, 1<<bits.Len(uint(t.count)))
	for i := len(t.entries) - 1; i >= 0; i-- {
		head := t.bucket(t.entries[i].hash)
		t.entries[i].next, *head = *head, int32(i+1)
	}
	return nil
}

func (t *recordTable) bucket(hash uint32) *int32 { return &t.buckets[int(hash)&(len(t.buckets)-1)] }

// seek starts on the rows of a key, which must not change while they are read.
func (t *recordTable) seek(key []byte) {
	switch {
	case t.file != nil:
		t.file.seek(key)
	case t.count > 0:
		t.key, t.hash = key, hashOfKey(key)
		t.cursor = *t.bucket(t.hash)
	}
}

func (t *recordTable) next() (row string, ok bool, err error) {
	if t.file != nil {
		return t.file.next()
	}
	for t.cursor != 0 {
		entry := t.entries[t.cursor-1]
		t.cursor = entry.next
		if entry.hash == t.hash {
			if key, row := t.record(entry); key == string(t.key) {
				return row, true, nil
			}
		}
	}
	return "", false, nil
}

// reader returns a finished table with a cursor of its own, for another goroutine. It must not be released.
func (t *recordTable) reader() recordTable {
	reader := recordTable{count: t.count, chunks: t.chunks, entries: t.entries, buckets: t.buckets}
	if t.file != nil {
		reader.file = &recordFile{file: t.file.file, blocks: t.file.blocks}
	}
	return reader
}

func (t *recordTable) releaseMemory() {
	t.memory.release()
	t.chunks, t.entries, t.buckets, t.cursor = nil, nil, nil, 0
	t.filling.Reset()
}

func (t *recordTable) release() {
	t.releaseMemory()
	if t.file != nil {
		t.file.close()
	}
	t.file, t.count = nil, 0
}
