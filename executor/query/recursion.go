package query

import (
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errRecursionDepth = sqlerr.Define(3636, "HY000",
	"Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value.")

// recursion yields each row as soon as it is made, so that a LIMIT above can end a query that would not.
type recursion struct {
	*Runtime
	node        *plan.Recursion
	seed, steps Operator
	columns     []expr.Expr
	// The steps read previous while the rows that they make go to current.
	previous, current *rowList
	// round is 0 for the seed.
	round, maxRounds uint64

	seen KeySet
	key  []byte
	row  []value.Value
}

func newRecursion(r *Runtime, n *plan.Recursion) Operator {
	return &recursion{
		Runtime: r, node: n, columns: branchColumns(n.Seed, n.Slots), seen: r.NewKeySet(),
		previous: r.previousRoundOf(n.Slots), current: r.newRound(n.Slots),
		seed: r.newConcatenation([]*plan.Branch{n.Seed}, n.Slots), steps: r.newConcatenation(n.Steps, n.Slots),
	}
}

func (r *Runtime) newRound(slots []int) *rowList {
	return &rowList{runtime: r, width: len(slots), places: 1}
}

// previousRoundOf makes the list that the steps of the Recursion with these slots read.
func (r *Runtime) previousRoundOf(slots []int) *rowList {
	if r.rounds == nil {
		r.rounds = map[int]*rowList{}
	}
	r.rounds[slots[0]] = r.newRound(slots)
	return r.rounds[slots[0]]
}

func (c *recursion) Open() error {
	c.Meter.Add(usage.TmpTables, 1)
	c.Close()
	limit, err := c.Env.Connection.SystemVariable("cte_max_recursion_depth", false)
	if err != nil {
		return err
	}
	c.round, c.maxRounds = 0, limit.Uint()
	return c.seed.Open()
}

func (c *recursion) source() Operator {
	if c.round == 0 {
		return c.seed
	}
	return c.steps
}

func (c *recursion) Next() (bool, error) {
	for {
		ok, err := c.source().Next()
		switch {
		case err != nil:
		case ok:
			ok, err = c.keepRow()
		case c.current.count == 0:
			return false, nil
		default:
			err = c.startRound()
		}
		if ok || err != nil {
			return ok, err
		}
	}
}

// keepRow saves the current row for the next round, unless it is a duplicate to drop.
func (c *recursion) keepRow() (bool, error) {
	if c.node.Distinct {
		c.key = c.key[:0]
		for i, slot := range c.node.Slots {
			c.key = appendRowKey(c.key, c.Env.Slots[slot:], c.columns[i:i+1])
		}
		if isNew, err := c.seen.Add(c.key); !isNew || err != nil {
			return false, err
		}
	}
	c.row = c.appendSlots(c.row[:0], c.node.Slots)
	return true, c.current.add(c.row)
}

func (c *recursion) startRound() error {
	c.source().Close()
	c.round++
	if c.round > c.maxRounds {
		return errRecursionDepth.New(c.round)
	}
	*c.previous, *c.current = *c.current, *c.previous
	c.current.reset()
	return c.steps.Open()
}

func (c *recursion) Close() {
	c.source().Close()
	c.previous.reset()
	c.current.reset()
	c.seen.Reset()
	clear(c.row)
}

// A bufferReader yields the rows of a rowList into slots of its own.
type bufferReader struct {
	*Runtime
	slots    []int
	rows     *rowList
	position int
}

func newPreviousRound(r *Runtime, n *plan.PreviousRound) Operator {
	return &bufferReader{Runtime: r, slots: n.Slots, rows: r.rounds[n.Of]}
}

func (p *bufferReader) Open() error {
	p.position = 0
	return nil
}

func (p *bufferReader) Next() (bool, error) {
	if p.position == p.rows.count {
		return false, nil
	}
	p.setSlots(p.slots, p.rows.row(p.position))
	if p.rows.err != nil {
		return false, p.rows.err
	}
	p.position++
	return true, p.checkCancel()
}

func (p *bufferReader) Close() {}
