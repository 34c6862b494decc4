package parse

import (
	"errors"
	"io"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/charset"
	"github.com/pingcap/tidb/pkg/parser/format"
	"github.com/pingcap/tidb/pkg/parser/types"
)

// A leaf gives our nodes the methods of [ast.ExprNode] that Percolite has no use
// for. It has no size, where TiDB's own base would make a literal five times larger.
type leaf struct{}

func (leaf) Text() string                     { return "" }
func (leaf) OriginalText() string             { return "" }
func (leaf) SetText(charset.Encoding, string) {}
func (leaf) SetOriginTextPosition(int)        {}
func (leaf) OriginTextPosition() int          { return 0 }
func (leaf) SetType(*types.FieldType)         {}
func (leaf) GetType() *types.FieldType        { return new(types.FieldType) }
func (leaf) SetFlag(uint64)                   {}
func (leaf) GetFlag() uint64                  { return 0 }
func (leaf) Format(io.Writer)                 {}

// visit implements Accept for a node whose children are the given expressions.
func visit(v ast.Visitor, node ast.Node, children ...*ast.ExprNode) (ast.Node, bool) {
	entered, skipChildren := v.Enter(node)
	for _, child := range children {
		if skipChildren || *child == nil {
			continue
		}
		visited, ok := (*child).Accept(v)
		if !ok {
			return node, false
		}
		*child = visited.(ast.ExprNode)
	}
	return v.Leave(entered)
}

// A statement is the base of our statement nodes. [ast.StmtNode] has an
// unexported method, which only embedding one of TiDB's statements can supply;
// this one has no fields. A visitor sees nothing inside our statements.
type statement struct{ ast.RestartStmt }

func (*statement) Restore(*format.RestoreCtx) error {
	return errors.New("parse: only expressions and queries can be restored")
}

// A resultSet supplies the unexported method of [ast.ResultSetNode] in the same way.
type resultSet struct{ ast.ResultSetNode }
