package ddl

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errDatabaseExists     = sqlerr.Define(1007, "HY000", "Can't create database '%s'; database exists")
	errNoDatabaseToDrop   = sqlerr.Define(1008, "HY000", "Can't drop database '%s'; database doesn't exist")
	errNoDatabaseToChange = sqlerr.Define(3503, "42Y07", "Database '%s' doesn't exist")
	errSystemSchema       = sqlerr.Define(3552, "HY000", "Access to system schema '%s' is rejected.")
)

// CreateDatabase is CREATE DATABASE.
func (r *Runner) CreateDatabase(stmt *ast.CreateDatabaseStmt) error {
	database := stmt.Name.O
	r.result.AffectedRows = 1
	if stmt.IfNotExists && r.stmt.Tables.FindDatabase(database) != nil {
		return r.failUnless(true, errDatabaseExists.New(database))
	}
	collation, err := r.builder.DatabaseCollation(stmt.Options)
	if err != nil {
		return err
	}
	if err := r.lockDatabase(database); err != nil {
		return err
	}
	if r.stmt.Tables.Schema().Database(database) != nil {
		return r.failUnless(stmt.IfNotExists, errDatabaseExists.New(database))
	}
	return r.putDatabase(database, cmp.Or(collation, r.stmt.Vars.Server))
}

// AlterDatabase is ALTER DATABASE.
func (r *Runner) AlterDatabase(stmt *ast.AlterDatabaseStmt) error {
	database, err := r.stmt.Tables.DatabaseOr(stmt.Name.O)
	if err != nil {
		return err
	}
	collation, err := r.builder.DatabaseCollation(stmt.Options)
	if err != nil {
		return err
	}
	if err := r.lockDatabase(database); err != nil {
		return err
	}
	old := r.stmt.Tables.Schema().Database(database)
	if old == nil {
		return errNoDatabaseToChange.New(database)
	}
	r.result.AffectedRows = 1
	return r.putDatabase(database, cmp.Or(collation, old.Collation))
}

func (r *Runner) putDatabase(database string, collation value.Collation) error {
	return r.editor.Apply(func(change *catalog.Change) error {
		change.PutDatabase(&catalog.Database{Name: database, Collation: collation})
		return nil
	})
}

// lockDatabase keeps out all DDL on a database and its tables.
func (r *Runner) lockDatabase(database string) error {
	if database == "mysql" {
		return errSystemSchema.New(database)
	}
	if err := cmp.Or(r.editor.CheckDatabaseName(database), r.stmt.Locks.CheckNoTableLocks()); err != nil {
		return err
	}
	return r.stmt.Locks.LockDatabase(database, txn.NameExclusive)
}

// DropDatabase is DROP DATABASE.
func (r *Runner) DropDatabase(stmt *ast.DropDatabaseStmt) error {
	database := stmt.Name.O
	if err := r.lockDatabase(database); err != nil {
		return err
	}
	if r.stmt.Tables.Schema().Database(database) == nil {
		return r.failUnless(stmt.IfExists, errNoDatabaseToDrop.New(database))
	}
	var names []draft.Name
	for _, t := range r.stmt.Tables.Schema().Tables(database) {
		names = append(names, draft.NameOf(t))
	}
	if err := r.editor.LockTables(names...); err != nil {
		return err
	}
	programs := r.stmt.Tables.Schema().Programs(database)
	if err := r.lockPrograms(programs); err != nil {
		return err
	}
	err := r.editor.Apply(func(change *catalog.Change) error {
		change.DropDatabase(database)
		return r.checkNoOrphans(change.Schema(), names)
	})
	if err != nil {
		return err
	}
	r.result.AffectedRows = uint64(len(names))
	r.stmt.Tables.ForgetDatabase(database)
	return r.revokeOnDropped(programs...)
}
