package batch

import (
	"github.com/percolite/percolite/sql/value"
)

// A splitter cuts a sorted column into ranges of about size rows, keeping equal values together.
type splitter struct {
	size, filled uint64
	typ          *value.Type
	origin       value.Origin
	ranges       [][2]value.Value
}

func (s *splitter) Columns(columns []value.ResultColumn) error {
	s.typ, s.origin = columns[0].Type, columns[0].Origin
	switch s.typ.Code {
	case value.TypeFloat, value.TypeDouble, value.TypeBit, value.TypeEnum, value.TypeSet, value.TypeJSON:
		return errBatchRefused.New("cannot split on a column of type " + s.typ.SQL())
	}
	return nil
}

func (s *splitter) Row(row []value.Value) error {
	last := len(s.ranges) - 1
	if last < 0 || s.filled >= s.size && value.Compare(s.ranges[last][1], row[0], s.typ) != 0 {
		s.ranges, s.filled, last = append(s.ranges, [2]value.Value{row[0]}), 0, last+1
	}
	s.ranges[last][1] = row[0]
	s.filled++
	return nil
}
