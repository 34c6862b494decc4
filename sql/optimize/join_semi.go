package optimize

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// driverOf restates an EXISTS or an IN whose only ties to the outside are equalities. It returns the distinct
// values that those look for, as a table that may come first in the join, and the equalities. Otherwise it returns nil.
func driverOf(s *plan.Subquery) (values plan.Node, equalities []expr.Expr) {
	var conditions, own []expr.Expr
	rows := s.Root
	if filter, ok := rows.(*plan.Filter); ok {
		rows = filter.Input
		for _, condition := range filter.Conditions {
			conditions = plan.ConjunctsOf(conditions, condition)
		}
	}
	if s.Kind == plan.Any {
		conditions = plan.ConjunctsOf(conditions, s.Result)
	}
	slots := plan.YieldedBy(rows)
	for _, condition := range conditions {
		if _, outside := plan.SlotsRead(condition, slots); outside {
			equalities = append(equalities, condition)
		} else {
			own = append(own, condition)
		}
	}
	keys, _, rest := splitHashKeys(equalities, slots)
	if keys == nil || rest != nil || len(plan.DependenceOf(rows).Outer) > 0 {
		return nil, nil
	}
	if own != nil {
		rows = &plan.Filter{Input: rows, Conditions: own}
	}
	return &plan.Distinct{Input: rows, Keys: keys}, equalities
}
