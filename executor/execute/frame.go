// Package execute takes a query, INSERT, UPDATE or DELETE from its syntax tree to its
// result: it binds it, caches the plan, builds the operators and runs them.
//
// [Plans] is shared by all connections. Operators hold the state of a run, so each [Frame]
// has its own: a statement that is entered again, from inside itself, never meets them in use.
// A [Request] is what the handler of any statement is given.
//
// The package is internal to Percolite and makes no promise to other programs.
package execute

import (
	"sync"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

// A Frame is a session's frame, with the operators and buffers that its statements reuse.
type Frame struct {
	Stmt *session.Statement

	shared *Plans
	local  localPlans
	inner  *Frame

	key     []byte
	shape   parse.Shape
	classes []value.Class // of the shape's literals
	params  Arguments
}

// NewFrame returns a frame with nothing built on it. Release must end its use.
func (p *Plans) NewFrame(s *session.Statement) *Frame {
	return &Frame{Stmt: s, shared: p, local: localPlans{memory: p.budget.Open(budget.PlanCaches)}}
}

// Release gives back the memory that is reserved for the frame's operators.
func (f *Frame) Release() {
	for ; f != nil; f = f.inner {
		f.local.memory.Shrink(0)
	}
}

// Nest runs a statement inside the one that f is running; see [session.Statement.Nest].
func (f *Frame) Nest(run func(inner *Frame) error) error {
	return f.Stmt.Nest(func(s *session.Statement) error { return run(f.innerFor(s)) })
}

// IsPlanned reports whether Compile takes a statement.
func (f *Frame) IsPlanned(node ast.Node) bool { return f.shared.IsPlanned(node) }

// BindRequest describes node, which is stmt or a part of it, to the binder.
func (f *Frame) BindRequest(stmt *parse.Statement, node ast.Node, args Arguments) bind.Request {
	f.Stmt.Params = args.Values
	return bind.Request{Statement: stmt, Node: node, Params: args.parameters(), Settings: f.Stmt.PlanSettings()}
}

// Ready admits and optimizes a plan that has just been bound.
func (f *Frame) Ready(p *plan.Plan) (*Executable, error) {
	footprint, err := f.Stmt.Ready(p)
	if err != nil {
		return nil, err
	}
	return newExecutable(f, newCompiled(f.Stmt, p, footprint)), nil
}

// Compile binds node, which is stmt or a part of it, and makes it ready to run.
func (f *Frame) Compile(stmt *parse.Statement, node ast.Node, args Arguments) (*Executable, error) {
	p, err := bind.Statement(f.Stmt.Environment(), f.BindRequest(stmt, node, args))
	if err != nil {
		return nil, err
	}
	return f.readyStatement(p, node)
}

// readyStatement is Ready for the plan of a whole statement, whose hints it applies.
func (f *Frame) readyStatement(p *plan.Plan, node ast.Node) (*Executable, error) {
	x, err := f.Ready(p)
	if err == nil {
		x.timeLimit = hintedTimeLimit(node)
	}
	return x, err
}

// parsers are costly to make and large to keep, so idle connections hold none.
var parsers = sync.Pool{New: func() any { return parse.New() }}

// Parse parses one statement for s, which waits if the tree is large and memory is short.
func Parse(s *session.Statement, mode value.Mode, sql string) (*parse.Statement, error) {
	parser := parsers.Get().(*parse.Parser)
	parser.FoldNames = s.Vars.LowerCaseNames
	stmt, err := parser.ParseThrough(s, sql, mode)
	parsers.Put(parser)
	return stmt, err
}
