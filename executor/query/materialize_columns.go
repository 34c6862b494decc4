package query

import (
	"errors"

	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// heldColumns is the form in which a materialize keeps rows that come from a pipeline, or that one probes.
// It cannot spill. Rows that do not fit are computed again, into a recordTable.
type heldColumns struct {
	table  *pipeline.Table
	cursor *pipeline.Cursor
	memory charge
	row    []value.Value
}

var errTableFull = errors.New("the table does not fit in memory")

// buildColumns reports whether it has built the table. probed is set if a pipeline will probe it.
func (m *materialize) buildColumns(probed bool) (built bool, err error) {
	n := m.node
	input, gathered := m.input.(*gather)
	if !probed && !gathered || n.NullAware || plan.DependenceOf(n).Volatility == expr.Volatile {
		return false, nil
	}
	table, memory, raised := pipeline.NewTable(n), &m.columns.memory, m.r.Env.Diagnostics
	fits := func() bool {
		size := table.Size()
		return size < vector.MaxSize/2 && (size <= memory.held || memory.try(m.r.Memory, size-memory.held, hashShare))
	}
	var job *pipeline.Job
	if gathered && expr.All(n.Keys, plan.RunsInWorkers) {
		job, err = input.job()
	}
	if job != nil {
		built, err = table.Fill(job, fits)
	} else if probed && err == nil {
		built, err = m.fillByRows(table, fits)
	}
	if err != nil {
		return false, err
	}
	if built {
		table.Finish(m.r.Host.Pipelines())
	}
	if !built || !fits() {
		memory.release()
		m.r.Env.Diagnostics = raised
		return false, nil
	}
	m.columns.table, m.columns.cursor = table, table.NewCursor()
	return true, nil
}

func (m *materialize) fillByRows(table *pipeline.Table, fits func() bool) (bool, error) {
	var row []value.Value
	err := eachRow(m.input, func() (err error) {
		if row, err = m.r.appendValues(row[:0], m.node.Keys); err != nil {
			return err
		}
		row = m.r.appendSlots(row, m.node.Kept)
		table.AddRow(row)
		if !fits() {
			return errTableFull
		}
		return nil
	})
	if errors.Is(err, errTableFull) {
		return false, nil
	}
	return err == nil, err
}

func (m *materialize) seekColumns() (err error) {
	c := &m.columns
	if c.cursor.IsEmpty() {
		return nil
	}
	if c.row, err = m.r.appendValues(c.row[:0], m.node.Probes); err == nil {
		c.cursor.Seek(c.row)
	}
	return err
}

// reader returns the table with a cursor of its own, for another goroutine. It must not be released.
func (c *heldColumns) reader() heldColumns {
	if c.table == nil {
		return heldColumns{}
	}
	return heldColumns{cursor: c.table.NewCursor()}
}

func (c *heldColumns) release() {
	c.memory.release()
	*c = heldColumns{}
}
