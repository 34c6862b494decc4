package sqlrun

import (
	"regexp"
	"slices"
	"strings"

	"github.com/percolite/percolite/scripts/literals"
)

// A shape is what the checker must know of a statement to send it and to judge its answer.
type shape struct {
	returnsRows bool
	changesRows bool // the count of affected rows matters
	ordered     bool // it has a top-level ORDER BY, or is a SHOW, a CALL or a HANDLER
	filtered    bool // the plan decides which rows it evaluates, and so what it warns of
	preparable  bool
}

// sqlToken matches strings, quoted names and comments as a whole, so that words inside them are not seen.
var sqlToken = regexp.MustCompile(literals.Opaque + `|[\w@.$]+|[()]`)

const programStatements = `SIGNAL|RESIGNAL|GET|SHOW WARNINGS|LOCK|UNLOCK|` +
	`(CREATE|ALTER|DROP) (DEFINER( \S+){1,3} )?(PROCEDURE|FUNCTION|TRIGGER|EVENT)`

// textOnly matches the statements that -binary sends unprepared. The choice is
// made here, not on the server's refusal, so that refusing cannot earn a pass.
var textOnly = regexp.MustCompile(`^(` + programStatements + `|` +
	`PREPARE|EXECUTE|DEALLOCATE|DROP PREPARE|ALTER VIEW|USE|BEGIN|START|SAVEPOINT|` +
	`RELEASE|ROLLBACK|XA|HANDLER|HELP|EXPLAIN FOR)\b`)

func shapeOf(sql string) shape {
	var all, top []string // tokens, and those outside parentheses
	depth := 0
	for _, token := range sqlToken.FindAllString(strings.ToUpper(sql), -1) {
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case strings.ContainsAny(token[:1], "/-#"):
			continue
		case depth == 0:
			top = append(top, token)
		}
		all = append(all, token)
	}
	if len(all) == 0 {
		return shape{}
	}
	verb := all[0]
	if verb == "WITH" {
		if i := slices.IndexFunc(top, oneOf("SELECT", "UPDATE", "DELETE")); i >= 0 {
			verb = top[i]
		}
	}
	returnsRows := oneOf("SELECT", "WITH", "(", "VALUES", "TABLE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "EXECUTE")(verb)
	returnsRows = returnsRows || oneOf("CALL", "XA", "HANDLER", "HELP")(verb) ||
		verb == "ANALYZE" && slices.Contains(top, "HISTOGRAM")
	return shape{
		returnsRows: returnsRows,
		changesRows: oneOf("INSERT", "REPLACE", "UPDATE", "DELETE")(verb),
		ordered:     slices.Contains(top, "ORDER") || oneOf("SHOW", "DESCRIBE", "DESC", "EXPLAIN", "CALL", "HANDLER")(verb),
		filtered:    returnsRows && slices.ContainsFunc(all, oneOf("WHERE", "JOIN", "HAVING")),
		preparable:  !textOnly.MatchString(strings.Join(all, " ")),
	}
}

func oneOf(words ...string) func(string) bool {
	return func(w string) bool { return slices.Contains(words, w) }
}
