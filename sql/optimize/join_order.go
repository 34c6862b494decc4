package optimize

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// A joinOrder is some inputs joined from the left. It is the last step, and a link to the earlier ones.
type joinOrder struct {
	previous *joinOrder
	input    int
	access   candidate
	joined   inputSet
	// rows and cost are for each opening of the whole join; setup is paid once.
	rows, cost, setup float64
	single            bool
}

const (
	// Joins of up to exhaustiveInputs inputs keep the best order of every subset, and so find the best order.
	exhaustiveInputs = 9
	// Larger ones keep only the most promising subsets of each size: searchEffort over the square of their inputs.
	searchEffort = 4000
	// worthDriving is the cost above which a join is tried again with its IN and EXISTS subqueries first.
	worthDriving = 200
	// maxRows keeps the estimates of huge cross joins finite.
	maxRows = 1e30
)

// planJoins plans a Scan, or a tree of joins and filters.
func (o *optimizer) planJoins(n plan.Node, d demand) candidate {
	if scan, ok := n.(*plan.Scan); ok && len(d.conditions) == 0 {
		return o.planScan(scan, d)
	}
	g := o.newJoinGraph(n, d, false)
	best := g.plan()
	if g.canDrive && best.total(1) > worthDriving && o.tryAgain() {
		// It must win clearly, since it also changes the order of the rows.
		if driven := o.newJoinGraph(n, d, true).plan(); 2*d.expense(driven) < d.expense(best) {
			return driven
		}
	}
	return best
}

// expense is what a candidate costs whoever made the demand, who may stop early or have to sort.
func (d demand) expense(c candidate) float64 { return c.setup + d.loops*d.costOfOpening(c) }

func (d demand) costOfOpening(c candidate) float64 {
	switch {
	case d.order != nil && !c.ordered && d.grouping:
		return c.cost + c.rows*costHashProbe
	case d.order != nil && !c.ordered:
		return c.cost + sortCost(c.rows)
	}
	return c.costOfFirst(d.wanted)
}

func (g *joinGraph) plan() candidate {
	var best candidate
	if len(g.inputs) == 1 {
		best = g.planOnlyInput()
	} else {
		best = g.planForLimit(g.search(nil))
		for i := range g.inputs {
			if c, ok := g.planOrderedBy(i); ok && g.demand.expense(c) <= g.demand.expense(best) {
				best = c
			}
		}
	}
	for _, merged := range slices.Backward(g.merged) {
		best.node = &plan.Project{Input: best.node, Exprs: merged.Exprs, Slots: merged.Slots}
	}
	best = g.o.filter(best, g.late)
	if len(g.gates) > 0 {
		best.node = &plan.Gate{Input: best.node, Conditions: g.gates}
	}
	return best
}

func (g *joinGraph) planOnlyInput() candidate {
	in, d := g.inputs[0], g.demand
	d.conditions, d.top = g.conditionsOn(0, 0), nil
	if g.late != nil {
		d.limit = nil
	}
	if d.loops <= 1 {
		return g.o.planDirect(in, d)
	}
	best := g.o.bestLookup(in, d.conditions, d.loops)
	if _, isTable := in.node.(*plan.Scan); isTable && d.order != nil {
		if ordered := g.o.planDirect(in, d); d.expense(ordered) <= d.expense(best) {
			return ordered
		}
	}
	return best
}

// planOrderedBy plans the join so that an index of input i, which then comes first, gives the order demanded.
func (g *joinGraph) planOrderedBy(i int) (c candidate, ok bool) {
	in, d := g.inputs[i], g.demand
	scan, isTable := in.node.(*plan.Scan)
	if !isTable || d.order == nil || !in.canFollow(0) || !plan.ReadsAny(d.order[0].Expr, in.slots) {
		return c, false
	}
	for _, key := range d.order {
		if g.inputsRead(key.Expr)&^(1<<i) != 0 {
			return c, false
		}
	}
	d.conditions, d.limit = g.conditionsOn(i, 0), nil
	first := g.o.planScan(scan, d)
	if !first.ordered {
		return c, false
	}
	c = g.planFrom(startOrder(i, first))
	c.ordered = true
	return c, true
}

func (in *joinInput) canFollow(joined inputSet) bool {
	return in.after&^joined == 0 && (joined != 0 || in.kind == plan.InnerJoin)
}

func startOrder(input int, c candidate) *joinOrder {
	return &joinOrder{
		input: input, access: c, joined: 1 << input, rows: max(c.rows, 1), cost: c.cost, setup: c.setup, single: c.single,
	}
}

