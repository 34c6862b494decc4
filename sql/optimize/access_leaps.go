package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// costLeap is that of a seek, and of the entries that a scan steps over before it decides on one.
// Since it steps first, a scan whose groups are smaller than estimated costs no more than a plain one.
const costLeap = costSeek + 8*costEntry

// groupsIn estimates how many values the first parts of a path's index take within its ranges.
func (p *scanPlanner) groupsIn(path *accessPath, parts int) float64 {
	groups := path.reach.Ranges
	for _, part := range path.parts[min(path.reach.Exact, parts):parts] {
		groups *= p.o.distinct(&expr.Column{Slot: p.scan.Base + part.Column}, 1)
	}
	return max(min(groups, path.reach.Share*p.rows), 1)
}

// addSkips makes a path seek by the conditions on parts that follow an unbounded one, if that is cheaper.
func (p *scanPlanner) addSkips(path *accessPath) {
	if p.test == nil || path.reverse || path.reach.Whole {
		return
	}
	for skipped := path.reach.Exact + 1; skipped < len(path.parts); skipped++ {
		later := path.parts[skipped:]
		if skipped < path.reach.Depth || p.reachOf(p.test, later, 0).Depth == 0 {
			continue
		}
		p.o.study()
		reach, entries := p.reachOf(p.test, later, 0), path.reach.Share*p.rows
		leaping := p.groupsIn(path, skipped) * (reach.Ranges + 1) * costLeap
		if 2*(leaping+entries*reach.Share*costEntry) > entries*costEntry {
			return
		}
		keys := &plan.KeyFilter{Table: p.scan.Table, Index: path.index, Parts: later[:reach.Depth], Reach: reach}
		keys.Test = p.test.OnIndex(keys.Parts)
		path.skip = &plan.SkipScan{Parts: path.parts[:skipped], Keys: keys}
		path.cost += leaping - entries*(1-reach.Share)*p.costOfStep(path.index)
		if path.test == nil {
			path.cost -= costWholeIndex
		}
		path.misses = max(1-path.rows/(entries*reach.Share), 0)
		return
	}
}

// preferSkipping replaces the scan's Access if a skip scan is cheaper.
func (p *scanPlanner) preferSkipping(scan *plan.Scan, best candidate) candidate {
	// A cheap plan is kept, but one that rests on a probe must know whether skipping could replace it.
	isCheap := p.demand.costOfOpening(best) < costToDoubt
	if p.test == nil || !p.takesShortcuts() || isCheap && p.probes == nil {
		return best
	}
	for _, index := range scan.Table.Indexes {
		if !p.mayUse(index) {
			continue
		}
		path := p.pathThrough(index, p.test)
		p.addSkips(&path)
		p.o.hasOtherForms = p.o.hasOtherForms || path.skip != nil
		if path.skip != nil && !isCheap && p.demand.expense(path.candidate) < p.demand.expense(best) {
			p.follow(scan, &path)
			best = path.candidate
			if path.fetches {
				// Other values may leave it nothing to skip, and every row to fetch.
				whole := p.pathThrough(scan.Table.Indexes[0], p.test)
				scan.Rivals, scan.Top = []*plan.Scan{p.rivalOf(&path, &whole)}, p.demand.limit
			}
		}
	}
	return best
}

// A sampling is what a grouping needs: a row for each value of keys, and the least and greatest of extreme.
type sampling struct {
	keys            []expr.Expr
	extreme         expr.Expr
	least, greatest bool
}

// samplingOf returns false if an aggregate depends on how often a row occurs.
func samplingOf(n *plan.Aggregate) (s sampling, ok bool) {
	s.keys = slices.Clone(n.GroupBy)
	for _, call := range n.Calls {
		switch {
		case isExtremeOfColumn(call) && (s.extreme == nil || expr.Equal(s.extreme, call.Args[0])):
			s.extreme = call.Args[0]
			s.least, s.greatest = s.least || call.Name == "min", s.greatest || call.Name == "max"
		case isOfDistinctValues(call):
			s.keys = append(s.keys, call.Args...)
		default:
			return s, false
		}
	}
	return s, len(n.Carried) == 0 && len(n.GroupBy)+len(n.Calls) > 0
}

