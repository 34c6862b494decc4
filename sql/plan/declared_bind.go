package plan

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// A Request is a statement to bind. Node is Statement.Node, or a query within it.
type Request struct {
	Statement *parse.Statement
	Node      ast.Node
	Params    []*value.Type
	Settings  Settings
}

// Bind resolves the names and types of a query, INSERT, REPLACE, UPDATE or DELETE.
// Its INTO clause is left to the caller. The plan must be optimized before it runs.
func Bind(env Environment, req Request) (*Plan, error) { panic("declared") }

// BindValues binds expressions outside any query, as in SET and DO, as a Query of one row.
func BindValues(env Environment, req Request, exprs []ast.ExprNode) (*Plan, error) { panic("declared") }

// BindView binds the query of CREATE VIEW, and fills in the view's Query and Definition.
func BindView(env Environment, req Request, view *catalog.View) (*Plan, error) { panic("declared") }

// CompileRules compiles a table's defaults, generated columns and checks.
func CompileRules(t *catalog.Table, settings expr.Settings) (*Rules, error) { panic("declared") }

// BindOverTable binds a stored expression with slot i for column i. It refuses
// subqueries, aggregates, variables and parameters. clause names the place in errors.
func BindOverTable(t *catalog.Table, e ast.ExprNode, settings expr.Settings, clause string) (expr.Expr, error) {
	panic("declared")
}
