package query

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/value"
)

const (
	// smallestRun is what a sorter may hold even when the quota is used up.
	smallestRun = 256 << 10
	// smallestTrim is the fewest rows that are worth sorting in order to drop some.
	smallestTrim  = 256
	sortEntrySize = 32
	// leastParallelSort is the fewest rows that are worth a goroutine.
	leastParallelSort = 8192
	fetchedTogether   = 32
)

// A sorter orders rows of one width by the bytes of their keys, keeping ties in
// their order. What does not fit in memory goes to a file as sorted runs, which
// are merged. Use it by add, then finish, then next, then reset.
type sorter struct {
	runtime *Runtime
	// top, unless it is 0, is the number of rows that will be read. Once
	// that many are known to sort no later than cutoff, the rest are dropped.
	top    int
	cutoff []byte

	batch  sortBatch
	size   int
	memory charge

	runs   spill.Sorter
	merger *spill.Merger

	position int
	// key and row are those that next found. They are valid until it is called again.
	key []byte
	row []value.Value
}

// A sortBatch is the rows that are in memory.
type sortBatch struct {
	entries []sortEntry
	keys    []byte
	values  []value.Value
	width   int
	// fetched keeps the compiler from dropping the reads of fetch.
	fetched byte
}

// A sortEntry locates a row. Most comparisons need only the first bytes of its key, which high and low hold.
type sortEntry struct {
	high, low       uint64
	keyStart        int
	keySize, number uint32
}

const sortPrefixSize = 16

func (b *sortBatch) add(key []byte, row []value.Value) {
	var prefix [sortPrefixSize]byte
	copy(prefix[:], key)
	high, low := binary.BigEndian.Uint64(prefix[:]), binary.BigEndian.Uint64(prefix[8:])
	entry := sortEntry{high, low, len(b.keys), uint32(len(key)), uint32(len(b.entries))}
	b.entries = append(spareEntries.grown(b.entries, 1), entry)
	b.keys = append(spareKeys.grown(b.keys, len(key)), key...)
	b.values, b.width = append(spareValues.grown(b.values, len(row)), row...), len(row)
}

func (b *sortBatch) keyOf(e *sortEntry) []byte { return b.keys[e.keyStart:][:e.keySize] }

func (b *sortBatch) rowOf(e *sortEntry) []value.Value {
	return b.values[int(e.number)*b.width:][:b.width]
}

// at is quickest for a caller that counts up from 0.
func (b *sortBatch) at(i int) (key []byte, row []value.Value) {
	if i%fetchedTogether == 0 && len(b.entries) > leastParallelSort {
		b.fetch(b.entries[i:min(i+fetchedTogether, len(b.entries))])
	}
	return b.keyOf(&b.entries[i]), b.rowOf(&b.entries[i])
}

// fetch brings rows into the processor's cache. Once sorted they lie far apart, and
// the processor waits for many misses at once only if little work comes between them.
func (b *sortBatch) fetch(entries []sortEntry) {
	sum := b.fetched
	for i := range entries {
		if key := b.keyOf(&entries[i]); len(key) > 0 {
			sum += key[0]
		}
		for _, v := range b.rowOf(&entries[i]) {
			sum += byte(v.Kind())
		}
	}
	for i := range entries {
		for _, v := range b.rowOf(&entries[i]) {
			if s := v.Str(); s != "" {
				sum += s[0]
			}
		}
	}
	b.fetched = sum
}

func (b *sortBatch) compare(x, y sortEntry) int {
	switch {
	case x.high != y.high:
		return cmp.Compare(x.high, y.high)
	case x.low != y.low:
		return cmp.Compare(x.low, y.low)
	case x.keySize == y.keySize && x.keySize <= sortPrefixSize:
		return cmp.Compare(x.number, y.number)
	}
	return cmp.Or(bytes.Compare(b.keyOf(&x), b.keyOf(&y)), cmp.Compare(x.number, y.number))
}

func (b *sortBatch) sort(r *Runtime) {
	if len(b.entries) < 2*leastParallelSort {
		slices.SortFunc(b.entries, b.compare)
	} else if !slices.IsSortedFunc(b.entries, b.compare) {
		b.sortInParallel(r.Host.Pipelines(), b.entries)
	}
}

