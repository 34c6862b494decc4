package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// probedFragments is the most fragments in which a probe counts. With more, statistics must do.
const probedFragments = 64

// overPartitions makes the way to read one fragment into that for a partitioned table.
func (p *scanPlanner) overPartitions(scan *plan.Scan, c candidate) candidate {
	t := scan.Table
	if t.Partitioning == nil {
		return c
	}
	node := &plan.Partitioned{Input: c.node}
	var placing []catalog.IndexPart
	for position, column := range t.Columns {
		if t.Partitioning.Reads(column.Name) {
			placing = append(placing, catalog.IndexPart{Column: position})
		}
	}
	if p.test != nil {
		node.Test = p.test.OnIndex(placing)
	}
	if node.Test == nil {
		c.cost += costSeek * float64(t.FragmentCount()-1)
	}
	if c.ordered && !c.single {
		node.Order = p.orderOf(scan)
	}
	c.node = node
	return c
}

// orderOf returns the order in which a scan that meets the demand yields its rows.
func (p *scanPlanner) orderOf(scan *plan.Scan) (order []builtin.SortKey) {
	if !p.demand.grouping {
		return p.demand.order
	}
	for _, part := range slices.Concat(scan.Index.Parts, scan.Table.Indexes[0].Parts) {
		isPart := func(e expr.Expr) bool {
			column, ok := p.columnOf(e)
			return ok && column == part.Column
		}
		for _, key := range p.demand.order {
			if isPart(key.Expr) {
				order = append(order, builtin.SortKey{Expr: key.Expr, Descending: part.Descending != scan.Reverse})
			}
		}
	}
	return order
}

// unprunedShare estimates the share of the table's rows that lie in the fragments which are read.
func (p *scanPlanner) unprunedShare() float64 {
	t := p.scan.Table
	if t.Partitioning == nil {
		return 1
	}
	by, one := &t.Partitioning.By, 1/float64(len(t.Partitioning.Partitions))
	if expr.All(by.Columns, func(name string) bool { return p.test.Fixes(t.FindColumn(name)) }) {
		return one
	}
	var sources []expr.Expr
	for _, term := range p.test.Terms() {
		if by.HasValues() && term.IsLeaf() && term.Source != nil && term.Column == t.FindColumn(by.Columns[0]) {
			sources = append(sources, term.Source)
		}
	}
	return min(p.o.selectivity(sources, p.own, p.rows)+one, 1)
}

// countInFragments is countEntries for a partitioned table.
func countInFragments(c Environment, values *expr.Env, n *plan.Scan, limit int) (sum int) {
	if n.Table.FragmentCount() > probedFragments {
		return -1
	}
	for position := 0; position < n.Table.FragmentCount() && sum < limit; position++ {
		count := countEntries(c, values, n.OfFragment(position), limit-sum)
		if count < 0 {
			return -1
		}
		sum += count
	}
	return sum
}
