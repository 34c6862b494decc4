package pipeline

import (
	"context"
	"slices"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// batchesInTurn is how many batches a worker handles before others may have their turn.
const batchesInTurn = 8

// A worker pushes the batches of one part after another through its stages.
type worker struct {
	run    *run
	txn    txn.Txn
	reader *colcache.Reader
	rows   RowEngine
	// env raises the statement's warnings. trial has the same slots, and what it raises is dropped: see exprs.go.
	env   *expr.Env
	trial expr.Env
	scratch

	part    int
	hasTurn bool
	batches int
	// built is the size of the strings that the running stage has computed.
	built int
	// flush passes on what the last stage has held back.
	flush func() error
	// sent has, for each column, the pool of the last block, which is already counted.
	sent []*vector.Pool
}

// A stage takes a batch, which is never empty, and passes any number of batches on.
type stage func(b *batch) error

func (r *run) newWorker(env expr.Env, t txn.Txn) *worker {
	w := &worker{run: r, txn: t, reader: r.scan.NewReader(r.ctx, t), rows: r.Host.NewRowEngine(env, t)}
	w.env, w.trial = w.rows.Environment(), env
	w.trial.Context = new(*env.Context)
	w.sent = make([]*vector.Pool, len(r.columns))
	return w
}

func (w *worker) work() error {
	defer w.rows.Finish()
	defer w.endTurn()
	afterScan := w.stagesFrom(0, slotsOf(w.run.Node.Scan))
	first := w.filter(w.run.conditions, afterScan)
	for {
		var ok bool
		if w.part, ok = w.run.takePart(); !ok {
			return nil
		}
		err := w.scanPart(w.run.scan.Parts[w.part], first, afterScan)
		if err == nil {
			err = w.flush()
		}
		w.run.endPart(w.part, w.env.Diagnostics, err)
		w.env.Diagnostics = sqlerr.Diagnostics{}
		clear(w.sent)
	}
}

// stagesFrom links the steps from number i on, whose batches have the given slots.
func (w *worker) stagesFrom(i int, slots []int) stage {
	if i == len(w.run.steps) {
		return w.lastStage()
	}
	s := w.run.steps[i]
	after := slices.Concat(slots, s.slots)
	if s.join != nil && (s.join.Kind == plan.SemiJoin || s.join.Kind == plan.AntiJoin) {
		after = slots
	}
	switch next := w.stagesFrom(i+1, after); {
	case s.table != nil:
		return w.probe(s, s.table.finder(), next)
	case s.lookup != nil:
		return w.lookUp(s, w.joinByRows(s.join, slots, after, next), next)
	case s.join != nil:
		return w.joinByRows(s.join, slots, after, next)
	case s.conditions != nil:
		return w.filter(s.conditions, next)
	default:
		return w.evaluating(s.exprs, s.slots, func(b *batch, _ []vector.Vector) error { return next(b) })
	}
}

func (w *worker) lastStage() stage {
	out := &w.run.output
	take := w.sendRows
	w.flush = func() error { return nil }
	if out.grouping != nil {
		partial := &partialGroups{w: w, table: newGroupTable(out.grouping), passes: out.grouping.needsOrder}
		take, w.flush = partial.add, partial.flush
	}
	last := w.evaluating(out.columns, nil, take)
	if out.top != nil {
		return w.keepTop(out.top, last)
	}
	return last
}

func (w *worker) scanPart(part colcache.Part, first, afterScan stage) error {
	if err := w.pace(); err != nil {
		return err
	}
	n := w.run.Node.Scan
	if !n.IsCovering() {
		return w.scanByRows(part.Range, afterScan)
	}
	stoppedAt, err := w.reader.Read(part, func(chunk *colcache.Chunk) error {
		w.run.Host.Count(n, 0, chunk.Rows)
		source := &chunkSource{scan: n, chunk: chunk, zone: w.env.Zone}
		for ; source.first < chunk.Rows; source.first += batchRows {
			if err := w.push(first, &batch{n: min(batchRows, chunk.Rows-source.first), source: source}); err != nil {
				return err
			}
		}
		return nil
	})
	if stoppedAt == nil || err != nil {
		return err
	}
	part.Start = stoppedAt
	return w.scanByRows(part.Range, afterScan)
}

// scanByRows fetches only the rows, and the large values, that the conditions need.
func (w *worker) scanByRows(keys colcache.Range, afterScan stage) error {
	return w.newCollector(slotsOf(w.run.Node.Scan), afterScan).drain(w.rows.Scan(keys, w.run.conditions))
}

// push gives a stage a batch that nobody uses afterwards, and takes back the scratch space that it has used.
func (w *worker) push(next stage, b *batch) error {
	if b.n == 0 {
		return nil
	}
	defer w.release(w.mark())
	if err := w.pace(); err != nil {
		return err
	}
	return next(b)
}

// pace heeds the end of the statement, and takes turns with other workers.
func (w *worker) pace() error {
	if w.batches%batchesInTurn == 0 {
		w.endTurn()
		w.hasTurn = w.run.Engine.awaitTurn(w.run.ctx.Done())
	}
	w.batches++
	return w.interruption()
}

func (w *worker) interruption() error {
	if w.run.ctx.Err() == nil {
		return nil
	}
	return context.Cause(w.run.ctx)
}

func (w *worker) endTurn() {
	if w.hasTurn {
		w.run.Engine.endTurn()
	}
	w.hasTurn, w.batches = false, 0
}

func (w *worker) sendRows(b *batch, columns []vector.Vector) error {
	out := &block{rows: b.n, columns: slices.Clone(columns)}
	for i := range columns {
		out.columns[i].Cells = slices.Clone(columns[i].Cells)
	}
	return w.send(out)
}

func (w *worker) send(b *block) error {
	const overhead, cellSize = 128, 8
	b.size = (overhead + cellSize*b.rows) * (1 + len(b.columns) + len(b.counts))
	for i, column := range b.columns {
		if column.Pool != w.sent[i] {
			w.sent[i] = column.Pool
			b.size += column.Pool.Size()
		}
	}
	if !w.run.put(w.part, b) {
		return nil
	}
	w.endTurn()
	w.run.awaitRoom(w.part)
	return w.pace()
}

func (w *worker) filter(conditions []expr.Expr, next stage) stage {
	if len(conditions) == 0 {
		return next
	}
	holds := w.conditions(conditions)
	return func(b *batch) error {
		rows, err := holds(b)
		if len(rows) == 0 || err != nil {
			return err
		}
		return next(b.subset(rows))
	}
}