// sortInParallel parts entries around the median of a sample, and sorts the two sides at once.
func (b *sortBatch) sortInParallel(e *pipeline.Engine, entries []sortEntry) {
	if len(entries) < 2*leastParallelSort {
		slices.SortFunc(entries, b.compare)
		return
	}
	var sample [127]sortEntry
	for i := range sample {
		sample[i] = entries[rand.IntN(len(entries))]
	}
	slices.SortFunc(sample[:], b.compare)
	median, before := sample[len(sample)/2], 0
	for i, entry := range entries {
		if b.compare(entry, median) < 0 {
			entries[before], entries[i] = entry, entries[before]
			before++
		}
	}
	e.Both(func() { b.sortInParallel(e, entries[:before]) }, func() { b.sortInParallel(e, entries[before:]) })
}

func sortedSize(key []byte, row []value.Value) int { return sortEntrySize + len(key) + memorySize(row) }

// wants reports whether a row with this key may be among the top.
func (s *sorter) wants(key []byte) bool { return s.cutoff == nil || bytes.Compare(key, s.cutoff) < 0 }

// add copies a row and its key.
func (s *sorter) add(key []byte, row []value.Value) error {
	size := sortedSize(key, row)
	s.batch.add(key, row)
	s.size += size
	if s.top > 0 && len(s.batch.entries)/2 >= max(s.top, smallestTrim) {
		s.trim()
	}
	if s.size <= smallestRun ||
		len(s.batch.entries) < math.MaxInt32 && s.memory.try(s.runtime.Memory, s.size-s.memory.held, sortShare) {
		return nil
	}
	return s.writeRun()
}

// trim drops the rows that are past the top.
func (s *sorter) trim() {
	all := s.batch
	all.sort(s.runtime)
	s.batch, s.size = sortBatch{}, 0
	s.memory.release()
	for i := range s.top {
		key, row := all.at(i)
		s.batch.add(key, row)
		s.size += sortedSize(key, row)
	}
	last, _ := s.batch.at(s.top - 1)
	s.cutoff = slices.Clone(last)
}

func (s *sorter) writeRun() error {
	s.batch.sort(s.runtime)
	if s.runs.IsEmpty() {
		s.runtime.Meter.Add(usage.TmpFiles, 1)
	}
	var encoded []byte
	err := s.runs.AddRun(s.runtime.Host.SpillDirectory(), len(s.batch.entries), func(i int) ([]byte, []byte) {
		key, row := s.batch.at(i)
		encoded = appendRow(encoded[:0], row)
		return key, encoded
	})
	if err != nil {
		return err
	}
	s.dropBatch()
	return s.runtime.checkCancel()
}

func (s *sorter) dropBatch() {
	b := &s.batch
	b.entries, b.keys = spareEntries.recycled(b.entries), spareKeys.recycled(b.keys)
	b.values = spareValues.recycled(b.values)
	s.size = 0
	s.memory.release()
}

func (s *sorter) isEmpty() bool { return len(s.batch.entries) == 0 && s.runs.IsEmpty() }

// finish ends the adding.
func (s *sorter) finish() error {
	if s.runs.IsEmpty() {
		s.batch.sort(s.runtime)
		return nil
	}
	err := s.writeRun()
	if err == nil {
		s.runtime.Meter.Add(usage.SortMergePasses, 1)
		s.merger, err = s.runs.Merge(s.runtime.checkCancel)
	}
	return err
}

func (s *sorter) next() (bool, error) {
	if s.merger == nil {
		if s.position == len(s.batch.entries) {
			return false, nil
		}
		s.key, s.row = s.batch.at(s.position)
		s.position++
		return true, s.runtime.checkCancel()
	}
	if ok, err := s.merger.Next(); !ok || err != nil {
		return false, err
	}
	key, encoded := s.merger.Record()
	s.key, s.row = key, decodeRow(s.row[:0], encoded)
	return true, s.runtime.checkCancel()
}

// reset empties the sorter for another use.
func (s *sorter) reset() {
	s.dropBatch()
	s.runs.Close()
	*s = sorter{runtime: s.runtime, batch: s.batch}
}
