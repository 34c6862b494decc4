package format

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// A queryPrinter spells the expressions of a view as [Expression] does those
// of a table, but leaves strings to the view's collation.
type queryPrinter struct {
	Collation value.Collation
	// Special spells the nodes whose text depends on the query around them, such
	// as columns, aggregates and subqueries. It returns "" for all others.
	Special func(ast.ExprNode) string
}

// Value spells an expression.
func (q queryPrinter) Value(e ast.ExprNode) (string, error) {
	p := printer{collation: q.Collation, special: q.Special}
	p.expression(e)
	return p.text.String(), p.err
}

// Condition spells an expression that is taken as true or false.
func (q queryPrinter) Condition(e ast.ExprNode) (string, error) {
	p := printer{collation: q.Collation, special: q.Special}
	p.condition(e, false)
	return p.text.String(), p.err
}

// printSpecial writes e if it is a node that only the query's printer can spell.
func (p *printer) printSpecial(e ast.ExprNode) bool {
	if p.special == nil {
		return false
	}
	text := p.special(parse.Bare(e))
	p.print(text)
	return text != ""
}

func testsSubquery(e ast.ExprNode) bool {
	switch e := e.(type) {
	case *ast.PatternInExpr:
		if len(e.List) != 1 {
			return e.Sel != nil
		}
		_, parenthesized := parse.Bare(e.List[0]).(*ast.SubqueryExpr)
		return parenthesized
	case *ast.ExistsSubqueryExpr, *ast.CompareSubqueryExpr:
		return true
	}
	return false
}
