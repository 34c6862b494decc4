package ddl

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
)

const maxNameLength = 64

var (
	errDatabaseDenied = sqlerr.Define(1044, "42000", "Access denied for user '%s'@'%s' to database '%s'")
	errNameTooLong    = sqlerr.Define(1059, "42000", "Identifier name '%.100s' is too long")
	errDatabaseName   = sqlerr.Define(1102, "42000", "Incorrect database name '%s'")
	errTableName      = sqlerr.Define(1103, "42000", "Incorrect table name '%s'")
	errColumnName     = sqlerr.Define(1166, "42000", "Incorrect column name '%.100s'")
	errIndexName      = sqlerr.Define(1280, "42000", "Incorrect index name '%s'")
	errNameCharacters = sqlerr.Define(1300, "HY000", "Invalid utf8mb4 character string: '%X'")
)

// A name is that of a table or view, with its database.
type name struct{ database, table string }

func nameOf(t *catalog.Table) name { return name{t.Database, t.Name} }

func parentOf(key *catalog.ForeignKey) name { return name{key.ParentDatabase, key.ParentTable} }

func (n name) String() string { return n.database + "." + n.table }

func (n name) in(schema *catalog.Schema) *catalog.Table { return schema.Table(n.database, n.table) }

// checkName refuses a bad identifier. malformed is the error for one that is empty, holds a zero byte or ends in a space.
func checkName(identifier string, malformed sqlerr.Kind) error {
	switch {
	case !utf8.ValidString(identifier):
		return errNameCharacters.New(identifier)
	case identifier == "" || strings.HasSuffix(identifier, " ") || strings.Contains(identifier, "\x00"):
		return malformed.New(identifier)
	case utf8.RuneCountInString(identifier) > maxNameLength:
		return errNameTooLong.New(identifier)
	}
	return nil
}

// unusedName returns base, or else the first of base_2, base_3, ... that is not taken.
func unusedName(base string, taken func(string) bool) string {
	candidate := base
	for n := 2; taken(candidate); n++ {
		runes := []rune(base)
		candidate = string(runes[:min(len(runes), maxNameLength-3)]) + "_" + strconv.Itoa(n)
	}
	return candidate
}

// resolve checks the name of a table that the statement will define, change or drop.
func (r *Runner) resolve(t *ast.TableName) (name, error) {
	if err := checkName(t.Name.O, errTableName); err != nil {
		return name{}, err
	}
	database, err := r.stmt.Tables.DatabaseOr(t.Schema.O)
	if err != nil {
		return name{}, err
	}
	return name{database, t.Name.O}, r.checkDatabaseName(database)
}

func (r *Runner) checkDatabaseName(database string) error {
	if r.stmt.Tables.IsSystemDatabase(database) {
		return errDatabaseDenied.New(r.stmt.Access.Name().User, r.stmt.Access.Name().Host, database)
	}
	return checkName(database, errDatabaseName)
}

// checkFree reports why a new table cannot have a name.
func checkFree(schema *catalog.Schema, n name) error {
	switch {
	case schema.Database(n.database) == nil:
		return sqlerr.UnknownDatabase.New(n.database)
	case n.in(schema) != nil:
		return sqlerr.TableExists.New(n.table)
	}
	return nil
}

// openForChange returns the temporary table of this name, or else locks the stored table or view, and others with it.
func (r *Runner) openForChange(n name, others ...name) (*catalog.Table, error) {
	if t := r.stmt.Tables.Temporary(n.database, n.table); t != nil {
		// Its rows are read and replaced outside the session's transaction.
		return t, r.stmt.Tx.Commit()
	}
	if err := r.stmt.Locks.CheckListed(n.database, n.table); err != nil {
		return nil, err
	}
	if err := r.lockTables(append(others, n)...); err != nil {
		return nil, err
	}
	return existing(r.stmt.Tables.Schema(), n)
}

func existing(schema *catalog.Schema, n name) (*catalog.Table, error) {
	if schema.Database(n.database) == nil {
		return nil, sqlerr.UnknownDatabase.New(n.database)
	}
	if t := n.in(schema); t != nil {
		return t, nil
	}
	return nil, sqlerr.NoSuchTable.New(n.database, n.table)
}
