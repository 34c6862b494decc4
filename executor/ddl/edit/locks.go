package edit

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// definitionSuffix makes a second lock name for a table, which no table can have. Only DDL takes
// that lock, and keeps it while it lets others use the table, so the definition cannot change meanwhile.
const definitionSuffix = " (definition) "

// LockTables takes the exclusive metadata locks on names and on the tables that
// foreign keys tie to them. It takes them in order, so two statements rarely deadlock.
func (e *Editor) LockTables(names ...draft.Name) error {
	for {
		// Foreign keys can change while we wait, so look again until nothing is missing.
		missing := slices.DeleteFunc(withRelatives(e.Stmt.Tables.Schema(), names), func(n draft.Name) bool {
			_, found := slices.BinarySearchFunc(e.Locked, n, compareNames)
			return found
		})
		if len(missing) == 0 {
			return nil
		}
		for _, n := range missing {
			if err := e.Stmt.Locks.LockDatabase(n.Database, txn.NameUse); err != nil {
				return err
			}
			if err := e.Stmt.Tables.CheckWritable(n.Database); err != nil && slices.Contains(names, n) {
				return err
			}
			if err := e.Stmt.Locks.LockTable(n.Database, n.Table+definitionSuffix, txn.NameExclusive); err != nil {
				return err
			}
		}
		if err := e.LockAll(missing, txn.NameExclusive); err != nil {
			return err
		}
		e.Locked = append(e.Locked, missing...)
		slices.SortFunc(e.Locked, compareNames)
	}
}

// LockAll takes the metadata lock on each table.
func (e *Editor) LockAll(names []draft.Name, mode txn.NameMode) error {
	for _, n := range names {
		if err := e.Stmt.Locks.LockTable(n.Database, n.Table, mode); err != nil {
			return err
		}
	}
	return nil
}

// withRelatives lists names with their parents and children, in order and once each.
func withRelatives(schema *catalog.Schema, names []draft.Name) []draft.Name {
	all := slices.Clone(names)
	for _, n := range names {
		if t := n.In(schema); t != nil {
			for _, key := range t.ForeignKeys {
				all = append(all, draft.ParentOf(key))
			}
		}
		for _, reference := range schema.References(n.Database, n.Table) {
			all = append(all, draft.NameOf(reference.Child))
		}
	}
	slices.SortFunc(all, compareNames)
	return slices.Compact(all)
}

func compareNames(a, b draft.Name) int {
	return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Table, b.Table))
}
