package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errViewChangesDatabase = sqlerr.Define(1450, "HY000", "Changing schema from '%s' to '%s' is not allowed.")

// RenameTables is RENAME TABLE, whose pairs apply from left to right, all or none.
func (r *Runner) RenameTables(stmt *ast.RenameTableStmt) error {
	var names []name
	for _, pair := range stmt.TableToTables {
		from, fromErr := r.resolve(pair.OldTable)
		to, toErr := r.resolve(pair.NewTable)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
		// A name that an earlier pair gave is as good as locked.
		if err := r.stmt.Locks.CheckListed(from.database, from.table); err != nil && !slices.Contains(names, from) {
			return err
		}
		names = append(names, from, to)
	}
	if err := r.lockTables(names...); err != nil {
		return err
	}
	err := r.apply(func(change *catalog.Change) error {
		for pair := range slices.Chunk(names, 2) {
			if err := r.rename(change, pair[0], pair[1]); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(names) && err == nil; i += 2 {
		err = r.followRename(names[i], names[i+1])
	}
	return err
}

func (r *Runner) followRename(from, to name) error {
	return r.stmt.Locks.FollowRename(from.database, from.table, to.database, to.table)
}

func (r *Runner) rename(change *catalog.Change, from, to name) error {
	schema := change.Schema()
	old, err := existing(schema, from)
	if err = cmp.Or(checkFree(schema, to), err); err != nil {
		return err
	}
	if old.View != nil && from.database != to.database {
		return errViewChangesDatabase.New(from.database, to.database)
	}
	t := renamed(old, to)
	for _, constraint := range append(namesOfChecks(t), namesOfForeignKeys(t)...) {
		err = cmp.Or(err, checkName(constraint, errIndexName))
	}
	if err := cmp.Or(err, r.checkAdoption(schema, t), putTable(change, t)); err != nil {
		return err
	}
	if t.View == nil {
		redirectChildren(change, from, to, nil)
	}
	return nil
}

// renamed copies a table under a new name, which the constraints that are called after it follow.
func renamed(old *catalog.Table, to name) *catalog.Table {
	t := old.Clone()
	t.Database, t.Name = to.database, to.table
	follow := func(constraint *string, infix string) {
		if rest, found := strings.CutPrefix(*constraint, old.Name+infix); found && rest != "" {
			*constraint = t.Name + infix + rest
		}
	}
	for _, c := range t.Checks {
		follow(&c.Name, checkInfix)
	}
	for _, key := range t.ForeignKeys {
		follow(&key.Name, foreignKeyInfix)
	}
	sortConstraints(t)
	return t
}
