package ddl

import (
	"errors"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/dml"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// request is the part of a plan.Request that binds a query within the statement.
func (r *Runner) request(node ast.Node) bind.Request {
	request := bind.Request{Statement: r.parsed, Node: node, Settings: r.stmt.PlanSettings()}
	for i, v := range r.stmt.Params {
		class := value.ClassOf(v, r.stmt.Vars.Connection)
		request.Params = append(request.Params, &expr.Param{Index: i, Typ: class.Type(), Class: class, Marker: true})
	}
	return request
}

// bound passes on the outcome of binding, having raised its warnings.
func (r *Runner) bound(p *plan.Plan, err error) (*plan.Plan, error) {
	if err != nil {
		return nil, err
	}
	r.stmt.RaiseWarnings(p)
	return p, nil
}

// createFromQuery is CREATE TABLE ... SELECT. It fills a scratch range as INSERT
// ... SELECT would, and then publishes it.
func (r *Runner) createFromQuery(d *draft.Draft, stmt *parse.CreateTable) error {
	p, err := r.bound(bind.Statement(r.stmt.Environment(), r.request(stmt.Select)))
	if err != nil {
		return err
	}
	q := p.Statement.(*plan.Query)
	positions, err := r.builder.AddQueryColumns(d, p, q)
	if err != nil {
		return err
	}
	t, err := r.buildNew(d)
	if err != nil {
		return err
	}
	rules, err := bind.CompileRules(t, r.stmt.ExprSettings())
	if err != nil {
		return err
	}
	if _, err := r.stmt.Ready(p); err != nil {
		return err
	}
	insert := &plan.Insert{
		Target:  plan.Target{TableRef: &plan.TableRef{Table: t, Base: p.Slots}, Rules: rules},
		Columns: positions, Rows: [][]expr.Expr{q.Outputs}, Select: q.Root,
		Replace: stmt.OnDuplicate == ast.OnDuplicateKeyHandlingReplace,
		Ignore:  stmt.OnDuplicate == ast.OnDuplicateKeyHandlingIgnore,
	}
	p.Statement, p.Slots = insert, p.Slots+len(t.Columns)
	return r.fillAndPublish(t, d.AutoIncrement, p)
}

func (r *Runner) fillAndPublish(t *catalog.Table, autoIncrement uint64, p *plan.Plan) error {
	err := r.reserveNew(t, autoIncrement)
	if err != nil {
		return err
	}
	r.result, err = r.stmt.Run(filling{r, p})
	switch {
	case err != nil:
	case t.Temporary:
		r.stmt.Tables.SetTemporary(t.Database, t.Name, t)
	default:
		if err = r.stmt.Tx.Commit(); err == nil {
			err = r.adoptNew(t)
		}
	}
	// A commit of unknown outcome may have adopted the range; if not, the next start drops it.
	if err != nil && !errors.Is(err, txn.ErrUndetermined) {
		r.editor.Abandon(table.Spans(t)...)
	}
	return err
}

// A filling runs the INSERT that fills a new table.
type filling struct {
	runner *Runner
	plan   *plan.Plan
}

// Run implements session.Work.
func (f filling) Run(t txn.Txn) (value.Result, error) {
	runtime := query.NewRuntime(f.plan)
	defer runtime.Finish()
	f.runner.stmt.Attach(runtime, t, f.runner.stmt.Params)
	return dml.Build(f.runner.stmt, runtime, f.plan.Statement).Run()
}
