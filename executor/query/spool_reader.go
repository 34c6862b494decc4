package query

import (
	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/sql/value"
)

// Held is about the memory that the spool takes. One that has a file takes the most.
func (s *Spool) Held() int { return min(s.bytes, spoolMemory) }

// A SpoolReader yields the rows of a spool that is complete, one at a time.
type SpoolReader struct {
	rows [][]value.Value
	file *spillReader
}

// Reader starts at the first row.
func (s *Spool) Reader() (r SpoolReader, err error) {
	r.rows = s.rows
	if s.file != nil {
		r.file, err = s.file.open(spill.Extent{Start: 0, End: s.file.Size()})
	}
	return r, err
}

// Next returns a row that is valid until the next call, or nil after the last.
func (r *SpoolReader) Next() (row []value.Value, err error) {
	if len(r.rows) > 0 {
		row, r.rows = r.rows[0], r.rows[1:]
		return row, nil
	}
	if r.file == nil {
		return nil, nil
	}
	if more, err := r.file.next(); !more || err != nil {
		r.file = nil
		return nil, err
	}
	return r.file.row, nil
}
