package optimize

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

const (
	// rowsPerPart is the fewest rows that are worth handing to a goroutine.
	rowsPerPart = 4096
	// With more bounds than boundsToJudgeBy, those within a range tell its length better than an estimate does.
	boundsToJudgeBy = 16
)

func (o *optimizer) isLarge(n *plan.Scan) bool { return o.rowsOf(n) >= o.environment.LeastGathered() }

// addGathers puts a Gather over each large scan of an optimized query that runs once and to its end.
func (o *optimizer) addGathers(q *plan.Query) {
	seen := map[*plan.Subquery]bool{}
	var visitExpr func(expr.Expr)
	visitTree := func(root *plan.Node, readsAll bool) {
		plan.EachNode(*root, func(n plan.Node) { plan.EachExpr(n, visitExpr) })
		o.gatherUnder(root, readsAll)
	}
	visitExpr = func(e expr.Expr) {
		plan.EachSubquery(e, func(s *plan.Subquery) {
			if !seen[s] {
				seen[s] = true
				plan.ExprVisitor(visitExpr).All(s.Results()...)
				if len(s.Outer) == 0 && s.Memoize {
					visitTree(&s.Root, s.Kind == plan.Scalar)
				} else {
					o.gatherHeld(s.Root)
				}
			}
		})
	}
	plan.EachStatementExpr(q, visitExpr)
	visitTree(&q.Root, true)
}

// gatherUnder visits a tree that is opened once. readsAll is false if its reader may stop early.
func (o *optimizer) gatherUnder(place *plan.Node, readsAll bool) {
	if readsAll {
		o.liftConditions(place)
	}
	if g := (&plan.Gather{Input: *place}); readsAll && o.completeGather(g) {
		o.gatherHeld(*place)
		*place = g
		return
	}
	switch n := (*place).(type) {
	case *plan.Join:
		o.gatherUnder(&n.Left, readsAll)
		o.gatherHeld(n.Right)
		return
	case *plan.Recursion, *plan.Partitioned:
		return
	case *plan.Limit:
		readsAll = n.CountsAll
	case *plan.Aggregate:
		readsAll = readsAll || !n.Sorted
	case *plan.Sort, *plan.Window, *plan.Materialize, *plan.Extremes:
		readsAll = true
	}
	for _, input := range (*place).Inputs() {
		o.gatherUnder(input, readsAll)
	}
}

// gatherHeld visits a tree that is opened many times, of which only the rows that are kept are read once.
func (o *optimizer) gatherHeld(n plan.Node) {
	if held, ok := n.(*plan.Materialize); ok && len(held.Outer) == 0 {
		o.gatherUnder(&held.Input, true)
		return
	}
	if _, done := n.(*plan.Gather); !done {
		for _, input := range n.Inputs() {
			o.gatherHeld(*input)
		}
	}
}

// completeGather fills in g, and reports whether its input can run in parts.
func (o *optimizer) completeGather(g *plan.Gather) bool {
	n, joins := g.Input, false
	for g.Scan == nil {
		if !allExprs(n, plan.RunsInWorkers) {
			return false
		}
		switch node := n.(type) {
		case *plan.Scan:
			g.Scan = node
		case *plan.Filter:
			n = node.Input
			_, isOverScan := n.(*plan.Scan)
			g.Widens = isOverScan && expr.All(node.Conditions, isSilent)
		case *plan.Project:
			n = node.Input
		case *plan.Partitioned:
			n, g.Partitioned = node.Input, node
			if node.Order != nil {
				return false
			}
		case *plan.Join:
			n, joins = node.Left, true
			if !addLookup(g, node.Right) {
				return false
			}
		default:
			return false
		}
	}
	isWorth, varies := o.isWorthGathering(g.Scan), !joins && g.Partitioned == nil && o.lengthVaries(g.Scan)
	if !isWorth && !varies {
		return false
	}
	g.Bounds = o.boundsOf(g.Scan)
	g.Tentative = !isWorth || varies && len(g.Bounds) > boundsToJudgeBy
	for n := g.Input; n != g.Scan; n = *n.Inputs()[0] {
		if join, ok := n.(*plan.Join); ok {
			if lookup := o.columnLookupOf(join); lookup != nil {
				g.Lookups = append(g.Lookups, lookup)
			}
		}
	}
	return true
}

