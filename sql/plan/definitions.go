package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
)

// maxGrowth is how many nodes a definition may have and still be copied into a condition.
// With the same bound on the result, it keeps nested views from growing one exponentially.
const maxGrowth = 64

// definitions are the expressions that a node computes into slots. They let a
// condition or an order over those slots be restated over the node's input.
type definitions struct {
	slots []int
	exprs []expr.Expr
}

func definitionsOf(slots []int, exprs []expr.Expr) definitions { return definitions{slots, exprs} }

// isCopyable reports whether e may be evaluated again elsewhere.
func isCopyable(e expr.Expr) bool {
	_, bare := e.(*expr.Column)
	return bare || sizeOf(e) <= maxGrowth && !isVolatile(e) && !HasSubquery(e)
}

func sizeOf(e expr.Expr) int {
	size := 1
	for _, child := range e.Children() {
		size += sizeOf(child)
	}
	return size
}

// substitute replaces each of the slots in e by its definition, if that is copyable.
func (d definitions) substitute(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		column, ok := e.(*expr.Column)
		if !ok {
			return nil
		}
		if i := slices.Index(d.slots, column.Slot); i >= 0 && isCopyable(d.exprs[i]) {
			return d.exprs[i]
		}
		return nil
	})
}

// expand restates e over the node's input, or returns nil.
func (d definitions) expand(e expr.Expr) expr.Expr {
	expanded, complete := d.substitute(e), true
	eachRead(expanded, func(slot int) { complete = complete && !slices.Contains(d.slots, slot) })
	if !complete || sizeOf(expanded) > sizeOf(e)+maxGrowth {
		return nil
	}
	return expanded
}

// push parts the conditions that can be applied beneath the node from those that cannot.
func (d definitions) push(conditions []expr.Expr) (below, above []expr.Expr) {
	for _, condition := range conditions {
		if expanded := d.expand(condition); expanded != nil {
			below = conjunctsOf(below, expanded)
		} else {
			above = append(above, condition)
		}
	}
	return below, above
}

// order restates an order over the node's input, or returns nil.
func (d definitions) order(keys []builtin.SortKey) []builtin.SortKey {
	keys = slices.Clone(keys)
	for i := range keys {
		if keys[i].Expr = d.expand(keys[i].Expr); keys[i].Expr == nil {
			return nil
		}
	}
	return keys
}
