package execute

import (
	"cmp"
	"math"
	"time"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/dml"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errUnsafeUpdate = sqlerr.Define(1175, "HY000",
	"You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column.")

var errBigSelect = sqlerr.Define(1104, "42000", "The SELECT would examine more than MAX_JOIN_SIZE rows; "+
	"check your WHERE and use SET SQL_BIG_SELECTS=1 or SET MAX_JOIN_SIZE=# if the SELECT is okay")

// maxRowBytes bounds the strings of one row of a result, each of which may be as large as a packet.
const maxRowBytes = 256 << 20

var errRowTooLarge = sqlerr.Define(3170, "HY000", "Memory capacity of %d bytes for one row exceeded.")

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

// An Executable is a compiled statement with the operators that one frame runs it by.
type Executable struct {
	*compiled
	frame   *Frame
	Runtime *query.Runtime
	// Either change or Query is set. The operators are built on the first run.
	change dml.Statement
	Query  *plan.Query
	root   query.Operator
	// StrictOutputs makes bad data in the select list an error in strict mode, as it is for a value being stored.
	StrictOutputs bool
	memo          usage.Memo

	// The rest belongs to the running execution.
	params       []value.Value
	sink         Sink
	limit, found uint64
	row          []value.Value
	// spool, unless nil, holds the rows back, because the statement may be run again.
	spool *query.Spool
}

func newExecutable(f *Frame, statement *compiled) *Executable {
	x := &Executable{compiled: statement, frame: f, Runtime: query.NewRuntime(statement.Plan)}
	x.Query, _ = statement.Plan.Statement.(*plan.Query)
	return x
}

// Execute runs an admitted statement for the client.
func (x *Executable) Execute(params []value.Value, out Sink) (value.Result, error) {
	s := x.frame.Stmt
	s.ShowPlan(x.Plan)
	if x.Query == nil {
		return x.RunChange(params)
	}
	if !s.Vars.BigSelects && x.Plan.ScannedRows() > float64(s.Vars.Named("max_join_size").Uint()) {
		return value.Result{}, errBigSelect.New()
	}
	defer x.LimitTime()()
	limit := s.Vars.SelectLimit
	if x.Query.Limited {
		limit = NoLimit
	}
	s.BeginRows()
	err := x.RunQuery(params, out, limit)
	s.Meter.Add(usage.RowsSent, x.found)
	return value.Result{}, err
}

// NoLimit asks for all of a query's rows.
const NoLimit = ^uint64(0)

// LimitTime holds a query of the client's to its hint or to max_execution_time, until stop is called.
func (x *Executable) LimitTime() (stop func()) {
	s := x.frame.Stmt
	if limit := cmp.Or(x.timeLimit, s.Vars.MaxExecutionTime); limit > 0 {
		return s.LimitTime(limit)
	}
	return func() {}
}

// RunChange runs an INSERT, UPDATE or DELETE.
func (x *Executable) RunChange(params []value.Value) (value.Result, error) {
	s := x.frame.Stmt
	_, inserts := x.Plan.Statement.(*plan.Insert)
	if s.Vars.SafeUpdates && !inserts && !x.Plan.IsBounded() {
		return value.Result{}, errUnsafeUpdate.New()
	}
	if x.change == nil {
		x.change = dml.Build(s, x.Runtime, x.Plan.Statement)
	}
	x.params = params
	s.RaiseWarnings(x.Plan)
	return s.Run(x)
}

// RunQuery gives sink the first rows of a query, up to limit.
func (x *Executable) RunQuery(params []value.Value, sink Sink, limit uint64) (err error) {
	s := x.frame.Stmt
	if x.root == nil {
		x.root, x.row = x.Runtime.Build(x.Query.Root), make([]value.Value, len(x.Query.Outputs))
	}
	x.params, x.sink, x.limit, x.found = params, sink, limit, 0
	s.RaiseWarnings(x.Plan)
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
		err = sink.Columns(x.Query.Columns)
	}
	if err == nil {
		err = spool.Each(sink.Row)
	}
	return err
}

// Run implements session.Work.
func (x *Executable) Run(t txn.Txn) (value.Result, error) {
	s := x.frame.Stmt
	s.Attach(x.Runtime, t, x.params)
	defer x.finish()
	if x.Query == nil {
		return x.change.Run()
	}
	x.Runtime.FoundRows = 0
	if x.spool != nil {
		x.spool.Reset()
	} else if x.footprint.Locks && t != nil && t.IsRemote() {
		x.spool = x.Runtime.NewSpool()
	}
	defer x.root.Close()
	found, err := x.stream()
	x.found = found
	if err == nil {
		s.Conn.SetFoundRows(max(found, x.Runtime.FoundRows))
	}
	return value.Result{}, err
}

// finish lets go of the last row, since a connection caches many executables and a row may be large.
func (x *Executable) finish() {
	x.Runtime.Finish()
	clear(x.Runtime.Env.Slots)
	clear(x.row)
}

// stream starts the result set only once it has a row, so that most errors come before it.
func (x *Executable) stream() (found uint64, err error) {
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
			if err := x.sink.Columns(x.Query.Columns); err != nil {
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

func (x *Executable) nextRow() (bool, error) {
	if more, err := x.root.Next(); !more || err != nil {
		return false, err
	}
	if x.StrictOutputs {
		eval := &x.frame.Stmt.Eval
		eval.Strict = eval.Mode.Has(value.ModeStrict)
		defer func() { eval.Strict = false }()
	}
	size := 0
	for i, output := range x.Query.Outputs {
		var err error
		if x.row[i], err = output.Eval(&x.Runtime.Env); err != nil {
			return false, err
		}
		size += len(x.row[i].Str())
		if size > maxRowBytes {
			return false, errRowTooLarge.New(maxRowBytes)
		}
	}
	return true, nil
}

func (x *Executable) emit() error {
	if x.spool != nil {
		return x.spool.Add(x.row)
	}
	if err := x.frame.Stmt.WaitDurable(); err != nil {
		return err
	}
	return x.sink.Row(x.row)
}
