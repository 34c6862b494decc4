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
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// Run is the handler of EXPLAIN.
func Run(r *execute.Request, n *parse.Explain) error {
	if !r.IsPlanned(n.Statement) {
		return sqlerr.Unsupported("EXPLAIN of this statement")
	}
	if err := useDatabase(r.Stmt, n.Database); err != nil {
		return err
	}
	x, err := r.Compile(r.Parsed, n.Statement, r.Args)
	if err != nil {
		return err
	}
	if err := checkViews(r.Stmt, x.Plan); err != nil {
		return err
	}
	format := formatOf(r.Stmt, n.Format)
	var measured *query.Runtime
	if n.Analyze {
		if n.Format != "" && n.Format != "tree" {
			return sqlerr.Unsupported("EXPLAIN ANALYZE with " + strings.ToUpper(n.Format) + " format")
		}
		format, measured = "tree", x.Runtime
		if err := measure(r, x); err != nil {
			return err
		}
	}
	values := &expr.Env{Params: r.Args.Values}
	r.Stmt.AttachEnv(values)
	columns, rows, err := describe(x.Plan, values, format, measured)
	switch {
	case err != nil:
		return err
	case n.Into != "":
		text := rows[0][0]
		return r.Stmt.Conn.SetUserVariable(n.Into, text, value.TypeOf(text, value.CollationSystem))
	}
	return r.Reply(columns, rows)
}

// ForConnection is EXPLAIN FOR CONNECTION.
func ForConnection(r *execute.Request, n *ast.ExplainForStmt) error {
	p, err := r.Stmt.PlanOf(n.ConnectionID)
	if p == nil || err != nil {
		return err
	}
	if err := checkViews(r.Stmt, p); err != nil {
		return err
	}
	columns, rows, err := describe(p, nil, formatOf(r.Stmt, n.Format), nil)
	if err != nil {
		return err
	}
	return r.Reply(columns, rows)
}

func useDatabase(s *session.Statement, name string) error {
	if name == "" {
		return nil
	}
	if err := s.Access.RequireSightOf(name, ""); err != nil {
		return err
	}
	if s.Tables.FindDatabase(name) == nil {
		return sqlerr.UnknownDatabase.New(name)
	}
	s.Tables.SetDatabase(name)
	return nil
}

func formatOf(s *session.Statement, named string) string {
	return cmp.Or(named, strings.TrimSuffix(strings.ToLower(s.Vars.Named("explain_format").Str()), "_strict"))
}

// checkViews requires SHOW VIEW, since a plan shows what a view is made of.
func checkViews(s *session.Statement, p *plan.Plan) error {
	for _, use := range p.Uses {
		if t := use.Table; t.View != nil {
			if err := s.Access.Rights().RequireOn(t.Database, t.Name, account.ShowView); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure runs a query, or the part of a change that finds its rows.
func measure(r *execute.Request, x *execute.Executable) (err error) {
	x.Runtime.Measure()
	if x.Query != nil {
		return x.RunQuery(r.Args.Values, execute.Discard{}, execute.NoLimit)
	}
	if source := *x.Plan.Statement.Source(); source != nil {
		_, err = r.Stmt.Run(&rehearsal{r, x.Runtime, source})
	}
	return err
}

// A rehearsal finds, and locks, the rows that a change would. As in MySQL, it changes none.
type rehearsal struct {
	request *execute.Request
	runtime *query.Runtime
	source  plan.Node
}

// Run implements session.Work.
func (w *rehearsal) Run(t txn.Txn) (value.Result, error) {
	w.request.Stmt.Attach(w.runtime, t, w.request.Args.Values)
	defer w.runtime.Finish()
	rows := w.runtime.Build(w.source)
	defer rows.Close()
	err := rows.Open()
	for more := true; more && err == nil; {
		more, err = rows.Next()
	}
	return value.Result{}, err
}
