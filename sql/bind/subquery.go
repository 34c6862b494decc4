package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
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
		throw(ErrStoredSubquery)
	}
	p.unordered, p.anonymous = true, true
	return b.query(node, p)
}

func (q *query) ofWidth(n int) *query {
	if len(q.items) != n {
		throw(sqlerr.OperandColumns.New(n))
	}
	return q
}

// scalarOf is one column of the only row of q.
func scalarOf(q *query, column int) expr.Expr {
	result := q.items[column].expr
	if _, noClauses := q.root.(*plan.Values); noClauses && q.block != nil {
		return result
	}
	if t := result.Type(); t.HexLiteral {
		result = materialized(result)
	} else if t.Members != nil {
		result = expr.Convert(result, value.StringType(t.CharLength(), t.Collation, t.Coercibility))
	}
	siblings, t := slices.Delete(q.outputs(), column, column+1), result.Type().WithNotNull(false)
	if q.block == nil || q.block.node.From != nil {
		t = withoutTruth(t)
	}
	return &plan.Subquery{Kind: plan.Scalar, Root: q.root, Result: result, Typ: t, Siblings: siblings}
}

// rowSubquery makes each column a scalar subquery of its own, so that the
// comparison stays outside, where an index can serve it.
func (b *binder) rowSubquery(s *scope, node *ast.SubqueryExpr, q *query) expr.Expr {
	shares, shared := len(q.items) > 1 && q.isVolatile() && q.isSelfContained(), 0
	column := func(q *query, i int) expr.Expr {
		if shares {
			q = b.computedOnce(&shared, q)
		}
		return scalarOf(q, i)
	}
	columns := []expr.Expr{column(q, 0)}
	for i := 1; i < len(q.items); i++ {
		b.expand(b.naming, func() { columns = append(columns, column(b.subquery(s, node), i)) })
	}
	return b.rowOf(columns)
}

// comparison binds left op right, either of which may be a row. A row subquery that could give another row if it ran
// again, or whose having no row differs from its having NULLs, holds the whole comparison as its result.
func (b *binder) comparison(s *scope, op string, left, right ast.ExprNode) expr.Expr {
	var holders []*query
	side := func(node ast.ExprNode) expr.Expr {
		subquery, ok := parse.Bare(node).(*ast.SubqueryExpr)
		if !ok {
			return b.operand(s, node)
		}
		q := b.subquery(s, subquery)
		if len(q.items) == 1 || op != expr.OpNullSafeEQ && !q.isVolatile() {
			return b.rowSubquery(s, subquery, q)
		}
		holders = append(holders, q)
		return b.rowOf(q.outputs())
	}
	test := b.call(op, side(left), side(right))
	for _, q := range slices.Backward(holders) {
		test = &plan.Subquery{Kind: plan.Scalar, Root: q.root, Result: test, Typ: truthType(false)}
	}
	if op == expr.OpNullSafeEQ && holders != nil {
		return b.call(expr.OpIsTrue, test)
	}
	return test
}

func truthType(notNull bool) *value.Type {
	return &value.Type{Code: value.TypeBigInt, Length: 1, NotNull: notNull, Boolean: true}
}

func (b *binder) exists(s *scope, node ast.Node) expr.Expr {
	q := b.nestedQuery(node, placement{outer: s, existential: true, asSet: true})
	return &plan.Subquery{Kind: plan.Exists, Root: q.root, Typ: truthType(true)}
}

// forSome is left op ANY (node).
func (b *binder) forSome(s *scope, left expr.Expr, op string, node ast.Node) expr.Expr {
	q := b.nestedQuery(node, placement{outer: s, asSet: true})
	if q.limited {
		throw(sqlerr.Unsupported("LIMIT & IN/ALL/ANY/SOME subquery"))
	}
	width := 1
	if row, ok := left.(*expr.Call); ok && row.Name == expr.OpRow && op == expr.OpEQ {
		width = len(row.Args)
	}
	test := b.call(op, left, b.rowOf(q.ofWidth(width).outputs()))
	return &plan.Subquery{Kind: plan.Any, Root: q.root, Result: test, Typ: truthType(test.Type().NotNull)}
}

func (b *binder) quantified(s *scope, n *ast.CompareSubqueryExpr) expr.Expr {
	if n.Op == opcode.NullEQ {
		throw(sqlerr.Syntax.New("<=>", 1))
	}
	op := operatorNames[n.Op]
	if n.All {
		op = oppositeTests[n.Op]
	}
	return b.negateIf(n.All, b.forSome(s, b.operand(s, n.L), op, n.R))
}
