package session

import (
	"strings"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// LockNameOf returns what stands for a routine or an event among the names of tables, none of which ends in a space.
func LockNameOf(kind parse.ProgramKind, name string) string {
	return strings.ToLower(name + " (" + string(kind) + ") ")
}

// FindRoutine returns a routine, for looking at its definition.
func (t Tables) FindRoutine(kind parse.ProgramKind, database, name string) (*catalog.Program, error) {
	if err := t.loadPastSchema(); err != nil {
		return nil, err
	}
	if p := t.Schema().Program(kind, database, name); p != nil {
		return p, nil
	}
	return nil, sqlerr.DoesNotExist.New(kind, database+"."+name)
}

// OpenRoutine is FindRoutine under a metadata lock that lasts until the transaction ends.
func (t Tables) OpenRoutine(kind parse.ProgramKind, database, name string) (*catalog.Program, error) {
	if _, err := t.FindRoutine(kind, database, name); err != nil {
		return nil, err
	}
	if err := t.s.Tx.UseTable(locks.TableName(database, LockNameOf(kind, name)), false); err != nil {
		return nil, err
	}
	return t.FindRoutine(kind, database, name)
}

func (e environment) Function(database, name string, inView bool) (*catalog.Program, error) {
	if _, err := (describer{e}).Function(database, name, inView); err != nil {
		return nil, err
	}
	return e.s.Tables.OpenRoutine(parse.Function, database, name)
}

// Function refuses an account that may not run it before it tells whether it exists.
func (d describer) Function(database, name string, inView bool) (*catalog.Program, error) {
	if !inView {
		if err := d.s.Access.Rights().RequireOnRoutine(parse.Function, database, name, account.Execute); err != nil {
			return nil, err
		}
	}
	return d.s.Tables.FindRoutine(parse.Function, database, name)
}

// A calledFunction is one that a plan calls, with the name of its metadata lock.
type calledFunction struct {
	*plan.Function
	lockName string
}

// addFunctions counts a plan that calls stored functions as one that may use and lock any table.
func (f *Footprint) addFunctions(functions []*plan.Function) {
	for _, function := range functions {
		p := function.Program
		f.functions = append(f.functions, calledFunction{function, locks.TableName(p.Database, LockNameOf(p.Kind, p.Name))})
		f.Stored, f.Locks, f.runsPrograms = true, true, true
	}
}

// admitFunctions is [Statement.Admit] for the functions of a plan.
func admitFunctions(s *Statement, functions []calledFunction) (current bool, err error) {
	past, err := s.Tables.pastAccounts()
	if err != nil {
		return false, err
	}
	for _, f := range functions {
		p := f.Program
		if err := s.Access.accounts().CheckFunction(s.Access.Rights(), past, p, f.Via); err != nil {
			return false, err
		}
		if err := s.Tx.UseTable(f.lockName, false); err != nil {
			return false, err
		}
		if s.Tables.Schema().Program(p.Kind, p.Database, p.Name) != p {
			return false, nil
		}
	}
	s.Tx.MarkWritten() // a function may write, and its statement must then read as a writer does
	return true, nil
}

// RequireAccount fails if the account that the statement runs as does not exist.
func (a Access) RequireAccount() error { return a.accounts().RequireAccount(a.Name()) }

// checkTableLocks enforces LOCK TABLES. A function may use a locked table under any alias. A trigger
// may use any table, since it takes the metadata locks that it needs as any transaction does.
func checkTableLocks(s *Statement, use *plan.Use) error {
	err := s.Locks.CheckUse(use)
	switch {
	case err == nil || s.Programs.SealedIn() == nil:
		return err
	case s.Programs.inTrigger():
		return nil
	}
	return s.Locks.CheckUse(&plan.Use{Table: use.Table, Actions: use.Actions})
}
