// Package dml runs INSERT, REPLACE, UPDATE, DELETE and LOAD DATA: it builds each
// new row, hands it to package write, and counts as MySQL counts.
//
// A statement belongs to one session, and can run many times.
//
// The package is internal to Percolite and makes no promise to other programs.
package dml

import (
	"errors"
	"fmt"

	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A Statement changes rows in the transaction of the runtime that it was built on.
type Statement interface {
	Run() (value.Result, error)
}

// Build prepares a [plan.Insert], [plan.Update] or [plan.Delete].
func Build(s *session.Statement, r *query.Runtime, statement plan.Statement) Statement {
	run := runner{stmt: s, runtime: r}
	if source := *statement.Source(); source != nil {
		run.source = r.Build(source)
	}
	switch p := statement.(type) {
	case *plan.Insert:
		return newInsert(run, p)
	case *plan.Update:
		return newUpdate(run, p)
	case *plan.Delete:
		return newDelete(run, p)
	}
	panic(fmt.Sprintf("%T changes no rows", statement))
}

// runner is what the three statements share.
type runner struct {
	stmt    *session.Statement
	runtime *query.Runtime
	source  query.Operator
	ignore  bool
}

func (r *runner) begin() {
	r.stmt.Eval.Strict = r.stmt.Vars.Mode.Has(value.ModeStrict) && !r.ignore
	r.stmt.Eval.Ignore = r.ignore
}

// A rowHandler does a statement's work for the row in the slots.
type rowHandler interface{ handleRow() error }

func (r *runner) eachSourceRow(h rowHandler) error {
	defer r.source.Close()
	if err := r.source.Open(); err != nil {
		return err
	}
	for {
		more, err := r.source.Next()
		if err == nil && more {
			err = h.handleRow()
		}
		if err != nil || !more {
			return err
		}
	}
}

// attempt writes one row. Under IGNORE, a violated constraint undoes that row alone and is a warning.
func (r *runner) attempt(writeRow func() error) (done bool, err error) {
	if !r.ignore {
		err := writeRow()
		return err == nil, err
	}
	mark := r.runtime.Txn.Mark()
	err = writeRow()
	if _, inTrigger := errors.AsType[triggerError](err); inTrigger {
		return false, err
	}
	if err != nil && (write.IsConstraintError(err) || errViewCheck.Matches(err) || sqlerr.NullInColumn.Matches(err)) {
		r.runtime.Txn.RollbackTo(mark)
		r.stmt.Warn(sqlerr.From(err))
		return false, nil
	}
	return err == nil, err
}
