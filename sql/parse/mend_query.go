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
		case t.kind == tokenHint:
			m.refuseSettings(m.text(i))
		case t.kind == tokenSymbol:
			m.mendSymbol(i)
		case t.kind == tokenString && m.kind(i+1) == tokenString && m.isIntroducer(i-1):
			m.joinStrings(i)
		}
	}
}

// refuseSettings refuses a SET_VAR hint, unless its variable only tunes MySQL and so cannot change a result.
func (m *mender) refuseSettings(hint string) {
	s := scanner{sql: strings.ToLower(hint[len("/*+"):])}
	for t := s.next(); t.kind != tokenEnd; t = s.next() {
		if s.sql[t.start:t.end] != "set_var" || !s.accept('(') {
			continue
		}
		t = s.next()
		name := s.sql[t.start:t.end]
		if !strings.HasSuffix(name, "_size") && !strings.HasPrefix(name, "optimizer_") && !tuningVariables[name] {
			m.unsupported("the hint SET_VAR(" + name + ")")
		}
	}
}

func (m *mender) mendSymbol(i int) {
	switch m.text(i) {
	case ")":
		m.mendDerivedColumns(i)
	case ":=":
		m.mendAssignment(i)
	case "<=>":
		if m.isAny(i+1, "ALL", "ANY", "SOME") && m.is(i+2, "(") {
			m.reject(i + 1)
		}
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
	word := buf.upper(m.text(i))
	if unusedReserved[string(word)] {
		m.reject(i)
	} else if strings.HasPrefix(m.text(i), "0X") {
		m.replace(i, QuoteName(m.text(i))) // only "0x" starts a number
	} else if !m.mendClauseWord(i, word) {
		m.mendExpressionWord(i, word)
	}
}

// mendClauseWord reports whether the word at token i is one that may start a clause.
func (m *mender) mendClauseWord(i int, word []byte) bool {
	switch string(word) {
	case "SELECT":
		m.mendSelect(i)
	case "UNION", "EXCEPT", "INTERSECT":
		m.checkOperand(i)
	case "GROUP":
		m.checkGroupBy(i + 2)
	case "FOR", "LOCK":
		if m.startsLock(i) {
			m.mendLock(i)
		}
	case "JOIN":
		m.mendCrossJoin(i)
	case "NATURAL":
		m.drop(i+1, m.skip(i+1, "INNER"))
	case "ROLLUP":
		if m.follows(i-2, "GROUP", "BY", "ROLLUP", "(") {
			m.drop(i, i+2)
			m.replace(m.link(i+1), "WITH ROLLUP")
		}
	case "JSON_TABLE":
		m.mendJSONTable(i)
	case "PARTITION":
		if m.is(i+1, "(") && m.isAny(0, "DELETE", "LOAD") {
			m.unsupported("partitioning")
		}
	case "EXCLUDE":
		if m.isAny(i-1, "ROW", "PRECEDING", "FOLLOWING") {
			m.unsupported("EXCLUDE")
		}
	case "FETCH":
		m.reject(i)
	case "LOW_PRIORITY", "DELAYED":
		if m.is(i-1, "SELECT") {
			m.reject(i)
		}
	default:
		return false
	}
	return true
}

func (m *mender) mendExpressionWord(i int, word []byte) {
	switch string(word) {
	case "ARRAY", "UNTIL", "ILIKE", "CURRENT_ROLE", "TIDB_CURRENT_TSO", "SQL_CACHE":
		m.freeWord(i)
	case "FUNCTION", "GROUPING", "SEPARATOR", "SYSTEM", "CUBE":
		m.reserveWord(i)
	case "CAST", "CONVERT":
		m.mendCast(i + 1)
	case "COUNT":
		m.mendCount(i + 1)
	case "INTERVAL":
		m.mendInterval(i + 1)
	case "JSON_VALUE":
		m.mendJSONValue(i)
	case "REGEXP", "RLIKE":
		m.mendPattern(i + 1)
	case "SOUNDS":
		if m.is(i+1, "LIKE") && m.endsOperand(i-1) {
			m.drop(i, i+1)
			m.replace(i+1, "ILIKE")
			m.mendPattern(i + 2)
		}
	case "ESCAPE":
		if before := m.beforeOperand(i - 1); m.endsOperand(i-1) && (m.is(before, "LIKE") || m.follows(before-1, "LIKE", "BINARY")) {
			m.mendEscape(i)
		}
	case "NEXT":
		if m.follows(i+1, "VALUE", "FOR") && m.isName(i+3) && !m.is(i+3, "SHARE") {
			m.reject(i + 2)
		}
	case "N":
		if m.isIntroducer(i) {
			m.warn(errNational.New())
		}
	case "MEMBER":
		if m.is(i+1, "(") && m.isAny(0, "SELECT", "DO") && m.endsOperand(i-1) && !m.is(i-1, ")") {
			m.insertAfter(i, "OF")
		}
	case "AGAINST":
		if m.is(i+1, "(") && m.is(m.beforeOperand(i-1)+1, "MATCH") {
			m.unsupported("full-text search")
		}
	}
}

// beforeOperand returns the index before the literal, name or call that ends with token i.
func (s *source) beforeOperand(i int) int {
	if s.is(i, ")") {
		i = s.link(i)
	}
	if s.kind(i-1) == tokenWord && !s.isAny(i-1, "LIKE", "BINARY") {
		i--
	}
	for s.is(i-1, ".") {
		i -= 2
	}
	return i - 1
}

func (m *mender) mendCount(open int) {
	switch {
	case m.follows(open, "(", "ALL", "*"):
		m.drop(open+1, open+2)
	case m.follows(open, "(", "DISTINCT") && m.is(m.after(open), "OVER"):
		m.unsupported("<window function>(DISTINCT ..)")
	}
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
		m.mendSeparator(i + 1)
	case m.follows(i, "CUBE", "("):
		m.unsupported("CUBE")
	default:
		m.reject(i)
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
