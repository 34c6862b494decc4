package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// operatorNames are expr's names for the parser's binary operators.
var operatorNames = [...]string{
	opcode.LogicAnd: expr.OpAnd, opcode.LogicOr: expr.OpOr, opcode.LogicXor: expr.OpXor,
	opcode.EQ: expr.OpEQ, opcode.NE: expr.OpNE, opcode.NullEQ: expr.OpNullSafeEQ,
	opcode.LT: expr.OpLT, opcode.LE: expr.OpLE, opcode.GT: expr.OpGT, opcode.GE: expr.OpGE,
	opcode.Plus: expr.OpAdd, opcode.Minus: expr.OpSub, opcode.Mul: expr.OpMul, opcode.Div: expr.OpDiv,
	opcode.IntDiv: expr.OpIntDiv, opcode.Mod: expr.OpMod,
	opcode.And: expr.OpBitAnd, opcode.Or: expr.OpBitOr, opcode.Xor: expr.OpBitXor,
	opcode.LeftShift: expr.OpShiftLeft, opcode.RightShift: expr.OpShiftRight,
}

// expr binds an expression that has a single value.
func (b *binder) expr(s *scope, node ast.ExprNode) expr.Expr {
	b.spend(1)
	switch n := node.(type) {
	case *parse.Param:
		return b.parameter(n)
	case *parse.Local:
		return b.local(n.Variable)
	case *parse.Literal:
		return b.literal(n)
	case *ast.ColumnNameExpr:
		return b.column(s, n.Name)
	case *ast.ParenthesesExpr:
		return b.expr(s, n.Expr)
	case *ast.BinaryOperationExpr:
		return b.binary(s, n)
	case *ast.UnaryOperationExpr:
		return b.unary(s, n)
	case *ast.FuncCallExpr:
		return b.function(s, n)
	case *ast.AggregateFuncExpr:
		return b.aggregate(s, n)
	case *ast.WindowFuncExpr:
		return b.windowFunction(s, n)
	case *ast.CaseExpr:
		return b.caseExpr(s, n)
	case *ast.MatchAgainst:
		return b.match(s, n)
	case *ast.FuncCastExpr:
		return must(b.Cast(b.expr(s, n.Expr), castType(n, b.Collation)))
	case *parse.ShapeCast:
		name := "cast_as_" + value.GeometryType(n.Shape).Name()
		return must(b.Call(name, builtin.CastToShape(n.Shape), b.expr(s, n.Operand)))
	case *parse.BinaryCast:
		return b.expr(s, n.Cast)
	case *parse.FlaggedWeightString:
		return b.expr(s, n.Call)
	case *parse.InUTC:
		return b.call("at time zone", b.expr(s, n.Timestamp), b.constant(value.Text("+00:00")))
	case *ast.SetCollationExpr:
		return must(expr.Collate(b.expr(s, n.Expr), parse.CharsetName(n.Collate)))
	case *ast.SubqueryExpr:
		return scalarOf(b.subquery(s, n).ofWidth(1), 0)
	case *ast.VariableExpr:
		b.variableUses++
		return b.variable(s, n)
	case *ast.DefaultExpr:
		return b.defaultOf(s, n)
	case *ast.ValuesExpr:
		return b.proposedValue(s, n.Column.Name)
	case *parse.InsertedValue:
		return b.insertedValue(s, n)
	case *parse.JSONValue:
		return b.jsonValue(s, n)
	case *ast.RowExpr:
		throw(sqlerr.OperandColumns.New(1))
	}
	return b.predicate(s, node)
}

