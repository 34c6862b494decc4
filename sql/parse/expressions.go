package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"
)

// An InsertedValue is a column of the row alias of INSERT ... AS alias, in ON
// DUPLICATE KEY UPDATE. It means what VALUES(column) does, without its warning.
type InsertedValue struct {
	leaf
	// Column is the table's column. It is empty if the alias renames columns that
	// the INSERT does not list; Position then counts the table's visible ones from 0.
	Column   ast.CIStr
	Position int
	// Written is the reference as the statement has it, for messages.
	Written *ast.ColumnName
}

// Accept implements [ast.Node].
func (n *InsertedValue) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n) }

// Restore implements [ast.Node].
func (n *InsertedValue) Restore(ctx *format.RestoreCtx) error { return n.Written.Restore(ctx) }

// An EscapedPattern stands as the pattern of a LIKE whose ESCAPE is not one ASCII character.
type EscapedPattern struct {
	leaf
	Pattern, Escape ast.ExprNode
}

// GetFlag implements [ast.ExprNode].
func (n *EscapedPattern) GetFlag() uint64 { return n.Pattern.GetFlag() | n.Escape.GetFlag() }

// Accept implements [ast.Node].
func (n *EscapedPattern) Accept(v ast.Visitor) (ast.Node, bool) {
	return visit(v, n, &n.Pattern, &n.Escape)
}

// Restore implements [ast.Node].
func (n *EscapedPattern) Restore(ctx *format.RestoreCtx) error {
	if err := n.Pattern.Restore(ctx); err != nil {
		return err
	}
	ctx.WritePlain(" ESCAPE ")
	return n.Escape.Restore(ctx)
}

// An InUTC is the operand of CAST(timestamp AT TIME ZONE '+00:00' AS DATETIME).
type InUTC struct {
	leaf
	Timestamp ast.ExprNode
}

// GetFlag implements [ast.ExprNode].
func (n *InUTC) GetFlag() uint64 { return n.Timestamp.GetFlag() }

// Accept implements [ast.Node].
func (n *InUTC) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n, &n.Timestamp) }

// Restore implements [ast.Node].
func (n *InUTC) Restore(ctx *format.RestoreCtx) error {
	err := n.Timestamp.Restore(ctx)
	ctx.WritePlain(" AT TIME ZONE '+00:00'")
	return err
}

// A BinaryCast is a cast to CHAR with the attribute BINARY, which asks for the character set's _bin collation.
type BinaryCast struct {
	leaf
	Cast *ast.FuncCastExpr
}

// GetFlag implements [ast.ExprNode].
func (n *BinaryCast) GetFlag() uint64 { return n.Cast.GetFlag() }

// Accept implements [ast.Node].
func (n *BinaryCast) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n, &n.Cast.Expr) }

// Restore implements [ast.Node].
func (n *BinaryCast) Restore(ctx *format.RestoreCtx) error {
	ctx.WritePlain("CAST(")
	err := n.Cast.Expr.Restore(ctx)
	ctx.WritePlain(" AS ")
	n.Cast.Tp.RestoreAsCastType(ctx, false)
	if charset := n.Cast.Tp.GetCharset(); charset != "" {
		ctx.WritePlain(" CHARSET " + charset)
	}
	ctx.WritePlain(" BINARY)")
	return err
}

// A FlaggedWeightString is WEIGHT_STRING with two lengths and flags, which TiDB's node would not print.
type FlaggedWeightString struct {
	leaf
	// Call has the string, and then three literals.
	Call *ast.FuncCallExpr
}

// GetFlag implements [ast.ExprNode].
func (n *FlaggedWeightString) GetFlag() uint64 { return n.Call.GetFlag() }

// Accept implements [ast.Node].
func (n *FlaggedWeightString) Accept(v ast.Visitor) (ast.Node, bool) {
	return visit(v, n, &n.Call.Args[0])
}

// Restore implements [ast.Node].
func (n *FlaggedWeightString) Restore(ctx *format.RestoreCtx) error {
	ctx.WritePlain("WEIGHT_STRING(")
	err := n.Call.Args[0].Restore(ctx)
	for _, number := range n.Call.Args[1:] {
		ctx.WritePlain("," + number.(*Literal).Value.String())
	}
	ctx.WritePlain(")")
	return err
}

// A JSONFallback is an ON EMPTY or ON ERROR clause. The zero value gives NULL.
type JSONFallback struct {
	// Fail is set by ERROR.
	Fail bool
	// Default is the literal, perhaps signed, of DEFAULT, or nil.
	Default ast.ExprNode
}

// A JSONValue is a call of JSON_VALUE.
type JSONValue struct {
	leaf
	Document ast.ExprNode
	Path     string
	// Returning is a cast of NULL to the type of RETURNING, or nil.
	Returning        *ast.FuncCastExpr
	OnEmpty, OnError JSONFallback
	// clauses is the text after the document.
	clauses string
}

// GetFlag implements [ast.ExprNode].
func (n *JSONValue) GetFlag() uint64 { return n.Document.GetFlag() }

// Accept implements [ast.Node].
func (n *JSONValue) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n, &n.Document) }

// Restore implements [ast.Node].
func (n *JSONValue) Restore(ctx *format.RestoreCtx) error {
	return restoreJSONCall(ctx, "JSON_VALUE", n.Document, n.clauses)
}

// A JSONTable is a call of JSON_TABLE, as the Source of an [ast.TableSource] that has an alias.
type JSONTable struct {
	leaf
	resultSet
	Document ast.ExprNode
	Path     string
	Columns  []JSONColumn
	// clauses is the text after the document.
	clauses string
}

// A JSONColumnKind is one of the four forms of a column of JSON_TABLE.
type JSONColumnKind uint8

// The forms.
const (
	JSONColumnPath       JSONColumnKind = iota // name type PATH path [ON EMPTY] [ON ERROR]
	JSONColumnExists                           // name type EXISTS PATH path
	JSONColumnOrdinality                       // name FOR ORDINALITY
	JSONColumnNested                           // NESTED PATH path COLUMNS (...)
)

// A JSONColumn is one item of a COLUMNS clause.
type JSONColumn struct {
	Kind             JSONColumnKind
	Name             string
	Type             DeclaredType
	Path             string
	OnEmpty, OnError JSONFallback
	Nested           []JSONColumn
}

// Accept implements [ast.Node].
func (n *JSONTable) Accept(v ast.Visitor) (ast.Node, bool) { return visit(v, n, &n.Document) }

// Restore implements [ast.Node].
func (n *JSONTable) Restore(ctx *format.RestoreCtx) error {
	return restoreJSONCall(ctx, "JSON_TABLE", n.Document, n.clauses)
}

func restoreJSONCall(ctx *format.RestoreCtx, function string, document ast.ExprNode, clauses string) error {
	ctx.WritePlain(function + "(")
	err := document.Restore(ctx)
	ctx.WritePlain(", " + clauses + ")")
	return err
}
