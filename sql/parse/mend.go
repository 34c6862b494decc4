package parse

import (
	"sort"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// markerPrefix starts the name of a marker. No identifier of a user's can hold it.
const markerPrefix = "\x00"

// A mender takes one statement from tokens to a tree.
//
// A mend has up to two halves. The first edits tokens. If the edit changes the
// meaning, the second changes it back in the tree: it is registered with mark,
// for one node, or with finally, for the whole statement.
type mender struct {
	source
	parser *Parser
	// edits holds what stands in for each edited token.
	edits     map[int]string
	repairs   []func(ast.Node) ast.Node
	finishers []func(ast.StmtNode) ast.StmtNode
	warnings  []*sqlerr.Error
	// operandMends counts the calls of groupOperand.
	operandMends int
	// err is the first failure. Mends may run on after it, to no effect.
	err error
}

func (m *mender) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// reject fails the statement with a syntax error at token i.
func (m *mender) reject(i int) {
	if m.err == nil {
		m.err = m.syntaxError(i)
	}
}

func (m *mender) unsupported(feature string) { m.fail(sqlerr.Unsupported(feature)) }

// current returns token i as the grammar will read it.
func (m *mender) current(i int) string {
	switch {
	case m.kind(i) == tokenEnd:
		return ""
	case m.tokens[i].edited:
		return m.edits[i]
	case m.kind(i) == tokenQuoted && m.sql[m.tokens[i].start] == '"':
		return QuoteName(m.unquoted(i))
	}
	return m.text(i)
}

func (m *mender) replace(i int, text string) {
	if m.kind(i) == tokenEnd {
		m.reject(i)
		return
	}
	if m.edits == nil {
		m.edits = map[int]string{}
	}
	m.edits[i], m.tokens[i].edited = text, true
}

func (m *mender) insertBefore(i int, text string) { m.replace(i, text+" "+m.current(i)) }
func (m *mender) insertAfter(i int, text string)  { m.replace(i, m.current(i)+" "+text) }

// quoteString spells text as a string literal for the statement's sql_mode.
func (m *mender) quoteString(text string) string {
	if m.mode.Has(value.ModeNoBackslashEscapes) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return QuoteString(text)
}

// drop removes the tokens from from up to, but without, to.
func (m *mender) drop(from, to int) {
	for i := from; i < min(to, len(m.tokens)); i++ {
		m.tokens[i].edited = true
		delete(m.edits, i)
	}
}

// mark returns a quoted name. The node that the grammar gives that name to is
// passed to repair, whose result takes its place.
func mark[N ast.Node](m *mender, repair func(N) ast.Node) string {
	m.repairs = append(m.repairs, func(node ast.Node) ast.Node {
		if expected, ok := node.(N); ok {
			return repair(expected)
		}
		m.reject(0)
		return node
	})
	return QuoteName(markerPrefix + strconv.Itoa(len(m.repairs)-1))
}

// finally has the statement's tree, which must be an N, passed through finish.
func finally[N ast.StmtNode](m *mender, finish func(N) ast.StmtNode) {
	m.finishers = append(m.finishers, func(node ast.StmtNode) ast.StmtNode {
		if expected, ok := node.(N); ok {
			return finish(expected)
		}
		m.reject(0)
		return node
	})
}

// statement returns the tree, or sets m.err.
func (m *mender) statement() ast.StmtNode {
	if node := m.mendStatement(); node != nil || m.err != nil {
		return node
	}
	m.mendTokens()
	node := m.parseSpan("", 0, len(m.tokens), "")
	if m.err == nil {
		node = m.repair(node)
	}
	for _, finish := range m.finishers {
		if m.err == nil {
			node = finish(node)
		}
	}
	return node
}

// parseSpan runs the grammar on the given tokens between a prefix and a suffix.
func (m *mender) parseSpan(prefix string, from, to int, suffix string) ast.StmtNode {
	if m.err != nil {
		return nil
	}
	to = min(to, len(m.tokens))
	text := m.render(prefix, from, to, suffix)
	nodes, err := m.parser.run(text, m.mode)
	if err == nil && len(nodes) == 1 {
		return nodes[0]
	}
	at := to
	if err != nil {
		if numbered := numberedError(err); numbered != nil {
			m.fail(numbered)
		} else if unread := unreadBytes(err); unread > len(suffix) {
			at = m.searchRendered(from, to, len(text)-unread)
		}
	}
	m.reject(at)
	return nil
}

// render writes the tokens as edited, without comments, and notes where each one lands.
func (m *mender) render(prefix string, from, to int, suffix string) string {
	var text strings.Builder
	text.Grow(len(prefix) + len(m.span(from, to)) + len(suffix))
	text.WriteString(prefix)
	for i := from; i < to; i++ {
		if i > from {
			text.WriteString(m.gapBefore(i))
		}
		m.tokens[i].rendered = int32(text.Len())
		text.WriteString(m.current(i))
	}
	text.WriteString(suffix)
	return text.String()
}

// gapBefore keeps tokens touching where they did, since "count(" differs from
// "count (". It parts those that the grammar's lexer would join.
func (m *mender) gapBefore(i int) string {
	previous, t := &m.tokens[i-1], &m.tokens[i]
	switch last := m.sql[previous.end-1]; {
	case last == '.' && previous.kind == tokenDecimal:
		return "\n" // after ". " the lexer would take a keyword for a name
	case previous.end < t.start, previous.edited, t.edited && last != '.' && m.sql[t.start] != '(',
		last == '-' && m.sql[t.start] == '-', previous.isLiteral() && t.kind != tokenSymbol:
		return " "
	}
	return ""
}

// tokenAt returns the token that holds an offset in the rendered statement.
func (m *mender) tokenAt(offset int) int { return m.searchRendered(0, len(m.tokens), offset) }

func (m *mender) searchRendered(from, to, offset int) int {
	n := sort.Search(to-from, func(n int) bool { return int(m.tokens[from+n].rendered) > offset })
	return from + max(n-1, 0)
}
