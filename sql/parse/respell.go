package parse

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/auth"

	"github.com/percolite/percolite/sql/value"
)

// A respelling replaces some tokens of a valid statement, from left to right, and keeps the rest of its text.
// It serves the binary log, whose statements must mean the same whoever runs them, and may hold no password.
type respelling struct {
	sql    string
	mode   value.Mode
	tokens []token
	out    strings.Builder
	copied int32
}

func newRespelling(sql string, mode value.Mode) *respelling {
	r, s := &respelling{sql: sql, mode: mode}, scanner{sql: sql, mode: mode}
	for t := s.next(); t.kind != tokenEnd && t.kind != tokenInvalid; t = s.next() {
		r.tokens = append(r.tokens, t)
	}
	return r
}

func (r *respelling) text(i int) string {
	if i < 0 || i >= len(r.tokens) {
		return ""
	}
	return r.sql[r.tokens[i].start:r.tokens[i].end]
}

func (r *respelling) is(i int, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(r.text(i), word) })
}

// replace puts text in the place of the tokens from first to last.
func (r *respelling) replace(first, last int, text string) {
	r.out.WriteString(r.sql[r.copied:r.tokens[first].start])
	r.out.WriteString(text)
	r.copied = r.tokens[last].end
}

func (r *respelling) String() string { return r.out.String() + r.sql[r.copied:] }

// nameIfCurrent spells out the account if token i says CURRENT_USER or USER().
func (r *respelling) nameIfCurrent(i int, account string) {
	switch called := r.is(i+1, "(") && r.is(i+2, ")"); {
	case called && r.is(i, "CURRENT_USER", "USER"):
		r.replace(i, i+2, account)
	case r.is(i, "CURRENT_USER"):
		r.replace(i, i, account)
	}
}

// NameCurrentUser spells out the account that runs a statement: wherever an account statement says CURRENT_USER,
// and as the definer of a view or a stored program that names no other.
func NameCurrentUser(sql string, mode value.Mode, user, host string) string {
	r, account := newRespelling(sql, mode), QuoteName(user)+"@"+QuoteName(host)
	if r.is(0, "GRANT", "REVOKE", "SET") || r.is(1, "USER", "ROLE") {
		for i := 1; i < len(r.tokens); i++ {
			r.nameIfCurrent(i, account)
		}
		return r.String()
	}
	i := 1
	if r.is(i, "OR") {
		i += 2
	}
	if r.is(i, "ALGORITHM") {
		i += 3
	}
	switch {
	case !r.is(0, "CREATE", "ALTER"):
	case r.is(i, "DEFINER"):
		r.nameIfCurrent(i+2, account)
	case r.is(i, "SQL", "VIEW", "EVENT"), r.is(0, "CREATE") && r.is(i, "TRIGGER", "PROCEDURE", "FUNCTION"):
		r.replace(i, i, "DEFINER="+account+" "+r.text(i))
	}
	return r.String()
}

// HidePasswords replaces each IDENTIFIED clause that has a password with what clause gives for its account.
// CURRENT_USER must have been spelled out.
func HidePasswords(sql string, mode value.Mode, clause func(*auth.UserIdentity) string) string {
	r := newRespelling(sql, mode)
	for i := 2; i < len(r.tokens); i++ {
		by := i + 1
		if r.is(by, "WITH") {
			by += 2
		}
		if !r.is(i, "IDENTIFIED") || !r.is(by, "BY") || by+1 >= len(r.tokens) {
			continue
		}
		last := by + 1
		if r.is(last, "RANDOM") && r.is(last+1, "PASSWORD") {
			last++
		}
		if r.is(last+1, "REPLACE") && last+2 < len(r.tokens) {
			last += 2
		}
		r.replace(i, last, clause(r.accountBefore(i)))
		i = last
	}
	return r.String()
}

func (r *respelling) accountBefore(i int) *auth.UserIdentity {
	text := source{sql: r.sql, mode: r.mode}
	if host, hasHost := strings.CutPrefix(r.text(i-1), "@"); hasHost {
		return &auth.UserIdentity{Username: text.unquote(r.text(i - 2)), Hostname: text.unquote(host)}
	}
	return &auth.UserIdentity{Username: text.unquote(r.text(i - 1)), Hostname: "%"}
}
