package bind

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// In a joined UPDATE, MySQL changes the first table of its join order as it reads it, and buffers the changes to the
// others. Assignments can see the difference. The first table is worked out here from the statement and the indexes,
// without statistics, so that a statement's result does not change with our own plan.

// A reach is how a table's rows can be found. The table with the lowest is read first.
type reach uint8

const (
	byConstantKey reach = iota
	byConstantPrefix
	byScan
	byJoinedPrefix
	byJoinedKey
)

// bufferTargets puts the targets in the order of the FROM clause, and marks those whose changes MySQL would buffer.
func bufferTargets(u *plan.Update) {
	slices.SortFunc(u.Targets, func(a, b *plan.UpdateTarget) int { return cmp.Compare(a.Base, b.Base) })
	var conditions []expr.Expr
	mentions := map[*catalog.Table]int{}
	plan.EachNode(u.Root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			mentions[n.Table]++
		case *plan.Filter, *plan.Join:
			plan.EachExpr(n, func(e expr.Expr) { conditions = plan.ConjunctsOf(conditions, e) })
		}
	})
	first := slices.MinFunc(leadingTables(u.Root), func(a, b plan.Node) int {
		return cmp.Compare(reachOf(a, conditions), reachOf(b, conditions))
	})
	scan, _ := first.(*plan.Scan)
	for _, t := range u.Targets {
		t.Buffered = scan == nil || scan.TableRef != t.TableRef || mentions[t.Table] > 1 ||
			(movesRows(t) || changesRange(t, conditions)) && reachOf(scan, conditions) != byConstantKey
	}
}

// leadingTables lists the tables, stored or derived, that a join may begin with.
func leadingTables(n plan.Node) []plan.Node {
	switch n := n.(type) {
	case *plan.Join:
		if n.Kind != plan.InnerJoin || n.Straight || n.Lateral {
			return leadingTables(n.Left)
		}
		return append(leadingTables(n.Left), leadingTables(n.Right)...)
	case *plan.Filter, *plan.Project, *plan.Lock, *plan.Sort:
		return leadingTables(*n.Inputs()[0])
	}
	return []plan.Node{n}
}

func reachOf(n plan.Node, conditions []expr.Expr) reach {
	switch n := n.(type) {
	case *plan.Scan:
		return reachOfTable(n, conditions)
	case *plan.Values:
		if len(n.Rows) == 1 {
			return byConstantKey
		}
	}
	return byScan
}

func reachOfTable(n *plan.Scan, conditions []expr.Expr) reach {
	var constant, joined plan.SlotSet
	own := plan.YieldedBy(n)
	for _, condition := range conditions {
		name, args := plan.CallOf(condition)
		if name != expr.OpEQ {
			continue
		}
		for i, arg := range args {
			column, isColumn := arg.(*expr.Column)
			inside, outside := plan.SlotsRead(args[1-i], own)
			switch {
			case !isColumn || inside:
			case outside:
				joined.Add(column.Slot)
			default:
				constant.Add(column.Slot)
			}
		}
	}
	beginsIndex := func(slots plan.SlotSet, wholeKey bool) bool {
		missing := func(part catalog.IndexPart) bool { return !slots.Has(n.Base + part.Column) }
		return slices.ContainsFunc(n.Table.Indexes, func(index *catalog.Index) bool {
			return !missing(index.Parts[0]) && (!wholeKey || index.Unique && !slices.ContainsFunc(index.Parts, missing))
		})
	}
	switch {
	case beginsIndex(constant, true):
		return byConstantKey
	case beginsIndex(constant, false):
		return byConstantPrefix
	case beginsIndex(joined, true):
		return byJoinedKey
	case beginsIndex(joined, false):
		return byJoinedPrefix
	}
	return byScan
}

// movesRows reports whether a column of the clustered key is assigned.
func movesRows(t *plan.UpdateTarget) bool {
	return !t.Table.System && slices.ContainsFunc(t.Assignments, func(a plan.Assignment) bool {
		return t.Table.Indexes[0].Has(a.Column)
	})
}

// changesRange reports whether a column is assigned of an index in which the conditions pick a range of the table.
func changesRange(t *plan.UpdateTarget, conditions []expr.Expr) bool {
	var limited plan.SlotSet
	for _, condition := range conditions {
		var read []int
		plan.EachRead(condition, func(slot int) { read = append(read, slot) })
		if _, args := plan.CallOf(condition); len(read) == 1 && slices.ContainsFunc(args, plan.IsBareColumn) {
			limited.Add(read[0])
		}
	}
	return slices.ContainsFunc(t.Table.Indexes, func(index *catalog.Index) bool {
		return limited.Has(t.Base+index.Parts[0].Column) &&
			slices.ContainsFunc(t.Assignments, func(a plan.Assignment) bool { return index.Has(a.Column) })
	})
}
