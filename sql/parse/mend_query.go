package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// maxWarnings bounds what a statement's spelling can raise, as max_error_count does.
const maxWarnings = 1024

// mendTokens applies the mends of queries and expressions, which any statement may hold.
func (m *mender) mendTokens() {
	for i := 0; i < len(m.tokens) && m.err == nil; i++ {
		switch t := &m.tokens[i]; {
		case t.edited:
		case t.kind == tokenWord:
			m.mendWord(i)
		case t.kind == tokenSymbol:
			m.mendSymbol(i)
		}
	}
}

func (m *mender) mendSymbol(i int) {
	switch m.text(i) {
	case ")":
		m.mendDerivedColumns(i)
	case "&&":
		m.warn(errDeprecated.New("&&", "AND"))
	case "!":
		m.warn(errDeprecated.New("!", "NOT"))
	case "||":
		if !m.mode.Has(value.ModePipesAsConcat) {
			m.warn(errDeprecated.New("|| as a synonym for OR", "OR"))
		}
	}
}

func (m *mender) warn(warning *sqlerr.Error) {
	if len(m.warnings) < maxWarnings {
		m.warnings = append(m.warnings, warning)
	}
}

func (m *mender) mendWord(i int) {
	var buf wordBuffer
	switch word := buf.upper(m.text(i)); string(word) {
	case "ARRAY", "UNTIL", "ILIKE", "TABLESAMPLE", "CURRENT_ROLE", "TIDB_CURRENT_TSO":
		m.freeWord(i)
	case "FUNCTION", "GROUPING", "SEPARATOR", "SYSTEM":
		m.reserveWord(i)
	case "CAST", "CONVERT":
		m.mendCast(i + 1)
	case "JSON_VALUE":
		m.mendJSONValue(i)
	case "JSON_TABLE":
		m.mendJSONTable(i)
	case "NATURAL":
		m.drop(i+1, m.skip(i+1, "INNER"))
	case "SOUNDS":
		if m.is(i+1, "LIKE") && m.endsOperand(i-1) {
			m.drop(i, i+1)
			m.replace(i+1, "ILIKE")
		}
	case "ROLLUP":
		if m.follows(i-2, "GROUP", "BY", "ROLLUP", "(") {
			m.drop(i, i+2)
			m.replace(m.link(i+1), "WITH ROLLUP")
		}
	case "AGAINST":
		if m.follows(i-1, ")", "AGAINST", "(") {
			m.unsupported("full-text search")
		}
	default:
		if unusedReserved[string(word)] {
			m.reject(i)
		}
	}
}

// endsOperand reports whether an expression can end with token i.
func (s *source) endsOperand(i int) bool {
	switch s.kind(i) {
	case tokenEnd, tokenHint:
		return false
	case tokenSymbol:
		return s.isAny(i, ")", "}")
	case tokenWord:
		return s.isName(i) || s.isAny(i, "NULL", "TRUE", "FALSE")
	}
	return true
}

// freeWord quotes a name that only TiDB reserves.
func (m *mender) freeWord(i int) {
	switch {
	case m.follows(i, "ARRAY", ")") && m.insideCall(i, "CAST"):
		m.unsupported("multi-valued indexes")
	case !m.follows(i+1, "(", ")"):
		m.replace(i, QuoteName(m.text(i)))
	}
}

// reserveWord refuses as a name a word that only MySQL reserves, and that has a use as a keyword.
func (m *mender) reserveWord(i int) {
	switch {
	case m.is(i, "FUNCTION") && m.isAny(0, "SHOW", "GRANT", "REVOKE"):
	case m.follows(i, "GROUPING", "("):
	case m.is(i, "SEPARATOR") && m.insideCall(i, "GROUP_CONCAT"):
	default:
		m.reject(i)
	}
}

// mendCast mends the call of CAST or CONVERT whose arguments open at token open.
func (m *mender) mendCast(open int) {
	if !m.is(open, "(") {
		return
	}
	as := m.find(open+1, "AS", ",")
	m.mendType(as + 1)
	if m.follows(as+1, "DOUBLE", "PRECISION") {
		m.drop(as+2, as+3)
	}
	if last := m.link(open) - 1; m.is(as+1, "CHAR") && !m.isAny(last-1, "SET", "CHARSET") {
		switch {
		case m.is(last, "ASCII"):
			m.replace(last, "CHARACTER SET latin1")
		case m.is(last, "BYTE"):
			m.replace(last, "CHARACTER SET binary")
		}
	}
	if at := m.find(open+2, "AT"); at < as && m.follows(at, "AT", "TIME", "ZONE") {
		zone := m.cursor(m.skip(at+3, "INTERVAL")).string()
		if zone != "+00:00" && !strings.EqualFold(zone, "UTC") {
			m.fail(sqlerr.UnknownTimeZone.New(zone))
		}
		m.cursor(as).expect("AS", "DATETIME")
		m.insertAfter(open, "CONVERT_TZ(")
		m.drop(at, as)
		m.replace(at, ", @@session.time_zone, '+00:00')")
	}
}

// mendDerivedColumns mends "(query) AS alias (columns)", whose query closes at token end.
func (m *mender) mendDerivedColumns(end int) {
	alias := m.skip(end+1, "AS")
	if !m.is(alias+1, "(") || !m.isName(alias) || !m.startsQuery(m.link(end)) ||
		!m.isAny(m.link(end)-1, "FROM", "JOIN", "STRAIGHT_JOIN", "UPDATE", "USING", ",", "(") {
		return
	}
	c := m.cursor(alias)
	name, columns := c.name(), c.names()
	m.drop(alias, c.at)
	m.replace(alias, mark(m, func(table *ast.TableSource) ast.Node {
		table.AsName, table.ColumnNames = ast.NewCIStr(name), columns
		return table
	}))
}
