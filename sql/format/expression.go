package format

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// Expression spells an expression over one table's columns in the form that
// MySQL stores and shows: fully parenthesized, with NOT pushed inwards and with
// each string's character set stated. The text means the same on any connection.
// collation is that of the connection, and column spells the name of a column.
func Expression(e ast.ExprNode, collation value.Collation, column func(name string) string) (string, error) {
	p := printer{collation: collation, column: column}
	p.expression(e)
	return p.text.String(), p.err
}

type printer struct {
	text      strings.Builder
	collation value.Collation
	column    func(name string) string
	// special is set for the expressions of a view; see [queryPrinter].
	special func(ast.ExprNode) string
	err     error
}

// print writes strings as they are, expressions in canonical form, and lists of them with commas.
func (p *printer) print(pieces ...any) {
	for _, piece := range pieces {
		switch piece := piece.(type) {
		case string:
			p.text.WriteString(piece)
		case ast.ExprNode:
			p.expression(piece)
		case []ast.ExprNode:
			for i, e := range piece {
				if i > 0 {
					p.print(",")
				}
				p.expression(e)
			}
		}
	}
}

func (p *printer) expression(e ast.ExprNode) {
	if p.printSpecial(e) {
		return
	}
	if IsPredicate(e) {
		p.condition(e, false)
		return
	}
	switch e := parse.Bare(e).(type) {
	case *ast.ColumnNameExpr:
		p.print(p.column(e.Name.Name.O))
	case *parse.Literal:
		p.literal(e)
	case *ast.UnaryOperationExpr:
		p.print(operators[e.Op], "(", e.V, ")")
	case *ast.BinaryOperationExpr:
		p.print("(", e.L, " "+operators[e.Op]+" ", e.R, ")")
	case *ast.RowExpr:
		p.print("(", e.Values, ")")
	case *ast.SetCollationExpr:
		p.print("(", e.Expr, " collate "+parse.CharsetName(strings.ToLower(e.Collate))+")")
	case *ast.CaseExpr:
		p.caseExpression(e)
	case *ast.FuncCastExpr:
		p.cast(e)
	case *parse.ShapeCast:
		p.print("cast(", e.Operand, " as "+strings.ToLower(e.Shape.String())+")")
	case *parse.BinaryCast:
		p.cast(e.Cast)
	case *parse.InUTC:
		p.print(e.Timestamp, " at time zone '+00:00'")
	case *ast.FuncCallExpr:
		p.call(e)
	default:
		p.restore(e)
	}
}

// restore writes what has no canonical form of its own.
func (p *printer) restore(e ast.Node) {
	text, err := Restore(e)
	if err != nil {
		p.err = err
	}
	p.print(text)
}

var operators = map[opcode.Op]string{
	opcode.Plus: "+", opcode.Minus: "-", opcode.Mul: "*", opcode.Div: "/", opcode.IntDiv: "DIV", opcode.Mod: "%",
	opcode.And: "&", opcode.Or: "|", opcode.Xor: "^", opcode.BitNeg: "~", opcode.LeftShift: "<<", opcode.RightShift: ">>",
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

func (p *printer) literal(l *parse.Literal) {
	kind, text, collation := l.Value.Kind(), l.Value.Str(), l.Collation
	if kind == value.KindDouble {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(l.Value.Double(), 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		p.print(mantissa + "e" + strconv.Itoa(power))
		return
	}
	if kind != value.KindText && kind != value.KindBytes {
		p.restore(l)
		return
	}
	if collation == 0 && kind == value.KindBytes {
		p.print(hexLiteral(text))
		return
	}
	if collation == 0 && p.special != nil && utf8.ValidString(text) {
		p.print("'" + stringEscaper.Replace(text) + "'")
		return
	}
	if collation == 0 {
		collation = p.collation
	}
	// The stored text is UTF-8, so it can hold other bytes only in hex.
	if raw := collation.Bytes(text); raw != text || !utf8.ValidString(text) {
		p.print("_" + collation.Charset() + " " + hexLiteral(raw))
		return
	}
	p.print("_" + collation.Charset() + "'" + stringEscaper.Replace(text) + "'")
}

func hexLiteral(raw string) string {
	if raw == "" {
		return "X''"
	}
	return fmt.Sprintf("0x%x", raw)
}

func (p *printer) caseExpression(e *ast.CaseExpr) {
	p.print("(case ")
	if e.Value != nil {
		p.print(e.Value, " ")
	}
	for _, when := range e.WhenClauses {
		p.print("when ", when.Expr, " then ", when.Result, " ")
	}
	if e.ElseClause != nil {
		p.print("else ", e.ElseClause, " ")
	}
	p.print("end)")
}

func (p *printer) cast(e *ast.FuncCastExpr) {
	t, err := parse.TypeOf(e.Tp)
	if err != nil || e.Tp.IsArray() {
		p.restore(e)
		return
	}
	target := t.Name()
	switch {
	case t.IsString():
		target = "char"
		if t.Length != parse.Unspecified {
			target = fmt.Sprintf("char(%d)", t.Length)
		}
		charset := p.collation.Charset()
		if e.ExplicitCharSet || t.Charset == "binary" {
			charset = t.Charset
		}
		// Naming a character set chooses its default collation, where a view may have another.
		if usual, _ := collate.LookupCharset(charset); p.special == nil || usual == p.collation || e.ExplicitCharSet ||
			charset != p.collation.Charset() {
			target += " charset " + charset
		}
		if t.BinaryCollation {
			target += " binary"
		}
	case t.IsInteger() && t.Unsigned:
		target = "unsigned"
	case t.IsInteger():
		target = "signed"
	case t.Code == value.TypeDecimal:
		target = fmt.Sprintf("decimal(%d,%d)", t.Length, max(t.Scale, 0))
	case t.IsTemporal():
		target = t.SQL()
	}
	p.print("cast(", e.Expr, " as "+target+")")
}