// predicate binds the tests that are not written as binary operators.
func (b *binder) predicate(s *scope, node ast.ExprNode) expr.Expr {
	switch n := node.(type) {
	case *ast.IsNullExpr:
		return b.negateIf(n.Not, b.call(expr.OpIsNull, b.expr(s, n.Expr)))
	case *ast.IsTruthExpr:
		if n.True == 0 {
			return b.negateIf(n.Not, b.call(expr.OpIsFalse, b.expr(s, n.Expr)))
		}
		return b.negateIf(n.Not, b.call(expr.OpIsTrue, b.expr(s, n.Expr)))
	case *ast.BetweenExpr:
		return b.negateIf(n.Not, b.call(expr.OpBetween, b.exprs(s, n.Expr, n.Left, n.Right)...))
	case *ast.PatternInExpr:
		return b.negateIf(n.Not, b.in(s, n))
	case *ast.PatternLikeOrIlikeExpr:
		return b.negateIf(n.Not, b.like(s, n))
	case *ast.PatternRegexpExpr:
		return b.negateIf(n.Not, b.call("regexp_like", b.exprs(s, n.Expr, n.Pattern)...))
	case *ast.ExistsSubqueryExpr:
		return b.negateIf(n.Not, b.exists(s, n.Sel))
	case *ast.CompareSubqueryExpr:
		return b.quantified(s, n)
	}
	throw(sqlerr.Unsupported("this kind of expression"))
	return nil
}

func (b *binder) exprs(s *scope, nodes ...ast.ExprNode) []expr.Expr {
	bound := make([]expr.Expr, len(nodes))
	for i, node := range nodes {
		bound[i] = b.expr(s, node)
	}
	return bound
}

func (b *binder) call(name string, args ...expr.Expr) expr.Expr {
	return must(builtin.Call(b.Settings.Settings, name, args...))
}

func (b *binder) negateIf(not bool, e expr.Expr) expr.Expr {
	if not {
		return b.call(expr.OpNot, e)
	}
	return e
}

// chainOf lists the operands of a chain of AND or of OR, however they are grouped.
func chainOf(op opcode.Op, node ast.ExprNode) []ast.ExprNode {
	var operands []ast.ExprNode
	for pending := []ast.ExprNode{node}; len(pending) > 0; {
		last := len(pending) - 1
		if n, ok := parse.Bare(pending[last]).(*ast.BinaryOperationExpr); ok && n.Op == op {
			pending = append(pending[:last], n.R, n.L)
		} else {
			operands, pending = append(operands, pending[last]), pending[:last]
		}
	}
	return operands
}

// conditions binds a search condition, which may be nil, as the parts that must all hold.
func (b *binder) conditions(s *scope, node ast.ExprNode) []expr.Expr {
	if node == nil {
		return nil
	}
	nodes := chainOf(opcode.LogicAnd, node)
	parts := make([]expr.Expr, len(nodes))
	for i, node := range nodes {
		parts[i] = expr.AsCondition(b.expr(s, node))
		if s.clause == inWhere && isName(testedForNull(node)) {
			parts[i] = b.orZeroDate(parts[i])
		}
	}
	return parts
}

// testedForNull returns x if a condition says that x is NULL, and otherwise nil.
func testedForNull(node ast.ExprNode) ast.ExprNode {
	negated := false
	for {
		switch n := parse.Bare(node).(type) {
		case *ast.UnaryOperationExpr:
			if n.Op == opcode.Not || n.Op == opcode.Not2 {
				node, negated = n.V, !negated
				continue
			}
		case *ast.IsNullExpr:
			if n.Not == negated {
				return n.Expr
			}
		case *ast.FuncCallExpr:
			if n.FnName.L == ast.IsNull && !negated {
				return n.Args[0]
			}
		}
		return nil
	}
}

// orZeroDate widens a test for NULL of the column that was bound last. In a WHERE clause, outside any OR,
// MySQL takes the zero date of a NOT NULL DATE or DATETIME column for NULL.
func (b *binder) orZeroDate(isNull expr.Expr) expr.Expr {
	f := b.references[len(b.references)-1].field
	if f == nil || f.source.merged != nil || f.typ.Code != value.TypeDate && f.typ.Code != value.TypeDateTime {
		return isNull
	}
	declared := f.typ
	if f.source.scan != nil {
		declared = f.definition().Type
	} else if f.shows != nil {
		declared = f.shows.typ
	}
	if !declared.NotNull {
		return isNull
	}
	column := isNull
	for len(column.Children()) > 0 {
		column = column.Children()[0]
	}
	isZero := b.call(expr.OpEQ, column, &expr.Const{Value: declared.Zero(), Typ: declared})
	if column.Type().NotNull {
		return isZero
	}
	return b.call(expr.OpOr, isNull, isZero)
}

