package query

import "github.com/percolite/percolite/sql/plan"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

func (r *Runtime) newSort(n *plan.Sort) Operator                   { panic("declared") }
func (r *Runtime) newDistinct(n *plan.Distinct) Operator           { panic("declared") }
func (r *Runtime) newAggregate(n *plan.Aggregate) Operator         { panic("declared") }
func (r *Runtime) newWindow(n *plan.Window) Operator               { panic("declared") }
func (r *Runtime) newSetOperation(n *plan.SetOperation) Operator   { panic("declared") }
func (r *Runtime) newRecursion(n *plan.Recursion) Operator         { panic("declared") }
func (r *Runtime) newPreviousRound(n *plan.PreviousRound) Operator { panic("declared") }
