package bind

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// grouping is the part of a block that becomes its Aggregate.
type grouping struct {
	groups []*groupKey
	// calls has an entry for each mention of an aggregate; equal ones share a result.
	calls []aggregateCall
	// level is set by WITH ROLLUP, and counts the keys that are rolled up.
	level *expr.Column
	// groupsMakeNulls says that any column may be NULL after grouping.
	groupsMakeNulls bool
	// perGroup are the expressions, other than the keys, that are evaluated after grouping.
	perGroup []groupedExpr
}

// A groupKey is one element of GROUP BY.
type groupKey struct {
	expr   expr.Expr
	result *expr.Column
	// field is set if the key is just a column.
	field *field
}

type aggregateCall struct {
	*builtin.Aggregate
	result *expr.Column
}

// A groupedExpr is the numbered expression of a clause, known by its span of the log of references.
type groupedExpr struct {
	clause             clause
	number, first, end int
}

func (g *grouping) aggregated() bool { return len(g.groups) > 0 || len(g.calls) > 0 }

func (g *grouping) oneGroup() bool { return len(g.groups) == 0 && len(g.calls) > 0 }

func (g *grouping) groupKeyOf(e expr.Expr) *groupKey {
	for _, key := range g.groups {
		if expr.Equal(key.expr, e) {
			return key
		}
	}
	return nil
}

// readsRow reports whether r reads a column of the block outside its aggregates.
func (blk *block) readsRow(r reference) bool {
	return r.block == blk && r.field != nil && !r.aggregated
}

// readsRowIn is readsRow for a reference in the span of e.
func (blk *block) readsRowIn(e groupedExpr, r reference) bool {
	return blk.readsRow(r) && (!r.inWindowKey || e.clause >= inWindowPartition)
}

func (b *binder) groupBy(blk *block) {
	n := blk.node.GroupBy
	if n == nil {
		blk.groupsMakeNulls = blk.node.Having != nil && ast.HasAggFlag(blk.node.Having.Expr) ||
			slices.ContainsFunc(blk.items, func(it item) bool { return it.node != nil && ast.HasAggFlag(it.node) })
		return
	}
	blk.groupsMakeNulls = n.Rollup
	if n.Rollup {
		blk.level = b.newColumn(value.BigIntType(false).WithNotNull(true), "rollup_level")
	}
	s := blk.scope(inGroupBy)
	for _, by := range n.Items {
		if !by.NullOrder {
			throw(sqlerr.Syntax.New("DESC", 1))
		}
		first, key := len(b.references), &groupKey{}
		if it := b.namedItem(blk, by.Expr, inGroupBy); it != nil {
			b.resolved.noteByItem(by, it)
			key.expr = b.restate(s, it)
			if it.key == nil {
				it.key = key
			}
		} else {
			key.expr = b.expr(s, by.Expr)
		}
		if _, plain := key.expr.(*expr.Column); plain && b.references[first].block == blk {
			key.field = b.references[first].field
		}
		t := key.expr.Type()
		key.result = b.newColumn(t.WithNotNull(t.NotNull && !n.Rollup), key.expr.String())
		key.result.Computed = !expr.IsTableColumn(key.expr)
		blk.groups = append(blk.groups, key)
	}
}

func (b *binder) having(blk *block) {
	if blk.node.Having == nil {
		return
	}
	s, first := blk.scope(inHaving), len(b.references)
	blk.having = b.conditions(s, blk.node.Having.Expr)
	for i, condition := range blk.having {
		blk.having[i] = blk.withGroupKeys(condition)
	}
	blk.perGroup = append(blk.perGroup, groupedExpr{inHaving, 1, first, len(b.references)})
}

// overGroups finishes e, the numbered expression of a clause after grouping, whose references begin at first.
func (b *binder) overGroups(s *scope, e expr.Expr, first, number int) expr.Expr {
	blk := s.block
	if key := blk.groupKeyOf(e); key != nil {
		return key.result
	}
	if first < len(b.references) {
		blk.perGroup = append(blk.perGroup, groupedExpr{s.clause, number, first, len(b.references)})
	}
	return blk.withGroupKeys(e)
}

