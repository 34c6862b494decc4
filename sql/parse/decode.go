package parse

import (
	"iter"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// Decode turns a statement in a single-byte character set into UTF-8. A string
// after an introducer, such as _binary, has its own character set and keeps its bytes.
func Decode(raw string, client value.Collation, mode value.Mode) string {
	text, valid := client.Decode(raw)
	if !valid {
		return raw
	}
	if text == raw || !strings.ContainsAny(raw, "_nN") {
		return text
	}
	var decoded strings.Builder
	done := 0
	for t, introduced := range stringsOf(raw, mode) {
		if introduced {
			text, _ = client.Decode(raw[done:t.start])
			decoded.WriteString(text)
			decoded.WriteString(raw[t.start:t.end])
			done = int(t.end)
		}
	}
	text, _ = client.Decode(raw[done:])
	return decoded.String() + text
}

// stringsOf yields each string of a statement, and whether an introducer gives it its own character set.
func stringsOf(sql string, mode value.Mode) iter.Seq2[token, bool] {
	return func(yield func(token, bool) bool) {
		s, introduced := scanner{sql: sql, mode: mode}, false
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
			return value.InvalidBytes(name[client.ValidBytes(name):], client)
		}
	}
	return nil
}

// StringWarnings yields a warning for each string of a decoded statement that is
// ill-formed, or has characters that the connection's character set lacks.
func StringWarnings(sql string, mode value.Mode, client, connection value.Collation) iter.Seq[*sqlerr.Error] {
	return func(yield func(*sqlerr.Error) bool) {
		for t, introduced := range stringsOf(sql, mode) {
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
