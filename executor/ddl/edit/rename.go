package edit

import (
	"cmp"
	"strings"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errViewChangesDatabase = sqlerr.Define(1450, "HY000", "Changing schema from '%s' to '%s' is not allowed.")

// Rename gives a table a new name in change, and makes foreign keys follow it.
func (e *Editor) Rename(change *catalog.Change, from, to draft.Name) error {
	schema := change.Schema()
	old, err := existing(schema, from)
	if err = cmp.Or(draft.CheckFree(schema, to), err); err != nil {
		return err
	}
	if old.View != nil && from.Database != to.Database {
		return errViewChangesDatabase.New(from.Database, to.Database)
	}
	t := Renamed(old, to)
	for _, constraint := range append(draft.NamesOfChecks(t), draft.NamesOfForeignKeys(t)...) {
		err = cmp.Or(err, draft.CheckName(constraint, draft.ErrIndexName))
	}
	if err := cmp.Or(err, e.builder.CheckAdoption(schema, t), PutTable(change, t)); err != nil {
		return err
	}
	if t.View == nil {
		RedirectChildren(change, from, to, nil)
	}
	return nil
}

// Renamed copies a table under a new name, which the constraints that are called after it follow.
func Renamed(old *catalog.Table, to draft.Name) *catalog.Table {
	t := old.Clone()
	t.Database, t.Name = to.Database, to.Table
	follow := func(constraint *string, infix string) {
		if rest, found := strings.CutPrefix(*constraint, old.Name+infix); found && rest != "" {
			*constraint = t.Name + infix + rest
		}
	}
	for _, c := range t.Checks {
		follow(&c.Name, draft.CheckInfix)
	}
	for _, key := range t.ForeignKeys {
		follow(&key.Name, draft.ForeignKeyInfix)
	}
	draft.SortConstraints(t)
	return t
}

// RedirectChildren makes the foreign keys of other tables follow a parent to its new name and its columns to theirs.
func RedirectChildren(change *catalog.Change, from, to draft.Name, renamed map[string]string) {
	if from == to && len(renamed) == 0 {
		return
	}
	done := map[uint64]bool{}
	for _, reference := range change.Schema().References(from.Database, from.Table) {
		if done[reference.Child.ID] {
			continue
		}
		done[reference.Child.ID] = true
		child := reference.Child.Clone()
		for _, key := range child.ForeignKeys {
			draft.Redirect(key, from, to, renamed)
		}
		change.PutTable(child)
	}
}
