package parse

import (
	"sort"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// longChain is the number of terms from which a chain of AND or OR is balanced.
const longChain = 64

// A completer is the one walk over a tree fresh from TiDB's parser. It bounds the depth, puts our nodes in the
// places of their placeholders, and names the fields. It does not enter those nodes, which are complete.
type completer struct {
	*reader
	// from is where the parsed piece starts in the copy, and shift turns an offset in the piece into one in the copy.
	from  mark
	shift int
	// level counts the nodes around the current one, and filled the placeholders that were met.
	level, filled int
	// aggregateAt is the level of the last node known to hold an aggregate that TiDB's parser did not see, or 0.
	aggregateAt int
}

func (c *completer) Enter(node ast.Node) (ast.Node, bool) {
	c.level++
	c.reach(c.level)
	if chain, ok := node.(*ast.BinaryOperationExpr); ok && (chain.Op == opcode.LogicAnd || chain.Op == opcode.LogicOr) {
		balanceChain(chain)
	}
	return node, false
}

// reach notes that the tree is at least this high.
func (c *completer) reach(height int) {
	if height > maxTreeDepth {
		c.fail(sqlerr.NestedTooDeep.New(maxTreeDepth))
	}
	c.height = max(c.height, height)
}

func (c *completer) Leave(node ast.Node) (ast.Node, bool) {
	c.passAggregateUp(node)
	c.level--
	if c.parser.FoldNames {
		c.foldNamesOf(node)
	}
	switch n := node.(type) {
	case *Param:
		return c.fill(int(n.offset)+c.shift, n), true
	case *ast.TableSource:
		return c.completeTable(n), true
	case *ast.SelectStmt:
		c.completeSelect(n)
	case *ast.SelectField:
		if n.Expr != nil {
			c.nameField(n, c.fieldAt(n.Offset))
		}
	case *ast.PatternInExpr:
		completeIn(n)
	case *ast.ByItem:
		completeByItem(n)
	case *ast.FuncCastExpr:
		completeCast(n)
	case *ast.PatternLikeOrIlikeExpr:
		c.completeLike(n)
	}
	return node, true
}

// passAggregateUp keeps [ast.HasAggFlag] true of the expressions around a placed node, as far as its query block.
func (c *completer) passAggregateUp(node ast.Node) {
	if c.level >= c.aggregateAt {
		return
	}
	c.aggregateAt = c.level
	switch n := node.(type) {
	case *ast.SelectStmt:
		c.aggregateAt = 0
	case ast.ExprNode:
		n.SetFlag(n.GetFlag() | ast.FlagHasAggregateFunc)
	}
}

// fill returns the node for the last placeholder at or before an offset in the copy. In a window's frame, TiDB's
// parser gives a '?' the offset of the following word.
func (c *completer) fill(offset int, standIn ast.Node) ast.Node {
	all := c.placeholders[c.from.placeholders:]
	found := all[sort.Search(len(all), func(i int) bool { return all[i].offset > offset })-1]
	c.filled++
	c.reach(c.level + found.height)
	if e, ok := found.node.(ast.ExprNode); ok && ast.HasAggFlag(e) {
		c.aggregateAt = c.level + 1
	}
	if found.node != nil {
		return found.node
	}
	if param, ok := standIn.(*Param); ok {
		param.Index = found.param
	}
	return standIn
}

// fieldAt returns the field at an offset in the piece, or nil if TiDB's parser made it up.
func (c *completer) fieldAt(offset int) *selectField {
	all := c.fields[c.from.fields:]
	after := sort.Search(len(all), func(i int) bool { return all[i].offset > offset+c.shift })
	if after == 0 {
		return nil
	}
	return &all[after-1]
}

func (c *completer) completeTable(table *ast.TableSource) ast.Node {
	name, ok := table.Source.(*ast.TableName)
	if !ok || !strings.HasPrefix(name.Name.O, tablePlaceholder) {
		return table
	}
	offset, _ := strconv.Atoi(name.Name.O[len(tablePlaceholder):])
	return c.fill(offset, table)
}

func (c *completer) completeSelect(query *ast.SelectStmt) {
	if query.Kind != ast.SelectStmtKindSelect {
		return
	}
	first := c.fieldAt(query.Fields.Fields[0].Offset)
	if first == nil {
		return
	}
	if first.block.tableless {
		query.From = nil
	}
	if locks := first.block.locks; len(locks) > 0 {
		query.LockInfo = locks[0]
		c.keepLocks(locks)
	}
}

// completeByItem makes a number a position in the select list even if it is in parentheses.
func completeByItem(item *ast.ByItem) {
	number, ok := Bare(item.Expr).(*Literal)
	if ok && number.Value.Kind() == value.KindInt && number.Form == FormPlain {
		item.Expr = &ast.PositionExpr{N: int(number.Value.Int())}
	}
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

// completeIn reads "IN ((query))" as MySQL does, and not as a list of one scalar.
func completeIn(in *ast.PatternInExpr) {
	if len(in.List) != 1 {
		return
	}
	if query, ok := Bare(in.List[0]).(*ast.SubqueryExpr); ok {
		in.List, in.Sel, query.MultiRows = nil, query, true
	}
}

// completeCast removes the character set that TiDB's parser gives a bare CHAR.
func completeCast(cast *ast.FuncCastExpr) {
	if cast.Tp.GetCollate() == connectionCollation {
		cast.Tp.SetCharset("")
		cast.Tp.SetCollate("")
	}
}

// completeLike leaves a LIKE no escape character by default if the sql_mode has none.
func (r *reader) completeLike(like *ast.PatternLikeOrIlikeExpr) {
	_, escaped := like.Pattern.(*EscapedPattern)
	if !escaped && !like.EscapeExplicit && r.mode.Has(value.ModeNoBackslashEscapes) {
		like.Escape, like.EscapeExplicit = 0, true
	}
}
