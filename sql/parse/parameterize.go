package parse

import (
	"slices"

	"github.com/percolite/percolite/sql/value"
)

// maxShapeTokens is the size of the largest statement to lift from.
// A larger one rarely recurs, and is mostly [LiteralRows].
const maxShapeTokens = 4096

// A Shape is a statement with '?' for the literals whose values cannot change its result columns.
type Shape struct {
	Text     []byte
	Literals []value.Value
	// Operands has, for each literal, its bit if it is an operand, and otherwise none.
	Operands []OperandSet
	// Assigned are the operands in the values of SET, outside any condition.
	Assigned OperandSet
}

// An OperandSet has a bit for each of a statement's first operands: the literals that
// are part of a larger value, such as those in MD5(5) or NOW() - INTERVAL 2 DAY.
type OperandSet uint32

// AllOperands has the bit of every operand that can be lifted.
const AllOperands OperandSet = 1<<31 - 1

// Lift makes s the shape of a statement, and reports false for one that should be parsed as it stands.
//
// It lifts integers, decimals and strings where they are compared, assigned, added to an
// assigned column, or members of an IN list or a VALUES row. In those clauses it also lifts the
// operands that are not in kept. That is a guess, and binding refuses a shape for which it is wrong.
// It allocates only for a string with escapes. If the shape does not parse, sql
// does not either, and gives the right message.
func (s *Shape) Lift(sql string, mode value.Mode, kept OperandSet) bool {
	s.Text, s.Literals, s.Operands = s.Text[:0], s.Literals[:0], s.Operands[:0]
	s.Assigned = 0
	l := lifter{scanner: scanner{sql: sql, mode: mode}, kept: kept, nextOperand: 1}
	if !l.start() {
		return false
	}
	copied, tokens := 0, 0
	for t := l.next(); t.kind != tokenEnd; t = l.next() {
		if l.wantsValue || l.wantsOperand {
			if v, operand, ok := l.literal(t); ok {
				s.Text = append(append(s.Text, sql[copied:t.start]...), '?')
				s.Literals, s.Operands = append(s.Literals, v), append(s.Operands, operand)
				if l.isAssigning() {
					s.Assigned |= operand
				}
				copied, t = l.at, l.last
			}
		}
		tokens++
		if !l.advance(t) || tokens > maxShapeTokens {
			return false
		}
	}
	s.Text = append(s.Text, sql[copied:]...)
	return true
}

// A clause is the part of a statement that a lifter is in.
type clause uint8

const (
	clauseTables    clause = iota // no literal is lifted here, but one in a derived table may be
	clauseOutput                  // a select list, or a clause that may have to match one
	clauseFrozen                  // the whole of a parenthesis within clauseOutput
	clauseCondition               // WHERE and ON
	clauseSet
	clauseRows // VALUES, between its rows
	clauseList // a VALUES row or an IN list
	clauseCall // the arguments of a function
)

// hasValues reports whether literals are lifted from the clause.
func (c clause) hasValues() bool { return c >= clauseCondition && c != clauseRows }

// A lifter follows just enough of a statement's structure to know where a literal may be lifted.
type lifter struct {
	scanner
	// clauses has an entry for each open parenthesis, and one for the statement.
	clauses [32]clause
	depth   int
	// opens is the clause that a parenthesis would open after the last token.
	opens clause
	// inserts is set while the rows of an INSERT may still come, inBetween until
	// the AND of a BETWEEN, and the others if a whole value or an operand may be lifted next.
	inserts, inBetween, wantsValue, wantsOperand bool
	kept, nextOperand                            OperandSet
	// afterLiteral is set if the last token was one. What it meets, as in 1 = 1, stays in the shape.
	afterLiteral bool
}

func (l *lifter) isAssigning() bool {
	return l.clauses[0] == clauseSet && !slices.Contains(l.clauses[:l.depth+1], clauseCondition)
}

func (l *lifter) start() bool {
	first := l.next()
	var buf wordBuffer
	switch string(buf.upper(l.sql[first.start:first.end])) {
	case "INSERT", "REPLACE":
		l.inserts = true
	case "SELECT", "UPDATE", "DELETE", "WITH", "(":
	default:
		return false
	}
	return l.advance(first)
}

// advance passes a token. It reports false if the statement is not one to lift from.
func (l *lifter) advance(t token) bool {
	opens, afterLiteral := l.opens, l.afterLiteral
	l.wantsValue, l.wantsOperand = false, false
	l.opens, l.afterLiteral = clauseFrozen, t.isLiteral()
	switch t.kind {
	case tokenInvalid, tokenParam:
		return false
	case tokenSymbol:
		return l.symbolAt(t, opens, afterLiteral)
	case tokenWord:
		if l.clauses[l.depth] != clauseFrozen {
			var buf wordBuffer
			l.word(buf.upper(l.sql[t.start:t.end]))
		}
	}
	return true
}

