package optimize

import (
	"math/bits"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// maxInferred bounds the conditions that are added to a join, and the edges searched for them.
const maxInferred = 256

// addImplied gives each input what an OR over several inputs implies for it alone.
func (g *joinGraph) addImplied() {
	for _, edge := range g.edges[:min(len(g.edges), maxInferred)] {
		if name, _ := plan.CallOf(edge.condition); name != expr.OpOr || bits.OnesCount64(uint64(edge.reads)) < 2 {
			continue
		}
		for i, in := range g.inputs {
			if edge.reads&(1<<i) == 0 || in.kind != plan.InnerJoin {
				continue
			}
			if implied := impliedOn(edge.condition, in.slots); implied != nil {
				g.edges = append(g.edges, joinEdge{implied, 1 << i})
			}
		}
	}
}

// addTransitive adds, for each a = b, what the comparisons of a with other things say of b.
func (g *joinGraph) addTransitive() {
	if len(g.edges) > maxInferred {
		return
	}
	limit := len(g.edges) + min(maxInferred, 4*len(g.edges))
	for i := 0; i < len(g.edges); i++ {
		a, b, ok := asInterchangeable(g.edges[i].condition)
		for j := 0; ok && j < len(g.edges) && len(g.edges) < limit; j++ {
			if j != i {
				g.carryOver(g.edges[j].condition, a, b)
				g.carryOver(g.edges[j].condition, b, a)
			}
		}
	}
}

// asInterchangeable sees in a condition an equality of two columns that compare alike with everything.
func asInterchangeable(condition expr.Expr) (a, b *expr.Column, ok bool) {
	name, args := plan.CallOf(condition)
	if name != expr.OpEQ || !expr.All(args, plan.IsBareColumn) {
		return nil, nil, false
	}
	a, b = args[0].(*expr.Column), args[1].(*expr.Column)
	s, t := a.Typ, b.Typ
	alike := s.IsInteger() || s.IsString() && s.Collation == t.Collation || s.IsTemporal() && s.Code == t.Code
	return a, b, alike && s.Kind() == t.Kind() && s.IsInteger() == t.IsInteger() && a.Slot != b.Slot
}

// carryOver adds a condition on the column from as one on the column to, if that could help to find its rows.
func (g *joinGraph) carryOver(condition expr.Expr, from, to *expr.Column) {
	name, args := plan.CallOf(condition)
	at := slices.IndexFunc(args, func(arg expr.Expr) bool { return expr.Equal(arg, from) })
	if at < 0 || !isComparison(name) && (at > 0 || name != expr.OpIn && name != expr.OpBetween) {
		return
	}
	target := g.owner(to.Slot)
	_, _, links := asInterchangeable(condition)
	for i, arg := range args {
		if reads := g.inputsRead(arg); i != at && (reads&target != 0 || reads != 0 && !links || plan.HasSubquery(arg)) {
			return
		}
	}
	args = slices.Clone(args)
	args[at] = to
	carried := condition.WithChildren(args)
	if target != 0 && !slices.ContainsFunc(g.edges, func(e joinEdge) bool { return isSameTest(e.condition, carried) }) {
		g.edges = append(g.edges, joinEdge{carried, g.inputsRead(carried)})
	}
}

// isSameTest is expr.Equal, except that an equality may have its sides swapped.
func isSameTest(a, b expr.Expr) bool {
	nameA, argsA := plan.CallOf(a)
	nameB, argsB := plan.CallOf(b)
	if nameA == expr.OpEQ && nameB == expr.OpEQ && expr.Equal(argsA[0], argsB[1]) && expr.Equal(argsA[1], argsB[0]) {
		return true
	}
	return expr.Equal(a, b)
}
