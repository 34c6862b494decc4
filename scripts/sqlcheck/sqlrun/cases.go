package sqlrun

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// caseChecker runs golden files: statements, each with MySQL's answer.
type caseChecker struct {
	*options
	record, binary, primed bool
}

func (c *caseChecker) check(path string, r *report) error {
	if c.record && c.binary {
		return errors.New("answers are recorded in text mode; drop -binary")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	f, err := parseCases(string(text))
	if err != nil {
		return err
	}
	total := 0
	for _, sec := range f.sections {
		total += len(sec.statements)
	}
	for _, sec := range f.sections {
		if len(sec.statements) == 0 {
			continue
		}
		if at, err := c.runSection(sec, r); err != nil {
			r.abandon(at.line, at.sql, total-r.passed-r.failed, err)
			return nil
		}
	}
	if c.record {
		return os.WriteFile(path, []byte(f.String()), 0o644)
	}
	return nil
}

// runSection returns an error, and the statement it struck, if the server is lost.
func (c *caseChecker) runSection(sec *section, r *report) (*statement, error) {
	s, err := open(c.options)
	if err != nil {
		return sec.statements[0], err
	}
	defer s.close()
	prime := func(string) error { return nil }
	if c.primed {
		p, err := openPrimer(c.options, s)
		if err != nil {
			return sec.statements[0], err
		}
		defer func() { _ = p.conn.Close() }()
		prime = p.prime
	}
	for _, st := range sec.statements {
		if err := prime(st.sql); err != nil {
			return st, err
		}
		got, err := ask(s, st.sql, c.binary)
		if err != nil && errorNumber(err) == 0 {
			return st, err
		}
		if c.record {
			st.answer = got
		}
		if slices.Equal(got, st.answer) {
			r.passed++
			continue
		}
		if err != nil {
			got = append(got, fmt.Sprintf("(%v)", err))
		}
		r.fail(st.line, fmt.Sprintf("[%s] %s", sec.name, st.sql), got, st.answer)
	}
	return nil, nil
}
