package parse

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A source is SQL as the user wrote it, addressed by token. Its methods take
// any index: outside the text there are only tokens of kind tokenEnd.
type source struct {
	sql    string
	mode   value.Mode
	tokens []sourceToken
	// hints holds each /*+ ... */ by the token that it follows.
	hints map[int]string
	// literalRows, unless nil, are a stretch of sql that has no tokens.
	literalRows *LiteralRows
	// gate may be nil.
	gate Gate
}

// A sourceToken is a token with what the reader asks about it.
type sourceToken struct {
	token
	// close is, for a "(", the index of its ")", or the number of tokens if it has none.
	close int32
	// keyword is an index into keywords.
	keyword uint16
	// content is what a "(" holds, once opensQuery has looked.
	content content
}

type content uint8

const (
	contentUnknown content = iota
	contentQuery
	contentOther
)

// add appends a token and returns its index.
func (s *source) add(t token) int {
	added := sourceToken{token: t}
	if t.kind == tokenWord {
		var buf wordBuffer
		added.keyword = keywordIndex[string(buf.upper(s.sql[t.start:t.end]))]
	}
	s.tokens = append(s.tokens, added)
	return len(s.tokens) - 1
}

func (s *source) addHint(t token) {
	if s.hints == nil {
		s.hints = map[int]string{}
	}
	s.hints[len(s.tokens)-1] = s.sql[t.start:t.end]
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

// word returns token i if it is a symbol, or in capitals if it is a keyword, and otherwise "".
func (s *source) word(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	t := &s.tokens[i]
	if t.kind == tokenSymbol {
		return s.sql[t.start:t.end]
	}
	return keywords[t.keyword].text
}

// isAt reports whether token i is one of the given keywords or symbols.
func (s *source) isAt(i int, wants ...string) bool { return slices.Contains(wants, s.word(i)) }

// isNameAt reports whether token i can be an identifier.
func (s *source) isNameAt(i int) bool {
	switch s.kind(i) {
	case tokenName, tokenQuoted:
		return true
	case tokenWord:
		return !keywords[s.tokens[i].keyword].reserved && !s.isIntroducer(i)
	}
	return false
}

// touchesNext reports whether nothing parts token i from the following one.
func (s *source) touchesNext(i int) bool {
	return s.kind(i+1) != tokenEnd && s.tokens[i].end == s.tokens[i+1].start
}

// unquoted returns the name or the string that token i stands for.
func (s *source) unquoted(i int) string {
	if kind := s.kind(i); kind == tokenQuoted || kind == tokenString {
		return s.unquote(s.text(i))
	}
	return s.text(i)
}

// unquote returns what a name or a string, in quotes or not, stands for.
func (s *source) unquote(text string) string {
	switch {
	case text == "" || isWordByte(text[0]) || text[0] == '.':
		return text
	case text[0] == '`', text[0] == '"' && s.mode.Has(value.ModeANSIQuotes):
		return unquote(text, false)
	}
	return unquote(text, !s.mode.Has(value.ModeNoBackslashEscapes))
}

// after returns the index of the next token, passing a parenthesized group whole.
func (s *source) after(i int) int {
	if s.word(i) == "(" {
		return int(s.tokens[i].close) + 1
	}
	return i + 1
}

// startsQuery reports whether a query starts at token i, in a place where an expression or a table could too.
func (s *source) startsQuery(i int) bool {
	switch s.word(i) {
	case "SELECT", "WITH", "TABLE":
		return true
	case "VALUES":
		return s.word(i+1) == "ROW"
	case "(":
		next := s.after(i)
		return s.opensQuery(i) && (s.kind(next) == tokenEnd ||
			s.isAt(next, ")", "UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT", "FOR", "LOCK", "INTO"))
	}
	return false
}

// opensQuery reports whether token i is a "(" around a query. It remembers, or nesting would take quadratic time.
func (s *source) opensQuery(i int) bool {
	if s.word(i) != "(" {
		return false
	}
	t := &s.tokens[i]
	if t.content == contentUnknown {
		t.content = contentOther
		if s.startsQuery(i + 1) {
			t.content = contentQuery
		}
	}
	return t.content == contentQuery
}

// syntaxError is error 1064 at token i.
func (s *source) syntaxError(i int) error {
	offset := len(s.sql)
	if s.kind(i) != tokenEnd {
		offset = int(s.tokens[i].start)
	}
	return sqlerr.Syntax.New(s.sql[offset:], 1+strings.Count(s.sql[:offset], "\n"))
}
