// Package parse turns SQL text into the syntax tree of TiDB's parser, having
// bounded its depth and mended the forms that the parser rejects or misreads.
//
// The package is internal to Percolite and makes no promise to other programs.
package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

// A Parser is costly to make and serves one goroutine at a time.
type Parser struct{}

// New makes a Parser.
func New() *Parser { panic("declared") }

// A Statement is one parsed statement. It is never modified, so it can be bound many times.
type Statement struct {
	Node   ast.StmtNode
	Text   string
	Params int
}

// Parse reads exactly one statement of UTF-8 text.
func (p *Parser) Parse(sql string, mode value.Mode) (*Statement, error) { panic("declared") }

// Split cuts sql after its first statement. rest is empty if only spaces and comments follow.
func Split(sql string, mode value.Mode) (first, rest string) { panic("declared") }

// Expression parses text that Restore produced.
func Expression(text string) (ast.ExprNode, error) { panic("declared") }

// Restore prints a node as SQL that means the same under the default sql_mode.
func Restore(node ast.Node) (string, error) { panic("declared") }

// Parameterize appends to shape the statement with '?' for the literals whose
// values cannot change its result columns, and to params those literals.
// It reports false for a statement that should be parsed as it stands.
func Parameterize(sql string, mode value.Mode, shape []byte, params []value.Value) ([]byte, []value.Value, bool) {
	panic("declared")
}

// A Literal is a constant in the tree.
type Literal struct {
	ast.ValueExpr
	Value value.Value
}

// A Param is a '?' in the tree, numbered from 0 in the order of the text.
type Param struct {
	ast.ParamMarkerExpr
	Index int
}
