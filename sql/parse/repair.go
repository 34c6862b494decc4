package parse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// longChain is the number of terms from which a chain of AND or OR is balanced.
const longChain = 64

// A repairer is the one walk over a fresh tree. It bounds the depth, numbers
// the parameters, names the fields and runs the second halves of the mends.
type repairer struct {
	*mender
	depth, numbered, repaired int
}

func (m *mender) repair(node ast.StmtNode) ast.StmtNode {
	r := &repairer{mender: m}
	node.Accept(r)
	// A parameter or marker that the walk missed stands where none may.
	if r.numbered < len(m.params) {
		m.reject(int(m.params[r.numbered]))
	}
	if r.repaired < len(m.repairs) {
		m.reject(0)
	}
	return node
}

func (r *repairer) Enter(node ast.Node) (ast.Node, bool) {
	r.depth++
	if r.depth > maxTreeDepth {
		r.fail(sqlerr.NestedTooDeep.New(maxTreeDepth))
	}
	if chain, ok := node.(*ast.BinaryOperationExpr); ok && (chain.Op == opcode.LogicAnd || chain.Op == opcode.LogicOr) {
		balanceChain(chain)
	}
	return node, r.err != nil
}

func (r *repairer) Leave(node ast.Node) (ast.Node, bool) {
	r.depth--
	if r.err != nil {
		return node, false
	}
	if number, marked := strings.CutPrefix(markerName(node), markerPrefix); marked {
		n, _ := strconv.Atoi(number)
		r.repaired++
		return r.repairs[n](node), true
	}
	switch n := node.(type) {
	case *Param:
		if n.Index < 0 {
			// In a window's frame the grammar gives the offset of the following word.
			after, _ := slices.BinarySearch(r.params, int32(r.tokenAt(int(n.offset)))+1)
			n.Index = after - 1
			r.numbered++
		}
	case *ast.SelectStmt:
		r.repairSelect(n)
	case *ast.SelectField:
		r.nameField(n)
	case *ast.PatternInExpr:
		repairIn(n)
	case *ast.ByItem:
		if number, ok := Bare(n.Expr).(*Literal); ok && number.Value.Kind() == value.KindInt && number.Form == FormPlain {
			n.Expr = &ast.PositionExpr{N: int(number.Value.Int())} // in parentheses it is still a position
		}
	case *ast.FuncCastExpr:
		repairCast(n)
	case *ast.PatternLikeOrIlikeExpr:
		return r.repairLike(n), true
	}
	return node, true
}

// markerName returns the name of a node in which a mend may have left a marker.
func markerName(node ast.Node) string {
	switch n := node.(type) {
	case *ast.FuncCallExpr:
		return n.FnName.O
	case *ast.TableSource:
		return n.AsName.O
	case *ast.TableName:
		return n.Name.O
	case *ast.ColumnOption:
		return n.ConstraintName
	case *ast.Constraint:
		return n.Name
	case *ast.AlterTableSpec:
		return n.IndexName.O
	}
	return ""
}

// balanceChain regroups a long chain of one associative operator, in the same
// order, so that its depth is logarithmic.
func balanceChain(root *ast.BinaryOperationExpr) {
	length := 0
	for link := root; link != nil; link = nextLink(link) {
		length++
	}
	if length < longChain {
		return
	}
	terms := make([]ast.ExprNode, length+1)
	for link := root; link != nil; link = nextLink(link) {
		terms[length-1], terms[length] = link.L, link.R
		length--
	}
	half := len(terms) / 2
	root.L, root.R = balanced(root.Op, terms[:half]), balanced(root.Op, terms[half:])
}

func nextLink(link *ast.BinaryOperationExpr) *ast.BinaryOperationExpr {
	if next, ok := link.L.(*ast.BinaryOperationExpr); ok && next.Op == link.Op {
		return next
	}
	return nil
}

func balanced(op opcode.Op, terms []ast.ExprNode) ast.ExprNode {
	half := len(terms) / 2
	if half == 0 {
		return terms[0]
	}
	return &ast.BinaryOperationExpr{Op: op, L: balanced(op, terms[:half]), R: balanced(op, terms[half:])}
}

// repairIn reads "IN ((query))" as MySQL does, and not as a list of one scalar.
func repairIn(in *ast.PatternInExpr) {
	if len(in.List) != 1 {
		return
	}
	if query, ok := Bare(in.List[0]).(*ast.SubqueryExpr); ok {
		in.List, in.Sel, query.MultiRows = nil, query, true
	}
}

// repairCast removes the character set that the grammar gives a bare CHAR.
func repairCast(cast *ast.FuncCastExpr) {
	if cast.Tp.GetCollate() == connectionCollation {
		cast.Tp.SetCharset("")
		cast.Tp.SetCollate("")
	}
}

func (r *repairer) repairLike(like *ast.PatternLikeOrIlikeExpr) ast.Node {
	if !like.IsLike { // ILIKE stands in for SOUNDS LIKE
		return &ast.BinaryOperationExpr{Op: opcode.EQ, L: call("soundex", like.Expr), R: call("soundex", like.Pattern)}
	}
	if _, escaped := like.Pattern.(*EscapedPattern); !escaped && !like.EscapeExplicit && r.mode.Has(value.ModeNoBackslashEscapes) {
		like.Escape, like.EscapeExplicit = 0, true
	}
	return like
}

func call(function string, args ...ast.ExprNode) *ast.FuncCallExpr {
	return &ast.FuncCallExpr{FnName: ast.NewCIStr(function), Args: args}
}
