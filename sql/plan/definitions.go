package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
)

// maxGrowth is how many nodes a definition may have and still be copied into a condition.
// With the same bound on the result, it keeps nested views from growing one exponentially.
const maxGrowth = 64

// Definitions are the expressions that a node computes into slots. They let a
// condition or an order over those slots be restated over the node's input.
type Definitions struct {
	slots []int
	exprs []expr.Expr
}

// NewDefinitions pairs slots with the expressions that are computed into them.
func NewDefinitions(slots []int, exprs []expr.Expr) Definitions { return Definitions{slots, exprs} }

// IsCopyable reports whether e may be evaluated again elsewhere.
func IsCopyable(e expr.Expr) bool {
	_, bare := e.(*expr.Column)
	return bare || sizeOf(e) <= maxGrowth && !IsVolatile(e) && !HasSubquery(e)
}

func sizeOf(e expr.Expr) int {
	size := 1
	for _, child := range e.Children() {
		size += sizeOf(child)
	}
	return size
}

// Substitute replaces each of the slots in e by its definition, if that is copyable.
func (d Definitions) Substitute(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		column, ok := e.(*expr.Column)
		if !ok {
			return nil
		}
		if i := slices.Index(d.slots, column.Slot); i >= 0 && IsCopyable(d.exprs[i]) {
			return d.exprs[i]
		}
		return nil
	})
}

// Expand restates e over the node's input, or returns nil.
func (d Definitions) Expand(e expr.Expr) expr.Expr {
	expanded, complete := d.Substitute(e), true
	EachRead(expanded, func(slot int) { complete = complete && !slices.Contains(d.slots, slot) })
	if !complete || sizeOf(expanded) > sizeOf(e)+maxGrowth {
		return nil
	}
	return expanded
}

// Push parts the conditions that can be applied beneath the node from those that cannot.
func (d Definitions) Push(conditions []expr.Expr) (below, above []expr.Expr) {
	for _, condition := range conditions {
		if expanded := d.Expand(condition); expanded != nil {
			below = ConjunctsOf(below, expanded)
		} else {
			above = append(above, condition)
		}
	}
	return below, above
}

// Order restates an order over the node's input, or returns nil.
func (d Definitions) Order(keys []builtin.SortKey) []builtin.SortKey {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Expr = d.Expand(keys[i].Expr)
		if keys[i].Expr == nil {
			return nil
		}
	}
	return keys
}
