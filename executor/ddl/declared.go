// Package ddl runs the statements that change the schema.
package ddl

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

// Handles reports whether a statement is DDL.
func Handles(node ast.StmtNode) bool {
	_, is := node.(ast.DDLNode)
	return is
}

// DropTemporaries drops the session's temporary tables.
func DropTemporaries(*session.Session) error { return nil }

// Run runs one statement.
func Run(*session.Session, *parse.Statement) (wire.Result, error) {
	return wire.Result{}, sqlerr.Unsupported("DDL")
}
