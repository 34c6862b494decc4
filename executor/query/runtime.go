package query

import (
	"context"
	"fmt"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// cancelInterval is how many rows pass between two looks at the statement's context.
const cancelInterval = 256

type runtimeState struct {
	ticks      uint
	tallies    tallies
	subqueries map[*plan.Subquery]*subqueryRun
	// holders keep rows from one opening to the next, until the execution ends.
	holders []*materialize
	// shared holds the tables that are computed once, by plan.SetOperation.Shared.
	shared       map[int]*sharedRows
	keyLists     []*keyList
	textSearches []*textSearch
	// results is charged for what functions have built.
	results charge
	// rounds holds the last round of each Recursion, by its first slot.
	rounds map[int]*rowList
	// part is set in a runtime that serves a gather.
	part *gatherPart
	// measures is nil unless the run is for EXPLAIN ANALYZE.
	measures map[plan.Node]*measure
}

// NewRuntime makes a runtime with the plan's slots, able to run its subqueries.
func NewRuntime(p *plan.Plan) *Runtime {
	r := &Runtime{}
	r.Env.Slots, r.Env.Subqueries, r.Env.Memory = make([]value.Value, p.Slots), r, r
	return r
}

// HoldResults implements expr.Memory.
func (r *Runtime) HoldResults(size int) error { return r.results.must(r.Memory, size-r.results.held) }

// Build makes the operator tree of an optimized node.
func (r *Runtime) Build(n plan.Node) Operator {
	if r.measures != nil {
		return r.newMeasure(n)
	}
	return r.newOperator(n)
}

func (r *Runtime) newOperator(n plan.Node) Operator {
	switch n := n.(type) {
	case *plan.Scan:
		return newScan(r, n)
	case *plan.Partitioned:
		return newPartitioned(r, n)
	case *plan.Values:
		return &valuesOperator{r: r, node: n}
	case *plan.JSONTable:
		return &jsonTableScan{r: r, node: n}
	case *plan.Filter:
		return newFilter(r, n)
	case *plan.Gate:
		return &gate{input: r.Build(n.Input), env: &r.Env, conditions: n.Conditions}
	case *plan.Project:
		return &project{Operator: r.Build(n.Input), env: &r.Env, node: n}
	case *plan.Join:
		return &join{r: r, node: n, left: r.Build(n.Left), right: r.buildJoined(n.Right)}
	case *plan.Materialize:
		return newMaterialize(r, n)
	case *plan.Gather:
		return &gather{r: r, node: n, serial: r.Build(n.Input)}
	case *plan.Extremes:
		return &extremes{Runtime: r, node: n, input: r.Build(n.Input)}
	case *plan.Limit:
		return &limit{r: r, node: n, input: r.Build(n.Input)}
	case *plan.Lock:
		return &lock{Operator: r.Build(n.Input), r: r, node: n}
	case *plan.Sort:
		return newSort(r, n)
	case *plan.Distinct:
		return newDistinct(r, n)
	case *plan.Aggregate:
		return newAggregate(r, n)
	case *plan.Window:
		return newWindow(r, n)
	case *plan.SetOperation:
		return newSetOperation(r, n)
	case *plan.Recursion:
		return newRecursion(r, n)
	case *plan.PreviousRound:
		return newPreviousRound(r, n)
	}
	panic(fmt.Sprintf("no operator for %T", n))
}

// newFilter gives the conditions to a scan that can make use of them.
func newFilter(r *Runtime, n *plan.Filter) Operator {
	conditions := r.withKeyLists(n.Conditions)
	if scan, ok := n.Input.(*plan.Scan); ok {
		switch {
		case takesShortcuts(scan):
			return r.newShortcutScan(scan, conditions)
		case r.measures != nil:
		case scan.Locks() && scan.Union != nil:
			return r.newUnionScan(scan, conditions)
		case scan.Locks():
			return r.newLockingScan(scan, conditions)
		case isWorthStaging(scan, n.Conditions):
			return r.newStagedScan(scan, conditions)
		}
	}
	return &filter{Operator: r.Build(n.Input), env: &r.Env, conditions: conditions}
}

// Finish ends an execution, and must precede the next: it forgets the rows that
// joins have kept, the results of subqueries and Env.Scratch.
func (r *Runtime) Finish() {
	for _, run := range r.subqueries {
		run.forget()
	}
	for _, holder := range r.holders {
		holder.release()
	}
	for _, rows := range r.shared {
		rows.forget()
	}
	for _, list := range r.keyLists {
		list.forget()
	}
	for _, search := range r.textSearches {
		search.memory.release()
		*search.result = fulltext.Result{} // scans still point to it
	}
	r.textSearches = nil
	r.Env.Scratch.Clear()
	r.results.release()
	r.reportTallies()
}

// checkCancel is cheap enough to call for every row.
func (r *Runtime) checkCancel() error {
	r.ticks++
	if r.ticks%cancelInterval != 0 {
		return nil
	}
	return r.cancelCause()
}

func (r *Runtime) cancelCause() error {
	if r.Env.Cancel.Err() == nil {
		return nil
	}
	return context.Cause(r.Env.Cancel)
}

// allHold reports whether every condition is true.
func allHold(conditions []expr.Expr, env *expr.Env) (bool, error) {
	for _, condition := range conditions {
		if ok, err := expr.Holds(condition, env); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

// assignSlots evaluates exprs, in order, into slots.
func assignSlots(slots []int, exprs []expr.Expr, env *expr.Env) error {
	for i, e := range exprs {
		v, err := e.Eval(env)
		if err != nil {
			return err
		}
		env.Slots[slots[i]] = v
	}
	return nil
}
