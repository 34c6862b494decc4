package ddl

import (
	"cmp"
	"slices"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errTriggerExists   = sqlerr.Define(1359, "HY000", "Trigger already exists")
	errTriggerOnOther  = sqlerr.Define(1361, "HY000", "Trigger's '%s' is view or temporary table")
	errTriggerOnSystem = sqlerr.Define(1465, "HY000", "Triggers can not be created on system tables")
	errNoNeighbor      = sqlerr.Define(3011, "HY000",
		"Referenced trigger '%s' for the given action time and event type does not exist.")
	errTriggerIsThere     = sqlerr.Define(4099, "HY000", "Trigger '%s' already exists on the table '%s'.'%s'.")
	errTriggerIsElsewhere = sqlerr.Define(4100, "HY000", "Trigger '%s'.'%s' already exists on a different table. "+
		"The 'IF NOT EXISTS' clause is only supported for triggers associated with the same table.")
)

// CreateTrigger is CREATE TRIGGER. It waits for the transactions that have used the table.
func (r *Runner) CreateTrigger(stmt *parse.CreateTrigger) error {
	old, err := r.openSubject(stmt)
	if err != nil {
		return err
	}
	p, err := r.newProgram(&stmt.ProgramHead, old.Database)
	if err != nil {
		return err
	}
	p.Firing, p.Created = stmt.Firing, r.stmt.Eval.Now.UTC().Truncate(10*time.Millisecond)
	if err := r.setBody(p, stmt.Body, old); err != nil {
		return err
	}
	// No lock protects the names of triggers, so they are checked where changes take turns.
	return r.editor.Apply(func(change *catalog.Change) error {
		switch owner := change.Schema().ConstraintOwner(p.Database, catalog.TriggerName, p.Name); {
		case owner == nil:
		case !stmt.IfNotExists:
			return errTriggerExists.New()
		case owner.ID == old.ID:
			return r.failUnless(true, errTriggerIsThere.New(p.Name, old.Database, old.Name))
		default:
			return errTriggerIsElsewhere.New(p.Database, p.Name)
		}
		position, err := positionOfTrigger(old, stmt)
		if err == nil {
			putTriggers(change, old, slices.Insert(slices.Clone(old.Triggers), position, p))
		}
		return err
	})
}

// openSubject locks the table of a new trigger.
func (r *Runner) openSubject(stmt *parse.CreateTrigger) (*catalog.Table, error) {
	tables := r.stmt.Tables
	database, err := r.databaseOfProgram(stmt.Name)
	if err != nil {
		return nil, err
	}
	n := draft.Name{Database: cmp.Or(stmt.Table.Schema.O, database), Table: stmt.Table.Name.O}
	switch {
	case tables.IsSystemDatabase(n.Database):
		return nil, errTriggerOnSystem.New()
	case n.Database != database:
		return nil, catalog.ErrTriggerInWrongSchema.New()
	case tables.Temporary(n.Database, n.Table) != nil:
		return nil, errTriggerOnOther.New(n.Table)
	}
	t, err := r.editor.OpenForChange(n)
	if err == nil && t.View != nil {
		return nil, sqlerr.WrongObject.New(n.Database, n.Table, "BASE TABLE")
	}
	return t, err
}

func positionOfTrigger(t *catalog.Table, stmt *parse.CreateTrigger) (int, error) {
	if stmt.Neighbor == nil {
		return len(t.Triggers), nil
	}
	neighbor := t.FindTrigger(*stmt.Neighbor)
	switch {
	case neighbor < 0 || t.Triggers[neighbor].Firing != stmt.Firing:
		return 0, errNoNeighbor.New(*stmt.Neighbor)
	case stmt.Precedes:
		return neighbor, nil
	}
	return neighbor + 1, nil
}

func putTriggers(change *catalog.Change, old *catalog.Table, triggers []*catalog.Program) {
	t := old.Clone()
	t.Triggers = triggers
	change.PutTable(t)
}

func (r *Runner) dropTrigger(stmt *parse.DropStoredProgram) error {
	database, err := r.databaseOfProgram(stmt.Name)
	if err != nil {
		return err
	}
	// The table may be renamed, or the trigger dropped, while we wait for the lock.
	for {
		t := r.stmt.Tables.Schema().ConstraintOwner(database, catalog.TriggerName, stmt.Name.Name.O)
		if t == nil {
			return r.failUnless(stmt.IfExists, catalog.ErrNoSuchTrigger.New())
		}
		n := draft.NameOf(t)
		if slices.Contains(r.editor.Locked, n) {
			position := t.FindTrigger(stmt.Name.Name.O)
			return r.editor.Apply(func(change *catalog.Change) error {
				putTriggers(change, t, slices.Delete(slices.Clone(t.Triggers), position, position+1))
				return nil
			})
		}
		err := cmp.Or(r.stmt.Access.Rights().RequireOn(n.Database, n.Table, account.Trigger),
			r.stmt.Locks.CheckListed(n.Database, n.Table))
		if err == nil {
			err = r.editor.LockTables(n)
		}
		if err != nil {
			return err
		}
	}
}

// withFreeTriggers leaves out of a table that is coming back the triggers whose names have been taken since.
func withFreeTriggers(schema *catalog.Schema, t *catalog.Table) []*catalog.Program {
	return slices.DeleteFunc(slices.Clone(t.Triggers), func(p *catalog.Program) bool {
		return schema.ConstraintOwner(t.Database, catalog.TriggerName, p.Name) != nil
	})
}
