package plan

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// oppositeTests turn x op ALL into NOT (x opposite ANY).
var oppositeTests = map[opcode.Op]string{
	opcode.EQ: expr.OpNE, opcode.NE: expr.OpEQ,
	opcode.LT: expr.OpGE, opcode.GE: expr.OpLT,
	opcode.GT: expr.OpLE, opcode.LE: expr.OpGT,
}

func (b *binder) subquery(s *scope, node ast.Node) *query {
	return b.nestedQuery(node, placement{outer: s})
}

func (b *binder) nestedQuery(node ast.Node, p placement) *query {
	if b.storedClause != "" {
		refuse(ErrStoredSubquery)
	}
	p.unordered, p.anonymous = true, true
	return b.query(node, p)
}

func (q *query) ofWidth(n int) *query {
	if len(q.items) != n {
		refuse(sqlerr.OperandColumns.New(n))
	}
	return q
}

// scalarOf is one column of the only row of q.
func scalarOf(q *query, column int) expr.Expr {
	result := q.items[column].expr
	if _, noClauses := q.root.(*Values); noClauses && q.block != nil {
		return result
	}
	siblings := slices.Delete(q.outputs(), column, column+1)
	return &Subquery{Kind: Scalar, Root: q.root, Result: result, Typ: result.Type().WithNotNull(false), siblings: siblings}
}

// rowSubquery makes each column a scalar subquery of its own, so that the
// comparison stays outside, where an index can serve it.
func (b *binder) rowSubquery(s *scope, node *ast.SubqueryExpr) expr.Expr {
	q := b.subquery(s, node)
	columns := []expr.Expr{scalarOf(q, 0)}
	for i := 1; i < len(q.items); i++ {
		b.expand(b.naming, func() { columns = append(columns, scalarOf(b.subquery(s, node), i)) })
	}
	return b.rowOf(columns)
}

func truthType(notNull bool) *value.Type {
	return &value.Type{Code: value.TypeBigInt, Length: 1, NotNull: notNull, Boolean: true}
}

func (b *binder) exists(s *scope, node ast.Node) expr.Expr {
	return &Subquery{Kind: Exists, Root: b.nestedQuery(node, placement{outer: s, existential: true}).root, Typ: truthType(true)}
}

// forSome is left op ANY (node).
func (b *binder) forSome(s *scope, left expr.Expr, op string, node ast.Node) expr.Expr {
	q := b.subquery(s, node)
	if q.limited {
		refuse(sqlerr.Unsupported("LIMIT & IN/ALL/ANY/SOME subquery"))
	}
	width := 1
	if row, ok := left.(*expr.Call); ok && row.Name == expr.OpRow && op == expr.OpEQ {
		width = len(row.Args)
	}
	test := b.call(op, left, b.rowOf(q.ofWidth(width).outputs()))
	return &Subquery{Kind: Any, Root: q.root, Result: test, Typ: truthType(test.Type().NotNull)}
}

func (b *binder) quantified(s *scope, n *ast.CompareSubqueryExpr) expr.Expr {
	if n.Op == opcode.NullEQ {
		refuse(sqlerr.Syntax.New("<=>", 1))
	}
	op := operatorNames[n.Op]
	if n.All {
		op = oppositeTests[n.Op]
	}
	return b.negateIf(n.All, b.forSome(s, b.operand(s, n.L), op, n.R))
}
