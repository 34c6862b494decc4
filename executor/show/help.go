package show

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/sql/value"
)

// helpCategory is the only one, and the one that the mysql client tells its users to ask for.
const helpCategory = "Contents"

// Help is HELP. As in MySQL, the columns tell the client whether it has one topic, several, or a category.
func Help(r *execute.Request, n *ast.HelpStmt) error {
	matches := func(name string) bool { return value.CollationSystem.Like(name, n.Topic, '\\') }
	topics := slices.DeleteFunc(slices.Clone(infoschema.HelpTopics), func(t infoschema.HelpTopic) bool {
		return !matches(t.Name)
	})
	var rows [][]value.Value
	switch {
	case len(topics) == 1:
		t := topics[0]
		rows = append(rows, []value.Value{value.Text(t.Name), value.Text(t.Description), value.Text(t.Example)})
		return r.Reply(execute.TextColumns("name", "description", "example"), rows)
	case len(topics) == 0 && matches(helpCategory):
		for _, t := range infoschema.HelpTopics {
			rows = append(rows, []value.Value{value.Text(helpCategory), value.Text(t.Name), value.Text("N")})
		}
		return r.Reply(execute.TextColumns("source_category_name", "name", "is_it_category"), rows)
	}
	for _, t := range topics {
		rows = append(rows, []value.Value{value.Text(t.Name), value.Text("N")})
	}
	return r.Reply(execute.TextColumns("name", "is_it_category"), rows)
}
