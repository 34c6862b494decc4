// Package pipeline runs the input of a [plan.Gather] over batches of columns, on several goroutines.
//
//	                      each worker, one part of the scan at a time                     the connection
//	chunks of columns -> filter -> probe -> project -> partial groups or top rows -> blocks, in part order
//
// The blocks become rows ([Rows]), groups ([Groups]) or a hash table ([Table]). They come in the order of
// the scan, so the results are those of the row operators, in the same order and to the last digit.
//
// Common expressions have kernels, which loop over a batch's cells. The rest, and any batch that a kernel
// cannot compute exactly, are evaluated row by row. So are index joins, by the row operators themselves.
//
// Each worker has its own environment, and its own transaction on the statement's snapshot. They share only
// the plan, the parameters, a copy of some variables and finished tables, none of which change while they run.
//
// The package is internal to Percolite and makes no promise to other programs.
package pipeline

import (
	"runtime"
	"time"

	"github.com/percolite/percolite/executor/colcache"
	"github.com/percolite/percolite/txn/budget"
)

// An Engine is what the pipelines of one server share. It is safe for concurrent use.
type Engine struct {
	budget  *budget.Budget
	columns *colcache.Cache
	// turns has an element for each worker that is computing. However many reports run,
	// they leave one of Go's processors free to answer short statements at once.
	turns chan struct{}
}

// NewEngine returns an engine whose cache of columns draws on b.
func NewEngine(b *budget.Budget) *Engine {
	turns := max(min(runtime.GOMAXPROCS(0)-1, runtime.NumCPU()), 1)
	return &Engine{budget: b, columns: colcache.New(b), turns: make(chan struct{}, turns)}
}

// Columns returns the cache of chunks.
func (e *Engine) Columns() *colcache.Cache { return e.columns }

const (
	maxWorkers = 16
	// patience is how long a worker waits for its turn. Those who have one may be held up by the store.
	patience = 100 * time.Millisecond
)

func (e *Engine) workers() int { return min(cap(e.turns), maxWorkers) }

// awaitTurn reports whether the caller has got a turn, which it must then end. It may compute in any case.
func (e *Engine) awaitTurn(stopped <-chan struct{}) bool {
	if e.tryTurn() {
		return true
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case e.turns <- struct{}{}:
		return true
	case <-timer.C:
	case <-stopped:
	}
	return false
}

func (e *Engine) tryTurn() bool {
	select {
	case e.turns <- struct{}{}:
		return true
	default:
		return false
	}
}

func (e *Engine) endTurn() { <-e.turns }

// Both runs two functions, at the same time if a processor is free for reports. They must be short, and not panic.
func (e *Engine) Both(first, second func()) {
	// One turn is left for the caller, which computes meanwhile.
	if len(e.turns)+2 > cap(e.turns) || !e.tryTurn() {
		first()
		second()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer e.endTurn()
		second()
	}()
	first()
	<-done
}