// addLookup reports whether each part can have its own copy of the right side of a join.
func addLookup(g *plan.Gather, n plan.Node) bool {
	if !allExprs(n, plan.IsImmutable) {
		return false
	}
	switch n := n.(type) {
	case *plan.Scan:
		return readsSnapshot(n) && n.Union == nil
	case *plan.Filter:
		return addLookup(g, n.Input)
	case *plan.Partitioned:
		return n.Order == nil && addLookup(g, n.Input)
	case *plan.Materialize:
		g.Held = append(g.Held, n)
		return len(n.Outer) == 0 && !n.NullAware
	}
	return false
}

// readsSnapshot leaves out temporary tables, which even a transaction that counts as read-only may have changed.
func readsSnapshot(n *plan.Scan) bool {
	return !n.Table.System && !n.Table.Temporary && n.Searches == nil && n.Read == txn.Read{}
}

func allExprs(n plan.Node, holds func(expr.Expr) bool) bool {
	all := true
	plan.EachExpr(n, func(e expr.Expr) { all = all && holds(e) })
	return all
}

// isWorthGathering reports whether a scan reads many entries, in ranges that can be cut anywhere.
func (o *optimizer) isWorthGathering(n *plan.Scan) bool {
	return readsForwards(n) && n.Rows >= o.environment.LeastGathered() && (n.ReadsAll() || n.IsCovering())
}

// lengthVaries reports whether it depends on the values if a scan is worth gathering.
func (o *optimizer) lengthVaries(n *plan.Scan) bool {
	return readsForwards(n) && o.isLarge(n) && n.IsCovering() && n.Rivals == nil &&
		n.Keys != nil && n.Keys.Reach.Exact == 0
}

// isSilent reports whether no row can make a condition raise a warning or an error.
func isSilent(e expr.Expr) bool {
	if plan.IsBareColumn(e) && e.Type().IsInteger() || expr.IsInvariant(e) {
		return true
	}
	switch name, args := plan.CallOf(e); {
	case name == expr.OpAnd || name == expr.OpOr || name == expr.OpNot:
		return expr.All(args, isSilent)
	case isComparison(name) || name == expr.OpIn || name == expr.OpBetween || name == expr.OpIsNull:
		return expr.All(args, func(arg expr.Expr) bool {
			a, b := arg.Type(), args[0].Type()
			isAlike := a.Kind() == b.Kind() || a.IsInteger() && b.IsInteger()
			return isAlike && (plan.IsBareColumn(arg) || expr.IsInvariant(arg))
		})
	}
	return false
}

// readsForwards reports whether a scan yields the columns of every entry in its ranges, in their order.
func readsForwards(n *plan.Scan) bool {
	return readsSnapshot(n) && n.Union == nil && !n.Reverse && !n.Leaps() && !n.NeedsKey
}

// boundsOf cuts a scan's index at the quantiles of its first column.
func (o *optimizer) boundsOf(n *plan.Scan) [][]byte {
	part := n.Index.Parts[0]
	prefix := table.AppendIndexPrefix(nil, n.Table, n.Index)
	bounds := [][]byte{prefix, table.AppendPrefixEnd(nil, prefix)}
	stats := o.origins[n.Base+part.Column].statistics()
	if stats == nil {
		return bounds
	}
	parts := min(len(stats.Quantiles), int(o.rowsOf(n)/rowsPerPart))
	for i := 1; i < parts; i++ {
		bounds = append(bounds, table.AppendKeyPart(slices.Clip(prefix), n.Table, part,
			stats.Quantiles[i*len(stats.Quantiles)/parts]))
	}
	slices.SortFunc(bounds, bytes.Compare)
	return slices.CompactFunc(bounds, bytes.Equal)
}
