package ddl

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// definitionSuffix makes a second lock name for a table, which no table can have. Only DDL takes
// that lock, and keeps it while it lets others use the table, so the definition cannot change meanwhile.
const definitionSuffix = " (definition) "

// lockTables takes the exclusive metadata locks on names and on the tables that
// foreign keys tie to them. It takes them in order, so two statements rarely deadlock.
func (r *Runner) lockTables(names ...name) error {
	for {
		// Foreign keys can change while we wait, so look again until nothing is missing.
		missing := slices.DeleteFunc(withRelatives(r.stmt.Tables.Schema(), names), func(n name) bool {
			_, found := slices.BinarySearchFunc(r.locked, n, compareNames)
			return found
		})
		if len(missing) == 0 {
			return nil
		}
		for _, n := range missing {
			if err := r.stmt.Locks.LockDatabase(n.database, txn.NameUse); err != nil {
				return err
			}
			if err := r.stmt.Locks.LockTable(n.database, n.table+definitionSuffix, txn.NameExclusive); err != nil {
				return err
			}
		}
		if err := r.lockAll(missing, txn.NameExclusive); err != nil {
			return err
		}
		r.locked = append(r.locked, missing...)
		slices.SortFunc(r.locked, compareNames)
	}
}

func (r *Runner) lockAll(names []name, mode txn.NameMode) error {
	for _, n := range names {
		if err := r.stmt.Locks.LockTable(n.database, n.table, mode); err != nil {
			return err
		}
	}
	return nil
}

// withRelatives lists names with their parents and children, in order and once each.
func withRelatives(schema *catalog.Schema, names []name) []name {
	all := slices.Clone(names)
	for _, n := range names {
		if t := n.in(schema); t != nil {
			for _, key := range t.ForeignKeys {
				all = append(all, parentOf(key))
			}
		}
		for _, reference := range schema.References(n.database, n.table) {
			all = append(all, nameOf(reference.Child))
		}
	}
	slices.SortFunc(all, compareNames)
	return slices.Compact(all)
}

func compareNames(a, b name) int {
	return cmp.Or(cmp.Compare(a.database, b.database), cmp.Compare(a.table, b.table))
}
