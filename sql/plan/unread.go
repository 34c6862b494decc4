package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/table"
)

// FindUnread sets Unread and Lent for the tables that a statement changes.
// named are the slots that its expressions read.
func FindUnread(s Statement, named SlotSet) {
	switch s := s.(type) {
	case *Update:
		for _, t := range s.Targets {
			t.findUnread(named, t.Assignments, isOneScan(s.Root))
		}
	case *Delete:
		for _, t := range s.Targets {
			t.findUnread(named, nil, isOneScan(s.Root))
		}
	case *Insert:
		if !s.Replace { // which counts rows by comparing them whole
			s.findUnread(named, s.OnDuplicate, false)
		}
	}
}

// isOneScan reports whether n passes on each row of a plain scan before it reads the next.
func isOneScan(n Node) bool {
	switch n := n.(type) {
	case *Filter:
		return isOneScan(n.Input)
	case *Scan:
		return n.Union == nil && n.Search == nil && n.Table.FragmentCount() == 1
	}
	return false
}

func (t *Target) findUnread(named SlotSet, assignments []Assignment, lends bool) {
	t.Unread, t.Lent = nil, nil
	if len(t.Table.Triggers) > 0 {
		return
	}
	for position, column := range t.Table.Columns {
		assigned := slices.ContainsFunc(assignments, func(a Assignment) bool { return a.Column == position })
		if column.Generated != "" || assigned || named.Has(t.Base+position) || t.Table.IsIndexed(position) ||
			t.Rules.read(position) {
			continue
		}
		if table.MayLieApart(column) {
			t.Unread = append(t.Unread, position)
		}
		if lends {
			t.Lent = append(t.Lent, position)
		}
	}
}

// read reports whether any of the rules reads a column.
func (r *Rules) read(position int) bool {
	var column SlotSet
	column.Add(position)
	reads := func(e expr.Expr) bool { return e != nil && ReadsAny(e, column) }
	return slices.ContainsFunc(r.Defaults, reads) || slices.ContainsFunc(r.Generated, reads) ||
		slices.ContainsFunc(r.Checks, func(check CheckRule) bool { return reads(check.Condition) })
}
