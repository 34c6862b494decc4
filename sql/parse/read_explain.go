package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errIntoImplicitFormat = sqlerr.Define(6006, "0A000", "EXPLAIN INTO does not support implicit FORMAT.")
	errIntoFormat         = sqlerr.Define(6007, "0A000", "EXPLAIN INTO does not support FORMAT=%s.")
	errIntoForConnection  = sqlerr.Define(6009, "0A000", "EXPLAIN FOR CONNECTION does not support the INTO clause.")
)

// Explain is EXPLAIN of a statement. That of a table is an [ast.ExplainStmt] that holds a SHOW COLUMNS.
type Explain struct {
	statement
	Statement ast.StmtNode
	Analyze   bool
	// Each of these may be empty. Format is in lower case, and Into the name of a user variable.
	Format, Into, Database string
}

// explain reads EXPLAIN or DESCRIBE.
func (r *reader) explain() ast.StmtNode {
	if r.isName() && !r.follows("FORMAT", "=") {
		return r.describeTable()
	}
	node := &Explain{Analyze: r.accept("ANALYZE")}
	if r.accept("FORMAT", "=") {
		written := r.nameOrString()
		node.Format = strings.ToLower(written)
		if node.Format != "traditional" && node.Format != "tree" && node.Format != "json" {
			r.failLater(sqlerr.UnknownExplainFormat.New(written))
		}
	}
	if !node.Analyze && r.accept("INTO") {
		r.explainInto(node)
	}
	if r.accept("FOR", "CONNECTION") {
		return r.explainConnection(node)
	}
	if r.accept("FOR") {
		r.expectAny("SCHEMA", "DATABASE")
		node.Database = r.name()
	}
	node.Statement = r.dataStatement()
	if into, ok := node.Statement.(*SelectInto); ok { // nothing is stored
		node.Statement = into.Query
	}
	return node
}

func (r *reader) describeTable() ast.StmtNode {
	show := &ast.ShowStmt{Tp: ast.ShowColumns, Table: r.tableName()}
	if r.isName() {
		show.Column = &ast.ColumnName{Name: r.identifier()}
	} else if !r.atEnd() {
		show.Column = &ast.ColumnName{Name: ast.NewCIStr(r.bytes())}
	}
	return &ast.ExplainStmt{Stmt: show}
}

func (r *reader) explainInto(node *Explain) {
	node.Into = strings.ToLower(r.userVariable())
	switch {
	case r.follows("FOR", "CONNECTION"):
		r.failLater(errIntoForConnection.New())
	case node.Format == "":
		r.failLater(errIntoImplicitFormat.New())
	case node.Format != "json":
		r.failLater(errIntoFormat.New(strings.ToUpper(node.Format)))
	}
}

func (r *reader) explainConnection(node *Explain) ast.StmtNode {
	if node.Analyze {
		r.failLater(sqlerr.Unsupported("EXPLAIN ANALYZE FOR CONNECTION"))
	}
	return &ast.ExplainForStmt{Format: node.Format, ConnectionID: r.number(64)}
}
