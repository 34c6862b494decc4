package optimize

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// maxRivals bounds the ranges that a scan counts as it goes.
const maxRivals = 3

// takesShortcuts reports whether the scan is large and keeps no ranges, which the shortcuts would leave gaps in.
func (p *scanPlanner) takesShortcuts() bool {
	return p.isProbed() && !p.isArm && p.scan.Relevances == nil &&
		!p.scan.Locks() && p.o.environment.Locking() != plan.LockReads
}

// rivalsOf lists the paths that other values could make much cheaper than the best.
func (p *scanPlanner) rivalsOf(best *accessPath, paths []accessPath) (rivals []*plan.Scan) {
	stopsEarly := p.stopsEarly(best) && len(p.demand.conditions) > 0
	if !p.takesShortcuts() || best.reach.Whole || !stopsEarly && (best.test == nil || best.ordered) {
		return nil
	}
	paths = slices.Clone(paths)
	slices.SortStableFunc(paths, func(a, b accessPath) int { return cmp.Compare(a.cost, b.cost) })
	for i := range paths {
		path := &paths[i]
		path.ordered, path.reverse = false, false
		isCheaper := best.fetches && !path.fetches
		if path.index == best.index || !isCheaper && p.dominates(best, path) || len(rivals) == maxRivals {
			continue
		}
		rivals = append(rivals, p.rivalOf(best, path))
	}
	return rivals
}

// rivalOf takes the order from a path, since a rival's rows are sorted if need be.
func (p *scanPlanner) rivalOf(best, path *accessPath) *plan.Scan {
	path.ordered, path.reverse = false, false
	rival := &plan.Scan{TableRef: p.scan.TableRef, Read: p.scan.Read}
	p.follow(rival, path)
	if best.ordered && p.demand.limit == nil {
		rival.EntryCost += sortCost(path.rows) / max(rival.Rows, 1)
	}
	return rival
}

// capUnknownCost favours an index whose values come from other rows, over a scan of the table that the average
// value would prefer. Rare values gain without bound, and for a common one the scan turns to its rival.
func (p *scanPlanner) capUnknownCost(path *accessPath) {
	const margin = 0.85
	if path.reach.Exact > 0 && path.fetches && p.demand.order == nil && p.takesShortcuts() &&
		!knowsKeys(path.test, path.parts[:path.reach.Depth]) {
		path.cost = min(path.cost, margin*p.rows*costRow)
	}
}

// fetchedShare estimates for how many of the entries that a path reads it fetches the row. It decides
// whether conditions are tested on the entries first, which also spares the rows that an OFFSET passes.
func (p *scanPlanner) fetchedShare(path *accessPath) float64 {
	if !p.takesShortcuts() {
		return 1
	}
	d, share := p.demand, 1.0
	onEntries := slices.DeleteFunc(slices.Clone(d.conditions), func(e expr.Expr) bool {
		return !plan.TestsEntry(p.scan, path.index, e)
	})
	if !expr.All(onEntries, path.isBoundedBy) {
		path.testsEntries = true
		share = min(p.o.selectivity(onEntries, p.own, p.rows)/path.reach.Share, 1)
	}
	if d.limit != nil && d.limit.Offset != nil && len(onEntries) == len(d.conditions) && p.scan.Read.Intent == txn.Plain &&
		(path.ordered || d.order == nil) {
		path.testsEntries = true
		share *= 1 - guessCount(d.limit.Offset)/d.wanted
	}
	return share
}

// isBoundedBy reports whether the path's ranges come from a condition.
func (path *accessPath) isBoundedBy(condition expr.Expr) bool {
	return slices.ContainsFunc(path.test.Terms(), func(term *plan.KeyTest) bool {
		return term.Source == condition && term.Op != expr.OpLike &&
			plan.PartOf(path.parts[:path.reach.Depth], term.Column) >= 0
	})
}
