package pipeline

import (
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// rowsInStep is how many rows of a row operator count as a batch, for taking turns.
const rowsInStep = 64

// joinByRows has a row operator join each batch, whose slots are before. The joined rows have those after.
func (w *worker) joinByRows(n *plan.Join, before, after []int, next stage) stage {
	left := &batchReader{w: w, slots: before, columns: make([]vector.Vector, len(before))}
	join, joined := w.rows.Join(n, left), w.newCollector(after, next)
	return func(b *batch) error {
		for i, slot := range before {
			left.columns[i] = w.column(b, slot)
		}
		left.rows = b.n
		return joined.drain(join)
	}
}

// A batchReader is an operator that yields the rows of a batch.
type batchReader struct {
	w         *worker
	slots     []int
	columns   []vector.Vector
	row, rows int
}

func (r *batchReader) Open() error {
	r.row = 0
	return nil
}

func (r *batchReader) Next() (bool, error) {
	if r.row == r.rows {
		return false, nil
	}
	for i, slot := range r.slots {
		r.w.env.Slots[slot] = r.columns[i].At(r.row)
	}
	r.row++
	if r.row%rowsInStep == 0 {
		return true, r.w.pace()
	}
	return true, nil
}

func (r *batchReader) Close() {}

// A collector makes batches of the rows of an operator.
type collector struct {
	w       *worker
	slots   []int
	next    stage
	columns []vector.Builder
	// row is the last one. rows and size are those of the batch so far.
	row        []value.Value
	rows, size int
}

func (w *worker) newCollector(slots []int, next stage) *collector {
	return &collector{
		w: w, slots: slots, next: next, columns: make([]vector.Builder, len(slots)), row: make([]value.Value, len(slots)),
	}
}

func (c *collector) drain(input Operator) error {
	defer input.Close()
	err := input.Open()
	for more := true; more && err == nil; {
		if more, err = input.Next(); more && err == nil {
			c.add()
		}
		if err == nil && (!more || c.rows == batchRows || c.size >= maxBuilt) {
			err = c.flush()
		}
	}
	return err
}

func (c *collector) add() {
	for i, slot := range c.slots {
		c.row[i] = c.w.env.Slots[slot]
		c.columns[i].Add(c.row[i])
		c.size += len(c.row[i].Str())
	}
	c.rows++
}

func (c *collector) flush() error {
	b := &batch{n: c.rows}
	for i, slot := range c.slots {
		b.remember(slot, c.columns[i].Vector)
	}
	err := c.w.push(c.next, b)
	// Later stages use the same slots, and the operator must find them as it left them.
	for i, slot := range c.slots {
		c.w.env.Slots[slot] = c.row[i]
		c.columns[i].Reset(c.columns[i].Cells)
	}
	c.rows, c.size = 0, 0
	return err
}
