package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

func (o *optimizer) planAggregate(n *plan.Aggregate, d demand) candidate {
	if len(n.GroupBy) == 0 {
		return o.filter(o.planSummary(n, d.loops), d.conditions)
	}
	o.noteAliases(n.GroupSlots, n.GroupBy)
	below, above := demand{loops: d.loops}, d.conditions
	inOrder := false
	if !n.Rollup {
		below.conditions, above = pushUnderAggregate(n, d.conditions)
		below.order, inOrder = groupingOrder(n, d.order)
		below.grouping = !inOrder || d.grouping
		if above == nil && (inOrder || d.order == nil) {
			below.wanted = o.rowsForGroups(n, d.wanted)
		}
	}
	c, aggregate := o.planGroupInput(n, below), *n
	aggregate.Input, aggregate.Sorted = c.node, c.ordered
	c.node, c.ordered = &aggregate, c.ordered && inOrder
	c.single = c.single && !n.Rollup
	c.cost += c.rows * costHashProbe
	c.rows = o.groups(n.GroupBy, c.rows)
	return o.filter(c, above)
}

// pushUnderAggregate parts the conditions on a grouping's keys from the rest.
func pushUnderAggregate(n *plan.Aggregate, conditions []expr.Expr) (below, above []expr.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	var keys plan.SlotSet
	keys.Add(n.GroupSlots...)
	defined, own := plan.NewDefinitions(n.GroupSlots, n.GroupBy), plan.YieldedBy(n)
	for _, condition := range conditions {
		if expanded := defined.Expand(condition); expanded != nil && holdsForWholeGroups(condition, keys, own) {
			below = append(below, expanded)
		} else {
			above = append(above, condition)
		}
	}
	return below, above
}

// holdsForWholeGroups reports whether a condition has one answer for all rows with equal
// keys. own are all the slots of those rows. Equal strings may differ, as 'a' and 'A' do,
// so only a comparison in their own collation is trusted with them.
func holdsForWholeGroups(condition expr.Expr, keys, own plan.SlotSet) bool {
	switch e := condition.(type) {
	case *expr.Column:
		return !own.Has(e.Slot) || keys.Has(e.Slot) && e.Typ.Kind() != value.KindText && e.Typ.Kind() != value.KindJSON
	case *plan.Subquery:
		return !plan.ReadsAny(e, own)
	}
	name, _ := plan.CallOf(condition)
	compares := isComparison(name) || name == expr.OpIn || name == expr.OpBetween || name == expr.OpIsNull
	for _, child := range condition.Children() {
		if column, bare := child.(*expr.Column); compares && bare && keys.Has(column.Slot) {
			continue
		}
		if !holdsForWholeGroups(child, keys, own) {
			return false
		}
	}
	return true
}

// groupingOrder returns an order of the input that brings each group together, and
// whether the groups would then come in the order wanted of them.
func groupingOrder(n *plan.Aggregate, wanted []builtin.SortKey) (order []builtin.SortKey, inOrder bool) {
	order = plan.NewDefinitions(n.GroupSlots, n.GroupBy).Order(wanted)
	isGrouped := func(key builtin.SortKey) bool { return plan.ContainsExpr(n.GroupBy, key.Expr) }
	inOrder = len(order) > 0 && expr.All(order, isGrouped)
	if !inOrder {
		order = nil
	}
	for _, e := range n.GroupBy {
		if !slices.ContainsFunc(order, func(key builtin.SortKey) bool { return expr.Equal(key.Expr, e) }) {
			order = append(order, builtin.SortKey{Expr: e, Descending: inOrder && order[0].Descending})
		}
	}
	return order, inOrder
}

// planSummary plans an Aggregate without GROUP BY.
func (o *optimizer) planSummary(n *plan.Aggregate, loops float64) candidate {
	if c, ok := o.planExtremes(n, loops); ok {
		return c
	}
	c, aggregate := o.planGroupInput(n, demand{loops: loops}), *n
	aggregate.Input = c.node
	return candidate{node: &aggregate, rows: 1, cost: c.cost + c.rows*costEvaluate, setup: c.setup, single: true}
}

// planExtremes answers MIN and MAX from the ends of indexes, with one short scan for each.
func (o *optimizer) planExtremes(n *plan.Aggregate, loops float64) (all candidate, ok bool) {
	if len(n.Carried) > 0 || len(n.Calls) == 0 || !readsOneTable(n.Input) || !expr.All(n.Calls, isExtremeOfColumn) {
		return all, false
	}
	all = candidate{rows: 1, single: true}
	for i, call := range n.Calls {
		d := demand{loops: loops, wanted: 1, order: []builtin.SortKey{{Expr: call.Args[0], Descending: call.Name == "max"}}}
		if !call.Args[0].Type().NotNull {
			d.conditions = []expr.Expr{plan.Operator(expr.OpNot, plan.Operator(expr.OpIsNull, call.Args[0]))}
		}
		c := o.plan(n.Input, d)
		if !c.ordered {
			return all, false
		}
		first := &plan.Limit{Input: c.node, Count: &expr.Const{Value: value.Uint(1), Typ: value.BigIntType(true)}}
		var next plan.Node = &plan.Aggregate{Input: first, Calls: n.Calls[i : i+1], CallSlots: n.CallSlots[i : i+1]}
		if all.node != nil {
			next = &plan.Join{Left: all.node, Right: next, JoinMethod: plan.JoinMethod{Rows: 1}}
		}
		all.node = next
		all.cost += costSeek + c.cost/max(c.rows, 1)
	}
	return all, true
}

// readsOneTable reports whether n is a Scan, perhaps filtered by conditions that may be evaluated twice.
func readsOneTable(n plan.Node) bool {
	if filter, ok := n.(*plan.Filter); ok {
		if slices.ContainsFunc(filter.Conditions, plan.IsVolatile) ||
			slices.ContainsFunc(filter.Conditions, plan.HasSubquery) {
			return false
		}
		n = filter.Input
	}
	_, ok := n.(*plan.Scan)
	return ok
}

// isExtremeOfColumn leaves out ENUM and SET, which MIN and MAX compare by name and an index by number.
func isExtremeOfColumn(call *builtin.Aggregate) bool {
	if call.Name != "min" && call.Name != "max" {
		return false
	}
	column, ok := call.Args[0].(*expr.Column)
	return ok && column.Typ.Code != value.TypeEnum && column.Typ.Code != value.TypeSet
}

// countRowsAlone turns COUNT of a column that is never NULL into COUNT(*), which decodes nothing and any index covers.
func countRowsAlone(n plan.Node) {
	aggregate, ok := n.(*plan.Aggregate)
	if !ok || !readsOneTable(aggregate.Input) {
		return
	}
	own := plan.YieldedBy(aggregate.Input)
	for i, call := range aggregate.Calls {
		if call.Name == "count" && !call.Distinct && len(call.Args) == 1 && plan.IsBareColumn(call.Args[0]) &&
			call.Args[0].Type().NotNull && plan.ReadsAny(call.Args[0], own) {
			aggregate.Calls[i] = withoutArgs(*call)
		}
	}
}

func withoutArgs(call builtin.Aggregate) *builtin.Aggregate {
	call.Args = nil
	return &call
}
