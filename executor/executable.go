package executor

import (
	"cmp"
	"math"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/dml"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

var errUnsafeUpdate = sqlerr.Define(1175, "HY000",
	"You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column.")

var errBigSelect = sqlerr.Define(1104, "42000", "The SELECT would examine more than MAX_JOIN_SIZE rows; "+
	"check your WHERE and use SET SQL_BIG_SELECTS=1 or SET MAX_JOIN_SIZE=# if the SELECT is okay")

// maxRowBytes bounds the strings of one row of a result, each of which may be as large as a packet.
const maxRowBytes = 256 << 20

var errRowTooLarge = sqlerr.Define(3170, "HY000", "Memory capacity of %d bytes for one row exceeded.")

// hasPlan reports whether a statement is one that package plan binds.
func hasPlan(node ast.Node) bool {
	switch node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt, *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt:
		return true
	}
	return false
}

func (c *connection) bindRequest(stmt *parse.Statement, node ast.Node, args arguments) plan.Request {
	c.session.BoundParams = args.values
	return plan.Request{Statement: stmt, Node: node, Params: args.parameters(), Settings: c.session.PlanSettings()}
}

func (c *connection) ready(p *plan.Plan) (*executable, error) {
	footprint, err := c.session.Ready(p)
	if err != nil {
		return nil, err
	}
	return newExecutable(c, newCompiled(c.session, p, footprint)), nil
}

func (c *connection) compile(stmt *parse.Statement, node ast.Node, args arguments) (*executable, error) {
	p, err := plan.Bind(c.session, c.bindRequest(stmt, node, args))
	if err != nil {
		return nil, err
	}
	return c.readyStatement(p, node)
}

// readyStatement is ready for the plan of a whole statement, whose hints it applies.
func (c *connection) readyStatement(p *plan.Plan, node ast.Node) (*executable, error) {
	x, err := c.ready(p)
	if err == nil {
		x.timeLimit = hintedTimeLimit(node)
	}
	return x, err
}

// hintedTimeLimit reads MAX_EXECUTION_TIME from the first SELECT of a query.
func hintedTimeLimit(node ast.Node) time.Duration {
	switch n := node.(type) {
	case *ast.SetOprStmt:
		return hintedTimeLimit(n.SelectList)
	case *ast.SetOprSelectList:
		return hintedTimeLimit(n.Selects[0])
	case *ast.SelectStmt:
		for _, hint := range n.TableHints {
			if milliseconds, ok := hint.HintData.(uint64); ok && hint.HintName.L == "max_execution_time" {
				return time.Duration(min(milliseconds, math.MaxUint32)) * time.Millisecond
			}
		}
	}
	return 0
}

// An executable is a compiled statement with the operators that one connection runs it by.
type executable struct {
	*compiled
	conn    *connection
	runtime *query.Runtime
	// Either change or query is set. The operators are built on the first run.
	change dml.Statement
	query  *plan.Query
	root   query.Operator

	// The rest belongs to the running execution.
	params []value.Value
	sink   rowSink
	limit  uint64
	row    []value.Value
	// spool, unless nil, holds the rows back, because the statement may be run again.
	spool *query.Spool
}

func newExecutable(c *connection, statement *compiled) *executable {
	x := &executable{compiled: statement, conn: c, runtime: query.NewRuntime(statement.plan)}
	x.query, _ = statement.plan.Statement.(*plan.Query)
	return x
}

// execute runs an admitted statement for the client.
func (x *executable) execute(params []value.Value, out wire.Output) (wire.Result, error) {
	s := x.conn.session
	if x.query == nil {
		return x.executeChange(params)
	}
	if !s.Vars.BigSelects && x.plan.ScannedRows() > float64(s.Vars.Named("max_join_size").Uint()) {
		return wire.Result{}, errBigSelect.New()
	}
	defer x.limitTime()()
	limit := s.Vars.SelectLimit
	if x.query.Limited {
		limit = noLimit
	}
	x.conn.sentRows = true
	return wire.Result{}, x.executeQuery(params, out, limit)
}

