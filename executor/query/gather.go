package query

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	maxWorkers = 8
	// A part that is ahead of the reader may fill batchesAhead batches of batchBytes, and then waits.
	batchBytes, batchesAhead = 64 << 10, 48
	// partsAhead is how many parts for each worker may be begun and not yet read.
	partsAhead = 2
)

// gather has workers run its input for one part of a scan each, and yields their rows part by
// part. Rows, warnings and errors therefore come in the same order as from a single goroutine.
//
// Each worker has its own runtime, and its own transaction on the statement's snapshot.
// They share only the plan, the parameters, the session's variables and finished hash tables, none
// of which change: Close, which waits for the workers, must come before [Runtime.Finish].
// Each computes invariant expressions for itself, and so repeats their warnings.
type gather struct {
	r    *Runtime
	node *plan.Gather
	// serial is the input in this goroutine. It builds the hash tables, and does all the work if pool is nil.
	serial Operator
	pool   *workerPool
	// buffered is what the quota is charged for the batches.
	buffered int64

	// The reader is at row of batch, in the part that has number current.
	current, row int
	batch        *rowBatch
}

// A workerPool is the workers of one opening of a gather.
type workerPool struct {
	// parts has a channel for the batches of each, and begin the numbers of those that may be begun.
	parts  []chan *rowBatch
	begin  chan int
	issued int
	spare  chan *rowBatch
	ctx    context.Context
	stop   context.CancelCauseFunc
	done   sync.WaitGroup
}

// A rowBatch is rows of the slots that a Gather keeps. The last of a part has its warnings, and any error.
type rowBatch struct {
	values     []value.Value
	rows, size int
	last       bool
	raised     sqlerr.Diagnostics
	err        error
}

// A gatherPart is what a worker's operators do differently.
type gatherPart struct {
	scan *plan.Scan
	span txn.Span
	held map[*plan.Materialize]*materialize
}

// workerPanic carries a panic to the connection's goroutine, which contains it.
type workerPanic struct{ error }

func (g *gather) Open() error {
	g.Close()
	r, workers := g.r, min(runtime.GOMAXPROCS(0), runtime.NumCPU(), maxWorkers)
	if workers == 1 || r.measures != nil || r.Env.Strict || !r.Host.SharesSnapshot(r.Txn) {
		return g.serial.Open()
	}
	held := map[*plan.Materialize]*materialize{}
	for _, m := range r.holders {
		if slices.Contains(g.node.Held, m.node) {
			held[m.node] = m
			if !m.isCurrent() {
				if err := m.build(); err != nil {
					return err
				}
			}
		}
	}
	buffers := int64(workers) * partsAhead * batchesAhead * batchBytes
	if !r.Memory.tryBuffers(buffers) {
		return g.serial.Open()
	}
	g.buffered = buffers
	g.start(workers, held)
	return nil
}

func (g *gather) start(workers int, held map[*plan.Materialize]*materialize) {
	parts := len(g.node.Bounds) - 1
	c := &workerPool{
		parts: make([]chan *rowBatch, parts), begin: make(chan int, parts),
		spare: make(chan *rowBatch, workers*batchesAhead),
	}
	c.ctx, c.stop = context.WithCancelCause(g.r.Env.Cancel)
	for range workers * partsAhead {
		c.issuePart()
	}
	ts, host := g.r.Txn.ReadTS(txn.Plain), g.r.Host
	for range workers {
		w := g.r.forWorker(c.ctx, &gatherPart{scan: g.node.Scan, held: held})
		c.done.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					c.stop(workerPanic{fmt.Errorf("%v\n%s", cause, debug.Stack())})
				}
			}()
			if err := host.ReadAt(c.ctx, ts, func(t txn.Txn) error { return c.work(w, t, g.node) }); err != nil {
				c.stop(err)
			}
		})
	}
	g.pool, g.current, g.row, g.batch = c, 0, 0, &rowBatch{}
}

