package execute

import (
	"encoding/binary"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// innerFor returns the next frame, which is that of s.
func (f *Frame) innerFor(s *session.Statement) *Frame {
	if f.inner == nil {
		f.inner = f.shared.NewFrame(s)
	}
	return f.inner
}

// Find returns the frame of a running statement, which is f or one inside it.
func (f *Frame) Find(s *session.Statement) *Frame {
	for f.Stmt != s {
		f = f.inner
	}
	return f
}

// Enter is [session.Programs.Enter].
func (f *Frame) Enter(p *catalog.Program, mode value.Mode, run func(body *Frame) error) error {
	return f.Stmt.Programs.Enter(p, mode, func(s *session.Statement) error { return run(f.innerFor(s)) })
}

// Step is [session.Programs.Step].
func (f *Frame) Step(run func(*Frame) (value.Result, error)) error {
	return f.Stmt.Programs.Step(func(s *session.Statement) (value.Result, error) { return run(f.innerFor(s)) })
}

// Aside is [session.Programs.Aside].
func (f *Frame) Aside(run func(*Frame) error) error {
	return f.Stmt.Programs.Aside(func(s *session.Statement) error { return run(f.innerFor(s)) })
}

// ParseBody parses a stored program for s.
func ParseBody(s *session.Statement, p *catalog.Program, mode value.Mode) (*parse.Body, error) {
	parser := parsers.Get().(*parse.Parser)
	parser.FoldNames = s.Vars.LowerCaseNames
	body, err := parser.ParseBody(s, p.Kind, p.Firing, p.ParameterText, string(p.Body), mode)
	parsers.Put(parser)
	return body, err
}

// A Piece is a statement, a query or an expression of a stored program, or an expression of the client's CALL.
type Piece struct {
	// ID is that of no other piece. If it is zero, the plan is not cached.
	ID        uint64
	Statement *parse.Statement
	Node      ast.Node
	Args      Arguments
	// To, unless nil, is the type of the variable that an expression is for.
	To *value.Type
}

// settingsOf gives a program's literals their own character set, whatever SET NAMES it has run.
func (f *Frame) settingsOf(piece *Piece) bind.Settings {
	settings := f.Stmt.PlanSettings()
	if piece.ID != 0 {
		running := f.Stmt.Programs.Running()
		settings.Client, settings.Collation = running.Client, running.Collation
	}
	return settings
}

func (f *Frame) bindPiece(env bind.Environment, piece *Piece, locks bool) (*plan.Plan, error) {
	request := f.BindRequest(piece.Statement, piece.Node, piece.Args)
	request.Settings, request.ListsVariables = f.settingsOf(piece), true
	if _, scalar := piece.Node.(ast.ExprNode); scalar {
		return bind.Scalar(env, request, piece.To, locks)
	}
	return bind.Statement(env, request)
}

// DescribePart binds a part of a program of the given database, with no locks. It returns nil if that has no plan.
func (f *Frame) DescribePart(database string, part *parse.Part) (p *plan.Plan) {
	request := f.BindRequest(part.Statement, part.Node, Arguments{})
	request.Settings.Database = database
	if _, scalar := part.Node.(ast.ExprNode); scalar {
		p, _ = bind.Scalar(f.Stmt.Describer(), request, nil, false)
	} else if f.IsPlanned(part.Node) {
		p, _ = bind.Statement(f.Stmt.Describer(), request)
	}
	return p
}

// pieceMark begins the keys of pieces. No statement's text can.
const pieceMark = 0

// Plan finds or makes the plan of a piece. That of an expression is a query of one value.
func (f *Frame) Plan(piece *Piece) (*Executable, error) {
	locks := f.Stmt.Programs.LocksSources()
	var key []byte
	if piece.ID != 0 {
		// The text only gives the key the size by which the caches reckon.
		key = binary.LittleEndian.AppendUint64(append(f.key[:0], pieceMark, byte(value.Bool(locks).Int())), piece.ID)
		settings := f.settingsOf(piece)
		key = appendContext(append(key, piece.Statement.Text...), &settings, &piece.Args)
		if len(key) <= keptBufferBytes {
			f.key = key
		}
		x, vacant, err := f.cachedFor(key, piece.Args.Values)
		if x != nil || err != nil {
			return x, err
		}
		key = vacant
	}
	p, err := f.bindPiece(f.Stmt.Environment(), piece, locks)
	if err != nil {
		return nil, err
	}
	x, err := f.Ready(p)
	if err == nil && key != nil {
		f.remember(key, x)
	}
	return x, err
}

// variablesSuit reports whether user variables have the types that a plan was bound for.
func variablesSuit(s *session.Statement, variables []plan.Variable) bool {
	return !slices.ContainsFunc(variables, func(v plan.Variable) bool {
		_, t := s.Conn.UserVariable(v.Name)
		return !v.Suits(t)
	})
}

// A Simple is an expression that needs no statement around it, since it uses no table and no stored function.
// It is immutable.
type Simple struct {
	// Expr is nil for an expression that is not simple.
	Expr expr.Expr
	// Varies is set if its value depends on more than its parameters, and so perhaps on the time.
	Varies bool

	mode      value.Mode
	precision int
	variables []plan.Variable
}

// BindSimple binds an expression. One that has an error or a warning is not simple, and gets it from Plan.
func (f *Frame) BindSimple(piece *Piece) *Simple {
	s := f.Stmt
	p, err := f.bindPiece(s.Describer(), piece, false)
	if err != nil || len(p.Warnings) > 0 || p.SingleUse {
		return &Simple{}
	}
	e := p.Statement.(*plan.Query).Outputs[0]
	if plan.HasSubquery(e) {
		return &Simple{}
	}
	return &Simple{
		Expr: e, Varies: expr.VolatilityOf(e) != expr.Immutable,
		mode: s.Vars.Mode, precision: s.Vars.DivPrecisionIncrement, variables: p.Variables,
	}
}

// Suits reports whether BindSimple would give s the same.
func (x *Simple) Suits(s *session.Statement) bool {
	return x.Expr == nil || x.mode == s.Vars.Mode && x.precision == s.Vars.DivPrecisionIncrement &&
		(x.variables == nil || variablesSuit(s, x.variables))
}

// BeginResults implements wire.Output.
func (Discard) BeginResults() bool { return true }

// EndResult implements wire.Output.
func (Discard) EndResult() error { return nil }

// OutParameters implements wire.Output.
func (Discard) OutParameters([]int, []value.ResultColumn, []value.Value) error { return nil }
