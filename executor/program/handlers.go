package program

import (
	"slices"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// A handling is the run of a handler.
type handling struct {
	// stacked is the diagnostics area as it was when the handler began, and caught the condition that it is for.
	stacked []sqlerr.Condition
	caught  sqlerr.Condition
}

// The classes of SQLSTATE that are no exceptions.
const warningClass, notFoundClass = "01", "02"

// The ranks of a match between a handler and a condition. Within one block, the highest wins.
const (
	noMatch = iota
	byClass
	byState
	byCode
)

func rankOf(wanted parse.Condition, c sqlerr.Condition) int {
	class := c.Err.State[:len(warningClass)]
	switch {
	case wanted.Code != 0 && wanted.Code == uint64(c.Err.Code):
		return byCode
	case wanted.State == c.Err.State:
		return byState
	case wanted.Class == "SQLWARNING" && (class == warningClass || c.Level == sqlerr.LevelWarning),
		wanted.Class == "NOT FOUND" && class == notFoundClass,
		wanted.Class == "SQLEXCEPTION" && class != warningClass && class != notFoundClass && c.Level == sqlerr.LevelError:
		return byClass
	}
	return noMatch
}

// findHandler returns the best handler of the innermost block that has any for c, or nil.
func findHandler(c sqlerr.Condition, in *parse.Block) (found *parse.Handler, _ *parse.Block) {
	for ; in != nil; in = in.Outer {
		best := noMatch
		for _, handler := range in.Handlers {
			for _, wanted := range handler.Conditions {
				if rank := rankOf(wanted, c); rank > best {
					found, best = handler, rank
				}
			}
		}
		if found != nil {
			break
		}
	}
	return found, in
}

// handle runs the handler for a step's error or, if it had none, for the last of its warnings that has a handler.
// It reports whether the step passed, with no error and no handler.
func (a *activation) handle(err error, in *parse.Block) (passed bool, _ error) {
	s := a.frame.Stmt
	if err != nil {
		if in == nil || !s.Programs.MayHandle(err) {
			return false, err
		}
		c := sqlerr.Condition{Level: sqlerr.LevelError, Err: s.ClientError(err)}
		if handler, block := findHandler(c, in); handler != nil {
			return false, a.runHandler(handler, block, c)
		}
		return false, err
	}
	for _, c := range slices.Backward(s.Programs.Conditions()) {
		if handler, block := findHandler(c, in); handler != nil && c.Level != sqlerr.LevelError {
			return false, a.runHandler(handler, block, c)
		}
	}
	return true, nil
}

// runHandler runs a handler of block. When it ends, the diagnostics area has only what the handler itself has raised.
func (a *activation) runHandler(handler *parse.Handler, block *parse.Block, caught sqlerr.Condition) error {
	if err := a.out.EndResult(); err != nil {
		return err
	}
	programs := a.frame.Stmt.Programs
	stacked := slices.Clone(programs.Conditions())
	a.handling = append(a.handling, handling{stacked, caught})
	err := a.run(handler.Step, block.Outer)
	a.handling = a.handling[:len(a.handling)-1]
	if err != nil {
		return err
	}
	programs.SetConditions(slices.DeleteFunc(programs.Conditions(), func(c sqlerr.Condition) bool {
		return slices.Contains(stacked, c)
	}))
	if handler.Exits {
		a.jump = parse.Jump{Label: &block.Label}
		return errJump
	}
	return nil
}

// innermostHandling returns nil outside a handler.
func (e *evaluator) innermostHandling() *handling {
	if e.owner == nil || len(e.owner.handling) == 0 {
		return nil
	}
	return &e.owner.handling[len(e.owner.handling)-1]
}

// withoutError returns the conditions of a statement that has failed, but for its error, which is the last.
func withoutError(conditions []sqlerr.Condition) []sqlerr.Condition {
	if last := len(conditions) - 1; last >= 0 && conditions[last].Level == sqlerr.LevelError {
		return conditions[:last]
	}
	return conditions
}

func raiseAll(to *sqlerr.Diagnostics, conditions []sqlerr.Condition) {
	for _, c := range conditions {
		to.Add(c.Level, c.Err)
	}
}
