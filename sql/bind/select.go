package bind

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A query is a bound query expression: the items are computed from each row of root.
type query struct {
	root  plan.Node
	items []item
	// block is set if the query is a single SELECT.
	block *block
	// limited says that root is a Limit.
	limited bool
	// shared says that root computes its rows once in an execution.
	shared bool
}

// A placement is what a query's surroundings ask of it.
type placement struct {
	outer *scope
	// top marks the statement's own query, and first its first SELECT.
	top, first bool
	// unordered says that ORDER BY matters only with LIMIT.
	unordered bool
	// anonymous says that nothing outside the query reads the names of its columns.
	anonymous bool
	// existential says that only whether it has rows matters.
	existential bool
	// asSet says that it does not matter how often a row occurs.
	asSet bool
	// derived says that the query is a table of another, which locks its rows if it merges.
	derived bool
	// read is the locking clause that applies to the view whose query this is.
	read txn.Read
	// writes says that the statement may write through the view whose query this is.
	writes bool
}

// A block is one SELECT, or the tables and conditions of an UPDATE or DELETE.
type block struct {
	placement
	node *ast.SelectStmt
	// naming is that in force within the block.
	naming   naming
	from     *relation
	tables   int
	straight bool
	where    []expr.Expr
	items    []item
	having   []expr.Expr
	order    []builtin.SortKey
	grouping
	windowing
	// merges says that the block is a derived table that only filters and projects.
	merges bool
	// buffered says that the block is a derived table whose rows are all computed before the first is read.
	buffered bool
	// correlatedItems says that a subquery of the select list reads the block's rows.
	correlatedItems bool
	// ordersUnion marks the block that stands for the ORDER BY of a set operation.
	ordersUnion bool
}

func (blk *block) scope(c clause) *scope {
	return &scope{block: blk, from: blk.from, clause: c, outer: blk.outer}
}

func (q *query) outputs() []expr.Expr {
	outputs := make([]expr.Expr, len(q.items))
	for i := range q.items {
		outputs[i] = q.items[i].expr
	}
	return outputs
}

func (q *query) result() *plan.Query {
	columns, outputs := make([]value.ResultColumn, len(q.items)), q.outputs()
	for i := range q.items {
		it := &q.items[i]
		outputs[i] = expr.AsWritten(it.expr)
		columns[i] = value.ResultColumn{Name: it.name, Type: it.expr.Type()}
		if it.field != nil {
			columns[i].Origin = it.field.origin()
		}
	}
	return &plan.Query{Root: q.root, Outputs: outputs, Columns: columns, Limited: q.limited}
}

// query binds a query expression. A derived table that uses variables, in a statement that assigns to any, is computed
// in full before it is read: the query around it sees the variables as the table left them.
func (b *binder) query(node ast.Node, p placement) *query {
	variableUses := b.variableUses
	q := b.queryExpression(node, p)
	if p.derived && b.setsVariables && b.variableUses > variableUses && !q.shared && q.isSelfContained() {
		return b.computedOnce(new(int), q)
	}
	return q
}

func (b *binder) queryExpression(node ast.Node, p placement) *query {
	defer func(ctes *cte) { b.ctes = ctes }(b.ctes)
	switch n := node.(type) {
	case *ast.SubqueryExpr:
		return b.query(n.Query, p)
	case *ast.SelectStmt:
		b.declare(n.With, p.outer)
		if n.Kind == ast.SelectStmtKindValues {
			return b.finish(b.tableOfRows(n.Lists, p), n.OrderBy, n.Limit, p)
		}
		return b.selectBlock(n, p)
	case *ast.SetOprStmt:
		b.declare(n.With, p.outer)
		return b.setOperation(n.SelectList.Selects, n.OrderBy, n.Limit, p)
	case *ast.SetOprSelectList:
		b.declare(n.With, p.outer)
		return b.setOperation(n.Selects, n.OrderBy, n.Limit, p)
	}
	throw(sqlerr.Unsupported("this kind of statement"))
	return nil
}

