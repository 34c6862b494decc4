package plan

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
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
func bufferTargets(u *Update) {
	slices.SortFunc(u.Targets, func(a, b *UpdateTarget) int { return cmp.Compare(a.Base, b.Base) })
	var conditions []expr.Expr
	mentions := map[*catalog.Table]int{}
	eachNode(u.Root, func(n Node) {
		switch n := n.(type) {
		case *Scan:
			mentions[n.Table]++
		case *Filter, *Join:
			EachExpr(n, func(e expr.Expr) { conditions = conjunctsOf(conditions, e) })
		}
	})
	first := slices.MinFunc(leadingTables(u.Root), func(a, b Node) int {
		return cmp.Compare(reachOf(a, conditions), reachOf(b, conditions))
	})
	scan, _ := first.(*Scan)
	for _, t := range u.Targets {
		t.Buffered = scan == nil || scan.TableRef != t.TableRef || mentions[t.Table] > 1 ||
			(t.movesRows() || t.changesRange(conditions)) && reachOf(scan, conditions) != byConstantKey
	}
}

// leadingTables lists the tables, stored or derived, that a join may begin with.
func leadingTables(n Node) []Node {
	switch n := n.(type) {
	case *Join:
		if n.Kind != InnerJoin || n.Straight || n.Lateral {
			return leadingTables(n.Left)
		}
		return append(leadingTables(n.Left), leadingTables(n.Right)...)
	case *Filter, *Project, *Lock, *Sort:
		return leadingTables(*n.Inputs()[0])
	}
	return []Node{n}
}

func reachOf(n Node, conditions []expr.Expr) reach {
	switch n := n.(type) {
	case *Scan:
		return reachOfTable(n, conditions)
	case *Values:
		if len(n.Rows) == 1 {
			return byConstantKey
		}
	}
	return byScan
}

func reachOfTable(n *Scan, conditions []expr.Expr) reach {
	var constant, joined slotSet
	own := yieldedBy(n)
	for _, condition := range conditions {
		name, args := callOf(condition)
		if name != expr.OpEQ {
			continue
		}
		for i, arg := range args {
			column, isColumn := arg.(*expr.Column)
			inside, outside := slotsRead(args[1-i], own)
			switch {
			case !isColumn || inside:
			case outside:
				joined.add(column.Slot)
			default:
				constant.add(column.Slot)
			}
		}
	}
	beginsIndex := func(slots slotSet, wholeKey bool) bool {
		missing := func(part catalog.IndexPart) bool { return !slots.has(n.Base + part.Column) }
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
func (t *UpdateTarget) movesRows() bool {
	return !t.Table.System && slices.ContainsFunc(t.Assignments, func(a Assignment) bool {
		return t.Table.Indexes[0].Has(a.Column)
	})
}

// changesRange reports whether a column is assigned of an index in which the conditions pick a range of the table.
func (t *UpdateTarget) changesRange(conditions []expr.Expr) bool {
	var limited slotSet
	for _, condition := range conditions {
		var read []int
		eachRead(condition, func(slot int) { read = append(read, slot) })
		if _, args := callOf(condition); len(read) == 1 && slices.ContainsFunc(args, isBareColumn) {
			limited.add(read[0])
		}
	}
	return slices.ContainsFunc(t.Table.Indexes, func(index *catalog.Index) bool {
		return limited.has(t.Base+index.Parts[0].Column) &&
			slices.ContainsFunc(t.Assignments, func(a Assignment) bool { return index.Has(a.Column) })
	})
}
