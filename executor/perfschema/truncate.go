package perfschema

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errInvalidUsage = sqlerr.Define(1683, "HY000", "Invalid performance_schema usage.")

// Truncating returns the handler of TRUNCATE TABLE, which starts a summary of performance_schema
// again and leaves any other table to stored.
func Truncating(
	counts *usage.Server, stored func(*execute.Request, *ast.TruncateTableStmt) error,
) func(*execute.Request, *ast.TruncateTableStmt) error {
	return func(r *execute.Request, n *ast.TruncateTableStmt) error {
		if cmp.Or(n.Table.Schema.O, r.Stmt.Tables.Database()) != infoschema.PerformanceSchema {
			return stored(r, n)
		}
		if _, err := r.Stmt.Tables.FindTable(infoschema.PerformanceSchema, n.Table.Name.O); err != nil {
			return err
		}
		switch n.Table.Name.O {
		case summaryTable:
			counts.Digests.Clear()
		case byIndexTable, byTableTable:
			counts.Tables.Clear()
		default:
			return errInvalidUsage.New()
		}
		return nil
	}
}