// withGroupKeys makes e read the group's keys wherever it repeats their expressions.
func (g *grouping) withGroupKeys(e expr.Expr) expr.Expr {
	if len(g.groups) == 0 {
		return e
	}
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		switch e := e.(type) {
		case *expr.Const:
			return e
		case *plan.Subquery:
			if e.Result != nil {
				e.Result = g.withGroupKeys(e.Result)
			}
		}
		if key := g.groupKeyOf(e); key != nil {
			return key.result
		}
		return nil
	})
}

// withoutGroupKeys undoes what [binder.readField] did for a subquery, before it
// was known that e is the argument of one of this block's aggregates.
func (g *grouping) withoutGroupKeys(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		for _, key := range g.groups {
			if e == key.result {
				return key.expr
			}
		}
		return nil
	})
}

func (b *binder) aggregate(s *scope, n *ast.AggregateFuncExpr) expr.Expr {
	first := len(b.references)
	call := b.aggregateArguments(s, n)
	owner := b.aggregateOwner(s, b.references[first:])
	for i := first; i < len(b.references); i++ {
		if r := &b.references[i]; r.block == owner {
			r.aggregated = true
		}
	}
	b.references = append(b.references, reference{block: owner})
	if owner != s.block {
		for i, arg := range call.Args {
			call.Args[i] = owner.withoutGroupKeys(arg)
		}
	}
	added := aggregateCall{Aggregate: must(builtin.NewAggregate(b.Settings.Settings, call))}
	if i := slices.IndexFunc(owner.calls, added.sameAs); i >= 0 {
		added = owner.calls[i]
	} else {
		added.result = b.newColumn(added.Typ, callText(call.Name, call.Distinct, call.Args))
	}
	owner.calls = append(owner.calls, added)
	return added.result
}

func (b *binder) aggregateArguments(s *scope, n *ast.AggregateFuncExpr) builtin.Aggregate {
	inner := *s
	inner.inAggregate = true
	call := builtin.Aggregate{Name: strings.ToLower(n.F), Distinct: n.Distinct}
	args := n.Args
	if call.Name == ast.AggFuncGroupConcat {
		last := len(args) - 1
		args, call.Separator = args[:last], args[last].(*parse.Literal).Value.Str()
	}
	call.Args = b.exprs(&inner, args...)
	if n.Distinct {
		roundQuotients(call.Args)
	}
	if !n.Distinct && countsRows(call.Name, call.Args) {
		call.Args = nil
	}
	if n.Order == nil {
		return call
	}
	for _, by := range n.Order.Items {
		key := builtin.SortKey{Descending: by.Desc}
		if position, ok := by.Expr.(*ast.PositionExpr); ok {
			key.Expr = call.Args[positionIn(position, len(args), inOrderBy)]
		} else {
			key.Expr = b.expr(&inner, by.Expr)
		}
		call.Order = append(call.Order, key)
	}
	return call
}

// countsRows recognizes COUNT(*), which the parser reads as COUNT(1).
func countsRows(name string, args []expr.Expr) bool {
	if name != ast.AggFuncCount || len(args) != 1 {
		return false
	}
	c, ok := args[0].(*expr.Const)
	return ok && !c.Value.IsNull()
}

func callText(name string, distinct bool, args []expr.Expr) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.String()
	}
	switch {
	case distinct:
		return name + "(distinct " + strings.Join(texts, ",") + ")"
	case name == ast.AggFuncCount && len(args) == 0:
		return "count(0)"
	}
	return name + "(" + strings.Join(texts, ",") + ")"
}

func (c aggregateCall) sameAs(d aggregateCall) bool {
	return c.Name == d.Name && c.Distinct == d.Distinct && c.Separator == d.Separator &&
		slices.EqualFunc(c.Args, d.Args, sameValue) && slices.EqualFunc(c.Order, d.Order, sameSortKey)
}

func sameValue(a, b expr.Expr) bool { return expr.Equal(a, b) && expr.VolatilityOf(a) != expr.Volatile }

func sameSortKey(a, b builtin.SortKey) bool {
	return a.Descending == b.Descending && sameValue(a.Expr, b.Expr)
}