func (b *binder) selectBlock(n *ast.SelectStmt, p placement) *query {
	b.nesting++
	if b.nesting > maxSelectNesting+1 {
		throw(errSelectNesting.New())
	}
	blk, variableUses := &block{placement: p, node: n, naming: b.naming}, b.variableUses
	if n.SelectStmtOpts != nil {
		if n.CalcFoundRows && !p.first {
			throw(errMisplacedOption.New("SQL_CALC_FOUND_ROWS"))
		}
		b.countsAll, blk.straight = b.countsAll || n.CalcFoundRows, n.StraightJoin
	}
	if n.From == nil {
		blk.from = &relation{node: oneEmptyRow()}
	} else {
		blk.from = b.tables(blk, n.From.TableRefs, p.outer)
	}
	blk.checkLockedNames()

	// GROUP BY comes before the clauses that read its keys.
	b.listItems(blk, n.Fields.Fields)
	b.groupBy(blk)
	dropped := blk.dropNeedlessGroups()
	b.namedWindows(blk)
	b.bindItems(blk)
	blk.where = b.conditions(blk.scope(inWhere), n.Where)
	b.having(blk)
	if dropped != nil && blk.aggregated() {
		blk.groups = dropped
	}
	b.orderBy(blk, n.OrderBy)
	b.checkGrouping(blk)

	blk.buffered = p.derived && b.setsVariables && b.variableUses > variableUses
	q := b.assemble(blk)
	b.resolved.noteBlock(blk)
	b.nesting--
	return q
}

// assemble stacks the block's nodes. Select items that nothing in the block
// reads are left to whoever reads the query: as in MySQL, they are evaluated
// once for each row that is returned, in the order of those rows.
func (b *binder) assemble(blk *block) *query {
	n := blk.node
	condenses := blk.aggregated() || len(blk.windows) > 0 || n.Distinct
	blk.merges = blk.derived && !blk.buffered && !condenses && n.From != nil && n.Having == nil && n.Limit == nil
	root := withFilter(blk.from.node, blk.where)
	if condenses {
		root = withLock(root, blk.from.scans)
	}
	root = b.withAggregate(root, blk)
	root = withFilter(blk.withItems(root, beforeHaving), blk.having)
	sorts := !blk.oneGroup() && (n.Limit != nil || !blk.unordered)
	if sorts && blk.windowsFollowOrder() {
		root, sorts = blk.withEarlySort(root), false
	}
	for _, w := range blk.windows {
		w.Input, root = root, w
	}
	var distinct []expr.Expr
	if n.Distinct {
		for i := range blk.items {
			distinct = append(distinct, b.computeEarly(&blk.items[i], beforeSorting))
		}
	}
	root = blk.withItems(root, beforeSorting)
	if n.Distinct {
		root = &plan.Distinct{Input: root, Keys: distinct}
	}
	if sorts {
		root = withSort(root, blk.order)
	}
	if !condenses && !blk.merges {
		root = withLock(root, blk.from.scans)
	}
	if n.Distinct || len(blk.windows) > 0 || len(blk.groups) > 0 && blk.level == nil || blk.derived && !blk.merges {
		for i := range blk.items {
			blk.items[i].expr = blk.stagedItem(&blk.items[i])
		}
	}
	return &query{root: b.withLimit(root, n.Limit, blk.top), items: blk.items, block: blk, limited: n.Limit != nil}
}

func oneEmptyRow() plan.Node { return &plan.Values{Rows: [][]expr.Expr{nil}} }

func withFilter(input plan.Node, conditions []expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conditions: conditions}
}

func withSort(input plan.Node, keys []builtin.SortKey) plan.Node {
	if len(keys) == 0 {
		return input
	}
	return &plan.Sort{Input: input, Keys: keys}
}

func (b *binder) withLimit(input plan.Node, n *ast.Limit, top bool) plan.Node {
	if n == nil {
		return input
	}
	s := scopeOver(&relation{}, inValues)
	limit := &plan.Limit{Input: input, Count: b.rowCount(s, n.Count), CountsAll: top && b.countsAll, Outermost: top}
	if n.Offset != nil {
		limit.Offset = b.rowCount(s, n.Offset)
	}
	return limit
}
