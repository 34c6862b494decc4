// Package explain runs EXPLAIN, which describes a plan as a table, a tree or JSON.
//
// The package is internal to Percolite and makes no promise to other programs.
package explain

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
)

// Run is the handler of EXPLAIN.
func Run(r *execute.Request, n *ast.ExplainStmt) error {
	if !r.IsPlanned(n.Stmt) {
		return sqlerr.Unsupported("EXPLAIN of this statement")
	}
	x, err := r.Compile(r.Parsed, n.Stmt, r.Args)
	if err != nil {
		return err
	}
	// The plan shows what a view is made of.
	for _, use := range x.Plan.Uses {
		if t := use.Table; t.View != nil {
			if err := r.Stmt.Access.Rights().RequireOn(t.Database, t.Name, account.ShowView); err != nil {
				return err
			}
		}
	}
	format := cmp.Or(n.Format,
		strings.TrimSuffix(strings.ToLower(r.Stmt.Vars.Named("explain_format").Str()), "_strict"))
	var measured *query.Runtime
	if n.Analyze {
		if x.Query == nil || n.Format != "" && n.Format != "tree" {
			return sqlerr.Unsupported("EXPLAIN ANALYZE of anything but a query, or in any format but TREE")
		}
		format, measured = "tree", x.Runtime
		measured.Measure()
		if err := x.RunQuery(r.Args.Values, execute.Discard{}, execute.NoLimit); err != nil {
			return err
		}
	}
	values := &expr.Env{Params: r.Args.Values}
	r.Stmt.AttachEnv(values)
	columns, rows, err := describe(x.Plan, values, format, measured)
	if err != nil {
		return err
	}
	return r.Reply(columns, rows)
}
