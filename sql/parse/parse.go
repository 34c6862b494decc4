// Package parse turns SQL text into the syntax tree of TiDB's parser, having
// bounded its size and mended the forms that the parser rejects or misreads.
//
// A statement passes through four steps. The scanner cuts it into tokens and
// applies the limits. The mends (mend*.go) edit the tokens into SQL that TiDB's
// grammar accepts, leaving a marker name wherever that changes the meaning. The
// grammar builds a tree. Last, one walk (repair.go) turns each marker into what
// was meant. Where TiDB's tree cannot say what MySQL can, the result holds a
// node of this package: see statements.go and expressions.go.
//
// A Parser serves one goroutine at a time; the functions are safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"
	"github.com/pingcap/tidb/pkg/parser/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// keptTokens is the size of the largest statement whose buffers a Parser keeps for the next.
const keptTokens = 1024

// A Parser is costly to make and serves one goroutine at a time.
type Parser struct {
	grammar *parser.Parser // made on first use, so that an idle connection has none
	tokens  []token
}

// New makes a Parser.
func New() *Parser { return &Parser{} }

// A Statement is one parsed statement. It is never modified, so it can be bound many times.
type Statement struct {
	Node ast.StmtNode
	// Text is the statement as written, without a final semicolon.
	Text   string
	Params int
	// Tokens is a measure of the tree's size.
	Tokens int
	// LiteralRows, unless nil, follow the one row that the tree of an INSERT then has.
	LiteralRows *LiteralRows
	// Warnings are those that MySQL raises while it parses, about deprecated spellings.
	Warnings []*sqlerr.Error
}

// Parse reads exactly one statement of UTF-8 text. Text that holds only
// comments becomes an [Empty]. The tree shares memory with sql.
func (p *Parser) Parse(sql string, mode value.Mode) (*Statement, error) {
	sql = strings.TrimRight(strings.TrimLeft(sql, spaces), spaces+";")
	if sql == "" {
		return nil, errEmptyQuery.New()
	}
	m := &mender{parser: p, source: source{sql: sql, mode: mode, tokens: p.tokens[:0]}}
	defer p.recycle(m)
	if err := m.tokenize(); err != nil {
		return nil, err
	}
	node := m.statement()
	if insert, ok := node.(*ast.InsertStmt); m.literalRows != nil && (!ok || insert.Select != nil || insert.Setlist || len(insert.Lists) != 1) {
		m.reject(m.find(0, "VALUES", "VALUE"))
	}
	if m.err != nil {
		return nil, m.err
	}
	node.SetText(nil, sql)
	return &Statement{Node: node, Text: sql, Params: len(m.params), Tokens: len(m.tokens), LiteralRows: m.literalRows, Warnings: m.warnings}, nil
}

// recycle keeps the buffers of a small statement. After a large one it lets go
// of the grammar too, whose stack refers to the last tree.
func (p *Parser) recycle(m *mender) {
	if len(m.tokens) > keptTokens || len(m.sql) > 64*keptTokens {
		p.grammar = nil
	} else {
		p.tokens = m.tokens
	}
}

// run gives text that the mends have prepared to TiDB's grammar.
func (p *Parser) run(text string, mode value.Mode) ([]ast.StmtNode, error) {
	if p.grammar == nil {
		reinstallHooks()
		p.grammar = parser.New()
	}
	p.grammar.SetSQLMode(grammarMode(mode))
	nodes, _, err := p.grammar.ParseSQL(text, parser.CollationConnection(connectionCollation))
	return nodes, err
}

// grammarMode leaves out ANSI_QUOTES, which the scanner has dealt with.
func grammarMode(mode value.Mode) (flags mysql.SQLMode) {
	for _, pair := range [...]struct {
		ours   value.Mode
		theirs mysql.SQLMode
	}{
		{value.ModePipesAsConcat, mysql.ModePipesAsConcat},
		{value.ModeNoBackslashEscapes, mysql.ModeNoBackslashEscapes},
		{value.ModeHighNotPrecedence, mysql.ModeHighNotPrecedence},
		{value.ModeIgnoreSpace, mysql.ModeIgnoreSpace},
		{value.ModeRealAsFloat, mysql.ModeRealAsFloat},
	} {
		if mode.Has(pair.ours) {
			flags |= pair.theirs
		}
	}
	return flags
}

// Split cuts sql after its first statement, and drops the semicolon. rest is
// empty if only spaces and comments follow.
func Split(sql string, mode value.Mode) (first, rest string) {
	if strings.IndexByte(sql, ';') < 0 {
		return sql, ""
	}
	s := scanner{sql: sql, mode: mode}
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
		if sql[t.start] != ';' || s.inVersionComment {
			continue
		}
		first, rest = sql[:t.start], strings.TrimLeft(sql[t.end:], spaces)
		for t = s.next(); t.kind != tokenEnd; t = s.next() {
			if t.kind != tokenSymbol || sql[t.start] != ';' {
				return first, rest
			}
		}
		return first, ""
	}
	return sql, ""
}

// Expression parses the text of a stored expression, under the default sql_mode.
func Expression(text string) (ast.ExprNode, error) {
	statement, err := New().Parse("DO "+text, value.DefaultMode)
	if err != nil {
		return nil, err
	}
	if do, ok := statement.Node.(*ast.DoStmt); ok && len(do.Exprs) == 1 {
		return do.Exprs[0], nil
	}
	return nil, sqlerr.Syntax.New(text, 1)
}

// Restore prints an expression or a query as SQL that means the same under the
// default sql_mode. It spells expressions its own way, so a select field
// without an alias may come back under another name.
func Restore(node ast.Node) (string, error) {
	const flags = format.DefaultRestoreFlags | format.RestoreStringEscapeBackslash |
		format.RestoreSpacesAroundBinaryOperation
	var text strings.Builder
	err := node.Restore(format.NewRestoreCtx(flags, &text))
	return text.String(), err
}
