package parse

import (
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/value"
)

// The lengths at which MySQL cuts a column's name.
const (
	maxAliasBytes      = 256
	maxExpressionBytes = 255
)

// FieldName returns the name that MySQL gives the result column of a select
// field other than '*'. For a column it is the name as the field spells it.
func FieldName(field *ast.SelectField) string {
	if field.AsName.O != "" {
		return fitName(field.AsName.O, maxAliasBytes)
	}
	if column, ok := Bare(field.Expr).(*ast.ColumnNameExpr); ok && field.OriginalText() != "" {
		return column.Name.Name.O
	}
	if call, ok := Bare(field.Expr).(*ast.FuncCallExpr); ok && call.FnName.L == ast.NameConst && len(call.Args) > 0 {
		if name, ok := call.Args[0].(*Literal); ok {
			return fitName(name.Value.String(), maxAliasBytes)
		}
	}
	return fitName(field.OriginalText(), maxExpressionBytes)
}

// Bare strips parentheses and unary plus, which MySQL's tree does not keep.
func Bare(expr ast.ExprNode) ast.ExprNode {
	for {
		switch e := expr.(type) {
		case *ast.ParenthesesExpr:
			expr = e.Expr
		case *ast.UnaryOperationExpr:
			if e.Op != opcode.Plus {
				return expr
			}
			expr = e.V
		default:
			return expr
		}
	}
}

// fitName makes text a name: trimmed at the start, bounded, and within utf8mb3.
func fitName(text string, limit int) string {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r <= ' ' || r == 0x7f })
	text = strings.Map(func(r rune) rune {
		if r > 0xffff || r == utf8.RuneError {
			return '?'
		}
		return r
	}, text[:min(len(text), 4*limit)])
	text, _, _ = strings.Cut(text, "\x00")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "")
	}
	return text
}

// nameField replaces a field's text, which TiDB's parser took from the copy, by that which names its column.
func (r *reader) nameField(field *ast.SelectField, written *selectField) {
	text := r.span(written.from, written.to)
	literal, isLiteral := Bare(field.Expr).(*Literal)
	switch {
	case written.aliased:
		text = field.AsName.O // the tree cannot tell an empty alias from none
	case !isLiteral || literal.Form != FormPlain:
	case literal.Value.IsNull():
		text = "NULL"
	case literal.firstPart >= 0:
		text = literal.Value.Str()[:literal.firstPart]
	case literal.Value.Kind() == value.KindText || literal.Value.Kind() == value.KindBytes:
		text = literal.Value.Str()
	default:
		text = strings.Trim(text, "()+"+spaces)
	}
	field.SetText(nil, text)
}
