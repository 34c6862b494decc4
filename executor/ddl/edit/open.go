package edit

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errDatabaseDenied = sqlerr.Define(1044, "42000", "Access denied for user '%s'@'%s' to database '%s'")

// Resolve checks the name of a table that the statement will define, change or drop.
func (e *Editor) Resolve(t *ast.TableName) (draft.Name, error) {
	if err := draft.CheckName(t.Name.O, draft.ErrTableName); err != nil {
		return draft.Name{}, err
	}
	database, err := e.Stmt.Tables.DatabaseOr(t.Schema.O)
	if err != nil {
		return draft.Name{}, err
	}
	return draft.Name{Database: database, Table: t.Name.O}, e.CheckDatabaseName(database)
}

// CheckDatabaseName refuses a bad name, and that of a system database.
func (e *Editor) CheckDatabaseName(database string) error {
	if e.Stmt.Tables.IsSystemDatabase(database) {
		return errDatabaseDenied.New(e.Stmt.Access.Name().User, e.Stmt.Access.Name().Host, database)
	}
	return draft.CheckName(database, draft.ErrDatabaseName)
}

// OpenForChange returns the temporary table of this name, or else locks the stored table or view, and others with it.
func (e *Editor) OpenForChange(n draft.Name, others ...draft.Name) (*catalog.Table, error) {
	if t := e.Stmt.Tables.Temporary(n.Database, n.Table); t != nil {
		// Its rows are read and replaced outside the session's transaction.
		return t, e.Stmt.Tx.Commit()
	}
	if err := e.Stmt.Locks.CheckListed(n.Database, n.Table); err != nil {
		return nil, err
	}
	if err := e.LockTables(append(others, n)...); err != nil {
		return nil, err
	}
	return existing(e.Stmt.Tables.Schema(), n)
}

func existing(schema *catalog.Schema, n draft.Name) (*catalog.Table, error) {
	if schema.Database(n.Database) == nil {
		return nil, sqlerr.UnknownDatabase.New(n.Database)
	}
	if t := n.In(schema); t != nil {
		return t, nil
	}
	return nil, sqlerr.NoSuchTable.New(n.Database, n.Table)
}
