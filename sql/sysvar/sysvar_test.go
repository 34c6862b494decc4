package sysvar

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

func mustLookUp(t *testing.T, name string) *Variable {
	v, err := Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAssignments(t *testing.T) {
	golden.Check(t, "testdata/assignments.txt", func(assignment string) string {
		name, text, _ := strings.Cut(assignment, " = ")
		given := value.Text(strings.Trim(text, "'"))
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			given = value.Int(n)
		}
		var warnings sqlerr.Diagnostics
		v, err := Lookup(name)
		if err == nil {
			given, err = v.Validate(SessionScope, given, &warnings)
		}
		if err != nil {
			return fmt.Sprint("error ", sqlerr.From(err).Code)
		}
		return fmt.Sprintf("%s with %d warnings", v.Show(given), warnings.Count())
	})
}

func TestSessionsStartFromTheGlobalsAndThenGoTheirOwnWay(t *testing.T) {
	v, globals := mustLookUp(t, "div_precision_increment"), NewGlobals()
	early, changed := globals.NewSession(), globals.NewSession()
	changed.Set(v, value.Uint(1))
	globals.Set(v, value.Uint(2))
	late := globals.NewSession()
	if got := fmt.Sprint(early.Get(v), changed.Get(v), late.Get(v), globals.Get(v)); got != "4 1 2 2" {
		t.Errorf("an early, a changed and a late session, and the global, hold %s", got)
	}
}
