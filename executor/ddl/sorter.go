package ddl

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

const (
	// maxSortBytes is the most memory that a sorter fills before it writes a run.
	maxSortBytes = 32 << 20
	// runBufferSize is the memory that each run takes while they are merged.
	runBufferSize = 32 << 10
)

// A record is an entry to sort by its key, with a note that is not stored.
type record struct{ key, value, note []byte }

// In memory and on disk, a record is the varint lengths of its three fields and then their bytes.
func appendRecord(buf []byte, r record) []byte {
	for _, field := range [...][]byte{r.key, r.value, r.note} {
		buf = binary.AppendUvarint(buf, uint64(len(field)))
	}
	return append(append(append(buf, r.key...), r.value...), r.note...)
}

// cutRecord reads the record at the start of buf, and returns its size too.
func cutRecord(buf []byte) (r record, size int) {
	var lengths [3]int
	for i := range lengths {
		length, n := binary.Uvarint(buf[size:])
		lengths[i], size = int(length), size+n
	}
	return recordOf(buf[size:], lengths), size + lengths[0] + lengths[1] + lengths[2]
}

func recordOf(fields []byte, lengths [3]int) record {
	return record{fields[:lengths[0]], fields[lengths[0]:][:lengths[1]], fields[lengths[0]+lengths[1]:][:lengths[2]]}
}

// A sorter orders any number of records in bounded memory: it writes sorted runs
// one after another to a file, and merges them. Equal keys keep their order.
type sorter struct {
	limit     int
	directory string
	// progress is told now and then how many records have been visited, and may end the visit.
	progress func(done, total int) error

	// size and count are those of all records added.
	size, count int
	buffer      []byte
	slots       []slot
	file        *os.File
	runEnds     []int64
}

// A slot finds a record in the buffer. Most comparisons need only the head of its key.
type slot struct {
	head   [2]uint64
	offset int
}

const slotSize = 24

func (r *runner) newSorter() *sorter {
	s := &sorter{limit: maxSortBytes, directory: r.SpillDirectory()}
	if quota := r.Vars.MemoryQuota; quota > 0 {
		s.limit = int(min(max(quota, maxPendingBytes), maxSortBytes))
	}
	s.progress = func(done, total int) error { return r.checkpoint("merging: %d of %d entries", done, total) }
	return s
}

func (s *sorter) add(r record) error {
	var head [16]byte
	copy(head[:], r.key)
	start := len(s.buffer)
	s.slots = append(s.slots, slot{[2]uint64{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint64(head[8:])}, start})
	s.buffer = appendRecord(s.buffer, r)
	s.size, s.count = s.size+len(s.buffer)-start, s.count+1
	if len(s.buffer)+slotSize*len(s.slots) >= s.limit {
		return s.spill()
	}
	return nil
}

func (s *sorter) sortBuffer() {
	slices.SortFunc(s.slots, func(a, b slot) int {
		if a.head != b.head {
			return cmp.Or(cmp.Compare(a.head[0], b.head[0]), cmp.Compare(a.head[1], b.head[1]))
		}
		first, _ := cutRecord(s.buffer[a.offset:])
		second, _ := cutRecord(s.buffer[b.offset:])
		return cmp.Or(bytes.Compare(first.key, second.key), cmp.Compare(a.offset, b.offset))
	})
}

// spill writes the buffer as the next run.
func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.directory, "sort-"); err != nil {
			return err
		}
		// With no name, the file cannot outlive a crash.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	s.sortBuffer()
	out := bufio.NewWriterSize(s.file, runBufferSize)
	for _, slot := range s.slots {
		_, size := cutRecord(s.buffer[slot.offset:])
		if _, err := out.Write(s.buffer[slot.offset:][:size]); err != nil {
			return err
		}
	}
	s.runEnds, s.buffer, s.slots = append(s.runEnds, int64(s.size)), s.buffer[:0], s.slots[:0]
	return out.Flush()
}

// each visits the records in order. Each is valid during its visit.
func (s *sorter) each(visit func(record) error) error {
	done := 0
	counted := func(r record) error {
		if done++; done%checkInterval == 0 {
			if err := s.progress(done, s.count); err != nil {
				return err
			}
		}
		return visit(r)
	}
	if s.file != nil {
		return s.merge(counted)
	}
	s.sortBuffer()
	for _, slot := range s.slots {
		r, _ := cutRecord(s.buffer[slot.offset:])
		if err := counted(r); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) merge(visit func(record) error) error {
	if len(s.slots) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.buffer, s.slots = nil, nil
	var runs runHeap
	var start int64
	for _, end := range s.runEnds {
		r := &run{start: start, in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), runBufferSize)}
		if err := r.advance(); err != nil {
			return err
		}
		runs, start = append(runs, r), end
	}
	for heap.Init(&runs); len(runs) > 0; {
		if err := visit(runs[0].current); err != nil {
			return err
		}
		if err := runs[0].advance(); errors.Is(err, io.EOF) {
			heap.Pop(&runs)
		} else if err != nil {
			return err
		} else {
			heap.Fix(&runs, 0)
		}
	}
	return nil
}

func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

// A run reads one sorted section of a sorter's file.
type run struct {
	start   int64
	in      *bufio.Reader
	fields  []byte
	current record
}

// advance reads the next record, or returns io.EOF.
func (r *run) advance() error {
	var lengths [3]int
	for i := range lengths {
		length, err := binary.ReadUvarint(r.in)
		if err != nil {
			return err
		}
		lengths[i] = int(length)
	}
	size := lengths[0] + lengths[1] + lengths[2]
	r.fields = slices.Grow(r.fields[:0], size)[:size]
	_, err := io.ReadFull(r.in, r.fields)
	r.current = recordOf(r.fields, lengths)
	return err
}

// A runHeap has the run with the lowest record first.
type runHeap []*run

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].current.key, h[j].current.key), cmp.Compare(h[i].start, h[j].start)) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
