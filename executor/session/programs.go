package session

import (
	"errors"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// An Interpreter runs the functions and triggers of one connection, inside the statement that calls for them.
type Interpreter interface {
	CallFunction(caller *Statement, f *plan.Function, args []value.Value) (value.Value, error)
	// Fire runs a trigger of t for one row. old and row are nil where it has none, and it may change row.
	Fire(caller *Statement, t *catalog.Table, trigger *catalog.Program, old, row []value.Value) error
	// Reach returns the tables of the functions and triggers that p may run, and of all that those may run.
	Reach(caller *Statement, p *plan.Plan) []plan.Use
}

// SetInterpreter must precede the session's first statement.
func (s *Session) SetInterpreter(interpreter Interpreter) { s.interpreter = interpreter }

// CallFunction implements plan.Caller.
func (c Connection) CallFunction(f *plan.Function, args []value.Value) (value.Value, error) {
	return c.s.session.interpreter.CallFunction(c.s, f, args)
}

// Programs is what stored programs need of a frame.
//
// A program's body has a frame, in which only its simple expressions are computed. Each of its statements
// has the next. Those of a procedure or an event stand alone, and begin and end transactions as the client's
// do. A function or a trigger is sealed in the statement that calls for it, as by [Statement.Nest], and
// so is all that it calls.
type Programs struct{ s *Statement }

// Fire runs a trigger inside the statement.
func (p Programs) Fire(t *catalog.Table, trigger *catalog.Program, old, row []value.Value) error {
	return p.s.session.interpreter.Fire(p.s, t, trigger, old, row)
}

// Reach is that of [Interpreter].
func (p Programs) Reach(of *plan.Plan) []plan.Use { return p.s.session.interpreter.Reach(p.s, of) }

// Running returns the innermost program that the statement is a part of, or nil.
func (p Programs) Running() *catalog.Program { return p.s.program }

// SealedIn returns the innermost function or trigger that the statement is a part of, or nil.
func (p Programs) SealedIn() *catalog.Program {
	for s := p.s; s.program != nil; s = s.parent {
		if isSealed(s.program) {
			return s.program
		}
	}
	return nil
}

func isSealed(p *catalog.Program) bool { return p.Kind == parse.Function || p.Kind == parse.Trigger }

// LocksSources reports whether an expression's subqueries lock what they read. In MySQL
// they do, except in a function that is called for a statement which changes nothing.
func (p Programs) LocksSources() bool {
	owner := p.s.owner()
	return owner == p.s || owner.footprint != nil && owner.footprint.Writes
}

// Enter runs the body of a program in the next frame, with its database, sql_mode and character sets.
// The diagnostics area starts empty. A function or a trigger leaves it, and LAST_INSERT_ID(), as they were.
func (p Programs) Enter(program *catalog.Program, mode value.Mode, run func(body *Statement) error) error {
	s, vars, results := p.s, p.s.Vars, &p.s.session.results
	outerMode, client, connection := vars.Mode, vars.Client, vars.Connection
	vars.Mode, vars.Client, vars.Connection = mode, program.Client, program.Collation
	defer func() { vars.Mode, vars.Client, vars.Connection = outerMode, client, connection }()
	enter := func(body *Statement) error {
		body.program, body.database, body.asOf, body.keepRowCount = program, program.Database, 0, true
		body.Programs.Begin()
		results.conditions, results.conditionCount = nil, 0
		return run(body)
	}
	if !isSealed(program) {
		return s.descend(enter)
	}
	outer := *results
	defer func() {
		outer.fixedTime = results.fixedTime
		*results = outer
	}()
	return s.Nest(enter)
}

// Step runs one statement of a program in the next frame. Its conditions become the diagnostics area.
func (p Programs) Step(run func(*Statement) (value.Result, error)) error {
	return p.s.descend(func(s *Statement) error {
		s.Programs.Begin()
		s.Programs.ReadClock()
		result, err := run(s)
		err = s.conclude(err)
		_ = s.record(result, err) // the handlers need the error as it is
		return err
	})
}

// Aside is Step for a query that computes an expression of this frame, which gets its conditions.
func (p Programs) Aside(run func(*Statement) error) error {
	return p.s.descend(func(s *Statement) error {
		s.Programs.ReadClock()
		s.Eval.Strict = p.s.Eval.Strict
		err := s.conclude(run(s))
		for _, c := range s.Eval.Conditions() {
			p.s.Eval.Add(c.Level, c.Err)
		}
		return err
	})
}

// Begin starts a step that needs no frame of its own, in that of the body.
func (p Programs) Begin() {
	s := p.s
	s.Eval.Reset()
	s.Eval.Mode, s.Eval.Zone = s.Vars.Mode, s.Vars.Zone
}

// End makes the conditions of such a step the diagnostics area.
func (p Programs) End(err error) {
	if s := p.s; err != nil || s.Eval.Count() > 0 || s.session.results.conditionCount > 0 {
		_ = s.record(value.Result{}, err) // as in Step
	}
}

// ReadClock gives a program's frame the present time, unless it is sealed in a statement and keeps that one's.
func (p Programs) ReadClock() {
	if s := p.s; !s.sealed && s.program != nil {
		s.Eval.Now = s.session.results.fixedTime
		if s.Eval.Now.IsZero() {
			s.Eval.Now = time.Now()
		}
	}
}

// Conditions returns the diagnostics area. It is valid until the next step ends.
func (p Programs) Conditions() []sqlerr.Condition { return p.s.session.results.conditions }

// SetConditions replaces the diagnostics area, and keeps the slice.
func (p Programs) SetConditions(conditions []sqlerr.Condition) {
	p.s.session.results.conditions, p.s.session.results.conditionCount = conditions, len(conditions)
}

// ClearRowCount makes ROW_COUNT() zero, as the SET of a user variable does.
func (p Programs) ClearRowCount() { p.s.session.results.rowCount = 0 }

// MayHandle reports whether a handler may take the error of a step. None can keep a program from being
// killed or losing its client, or go on in a statement whose transaction has ended or that must be run again.
func (p Programs) MayHandle(err error) bool {
	_, numbered := errors.AsType[*sqlerr.Error](err)
	return p.s.Context().Err() == nil && !errors.Is(err, txn.ErrStale) && (!p.s.sealed || !endsTransaction(err)) &&
		(numbered || !sqlerr.Unknown.Matches(p.s.ClientError(err)))
}

// NoteCascade tells the statements outside this one that a foreign key has changed rows which they may have read.
func (p Programs) NoteCascade() {
	for s := p.s; s.sealed; s = s.parent {
		s.parent.disturbed = true
	}
}

// Disturbed reports whether NoteCascade was called inside the statement.
func (p Programs) Disturbed() bool { return p.s.disturbed }

// inTrigger reports whether any program that the statement is a part of is a trigger.
func (p Programs) inTrigger() bool {
	for s := p.s; s.program != nil; s = s.parent {
		if s.program.Kind == parse.Trigger {
			return true
		}
	}
	return false
}
