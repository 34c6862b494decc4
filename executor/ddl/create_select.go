package ddl

import (
	"errors"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/dml"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// request is the part of a plan.Request that binds a query within the statement.
func (r *runner) request(node ast.Node) plan.Request {
	request := plan.Request{Statement: r.statement, Node: node, Settings: r.PlanSettings()}
	for i, v := range r.BoundParams {
		class := value.ClassOf(v, r.Vars.Connection)
		request.Params = append(request.Params, &expr.Param{Index: i, Typ: class.Type(), Class: class, Marker: true})
	}
	return request
}

// bound passes on the outcome of binding, having raised its warnings.
func (r *runner) bound(p *plan.Plan, err error) (*plan.Plan, error) {
	if err != nil {
		return nil, err
	}
	for _, warning := range p.Warnings {
		r.Context.Warn(sqlerr.From(warning))
	}
	return p, nil
}

// createFromQuery is CREATE TABLE ... SELECT. It fills a scratch range as INSERT ... SELECT would, and then publishes it.
func (r *runner) createFromQuery(d *draft, stmt *parse.CreateTable) error {
	p, err := r.bound(plan.Bind(r.Session, r.request(stmt.Select)))
	if err != nil {
		return err
	}
	q := p.Statement.(*plan.Query)
	positions, err := r.addQueryColumns(d, p, q)
	if err != nil {
		return err
	}
	t, err := r.buildNew(d)
	if err != nil {
		return err
	}
	rules, err := plan.CompileRules(t, r.ExprSettings())
	if err != nil {
		return err
	}
	if _, err := r.Ready(p); err != nil {
		return err
	}
	insert := &plan.Insert{
		Target:  plan.Target{TableRef: &plan.TableRef{Table: t, Base: p.Slots}, Rules: rules},
		Columns: positions, Rows: [][]expr.Expr{q.Outputs}, Select: q.Root,
		Replace: stmt.OnDuplicate == ast.OnDuplicateKeyHandlingReplace, Ignore: stmt.OnDuplicate == ast.OnDuplicateKeyHandlingIgnore,
	}
	p.Statement, p.Slots = insert, p.Slots+len(t.Columns)
	return r.fillAndPublish(t, d.autoIncrement, p)
}

func (r *runner) fillAndPublish(t *catalog.Table, autoIncrement uint64, p *plan.Plan) error {
	span := table.Span(t)
	err := r.applyTo(t, func(change *catalog.Change) error {
		change.ReserveScratch(span)
		r.prepareRange(change, t, autoIncrement)
		return nil
	})
	if err != nil {
		return err
	}
	r.result, err = r.Run(filling{r, p})
	switch {
	case err != nil:
	case t.Temporary:
		r.SetTemporary(t.Database, t.Name, t)
	default:
		if err = r.Commit(); err == nil {
			err = r.publishNew(t, func(change *catalog.Change) { change.AdoptScratch(span) })
		}
	}
	// A commit of unknown outcome may have adopted the range; if not, the next start drops it.
	if err != nil && !errors.Is(err, txn.ErrUndetermined) {
		r.abandon(span)
	}
	return err
}

// A filling runs the INSERT that fills a new table.
type filling struct {
	runner *runner
	plan   *plan.Plan
}

// Run implements session.Work.
func (f filling) Run(t txn.Txn) (wire.Result, error) {
	runtime := query.NewRuntime(f.plan)
	defer runtime.Finish()
	f.runner.Attach(runtime, t, f.runner.BoundParams)
	return dml.Build(f.runner.Session, runtime, f.plan.Statement).Run()
}

// addQueryColumns puts a query's columns after those that only the statement declares, and returns their positions.
func (r *runner) addQueryColumns(d *draft, p *plan.Plan, q *plan.Query) (positions []int, err error) {
	if len(q.Columns) > maxColumns {
		return nil, sqlerr.TooManyColumns.New()
	}
	var selected []*column
	for i, output := range q.Columns {
		c := r.columnFor(d, p, i)
		if declared := d.findColumn(output.Name); declared >= 0 {
			c = d.columns[declared]
			d.columns = slices.Delete(d.columns, declared, declared+1)
		}
		if c.isGenerated() {
			return nil, sqlerr.ValueForGenerated.New(c.Name, d.Name)
		}
		selected = append(selected, c)
	}
	for i := range selected {
		positions = append(positions, len(d.columns)+i)
	}
	d.columns = append(d.columns, selected...)
	return positions, nil
}
