package executor

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/sqlerr"
)

func (r *request) explain(n *ast.ExplainStmt) error {
	if describe, ok := n.Stmt.(*ast.ShowStmt); ok {
		return r.show(describe)
	}
	if !hasPlan(n.Stmt) {
		return sqlerr.Unsupported("EXPLAIN of this statement")
	}
	x, err := r.compile(r.stmt, n.Stmt, r.args)
	if err != nil {
		return err
	}
	// The plan shows what a view is made of.
	for _, use := range x.plan.Uses {
		if t := use.Table; t.View != nil {
			if err := r.session.Rights().RequireOn(t.Database, t.Name, account.ShowView); err != nil {
				return err
			}
		}
	}
	format := cmp.Or(n.Format, strings.TrimSuffix(strings.ToLower(r.session.Vars.Named("explain_format").Str()), "_strict"))
	var measured *query.Runtime
	if n.Analyze {
		if x.query == nil || n.Format != "" && n.Format != "tree" {
			return sqlerr.Unsupported("EXPLAIN ANALYZE of anything but a query, or in any format but TREE")
		}
		format, measured = "tree", x.runtime
		measured.Measure()
		if err := x.executeQuery(r.args.values, discard{}, noLimit); err != nil {
			return err
		}
	}
	columns, rows, err := query.Explain(x.plan, format, measured)
	if err != nil {
		return err
	}
	return r.reply(columns, rows)
}