func (l *lifter) symbolAt(t token, opens clause, afterLiteral bool) bool {
	in := l.clauses[l.depth]
	switch l.sql[t.start:t.end] {
	case "(":
		l.depth++
		if l.depth == len(l.clauses) {
			return false
		}
		in, l.clauses[l.depth] = opens, opens
		l.wantsValue, l.wantsOperand = in == clauseList, in.hasValues()
	case ")":
		l.depth--
		return l.depth >= 0
	case ";":
		return l.next().kind == tokenEnd
	case ",":
		l.wantsValue, l.wantsOperand = in == clauseList, in.hasValues()
	case "=", "<", ">", "<=", ">=", "<>", "!=", "<=>":
		l.wantsValue = (in == clauseCondition || in == clauseSet) && !afterLiteral
	case "+", "-":
		l.wantsValue, l.wantsOperand = in == clauseSet && !afterLiteral, in.hasValues()
	case "*", "/", "%":
		l.wantsOperand = in.hasValues()
	}
	l.opens = within(in)
	return true
}

// within returns the clause of a parenthesis that only groups.
func within(outer clause) clause {
	switch outer {
	case clauseOutput:
		return clauseFrozen
	case clauseRows:
		return clauseList
	}
	return outer
}

func (l *lifter) word(word []byte) {
	in := &l.clauses[l.depth]
	if in.hasValues() && !hasOwnSyntax(word) {
		l.opens, l.wantsOperand = clauseCall, string(word) == "INTERVAL"
	}
	if *in != clauseCall {
		l.keyword(in, word)
		return
	}
	switch string(word) {
	case "SELECT", "VALUES", "AS", "USING":
		*in, l.opens = clauseFrozen, clauseFrozen
	}
}

// hasOwnSyntax reports whether the parenthesis after a word can hold a literal that is no expression.
func hasOwnSyntax(word []byte) bool {
	switch string(word) {
	case "CONVERT", "WEIGHT_STRING", "JSON_VALUE", "JSON_TABLE", "AGAINST", "NAME_CONST", "OVER",
		"NOW", "SYSDATE", "CURTIME", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP",
		"UTC_TIME", "UTC_TIMESTAMP":
		return true
	}
	return false
}

func (l *lifter) keyword(in *clause, word []byte) {
	switch string(word) {
	case "SELECT", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT":
		*in, l.inserts = clauseOutput, false
	case "FROM", "JOIN", "UNION", "EXCEPT", "INTERSECT":
		*in = clauseTables
	case "WHERE", "ON":
		*in = clauseCondition
	case "SET":
		*in, l.inserts = clauseSet, false
	case "UPDATE":
		if *in == clauseCondition { // ON DUPLICATE KEY UPDATE
			*in = clauseSet
		}
	case "VALUES", "VALUE":
		if !l.inserts || l.depth > 0 {
			return
		}
		*in, l.inserts = clauseRows, false
	case "IN":
		if *in == clauseCondition {
			l.opens = clauseList
		}
		return
	case "AS":
		if *in != clauseTables { // where a parenthesis begins a common table expression
			return
		}
	case "BETWEEN":
		l.inBetween, l.wantsValue = true, *in == clauseCondition
	case "AND":
		l.inBetween, l.wantsValue = false, l.inBetween && *in == clauseCondition
	case "OR", "XOR", "NOT", "EXISTS", "ALL":
	default:
		return
	}
	l.opens = within(*in)
}

// literal reads the literal that starts with t, if it is one to lift, and passes it.
func (l *lifter) literal(t token) (v value.Value, operand OperandSet, ok bool) {
	ahead := l.scanner
	if t.kind == tokenString {
		v, ok = value.Text(unquote(l.sql[t.start:t.end], !l.mode.Has(value.ModeNoBackslashEscapes))), true
	} else if v, ok = ahead.signedNumber(t); ok {
		ok = v.Kind() == value.KindInt || ahead.last.kind == tokenDecimal
	}
	if !ok {
		return v, 0, false
	}
	ends, computes := ahead.endsLiteral()
	if ends && (computes || !l.wantsValue) {
		// An operand's sign is an operator of its own.
		if t.kind == tokenSymbol || l.nextOperand > AllOperands {
			return v, 0, false
		}
		operand = l.nextOperand
		l.nextOperand <<= 1
	}
	if !ends || operand&l.kept != 0 {
		return v, 0, false
	}
	l.scanner = ahead
	return v, operand, true
}

// endsLiteral reports whether what follows is no part of the literal just passed, and
// would not run into a '?' in its place; and if so, whether it is an operator of arithmetic.
func (s scanner) endsLiteral() (ends, computes bool) {
	if c := s.peek(0); c == ',' || c == ')' {
		return true, false
	} else if isWordByte(c) {
		return false, false
	}
	t := s.next()
	var buf wordBuffer
	switch string(buf.upper(s.sql[t.start:t.end])) {
	case "+", "-", "*", "/", "%":
		return true, true
	case "COLLATE":
		return false, false
	}
	return t.kind != tokenString, false
}