func isOfDistinctValues(call *builtin.Aggregate) bool { return call.Distinct && call.Order == nil }

func (o *optimizer) planGroupInput(n *plan.Aggregate, d demand) candidate {
	c := o.plan(n.Input, d)
	if s, ok := samplingOf(n); ok {
		return o.preferLoose(n.Input, d, s, c)
	}
	return c
}

// preferLoose plans n, under a grouping, as a loose scan if that is clearly cheaper than best.
func (o *optimizer) preferLoose(n plan.Node, d demand, s sampling, best candidate) candidate {
	project, ok := n.(*plan.Project)
	if ok && d.conditions == nil && s.extreme == nil && expr.All(project.Exprs, plan.IsBareColumn) {
		defined := plan.NewDefinitions(project.Slots, project.Exprs)
		s.keys, d.order = slices.Clone(s.keys), defined.Order(d.order)
		for i, key := range s.keys {
			s.keys[i] = defined.Substitute(key)
		}
		if c := o.preferLoose(project.Input, d, s, best); c.node != best.node {
			c.node = &plan.Project{Input: c.node, Exprs: project.Exprs, Slots: project.Slots}
			return c
		}
	}
	if !readsOneTable(n) || !expr.All(d.conditions, isPlainCondition) {
		return best
	}
	if filter, ok := n.(*plan.Filter); ok {
		n, d.conditions = filter.Input, slices.Clone(d.conditions)
		for _, condition := range filter.Conditions {
			d.conditions = plan.ConjunctsOf(d.conditions, condition)
		}
	}
	return o.newScanPlanner(n.(*plan.Scan), d).preferLoose(s, best)
}

func isPlainCondition(e expr.Expr) bool { return !plan.IsVolatile(e) && !plan.HasSubquery(e) }

func (p *scanPlanner) preferLoose(s sampling, best candidate) candidate {
	for _, index := range p.scan.Table.Indexes {
		if !p.takesShortcuts() || p.scan.NeedsKey || !p.mayUse(index) {
			continue
		}
		loose := p.looseScanOf(keyPartsOf(p.scan.Table, index), s)
		// A group without a match is read to its end, which must not mean fetching all its rows.
		onEntries := func(e expr.Expr) bool { return plan.TestsEntry(p.scan, index, e) }
		if loose == nil || !expr.All(p.demand.conditions, onEntries) {
			continue
		}
		p.o.study()
		p.o.hasOtherForms = true
		path := p.pathThrough(index, p.test)
		if path.reverse {
			path.ordered, path.reverse = false, false
		}
		p.addSkips(&path)
		groups := min(p.groupsIn(&path, len(loose.Parts)), max(path.rows, 1))
		leaps := groups * costLeap
		if loose.Last {
			leaps += groups * costSeek
		}
		// A group is read as far as its first few matches.
		path.cost = leaps + path.cost*min(8*groups/max(path.rows, 1), 1)
		path.rows = min(path.rows, groups)
		if 2*p.demand.expense(path.candidate) < p.demand.expense(best) {
			scan := *p.scan
			p.follow(&scan, &path)
			scan.Loose, scan.Rows, scan.Candidates = loose, path.rows, []*catalog.Index{index}
			best = p.finish(&scan, path.candidate)
		}
	}
	return best
}

// looseScanOf returns nil unless an index with these parts has the keys of s, and then its extreme.
func (p *scanPlanner) looseScanOf(parts []catalog.IndexPart, s sampling) *plan.LooseScan {
	partOf := func(e expr.Expr) int {
		column, ok := p.columnOf(e)
		if at := plan.PartOf(parts, column); ok && at >= 0 && parts[at].Prefix == 0 {
			return at
		}
		return len(parts)
	}
	grouped := 0
	for _, key := range s.keys {
		grouped = max(grouped, partOf(key)+1)
	}
	loose := &plan.LooseScan{}
	if s.extreme != nil && partOf(s.extreme) >= grouped {
		grouped = partOf(s.extreme)
		if grouped < len(parts) {
			loose.Extreme = &parts[grouped]
			loose.Last = s.greatest && !loose.Extreme.Descending || s.least && loose.Extreme.Descending
		}
	}
	if grouped >= len(parts) {
		return nil
	}
	loose.Parts = parts[:grouped]
	return loose
}
