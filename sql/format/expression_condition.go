package format

import (
	"slices"
	"strconv"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

var predicateFunctions = []string{
	"is_ipv4", "is_ipv4_compat", "is_ipv4_mapped", "is_ipv6", "is_uuid", "isnull", "json_contains", "json_contains_path",
	"json_memberof", "json_overlaps", "json_schema_valid", "json_valid", "regexp_like", "strcmp",
}

// binaryPredicates gives each operator's spelling, and that of its opposite if it has one.
var binaryPredicates = map[opcode.Op][2]string{
	opcode.EQ: {"=", "<>"}, opcode.NE: {"<>", "="}, opcode.LT: {"<", ">="}, opcode.LE: {"<=", ">"},
	opcode.GT: {">", "<="}, opcode.GE: {">=", "<"}, opcode.NullEQ: {"<=>"},
	opcode.LogicAnd: {"and", "or"}, opcode.LogicOr: {"or", "and"}, opcode.LogicXor: {"xor"},
}

// IsPredicate reports whether MySQL takes e to be boolean by its form, as a CHECK must be.
func IsPredicate(e ast.ExprNode) bool {
	switch e := parse.Bare(e).(type) {
	case *ast.IsNullExpr, *ast.IsTruthExpr, *ast.BetweenExpr, *ast.PatternInExpr,
		*ast.PatternLikeOrIlikeExpr, *ast.PatternRegexpExpr:
		return true
	case *ast.BinaryOperationExpr:
		return binaryPredicates[e.Op][0] != ""
	case *ast.UnaryOperationExpr:
		return e.Op == opcode.Not || e.Op == opcode.Not2
	case *ast.FuncCallExpr:
		return slices.Contains(predicateFunctions, e.FnName.L)
	case *parse.Literal:
		return e.Form == parse.FormBoolean
	}
	return false
}

// either returns b if second is set, and otherwise a.
func either(second bool, a, b string) string {
	if second {
		return b
	}
	return a
}

// withoutNot strips the NOTs around e, each of which flips negated.
func withoutNot(e ast.ExprNode, negated bool) (ast.ExprNode, bool) {
	for {
		not, ok := parse.Bare(e).(*ast.UnaryOperationExpr)
		if !ok || !IsPredicate(not) {
			return parse.Bare(e), negated
		}
		e, negated = not.V, !negated
	}
}

// condition writes e, or its negation, as a truth value.
func (p *printer) condition(e ast.ExprNode, negated bool) {
	e, negated = withoutNot(e, negated)
	if p.special != nil && testsSubquery(e) {
		p.negate(negated, e)
		return
	}
	if !IsPredicate(e) {
		p.print(either(negated, "(0 <> ", "(0 = "), e, ")")
		return
	}
	switch e := e.(type) {
	case *ast.BinaryOperationExpr:
		p.binaryCondition(e, negated)
	case *ast.IsNullExpr:
		p.print("(", e.Expr, either(e.Not != negated, " is null)", " is not null)"))
	case *ast.IsTruthExpr:
		p.print("(")
		p.condition(e.Expr, false)
		p.print(either(e.Not != negated, " is ", " is not "), strconv.FormatBool(e.True != 0), ")")
	case *ast.BetweenExpr:
		p.print("(", e.Expr, either(e.Not != negated, " between ", " not between "), e.Left, " and ", e.Right, ")")
	case *ast.PatternInExpr:
		if len(e.List) == 1 {
			p.print("(", e.Expr, either(e.Not != negated, " = ", " <> "), e.List, ")")
		} else {
			p.print("(", e.Expr, either(e.Not != negated, " in (", " not in ("), e.List, "))")
		}
	case *ast.PatternLikeOrIlikeExpr:
		p.negate(e.Not != negated, "(", e.Expr, " like ", e.Pattern, p.escapeClause(e.Escape), ")")
	case *ast.PatternRegexpExpr:
		p.negate(e.Not != negated, "regexp_like(", e.Expr, ",", e.Pattern, ")")
	case *parse.Literal:
		p.negate(negated, strconv.FormatBool(e.Value.Int() != 0))
	case *ast.FuncCallExpr:
		p.predicateCall(e, negated)
	}
}

// negate writes pieces, under NOT if negated.
func (p *printer) negate(negated bool, pieces ...any) {
	p.print(either(negated, "", "(not("))
	p.print(pieces...)
	p.print(either(negated, "", "))"))
}

func (p *printer) predicateCall(e *ast.FuncCallExpr, negated bool) {
	switch {
	case e.FnName.L == "isnull" && len(e.Args) == 1:
		p.condition(&ast.IsNullExpr{Expr: e.Args[0]}, negated)
	case e.FnName.L == "json_memberof" && len(e.Args) == 2:
		p.negate(negated, e.Args[0], " member of (", e.Args[1], ")")
	default:
		p.negate(negated, e.FnName.L+"(", e.Args, ")")
	}
}

func (p *printer) escapeClause(escape byte) string {
	if escape == '\\' {
		return ""
	}
	clause := printer{collation: p.collation, special: p.special}
	clause.print(" escape ", parse.NewLiteral(value.Text(either(escape == 0, string(rune(escape)), ""))))
	return clause.text.String()
}

func (p *printer) binaryCondition(e *ast.BinaryOperationExpr, negated bool) {
	spellings := binaryPredicates[e.Op]
	switch operator := either(negated, spellings[0], spellings[1]); {
	case e.Op == opcode.LogicAnd, e.Op == opcode.LogicOr:
		p.print("(")
		p.chain(e, negated, operator)
		p.print(")")
	case e.Op == opcode.LogicXor:
		p.print("(")
		p.condition(e.L, negated)
		p.print(" xor ")
		p.condition(e.R, false)
		p.print(")")
	case operator == "":
		p.negate(true, e)
	default:
		p.print("(", e.L, " "+operator+" ", e.R, ")")
	}
}

// chain writes the operands of nested ANDs, or of nested ORs, as one flat list.
func (p *printer) chain(e ast.ExprNode, negated bool, operator string) {
	e, negated = withoutNot(e, negated)
	binary, ok := e.(*ast.BinaryOperationExpr)
	if !ok || either(negated, binaryPredicates[binary.Op][0], binaryPredicates[binary.Op][1]) != operator {
		p.condition(e, negated)
		return
	}
	p.chain(binary.L, negated, operator)
	p.print(" " + operator + " ")
	p.chain(binary.R, negated, operator)
}
