package optimize

import (
	"math"
	"math/bits"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// streams reports whether a node yields its first rows without computing all. A node that is yet to be made does.
func streams(n plan.Node) bool {
	switch n := n.(type) {
	case nil:
		return true
	case *plan.Scan:
		return n.Union == nil || n.Intersects
	case *plan.Aggregate:
		return n.Sorted && streams(n.Input)
	case *plan.Filter, *plan.Project, *plan.Gate, *plan.Lock, *plan.Distinct, *plan.Join, *plan.Partitioned:
		return streams(*n.Inputs()[0])
	}
	return false
}

// costOfFirst is what a candidate costs a reader that stops after some rows.
//
// If the rows that it drops are spread evenly, that is a share of the whole. But they may all
// come first, as the finished jobs of a queue do. So the cost leans towards that worst case.
func (c candidate) costOfFirst(rows float64) float64 {
	const caution = 0.25
	if rows == 0 || rows >= c.rows || !streams(c.node) {
		return c.cost
	}
	even := (c.cost - c.upfront) * rows / c.rows
	worst := max(even, (c.cost-c.upfront)*c.misses)
	return min(c.cost, c.upfront+costSeek+costWholeIndex+math.Pow(even, 1-caution)*math.Pow(worst, caution))
}

// planFrom completes a join that begins with start. If its reader stops early,
// it looks rows up where it would otherwise have hashed a table for all of them.
func (g *joinGraph) planFrom(start *joinOrder) candidate {
	all := g.assemble(g.search(start))
	all.upfront = start.access.upfront
	all.misses = 1 - (1-start.access.misses)*min(all.rows/start.rows, 1)
	share := g.demand.wanted / all.rows
	if share == 0 || share >= 1 || all.setup == 0 || !streams(start.access.node) {
		return all
	}
	first := *start
	first.rows, first.cost = max(start.rows*share, 1), 0
	early := all
	some := g.assemble(g.search(&first))
	early.node, early.setup = some.node, some.setup
	early.cost = start.cost + some.cost*start.rows/first.rows
	if early.setup+early.costOfFirst(g.demand.wanted) < all.setup+all.costOfFirst(g.demand.wanted) {
		return early
	}
	return all
}

// planForLimit improves on the cheapest order for all rows, for a reader that wants a few.
func (g *joinGraph) planForLimit(order *joinOrder) candidate {
	d, best := g.demand, g.assemble(order)
	if d.wanted == 0 || d.wanted >= best.rows || best.total(1) < costToDoubt || d.grouping && d.order != nil {
		return best
	}
	var read inputSet
	for _, key := range d.order {
		read |= g.inputsRead(key.Expr)
	}
	prefix := order
	for prefix.previous != nil && read&^prefix.previous.joined == 0 {
		prefix = prefix.previous
	}
	if d.order == nil {
		return g.planFrom(prefix)
	}
	isColumn := func(key builtin.SortKey) bool { return plan.IsBareColumn(key.Expr) }
	if prefix == order || !expr.All(d.order, isColumn) {
		return best
	}
	if sorted := g.planSortedAfter(prefix, best.rows); d.expense(sorted) < d.expense(best) {
		return sorted
	}
	return best
}

// planSortedAfter sorts the rows of a prefix, and joins the other inputs only to those that are then read.
func (g *joinGraph) planSortedAfter(prefix *joinOrder, rows float64) candidate {
	c := g.assemble(prefix)
	sort := &plan.Sort{Input: c.node, Keys: g.demand.order}
	c.node = sort
	c.cost += sortCost(c.rows)
	if g.demand.limit != nil && g.keepsAllRowsOf(prefix.joined) {
		sort.Top = g.demand.limit
	} else {
		c.cost += sortCost(c.rows) // since it keeps them all, which a sort for a LIMIT does not
	}
	wanted := max(c.rows*g.demand.wanted/rows, 1)
	c = g.assemble(g.search(&joinOrder{access: c, joined: prefix.joined, rows: wanted, cost: c.cost, setup: c.setup}))
	c.rows, c.ordered = rows, true
	return c
}

// keepsAllRowsOf reports whether each row of some inputs gives at least one of the whole join.
func (g *joinGraph) keepsAllRowsOf(joined inputSet) bool {
	for i, in := range g.inputs {
		if joined&(1<<i) == 0 && in.kind != plan.LeftJoin {
			return false
		}
	}
	return g.late == nil && expr.All(g.edges, func(edge joinEdge) bool { return edge.reads&^joined == 0 })
}

// inputsLeft counts the inputs that an order has yet to join.
func (g *joinGraph) inputsLeft(order *joinOrder) int {
	return len(g.inputs) - bits.OnesCount64(uint64(order.joined))
}

// rowsForGroups estimates how many rows of an Aggregate's input make some of its groups.
func (o *optimizer) rowsForGroups(n *plan.Aggregate, groups float64) float64 {
	origin := o.originOf(n.GroupBy[0])
	if origin.ref == nil {
		return 0
	}
	return groups * origin.rows() / o.groups(n.GroupBy, origin.rows())
}
