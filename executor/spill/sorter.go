package spill

import (
	"bytes"
	"cmp"
	"slices"
)

// mergeWidth is the most runs that are merged at once.
const mergeWidth = 64

// A Sorter is an external merge sort by the bytes of keys, which keeps ties in their order. Its user
// fills memory with records in whatever form suits it, and hands each sorted batch to AddRun.
// The zero value is empty.
type Sorter struct {
	file *File
	runs []Extent
}

// IsEmpty reports whether no run was added.
func (s *Sorter) IsEmpty() bool { return s.file == nil }

// AddRun writes count records, which at gives in order, to a file in dir.
func (s *Sorter) AddRun(dir string, count int, at func(i int) (key, value []byte)) (err error) {
	if s.file == nil {
		if s.file, err = Create(dir); err != nil {
			return err
		}
	}
	start := s.file.Size()
	for i := range count {
		if err := s.file.Write(at(i)); err != nil {
			return err
		}
	}
	s.runs = append(s.runs, Extent{start, s.file.Size()})
	return nil
}

// Merge returns all the records in order. If there are many runs it first merges some,
// and calls check for each record of that work, so that it can be interrupted.
func (s *Sorter) Merge(check func() error) (*Merger, error) {
	for len(s.runs) > mergeWidth {
		var merged []Extent
		for group := range slices.Chunk(s.runs, mergeWidth) {
			start := s.file.Size()
			if err := s.appendMerged(group, check); err != nil {
				return nil, err
			}
			merged = append(merged, Extent{start, s.file.Size()})
		}
		s.runs = merged
	}
	return newMerger(s.file, s.runs)
}

func (s *Sorter) appendMerged(runs []Extent, check func() error) error {
	m, err := newMerger(s.file, runs)
	if err != nil {
		return err
	}
	for {
		if ok, err := m.Next(); !ok || err != nil {
			return err
		}
		if err := cmp.Or(s.file.Write(m.Record()), check()); err != nil {
			return err
		}
	}
}

// MergeMemory is what the buffers of Merge take.
func (s *Sorter) MergeMemory() int64 { return int64(min(len(s.runs), mergeWidth)) * bufferSize }

// Close deletes the runs, and leaves the sorter empty.
func (s *Sorter) Close() {
	s.file.Close()
	*s = Sorter{}
}

// A Merger reads sorted runs as one.
type Merger struct {
	// queue holds the runs that have records left, in the order of their current ones.
	queue   []run
	started bool
}

type run struct {
	*Reader
	number int
}

func newMerger(file *File, runs []Extent) (*Merger, error) {
	m := &Merger{}
	for number, extent := range runs {
		reader, err := file.Open(extent)
		if err != nil {
			return nil, err
		}
		m.queue = slices.Insert(m.queue, 0, run{reader, number})
		if err := m.advance(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Next moves to the first or the following record, if there is one.
func (m *Merger) Next() (bool, error) {
	if m.started && len(m.queue) > 0 {
		if err := m.advance(); err != nil {
			return false, err
		}
	}
	m.started = true
	return len(m.queue) > 0, nil
}

// Record returns the current record, which is valid until Next.
func (m *Merger) Record() (key, value []byte) { return m.queue[0].Key, m.queue[0].Value }

// advance reads the next record of the first run, and moves that run to its new place.
func (m *Merger) advance() error {
	first, rest := m.queue[0], m.queue[1:]
	if ok, err := first.Next(); err != nil || !ok {
		m.queue = rest
		return err
	}
	place, _ := slices.BinarySearchFunc(rest, first, func(a, b run) int {
		return cmp.Or(bytes.Compare(a.Key, b.Key), a.number-b.number)
	})
	copy(m.queue, rest[:place])
	m.queue[place] = first
	return nil
}
