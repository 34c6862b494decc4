package bind

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A cte is a common table expression. Its query is bound anew at each mention.
type cte struct {
	node *ast.CommonTableExpression
	with *ast.WithClause
	// next is the one declared before it, in the same clause or an enclosing one.
	next *cte
	// outer is the place of the query that declares it.
	outer *scope
	// running is set while the query of one declared RECURSIVE is being bound.
	running *recursiveUnion
	// varies says, once examined is set, that the query would give other rows each time.
	examined, varies bool
	// shared is the [plan.SetOperation.Shared] of its mentions, once one has needed it.
	shared int
}

// A recursiveUnion is the state of binding a query that may mention itself.
type recursiveUnion struct {
	// isUnion is false if the query is a single block.
	isUnion bool
	// seeds are the operands before the first that mentions the table.
	seeds []setOperand
	// node, seed and types are set at that first mention.
	node  *plan.Recursion
	seed  *query
	types []*value.Type
	// nesting is that of the operands' blocks, and mentioned is set once the current one has read the table.
	nesting   int
	mentioned bool
}

// declare brings the tables of a WITH clause, which may be nil, into sight.
func (b *binder) declare(with *ast.WithClause, outer *scope) {
	// The parser hangs the clause of a parenthesized query on both the query and the parentheses.
	if with == nil || b.ctes != nil && b.ctes.with == with {
		return
	}
	declared := map[string]bool{}
	for _, node := range with.CTEs {
		if declared[node.Name.O] {
			throw(sqlerr.NotUniqueTable.New(node.Name.O))
		}
		declared[node.Name.O] = true
		b.ctes = &cte{node: node, with: with, next: b.ctes, outer: outer}
	}
	b.spend(len(with.CTEs))
}

// find returns the innermost of c and those before it that a name means, or nil.
func (c *cte) find(name *ast.TableName) *cte {
	if name.Schema.O != "" {
		return nil
	}
	for c != nil && c.node.Name.O != name.Name.O {
		c = c.next
	}
	return c
}

func (b *binder) commonTable(def *cte, src *source) *relation {
	if def.running != nil {
		return b.previousRound(def, src)
	}
	var q *query
	within, p, streamed := b.naming, placement{outer: def.outer, derived: true}, len(b.streamed)
	if def.with.IsRecursive {
		within.ctes = def
		b.expand(within, func() { q = b.recursiveQuery(def, p) })
	} else {
		within.ctes, within.nesting = def.next, 1
		b.expand(within, func() { q = b.query(def.node.Query, p) })
	}
	b.streamed = b.streamed[:streamed]
	if !def.examined {
		def.examined, def.varies = true, q.mayVary() && q.isSelfContained()
	}
	if def.varies {
		q = b.computedOnce(&def.shared, q)
	}
	return b.tableOf(q, src, columnNames(q, def.node.ColNameList))
}

// mayVary reports whether two runs of q could give other rows. A LIMIT may keep other rows under another plan.
func (q *query) mayVary() bool {
	limited := false
	plan.EachNode(q.root, func(n plan.Node) {
		if _, ok := n.(*plan.Limit); ok {
			limited = true
		}
	})
	return limited || q.isVolatile()
}

func (q *query) isVolatile() bool {
	return plan.DependenceOf(q.root, q.outputs()...).Volatility == expr.Volatile
}

// isSelfContained reports whether q reads nothing from the queries around it.
func (q *query) isSelfContained() bool {
	d := plan.DependenceOf(q.root, q.outputs()...)
	return len(d.Outer) == 0 && !d.Recursive
}

// computedOnce has all of q's rows computed when the first is read. Queries with the same *shared, which starts as
// zero, read the same rows.
func (b *binder) computedOnce(shared *int, q *query) *query {
	if q.block != nil && q.block.merges {
		q.root = withLock(q.root, q.block.from.scans)
	}
	branch, types := &plan.Branch{Root: q.root, Outputs: q.outputs()}, make([]*value.Type, len(q.items))
	for i, e := range branch.Outputs {
		branch.Outputs[i] = materialized(e)
		types[i] = branch.Outputs[i].Type()
	}
	node := &plan.SetOperation{
		Kind: plan.Union, All: true, Branches: []*plan.Branch{branch}, Slots: b.newSlotList(len(types)),
	}
	if *shared == 0 {
		*shared = node.Slots[0] + 1
	}
	node.Shared, node.Initializes = *shared, q.block != nil && q.block.buffered && q.block.node.From == nil
	once := queryOver(node, node.Slots, types, func(i int) string { return q.items[i].name })
	for i := range once.items {
		once.items[i].field = q.items[i].field
	}
	once.shared = true
	return once
}

