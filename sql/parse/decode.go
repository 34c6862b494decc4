package parse

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// rawScanner reads a statement that is still in the client's character set.
func rawScanner(raw string, client value.Collation, mode value.Mode) scanner {
	s := scanner{sql: raw, mode: mode}
	if client.HasTrailingASCII() {
		s.undecoded = client
	}
	return s
}

// quotedUndecoded is quoted, a character at a time. As in MySQL, a backslash escapes
// one byte, which is how clients write a byte that would otherwise begin a character.
func (s *scanner) quotedUndecoded(kind tokenKind, escapes bool) tokenKind {
	quote := s.sql[s.at]
	for s.at++; s.at < len(s.sql); {
		switch c := s.sql[s.at]; {
		case c == '\\' && escapes, c == quote && s.peek(1) == quote:
			s.at += 2
		case c == quote:
			s.at++
			return kind
		default:
			s.at += s.undecoded.RawCharSize(s.sql[s.at:])
		}
	}
	s.at = len(s.sql)
	return tokenInvalid
}

// Decode turns a statement in the client's character set into text: Unicode, but for what its strings need to keep
// their bytes. A string after an introducer, such as _binary, has its own character set and is not decoded.
func Decode(raw string, client value.Collation, mode value.Mode) string {
	if collate.ASCIIPrefix(raw) == len(raw) {
		return raw
	}
	var decoded strings.Builder
	done := 0
	for t, introduced := range stringsOf(rawScanner(raw, client, mode)) {
		decoded.WriteString(decodeNames(raw[done:t.start], client))
		decoded.WriteString(decodeString(raw[t.start:t.end], introduced, client, mode))
		done = int(t.end)
	}
	decoded.WriteString(decodeNames(raw[done:], client))
	return decoded.String()
}

// decodeNames decodes what lies between strings. What is ill-formed is left for CheckNames to refuse.
func decodeNames(raw string, client value.Collation) string {
	text, _ := client.Decode(raw)
	if text == raw || !utf8.ValidString(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			// The character may be a second spelling of another, which must not be one of the syntax.
			if name := client.Unicode(string(r)); len(name) > 1 {
				r, _ = utf8.DecodeRuneInString(name)
			}
		}
		return r
	}, text)
}

// decodeString returns a token in which every backslash is one to a scanner that knows no character set.
func decodeString(quoted string, introduced bool, client value.Collation, mode value.Mode) string {
	if client.HasTrailingASCII() && !mode.Has(value.ModeNoBackslashEscapes) && strings.Contains(quoted, `\`) {
		quoted = unquote(escapeTrailingBackslashes(quoted, client), true)
		if !introduced {
			quoted, _ = client.Decode(quoted)
		}
		return QuoteString(quoted)
	}
	if !introduced {
		quoted, _ = client.Decode(quoted)
	}
	return quoted
}

func escapeTrailingBackslashes(quoted string, client value.Collation) string {
	var escaped strings.Builder
	for quoted != "" {
		size := client.RawCharSize(quoted)
		if quoted[0] == '\\' {
			size++
		} else if quoted[size-1] == '\\' {
			escaped.WriteString(quoted[:size])
			quoted, size = quoted[size-1:], 1
		}
		escaped.WriteString(quoted[:size])
		quoted = quoted[size:]
	}
	return escaped.String()
}

// stringsOf yields each string of a statement, and whether an introducer gives it its own character set.
func stringsOf(s scanner) iter.Seq2[token, bool] {
	return func(yield func(token, bool) bool) {
		sql, introduced := s.sql, false
		for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
			if t.kind == tokenString && !yield(t, introduced) {
				return
			}
			introduced = t.kind == tokenWord && strings.EqualFold(sql[t.start:t.end], "N") && s.peek(0) == '\''
			if t.kind == tokenWord && sql[t.start] == '_' {
				_, introduced = collate.LookupCharset(sql[t.start+1 : t.end])
			}
		}
	}
}

// CheckNames refuses a decoded statement that has a name with bytes that are no characters of the client's.
func CheckNames(sql string, mode value.Mode, client value.Collation) error {
	s := scanner{sql: sql, mode: mode}
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
		name := sql[t.start:t.end]
		if (t.kind == tokenWord || t.kind == tokenName || t.kind == tokenQuoted) && !client.Holds(name) {
			return value.IllFormed(name, client)
		}
	}
	return nil
}

// StringWarnings yields a warning for each string of a decoded statement that is
// ill-formed, or has characters that the connection's character set lacks.
func StringWarnings(sql string, mode value.Mode, client, connection value.Collation) iter.Seq[*sqlerr.Error] {
	return func(yield func(*sqlerr.Error) bool) {
		for t, introduced := range stringsOf(scanner{sql: sql, mode: mode}) {
			if introduced {
				continue
			}
			_, warning := value.ClientString(sql[t.start+1:t.end-1], client, connection)
			if warning != nil && !yield(warning) {
				return
			}
		}
	}
}