// aggregateOwner returns the block that computes an aggregate written in s: the
// outermost that allows one, going no further out than its arguments' innermost column.
// One that reads no column stays in its own block, if that allows it.
func (b *binder) aggregateOwner(s *scope, arguments []reference) *block {
	reads := func(blk *block) bool {
		return slices.ContainsFunc(arguments, func(r reference) bool {
			return blk.readsRow(r) && (!r.byAlias || blk == s.block)
		})
	}
	innermost := s
	for innermost != nil && !reads(innermost.block) {
		innermost = innermost.outer
	}
	var beyond *scope
	if innermost != nil {
		beyond = innermost.outer
	} else if s.clause >= inSelectList || s.clause == inGroupBy {
		beyond = s.outer
	}
	var owner *block
	for at := s; at != beyond; at = at.outer {
		if at.clause >= inSelectList {
			owner = at.block
		}
	}
	if owner == nil {
		s.rejectGroupingOn()
	}
	nested := slices.ContainsFunc(arguments, func(r reference) bool { return r.block == owner && r.field == nil })
	if owner == nil || nested {
		throw(sqlerr.MisplacedAggregate.New())
	}
	return owner
}

// rejectGroupingOn throws an error for a function over many rows in a select item that GROUP BY names.
func (s *scope) rejectGroupingOn() {
	if s.clause == inGroupBy && s.restated != nil {
		throw(errCannotGroupOn.New(s.restated.name))
	}
}

// grouping binds GROUPING(), which has a bit for each argument that is set in the rows where it is rolled up.
func (b *binder) grouping(s *scope, args []ast.ExprNode) expr.Expr {
	blk := s.block
	s.rejectGroupingOn()
	if blk.level == nil || s.clause < inSelectList {
		throw(sqlerr.MisplacedAggregate.New())
	}
	first, result := len(b.references), b.constant(value.Int(0))
	for i, arg := range args {
		e := b.expr(s, arg)
		position := slices.IndexFunc(blk.groups, func(key *groupKey) bool {
			return e == key.result || expr.Equal(e, key.expr)
		})
		if _, constant := e.(*expr.Const); constant {
			throw(sqlerr.WrongArguments.New("GROUPING function"))
		}
		if position < 0 {
			throw(errGroupingArgument.New(i + 1))
		}
		rolledUp := b.call(expr.OpGE, blk.level, b.constant(value.Int(int64(len(blk.groups)-position))))
		result = b.call(expr.OpAdd, b.call(expr.OpMul, result, b.constant(value.Int(2))), rolledUp)
	}
	b.references = b.references[:first]
	if s.inAggregate {
		// An aggregate reads the rows before they are rolled up.
		return b.constant(value.Int(0))
	}
	b.references = append(b.references, reference{block: blk})
	return result
}

func (b *binder) withAggregate(input plan.Node, blk *block) plan.Node {
	if !blk.aggregated() {
		return input
	}
	n := &plan.Aggregate{Input: input, Rollup: blk.level != nil}
	if n.Rollup {
		n.LevelSlot = blk.level.Slot
	}
	for _, key := range blk.groups {
		n.GroupBy, n.GroupSlots = append(n.GroupBy, key.expr), append(n.GroupSlots, key.result.Slot)
	}
	for _, call := range blk.calls {
		// Slots are handed out in rising order, so a lower one is a repeated call's.
		if len(n.CallSlots) == 0 || call.result.Slot > n.CallSlots[len(n.CallSlots)-1] {
			n.Calls, n.CallSlots = append(n.Calls, call.Aggregate), append(n.CallSlots, call.result.Slot)
		}
	}
	if blk.groupsInTable() {
		for _, call := range n.Calls {
			roundQuotients(call.Args)
		}
	}
	for _, e := range blk.perGroup {
		for _, r := range b.references[e.first:e.end] {
			if blk.readsRowIn(e, r) && (r.outer || !blk.groupsBy(r.field)) {
				n.Carried = append(n.Carried, r.field.slot)
			}
		}
	}
	slices.Sort(n.Carried)
	n.Carried = slices.Compact(n.Carried)
	return n
}

func (g *grouping) groupsBy(f *field) bool {
	return slices.ContainsFunc(g.groups, func(key *groupKey) bool { return key.field == f })
}
