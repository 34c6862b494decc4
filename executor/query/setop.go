package query

import (
	"bytes"

	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

func newSetOperation(r *Runtime, n *plan.SetOperation) Operator {
	all, columns := r.newConcatenation(n.Branches, n.Slots), branchColumns(n.Branches[0], n.Slots)
	switch {
	case n.Shared != 0:
		return r.newSharedTable(n, all)
	case n.Kind != plan.Union:
		return &setComparison{
			Runtime: r, node: n, input: all, columns: columns, sorter: sorter{runtime: r},
			counts: make([]int, len(n.Branches)),
		}
	case n.All:
		return all
	}
	return r.distinctOver(all, columns, n.Slots)
}

// branchColumns returns expressions that read the slots that a branch feeds.
func branchColumns(branch *plan.Branch, slots []int) []expr.Expr {
	columns := make([]expr.Expr, len(slots))
	for i, slot := range slots {
		columns[i] = &expr.Column{Slot: slot, Typ: branch.Outputs[i].Type()}
	}
	return columns
}

// concatenation yields the rows of each branch in turn. Only one is open at a time.
type concatenation struct {
	*Runtime
	branches []*plan.Branch
	inputs   []Operator
	slots    []int
	current  int
}

func (r *Runtime) newConcatenation(branches []*plan.Branch, slots []int) *concatenation {
	c := &concatenation{Runtime: r, branches: branches, slots: slots}
	for _, branch := range branches {
		c.inputs = append(c.inputs, r.Build(branch.Root))
	}
	return c
}

func (c *concatenation) Open() error {
	c.Close()
	c.current = 0
	return c.inputs[0].Open()
}

func (c *concatenation) Next() (bool, error) {
	for {
		ok, err := c.inputs[c.current].Next()
		switch {
		case err != nil:
			return false, err
		case ok:
			return true, c.setOutputs()
		case c.current == len(c.inputs)-1:
			return false, nil
		}
		c.Close()
		c.current++
		if err := c.inputs[c.current].Open(); err != nil {
			return false, err
		}
	}
}

func (c *concatenation) setOutputs() error {
	for i, output := range c.branches[c.current].Outputs {
		v, err := output.Eval(&c.Env)
		if err != nil {
			return err
		}
		c.Env.Slots[c.slots[i]] = v.Rounded()
	}
	return nil
}

func (c *concatenation) Close() { c.inputs[c.current].Close() }

// setComparison is INTERSECT or EXCEPT. It sorts the rows of all branches
// together, each followed by its branch's number, and counts the equal ones.
type setComparison struct {
	*Runtime
	node    *plan.SetOperation
	input   *concatenation
	columns []expr.Expr
	sorter  sorter
	// more says that the sorter is at a row that has not been counted.
	more   bool
	counts []int
	// row, which has this key, is yet to be yielded so many times.
	key    []byte
	row    []value.Value
	copies int
}

func (s *setComparison) Open() error {
	s.Meter.Add(usage.TmpTables, 1)
	s.Close()
	err := eachRow(s.input, func() error {
		s.row = append(s.appendSlots(s.row[:0], s.node.Slots), value.Int(int64(s.input.current)))
		s.key = appendRowKey(s.key[:0], s.row, s.columns)
		return s.sorter.add(s.key, s.row)
	})
	if err == nil {
		err = s.sorter.finish()
	}
	if err == nil {
		s.more, err = s.sorter.next()
	}
	return err
}

func (s *setComparison) Next() (bool, error) {
	for s.copies == 0 {
		if !s.more {
			return false, nil
		}
		if err := s.countEqualRows(); err != nil {
			return false, err
		}
	}
	s.copies--
	s.setSlots(s.node.Slots, s.row)
	return true, nil
}

func (s *setComparison) countEqualRows() (err error) {
	s.key, s.row = append(s.key[:0], s.sorter.key...), append(s.row[:0], s.sorter.row...)
	clear(s.counts)
	for s.more && bytes.Equal(s.sorter.key, s.key) {
		s.counts[s.sorter.row[len(s.node.Slots)].Int()]++
		if s.more, err = s.sorter.next(); err != nil {
			return err
		}
	}
	s.copies = s.counts[0]
	if !s.node.All {
		s.copies = min(s.copies, 1)
	}
	for _, count := range s.counts[1:] {
		if s.node.Kind == plan.Intersect {
			s.copies = min(s.copies, count)
		} else {
			s.copies = max(s.copies-count, 0)
		}
	}
	return nil
}

func (s *setComparison) Close() {
	s.sorter.reset()
	s.key, s.row, s.copies, s.more = recycled(s.key, 1), recycled(s.row, valueSize), 0, false
}
