package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// initializeFirst has tables such as (SELECT @n := 0) computed before anything else, and even if no row
// reaches them, as MySQL computes them while it plans. They are shared, so their mentions do not run them again.
func (o *optimizer) initializeFirst(root plan.Node, tables []*plan.SetOperation) plan.Node {
	slices.SortFunc(tables, func(a, b *plan.SetOperation) int { return a.Shared - b.Shared })
	gate := &plan.Gate{Input: root}
	for _, t := range tables {
		// An Aggregate always yields a row, so the gate always opens.
		run := &plan.Subquery{Kind: plan.Exists, Root: &plan.Aggregate{Input: t}, Typ: expr.BooleanType(true)}
		o.planSubqueriesIn(run, 1)
		gate.Conditions = append(gate.Conditions, run)
	}
	return gate
}
