package parse

import (
	"regexp"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// A Script cuts a file into statements as the mysql client does, which has the command DELIMITER.
type Script struct {
	// Rest is the text that has not been read.
	Rest string
	// delimiter is empty while it is the semicolon. piece is what is left before the last one that was found.
	delimiter, piece string
}

var delimiterCommand = regexp.MustCompile(`^(?i:delimiter)[ \t]+(\S+).*`)

// Next returns the next statement, read under mode, and false at the end.
func (s *Script) Next(mode value.Mode) (statement string, ok bool) {
	for strings.TrimSpace(s.piece) == "" {
		if strings.TrimSpace(s.Rest) == "" {
			return "", false
		}
		start := scanner{sql: s.Rest, mode: mode}
		start.skipSpace()
		if command := delimiterCommand.FindStringSubmatch(s.Rest[start.at:]); command != nil {
			s.delimiter, s.Rest = command[1], s.Rest[start.at+len(command[0]):]
			if s.delimiter == ";" {
				s.delimiter = ""
			}
			continue
		}
		if s.delimiter == "" {
			statement, s.Rest = Split(s.Rest, value.CollationDefault, mode)
			return statement, true
		}
		s.piece, s.Rest = cutAtDelimiter(s.Rest, s.delimiter, mode)
	}
	statement, s.piece = Split(s.piece, value.CollationDefault, mode)
	return statement, true
}

// cutAtDelimiter looks outside quotes and comments, and even within a word, as in END$$.
func cutAtDelimiter(sql, delimiter string, mode value.Mode) (before, after string) {
	s := scanner{sql: sql, mode: mode}
	for s.at < len(sql) {
		rest := sql[s.at:]
		switch c := rest[0]; {
		case strings.HasPrefix(rest, delimiter):
			return sql[:s.at], rest[len(delimiter):]
		case c == '`', c == '"' && mode.Has(value.ModeANSIQuotes):
			s.quoted(tokenQuoted)
		case c == '\'', c == '"':
			s.quoted(tokenString)
		case c == '#', strings.HasPrefix(rest, "--") && s.peek(2) <= ' ':
			line, _, _ := strings.Cut(rest, "\n")
			s.at += len(line)
		case strings.HasPrefix(rest, "/*") && s.peek(2) != '!':
			if s.at = commentEnd(sql, s.at+2); s.at < 0 {
				return sql, ""
			}
		default:
			s.at++
		}
	}
	return sql, ""
}