func (r *Runtime) forWorker(ctx context.Context, part *gatherPart) *Runtime {
	settings := *r.Env.Context
	settings.Diagnostics = sqlerr.Diagnostics{}
	w := &Runtime{Env: expr.Env{
		Context: &settings, Cancel: ctx, Slots: make([]value.Value, len(r.Env.Slots)), Params: r.Env.Params,
		Connection: r.Env.Connection,
	}}
	w.part = part
	return w
}

func (c *workerPool) issuePart() {
	if c.issued == len(c.parts) {
		return
	}
	c.parts[c.issued] = make(chan *rowBatch, batchesAhead)
	c.begin <- c.issued
	c.issued++
	if c.issued == len(c.parts) {
		close(c.begin)
	}
}

// work runs parts until there are no more, or the pool is stopped.
func (c *workerPool) work(w *Runtime, t txn.Txn, n *plan.Gather) error {
	w.Txn = t
	input := w.Build(n.Input)
	for {
		select {
		case <-c.ctx.Done():
			return nil
		case number, more := <-c.begin:
			if !more {
				return nil
			}
			w.part.span = txn.Span{Start: n.Bounds[number], End: n.Bounds[number+1]}
			if err := c.runPart(w, input, n.Kept, c.parts[number]); err != nil {
				return err
			}
		}
	}
}

func (c *workerPool) runPart(w *Runtime, input Operator, kept []int, out chan<- *rowBatch) error {
	batch := c.newBatch()
	send := func() error {
		select {
		case out <- batch:
			batch = c.newBatch()
			return nil
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
	err := eachRow(input, func() error {
		batch.values = w.appendSlots(batch.values, kept)
		batch.rows++
		batch.size += 1 + memorySize(batch.values[len(batch.values)-len(kept):])
		if batch.size < batchBytes {
			return nil
		}
		// Empty batches follow one that a wide row has overfilled, so that the channel bounds bytes.
		for range min(batch.size/batchBytes, batchesAhead+1) {
			if err := send(); err != nil {
				return err
			}
		}
		return nil
	})
	batch.last, batch.raised, batch.err = true, w.Env.Diagnostics, err
	w.Env.Diagnostics = sqlerr.Diagnostics{}
	return send()
}

func (c *workerPool) newBatch() *rowBatch {
	select {
	case batch := <-c.spare:
		*batch = rowBatch{values: batch.values[:0]}
		return batch
	default:
		return &rowBatch{}
	}
}

func (g *gather) Next() (bool, error) {
	if g.pool == nil {
		return g.serial.Next()
	}
	for g.row == g.batch.rows {
		if more, err := g.nextBatch(); !more {
			return false, err
		}
	}
	g.r.setSlots(g.node.Kept, g.batch.values[g.row*len(g.node.Kept):])
	g.row++
	return true, nil
}

func (g *gather) nextBatch() (more bool, err error) {
	c, read := g.pool, g.batch
	if read.last {
		g.repeatWarnings(&read.raised)
		read.last = false
		if read.err != nil {
			return false, read.err
		}
		g.current++
		c.issuePart()
	}
	if g.current == len(c.parts) {
		return false, nil
	}
	select {
	case g.batch = <-c.parts[g.current]:
		g.row = 0
	case <-c.ctx.Done():
		if cause, panicked := errors.AsType[workerPanic](context.Cause(c.ctx)); panicked {
			panic(cause.error)
		}
		return false, context.Cause(c.ctx)
	}
	clear(read.values)
	select {
	case c.spare <- read:
	default:
	}
	return true, nil
}

// repeatWarnings raises a worker's warnings in the statement. Those that it only counted are counted here too.
func (g *gather) repeatWarnings(raised *sqlerr.Diagnostics) {
	kept := raised.Conditions()
	for i := range raised.Count() {
		condition := kept[min(i, len(kept)-1)]
		g.r.Env.Add(condition.Level, condition.Err)
	}
}

func (g *gather) Close() {
	if g.pool != nil {
		g.pool.stop(nil)
		g.pool.done.Wait()
		g.pool, g.batch = nil, nil
		g.r.Memory.releaseBuffers(g.buffered)
	}
	g.serial.Close()
}
