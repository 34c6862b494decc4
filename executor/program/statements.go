package program

import (
	"slices"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errTooManyRows  = sqlerr.Define(1172, "42000", "Result consisted of more than one row")
	errCursorOpen   = sqlerr.Define(1325, "24000", "Cursor is already open")
	errCursorClosed = sqlerr.Define(1326, "24000", "Cursor is not open")
	errFetchCount   = sqlerr.Define(1328, "HY000", "Incorrect number of FETCH variables")
	errNoData       = sqlerr.Define(1329, "02000", "No data - zero rows fetched, selected, or processed")
)

// runStatement runs one that the client could have sent. sql_select_limit and max_execution_time do not apply.
func (a *activation) runStatement(f *execute.Frame, part *parse.Part) (value.Result, error) {
	if !f.IsPlanned(part.Node) {
		args := execute.Arguments{Values: a.values}
		return a.runner.host.Dispatch(&execute.Request{Frame: f, Parsed: part.Statement, Args: args, Out: a.out})
	}
	x, err := f.Plan(a.pieceOf(part, nil))
	switch {
	case err != nil:
		return value.Result{}, err
	case x.Query == nil:
		return x.RunChange(a.values)
	}
	f.Stmt.BeginRows()
	return value.Result{}, x.RunQuery(a.values, a.out, execute.NoLimit)
}

func (a *activation) selectInto(f *execute.Frame, n *parse.Into) (none value.Result, err error) {
	x, err := f.Plan(a.pieceOf(n.Query, nil))
	if err != nil {
		return none, err
	}
	if len(x.Query.Columns) != len(n.Targets) {
		return none, sqlerr.ColumnCountsDiffer.New()
	}
	x.StrictOutputs = !slices.ContainsFunc(n.Targets, func(t parse.Target) bool { return t.Local == nil })
	var result execute.Collector
	if err := x.RunQuery(a.values, &result, 2); err != nil {
		return none, err
	}
	if err := f.Stmt.Eval.Escalated(); err != nil {
		return none, err
	}
	if len(result.Rows) == 0 {
		f.Stmt.Warn(errNoData.New())
		return none, nil
	}
	if err := a.storeRow(f, n.Targets, result.Described, result.Rows[0]); err != nil {
		return none, err
	}
	if len(result.Rows) > 1 {
		return none, errTooManyRows.New()
	}
	return value.Result{AffectedRows: 1}, nil
}

func (a *activation) storeRow(
	f *execute.Frame, targets []parse.Target, columns []value.ResultColumn, row []value.Value,
) error {
	for i, target := range targets {
		if err := a.store(f.Stmt, target, row[i], columns[i].Type); err != nil {
			return err
		}
	}
	return nil
}

// A cursor holds the whole result of its query, as MySQL's does, so later statements and commits do not disturb it.
// It is the execute.Sink of that query.
type cursor struct {
	columns []value.ResultColumn
	spool   *query.Spool
	reader  query.SpoolReader
	// held is what it has been charged.
	held int
}

func (c *cursor) Columns(columns []value.ResultColumn) error {
	c.columns = columns
	c.spool.Reset()
	return nil
}

func (c *cursor) Row(row []value.Value) error {
	for i, v := range row {
		row[i] = v.Rounded()
	}
	return c.spool.Add(row)
}

func (a *activation) runCursorStep(n *parse.CursorStep, in *parse.Block) (err error) {
	a.begin()
	switch c := a.cursors[n.Cursor.Slot]; {
	case n.Verb == "OPEN" && c != nil:
		err = errCursorOpen.New()
	case n.Verb == "OPEN":
		err = a.openCursor(n.Cursor)
	case c == nil:
		err = errCursorClosed.New()
	case n.Verb == "FETCH":
		err = a.fetch(c, n.Targets)
	default:
		a.closeCursor(n.Cursor.Slot)
	}
	_, err = a.end(err, in)
	return err
}

func (a *activation) openCursor(declared *parse.Cursor) error {
	c := new(cursor)
	err := a.frame.Aside(func(f *execute.Frame) error {
		x, err := f.Plan(a.pieceOf(declared.Query, nil))
		if err != nil {
			return err
		}
		c.spool, a.cursors[declared.Slot] = x.Runtime.NewSpool(), c
		return x.RunQuery(a.values, c, execute.NoLimit)
	})
	if err == nil {
		err = a.charge(c.spool.Held())
	}
	if err == nil {
		c.held = c.spool.Held()
		c.reader, err = c.spool.Reader()
	}
	if err != nil {
		a.closeCursor(declared.Slot)
	}
	return err
}

func (a *activation) fetch(c *cursor, targets []parse.Target) error {
	if len(targets) != len(c.columns) {
		return errFetchCount.New()
	}
	row, err := c.reader.Next()
	switch {
	case err != nil:
		return err
	case row == nil:
		return errNoData.New()
	}
	return a.storeRow(a.frame, targets, c.columns, row)
}

// closeCursor does nothing to one that is not open.
func (a *activation) closeCursor(slot int) {
	if c := a.cursors[slot]; c != nil {
		c.spool.Reset()
		a.held -= c.held
		a.runner.held -= c.held
		a.cursors[slot] = nil
	}
}
