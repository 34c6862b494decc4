package migrate

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/percolite/percolite/txn/budget"
	"github.com/percolite/percolite/txn/tempfile"
)

const (
	// maxSortBytes is the most memory that a sorter fills before it writes a run.
	maxSortBytes = 32 << 20
	// shortestRun is what it fills even when the budget is spent, since each run takes a buffer to merge.
	shortestRun = 2 << 20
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
	memory    budget.Account
	// progress is told now and then how many records have been visited, and may end the visit.
	progress func(done, total int) error

	// size and count are those of all records added.
	size, count int
	buffer      []byte
	// slots find the records in the buffer, whose keys all begin with shared. spare is room for sorting them.
	slots, spare []slot
	shared       []byte
	file         *tempfile.File
	runEnds      []int64
}

// A slot finds a record in the buffer. Its head is the first bytes in which keys can differ, which order most of them.
type slot struct {
	head         [headSize]byte
	offset, size uint32
}

const (
	headSize = 20
	// slotSize counts the spare too.
	slotSize = 2 * (headSize + 8)
)

func (m *Migration) newSorter() *sorter {
	s := &sorter{limit: maxSortBytes, directory: m.stmt.SpillDirectory()}
	s.memory = m.stmt.OpenAccount(budget.SchemaChanges)
	if quota := m.stmt.Vars.MemoryQuota; quota > 0 {
		s.limit = int(min(max(quota, maxPendingBytes), maxSortBytes))
	}
	s.progress = func(done, total int) error { return m.checkpoint("merging: %d of %d entries", done, total) }
	return s
}

func (s *sorter) add(r record) error {
	if len(s.slots) == 0 {
		s.shared = append(s.shared[:0], r.key...)
	}
	for !bytes.HasPrefix(r.key, s.shared) {
		s.shared = s.shared[:len(s.shared)-1]
	}
	start := len(s.buffer)
	s.buffer = appendRecord(s.buffer, r)
	s.slots = append(s.slots, slot{offset: uint32(start), size: uint32(len(s.buffer) - start)})
	s.size, s.count = s.size+len(s.buffer)-start, s.count+1
	held := len(s.buffer) + slotSize*len(s.slots)
	if held >= s.limit || !s.memory.Covers(int64(held)) && held >= shortestRun {
		return s.spill()
	}
	return nil
}

func (s *sorter) keyOf(slot *slot) []byte {
	r, _ := cutRecord(s.buffer[slot.offset:])
	return r.key
}

func (s *sorter) sortBuffer() {
	for i := range s.slots {
		copy(s.slots[i].head[:], s.keyOf(&s.slots[i])[len(s.shared):])
	}
	s.spare = slices.Grow(s.spare[:0], len(s.slots))[:len(s.slots)]
	s.sortFrom(0, s.slots)
}

// fewSlots is the number below which comparing is quicker than a pass of a radix sort.
const fewSlots = 48

// sortFrom is a radix sort of slots whose heads agree before place. It deals them
// out by one byte, in order, and sorts each pile.
func (s *sorter) sortFrom(place int, slots []slot) {
	if place == headSize || len(slots) < fewSlots {
		slices.SortFunc(slots, s.compare)
		return
	}
	var ends [256]int
	for i := range slots {
		ends[slots[i].head[place]]++
	}
	if ends[slots[0].head[place]] == len(slots) {
		s.sortFrom(place+1, slots)
		return
	}
	start := 0
	for b, count := range ends {
		ends[b], start = start, start+count
	}
	for i := range slots {
		b := slots[i].head[place]
		s.spare[ends[b]] = slots[i]
		ends[b]++
	}
	copy(slots, s.spare)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			s.sortFrom(place+1, slots[start:end])
		}
		start = end
	}
}

func (s *sorter) compare(a, b slot) int {
	if order := bytes.Compare(a.head[:], b.head[:]); order != 0 {
		return order
	}
	return cmp.Or(bytes.Compare(s.keyOf(&a), s.keyOf(&b)), cmp.Compare(a.offset, b.offset))
}

// spill writes the buffer as the next run.
func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = tempfile.Create(s.directory); err != nil {
			return err
		}
	}
	s.sortBuffer()
	out := bufio.NewWriterSize(s.file, runBufferSize)
	for _, slot := range s.slots {
		if _, err := out.Write(s.buffer[slot.offset:][:slot.size]); err != nil {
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
		done++
		if done%checkInterval == 0 {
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
	s.buffer, s.slots, s.spare = nil, nil, nil
	s.memory.Shrink(int64(len(s.runEnds)) * runBufferSize)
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
	s.file.Close()
	s.memory.Shrink(0)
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
