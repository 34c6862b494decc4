package program

import (
	"cmp"
	"errors"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errNoReturn          = sqlerr.Define(1321, "2F005", "FUNCTION %s ended without RETURN")
	errRecursiveFunction = sqlerr.Define(1424, "HY000", "Recursive stored functions and triggers are not allowed.")
)

// enter runs the body inside the caller's statement, which gets the conditions that it leaves, unless they are those
// of a trigger that succeeds. via is the view through which a function is reached, or nil.
func (a *activation) enter(caller *execute.Frame, via *catalog.Table) error {
	p := a.code.program
	return caller.Enter(p, a.code.mode, func(body *execute.Frame) error {
		s := body.Stmt
		if err := a.assumeAccount(s, via); err != nil {
			return err
		}
		a.attach(body, a.values)
		if err := a.checkKilled(); err != nil {
			return err
		}
		err := a.run(a.code.body.Root, nil)
		if errors.Is(err, errJump) {
			err = nil
		}
		switch conditions := s.Programs.Conditions(); {
		case err != nil:
			raiseAll(&caller.Stmt.Eval.Diagnostics, withoutError(conditions))
		case p.Kind != parse.Trigger:
			raiseAll(&caller.Stmt.Eval.Diagnostics, conditions)
		}
		return err
	})
}

// assumeAccount gives the body the account that it runs as. A definer must exist, and have the privilege.
func (a *activation) assumeAccount(s *session.Statement, via *catalog.Table) error {
	p := a.code.program
	if p.InvokerSecurity {
		if via != nil {
			s.Access.RunAs(account.Name{User: via.View.DefinerUser, Host: via.View.DefinerHost})
		}
		return nil
	}
	s.Access.RunAs(account.DefinerName(p))
	var err error
	switch rights := s.Access.Rights(); p.Kind {
	case parse.Trigger:
		err = a.code.authorizeTrigger(rights)
	case parse.Event:
		err = rights.RequireOn(p.Database, "", account.Event)
	default:
		err = rights.RequireOnRoutine(p.Kind, p.Database, p.Name, account.Execute)
	}
	if err != nil {
		return cmp.Or(s.Access.RequireAccount(), err)
	}
	return nil
}

// CallFunction implements session.Interpreter.
func (r *Runner) CallFunction(caller *session.Statement, f *plan.Function, args []value.Value) (value.Value, error) {
	if r.depthOf(f.Program) > 0 {
		return value.Null, errRecursiveFunction.New()
	}
	code, err := r.cache.load(caller, f.Program, nil)
	if err != nil {
		return value.Null, err
	}
	a, err := r.push(code)
	defer r.pop()
	for i := 0; i < len(args) && err == nil; i++ {
		err = a.assign(caller, code.body.Parameters[i], args[i], f.ArgTypes[i])
	}
	if err == nil {
		err = a.enter(r.host.Outermost().Find(caller), f.Via)
	}
	if err == nil && !a.returned {
		err = errNoReturn.New(f.Program.Name)
	}
	return a.result, err
}

// Fire implements session.Interpreter.
func (r *Runner) Fire(caller *session.Statement, t *catalog.Table, p *catalog.Program, old, row []value.Value) error {
	code, err := r.cache.load(caller, p, t)
	if err != nil {
		return err
	}
	a, err := r.push(code)
	defer r.pop()
	for i := 0; i < len(code.columns) && err == nil; i++ {
		if c := code.columns[i]; c.isNew {
			err = a.set(c.Variable, row[c.position])
		} else {
			err = a.set(c.Variable, old[c.position])
		}
	}
	if err == nil {
		err = a.enter(r.host.Outermost().Find(caller), nil)
	}
	if err != nil || p.Firing.Timing != parse.BeforeInsert.Timing {
		return err
	}
	for _, c := range code.columns {
		if c.isNew && t.Columns[c.position].Generated == "" {
			row[c.position] = a.values[c.Slot]
		}
	}
	return nil
}

// RunEvent runs the body of an event as the statement of a connection that has no client.
func (r *Runner) RunEvent(event *catalog.Program) error {
	f := r.host.Outermost()
	code, err := r.cache.load(f.Stmt, event, nil)
	if err != nil {
		return err
	}
	a, err := r.push(code)
	defer r.pop()
	if err != nil {
		return err
	}
	return a.enter(f, nil)
}
