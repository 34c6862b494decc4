// Package parse turns SQL text into a syntax tree of TiDB's nodes and, where those cannot say what MySQL can, its own.
//
// The scanner cuts the text into tokens and applies the limits. A recursive-descent parser, the reader, then follows
// MySQL's grammar over them, one method to a rule (read_*.go), and so finds each syntax error where MySQL does.
//
// The reader builds the trees of commands and definitions itself. Those of queries, expressions and account
// statements are built by TiDB's parser, from a copy that the reader writes as it goes. A construct that TiDB's grammar
// lacks gets its node from the reader, and a placeholder in the copy: see handover.go. Our nodes are in statements.go,
// definitions.go and expressions.go.
//
// A Parser serves one goroutine at a time; the functions are safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package parse

import (
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

// keptTokens is the size of the largest statement whose buffers a Parser keeps for the next.
const keptTokens = 1024

// A Parser is costly to make and serves one goroutine at a time.
type Parser struct {
	// FoldNames is lower_case_table_names = 1. Set it before each use.
	FoldNames bool

	grammar *tidb.Parser // made on first use, so that an idle connection has none
	// reader is kept for its buffers.
	reader reader
}

// A Gate is asked before a large tree is built, with about the bytes that it and its plan will take.
// It may wait, or refuse the statement.
type Gate interface{ AdmitTree(size int64) error }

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
	// Overrides are the values that its SET_VAR hints give.
	Overrides []sysvar.Override
	// locks holds, by the first, the locking clauses of each query block that has several.
	locks map[*ast.SelectLockInfo][]*ast.SelectLockInfo
}

// LockingClauses returns all the locking clauses of a query block, whose LockInfo has room for the first alone.
// The blocks of a view have at most one, so s may be nil for them.
func (s *Statement) LockingClauses(block *ast.SelectStmt) []*ast.SelectLockInfo {
	if block.LockInfo == nil {
		return nil
	}
	if s != nil && s.locks[block.LockInfo] != nil {
		return s.locks[block.LockInfo]
	}
	return []*ast.SelectLockInfo{block.LockInfo}
}

// Parse reads exactly one statement of UTF-8 text. Text that holds only
// comments becomes an [Empty]. The tree shares memory with sql.
func (p *Parser) Parse(sql string, mode value.Mode) (*Statement, error) {
	return p.parse(sql, mode, false)
}

// ParseThrough is Parse for a statement that must pass a gate.
func (p *Parser) ParseThrough(gate Gate, sql string, mode value.Mode) (*Statement, error) {
	p.reader.gate = gate
	defer func() { p.reader.gate = nil }()
	return p.Parse(sql, mode)
}

// ParseStored reads the text of a view, under the default sql_mode. Stored text may have a few forms that MySQL's
// grammar lacks, such as STD(DISTINCT a), since data directories exist that hold them.
func (p *Parser) ParseStored(sql string) (*Statement, error) {
	return p.parse(sql, value.DefaultMode, true)
}

func (p *Parser) parse(sql string, mode value.Mode, stored bool) (*Statement, error) {
	sql = strings.TrimRight(strings.TrimLeft(sql, spaces), spaces+";")
	if sql == "" {
		return nil, errEmptyQuery.New()
	}
	r := &p.reader
	r.parser, r.sql, r.mode, r.stored = p, sql, mode, stored
	defer p.recycle()
	if err := r.tokenize(); err != nil {
		return nil, err
	}
	node, err := r.wholeText()
	if err != nil {
		return nil, err
	}
	node.SetText(nil, sql)
	return &Statement{
		Node: node, Text: sql, Params: r.params, Tokens: len(r.tokens), LiteralRows: r.literalRows,
		Warnings: r.warnings, Overrides: r.settings, locks: r.locks,
	}, nil
}

// recycle keeps the buffers of a small statement. After a large one it lets go
// of TiDB's parser too, whose stack refers to the last tree.
func (p *Parser) recycle() {
	r := &p.reader
	if len(r.tokens) > keptTokens || len(r.sql) > 64*keptTokens {
		*p = Parser{}
		return
	}
	*r = reader{
		source:     source{tokens: r.tokens[:0]},
		transcript: transcript{copy: r.copy[:0], placeholders: r.placeholders[:0], fields: r.fields[:0]},
	}
}

// Split cuts sql after its first statement, and drops the semicolon. rest is
// empty if only spaces and comments follow.
func Split(sql string, client value.Collation, mode value.Mode) (first, rest string) {
	if strings.IndexByte(sql, ';') < 0 {
		return sql, ""
	}
	s, bodyEnd := rawScanner(sql, client, mode), 0
	if mayDefineProgram(s) {
		bodyEnd = definitionLength(s)
	}
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
		if sql[t.start] != ';' || s.inVersionComment || int(t.start) < bodyEnd {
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
	statement, err := New().ParseStored("DO " + text)
	if err != nil {
		return nil, err
	}
	if do, ok := statement.Node.(*ast.DoStmt); ok && len(do.Exprs) == 1 {
		return do.Exprs[0], nil
	}
	return nil, sqlerr.Syntax.New(text, 1)
}
