package parse

import "github.com/percolite/percolite/sql/value"

// maxShapeTokens is the size of the largest statement to lift from.
// A larger one rarely recurs, and is mostly [LiteralRows].
const maxShapeTokens = 4096

// Parameterize appends to shape the statement with '?' for the literals whose
// values cannot change its result columns, and to params those literals.
// It reports false for a statement that should be parsed as it stands.
//
// It lifts integers, decimals and strings, with their sign, only where they are
// compared, assigned, added to an assigned column, or members of an IN list or a
// VALUES row. That is a guess, and binding refuses a shape for which it is wrong.
// It allocates only for a string with escapes. If the shape does not parse, sql
// does not either, and gives the right message.
func Parameterize(sql string, mode value.Mode, shape []byte, params []value.Value) ([]byte, []value.Value, bool) {
	l := lifter{scanner: scanner{sql: sql, mode: mode}}
	if !l.start() {
		return shape, params, false
	}
	copied, tokens := 0, 0
	for t := l.next(); t.kind != tokenEnd; t = l.next() {
		if l.wantsValue {
			if v, ok := l.literal(t); ok {
				shape = append(append(shape, sql[copied:t.start]...), '?')
				params, copied = append(params, v), l.at
				t = l.last
			}
		}
		tokens++
		if !l.advance(t) || tokens > maxShapeTokens {
			return shape, params, false
		}
	}
	return append(shape, sql[copied:]...), params, true
}

// A clause is the part of a statement that a lifter is in.
type clause uint8

const (
	clauseTables    clause = iota // no literal is lifted here, but one in a derived table may be
	clauseOutput                  // a select list, or a clause that may have to match one
	clauseFrozen                  // the whole of a parenthesis within clauseOutput, or of a call
	clauseCondition               // WHERE and ON
	clauseSet
	clauseRows // VALUES, between its rows
	clauseList // a VALUES row or an IN list
)

// A lifter follows just enough of a statement's structure to know where a literal may be lifted.
type lifter struct {
	scanner
	// clauses has an entry for each open parenthesis, and one for the statement.
	clauses [32]clause
	depth   int
	// opens is the clause that a parenthesis would open after the last token.
	opens clause
	// inserts is set while the rows of an INSERT may still come, inBetween until
	// the AND of a BETWEEN, and wantsValue if a literal may be lifted next.
	inserts, inBetween, wantsValue bool
	// afterLiteral is set if the last token was one. What it meets, as in 1 = 1, stays in the shape.
	afterLiteral bool
}

func (l *lifter) start() bool {
	first := l.next()
	var buf wordBuffer
	switch string(buf.upper(l.sql[first.start:first.end])) {
	case "INSERT", "REPLACE":
		l.inserts = true
	case "SELECT", "UPDATE", "DELETE":
	default:
		return false
	}
	return l.advance(first)
}

// advance passes a token. It reports false if the statement is not one to lift from.
func (l *lifter) advance(t token) bool {
	opens, afterLiteral := l.opens, l.afterLiteral
	l.wantsValue, l.opens, l.afterLiteral = false, clauseFrozen, t.isLiteral()
	switch t.kind {
	case tokenInvalid, tokenParam:
		return false
	case tokenSymbol:
		return l.symbolAt(t, opens, afterLiteral)
	case tokenWord:
		if l.clauses[l.depth] != clauseFrozen {
			l.keyword(l.sql[t.start:t.end])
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
		l.wantsValue = in == clauseList
	case ")":
		l.depth--
		return l.depth >= 0
	case ";":
		return l.next().kind == tokenEnd
	case ",":
		l.wantsValue = in == clauseList
	case "=", "<", ">", "<=", ">=", "<>", "!=", "<=>":
		l.wantsValue = (in == clauseCondition || in == clauseSet) && !afterLiteral
	case "+", "-":
		l.wantsValue = in == clauseSet && !afterLiteral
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

func (l *lifter) keyword(word string) {
	in := &l.clauses[l.depth]
	var buf wordBuffer
	switch string(buf.upper(word)) {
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
func (l *lifter) literal(t token) (v value.Value, ok bool) {
	ahead := l.scanner
	if t.kind == tokenString {
		v, ok = value.Text(unquote(l.sql[t.start:t.end], !l.mode.Has(value.ModeNoBackslashEscapes))), true
	} else if v, ok = ahead.signedNumber(t); ok {
		ok = v.Kind() == value.KindInt || ahead.last.kind == tokenDecimal
	}
	if ok = ok && ahead.endsLiteral(); ok {
		l.scanner = ahead
	}
	return v, ok
}

// endsLiteral reports whether what follows is no part of the literal just
// passed, and would not run into a '?' in its place.
func (s scanner) endsLiteral() bool {
	if c := s.peek(0); c == ',' || c == ')' {
		return true
	} else if isWordByte(c) {
		return false
	}
	t := s.next()
	var buf wordBuffer
	return t.kind != tokenString && string(buf.upper(s.sql[t.start:t.end])) != "COLLATE"
}