// search finds a cheap order that begins with start, or with anything if that is nil.
func (g *joinGraph) search(start *joinOrder) *joinOrder {
	n := len(g.inputs)
	level := []*joinOrder{start}
	if start == nil {
		level = level[:0]
		for i, in := range g.inputs {
			if in.canFollow(0) {
				level = append(level, startOrder(i, g.lookupOf(i, 0).best(g.demand.loops)))
			}
		}
	}
	for range g.inputsLeft(level[0]) {
		if width := max(1, searchEffort/(n*n)); n > exhaustiveInputs && len(level) > width {
			// Every row will be joined with something more, so rows count as cost.
			promise := func(j *joinOrder) float64 { return g.total(j) + g.demand.loops*j.rows*costSeek*float64(n) }
			slices.SortStableFunc(level, func(a, b *joinOrder) int { return cmp.Compare(promise(a), promise(b)) })
			level = level[:width]
		}
		level = g.extendAll(level)
	}
	return level[0]
}

func (g *joinGraph) total(j *joinOrder) float64 { return j.setup + g.demand.loops*j.cost }

// extendAll adds one input to each order in every way, and keeps the best order of each set.
func (g *joinGraph) extendAll(level []*joinOrder) (next []*joinOrder) {
	// An order must be clearly cheaper to displace one that is nearer to the order written.
	const margin = 0.98
	positions := make(map[inputSet]int, len(level))
	for _, order := range level {
		for i, in := range g.inputs {
			if order.joined&(1<<i) != 0 || !in.canFollow(order.joined) {
				continue
			}
			extended := g.extend(order, i)
			if at, seen := positions[extended.joined]; !seen {
				positions[extended.joined] = len(next)
				next = append(next, new(extended))
			} else if g.total(&extended) < margin*g.total(next[at]) {
				*next[at] = extended
			}
		}
	}
	return next
}

func (g *joinGraph) extend(left *joinOrder, i int) joinOrder {
	loops := g.demand.loops * left.rows
	if !left.single {
		loops = max(loops, 2*g.demand.loops)
	}
	in, access := g.inputs[i], g.lookupOf(i, left.joined).best(loops)
	matches := access.rows
	switch in.kind {
	case plan.LeftJoin:
		matches = max(matches, 1)
	case plan.SemiJoin:
		matches = min(matches, 1)
	case plan.AntiJoin:
		matches = max(1-matches, 0.3)
	}
	return joinOrder{
		previous: left, input: i, access: access, joined: left.joined | 1<<i,
		rows:   min(max(left.rows*matches, 1), maxRows),
		cost:   left.cost + left.rows*(access.cost+costEvaluate),
		setup:  left.setup + access.setup,
		single: left.single && (access.single || in.kind == plan.SemiJoin || in.kind == plan.AntiJoin),
	}
}

// lookupOf returns the ways to read input i after those joined.
func (g *joinGraph) lookupOf(i int, joined inputSet) *lookup {
	in := g.inputs[i]
	joined &= in.neighbours
	for j := range in.lookups {
		if in.lookups[j].joined == joined {
			return &in.lookups[j]
		}
	}
	conditions := in.on
	if in.kind == plan.InnerJoin {
		conditions = g.conditionsOn(i, joined)
	}
	in.lookups = append(in.lookups, g.o.newLookup(in, conditions, g.guessLoops(in)))
	last := &in.lookups[len(in.lookups)-1]
	last.joined = joined
	return last
}

// guessLoops estimates, before the order is known, how often an input that does not come first is opened.
func (g *joinGraph) guessLoops(of *joinInput) float64 {
	rows := 2.0
	if _, isTable := of.node.(*plan.Scan); isTable {
		return rows // the plan of a table does not depend on it
	}
	for i, in := range g.inputs {
		if scan, ok := in.node.(*plan.Scan); ok && in.kind == plan.InnerJoin {
			all := g.o.rowsOf(scan)
			rows = max(rows, all*g.o.selectivity(g.conditionsOn(i, 0), in.slots, all))
		}
	}
	return g.demand.loops * rows
}

// assemble makes the nodes of an order.
func (g *joinGraph) assemble(order *joinOrder) candidate {
	c := candidate{node: order.access.node, rows: order.rows, cost: order.cost, setup: order.setup, single: order.single}
	if order.previous == nil {
		return c
	}
	kind := g.inputs[order.input].kind
	c.node = &plan.Join{
		Kind: kind, Left: g.assemble(order.previous).node, Right: c.node, JoinMethod: plan.JoinMethod{Rows: order.rows},
	}
	var afterPadding []expr.Expr
	if kind != plan.InnerJoin {
		afterPadding = g.conditionsOn(order.input, order.previous.joined)
	}
	return g.o.filter(c, afterPadding)
}
