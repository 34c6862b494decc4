// Package program runs stored procedures, functions, triggers and the bodies of events.
//
// A program is parsed once, and its tree is walked. Its variables are the parameters of all its plans, which are
// cached as those of the client's statements are. An expression that uses no table is computed without a statement.
// [session.Programs] says how the frames of a program begin and end transactions.
//
// A [Cache] is shared by all connections, and a [Runner] belongs to one.
//
// The package is internal to Percolite and makes no promise to other programs.
package program

import (
	"slices"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/budget"
)

// maxBytes bounds the variables and cursors of all the programs that one connection is running.
const maxBytes = 256 << 20

// keptActivations is how many a connection keeps for its next calls, and keptValues the most variables of such a one.
const keptActivations, keptValues = 4, 256

var errTooLarge = sqlerr.Define(3170, "HY000", "Memory capacity of %d bytes for stored programs exceeded.")

// A Host is the connection whose programs a runner runs.
type Host interface {
	// Outermost returns the frame of the client's statements.
	Outermost() *execute.Frame
	// Dispatch authorizes and runs a statement of any kind.
	Dispatch(*execute.Request) (value.Result, error)
}

// A Runner runs the programs of one connection. It implements session.Interpreter.
type Runner struct {
	cache *Cache
	host  Host
	// active are the calls in progress, outermost first.
	active, spare []*activation
	// held is the bytes that they hold, which memory covers.
	held   int
	memory budget.Account
}

// NewRunner returns a runner that is running nothing.
func (c *Cache) NewRunner(host Host) *Runner {
	return &Runner{cache: c, host: host, memory: c.budget.Open(budget.UserVariables)}
}

// push begins a call whose variables are all NULL. pop must follow, even after an error.
func (r *Runner) push(code *code) (*activation, error) {
	var a *activation
	if last := len(r.spare) - 1; last >= 0 {
		a, r.spare = r.spare[last], r.spare[:last]
	} else {
		a = new(activation)
	}
	r.active = append(r.active, a)
	body := code.body
	a.runner, a.owner, a.code, a.out = r, a, code, execute.Discard{}
	if err := a.charge((len(body.Variables) + body.Cursors) * value.Null.MemorySize()); err != nil {
		return a, err
	}
	a.values = slices.Grow(a.values, len(body.Variables))[:len(body.Variables)]
	if body.Cursors > 0 {
		a.cursors = make([]*cursor, body.Cursors)
	}
	return a, nil
}

func (r *Runner) pop() {
	last := len(r.active) - 1
	a := r.active[last]
	r.active[last], r.active = nil, r.active[:last]
	for slot := range a.cursors {
		a.closeCursor(slot) // after a panic
	}
	r.held -= a.held
	r.memory.Shrink(int64(r.held))
	if len(r.spare) < keptActivations && cap(a.values) <= keptValues {
		clear(a.values)
		a.env.Scratch.Clear()
		values, scratch := a.values[:0], a.env.Scratch
		*a = activation{values: values}
		a.env.Scratch = scratch
		r.spare = append(r.spare, a)
	}
}

// checkRoom fails unless the programs may hold n more bytes.
func (r *Runner) checkRoom(n int) error {
	switch {
	case r.held+n > maxBytes:
		return errTooLarge.New(maxBytes)
	case !r.memory.Covers(int64(r.held + n)):
		return sqlerr.ServerMemory.New()
	}
	return nil
}

// HoldResults implements expr.Memory, for the expressions that are computed without a statement.
func (r *Runner) HoldResults(size int) error { return r.checkRoom(size) }

// depthOf counts the calls of a routine that are running.
func (r *Runner) depthOf(p *catalog.Program) (depth int) {
	for _, a := range r.active {
		if a.frame != nil && a.code.program == p {
			depth++
		}
	}
	return depth
}
