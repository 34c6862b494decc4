package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// OperatorBefore returns the operator that precedes an operand of a set operation, or nil for the first.
func OperatorBefore(node ast.Node) *ast.SetOprType {
	switch n := node.(type) {
	case *ast.SelectStmt:
		return n.AfterSetOperator
	case *ast.SetOprSelectList:
		return n.AfterSetOperator
	}
	return nil
}

// SubqueryOf returns the subquery that is the whole list of an IN, or nil.
func SubqueryOf(n *ast.PatternInExpr) ast.ExprNode {
	if len(n.List) == 1 {
		if parenthesized, ok := Bare(n.List[0]).(*ast.SubqueryExpr); ok {
			return parenthesized
		}
	}
	return n.Sel
}
