package control

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// LockTables is LOCK TABLES.
func LockTables(r *execute.Request, n *parse.LockTables) error {
	s := r.Stmt
	s.Locks.ReleaseTableLocks()
	var tables []locks.Table
	var implied []plan.Use
	aliases := map[[2]string]bool{}
	for _, lock := range n.Locks {
		// A view is locked with all that it reads.
		p, err := s.Tables.DescribeTable(lock.Table.Schema.O, lock.Table.Name.O)
		if err != nil {
			return err
		}
		for i, use := range p.Uses {
			if lock.Write {
				p.Uses[i].Actions |= plan.Updates
			}
			locked := locks.Table{
				Database: use.Table.Database, Name: use.Table.Name, Alias: use.Alias, Write: lock.Write,
			}
			if use.Table.Name == lock.Table.Name.O {
				locked.Alias = lock.Alias
				if aliases[[2]string{locked.Database, locked.Alias}] {
					return sqlerr.NotUniqueTable.New(locked.Alias)
				}
				aliases[[2]string{locked.Database, locked.Alias}] = true
			}
			locked.Temporary = s.Tables.Temporary(locked.Database, locked.Name) != nil
			tables = append(tables, locked)
		}
		implied = append(implied, s.Programs.Reach(p)...)
	}
	tables = withImplied(tables, implied)
	if slices.ContainsFunc(tables, func(t locks.Table) bool { return t.Write && !t.Temporary }) {
		if err := s.BeginWrite(); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := s.Tables.CheckWritable(t.Database); err != nil && t.Write && !t.Temporary {
			return err
		}
	}
	return s.Locks.LockTables(tables)
}

// withImplied adds the tables that triggers and functions use, under their own names.
func withImplied(tables []locks.Table, implied []plan.Use) []locks.Table {
	for _, use := range implied {
		t := use.Table
		if t.Temporary || t.System {
			continue
		}
		i := slices.IndexFunc(tables, func(locked locks.Table) bool {
			return locked.Database == t.Database && locked.Name == t.Name && locked.Alias == t.Name
		})
		if i < 0 {
			i, tables = len(tables), append(tables, locks.Table{Database: t.Database, Name: t.Name, Alias: t.Name})
		}
		tables[i].Write = tables[i].Write || use.Actions.Writes()
	}
	return tables
}

// UnlockTables is UNLOCK TABLES.
func UnlockTables(r *execute.Request, _ *ast.UnlockTablesStmt) error {
	s := r.Stmt
	defer s.Locks.UnlockTables()
	if s.Locks.HasTableLocks() {
		return s.Tx.Commit()
	}
	return nil
}

// LockForReading is FLUSH TABLES ... WITH READ LOCK.
func LockForReading(r *execute.Request, tables []*ast.TableName) error {
	var n parse.LockTables
	for _, t := range tables {
		n.Locks = append(n.Locks, parse.TableLock{Table: t, Alias: t.Name.O})
	}
	return LockTables(r, &n)
}
