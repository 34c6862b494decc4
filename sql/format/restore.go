// Package format prints SQL.
//
// [Expression] and [View] print syntax trees in the form that MySQL stores, which means the same
// on any connection. A [Style] prints definitions, as SHOW CREATE does. [Restore] prints any
// tree much as it was written. Names and strings are always quoted, so they stay text.
//
// The package is internal to Percolite and makes no promise to other programs.
package format

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	tidb "github.com/pingcap/tidb/pkg/parser/format"
)

// Restore prints an expression or a query as SQL that means the same under the
// default sql_mode. It spells expressions its own way, so a select field
// without an alias may come back under another name.
func Restore(node ast.Node) (string, error) {
	const flags = tidb.DefaultRestoreFlags | tidb.RestoreStringEscapeBackslash |
		tidb.RestoreSpacesAroundBinaryOperation
	var text strings.Builder
	err := node.Restore(tidb.NewRestoreCtx(flags, &text))
	return text.String(), err
}

// verbatim stands in a tree for an expression that has been spelled.
type verbatim struct {
	ast.ExprNode
	text string
}

func (v *verbatim) Restore(ctx *tidb.RestoreCtx) error {
	ctx.WritePlain(v.text)
	return nil
}