func comparesRows(op opcode.Op) bool {
	return op >= opcode.GE && op <= opcode.GT || op == opcode.NullEQ
}

func (b *binder) binary(s *scope, n *ast.BinaryOperationExpr) expr.Expr {
	name := operatorNames[n.Op]
	switch {
	case n.Op == opcode.LogicAnd || n.Op == opcode.LogicOr:
		return b.call(name, b.exprs(s, chainOf(n.Op, n)...)...)
	case comparesRows(n.Op):
		return b.comparison(s, name, n.L, n.R)
	}
	return b.call(name, b.expr(s, n.L), b.expr(s, n.R))
}

func (b *binder) unary(s *scope, n *ast.UnaryOperationExpr) expr.Expr {
	operand := b.expr(s, n.V)
	switch n.Op {
	case opcode.Plus:
		return operand
	case opcode.Minus:
		return b.call(expr.OpNeg, operand)
	case opcode.BitNeg:
		return b.call(expr.OpBitNot, operand)
	}
	return b.call(expr.OpNot, operand)
}

// operand binds one side of a comparison, which may be a row.
func (b *binder) operand(s *scope, node ast.ExprNode) expr.Expr {
	switch n := parse.Bare(node).(type) {
	case *ast.RowExpr:
		return b.rowOf(b.operands(s, n.Values))
	case *ast.SubqueryExpr:
		return b.rowSubquery(s, n, b.subquery(s, n))
	}
	return b.expr(s, node)
}

func (b *binder) operands(s *scope, nodes []ast.ExprNode) []expr.Expr {
	bound := make([]expr.Expr, len(nodes))
	for i, node := range nodes {
		bound[i] = b.operand(s, node)
	}
	return bound
}

func (b *binder) rowOf(values []expr.Expr) expr.Expr {
	if len(values) == 1 {
		return values[0]
	}
	return b.call(expr.OpRow, values...)
}

func (b *binder) in(s *scope, n *ast.PatternInExpr) expr.Expr {
	left := b.operand(s, n.Expr)
	if list := parse.SubqueryOf(n); list != nil {
		return b.forSome(s, left, expr.OpEQ, list)
	}
	return b.call(expr.OpIn, slices.Insert(b.operands(s, n.List), 0, left)...)
}

func (b *binder) like(s *scope, n *ast.PatternLikeOrIlikeExpr) expr.Expr {
	if p, ok := n.Pattern.(*parse.EscapedPattern); ok {
		return b.call(expr.OpLike, b.exprs(s, n.Expr, p.Pattern, p.Escape)...)
	}
	escape := ""
	if n.Escape != 0 {
		escape = string(rune(n.Escape))
	}
	return b.call(expr.OpLike, b.expr(s, n.Expr), b.expr(s, n.Pattern), b.constant(value.Text(escape)))
}

func (b *binder) caseExpr(s *scope, n *ast.CaseExpr) expr.Expr {
	name, args := expr.OpCase, make([]expr.Expr, 0, 2*len(n.WhenClauses)+2)
	if n.Value != nil {
		name, args = expr.OpSimpleCase, append(args, b.expr(s, n.Value))
	}
	for _, when := range n.WhenClauses {
		args = append(args, b.expr(s, when.Expr), b.expr(s, when.Result))
	}
	if n.ElseClause == nil {
		return b.call(name, append(args, b.constant(value.Null))...)
	}
	return b.call(name, append(args, b.expr(s, n.ElseClause))...)
}

func (b *binder) function(s *scope, n *ast.FuncCallExpr) expr.Expr {
	name := n.FnName.L
	switch {
	case n.Schema.O != "":
		return b.storedFunction(s, n)
	case name == ast.Grouping:
		return b.grouping(s, n.Args)
	case !builtin.IsFunction(name) || name == expr.OpRow:
		return b.storedFunction(s, n)
	}
	first, args := len(b.references), make([]expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		if word := format.KeywordOf(arg); word != "" {
			args[i] = b.constant(value.Text(word))
		} else {
			args[i] = b.expr(s, arg)
		}
	}
	if name == ast.AnyValue {
		for i := first; i < len(b.references); i++ {
			b.references[i].anyValue = true
		}
	}
	return b.call(name, args...)
}
