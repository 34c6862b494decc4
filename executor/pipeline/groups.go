package pipeline

import (
	"slices"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A grouping is an Aggregate as a pipeline computes it. Its blocks have the columns
//
//	GroupBy | arguments of DISTINCT calls | Carried slots | one for each fold
//
// The first two are the keys. So the values of a DISTINCT call make groups of their own, for the row operator to join.
type grouping struct {
	*plan.Aggregate
	keys []expr.Expr
	// folds are the calls that are not DISTINCT.
	folds []*builtin.Aggregate
	// needsOrder is set if a floating-point sum must take its rows one by one, to get the same digits.
	needsOrder bool
}

func (g *grouping) headWidth() int { return len(g.keys) + len(g.Carried) }

func (g *grouping) columns() []expr.Expr {
	columns := slices.Concat(g.keys, columnsOf(g.Carried))
	for _, call := range g.folds {
		if len(call.Args) == 0 {
			columns = append(columns, expr.NewLiteral(value.Int(1)))
		} else {
			columns = append(columns, call.Args[0])
		}
	}
	return columns
}

// CanGroup reports whether [Job.Groups] serves an Aggregate.
func CanGroup(n *plan.Aggregate) bool { return newGrouping(n) != nil }

func newGrouping(n *plan.Aggregate) *grouping {
	g := &grouping{Aggregate: n, keys: slices.Clone(n.GroupBy)}
	for _, call := range n.Calls {
		switch {
		case call.Distinct && !call.Collects():
			g.keys = append(g.keys, call.Args...)
		case call.Folds():
			g.folds = append(g.folds, call)
			g.needsOrder = g.needsOrder || operationOf(call) == addingDoubles
		default:
			return nil
		}
	}
	if g.needsOrder && (n.Rollup || len(g.keys) > len(n.GroupBy)) || !expr.All(g.columns(), plan.RunsInWorkers) {
		return nil
	}
	return g
}

// Groups yields the partial groups of a job, in the order of their first rows.
type Groups struct {
	rows     Rows
	grouping *grouping
	// Whole is set if the parts of each group come together.
	Whole bool
	row   []value.Value
}

// Groups starts the job. It returns nil if that must be done by the row operators.
func (j *Job) Groups(n *plan.Aggregate) (*Groups, error) {
	spec := newGrouping(n)
	r, err := j.start(output{columns: spec.columns(), grouping: spec})
	if r == nil {
		return nil, err
	}
	return &Groups{rows: Rows{run: r, block: &block{}}, grouping: spec, Whole: n.Sorted}, nil
}

// Merge joins the parts of groups that do not come sorted, for as long as fits accepts the memory that takes.
// It must precede Next.
func (g *Groups) Merge(fits func(size int) bool) error {
	if g.Whole {
		return nil
	}
	table := newGroupTable(g.grouping)
	for size := 0; size < vector.MaxSize/2 && fits(size); size = table.size() {
		b, err := g.rows.run.next()
		if err != nil {
			return err
		}
		if b == nil {
			g.Whole = len(g.grouping.keys) == len(g.grouping.GroupBy)
			g.rows.run.close()
			break
		}
		if err := table.add(b); err != nil {
			return err
		}
	}
	merged, err := table.block()
	g.rows.block, g.rows.row = merged, -1
	return err
}

// Next returns a row that is valid until the next call: the values of GroupBy, the Carried slots, and for each
// call the arguments if it is DISTINCT, and otherwise what [builtin.Aggregate.AddPartial] takes.
func (g *Groups) Next() ([]value.Value, bool, error) {
	r, spec := &g.rows, g.grouping
	if ok, err := r.advance(); !ok {
		return nil, false, err
	}
	columns := r.block.columns
	g.row = g.row[:0]
	g.appendValues(columns[:len(spec.GroupBy)])
	g.appendValues(columns[len(spec.keys):spec.headWidth()])
	distinct, fold := columns[len(spec.GroupBy):], 0
	for _, call := range spec.Calls {
		if call.Distinct {
			g.appendValues(distinct[:len(call.Args)])
			distinct = distinct[len(call.Args):]
			continue
		}
		folded := r.valueOf(&columns[spec.headWidth()+fold])
		count := value.Bool(!folded.IsNull())
		if r.block.counts != nil {
			count = value.Int(r.block.counts[fold][r.row])
		}
		g.row = append(g.row, count, folded)
		fold++
	}
	return g.row, true, nil
}

func (g *Groups) appendValues(columns []vector.Vector) {
	for i := range columns {
		g.row = append(g.row, g.rows.valueOf(&columns[i]))
	}
}

// Close stops the workers, and waits for them.
func (g *Groups) Close() { g.rows.Close() }

// partialGroups is a worker's last stage. It groups the rows of each part, unless that has proved to gain little.
type partialGroups struct {
	w      *worker
	table  *groupTable
	rows   int
	passes bool
}

func (p *partialGroups) add(b *batch, columns []vector.Vector) error {
	if p.passes {
		return p.w.sendRows(b, columns)
	}
	p.rows += b.n
	if err := p.table.add(&block{rows: b.n, columns: columns}); err != nil || p.table.size() < maxBuilt {
		return err
	}
	return p.flush()
}

func (p *partialGroups) flush() error {
	if p.rows == 0 {
		return nil
	}
	groups, err := p.table.block()
	if err != nil {
		return err
	}
	p.passes = p.rows >= batchRows && 2*groups.rows > p.rows
	p.table.reset()
	p.rows = 0
	return p.w.send(groups)
}
