package format_test

import (
	"testing"

	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/format"
	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

func storedForm(t *testing.T, text string) string {
	e, err := parse.Expression(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	stored, err := format.Expression(e, value.CollationDefault, parse.QuoteName)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return stored
}

func TestExpressions(t *testing.T) {
	golden.Check(t, "testdata/expressions.txt", func(text string) string {
		stored := storedForm(t, text)
		if again := storedForm(t, stored); again != stored {
			t.Errorf("%s reads back as %s", stored, again)
		}
		return stored
	})
}

func TestViews(t *testing.T) {
	golden.Check(t, "testdata/views.txt", func(query string) string {
		req, err := plantest.Request("CREATE VIEW v AS " + query)
		if err != nil {
			t.Fatal(err)
		}
		req.Node = req.Statement.Node.(*parse.CreateView).Select
		var view catalog.View
		if _, err := bind.View(plantest.Environment{}, req, &view); err != nil {
			return plantest.Failure(err)
		}
		if _, err := plantest.Bind(view.Query); err != nil {
			t.Errorf("%s does not read back: %v", view.Query, err)
		}
		return view.Definition
	})
}

func TestTables(t *testing.T) {
	golden.Check(t, "testdata/tables.txt", func(name string) string {
		return format.Style{}.CreateTable(plantest.Tables[name], 0)
	})
}
