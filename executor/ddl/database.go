package ddl

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var (
	errDatabaseExists     = sqlerr.Define(1007, "HY000", "Can't create database '%s'; database exists")
	errNoDatabaseToDrop   = sqlerr.Define(1008, "HY000", "Can't drop database '%s'; database doesn't exist")
	errTwoModes           = sqlerr.Define(1302, "HY000", "Conflicting declarations: 'READ ONLY=0' and 'READ ONLY=1'")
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
	return r.putDatabase(&catalog.Database{Name: database, Collation: cmp.Or(collation, r.stmt.Vars.Server)})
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
	altered := &catalog.Database{Name: database, Collation: cmp.Or(collation, old.Collation), ReadOnly: old.ReadOnly}
	if err := r.setReadOnly(altered, stmt.Options); err != nil {
		return err
	}
	r.result.AffectedRows = 1
	return r.putDatabase(altered)
}

// setReadOnly applies READ ONLY, which is all that may change in a database that stays so.
func (r *Runner) setReadOnly(db *catalog.Database, options []*ast.DatabaseOption) error {
	given := 0
	for _, option := range options {
		if option.Tp != parse.DatabaseOptionReadOnly {
			continue
		}
		if given > 0 && db.ReadOnly != (option.UintValue == 1) {
			return errTwoModes.New()
		}
		db.ReadOnly, given = option.UintValue == 1, given+1
	}
	if !db.ReadOnly {
		return nil
	}
	if err := r.stmt.Tables.CheckWritable(db.Name); err != nil && given < len(options) {
		return err
	}
	// The transactions that have written its tables must end first.
	return r.editor.LockAll(r.tablesOf(db.Name), txn.NameFreeze)
}

func (r *Runner) tablesOf(database string) (names []draft.Name) {
	for _, t := range r.stmt.Tables.Schema().Tables(database) {
		names = append(names, draft.NameOf(t))
	}
	return names
}

func (r *Runner) putDatabase(db *catalog.Database) error {
	return r.editor.Apply(func(change *catalog.Change) error {
		change.PutDatabase(db)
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
	if err := r.stmt.Tables.CheckWritable(database); err != nil {
		return err
	}
	names := r.tablesOf(database)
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
