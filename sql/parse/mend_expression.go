package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/charset"

	"github.com/percolite/percolite/sql/sqlerr"
)

// maxOperandMends bounds the mends that may each read on to the end of the statement.
const maxOperandMends = 500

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

// expressionEnd returns the index after the expression that starts at token i.
// If arithmetic is set, it stops at the first comparison or logical operator.
func (s *source) expressionEnd(i int, arithmetic bool) int {
	for open := 0; s.kind(i) != tokenEnd && !s.isAny(i, ",", ")"); i = s.after(i) {
		switch {
		case s.isAny(i, "CASE", "INTERVAL"):
			open++
		case open > 0:
			if s.is(i, "END") || s.endsOperand(i-1) && isTimeUnit(s.text(i)) {
				open--
			}
		case !s.endsOperand(i - 1), s.isAny(i, "(", ".", "+", "-", "*", "/", "%", "^", "&", "|", "<<", ">>", "DIV", "MOD", "COLLATE"):
		case s.kind(i) == tokenString && s.isAny(i-1, "DATE", "TIME", "TIMESTAMP"):
		case arithmetic:
			return i
		case s.kind(i) != tokenSymbol && !s.isAny(i, "AND", "OR", "XOR", "IS", "IN", "NOT", "LIKE", "BETWEEN", "REGEXP", "RLIKE", "OVER"):
			return i
		}
	}
	return min(i, len(s.tokens))
}

func isTimeUnit(word string) bool {
	first, _, _ := strings.Cut(strings.ToUpper(word), "_")
	return timeUnits[first]
}

func (m *mender) parenthesize(from, to int) {
	m.insertBefore(from, "(")
	m.insertAfter(to-1, ")")
}

func (m *mender) groupOperand(from, to int) {
	if m.operandMends++; m.operandMends > maxOperandMends {
		m.fail(errTooLarge.New(maxOperandMends, "assignments or computed patterns as operands"))
	}
	m.parenthesize(from, to)
}

// mendAssignment lets "@v := expr", whose ":=" is token i, be the operand of an operator.
func (m *mender) mendAssignment(i int) {
	if !m.isUserVariable(i-1) || m.kind(i-2) != tokenSymbol || m.isAny(i-2, "(", ",", ":=") {
		return
	}
	m.groupOperand(i-1, m.expressionEnd(i+1, false))
}

// mendPattern lets the pattern of REGEXP or SOUNDS LIKE, which starts at token i, hold arithmetic.
func (m *mender) mendPattern(i int) {
	if operator := m.after(i); m.isAny(operator, "+", "-", "*", "/", "%", "^", "&", "|") {
		m.groupOperand(i, m.expressionEnd(i, true))
	}
}

// mendEscape lets the operand of the ESCAPE at token i be more than the one byte that the grammar takes.
func (m *mender) mendEscape(i int) {
	last := i + 1
	switch {
	case m.isIntroducer(last) && m.kind(last+1) == tokenString && len(m.unquoted(last+1)) == 1:
		m.drop(last, last+1)
		return
	case m.kind(last) == tokenString && len(m.unquoted(last)) <= 1, m.kind(last) == tokenEnd:
		return
	case m.isIntroducer(last), m.kind(last) == tokenWord && m.is(last+1, "("):
		last++
	case m.isName(last):
		m.fail(sqlerr.WrongArguments.New("ESCAPE")) // it may not vary from row to row
	}
	pattern := m.beforeOperand(i-1) + 1
	if m.is(pattern-1, "BINARY") {
		pattern--
	}
	m.parenthesize(pattern, m.after(last))
	m.replace(i, ",")
	m.insertBefore(pattern, mark(m, func(disguise *ast.FuncCallExpr) ast.Node {
		if len(disguise.Args) != 2 {
			m.reject(i)
			return disguise
		}
		return &EscapedPattern{Pattern: disguise.Args[0], Escape: disguise.Args[1]}
	}))
}

// isIntroducer reports whether token i gives the character set of the literal after it.
func (s *source) isIntroducer(i int) bool {
	if s.kind(i) != tokenWord || s.kind(i+1) != tokenString && s.kind(i+1) != tokenBits {
		return false
	}
	if name, underscored := strings.CutPrefix(s.text(i), "_"); underscored {
		known, _ := charset.GetCharsetInfo(name)
		return known != nil
	}
	return s.is(i, "N") && s.tokens[i].end == s.tokens[i+1].start
}

// joinStrings makes one string of those from token first on. After an
// introducer, the grammar would take the second for an alias.
func (m *mender) joinStrings(first int) {
	var joined strings.Builder
	for i := first; m.kind(i) == tokenString; i++ {
		joined.WriteString(m.unquoted(i))
		m.drop(i, i+1)
	}
	if m.is(first-1, "N") {
		m.replace(first-1, "_utf8mb3")
	}
	m.replace(first, m.quoteString(joined.String()))
}

// mendInterval keeps the grammar from reading "INTERVAL (1) DAY" as a call of
// the function INTERVAL with the alias DAY. That function has several arguments.
func (m *mender) mendInterval(open int) {
	if !m.is(open, "(") || !m.isAny(open+1, "SELECT", "WITH") && m.is(m.find(open+1, ","), ",") {
		return
	}
	m.parenthesize(open, m.after(open))
	m.insertBefore(open, mark(m, func(disguise *ast.FuncCallExpr) ast.Node { return disguise.Args[0] }))
}

// mendCast mends the call of CAST or CONVERT whose arguments open at token open.
func (m *mender) mendCast(open int) {
	if !m.is(open, "(") {
		return
	}
	as := m.find(open+1, "AS", ",")
	m.mendCastType(as+1, m.link(open))
	if last := m.link(open) - 1; m.is(as+1, "CHAR") && m.is(last, "BINARY") && !m.isAny(last-1, "SET", "CHARSET") {
		// The attribute asks for the _bin collation, where the grammar would give bytes.
		charset := "utf8mb4"
		if m.drop(last, last+1); m.isAny(last-2, "SET", "CHARSET") {
			charset = m.unquoted(last - 1)
		} else {
			m.replace(last, "CHARACTER SET "+charset)
		}
		m.insertAfter(last+1, "COLLATE "+m.quoteString(charset+"_bin"))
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

// mendCastType mends the type of a cast, from token from up to token to.
func (m *mender) mendCastType(from, to int) {
	m.mendType(from)
	switch last := to - 1; {
	case m.follows(from, "DOUBLE", "PRECISION"):
		m.drop(from+1, from+2)
	case m.follows(from, "FLOAT", "(") && m.is(from+3, ","):
		m.reject(from + 3)
	case m.isAny(last-1, "SET", "CHARSET") || !m.is(from, "CHAR"):
	case m.is(last, "ASCII"):
		m.replace(last, "CHARACTER SET latin1")
	case m.is(last, "BYTE"):
		m.replace(last, "CHARACTER SET binary")
	case m.is(last, "UNICODE"):
		m.unsupported("character set ucs2")
	}
}

// mendSeparator spells a hex or bit separator of GROUP_CONCAT, at token i, as a string.
func (m *mender) mendSeparator(i int) {
	if m.kind(i) != tokenBits {
		return
	}
	if literal, ok := m.parseExpression("", i, i+1, "").(*Literal); ok {
		m.replace(i, m.quoteString(literal.Value.Str()))
	}
}
