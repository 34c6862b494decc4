package migrate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/txn/budget"
)

const (
	// maxSortBytes is the most memory that a sorter fills before it writes a run.
	maxSortBytes = 32 << 20
	// shortestRun is what it fills even when the budget is spent, since each run takes a buffer to merge.
	shortestRun = 2 << 20
)

// A record is an entry to sort by its key, with a note that is not stored.
type record struct{ key, value, note []byte }

// In memory, a record is the varint lengths of its three fields and then their bytes.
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

// A sorter orders any number of records in bounded memory: it sorts them by radix,
// and leaves to package spill what outgrows its buffer. Equal keys keep their order.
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
	runs         spill.Sorter
	// fetched keeps the compiler from dropping the early reads of sorted.
	fetched byte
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
		return s.writeRun()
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

// sorted returns a record after sortBuffer. Now and then it reads a byte of each of the
// next ones, which lie far apart, so that the processor waits for them all at once.
func (s *sorter) sorted(i int) record {
	const fetchedTogether = 32
	if i%fetchedTogether == 0 {
		for _, slot := range s.slots[i:min(i+fetchedTogether, len(s.slots))] {
			s.fetched += s.buffer[slot.offset] + s.buffer[slot.offset+slot.size-1]
		}
	}
	r, _ := cutRecord(s.buffer[s.slots[i].offset:])
	return r
}

// writeRun empties the buffer. The value of a spilled record is the record without its key.
func (s *sorter) writeRun() error {
	s.sortBuffer()
	var rest []byte
	err := s.runs.AddRun(s.directory, len(s.slots), func(i int) ([]byte, []byte) {
		r := s.sorted(i)
		rest = appendRecord(rest[:0], record{value: r.value, note: r.note})
		return r.key, rest
	})
	s.buffer, s.slots = s.buffer[:0], s.slots[:0]
	return err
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
	if !s.runs.IsEmpty() {
		return s.merge(counted)
	}
	s.sortBuffer()
	for i := range s.slots {
		if err := counted(s.sorted(i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) merge(visit func(record) error) error {
	if len(s.slots) > 0 {
		if err := s.writeRun(); err != nil {
			return err
		}
	}
	s.buffer, s.slots, s.spare = nil, nil, nil
	s.memory.Shrink(s.runs.MergeMemory())
	passed := 0
	merged, err := s.runs.Merge(func() error {
		passed++
		if passed%checkInterval != 0 {
			return nil
		}
		return s.progress(0, s.count)
	})
	if err != nil {
		return err
	}
	for {
		if ok, err := merged.Next(); !ok || err != nil {
			return err
		}
		key, rest := merged.Record()
		r, _ := cutRecord(rest)
		r.key = key
		if err := visit(r); err != nil {
			return err
		}
	}
}

func (s *sorter) close() {
	s.runs.Close()
	s.memory.Shrink(0)
}
