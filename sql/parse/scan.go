package parse

import (
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

const (
	spaces = " \t\n\v\f\r"
	// serverVersion decides which /*!NNNNN ... */ comments are executed.
	serverVersion = 80400
	// maxHintBytes is the longest /*+ ... */ that is read. A longer one is a comment.
	maxHintBytes = 4096
)

type tokenKind uint8

const (
	tokenEnd      tokenKind = iota
	tokenInvalid            // an unclosed quote or comment, or a stray byte
	tokenWord               // a keyword, or a name
	tokenName               // a word that touches a dot, and so is no keyword
	tokenQuoted             // a name in quotes
	tokenString             // without its introducer
	tokenInteger            // 1
	tokenDecimal            // 1.5
	tokenFloat              // 1e5
	tokenBits               // x'41', 0x41, b'1', 0b1
	tokenVariable           // @v, @@v
	tokenParam              // ?
	tokenSymbol             // an operator or punctuation
	tokenHint               // /*+ ... */
)

// A token is sql[start:end].
type token struct {
	kind       tokenKind
	start, end int32
}

func (t token) isLiteral() bool { return t.kind >= tokenString && t.kind <= tokenBits }

// A scanner cuts SQL into tokens as MySQL does, with no recursion and no allocation.
type scanner struct {
	sql              string
	mode             value.Mode
	at               int
	last             token
	inVersionComment bool
	// undecoded is set if sql is in a character set whose characters can end in a backslash or a backquote.
	undecoded value.Collation
}

func (s *scanner) next() token {
	kind, start := s.skipSpace(), s.at
	switch {
	case kind == tokenHint:
		s.at = commentEnd(s.sql, s.at+2)
	case kind == tokenInvalid:
		s.at = len(s.sql)
	case s.at < len(s.sql):
		kind = s.scan()
	}
	s.last = token{kind: kind, start: int32(start), end: int32(s.at)}
	return s.last
}

// peek returns the byte n places ahead, or 0 past the end.
func (s *scanner) peek(n int) byte {
	if s.at+n < len(s.sql) {
		return s.sql[s.at+n]
	}
	return 0
}

// skipSpace passes spaces and comments. It stops at a hint or an unclosed
// comment and returns its kind, and otherwise returns tokenEnd.
func (s *scanner) skipSpace() tokenKind {
	for s.at < len(s.sql) {
		switch c := s.sql[s.at]; {
		case c == ' ' || c >= '\t' && c <= '\r':
			s.at++
		case c == '#' || c == '-' && s.peek(1) == '-' && s.peek(2) <= ' ':
			line, _, _ := strings.Cut(s.sql[s.at:], "\n")
			s.at += len(line)
		case c == '*' && s.inVersionComment && s.peek(1) == '/':
			s.at, s.inVersionComment = s.at+2, false
		case c == '/' && s.peek(1) == '*':
			if kind := s.skipComment(); kind != tokenEnd {
				return kind
			}
		default:
			return tokenEnd
		}
	}
	if s.inVersionComment {
		s.inVersionComment = false
		return tokenInvalid
	}
	return tokenEnd
}

func (s *scanner) skipComment() tokenKind {
	if s.peek(2) == '!' && s.enterVersionComment() {
		return tokenEnd
	}
	end := commentEnd(s.sql, s.at+2)
	// A comment for a later server may hold plain ones.
	for from := s.at + 2; s.peek(2) == '!' && end >= 0 && strings.Contains(s.sql[from:end-2], "/*"); {
		from = end
		end = commentEnd(s.sql, from)
	}
	if end < 0 {
		return tokenInvalid
	}
	if s.peek(2) == '+' && end-s.at <= maxHintBytes && s.takesHint() {
		return tokenHint
	}
	s.at = end
	return tokenEnd
}

// commentEnd returns the offset after the first "*/" from an offset on, or -1.
func commentEnd(sql string, from int) int {
	n := strings.Index(sql[from:], "*/")
	if n < 0 {
		return -1
	}
	return from + n + 2
}

// enterVersionComment steps into a /*! comment unless it is for a later server.
func (s *scanner) enterVersionComment() bool {
	digits := 0
	for digits < 6 && isDigit(s.peek(3+digits)) {
		digits++
	}
	switch {
	case digits < 5:
		digits = 0
	case digits == 6 && s.peek(9) > ' ':
		digits = 5
	}
	if digits > 0 {
		if version, _ := strconv.Atoi(s.sql[s.at+3 : s.at+3+digits]); version > serverVersion {
			return false
		}
	}
	s.at, s.inVersionComment = s.at+3+digits, true
	return true
}

func (s *scanner) takesHint() bool {
	var buf wordBuffer
	switch string(buf.upper(s.sql[s.last.start:s.last.end])) {
	case "SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE":
		return true
	}
	return false
}

func (s *scanner) scan() tokenKind {
	switch c := s.sql[s.at]; {
	case c == '`' || c == '"' && s.mode.Has(value.ModeANSIQuotes):
		return s.quoted(tokenQuoted)
	case c == '\'' || c == '"':
		return s.quoted(tokenString)
	case c == '@':
		return s.variable()
	case isWordByte(c) && s.followsDot():
		s.skipWhile(isWordByte)
		return tokenName
	case isDigit(c) || c == '.' && isDigit(s.peek(1)) && !s.followsName():
		return s.number()
	case c|0x20 == 'x' && s.peek(1) == '\'':
		return s.quotedBits(isHexDigit, 2)
	case c|0x20 == 'b' && s.peek(1) == '\'':
		return s.quotedBits(isBitDigit, 1)
	case isWordByte(c):
		return s.word()
	}
	return s.symbol()
}

func (s *scanner) followsDot() bool {
	return s.last.kind == tokenSymbol && int(s.last.end) == s.at && s.sql[s.last.start] == '.'
}

func (s *scanner) followsName() bool {
	return (s.last.kind == tokenName || s.last.kind == tokenQuoted) && int(s.last.end) == s.at
}

func (s *scanner) skipWhile(matches func(byte) bool) (n int) {
	start := s.at
	for s.at < len(s.sql) && matches(s.sql[s.at]) {
		if s.undecoded != 0 {
			s.at += s.undecoded.RawCharSize(s.sql[s.at:]) - 1
		}
		s.at++
	}
	return s.at - start
}

func (s *scanner) word() tokenKind {
	start := s.at
	s.skipWhile(isWordByte)
	switch {
	case s.sql[start] == '$' && strings.Contains(s.sql[start+1:s.at], "$"):
		return tokenInvalid // MySQL keeps $tag$ for quoting the bodies of routines
	case s.peek(0) == '.':
		return tokenName
	}
	return tokenWord
}

func (s *scanner) quoted(kind tokenKind) tokenKind {
	quote := s.sql[s.at]
	escapes := kind == tokenString && !s.mode.Has(value.ModeNoBackslashEscapes)
	if s.undecoded != 0 {
		return s.quotedUndecoded(kind, escapes)
	}
	for s.at++; ; {
		n := strings.IndexByte(s.sql[s.at:], quote)
		if n < 0 {
			s.at = len(s.sql)
			return tokenInvalid
		}
		passed := s.sql[s.at:][:n]
		s.at += n + 1
		switch {
		case kind == tokenQuoted && strings.IndexByte(passed, 0) >= 0:
			return tokenInvalid // which also keeps users from naming a table placeholder
		case escapes && (n-len(strings.TrimRight(passed, `\`)))%2 == 1:
		case s.peek(0) == quote:
			s.at++
		default:
			return kind
		}
	}
}

// quotedBits scans x'..' or b'..', whose digits come in groups of the given size.
func (s *scanner) quotedBits(isValid func(byte) bool, group int) tokenKind {
	s.at += 2
	if s.skipWhile(isValid)%group != 0 || s.peek(0) != '\'' {
		return tokenInvalid
	}
	s.at++
	return tokenBits
}

func (s *scanner) variable() tokenKind {
	s.at++
	if s.peek(0) == '@' {
		s.at++
	}
	n := s.skipWhile(func(c byte) bool { return isWordByte(c) || c == '.' })
	c := s.peek(0)
	if (n == 0 || s.sql[s.at-1] == '.') && (c == '`' || c == '\'' || c == '"') {
		kind := tokenString
		if c == '`' {
			kind = tokenQuoted
		}
		if s.quoted(kind) == tokenInvalid {
			return tokenInvalid
		}
	}
	return tokenVariable
}

// number scans a number, or a name that starts with a digit.
func (s *scanner) number() tokenKind {
	if s.prefixedBits("0x", isHexDigit) || s.prefixedBits("0b", isBitDigit) {
		return tokenBits
	}
	kind := tokenInteger
	s.skipWhile(isDigit)
	if s.peek(0) == '.' {
		s.at++
		s.skipWhile(isDigit)
		kind = tokenDecimal
	}
	if s.peek(0)|0x20 == 'e' {
		sign := s.peek(1) == '+' || s.peek(1) == '-'
		if isDigit(s.peek(1)) || sign && isDigit(s.peek(2)) {
			s.at += 2
			s.skipWhile(isDigit)
			return tokenFloat
		}
		if kind == tokenDecimal {
			return tokenInvalid
		}
	}
	if kind == tokenInteger && isWordByte(s.peek(0)) {
		return s.word()
	}
	return kind
}

func (s *scanner) prefixedBits(prefix string, isValid func(byte) bool) bool {
	start := s.at
	if strings.HasPrefix(s.sql[start:], prefix) {
		s.at += len(prefix)
		if s.skipWhile(isValid) > 0 && !isWordByte(s.peek(0)) {
			return true
		}
	}
	s.at = start
	return false
}

func (s *scanner) symbol() tokenKind {
	rest := s.sql[s.at:]
	s.at++
	switch rest[0] {
	case '?':
		return tokenParam
	case '(', ')', ',', '.', ';', '=', '+', '*', '/', '%', '^', '~', '{', '}':
		return tokenSymbol
	case '<', '>', '!', '-', '|', '&', ':':
		for _, long := range [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "->", "||", "&&", ":="} {
			if strings.HasPrefix(rest, long) {
				s.at += len(long) - 1
				break
			}
		}
		return tokenSymbol
	}
	return tokenInvalid
}

func isDigit(c byte) bool    { return c >= '0' && c <= '9' }
func isBitDigit(c byte) bool { return c == '0' || c == '1' }
func isHexDigit(c byte) bool { return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'f' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// A wordBuffer has room for the longest keyword.
type wordBuffer [32]byte

// upper returns word in capitals, or nothing if it is too long to be a keyword.
func (b *wordBuffer) upper(word string) []byte {
	if len(word) > len(b) {
		return nil
	}
	for i := range len(word) {
		c := word[i]
		if c >= 'a' && c <= 'z' {
			c -= 'a' - 'A'
		}
		b[i] = c
	}
	return b[:len(word)]
}

// unquote returns what a quoted token stands for. It allocates only if that is not a substring.
func unquote(quoted string, escapes bool) string {
	quote, body := quoted[0], quoted[1:len(quoted)-1]
	if strings.IndexByte(body, quote) < 0 && (!escapes || strings.IndexByte(body, '\\') < 0) {
		return body
	}
	var text strings.Builder
	text.Grow(len(body))
	for i := 0; i < len(body); i++ {
		c := body[i]
		if c == quote {
			i++
		} else if c == '\\' && escapes {
			i++
			c = body[i]
			if n := strings.IndexByte("0bnrtZ", c); n >= 0 {
				c = "\x00\b\n\r\t\x1a"[n]
			} else if c == '%' || c == '_' {
				text.WriteByte('\\')
			}
		}
		text.WriteByte(c)
	}
	return text.String()
}

// QuoteName puts a name in backquotes.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
