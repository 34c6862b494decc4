package query

import (
	"hash/maphash"
	"math"
	"math/bits"
	"strings"
)

const (
	firstChunkSize = 256
	maxChunkSize   = 64 << 10
	// entryOverhead covers an entry, the slack of its slice and its buckets.
	entryOverhead = 32
)

// A recordTable is a hash table from keys to encoded rows, which it yields in the
// order they were added. It is filled, finished, and then read through one cursor.
// The records lie in a few large strings, so the garbage collector has nothing to trace.
// Past the memory quota they move to a recordFile.
type recordTable struct {
	r    *Runtime
	seed maphash.Seed
	// count is all the records, wherever they are.
	count int

	chunks  []string
	filling strings.Builder
	entries []recordEntry
	// buckets and recordEntry.next hold positions in entries plus one, or zero at the end of a chain.
	buckets  []int32
	reserved int
	file     *recordFile

	key    []byte
	hash   uint32
	cursor int32
}

type recordEntry struct {
	hash                uint32
	next, chunk, offset int32
}

func (t *recordTable) hashOf(key []byte) uint32 { return uint32(maphash.Bytes(t.seed, key)) }

func (t *recordTable) add(key, row []byte) error {
	if t.count == 0 {
		t.seed = maphash.MakeSeed()
	}
	size := recordHeader + len(key) + len(row)
	if err := t.reserve(size + entryOverhead); err != nil {
		return err
	}
	if t.filling.Cap()-t.filling.Len() < size {
		next := max(min(2*t.filling.Cap(), maxChunkSize), firstChunkSize, size)
		t.sealChunk()
		t.filling.Grow(next)
	}
	t.entries = append(t.entries, recordEntry{hash: t.hashOf(key), chunk: int32(len(t.chunks)), offset: int32(t.filling.Len())})
	var header [recordHeader]byte
	t.filling.Write(appendRecordHeader(header[:0], key, row))
	t.filling.Write(key)
	t.filling.Write(row)
	t.count++
	return nil
}

// reserve charges a record. The table outlasts the operators around it, so it leaves them
// half of the quota: it spills instead, and only a small buffer is taken uncharged.
func (t *recordTable) reserve(size int) error {
	if len(t.entries) < math.MaxInt32-1 && t.r.Memory.tryReserveSpare(size) {
		t.reserved += size
		return nil
	}
	if len(t.chunks) == 0 || t.filling.Cap() < maxChunkSize {
		return nil
	}
	return t.spill()
}

func (t *recordTable) sealChunk() {
	if t.filling.Len() > 0 {
		t.chunks = append(t.chunks, t.filling.String())
	}
	t.filling.Reset()
}

func (t *recordTable) record(e recordEntry) string { return t.chunks[e.chunk][e.offset:] }

// spill moves the records in memory to the file, as one run.
func (t *recordTable) spill() (err error) {
	if t.file == nil {
		if t.file, err = t.r.newRecordFile(); err != nil {
			return err
		}
	}
	t.sealChunk()
	err = t.file.addRun(t.entries, t.record)
	t.releaseMemory()
	return err
}

func (t *recordTable) finish() error {
	if t.file != nil {
		if err := t.spill(); err != nil {
			return err
		}
		return t.file.merge()
	}
	t.sealChunk()
	if t.count == 0 {
		return nil
	}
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
	if t.cursor = 0; t.count == 0 {
		return
	}
	t.key, t.hash = key, t.hashOf(key)
	if t.file != nil {
		t.file.seek(t.hash)
	} else {
		t.cursor = *t.bucket(t.hash)
	}
}

func (t *recordTable) next() (row string, ok bool, err error) {
	if t.file != nil {
		return t.file.next(t.hash, t.key)
	}
	for t.cursor != 0 {
		entry := t.entries[t.cursor-1]
		if t.cursor = entry.next; entry.hash == t.hash {
			if key, row, _ := cutRecord(t.record(entry)); key == string(t.key) {
				return row, true, nil
			}
		}
	}
	return "", false, nil
}

func (t *recordTable) releaseMemory() {
	if t.reserved > 0 {
		t.r.Memory.Release(t.reserved)
	}
	t.chunks, t.entries, t.buckets, t.reserved = nil, nil, nil, 0
	t.filling.Reset()
}

func (t *recordTable) release() {
	t.releaseMemory()
	if t.file != nil {
		t.file.close()
	}
	t.file, t.count = nil, 0
}
