package program

import (
	"context"
	"errors"
	"fmt"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

var errCaseNotFound = sqlerr.Define(1339, "20000", "Case not found for CASE statement")

// errJump unwinds the steps up to the label of [activation.jump]. RETURN has none, and so unwinds them all.
var errJump = errors.New("a jump")

// An activation is one call of a program. Its evaluator has the frame of the body, once that has begun.
type activation struct {
	evaluator
	code *code
	out  wire.Output
	// values and cursors are indexed by slot. A cursor that is not open is nil.
	values  []value.Value
	cursors []*cursor
	// handling has an entry for each handler that is running, outermost first.
	handling []handling
	jump     parse.Jump
	// result is that of a function, once it has returned.
	result   value.Value
	returned bool
	// held is the bytes of the variables and cursors.
	held int
}

// run runs a step. in is the innermost block whose handlers apply, or nil. An error that
// it returns has been offered to all of them, and so passes the steps around it untouched.
func (a *activation) run(step parse.Step, in *parse.Block) error {
	switch n := step.(type) {
	case *parse.Assign:
		return a.runAssign(n, in)
	case *parse.Block:
		return a.runBlock(n)
	case *parse.Choice:
		return a.runChoice(n, in)
	case *parse.Loop:
		return a.runLoop(n, in)
	case *parse.Jump:
		a.jump = *n
		return errJump
	case *parse.Return:
		return a.runReturn(n, in)
	case *parse.CursorStep:
		return a.runCursorStep(n, in)
	case *parse.Part:
		return a.statement(in, func(f *execute.Frame) (value.Result, error) { return a.runStatement(f, n) })
	case *parse.Into:
		return a.statement(in, func(f *execute.Frame) (value.Result, error) { return a.selectInto(f, n) })
	case *parse.Call:
		return a.statement(in, func(f *execute.Frame) (value.Result, error) { return a.within(f).call(n, a.out) })
	case *parse.Signal:
		return a.statement(in, func(f *execute.Frame) (value.Result, error) { return value.Result{}, a.within(f).signal(n) })
	case *parse.GetDiagnostics:
		return a.runGetDiagnostics(n, in)
	}
	panic(fmt.Sprintf("%T is no step", step))
}

func (a *activation) runAll(steps []parse.Step, in *parse.Block) error {
	for _, step := range steps {
		if err := a.run(step, in); err != nil {
			return err
		}
	}
	return nil
}

// within returns the evaluator of one of the program's statements.
func (a *activation) within(f *execute.Frame) *evaluator {
	e := &evaluator{runner: a.runner, owner: a}
	e.attach(f, a.values)
	return e
}

// begin starts a step that has no frame of its own.
func (a *activation) begin() { a.frame.Stmt.Programs.Begin() }

// end offers the outcome of such a step to the handlers. It reports whether the step passed with none running.
func (a *activation) end(err error, in *parse.Block) (passed bool, _ error) {
	s := a.frame.Stmt
	s.Programs.End(err)
	if err == nil && s.Eval.Count() == 0 {
		return true, nil
	}
	return a.handle(err, in)
}

// statement runs a step in a frame of its own, and offers its outcome to the handlers.
func (a *activation) statement(in *parse.Block, run func(*execute.Frame) (value.Result, error)) error {
	if err := a.checkKilled(); err != nil {
		return err
	}
	warned := false
	err := a.frame.Step(func(f *execute.Frame) (value.Result, error) {
		result, err := run(f)
		warned = f.Stmt.Eval.Count() > 0
		return result, err
	})
	if err == nil {
		err = a.out.EndResult()
	}
	if err != nil || warned {
		_, err = a.handle(err, in)
	}
	return err
}

func (a *activation) checkKilled() error {
	if a.env.Cancel.Err() != nil {
		return context.Cause(a.env.Cancel)
	}
	return nil
}

// arrives reports whether err is a jump to a label.
func (a *activation) arrives(err error, label *parse.Label) bool {
	return a.jump.Label == label && errors.Is(err, errJump)
}

func (a *activation) runBlock(block *parse.Block) error {
	err := a.declare(block)
	if err == nil && len(block.Handlers) > 0 {
		err = a.runAll(block.Steps, block)
	} else if err == nil {
		err = a.runAll(block.Steps, block.Outer)
	}
	for _, declared := range block.Cursors {
		a.closeCursor(declared.Slot)
	}
	if a.arrives(err, &block.Label) {
		return nil
	}
	return err
}

// declare gives a block's variables their first values, before its handlers apply.
func (a *activation) declare(block *parse.Block) error {
	for _, declaration := range block.Declarations {
		a.begin()
		first := declaration.Variables[0]
		err := a.set(first, value.Null)
		if declaration.Default != nil {
			err = a.setOrClear(first, declaration.Default)
		}
		for _, v := range declaration.Variables[1:] {
			if full := a.set(v, a.values[first.Slot]); full != nil {
				err = full
			}
		}
		if _, err := a.end(err, block.Outer); err != nil {
			return err
		}
	}
	return nil
}

func (a *activation) runAssign(n *parse.Assign, in *parse.Block) (err error) {
	a.begin()
	if n.Target.Local != nil {
		err = a.setOrClear(n.Target.Local, n.Value)
	} else {
		err = a.setUserVariable(n)
	}
	_, err = a.end(err, in)
	return err
}

func (a *activation) setUserVariable(n *parse.Assign) error {
	s := a.frame.Stmt
	v, t, err := a.compute(n.Value, nil)
	if err != nil {
		return err
	}
	s.Programs.ClearRowCount()
	return a.store(s, n.Target, v, t)
}

func (a *activation) runReturn(n *parse.Return, in *parse.Block) error {
	a.begin()
	p := a.code.program
	v, from, err := a.computeStrictly(n.Value, p.Returns)
	if err == nil {
		v, err = fit(&a.frame.Stmt.Eval, v, from, p.Returns, p.Name)
	}
	failed := err != nil
	if failed {
		v = value.Null
	}
	a.result, a.returned = v, true
	if _, err := a.end(err, in); err != nil || failed {
		return err
	}
	a.jump = parse.Jump{}
	return errJump
}

// test computes a condition. If a handler ran for it, passed is false, and the program goes on after the whole step.
func (a *activation) test(condition *parse.Part, in *parse.Block) (holds, passed bool, err error) {
	a.begin()
	v, _, err := a.compute(condition, nil)
	holds = err == nil && !v.IsNull() && a.env.IsTrue(v)
	passed, err = a.end(err, in)
	return holds, passed, err
}

func (a *activation) runChoice(n *parse.Choice, in *parse.Block) error {
	if n.Selector != nil {
		a.begin()
		position, _, err := a.compute(n.Selector, nil)
		if passed, err := a.end(err, in); !passed {
			return err
		}
		if !position.IsNull() {
			return a.runAll(n.Branches[position.Int()], in)
		}
	}
	for i, condition := range n.Conditions {
		holds, passed, err := a.test(condition, in)
		if !passed {
			return err
		}
		if holds {
			return a.runAll(n.Branches[i], in)
		}
	}
	if n.Else == nil && n.IsCase {
		a.begin()
		_, err := a.end(errCaseNotFound.New(), in)
		return err
	}
	return a.runAll(n.Else, in)
}

func (a *activation) runLoop(n *parse.Loop, in *parse.Block) error {
	for {
		if err := a.checkKilled(); err != nil {
			return err
		}
		if n.While != nil {
			if holds, passed, err := a.test(n.While, in); !holds || !passed {
				return err
			}
		}
		switch err := a.runAll(n.Steps, in); {
		case err == nil:
		case !a.arrives(err, &n.Label):
			return err
		case a.jump.Iterates:
			continue
		default:
			return nil
		}
		if n.Until != nil {
			if holds, passed, err := a.test(n.Until, in); holds || !passed {
				return err
			}
		}
	}
}
