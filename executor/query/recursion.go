package query

import (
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
	previous, current *rowBuffer
	// round is 0 for the seed.
	round, maxRounds uint64

	seen   keyTable
	memory charge
	key    []byte
}

func (r *Runtime) newRecursion(n *plan.Recursion) Operator {
	return &recursion{
		Runtime: r, node: n, columns: branchColumns(n.Seed, n.Slots),
		previous: r.previousRoundOf(n.Slots), current: r.newRowBuffer(n.Slots),
		seed: r.newConcatenation([]*plan.Branch{n.Seed}, n.Slots), steps: r.newConcatenation(n.Steps, n.Slots),
	}
}

// previousRoundOf makes the buffer that the steps of the Recursion with these slots read.
func (r *Runtime) previousRoundOf(slots []int) *rowBuffer {
	if r.rounds == nil {
		r.rounds = map[int]*rowBuffer{}
	}
	r.rounds[slots[0]] = r.newRowBuffer(slots)
	return r.rounds[slots[0]]
}

func (c *recursion) Open() error {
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
		case c.current.len() == 0:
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
		if _, found := c.seen.find(c.key); found {
			return false, nil
		}
		if err := c.memory.must(c.Memory, keyOverhead+len(c.key)); err != nil {
			return false, err
		}
		c.seen.add(c.key)
	}
	return true, c.current.add()
}

func (c *recursion) startRound() error {
	c.source().Close()
	if c.round++; c.round > c.maxRounds {
		return errRecursionDepth.New(c.round)
	}
	*c.previous, *c.current = *c.current, *c.previous
	c.current.release()
	return c.steps.Open()
}

func (c *recursion) Close() {
	c.source().Close()
	c.previous.release()
	c.current.release()
	c.seen.reset()
	c.memory.release()
}

// A bufferReader yields the rows of a rowBuffer into slots of its own.
type bufferReader struct {
	*Runtime
	slots    []int
	rows     *rowBuffer
	position int
}

func (r *Runtime) newPreviousRound(n *plan.PreviousRound) Operator {
	return &bufferReader{Runtime: r, slots: n.Slots, rows: r.rounds[n.Of]}
}

func (p *bufferReader) Open() error {
	p.position = 0
	return nil
}

func (p *bufferReader) Next() (bool, error) {
	if p.position == p.rows.len() {
		return false, nil
	}
	p.setSlots(p.slots, p.rows.row(p.position))
	p.position++
	return true, p.checkCancel()
}

func (p *bufferReader) Close() {}

// A rowBuffer holds copies of some slots in memory.
type rowBuffer struct {
	runtime *Runtime
	slots   []int
	values  []value.Value
	memory  charge
}

func (r *Runtime) newRowBuffer(slots []int) *rowBuffer { return &rowBuffer{runtime: r, slots: slots} }

// add copies the current row, or fails the statement for want of memory.
func (b *rowBuffer) add() error {
	b.values = b.runtime.appendSlots(grown(b.values, len(b.slots)), b.slots)
	return b.memory.must(b.runtime.Memory, memorySize(b.row(b.len()-1)))
}

func (b *rowBuffer) len() int { return len(b.values) / len(b.slots) }

func (b *rowBuffer) row(i int) []value.Value { return b.values[i*len(b.slots) : (i+1)*len(b.slots)] }

func (b *rowBuffer) release() {
	b.values = recycled(b.values, valueSize)
	b.memory.release()
}
