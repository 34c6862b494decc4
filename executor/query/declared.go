package query

import "github.com/percolite/percolite/sql/plan"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

type runtimeState struct{}

// NewRuntime makes a runtime with the plan's slots, able to run its subqueries.
func NewRuntime(p *plan.Plan) *Runtime { panic("declared") }

// Build makes the operator tree of an optimized node.
func (r *Runtime) Build(n plan.Node) Operator { panic("declared") }

// Finish ends an execution: it closes subqueries, and forgets their results and Env.Scratch.
func (r *Runtime) Finish() { panic("declared") }

// checkCancel is cheap enough to call for every row.
func (r *Runtime) checkCancel() error { panic("declared") }
