package parse

import (
	"iter"
	"strconv"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

// LiteralRows are the rows after the first of an INSERT whose values are all
// literals, as a dump's are. They get neither tokens nor nodes: the scan checks
// them, and reads them again for each execution. So they take no memory, and the
// limits on tokens do not apply to them.
type LiteralRows struct {
	// Count is the number of rows.
	Count int
	width int
	// start is just after the first row, and end just after the last.
	start, end scanner
}

// findLiteralRows reads the list that follows VALUES.
// It returns nil unless that is several rows, all of literals and equally wide.
func findLiteralRows(s scanner) *LiteralRows {
	var room [16]Literal
	row, ok := s.literalRow(room[:0], false)
	start, width, count := s, len(row), 0
	for ok && count < maxLiteralRows && s.accept(',') {
		row, ok = s.literalRow(row[:0], false)
		ok, count = ok && len(row) == width, count+1
	}
	if !ok || count == 0 {
		return nil
	}
	return &LiteralRows{Count: count, width: width, start: start, end: s}
}

// All yields each row, which is valid until the next. Unlike those of the tree, its numbers may be negative.
func (r *LiteralRows) All() iter.Seq[[]Literal] {
	return func(yield func([]Literal) bool) {
		s, row := r.start, make([]Literal, 0, r.width)
		for s.accept(',') {
			row, _ = s.literalRow(row[:0], true)
			if !yield(row) {
				return
			}
		}
	}
}

// maxLiteralRowWidth is more than any table has columns.
const maxLiteralRowWidth = 4096

// literalRow appends the literals of "(a, b)". Unless they are wanted, it spares itself unquoting the strings.
func (s *scanner) literalRow(row []Literal, wanted bool) (_ []Literal, ok bool) {
	for ok = s.accept('('); ok; ok = s.accept(',') && len(row) < maxLiteralRowWidth {
		row = append(row, Literal{firstPart: -1})
		if !s.literal(&row[len(row)-1], wanted) {
			break
		}
		if s.accept(')') {
			return row, true
		}
	}
	return row, false
}

func (s *scanner) literal(l *Literal, wanted bool) (ok bool) {
	t := s.next()
	text := s.sql[t.start:t.end]
	switch t.kind {
	case tokenString:
		if wanted {
			l.Value = value.Text(unquote(text, !s.mode.Has(value.ModeNoBackslashEscapes)))
		}
		return true
	case tokenBits:
		read := newHexLiteral
		if text[0]|0x20 == 'b' || text[1] == 'b' {
			read = newBitLiteral
		}
		v, err := read(text)
		l.SetValue(v)
		return err == nil
	case tokenWord:
		return s.wordLiteral(l, text, wanted)
	}
	l.Value, ok = s.signedNumber(t)
	return ok
}

func (s *scanner) wordLiteral(l *Literal, word string, wanted bool) bool {
	var buf wordBuffer
	switch upper := buf.upper(word); string(upper) {
	case "NULL":
		return true
	case "TRUE", "FALSE":
		l.Value, l.Form = value.Bool(upper[0] == 'T'), FormBoolean
		return true
	case "_BINARY":
		if ahead := *s; ahead.next().kind == tokenString && s.literal(l, wanted) {
			l.Value, l.Collation = value.Bytes(l.Value.Str()), value.CollationBinary
			return true
		}
	}
	return false
}

// signedNumber reads the number that starts with t, which may be a minus sign that touches it.
func (s *scanner) signedNumber(t token) (v value.Value, ok bool) {
	text := s.sql[t.start:t.end]
	if text == "-" && isDigit(s.peek(0)) {
		digits := s.next()
		t.kind, text = digits.kind, s.sql[t.start:digits.end]
	}
	switch t.kind {
	case tokenInteger:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.Int(n), true
		} else if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return value.Uint(n), true
		}
		fallthrough
	case tokenDecimal:
		if d, ok := decimal.Parse(text); ok {
			return value.Decimal(d), true
		}
	case tokenFloat:
		f, err := strconv.ParseFloat(text, 64)
		return value.Double(f), err == nil
	}
	return v, false
}

// accept passes a symbol of one byte if it comes next.
func (s *scanner) accept(symbol byte) bool {
	if s.peek(0) != symbol {
		if ahead := *s; ahead.skipSpace() != tokenEnd || ahead.peek(0) != symbol {
			return false
		}
		s.skipSpace()
	}
	s.at++
	s.last = token{kind: tokenSymbol, start: int32(s.at - 1), end: int32(s.at)}
	return true
}
