package pipeline

import (
	"context"
	"slices"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// A Job is one opening of a Gather.
type Job struct {
	Engine *Engine
	Node   *plan.Gather
	// Env is the statement's, and is used only on the connection's goroutine.
	Env *expr.Env
	// Ranges are what the scan reads, and Bounds the sorted keys at which they may be cut.
	Ranges []colcache.Range
	Bounds [][]byte
	// Tables has those of Node.Held that fit in memory. The row operators probe the others.
	Tables map[*plan.Materialize]*Table
	Host   Host
}

// A Host is what a job asks of the statement.
type Host interface {
	// TryBuffers charges n bytes to the statement, if there is room. ReleaseBuffers gives them back.
	TryBuffers(n int64) bool
	ReleaseBuffers(n int64)
	// Read runs read in a transaction of its own, on the statement's snapshot. Any goroutine may call it.
	Read(ctx context.Context, read func(txn.Txn) error) error
	// Count adds to the searches and the entries of a scan. Any goroutine may call it.
	Count(n *plan.Scan, seeks, entries int)
	// NewRowEngine makes the row operators of one worker. Any goroutine may call it.
	NewRowEngine(env expr.Env, t txn.Txn) RowEngine
}

// A RowEngine does for a worker what is not done in batches.
type RowEngine interface {
	// Environment returns the one in which its operators pass rows.
	Environment() *expr.Env
	// Conditions returns those of a filter as it is best to evaluate them.
	Conditions([]expr.Expr) []expr.Expr
	// Scan reads the rows of a range of the job's scan that meet conditions.
	Scan(keys colcache.Range, conditions []expr.Expr) Operator
	// Join joins the rows of left, which stands for n.Left.
	Join(n *plan.Join, left Operator) Operator
	// Finish counts what its operators have read.
	Finish()
}

// An Operator yields rows by setting slots.
type Operator interface {
	Open() error
	Next() (bool, error)
	Close()
}

// An output is what the workers compute from the rows of a job.
type output struct {
	columns []expr.Expr
	// grouping and top may be nil.
	grouping *grouping
	top      *Top
}

func columnsOf(slots []int) []expr.Expr {
	columns := make([]expr.Expr, len(slots))
	for i, slot := range slots {
		columns[i] = &expr.Column{Slot: slot}
	}
	return columns
}

// A program is a job as its workers run it. Parameters stand for what only the connection can compute.
type program struct {
	output
	params []value.Value
	// conditions are those on the scan itself, and steps what follows them, in order.
	conditions []expr.Expr
	steps      []step
}

// A step is a projection, a join or a filter.
type step struct {
	// exprs are projected into slots, or probe table.
	exprs []expr.Expr
	slots []int
	join  *plan.Join
	table *Table
	// lookup is set for an index join that can search columns.
	lookup *lookup
	// conditions are a filter's, or those that a pair of rows from a probe must meet.
	conditions []expr.Expr
}

// A compiler makes a program.
type compiler struct {
	program
	env *expr.Env
	// failed is set if something could not be computed ahead. By rows, it may never be needed.
	failed bool
}

func (j *Job) compile(out output) (*program, bool) {
	c := &compiler{program: program{output: out, params: slices.Clone(j.Env.Params)}, env: j.Env}
	for n := j.Node.Input; n != j.Node.Scan; n = *n.Inputs()[0] {
		switch n := n.(type) {
		case *plan.Project:
			c.steps = append(c.steps, step{exprs: c.fix(n.Exprs...), slots: n.Slots})
		case *plan.Join:
			c.steps = append(c.steps, j.joinStep(n))
		case *plan.Filter:
			if n.Input == j.Node.Scan {
				c.conditions = c.fix(n.Conditions...)
			} else {
				c.steps = append(c.steps, step{conditions: c.fix(n.Conditions...)})
			}
		}
	}
	slices.Reverse(c.steps)
	c.columns = c.fix(out.columns...)
	return &c.program, !c.failed
}

func (j *Job) joinStep(n *plan.Join) step {
	right, conditions := n.Right, []expr.Expr(nil)
	for filter, ok := right.(*plan.Filter); ok; filter, ok = right.(*plan.Filter) {
		right, conditions = filter.Input, slices.Concat(filter.Conditions, conditions)
	}
	if held, ok := right.(*plan.Materialize); ok && j.Tables[held] != nil {
		return step{join: n, table: j.Tables[held], exprs: held.Probes, slots: held.Kept, conditions: conditions}
	}
	s := step{join: n}
	switch right := right.(type) {
	case *plan.Materialize:
		s.slots = right.Kept
	case *plan.Scan:
		s.slots = slotsOf(right)
	case *plan.Partitioned:
		s.slots = slotsOf(right.Scan())
	}
	if at := slices.IndexFunc(j.Node.Lookups, func(l *plan.ColumnLookup) bool { return l.Join == n }); at >= 0 {
		s.lookup = &lookup{node: j.Node.Lookups[at], account: j.Engine.budget.Open(budget.ScanBuffers)}
		s.exprs, s.conditions = s.lookup.node.Probes, s.lookup.node.Conditions
	}
	return s
}

func slotsOf(n *plan.Scan) []int {
	slots := make([]int, len(n.Columns))
	for i, column := range n.Columns {
		slots[i] = n.Base + column
	}
	return slots
}

// fix computes the parts of exprs that workers cannot.
func (c *compiler) fix(exprs ...expr.Expr) []expr.Expr {
	fixed := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		fixed[i] = plan.ReplaceStatementValues(e, func(part expr.Expr) expr.Expr {
			v, err := part.Eval(c.env)
			c.params, c.failed = append(c.params, v), c.failed || err != nil
			return &expr.Param{Index: len(c.params) - 1, Typ: part.Type()}
		})
	}
	return fixed
}
