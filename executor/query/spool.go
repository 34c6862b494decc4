package query

import (
	"slices"

	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/sql/value"
)

// spoolMemory is how much a Spool holds before it turns to a file.
const spoolMemory = 1 << 20

// A Spool keeps rows that cannot be sent yet, in order and in bounded memory. Reset must end its use.
type Spool struct {
	runtime *Runtime
	rows    [][]value.Value
	bytes   int
	file    *spillFile
}

// NewSpool returns an empty spool.
func (r *Runtime) NewSpool() *Spool { return &Spool{runtime: r} }

// Add keeps a copy of row.
func (s *Spool) Add(row []value.Value) (err error) {
	s.bytes += memorySize(row)
	if s.bytes <= spoolMemory {
		s.rows = append(s.rows, slices.Clone(row))
		return nil
	}
	if s.file == nil {
		if s.file, err = s.runtime.newSpillFile(); err != nil {
			return err
		}
	}
	return s.file.writeRow(nil, row)
}

// Each calls visit for each row.
func (s *Spool) Each(visit func([]value.Value) error) error {
	for _, row := range s.rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	if s.file == nil {
		return nil
	}
	reader, err := s.file.open(spill.Extent{Start: 0, End: s.file.Size()})
	for more := true; more && err == nil; {
		if more, err = reader.next(); more && err == nil {
			err = visit(reader.row)
		}
	}
	return err
}

// Reset empties the spool.
func (s *Spool) Reset() {
	s.file.close()
	*s = Spool{runtime: s.runtime}
}
