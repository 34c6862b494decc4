package program

import (
	"cmp"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// An evaluator computes expressions in one frame, which gets their conditions.
type evaluator struct {
	runner *Runner
	frame  *execute.Frame
	// owner is the call whose variables they read. For a statement of the client's it is nil, and request is set.
	owner   *activation
	request *execute.Request
	env     expr.Env
}

func (e *evaluator) attach(f *execute.Frame, params []value.Value) {
	e.frame, e.env.Params, e.env.Memory = f, params, e.runner
	f.Stmt.AttachEnv(&e.env)
}

// evaluatorFor returns the evaluator of a statement that the client sent.
func (r *Runner) evaluatorFor(request *execute.Request) *evaluator {
	e := &evaluator{runner: r, request: request}
	e.attach(request.Frame, request.Args.Values)
	return e
}

func (e *evaluator) pieceOf(part *parse.Part, to *value.Type) *execute.Piece {
	piece := execute.Piece{Statement: part.Statement, Node: part.Node, To: to}
	if a := e.owner; a != nil {
		piece.ID, piece.Args.Values = a.code.firstID+uint64(part.Number), a.values
	} else {
		piece.Statement, piece.Args = e.request.Parsed, e.request.Args
	}
	return &piece
}

func (e *evaluator) simple(part *parse.Part, to *value.Type) *execute.Simple {
	if e.owner == nil {
		return e.frame.BindSimple(e.pieceOf(part, to))
	}
	cached := &e.owner.code.simple[part.Number]
	simple := cached.Load()
	if simple == nil || !simple.Suits(e.frame.Stmt) {
		simple = e.frame.BindSimple(e.pieceOf(part, to))
		cached.Store(simple)
	}
	return simple
}

// compute returns the value of an expression, and its type. to is as in [execute.Piece], and fixed for a part.
func (e *evaluator) compute(part *parse.Part, to *value.Type) (value.Value, *value.Type, error) {
	simple := e.simple(part, to)
	if simple.Expr == nil {
		return e.computeAside(part, to)
	}
	if simple.Varies {
		e.frame.Stmt.Programs.ReadClock()
	}
	v, err := simple.Expr.Eval(&e.env)
	e.env.Scratch.Clear()
	return v, simple.Expr.Type(), err
}

func (e *evaluator) computeAside(part *parse.Part, to *value.Type) (v value.Value, t *value.Type, err error) {
	err = e.frame.Aside(func(f *execute.Frame) error {
		x, err := f.Plan(e.pieceOf(part, to))
		if err != nil {
			return err
		}
		defer f.Stmt.Conn.SetFoundRows(f.Stmt.Conn.FoundRows())
		var result execute.Collector
		if err := x.RunQuery(e.env.Params, &result, 1); err != nil {
			return err
		}
		v, t = result.Rows[0][0], x.Query.Outputs[0].Type()
		return f.Stmt.Eval.Escalated()
	})
	return v, t, err
}

// computeStrictly is compute for a value that a variable gets: in strict mode, bad data is an error.
func (e *evaluator) computeStrictly(part *parse.Part, to *value.Type) (value.Value, *value.Type, error) {
	eval := &e.frame.Stmt.Eval
	eval.Strict = eval.Mode.Has(value.ModeStrict)
	v, t, err := e.compute(part, to)
	eval.Strict = false
	if err == nil {
		err = eval.Escalated()
	}
	return v, t, err
}

// fit converts v to the type of a variable, as a column of that name would take it.
func fit(eval *value.Context, v value.Value, from, to *value.Type, name string) (value.Value, error) {
	wasStrict := eval.Strict
	eval.Strict = eval.Mode.Has(value.ModeStrict) && !eval.Ignore
	v, err := eval.Store(v, from, to, name, 1)
	eval.Strict = wasStrict
	if err != nil {
		return value.Null, err
	}
	return v, eval.Escalated()
}

// store gives a value to a variable of the owner's, or to a user variable, as a statement does.
func (e *evaluator) store(s *session.Statement, target parse.Target, v value.Value, from *value.Type) error {
	if target.Local == nil {
		return s.Conn.SetUserVariable(target.User, v, from)
	}
	return e.owner.assign(s, target.Local, v, from)
}

// assign converts a value for a variable, and sets that, even to a value that strict mode refuses as cut.
func (a *activation) assign(s *session.Statement, to *parse.Variable, v value.Value, from *value.Type) error {
	if to.Type == nil {
		return sqlerr.UnknownColumn.New(to.Name, to.Row)
	}
	v, err := fit(&s.Eval, v, from, to.Type, to.Name)
	return cmp.Or(a.set(to, v), err)
}

// set gives a variable a value of its own type.
func (a *activation) set(to *parse.Variable, v value.Value) error {
	slot := &a.values[to.Slot]
	if growth := len(v.Str()) - len(slot.Str()); growth != 0 {
		if err := a.charge(growth); err != nil {
			return err
		}
	}
	*slot = v
	return nil
}

// setOrClear computes a variable, which becomes NULL if that fails, as in MySQL.
func (a *activation) setOrClear(to *parse.Variable, part *parse.Part) error {
	v, from, err := a.computeStrictly(part, to.Type)
	if err == nil {
		err = a.assign(a.frame.Stmt, to, v, from)
	}
	if err != nil && to.Row == "" {
		return cmp.Or(a.set(to, value.Null), err)
	}
	return err
}

// charge counts n more bytes, or fewer if n is negative.
func (a *activation) charge(n int) error {
	if n > 0 {
		if err := a.runner.checkRoom(n); err != nil {
			return err
		}
	}
	a.held += n
	a.runner.held += n
	return nil
}
