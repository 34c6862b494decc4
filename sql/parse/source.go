package parse

import (
	"iter"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A source is a statement as the user wrote it, addressed by token. Its methods
// take any index: outside the statement there are only tokens of kind tokenEnd.
type source struct {
	sql    string
	mode   value.Mode
	tokens []token
	// params lists the tokens that are '?'.
	params []int32
	// literalRows, unless nil, are a stretch of sql that has no tokens.
	literalRows *LiteralRows
}

func (s *source) kind(i int) tokenKind {
	if i < 0 || i >= len(s.tokens) {
		return tokenEnd
	}
	return s.tokens[i].kind
}

func (s *source) text(i int) string { return s.span(i, i+1) }

// span returns the text from token from up to, but without, token to.
func (s *source) span(from, to int) string {
	to = min(to, len(s.tokens))
	if from < 0 || from >= to {
		return ""
	}
	return s.sql[s.tokens[from].start:s.tokens[to-1].end]
}

// is reports whether token i is the given keyword or symbol.
func (s *source) is(i int, want string) bool {
	if kind := s.kind(i); kind != tokenWord && kind != tokenSymbol {
		return false
	}
	t := &s.tokens[i]
	return int(t.end-t.start) == len(want) && s.sql[t.start]|0x20 == want[0]|0x20 &&
		strings.EqualFold(s.sql[t.start:t.end], want)
}

func (s *source) isAny(i int, wants ...string) bool {
	return slices.ContainsFunc(wants, func(want string) bool { return s.is(i, want) })
}

// follows reports whether the tokens from i on are the given ones.
func (s *source) follows(i int, wants ...string) bool {
	for n, want := range wants {
		if !s.is(i+n, want) {
			return false
		}
	}
	return true
}

// skip returns the index after the given tokens if they are at i, and otherwise i.
func (s *source) skip(i int, optional ...string) int {
	if s.follows(i, optional...) {
		return i + len(optional)
	}
	return i
}

// isName reports whether token i can be an identifier.
func (s *source) isName(i int) bool {
	kind := s.kind(i)
	return kind == tokenName || kind == tokenQuoted || kind == tokenWord && !isReserved(s.text(i))
}

// unquoted returns the name or the string that token i stands for.
func (s *source) unquoted(i int) string {
	switch s.kind(i) {
	case tokenQuoted:
		return unquote(s.text(i), false)
	case tokenString:
		return unquote(s.text(i), !s.mode.Has(value.ModeNoBackslashEscapes))
	}
	return s.text(i)
}

// link returns the partner of a parenthesis, or the "(" around any other token.
func (s *source) link(i int) int {
	if s.kind(i) == tokenEnd {
		return -1
	}
	return int(s.tokens[i].link)
}

// after returns the index of the next token, passing a parenthesized group whole.
func (s *source) after(i int) int {
	if s.is(i, "(") {
		return s.link(i) + 1
	}
	return i + 1
}

// find returns the first of the wanted tokens at the level of token from, or
// else the end of that level.
func (s *source) find(from int, wants ...string) int {
	i := from
	for i < len(s.tokens) && !s.is(i, ")") && !s.isAny(i, wants...) {
		i = s.after(i)
	}
	return min(i, len(s.tokens))
}

// items yields the bounds of the comma-separated items from a token to the end of its level.
func (s *source) items(from int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := from; ; {
			end := s.find(start, ",")
			if !yield(start, end) || !s.is(end, ",") {
				return
			}
			start = end + 1
		}
	}
}

// insideCall reports whether token i, which is no "(", is directly inside a call of one of the functions.
func (s *source) insideCall(i int, functions ...string) bool {
	return s.isAny(s.link(i)-1, functions...)
}

// startsQuery reports whether a query, perhaps in parentheses, starts at token i.
func (s *source) startsQuery(i int) bool {
	for s.is(i, "(") {
		i++
	}
	return s.isAny(i, "SELECT", "WITH", "TABLE") || s.follows(i, "VALUES", "ROW")
}

// syntaxError is error 1064 at token i.
func (s *source) syntaxError(i int) error {
	offset := len(s.sql)
	if s.kind(i) != tokenEnd {
		offset = int(s.tokens[i].start)
	}
	return sqlerr.Syntax.New(s.sql[offset:], 1+strings.Count(s.sql[:offset], "\n"))
}
