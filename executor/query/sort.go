package query

import (
	"math"

	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

type sortOperator struct {
	*Runtime
	node    *plan.Sort
	input   Operator
	sorter  sorter
	key     []byte
	row     []value.Value
	counter usage.Counter
}

func newSort(r *Runtime, n *plan.Sort) Operator {
	return &sortOperator{
		Runtime: r, node: n, input: r.Build(n.Input), sorter: sorter{runtime: r}, counter: sortCounter(n.Input),
	}
}

func (s *sortOperator) Open() (err error) {
	s.sorter.reset()
	if s.sorter.top, err = s.rowsWanted(); err != nil {
		return err
	}
	if g, ok := s.input.(*gather); ok {
		g.top = &pipeline.Top{Key: s.node.Keys[0], Rows: s.sorter.top}
	}
	if err := eachRow(s.input, s.addRow); err != nil {
		return err
	}
	s.Meter.Add(s.counter, 1)
	return s.sorter.finish()
}

// rowsWanted is the number of rows that the Limit above reads, or 0 if it may read all.
func (s *sortOperator) rowsWanted() (int, error) {
	limit := s.node.Top
	if limit == nil || limit.CountsAll {
		return 0, nil
	}
	_, end, err := s.limitBounds(limit)
	return int(min(end, math.MaxInt)), err
}

func (s *sortOperator) addRow() (err error) {
	if s.key, err = s.appendSortKey(s.key[:0], s.node.Keys); err != nil || !s.sorter.wants(s.key) {
		return err
	}
	s.row = s.appendSlots(s.row[:0], s.node.Kept)
	return s.sorter.add(s.key, s.row)
}

func (s *sortOperator) Next() (bool, error) {
	ok, err := s.sorter.next()
	if ok {
		s.Meter.Add(usage.SortRows, 1)
		s.setSlots(s.node.Kept, s.sorter.row)
	}
	return ok, err
}

func (s *sortOperator) Close() {
	s.sorter.reset()
	s.key, s.row = recycled(s.key, 1), recycled(s.row, valueSize)
}
