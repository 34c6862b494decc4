package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// Bare strips parentheses and unary plus, which MySQL's tree does not keep.
func Bare(expr ast.ExprNode) ast.ExprNode { return bare(expr) }
