package migrate

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errUnrepeatable = sqlerr.Define(1674, "HY000",
	"Statement is unsafe because it uses a system function that may return a different value on the replica.")

// localFunctions tell of the session or the server. The statement's time and database are logged with it.
var localFunctions = []string{"user", "current_user", "session_user", "system_user", "current_role", "connection_id"}

// checkRepeatable refuses a new column whose values a replica, which gets only the statement, could not work out.
func (m *Migration) checkRepeatable() error {
	if !m.stmt.Log.Logs() || m.from.Temporary {
		return nil
	}
	repeatable := true
	for position, column := range m.Draft.ColumnDrafts {
		if column.Old != nil || !column.HasDefaultExpression() || m.rules.Defaults[position] == nil {
			continue
		}
		expr.Walk(m.rules.Defaults[position], func(e expr.Expr) bool {
			name, _ := plan.CallOf(e)
			repeatable = repeatable && !plan.IsVolatile(e) && !slices.Contains(localFunctions, name)
			return repeatable
		})
	}
	if !repeatable {
		return errUnrepeatable.New()
	}
	return nil
}
