package migrate

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestReadAhead(t *testing.T) {
	const count = 100_000
	errSource, errVisit := errors.New("source"), errors.New("visit")
	for _, c := range []struct {
		name         string
		end          func() error
		stopAt, want int
		outcome      string
	}{
		{"all", func() error { return nil }, -1, count, "<nil>"},
		{"the source fails", func() error { return errSource }, -1, count, "source"},
		{"the visit fails", func() error { return nil }, 7, 7, "visit"},
		{"the source panics", func() error { panic("broken") }, -1, -1, "panic: broken"},
	} {
		visited, running := 0, true
		each := func(visit func(record) error) error {
			defer func() { running = false }()
			for i := range count {
				if err := visit(record{key: fmt.Append(nil, i), value: make([]byte, 30)}); err != nil {
					return err
				}
			}
			return c.end()
		}
		outcome := func() (outcome string) {
			defer func() {
				if cause := recover(); cause != nil {
					outcome = fmt.Sprint("panic: ", cause)
				}
			}()
			return fmt.Sprint(readAhead(each, func(r record) error {
				if visited == c.stopAt || string(r.key) != fmt.Sprint(visited) {
					return errVisit
				}
				visited++
				return nil
			}))
		}()
		if !strings.HasPrefix(outcome, c.outcome) || c.want >= 0 && visited != c.want || running {
			t.Errorf("%s: ended in %q after %d records, and the source still runs: %v", c.name, outcome, visited,
				running)
		}
	}
}
