package optimize

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
)

// keySource makes a member of a Union that reads what a path does.
func (p *scanPlanner) keySource(path *accessPath) *plan.Scan {
	source := &plan.Scan{TableRef: p.scan.TableRef, Read: p.scan.Read}
	p.follow(source, path)
	source.NeedsKey, source.KeysOnly = true, true
	source.Ordered, source.Reverse, source.Shortcuts = false, false, plan.Shortcuts{}
	return source
}

func (p *scanPlanner) accessByKeys(sources ...*plan.Scan) plan.Access {
	access := plan.Access{Index: p.scan.Table.Indexes[0], Columns: p.scan.Columns, NeedsKey: p.scan.NeedsKey}
	for _, source := range sources {
		access.Union, access.Candidates = append(access.Union, source), append(access.Candidates, source.Index)
	}
	return access
}

// isInRowOrder reports whether a path reads the entries of one value of a secondary index.
func (p *scanPlanner) isInRowOrder(path *accessPath) bool {
	parts := len(path.index.Parts)
	return path.fetches && !path.index.Unique && path.reach.Ranges == 1 && path.reach.Exact == parts &&
		path.reach.Depth == parts
}

// preferIntersection replaces the scan's Access if it is cheaper to fetch only the rows that several indexes list.
func (p *scanPlanner) preferIntersection(scan *plan.Scan, paths []accessPath, best candidate) candidate {
	if !p.takesShortcuts() || len(paths) < 2 || p.demand.costOfOpening(best) < costToDoubt {
		return best
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path accessPath) bool { return !p.isInRowOrder(&path) })
	slices.SortStableFunc(paths, func(a, b accessPath) int { return cmp.Compare(a.reach.Share, b.reach.Share) })
	var sources []*plan.Scan
	var tested []catalog.IndexPart
	reading, rows := 0.0, p.rows
	for i := range paths {
		path := &paths[i]
		// An index that lags far behind the first seeks to catch up.
		more := costSeek + p.rows*min(path.reach.Share*costEntry, paths[0].reach.Share*costLeap)
		isTested := func(part catalog.IndexPart) bool { return plan.PartOf(tested, part.Column) >= 0 }
		if !slices.ContainsFunc(path.index.Parts, isTested) && more < rows*(1-path.reach.Share)*costFetch {
			sources, tested = append(sources, p.keySource(path)), append(tested, path.index.Parts...)
			reading, rows = reading+more, rows*path.reach.Share
		}
	}
	c := candidate{rows: best.rows, cost: reading + rows*costFetch, misses: 1 - min(best.rows/rows, 1)}
	if p.demand.order != nil {
		ordered, reverse := p.givesOrder(scan.Table.Indexes[0])
		c.ordered = ordered && !reverse
	}
	// It must win clearly, since the columns may be correlated.
	if len(sources) < 2 || 1.5*p.demand.expense(c) > p.demand.expense(best) {
		return best
	}
	scan.Access = p.accessByKeys(sources...)
	scan.Intersects, scan.Ordered, scan.Rows = true, c.ordered, rows
	return c
}

// Random reads of a table with leastSortedTable rows are likely to miss the caches. With leastSortedRows
// of them it pays to sort the keys, so that each block is read once.
const leastSortedTable, leastSortedRows = 2_000_000, 20_000

// preferSortedFetch has a long range's rows fetched in the order of their keys.
func (p *scanPlanner) preferSortedFetch(scan *plan.Scan, best *accessPath) {
	if p.takesShortcuts() && p.rows >= leastSortedTable && scan.Rows >= leastSortedRows && best.fetches &&
		!best.ordered && !best.testsEntries && p.demand.wanted == 0 && !p.isInRowOrder(best) && p.probeOn(best.index) != nil {
		rows := scan.Rows
		scan.Access = p.accessByKeys(p.keySource(best))
		scan.Rows = rows
	}
}