func (b *binder) recursiveQuery(def *cte, p placement) *query {
	set, isUnion := def.node.Query.Query.(*ast.SetOprStmt)
	r := &recursiveUnion{isUnion: isUnion, nesting: b.nesting + 1}
	def.running = r
	defer func() { def.running = nil }()
	if !isUnion {
		return b.query(def.node.Query, p)
	}
	b.declare(set.With, p.outer)
	for _, node := range set.SelectList.Selects {
		r.mentioned = false
		switch operand := b.setOperand(node, placement{outer: p.outer, unordered: true}); {
		case r.mentioned:
			r.addStep(operand, def.node.Name.O)
		case r.node != nil:
			throw(errRecursionNeedsSeed.New(def.node.Name.O))
		default:
			r.seeds = append(r.seeds, operand)
		}
	}
	if r.node == nil {
		return b.finish(b.combine(r.seeds), set.OrderBy, set.Limit, p)
	}
	if set.OrderBy != nil {
		throw(sqlerr.Unsupported("ORDER BY over UNION in recursive Common Table Expression"))
	}
	return b.finish(r.queryOver(r.node, r.node.Slots), nil, set.Limit, p)
}

func (r *recursiveUnion) queryOver(root plan.Node, slots []int) *query {
	return queryOver(root, slots, r.types, func(i int) string { return r.seed.items[i].name })
}

// previousRound binds the mention of a table within its own query.
func (b *binder) previousRound(def *cte, src *source) *relation {
	r, name := def.running, def.node.Name.O
	switch {
	case !r.isUnion:
		throw(errRecursionNeedsUnion.New(name))
	case len(r.seeds) == 0:
		throw(errRecursionNeedsSeed.New(name))
	case r.mentioned || b.nesting != r.nesting:
		throw(errRecursionNotOnce.New(name))
	}
	if r.node == nil {
		// The seed alone decides the types of the columns.
		r.seed = b.combine(r.seeds)
		r.node = &plan.Recursion{Seed: &plan.Branch{Root: r.seed.root}, Slots: b.newSlotList(len(r.seed.items))}
		for _, e := range r.seed.outputs() {
			r.node.Seed.Outputs = append(r.node.Seed.Outputs, materialized(e))
			r.types = append(r.types, materializedType(e.Type()).WithNotNull(false))
		}
	}
	r.mentioned, src.recursive = true, true
	round := &plan.PreviousRound{Of: r.node.Slots[0], Slots: b.newSlotList(len(r.types))}
	q := r.queryOver(round, round.Slots)
	src.fields = make([]field, len(r.types))
	for i, name := range columnNames(q, def.node.ColNameList) {
		src.fields[i] = field{name: name, slot: round.Slots[i], typ: r.types[i], source: src}
	}
	return relationOf(round, src)
}

func (r *recursiveUnion) addStep(step setOperand, name string) {
	blk := step.block
	switch {
	case step.kind != plan.Union:
		throw(errRecursionNeedsUnion.New(name))
	case blk == nil || blk.node.Distinct || blk.node.OrderBy != nil || blk.node.Limit != nil:
		throw(sqlerr.Unsupported("ORDER BY / LIMIT / SELECT DISTINCT in recursive query block of Common Table Expression"))
	case blk.aggregated() || len(blk.windows) > 0:
		throw(errRecursionAggregates.New(name))
	case len(step.items) != len(r.types):
		throw(sqlerr.ColumnCountsDiffer.New())
	case step.all && r.node.Distinct:
		throw(sqlerr.Unsupported(
			"recursive query blocks with UNION DISTINCT then UNION ALL, in recursive Common Table Expression"))
	}
	branch := &plan.Branch{Root: step.root, Outputs: make([]expr.Expr, len(r.types))}
	for i, e := range step.outputs() {
		branch.Outputs[i] = &fitted{operand: e, typ: r.types[i], column: r.seed.items[i].name}
	}
	r.node.Steps, r.node.Distinct = append(r.node.Steps, branch), !step.all
}
