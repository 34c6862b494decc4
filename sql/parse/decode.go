package parse

import (
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// Decode turns a statement in a single-byte character set into UTF-8. A string
// after an introducer, such as _binary, has its own character set and keeps its bytes.
func Decode(raw string, client value.Collation, mode value.Mode) string {
	text, valid := client.Decode(raw)
	if !valid {
		return raw
	}
	if text == raw || !strings.Contains(raw, "_") {
		return text
	}
	var decoded strings.Builder
	s, done, introduced := scanner{sql: raw, mode: mode}, 0, false
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
		if introduced && t.kind == tokenString {
			text, _ = client.Decode(raw[done:t.start])
			decoded.WriteString(text)
			decoded.WriteString(raw[t.start:t.end])
			done = int(t.end)
		}
		if introduced = t.kind == tokenWord && raw[t.start] == '_'; introduced {
			_, introduced = value.LookupCharset(raw[t.start+1 : t.end])
		}
	}
	text, _ = client.Decode(raw[done:])
	return decoded.String() + text
}
