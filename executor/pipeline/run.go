package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

const (
	// Each worker is charged workerBytes for the chunk and the batches that it works on,
	// and adds queuedBytes to what may wait for the connection.
	workerBytes, queuedBytes = 6 << 20, 4 << 20
)

// A block is rows that a worker has finished.
type block struct {
	rows    int
	columns []vector.Vector
	// counts is set if the rows are partial groups. It has, for each fold, how many rows went into each.
	counts [][]int64
	size   int
}

// A run is the workers of a job. They take the parts of its scan in order, and the connection reads
// the blocks of one part after another. Warnings and errors therefore come in the order of the parts.
type run struct {
	*Job
	*program
	scan     *colcache.Scan
	ctx      context.Context
	stop     context.CancelCauseFunc
	done     sync.WaitGroup
	reserved int64

	mu sync.Mutex
	// filled is signalled for the connection, and drained for the workers.
	filled, drained sync.Cond
	results         []partResult
	// The parts before begun have been taken, and those before current read.
	begun, current int
	// queued is the size of all blocks that wait.
	queued, maxQueued int
}

type partResult struct {
	blocks []*block
	queued int
	ended  bool
	raised sqlerr.Diagnostics
	err    error
}

// workerPanic carries a panic to the connection's goroutine, which contains it.
type workerPanic struct{ error }

// start returns nil if the job must be done by rows.
func (j *Job) start(out output) (*run, error) {
	p, ok := j.compile(out)
	if !ok {
		return nil, nil
	}
	connection, err := freeze(j.Env.Connection)
	if err != nil {
		return nil, err
	}
	r := &run{Job: j, program: p}
	err = j.Host.Read(j.Env.Cancel, func(t txn.Txn) (err error) {
		n := j.Node.Scan
		r.scan, err = j.Engine.columns.Scan(t, colcache.Request{
			Table: n.Table, Index: n.Index, Columns: n.Columns, Ranges: j.Ranges, Bounds: j.Bounds, Widens: j.Node.Widens,
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	for workers := min(j.Engine.workers(), len(r.scan.Parts)); workers > 0; workers /= 2 {
		r.reserved = int64(workers) * (workerBytes + queuedBytes)
		if j.Host.TryBuffers(r.reserved) {
			j.Host.Count(j.Node.Scan, 1, 0)
			r.startWorkers(workers, connection)
			return r, nil
		}
	}
	return nil, nil
}

func (r *run) startWorkers(workers int, connection expr.Connection) {
	r.results, r.maxQueued = make([]partResult, len(r.scan.Parts)), workers*queuedBytes
	r.filled.L, r.drained.L = &r.mu, &r.mu
	r.ctx, r.stop = context.WithCancelCause(r.Env.Cancel)
	context.AfterFunc(r.ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.filled.Broadcast()
		r.drained.Broadcast()
	})
	for range workers {
		settings := *r.Env.Context
		settings.Diagnostics = sqlerr.Diagnostics{}
		env := expr.Env{
			Context: &settings, Cancel: r.ctx, Slots: make([]value.Value, len(r.Env.Slots)), Params: r.params,
			Connection: connection,
		}
		r.done.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					r.stop(workerPanic{fmt.Errorf("%v\n%s", cause, debug.Stack())})
				}
			}()
			if err := r.Host.Read(r.ctx, func(t txn.Txn) error { return r.newWorker(env, t).work() }); err != nil {
				r.stop(err)
			}
		})
	}
}

// takePart returns the number of a part that nobody has begun, if there is one.
func (r *run) takePart() (int, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun == len(r.results) {
		return 0, false
	}
	r.begun++
	return r.begun - 1, true
}

// put queues a block, and reports whether the part must then wait.
func (r *run) put(part int, b *block) (full bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	result := &r.results[part]
	result.blocks, result.queued = append(result.blocks, b), result.queued+b.size
	r.queued += b.size
	if part == r.current {
		r.filled.Signal()
	}
	return r.isFull(part)
}

// isFull leaves some room for the part that the connection is reading, whatever later ones have queued.
func (r *run) isFull(part int) bool {
	return r.queued >= r.maxQueued && (part != r.current || r.results[part].queued >= queuedBytes/4)
}

func (r *run) awaitRoom(part int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.isFull(part) && r.ctx.Err() == nil {
		r.drained.Wait()
	}
}

func (r *run) endPart(part int, raised sqlerr.Diagnostics, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	result := &r.results[part]
	result.ended, result.raised, result.err = true, raised, err
	if err != nil {
		r.begun = len(r.results)
	}
	if part == r.current {
		r.filled.Signal()
	}
}

// next returns the next block, or nil at the end.
func (r *run) next() (*block, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.drained.Broadcast()
	for r.current < len(r.results) {
		switch result := &r.results[r.current]; {
		case r.ctx.Err() != nil:
			return nil, r.failure()
		case len(result.blocks) > 0:
			b := result.blocks[0]
			result.blocks[0], result.blocks = nil, result.blocks[1:]
			result.queued, r.queued = result.queued-b.size, r.queued-b.size
			return b, nil
		case result.ended:
			r.repeatWarnings(&result.raised)
			if result.err != nil {
				return nil, result.err
			}
			r.current++
			r.drained.Broadcast()
		default:
			r.filled.Wait()
		}
	}
	return nil, nil
}

func (r *run) failure() error {
	if cause, panicked := errors.AsType[workerPanic](context.Cause(r.ctx)); panicked {
		panic(cause.error)
	}
	return context.Cause(r.ctx)
}

// repeatWarnings raises a worker's warnings in the statement. Those that it only counted are counted here too.
func (r *run) repeatWarnings(raised *sqlerr.Diagnostics) {
	kept := raised.Conditions()
	for i := range raised.Count() {
		condition := kept[min(i, len(kept)-1)]
		r.Env.Add(condition.Level, condition.Err)
	}
	*raised = sqlerr.Diagnostics{}
}

// close waits for the workers. It may be repeated.
func (r *run) close() {
	r.stop(nil)
	r.done.Wait()
	r.Host.ReleaseBuffers(r.reserved)
	r.reserved = 0
	for _, s := range r.steps {
		if s.lookup != nil {
			s.lookup.release()
		}
	}
}
