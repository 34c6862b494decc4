package query

import (
	"context"
	"slices"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// gather has package pipeline run its input, or else runs it by rows. An operator above it may
// take its job instead, to have the workers group or hash the rows.
//
// Workers read the hash tables, so Close, which waits for them, must come before [Runtime.Finish].
type gather struct {
	r    *Runtime
	node *plan.Gather
	// serial is the input by rows. It builds the hash tables, and does all the work if rows is nil.
	serial  Operator
	rows    *pipeline.Rows
	builder keyrange.Builder
	pruner  *partition.Pruner
	// top is set by a sort that reads only the first rows.
	top *pipeline.Top
}

// A gatherPart is what a worker's operators do differently.
type gatherPart struct {
	scan *plan.Scan
	span txn.Span
	held map[*plan.Materialize]*materialize
}

// job builds the tables that the input probes. It returns nil if the input must run by rows.
func (g *gather) job() (*pipeline.Job, error) {
	r := g.r
	if r.measures != nil || r.Env.Strict || !r.Host.SharesSnapshot(r.Txn) {
		return nil, nil
	}
	if g.node.Tentative {
		if long, err := g.isLong(); !long {
			return nil, err
		}
	}
	ranges, bounds, err := g.ranges()
	if len(ranges) == 0 || err != nil {
		return nil, err
	}
	host := &jobHost{r: r, scan: g.node.Scan, readTS: r.Txn.ReadTS(txn.Plain), held: map[*plan.Materialize]*materialize{}}
	job := &pipeline.Job{
		Engine: r.Host.Pipelines(), Node: g.node, Env: &r.Env, Host: host, Tables: map[*plan.Materialize]*pipeline.Table{},
		Ranges: ranges, Bounds: bounds,
	}
	for _, m := range r.holders {
		if !slices.Contains(g.node.Held, m.node) {
			continue
		}
		if !m.isCurrent() {
			if err := m.build(true); err != nil {
				return nil, err
			}
		}
		host.held[m.node], job.Tables[m.node] = m, m.columns.table
	}
	return job, nil
}

func (g *gather) Open() error {
	g.Close()
	job, err := g.job()
	if job != nil {
		g.rows, err = job.Rows(g.top)
	}
	if g.rows != nil || err != nil {
		return err
	}
	return g.serial.Open()
}

func (g *gather) Next() (bool, error) {
	if g.rows == nil {
		return g.serial.Next()
	}
	return g.rows.Next()
}

func (g *gather) Close() {
	if g.rows != nil {
		g.rows.Close()
		g.rows = nil
	}
	g.serial.Close()
}

// jobHost implements pipeline.Host.
type jobHost struct {
	r      *Runtime
	scan   *plan.Scan
	readTS uint64
	held   map[*plan.Materialize]*materialize
}

func (h *jobHost) TryBuffers(n int64) bool { return h.r.Memory.tryBuffers(n) }
func (h *jobHost) ReleaseBuffers(n int64)  { h.r.Memory.releaseBuffers(n) }

func (h *jobHost) Count(n *plan.Scan, seeks, entries int) {
	read := tally{node: n, joined: n != h.scan, seeks: uint64(seeks), entries: uint64(entries)}
	read.opens = read.seeks
	h.r.tallies.gather(read)
}

func (h *jobHost) Read(ctx context.Context, read func(txn.Txn) error) error {
	return h.r.Host.ReadAt(ctx, h.readTS, read)
}

func (h *jobHost) NewRowEngine(env expr.Env, t txn.Txn) pipeline.RowEngine {
	w := &Runtime{Env: env, Txn: t}
	w.part = &gatherPart{held: h.held}
	return &rowEngine{r: w, host: h}
}

// rowEngine implements pipeline.RowEngine, on a runtime of the worker's own.
type rowEngine struct {
	r    *Runtime
	host *jobHost
	scan Operator
}

func (e *rowEngine) Finish() {
	for _, t := range e.r.tallies.listed {
		if t.node.Base == e.host.scan.Base {
			e.host.Count(e.host.scan, 0, int(t.entries))
		} else {
			e.host.r.tallies.gather(*t)
		}
	}
}

func (e *rowEngine) Environment() *expr.Env { return &e.r.Env }

func (e *rowEngine) Conditions(conditions []expr.Expr) []expr.Expr {
	return e.r.withKeyLists(conditions)
}

func (e *rowEngine) Scan(keys colcache.Range, conditions []expr.Expr) pipeline.Operator {
	part, n := e.r.part, e.host.scan
	if part.scan == nil || part.scan.Table != keys.Table {
		// The worker says which span to read, so its scan needs no keys.
		ref := *n.TableRef
		ref.Table = keys.Table
		part.scan = &plan.Scan{TableRef: &ref, Access: plan.Access{Index: n.Index, Columns: n.Columns}}
		e.scan = e.r.newStagedScan(part.scan, e.Conditions(conditions))
	}
	part.span = keys.Span
	return e.scan
}

func (e *rowEngine) Join(n *plan.Join, left pipeline.Operator) pipeline.Operator {
	return &join{r: e.r, node: n, left: left, right: e.r.buildJoined(n.Right)}
}
