package sqlrun

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/percolite/percolite/scripts/typeclass"
)

// deprecations are warnings about MySQL's own plans; they are no part of an answer.
var deprecations = []string{"1287", "1681", "3719", "3778", "4095", "4096"}

// ask runs a statement and renders the answer as the lines of a golden file.
// An error from the server is returned both as the answer and as the error.
func ask(s *session, sql string, binary bool) ([]string, error) {
	sh := shapeOf(sql)
	send := s.exec
	if sh.returnsRows {
		send = s.query
	}
	res, err := send(sql, binary && sh.preparable)
	earlier, text := "", "ok"
	for _, set := range res.earlier {
		earlier += renderRows(set, sh.ordered) + "\n--\n"
	}
	switch {
	case err != nil:
		text = fmt.Sprint("error ", errorNumber(err))
	case len(res.names) > 0:
		text = renderRows(res, sh.ordered)
	case sh.changesRows && res.insertID != 0:
		text = fmt.Sprintf("affected %d, insert id %d", res.affected, uint64(res.insertID))
	case sh.changesRows:
		text = fmt.Sprint("affected ", res.affected)
	}
	lines := strings.Split(strings.ReplaceAll(earlier+text, s.database, "<db>"), "\n")
	if err != nil || sh.filtered {
		return lines, err
	}
	codes, err := warningCodes(s)
	if err != nil {
		return append(lines, "SHOW WARNINGS failed"), err
	}
	if len(codes) > 0 {
		lines = append(lines, "warnings "+strings.Join(codes, " "))
	}
	return lines, nil
}

// warningCodes lists the distinct codes of the last statement's warnings and notes.
func warningCodes(s *session) ([]string, error) {
	res, err := s.query("SHOW WARNINGS", false)
	var codes []string
	for _, row := range res.rows {
		if code := fmt.Sprint(row[min(1, len(row)-1)]); !slices.Contains(deprecations, code) {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes), err
}

// renderRows gives a single row one line per column, and anything else a table.
func renderRows(res result, ordered bool) string {
	classes := make([]string, len(res.names))
	heads := make([]string, len(res.names))
	for i, name := range res.names {
		classes[i] = typeclass.Of(res.types[i])
		heads[i] = fmt.Sprintf("%s [%s]", name, classes[i])
	}
	if len(res.rows) == 1 {
		for i, v := range res.rows[0] {
			heads[i] += " = " + renderValue(classes[i], v)
		}
		return strings.Join(heads, "\n")
	}
	var lines []string
	for _, row := range res.rows {
		cells := make([]string, len(row))
		for i, v := range row {
			cells[i] = renderValue(classes[i], v)
		}
		lines = append(lines, strings.Join(cells, " | "))
	}
	if !ordered {
		slices.Sort(lines)
	}
	if len(lines) == 0 {
		lines = []string{"(no rows)"}
	}
	return strings.Join(heads, " | ") + "\n" + strings.Join(lines, "\n")
}

// renderValue quotes strings, or prints them in hex if they would not be readable.
func renderValue(class string, v driver.Value) string {
	s, isString := v.(string)
	hidden := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	switch {
	case v == nil:
		return "NULL"
	case !isString:
		return fmt.Sprint(v)
	case class == "bit", !utf8.ValidString(s), strings.ContainsFunc(s, hidden):
		return fmt.Sprintf("x'%X'", s)
	case class == "text", class == "bytes":
		return "'" + s + "'"
	}
	return s
}
