package query

import (
	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// gatheredAggregate has the workers of a gather aggregate its rows. The row operators
// join the partial groups, which spill as rows would, and compute the results.
type gatheredAggregate struct {
	r      *Runtime
	node   *plan.Aggregate
	input  *gather
	groups partialGroups
	// running is one of the others, or nil. whole serves groups whose parts come together, and scattered any.
	running, byRows, whole, scattered Operator
}

func (r *Runtime) newGatheredAggregate(n *plan.Aggregate, input *gather, byRows Operator) Operator {
	a := &gatheredAggregate{r: r, node: n, input: input, byRows: byRows}
	layout := newPartialLayout(n)
	a.whole, a.scattered = r.aggregateOver(layout, &a.groups, true), r.aggregateOver(layout, &a.groups, false)
	return a
}

func (a *gatheredAggregate) Open() error {
	a.Close()
	job, err := a.input.job()
	if job != nil {
		a.groups.Groups, err = job.Groups(a.node)
	}
	if a.groups.Groups != nil {
		// Half of the share is left for the groups that these would not have room for.
		memory := &a.groups.memory
		err = a.groups.Merge(func(size int) bool { return memory.try(a.r.Memory, size-memory.held, hashShare/2) })
	}
	switch {
	case err != nil:
		return err
	case a.groups.Groups == nil:
		a.running = a.byRows
	case a.groups.Whole:
		a.running = a.whole
	default:
		a.running = a.scattered
	}
	return a.running.Open()
}

func (a *gatheredAggregate) Next() (bool, error) { return a.running.Next() }

func (a *gatheredAggregate) Close() {
	if a.running != nil {
		a.running.Close()
		a.running = nil
	}
	a.groups.Close()
}

// partialGroups is a groupSource that has been started by its owner.
type partialGroups struct {
	*pipeline.Groups
	memory charge
}

func (p *partialGroups) Open() error { return nil }

func (p *partialGroups) nextRow() ([]value.Value, bool, error) { return p.Next() }

func (p *partialGroups) Close() {
	if p.Groups != nil {
		p.Groups.Close()
		p.Groups = nil
	}
	p.memory.release()
}
