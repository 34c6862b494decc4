package parse

// Verb returns a statement's first word as written, past comments and opening parentheses.
func Verb(sql string) string {
	s := scanner{sql: sql}
	t := s.next()
	for sql[t.start:t.end] == "(" {
		t = s.next()
	}
	return sql[t.start:t.end]
}
