package optimize

import (
	"math/bits"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// An inputSet has a bit for each input of a joinGraph.
type inputSet uint64

const maxJoinInputs = 64

// A joinGraph is a tree of joins and filters taken apart, so that its inputs can be joined in any order.
type joinGraph struct {
	o      *optimizer
	demand demand
	inputs []*joinInput
	// pending are the conditions while the tree is taken apart; then they are sorted into the next three.
	pending []expr.Expr
	edges   []joinEdge
	// gates read no input. late ones are costly or volatile, and wait until all is joined.
	gates, late []expr.Expr
	// merged are the projections of derived tables, outermost first, which follow the joins.
	merged []*plan.Project
	// optional are the right sides of left joins whose left sides are being taken apart.
	optional []*joinInput
	room     int
	// canDrive is set if some subquery could come first.
	canDrive bool
}

// A joinEdge is a condition, with the inputs that it reads.
type joinEdge struct {
	condition expr.Expr
	reads     inputSet
}

// A joinInput is a table, or a subtree that is planned on its own.
type joinInput struct {
	node  plan.Node
	slots plan.SlotSet
	plan.Dependence
	// kind says how it joins. Any but an InnerJoin has its own conditions, on.
	kind plan.JoinKind
	on   []expr.Expr
	// after must be joined first. neighbours are all that its conditions read.
	after, neighbours inputSet
	// lateral is set if it reads other inputs.
	lateral bool
	// alone is its plan under the conditions that read nothing else. Even if its rows
	// are kept, that runs as often as the values that it takes from outside change.
	runs    float64
	alone   *candidate
	lookups []lookup
}

// newJoinInput makes an input of a join that is opened loops times.
func newJoinInput(n plan.Node, loops float64) *joinInput {
	in := &joinInput{node: n, slots: plan.YieldedBy(n), runs: 1}
	if _, isTable := n.(*plan.Scan); !isTable {
		in.Dependence = plan.DependenceOf(n)
	}
	if len(in.Outer) > 0 {
		in.runs = loops
	}
	return in
}

// newJoinGraph takes n apart. If drive is set, the subqueries that can come first become inputs that may.
func (o *optimizer) newJoinGraph(n plan.Node, d demand, drive bool) *joinGraph {
	g := &joinGraph{o: o, demand: d, pending: slices.Clone(d.conditions), room: maxJoinInputs - 1}
	if filter, ok := n.(*plan.Filter); ok {
		g.addConditions(filter.Conditions)
		n = filter.Input
	}
	g.flatten(n, false)
	g.sortConditions(drive)
	if len(g.inputs) > 1 {
		g.addImplied()
		g.addTransitive()
		g.link()
	}
	return g
}

func (g *joinGraph) addConditions(conditions []expr.Expr) {
	for _, condition := range conditions {
		g.pending = plan.ConjunctsOf(g.pending, condition)
	}
}

// flatten adds the inputs of n. computed is set beneath a merged projection that computes something.
func (g *joinGraph) flatten(n plan.Node, computed bool) {
	switch n := n.(type) {
	case *plan.Filter:
		if !slices.ContainsFunc(n.Conditions, plan.IsVolatile) {
			g.addConditions(n.Conditions)
			g.flatten(n.Input, computed)
			return
		}
	case *plan.Project:
		computes := !expr.All(n.Exprs, plan.IsBareColumn)
		if (!computed || !computes) && g.canMerge(n) {
			g.merge(n)
			g.flatten(n.Input, computed || computes)
			return
		}
	case *plan.Join:
		if g.room > 0 {
			g.room--
			g.flattenJoin(n, computed)
			return
		}
	}
	g.inputs = append(g.inputs, newJoinInput(n, g.demand.loops))
}

func (g *joinGraph) flattenJoin(n *plan.Join, computed bool) {
	first := len(g.inputs)
	if n.Kind != plan.InnerJoin && !g.rejectsPadding(n) {
		right := newJoinInput(n.Right, g.demand.loops)
		right.kind = n.Kind
		for _, condition := range n.On {
			right.on = plan.ConjunctsOf(right.on, condition)
		}
		g.optional = append(g.optional, right)
		g.flatten(n.Left, computed)
		g.optional = g.optional[:len(g.optional)-1]
		g.inputs = append(g.inputs, right)
		return
	}
	g.addConditions(n.On)
	g.flatten(n.Left, computed)
	middle := len(g.inputs)
	g.flatten(n.Right, computed)
	if n.Straight {
		for _, in := range g.inputs[middle:] {
			in.after |= 1<<middle - 1<<first
		}
	}
}

// rejectsPadding reports whether the conditions above a left join drop all the rows that it would make up.
func (g *joinGraph) rejectsPadding(n *plan.Join) bool {
	slots := plan.YieldedBy(n.Right)
	return n.Kind == plan.LeftJoin &&
		slices.ContainsFunc(g.pending, func(condition expr.Expr) bool { return plan.RejectsNulls(condition, slots) })
}

// canMerge reports whether a derived table is a plain join whose columns can be computed later.
func (g *joinGraph) canMerge(n *plan.Project) bool {
	switch n.Input.(type) {
	case *plan.Scan, *plan.Filter, *plan.Join, *plan.Project:
	default:
		return false
	}
	var own plan.SlotSet
	own.Add(n.Slots...)
	return !own.Overlaps(g.o.correlated) &&
		expr.All(n.Exprs, func(e expr.Expr) bool { return plan.IsCopyable(e) && !plan.ReadsAny(e, own) })
}

func (g *joinGraph) merge(n *plan.Project) {
	defined := plan.NewDefinitions(n.Slots, n.Exprs)
	restate := func(conditions []expr.Expr) {
		for i, condition := range conditions {
			conditions[i] = defined.Substitute(condition)
		}
	}
	restate(g.pending)
	for _, in := range g.optional {
		restate(in.on)
	}
	g.demand.order = defined.Order(g.demand.order)
	g.o.noteAliases(n.Slots, n.Exprs)
	g.merged = append(g.merged, n)
}

func (g *joinGraph) owner(slot int) inputSet {
	for i, in := range g.inputs {
		if in.slots.Has(slot) {
			return 1 << i
		}
	}
	return 0
}

func (g *joinGraph) inputsRead(e expr.Expr) (set inputSet) {
	plan.EachRead(e, func(slot int) { set |= g.owner(slot) })
	return set
}

func (g *joinGraph) sortConditions(drive bool) {
	for _, condition := range g.pending {
		reads := g.inputsRead(condition)
		switch {
		case plan.IsVolatile(condition):
			g.late = append(g.late, condition)
		case reads == 0:
			g.gates = append(g.gates, condition)
		case g.addSemiJoin(condition, drive):
		case bits.OnesCount64(uint64(reads)) == 1 && g.hasCorrelatedSubquery(condition):
			g.late = append(g.late, condition)
		default:
			g.edges = append(g.edges, joinEdge{condition, reads})
		}
	}
}

func (g *joinGraph) hasCorrelatedSubquery(condition expr.Expr) (found bool) {
	plan.EachSubquery(condition, func(s *plan.Subquery) { found = found || g.inputsRead(s) != 0 })
	return found
}

// addSemiJoin makes an input of a condition that is an EXISTS or an IN.
func (g *joinGraph) addSemiJoin(condition expr.Expr, drive bool) bool {
	s, kind, ok := asSemiJoin(condition)
	if !ok || len(g.inputs) == maxJoinInputs {
		return false
	}
	if values, equalities := driverOf(s); values != nil && kind == plan.SemiJoin {
		g.canDrive = true
		if drive {
			// Each row matches at most one distinct value, so the join may as well be an inner one.
			g.inputs = append(g.inputs, newJoinInput(values, g.demand.loops))
			for _, test := range equalities {
				g.edges = append(g.edges, joinEdge{test, g.inputsRead(test)})
			}
			return true
		}
	}
	in := newJoinInput(s.Root, g.demand.loops)
	if filter, ok := s.Root.(*plan.Filter); ok && len(in.Outer) > 0 && readsOneTable(filter) {
		// As a plain table, it is hashed or looked up once it is known how many rows come before it.
		in = newJoinInput(filter.Input, g.demand.loops)
		for _, condition := range filter.Conditions {
			in.on = plan.ConjunctsOf(in.on, condition)
		}
	}
	in.kind = kind
	if s.Kind == plan.Any {
		in.on = plan.ConjunctsOf(in.on, s.Result)
	}
	g.inputs = append(g.inputs, in)
	return true
}

// link works out which inputs each one needs, and which can change how it is best read.
func (g *joinGraph) link() {
	for i, in := range g.inputs {
		for _, slot := range in.Outer {
			in.after |= g.owner(slot)
			in.lateral = in.lateral || g.owner(slot) != 0
		}
		for _, condition := range in.on {
			in.after |= g.inputsRead(condition) &^ (1 << i)
		}
		for _, edge := range g.edges {
			if edge.reads&(1<<i) != 0 && in.kind == plan.InnerJoin {
				in.neighbours |= edge.reads
			}
		}
	}
}

// conditionsOn lists the edges that can be checked once input i follows those joined, and no sooner.
func (g *joinGraph) conditionsOn(i int, joined inputSet) (conditions []expr.Expr) {
	for _, edge := range g.edges {
		if edge.reads&(1<<i) != 0 && edge.reads&^joined == 1<<i {
			conditions = append(conditions, edge.condition)
		}
	}
	return conditions
}
