package sqlrun

import (
	"crypto/md5"
	"database/sql/driver"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sltMode is MySQL's default sql_mode less ONLY_FULL_GROUP_BY, which the corpus predates.
const sltMode = "SET sql_mode = " +
	"'STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'"

// sltChecker runs scripts in SQLite's sqllogictest format.
type sltChecker struct {
	*options
	skips map[string][]int // lines to leave out, by the end of the script's path
}

func (c *sltChecker) loadSkips(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if c.skips == nil {
		c.skips = map[string][]int{}
	}
	for entry := range strings.Lines(string(text)) {
		words := strings.Fields(entry)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		file, number, _ := strings.Cut(words[0], ":")
		line, err := strconv.Atoi(number)
		if err != nil || len(words) < 2 {
			return fmt.Errorf("want \"file:line reason\", got %q", entry)
		}
		c.skips[file] = append(c.skips[file], line)
	}
	return nil
}

func (c *sltChecker) skippedLines(path string) []int {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	path = filepath.ToSlash(strings.TrimSuffix(path, ".gz"))
	var lines []int
	for file, l := range c.skips {
		if strings.HasSuffix(path, "/"+file) {
			lines = append(lines, l...)
		}
	}
	return lines
}

func (c *sltChecker) check(path string, r *report) error {
	all, err := readScript(path)
	if err != nil {
		return err
	}
	skip := c.skippedLines(path)
	records := slices.DeleteFunc(all, func(rec record) bool { return slices.Contains(skip, rec.line) })
	if r.skipped = len(all) - len(records); len(records) == 0 {
		return nil
	}
	s, err := open(c.options, sltMode)
	if err != nil {
		r.abandon(records[0].line, records[0].sql, len(records), err)
		return nil
	}
	defer s.close()
	labels := map[string]string{}
	for i, rec := range records {
		got, want, err := rec.run(s, labels)
		switch {
		case err != nil && errorNumber(err) == 0:
			r.abandon(rec.line, rec.sql, len(records)-i, err)
			return nil
		case err != nil:
			r.fail(rec.line, rec.sql, []string{err.Error()}, want)
		case !slices.Equal(got, want):
			r.fail(rec.line, rec.sql, got, want)
		default:
			r.passed++
		}
	}
	return nil
}

// run returns the two sides to compare. labels holds the hash of the first
// right answer under each label, which later ones must repeat.
func (rec record) run(s *session, labels map[string]string) (got, want []string, err error) {
	if rec.types == "" {
		_, err := s.exec(rec.sql, false)
		if !rec.wantError {
			return []string{"ok"}, []string{"ok"}, err
		}
		if errorNumber(err) != 0 {
			return nil, nil, nil
		}
		return []string{"ok"}, []string{"an error"}, err
	}

	res, err := s.query(rec.sql, false)
	if err != nil {
		return nil, rec.want, err
	}
	if len(res.names) != len(rec.types) {
		return []string{fmt.Sprint(len(res.names), " columns")}, []string{fmt.Sprint(len(rec.types), " columns")}, nil
	}
	got = rec.values(res.rows)
	hash := hashValues(got)
	if len(rec.want) == 1 && strings.Contains(rec.want[0], " values hashing to ") {
		got = []string{hash}
	}
	if rec.label != "" && slices.Equal(got, rec.want) {
		if first, ok := labels[rec.label]; ok && first != hash {
			return []string{hash}, []string{first + ", as earlier under " + rec.label}, nil
		}
		labels[rec.label] = hash
	}
	return got, rec.want, nil
}

// values renders and sorts the rows into one list.
func (rec record) values(rows [][]driver.Value) []string {
	rendered := make([][]string, len(rows))
	for i, row := range rows {
		for j, v := range row {
			rendered[i] = append(rendered[i], renderAs(rec.types[j], v))
		}
	}
	if rec.sort == "rowsort" {
		slices.SortFunc(rendered, slices.Compare)
	}
	values := slices.Concat(rendered...)
	if rec.sort == "valuesort" {
		slices.Sort(values)
	}
	return values
}

func hashValues(values []string) string {
	h := md5.New()
	for _, v := range values {
		_, _ = fmt.Fprintln(h, v)
	}
	return fmt.Sprintf("%d values hashing to %x", len(values), h.Sum(nil))
}

var numberPrefix = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

// renderAs converts a value as the original runner has ODBC do it: I cuts off
// any fraction, R keeps three decimals, and text that is no number counts as 0.
func renderAs(kind byte, v driver.Value) string {
	if v == nil {
		return "NULL"
	}
	text := fmt.Sprint(v)
	if kind == 'T' {
		if text == "" {
			return "(empty)"
		}
		b := []byte(text)
		for i, c := range b {
			if c < ' ' || c > '~' {
				b[i] = '@'
			}
		}
		return string(b)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && kind == 'I' {
		return strconv.FormatInt(n, 10)
	}
	f, _ := strconv.ParseFloat(numberPrefix.FindString(strings.TrimSpace(text)), 64)
	if kind == 'I' {
		return strconv.FormatInt(int64(f), 10)
	}
	return strconv.FormatFloat(f, 'f', 3, 64)
}
