package query

import (
	"slices"

	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

func newAggregate(r *Runtime, n *plan.Aggregate) Operator {
	layout, input := newGroupLayout(n), r.Build(n.Input)
	byRows := r.aggregateOver(layout, &groupInput{Runtime: r, layout: layout, input: input}, n.Sorted)
	if g, ok := input.(*gather); ok && pipeline.CanGroup(n) {
		return r.newGatheredAggregate(n, g, byRows)
	}
	return byRows
}

// aggregateOver aggregates the rows of source. sorted says that those of a group come together.
func (r *Runtime) aggregateOver(layout *groupLayout, source groupSource, sorted bool) Operator {
	if len(layout.GroupBy) == 0 || sorted && !layout.Rollup {
		return r.newStreamAggregate(layout, source)
	}
	h := &hashAggregate{
		Runtime: r, layout: layout, source: source, groups: r.newGroups(layout), overflow: sortedGroups{sorter{runtime: r}},
	}
	h.rest = r.newStreamAggregate(layout, &h.overflow)
	// Groups that collect their rows are held one at a time, and a rollup needs its groups in order.
	h.sortsAll = layout.Rollup || slices.ContainsFunc(layout.Calls, (*builtin.Aggregate).Collects)
	return h
}

// A groupSource gives rows that are laid out as a groupLayout says.
type groupSource interface {
	Open() error
	// nextRow returns a row that is valid until the next call, and false at the end.
	nextRow() ([]value.Value, bool, error)
	Close()
}

// groupInput evaluates the rows of an Aggregate's input.
type groupInput struct {
	*Runtime
	layout *groupLayout
	input  Operator
	row    []value.Value
}

func (g *groupInput) Open() error { return g.input.Open() }

func (g *groupInput) nextRow() ([]value.Value, bool, error) {
	ok, err := g.input.Next()
	if err != nil || !ok {
		return nil, false, err
	}
	if g.row, err = g.appendValues(g.row[:0], g.layout.GroupBy); err != nil {
		return nil, false, err
	}
	g.row, err = g.appendValues(g.appendSlots(g.row, g.layout.Carried), g.layout.inputs)
	return g.row, err == nil, err
}

func (g *groupInput) Close() {
	g.input.Close()
	g.row = recycled(g.row, valueSize)
}

// sortedGroups gives back, group by group, the rows that were put in its sorter.
type sortedGroups struct{ sorter }

func (s *sortedGroups) Open() error { return s.finish() }

func (s *sortedGroups) nextRow() ([]value.Value, bool, error) {
	ok, err := s.next()
	return s.row, ok, err
}

func (s *sortedGroups) Close() { s.reset() }

// hashAggregate keeps as many groups in memory as fit. The rows of all other
// groups are sorted, and aggregated as a stream once the first have been yielded.
type hashAggregate struct {
	*Runtime
	layout   *groupLayout
	source   groupSource
	sortsAll bool
	numbers  keyTable
	groups   *groups
	memory   charge
	key      []byte
	yielded  int
	overflow sortedGroups
	rest     Operator
}

func (h *hashAggregate) Open() error {
	h.Meter.Add(usage.TmpTables, 1)
	h.release()
	defer h.source.Close()
	if err := h.source.Open(); err != nil {
		return err
	}
	for {
		row, ok, err := h.source.nextRow()
		if err != nil {
			return err
		}
		if !ok {
			break
		}
		if err := h.add(row); err != nil {
			return err
		}
	}
	if err := h.groups.finish(); err != nil {
		return err
	}
	return h.rest.Open()
}

func (h *hashAggregate) add(row []value.Value) error {
	h.key = appendRowKey(h.key[:0], row, h.layout.GroupBy)
	group, found := h.numbers.find(h.key)
	if !found {
		// The first row's strings stand for those that MIN and MAX will keep.
		size := keyOverhead + len(h.key) + memorySize(row) - (len(row)-h.layout.headWidth)*valueSize
		size += len(h.layout.Calls) * builtin.AccumulatorSize
		// Once a row has been turned away, a new key may be that row's.
		if h.sortsAll || !h.overflow.isEmpty() || !h.memory.try(h.Memory, size, hashShare) {
			return h.overflow.add(h.key, row)
		}
		h.numbers.add(h.key)
		group = h.groups.open(row)
	}
	return h.groups.add(group, row)
}

func (h *hashAggregate) Next() (bool, error) {
	if h.yielded == h.groups.count {
		return h.rest.Next()
	}
	h.yielded++
	return true, h.groups.yield(h.yielded-1, 0)
}

func (h *hashAggregate) release() {
	h.numbers.reset()
	h.groups.reset()
	h.memory.release()
	h.rest.Close()
	h.yielded, h.key = 0, recycled(h.key, 1)
}

func (h *hashAggregate) Close() { h.release() }

// streamAggregate aggregates rows whose groups arrive together. Level 0 holds
// the current group and, for a rollup, level n that with its last n keys rolled up.
type streamAggregate struct {
	*Runtime
	layout *groupLayout
	source groupSource
	levels []*groups
	// pending is the first row of the next group, if waiting is set.
	pending []value.Value
	waiting bool
	ended   bool
	// The levels from yielded up to complete are yet to be yielded.
	yielded, complete int
}

func (r *Runtime) newStreamAggregate(layout *groupLayout, source groupSource) Operator {
	s := &streamAggregate{Runtime: r, layout: layout, source: source, levels: []*groups{r.newGroups(layout)}}
	if layout.Rollup {
		for range layout.GroupBy {
			s.levels = append(s.levels, r.newGroups(layout))
		}
	}
	return s
}

func (s *streamAggregate) Open() error {
	s.release()
	return s.source.Open()
}

func (s *streamAggregate) Next() (bool, error) {
	if s.yielded == s.complete {
		if s.ended {
			return false, nil
		}
		if err := s.readGroup(); err != nil || s.complete == 0 {
			return false, err
		}
	}
	level := s.levels[s.yielded]
	err := level.finish()
	if err == nil {
		err = level.yield(0, s.yielded)
	}
	level.reset()
	s.yielded++
	return err == nil, err
}

// readGroup takes in rows until one starts another group, or there are no more.
func (s *streamAggregate) readGroup() error {
	s.yielded, s.complete = 0, 0
	if s.waiting {
		// The source is still at that row, whose slots were changed to yield the last group.
		s.setSlots(s.layout.Carried, s.pending[len(s.layout.GroupBy):])
		if err := s.add(s.pending); err != nil {
			return err
		}
	}
	for {
		row, ok, err := s.source.nextRow()
		if err != nil {
			return err
		}
		if !ok {
			s.end()
			return nil
		}
		if changed := s.keysChanged(row); changed > 0 {
			s.pending, s.waiting, s.complete = row, true, min(changed, len(s.levels))
			return nil
		}
		if err := s.add(row); err != nil {
			return err
		}
	}
}

func (s *streamAggregate) end() {
	s.ended = true
	if s.levels[0].count == 0 && len(s.layout.GroupBy) == 0 {
		s.levels[0].open(make([]value.Value, s.layout.headWidth))
	}
	if s.levels[0].count > 0 {
		s.complete = len(s.levels)
	}
}

// keysChanged counts the keys from the first in which row differs from the current group to the last.
func (s *streamAggregate) keysChanged(row []value.Value) int {
	if current := s.levels[0]; current.count > 0 {
		for i, key := range s.layout.GroupBy {
			if value.Compare(row[i].Rounded(), current.heads[i].Rounded(), key.Type()) != 0 {
				return len(s.layout.GroupBy) - i
			}
		}
	}
	return 0
}

func (s *streamAggregate) add(row []value.Value) error {
	for _, level := range s.levels {
		if level.count == 0 {
			level.open(row)
		}
		if err := level.add(0, row); err != nil {
			return err
		}
	}
	return nil
}

func (s *streamAggregate) release() {
	for _, level := range s.levels {
		level.reset()
	}
	s.pending, s.waiting, s.ended, s.yielded, s.complete = nil, false, false, 0, 0
}

func (s *streamAggregate) Close() {
	s.source.Close()
	s.release()
}
