package parse

import (
	"strconv"

	tidb "github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/percolite/percolite/sql/value"
)

// tablePlaceholder starts the name that stands for a table in the copy. No identifier of a user's can hold it.
const tablePlaceholder = "\x00"

// A transcript is what the reader has for TiDB's parser: a copy of the tokens read, without comments, and with each
// name that is spelled like a keyword in quotes.
//
// It is a stack. A rule that wants a tree takes a mark, reads on, and takes what was written since: that piece is
// parsed, and leaves the copy. A rule for something that TiDB's grammar lacks takes its operands so, builds the node,
// and places it: the copy gets a '?' or a table's name, which the node replaces when the piece around it is taken.
// So each token is parsed once, and no placeholder outlives the parse.
//
//	text:  SELECT 1 + (a SOUNDS LIKE b)
//	taken: a, then b, then SELECT 1 + (?)
type transcript struct {
	copy []byte
	// Both are in the order of their offsets in the copy.
	placeholders []placeholder
	fields       []selectField
	// height is that of the highest tree taken since a node was last placed.
	height int
}

// A placeholder stands for a node of the given height. Without a node it stands for the statement's own parameter,
// or for no table.
type placeholder struct {
	offset        int
	node          ast.Node
	height, param int
}

// A selectField is an item of a select list, whose expression is the tokens from from up to to.
type selectField struct {
	offset, from, to int
	aliased          bool
	// block is used in the first field of a query block, by whose offset the block's node is recognised.
	block struct {
		tableless bool
		locks     []*ast.SelectLockInfo
	}
}

// A mark is a state of the transcript, and the token that came next.
type mark struct{ copy, placeholders, fields, token int }

func (r *reader) mark() mark { return mark{len(r.copy), len(r.placeholders), len(r.fields), r.at} }

// write parts tokens by a line's end, since after "1. " TiDB's lexer would take a keyword for a name.
func (t *transcript) write(text string) { t.copy = append(append(t.copy, '\n'), text...) }

// discard forgets what was written since a mark.
func (t *transcript) discard(from mark) {
	t.copy, t.placeholders, t.fields = t.copy[:from.copy], t.placeholders[:from.placeholders], t.fields[:from.fields]
}

// place writes a placeholder for an expression.
func (t *transcript) place(node ast.ExprNode) { t.writePlaceholder(node, "?") }

// placeTable writes a placeholder for a table, a join, or nil.
func (t *transcript) placeTable(node ast.ResultSetNode) {
	t.writePlaceholder(node, QuoteName(tablePlaceholder+strconv.Itoa(len(t.copy))))
}

func (t *transcript) writePlaceholder(node ast.Node, text string) {
	const ownLevels = 2 // the most that a rule builds above the trees that it took
	t.placeholders = append(t.placeholders, placeholder{offset: len(t.copy), node: node, height: t.height + ownLevels})
	t.height = 0
	t.write(text)
}

// param reads a '?' of the statement's own.
func (r *reader) param() {
	r.require(r.program == nil)
	r.placeholders = append(r.placeholders, placeholder{offset: len(r.copy), param: r.params})
	r.params++
	r.advance()
}

// take has TiDB's parser build the statement that is a prefix and then the piece since a mark.
func (r *reader) take(prefix string, from mark) ast.StmtNode {
	nodes, err := r.parser.run(prefix+string(r.copy[from.copy:]), r.mode)
	if numbered := numberedError(err); numbered != nil {
		r.fail(numbered)
	}
	if err != nil || len(nodes) != 1 {
		r.fail(r.syntaxError(from.token))
	}
	node := nodes[0]
	walk := &completer{reader: r, from: from, shift: from.copy - len(prefix)}
	node.Accept(walk)
	if walk.filled != len(r.placeholders)-from.placeholders {
		r.fail(r.syntaxError(from.token))
	}
	r.discard(from)
	return node
}

// takeExpression returns the tree of the expression that was read since a mark.
func (r *reader) takeExpression(from mark) ast.ExprNode {
	return r.take("DO", from).(*ast.DoStmt).Exprs[0]
}

// expressionTree reads an expression by the given rule, and returns its tree.
func (r *reader) expressionTree(rule func()) ast.ExprNode {
	from := r.mark()
	rule()
	return r.takeExpression(from)
}

// statementTree reads a statement by the given rule, and returns its tree.
func (r *reader) statementTree(rule func()) ast.StmtNode {
	from := r.mark()
	rule()
	return r.take("", from)
}

// apart reads an expression that TiDB's grammar knows, but not in this place.
func (r *reader) apart(rule func()) { r.place(r.expressionTree(rule)) }

// run gives text to TiDB's parser.
func (p *Parser) run(text string, mode value.Mode) ([]ast.StmtNode, error) {
	if p.grammar == nil {
		reinstallHooks()
		p.grammar = tidb.New()
	}
	p.grammar.SetSQLMode(grammarMode(mode))
	nodes, _, err := p.grammar.ParseSQL(text, tidb.CollationConnection(connectionCollation))
	return nodes, err
}

// grammarMode leaves out ANSI_QUOTES and IGNORE_SPACE, which the copy does not depend on.
func grammarMode(mode value.Mode) (flags mysql.SQLMode) {
	for _, pair := range [...]struct {
		ours   value.Mode
		theirs mysql.SQLMode
	}{
		{value.ModePipesAsConcat, mysql.ModePipesAsConcat},
		{value.ModeNoBackslashEscapes, mysql.ModeNoBackslashEscapes},
		{value.ModeHighNotPrecedence, mysql.ModeHighNotPrecedence},
		{value.ModeRealAsFloat, mysql.ModeRealAsFloat},
	} {
		if mode.Has(pair.ours) {
			flags |= pair.theirs
		}
	}
	return flags
}