const noLimit = ^uint64(0)

// limitTime holds a query of the client's to its hint or to max_execution_time, until stop is called.
func (x *executable) limitTime() (stop func()) {
	s := x.conn.session
	if limit := cmp.Or(x.timeLimit, s.Vars.MaxExecutionTime); limit > 0 {
		return s.LimitTime(limit)
	}
	return func() {}
}

func (x *executable) executeChange(params []value.Value) (wire.Result, error) {
	s := x.conn.session
	if _, inserts := x.plan.Statement.(*plan.Insert); s.Vars.SafeUpdates && !inserts && !x.plan.IsBounded() {
		return wire.Result{}, errUnsafeUpdate.New()
	}
	if x.change == nil {
		x.change = dml.Build(s, x.runtime, x.plan.Statement)
	}
	x.params = params
	x.raiseWarnings()
	return s.Run(x)
}

func (x *executable) executeQuery(params []value.Value, sink rowSink, limit uint64) (err error) {
	s := x.conn.session
	if x.root == nil {
		x.root, x.row = x.runtime.Build(x.query.Root), make([]value.Value, len(x.query.Outputs))
	}
	x.params, x.sink, x.limit = params, sink, limit
	x.raiseWarnings()
	if x.footprint.Stored {
		_, err = s.Run(x)
	} else {
		_, err = x.Run(nil)
	}
	spool := x.spool
	if spool == nil {
		return err
	}
	x.spool = nil
	defer spool.Reset()
	if err == nil {
		err = sink.Columns(x.query.Columns)
	}
	if err == nil {
		err = spool.Each(sink.Row)
	}
	return err
}

func (x *executable) raiseWarnings() {
	for _, warning := range x.plan.Warnings {
		x.conn.session.Context.Warn(sqlerr.From(warning))
	}
}

// Run implements session.Work.
func (x *executable) Run(t txn.Txn) (wire.Result, error) {
	s := x.conn.session
	s.Attach(x.runtime, t, x.params)
	defer x.finish()
	if x.query == nil {
		return x.change.Run()
	}
	x.runtime.FoundRows = 0
	if x.spool != nil {
		x.spool.Reset()
	} else if x.footprint.Locks && t != nil && t.IsRemote() {
		x.spool = x.runtime.NewSpool()
	}
	defer x.root.Close()
	found, err := x.stream()
	if err == nil {
		s.SetFoundRows(max(found, x.runtime.FoundRows))
	}
	return wire.Result{}, err
}

// finish lets go of the last row, since a connection caches many executables and a row may be large.
func (x *executable) finish() {
	x.runtime.Finish()
	clear(x.runtime.Env.Slots)
	clear(x.row)
}

// stream starts the result set only once it has a row, so that most errors come before it.
func (x *executable) stream() (found uint64, err error) {
	if err := x.root.Open(); err != nil {
		return 0, err
	}
	for ; ; found++ {
		more := found < x.limit
		if more {
			if more, err = x.nextRow(); err != nil {
				return 0, err
			}
		}
		if found == 0 && x.spool == nil {
			if err := x.sink.Columns(x.query.Columns); err != nil {
				return 0, err
			}
		}
		if !more {
			return found, nil
		}
		if err := x.emit(); err != nil {
			return 0, err
		}
	}
}

func (x *executable) nextRow() (bool, error) {
	if more, err := x.root.Next(); !more || err != nil {
		return false, err
	}
	size := 0
	for i, output := range x.query.Outputs {
		var err error
		if x.row[i], err = output.Eval(&x.runtime.Env); err != nil {
			return false, err
		}
		if size += len(x.row[i].Str()); size > maxRowBytes {
			return false, errRowTooLarge.New(maxRowBytes)
		}
	}
	return true, nil
}

func (x *executable) emit() error {
	if x.spool != nil {
		return x.spool.Add(x.row)
	}
	if err := x.conn.session.Settle(); err != nil {
		return err
	}
	return x.sink.Row(x.row)
}
