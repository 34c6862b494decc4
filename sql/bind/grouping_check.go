package bind

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// ignoresOrder reports whether the block's ORDER BY can change nothing. It is then not checked either.
func (blk *block) ignoresOrder() bool {
	return blk.oneGroup() || blk.existential || blk.unordered && blk.node.Limit == nil
}

// dropNeedlessGroups drops a GROUP BY that only removes duplicates, where they do not count. As in MySQL, the
// select list then sees every row, and may name any column. It returns the keys, which are needed after all
// if a subquery turns out to hold an aggregate of this block.
func (blk *block) dropNeedlessGroups() (dropped []*groupKey) {
	n := blk.node
	if !blk.asSet || n.GroupBy == nil || n.GroupBy.Rollup || n.Having != nil || n.Limit != nil && n.Limit.Offset != nil {
		return nil
	}
	mayAggregate := func(e ast.ExprNode) bool {
		return e != nil && e.GetFlag()&(ast.FlagHasAggregateFunc|ast.FlagHasWindowFunc) != 0
	}
	if slices.ContainsFunc(blk.items, func(it item) bool { return mayAggregate(it.node) }) {
		return nil
	}
	if n.OrderBy != nil && !expr.All(n.OrderBy.Items, func(by *ast.ByItem) bool { return !mayAggregate(by.Expr) }) {
		return nil
	}
	dropped, blk.groups = blk.groups, nil
	for i := range blk.items {
		blk.items[i].key = nil
	}
	return dropped
}

// checkGrouping refuses columns that do not have one value in each group.
func (b *binder) checkGrouping(blk *block) {
	if !blk.aggregated() {
		return
	}
	var determined map[int]bool
	for _, e := range blk.perGroup {
		for _, r := range b.references[e.first:e.end] {
			if !blk.readsRowIn(e, r) || blk.groupsBy(r.field) || e.clause == inOrderBy && blk.ignoresOrder() {
				continue
			}
			if e.clause == inHaving && !blk.selects(r.field) {
				throw(sqlerr.UnknownColumn.New(r.field.fullName(), inSelectList))
			}
			unread := blk.existential && e.clause == inSelectList && blk.having == nil
			if r.anyValue || unread || !b.Mode.Has(value.ModeOnlyFullGroupBy) {
				continue
			}
			if determined == nil {
				determined = b.determinedByGroup(blk)
			}
			if !determined[r.field.slot] {
				throw(blk.undetermined(e, r.field))
			}
		}
	}
}

func (blk *block) undetermined(e groupedExpr, f *field) error {
	place := map[clause]string{
		inSelectList: "SELECT list", inHaving: "HAVING clause", inOrderBy: "ORDER BY clause",
		inWindowPartition: "PARTITION BY or ORDER BY clause of window",
		inWindowOrder:     "PARTITION BY or ORDER BY clause of window",
	}[e.clause]
	if blk.oneGroup() {
		return errNotAggregated.New(e.number, place, f.fullName())
	}
	return errNotInGroupBy.New(e.number, place, f.fullName())
}
