package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// columnLookupOf returns nil unless a join finds its rows by equalities alone, on integers and dates.
func (o *optimizer) columnLookupOf(n *plan.Join) *plan.ColumnLookup {
	filter, ok := n.Right.(*plan.Filter)
	if !ok {
		return nil
	}
	scan, ok := filter.Input.(*plan.Scan)
	if !ok || scan.Keys == nil || !readsForwards(scan) || !scan.IsCovering() ||
		len(scan.Keys.Parts) > len(scan.Index.Parts) {
		return nil
	}
	l := &plan.ColumnLookup{Join: n, Scan: scan, Conditions: slices.Clone(filter.Conditions), Entries: o.rowsOf(scan)}
	own := plan.YieldedBy(scan)
	for _, part := range scan.Keys.Parts {
		at := slices.IndexFunc(l.Conditions, func(e expr.Expr) bool { return probeOf(e, scan.Base+part.Column, own) != nil })
		if at < 0 || part.Descending {
			return nil
		}
		l.Probes = append(l.Probes, probeOf(l.Conditions[at], scan.Base+part.Column, own))
		l.Conditions = slices.Delete(l.Conditions, at, at+1)
	}
	l.Bounds = o.boundsOf(scan)
	return l
}

// probeOf returns the column or constant of the same class that a condition equates a slot with, or nil.
func probeOf(condition expr.Expr, slot int, own plan.SlotSet) expr.Expr {
	inner, outer, ok := asJoinEquality(condition, own)
	if column, isColumn := inner.(*expr.Column); !ok || !isColumn || column.Slot != slot {
		return nil
	}
	s, t := inner.Type(), outer.Type()
	isDate := s.Code == value.TypeDate || s.Code == value.TypeDateTime
	alike := s.IsInteger() && t.IsInteger() || isDate && s.Code == t.Code
	if !alike || !plan.IsBareColumn(outer) && !expr.IsInvariant(outer) {
		return nil
	}
	return outer
}

// liftConditions moves above an inner hash join the conditions that would keep it from running in parts.
// It reports whether the rows of the tree come from a scan that is worth it.
func (o *optimizer) liftConditions(place *plan.Node) bool {
	switch n := (*place).(type) {
	case *plan.Scan:
		return o.isWorthGathering(n)
	case *plan.Filter, *plan.Project, *plan.Partitioned:
		return o.liftConditions(n.Inputs()[0])
	case *plan.Join:
		if !o.liftConditions(&n.Left) {
			return false
		}
		if filter, ok := n.Right.(*plan.Filter); ok && n.Kind == plan.InnerJoin {
			liftFrom(place, n, filter)
		}
		return true
	}
	return false
}

func liftFrom(place *plan.Node, n *plan.Join, filter *plan.Filter) {
	if _, isHashed := filter.Input.(*plan.Materialize); !isHashed || expr.All(filter.Conditions, plan.IsImmutable) {
		return
	}
	join := *n
	join.Right = filter.Input
	*place = &plan.Filter{Input: &join, Conditions: filter.Conditions, Rows: n.Rows}
}
