// Package optimize rewrites a bound plan into the cheapest that it finds with the same result.
//
// It pushes conditions and orders down, chooses indexes, and orders joins by estimated cost.
// Each row that a scan would lock adds to its cost, so a statement that locks prefers an index.
// A plan is right for all values of its parameters; assumptions.go says how it stays fast for them.
//
// The package is internal to Percolite and makes no promise to other programs.
package optimize

import (
	"math"
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// An Environment is what the optimizer may ask of the connection.
type Environment interface {
	// Statistics never returns nil.
	Statistics(t *catalog.Table) *TableStatistics
	// Sampled is Statistics for a plan that depends on those of columns. It may take a moment.
	Sampled(t *catalog.Table) *TableStatistics
	// Values returns a new environment with the parameters, in which evaluation leaves no warning.
	Values() *expr.Env
	// Count estimates the keys in a span, up to limit.
	Count(span txn.Span, limit int) (int, error)
	// CanRead is false for an index that is newer than the snapshot.
	CanRead(index *catalog.Index) bool
	// Locking is that of the plan's settings.
	Locking() plan.Locking
	// LeastGathered is the fewest rows of a scan that is run in parallel batches. It too is one of the settings.
	LeastGathered() float64
}

// maxTrials bounds how often subtrees are planned again to compare alternatives,
// which would otherwise take time exponential in their nesting.
const maxTrials = 200

// An optimizer plans from the top down. Each node is handed a demand, and answers
// with a new tree; the bound one is left as it is, so it can be planned again for another demand.
type optimizer struct {
	estimator
	environment    Environment
	scans          []*plan.Scan
	correlated     plan.SlotSet
	trials         int
	compileIndexed func(*plan.TableRef) []expr.Expr
	generated      map[*plan.TableRef][]expr.Expr
	// hasOtherForms is set if larger ranges could favour a plan that no rival stands for: one that leaps or stops early.
	hasOtherForms bool
}

// A demand is what the nodes above ask of a subtree.
type demand struct {
	// conditions must all be applied. Slots that the subtree does not set are constants to it.
	conditions []expr.Expr
	// loops estimates how often the subtree is opened.
	loops float64
	// order would save a sort. If grouping is set, it is enough for equal rows to arrive together.
	order    []builtin.SortKey
	grouping bool
	// wanted, unless zero, estimates how many rows are read before the reader stops.
	wanted float64
	// top is set if no row beyond the end of this Limit is read.
	top *plan.Limit
	// limit is that Limit too, but only if the rows are to reach it in the order demanded, with none dropped.
	limit *plan.Limit
}

// A candidate is one way to run a subtree. Costs are roughly microseconds.
type candidate struct {
	node plan.Node
	// rows and cost are for each opening; setup is paid once.
	rows, cost, setup float64
	// ordered is set if the rows come in the order demanded, and single if there cannot be two.
	ordered, single bool
	// upfront is the cost that comes before the first row. misses is the share of the rest that gives no row.
	upfront, misses float64
}

func (c candidate) total(loops float64) float64 { return c.setup + loops*c.cost }

// Plan rewrites a bound plan, in place, into the one that runs.
func Plan(p *plan.Plan, c Environment) {
	if root := *p.Statement.Source(); root != nil {
		plan.EachNode(root, countRowsAlone)
	}
	bound := findNeeds(p.Statement)
	if len(bound.scans)+len(bound.visited) == 0 && *p.Statement.Source() == nil {
		return
	}
	o := &optimizer{
		estimator: newEstimator(p.Slots, bound.scans, c), environment: c, correlated: bound.correlated,
		compileIndexed: p.IndexedExprs, scans: bound.scans,
	}
	if len(o.scans) > 1 && slices.ContainsFunc(o.scans, o.isProbed) {
		o.study()
	}
	rows, cost := 1.0, 0.0
	if root := p.Statement.Source(); *root != nil {
		best := o.plan(*root, demand{loops: 1})
		*root, rows, cost = best.node, best.rows, best.total(1)
		o.planSubqueriesUnder(best.node, 1)
	}
	plan.EachStatementExpr(p.Statement, func(e expr.Expr) { o.planSubqueriesIn(e, rows) })
	if query, ok := p.Statement.(*plan.Query); ok && slices.ContainsFunc(bound.scans, o.isLarge) {
		o.addGathers(query)
	}
	if root := p.Statement.Source(); *root != nil && bound.initializers != nil {
		*root = o.initializeFirst(*root, bound.initializers)
	}
	planned := findNeeds(p.Statement)
	p.Indexes = planned.secondaryIndexes()
	o.noteAssumptions(p, cost, planned.scans)
}

func (o *optimizer) plan(n plan.Node, d demand) candidate {
	switch n := n.(type) {
	case *plan.Scan, *plan.Filter, *plan.Join:
		return o.planJoins(n, d)
	case *plan.Project:
		return o.planProject(n, d)
	case *plan.Aggregate:
		return o.planAggregate(n, d)
	case *plan.Sort:
		return o.planSort(n, d)
	case *plan.Distinct:
		return o.planDistinct(n, d)
	case *plan.Window:
		return o.planWindow(n, d)
	case *plan.Lock:
		return o.planLock(n, d)
	case *plan.SetOperation:
		return o.planSetOperation(n, d)
	}
	return o.filter(o.planBarrier(n, d.loops), d.conditions)
}

// planBarrier plans a node that no condition or order can pass through.
func (o *optimizer) planBarrier(n plan.Node, loops float64) candidate {
	switch n := n.(type) {
	case *plan.Limit:
		return o.planLimit(n, loops)
	case *plan.Recursion:
		return o.planRecursion(n, loops)
	case *plan.Values:
		rows := float64(len(n.Rows))
		return candidate{node: n, rows: rows, cost: rows * costEvaluate, single: rows <= 1}
	}
	return candidate{node: n, rows: guessedRoundRows, cost: guessedRoundRows * costEvaluate}
}

// filter applies conditions to the rows of c.
func (o *optimizer) filter(c candidate, conditions []expr.Expr) candidate {
	if len(conditions) == 0 {
		return c
	}
	c.cost += c.rows * costEvaluate
	c.rows *= o.selectivity(conditions, plan.YieldedBy(c.node), c.rows)
	c.node = &plan.Filter{Input: c.node, Conditions: conditions, Rows: c.rows}
	return c
}

func (o *optimizer) planProject(n *plan.Project, d demand) candidate {
	defined := plan.NewDefinitions(n.Slots, n.Exprs)
	o.noteAliases(n.Slots, n.Exprs)
	below, above := d, d.conditions
	below.conditions = nil
	if !slices.ContainsFunc(n.Exprs, plan.IsVolatile) {
		below.conditions, above = defined.Push(d.conditions)
	}
	below.order = defined.Order(d.order)
	if len(above) > 0 {
		below.top, below.limit, below.wanted = nil, nil, 0
	}
	c := o.plan(n.Input, below)
	c.node = &plan.Project{Input: c.node, Exprs: n.Exprs, Slots: n.Slots}
	return o.filter(c, above)
}

func (o *optimizer) planSort(n *plan.Sort, d demand) candidate {
	c := o.plan(n.Input, demand{conditions: d.conditions, loops: d.loops, order: n.Keys, wanted: d.wanted, limit: d.top})
	if !c.ordered && !c.single {
		o.hasOtherForms = o.hasOtherForms || d.wanted > 0
		c.node = &plan.Sort{Input: c.node, Keys: n.Keys, Top: d.top}
		c.cost += sortCost(c.rows)
	}
	c.ordered = false
	return c
}

// splitByGroups parts the conditions that keep or drop all of n's rows with equal keys from the rest.
func splitByGroups(conditions, keys []expr.Expr, n plan.Node) (whole, rest []expr.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	var slots plan.SlotSet
	for _, key := range keys {
		if column, ok := key.(*expr.Column); ok {
			slots.Add(column.Slot)
		}
	}
	own := plan.YieldedBy(n)
	for _, condition := range conditions {
		if holdsForWholeGroups(condition, slots, own) {
			whole = append(whole, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	return whole, rest
}

func (o *optimizer) planWindow(n *plan.Window, d demand) candidate {
	below, above := splitByGroups(d.conditions, n.Partition, n)
	c, window := o.plan(n.Input, demand{conditions: below, loops: d.loops}), *n
	window.Input, c.node = c.node, &window
	c.cost += sortCost(c.rows)
	return o.filter(c, above)
}

func (o *optimizer) planDistinct(n *plan.Distinct, d demand) candidate {
	whole, above := splitByGroups(d.conditions, n.Keys, n)
	below := demand{conditions: whole, loops: d.loops, order: d.order, grouping: d.grouping, wanted: d.wanted}
	c := o.preferLoose(n.Input, below, sampling{keys: n.Keys}, o.plan(n.Input, below))
	c.node = &plan.Distinct{Input: c.node, Keys: n.Keys}
	c.cost += c.rows * costHashInsert
	c.rows = o.groups(n.Keys, c.rows)
	return o.filter(c, above)
}

func (o *optimizer) planLimit(n *plan.Limit, loops float64) candidate {
	below, count := demand{loops: loops}, guessCount(n.Count)
	if !n.CountsAll {
		below.top, below.limit, below.wanted = n, n, max(1, count+guessCount(n.Offset))
	}
	c, limit := o.plan(n.Input, below), *n
	c.cost = c.costOfFirst(below.wanted)
	limit.Input, c.node = c.node, &limit
	c.rows = min(c.rows, count)
	return c
}

// guessCount estimates the count or offset of a LIMIT.
func guessCount(e expr.Expr) float64 {
	switch e := e.(type) {
	case nil:
		return 0
	case *expr.Const:
		return float64(e.Value.Uint())
	}
	return guessedLimit
}

func (o *optimizer) planLock(n *plan.Lock, d demand) candidate {
	if slices.ContainsFunc(n.Tables, skips) {
		d.top, d.limit = nil, nil
	}
	c := o.plan(n.Input, d)
	c.node = &plan.Lock{Input: c.node, Tables: n.Tables}
	return c
}

func (o *optimizer) planSetOperation(n *plan.SetOperation, d demand) candidate {
	own := plan.YieldedBy(n)
	pushed := make([][]expr.Expr, len(n.Branches))
	var above []expr.Expr
	for _, condition := range d.conditions {
		if n.Shared != 0 || !holdsForWholeGroups(condition, own, own) || !pushIntoBranches(n, condition, pushed) {
			above = append(above, condition)
		}
	}
	set := *n
	set.Branches = make([]*plan.Branch, len(n.Branches))
	all := candidate{node: &set}
	for i, branch := range n.Branches {
		set.Branches[i] = o.planBranch(branch, demand{conditions: pushed[i], loops: d.loops}, &all)
	}
	return o.filter(all, above)
}

// pushIntoBranches adds a condition to the list of every branch, or of none.
func pushIntoBranches(n *plan.SetOperation, condition expr.Expr, pushed [][]expr.Expr) bool {
	versions := make([]expr.Expr, len(n.Branches))
	for i, branch := range n.Branches {
		versions[i] = plan.NewDefinitions(n.Slots, branch.Outputs).Expand(condition)
		if versions[i] == nil {
			return false
		}
	}
	for i, version := range versions {
		pushed[i] = append(pushed[i], version)
	}
	return true
}

// planBranch plans a branch, and adds its rows and costs to all.
func (o *optimizer) planBranch(b *plan.Branch, d demand, all *candidate) *plan.Branch {
	c := o.plan(b.Root, d)
	all.rows += c.rows
	all.cost += c.cost + c.rows*costHashInsert
	all.setup += c.setup
	return &plan.Branch{Root: c.node, Outputs: b.Outputs}
}

func (o *optimizer) planRecursion(n *plan.Recursion, loops float64) candidate {
	recursion := *n
	all := candidate{node: &recursion}
	recursion.Seed = o.planBranch(n.Seed, demand{loops: loops}, &all)
	recursion.Steps = make([]*plan.Branch, len(n.Steps))
	for i, step := range n.Steps {
		recursion.Steps[i] = o.planBranch(step, demand{loops: loops * guessedRounds}, &all)
	}
	all.rows *= guessedRounds
	all.cost *= guessedRounds
	return all
}

// tryAgain reports whether a subtree may be planned once more.
func (o *optimizer) tryAgain() bool {
	o.trials++
	return o.trials <= maxTrials
}

// Costs, in rough microseconds.
const (
	costSeek       = 2.5  // to position an iterator, or read one key
	costRow        = 0.25 // to step to a row and decode it
	costEntry      = 0.2  // the same for an entry of a secondary index
	costFetch      = 2.0  // to read the row that an entry points to
	costEvaluate   = 0.02
	costHashInsert = 0.15
	costHashProbe  = 0.08
	// costWholeIndex is added to a scan with no bounds. It keeps small tables on
	// their indexes, so that they lock narrowly and the plan survives their growth.
	costWholeIndex = 50
	// A lock costs others too. costLockRow is added for each row that a scan locks, and
	// costLockAll to one without bounds, which keeps out every writer however few its rows.
	costLockRow = 4.0
	costLockAll = 5000
)

// What is assumed where nothing is known.
const (
	guessedLimit     = 10
	guessedRounds    = 10
	guessedRoundRows = 5
)

// hashingCost grows faster than the rows, since a large table misses the processor's cache and may spill.
func hashingCost(rows float64) float64 {
	const cachedRows = 200_000
	return rows * costHashInsert * min(1+rows/cachedRows, 4)
}

func sortCost(rows float64) float64 { return rows * (0.1 + 0.03*math.Log2(rows+2)) }
