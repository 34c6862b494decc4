package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// Statistics miss rare values, new rows and correlated columns. So where a choice depends on the size
// of a range, the optimizer probes the index: it counts the entries, up to a limit that it raises
// for as long as counting costs less than the best plan so far.

const (
	// leastProbedRows is the size below which any plan will do. Those of such a table never depend on parameters.
	leastProbedRows = 256
	// A probe counts up to firstProbe entries, and each deeper one probeGrowth times as many.
	firstProbe, probeGrowth, deepestProbe = 64, 8, 1 << 15
	// probedRanges is how many of a long list's ranges are counted, and maxProbes how many lists.
	probedRanges, maxProbes = 16, 64
	// costCount is that of counting an entry.
	costCount = 0.1
	// An index that has no rival is taken on trust for up to trustedRows.
	trustedRows = 1000
)

// A probe is what is known of the entries that some conditions select in an index.
type probe struct {
	scan *plan.Scan
	// conditions, unless nil, select exactly those entries.
	conditions []expr.Expr
	// prior is the estimate from statistics. counted is exact if it is under limit, and negative after an error.
	prior, tableRows float64
	counted, limit   int
	// contested is set if another plan may be far better when there are more entries.
	contested bool
}

func (p *probe) isExact() bool { return p.counted < p.limit && p.counted >= 0 }

func (p *probe) share() float64 {
	rows := max(float64(p.counted), 1)
	if !p.isExact() {
		rows = max(p.prior, 2*rows)
	}
	return min(rows/p.tableRows, 1)
}

func (o *optimizer) isProbed(n *plan.Scan) bool {
	return !n.Table.System && o.rowsOf(n) >= leastProbedRows
}

func (p *scanPlanner) isProbed() bool { return p.o.isProbed(p.scan) }

// isKnowable reports whether e has a value before the statement runs, and can be evaluated unnoticed.
func isKnowable(e expr.Expr) bool { return expr.IsInvariant(e) && !plan.HasSubquery(e) }

// study lets estimates use the present values of parameters, and has large tables sampled if they have not been.
func (o *optimizer) study() {
	if o.knowsValues {
		return
	}
	o.knowsValues, o.env = true, o.environment.Values()
	o.env.Slots = make([]value.Value, len(o.origins))
	for _, scan := range o.scans {
		if o.isProbed(scan) {
			o.noteTable(scan, o.environment.Sampled(scan.Table))
		}
	}
}

// dominates reports whether a reads a part of the rows that b does, whatever the values, and stops as early.
func (p *scanPlanner) dominates(a, b *accessPath) bool {
	bounds := a.parts[:a.reach.Depth]
	return (a.ordered || !b.ordered || p.demand.wanted == 0) &&
		expr.All(b.parts[:b.reach.Depth], func(part catalog.IndexPart) bool {
			at := plan.PartOf(bounds, part.Column)
			return at >= 0 && (bounds[at].Prefix == 0 || bounds[at].Prefix == part.Prefix)
		})
}

func (p *scanPlanner) stopsEarly(path *accessPath) bool {
	return p.demand.wanted > 0 && (path.ordered || p.demand.order == nil)
}

// doubt says whether the best of paths depends on the sizes of their ranges, and if so, whether without bound.
func (p *scanPlanner) doubt(paths []accessPath) (inDoubt, contested bool) {
	best := p.bestOf(paths)
	switch {
	case !p.isProbed() || best.single:
		return false, false
	case len(p.o.scans) > 1 || p.isArm:
		return true, true
	}
	champion := slices.IndexFunc(paths, func(a accessPath) bool {
		return expr.All(paths, func(b accessPath) bool { return p.dominates(&a, &b) })
	})
	if champion < 0 {
		return true, true
	}
	if !p.dominates(best, &paths[champion]) {
		return true, false
	}
	return len(paths) > 1 && best.fetches && !p.stopsEarly(best) && best.reach.Share*p.rows > trustedRows, false
}

// probedPaths is usefulPaths, with the sizes of their ranges counted where that matters.
func (p *scanPlanner) probedPaths() []accessPath {
	paths := p.usefulPaths()
	inDoubt, contested := p.doubt(paths)
	if !inDoubt {
		return paths
	}
	if !p.o.knowsValues {
		p.o.study()
		p.estimate()
		paths = p.usefulPaths()
	}
	for i := range paths {
		if found := p.probeOf(&paths[i]); found != nil {
			found.contested = found.contested || contested
			p.probes = append(p.probes, found)
		}
	}
	for limit := firstProbe; len(p.probes) > 0 && limit <= deepestProbe; limit *= probeGrowth {
		for _, found := range p.probes {
			p.o.deepen(found, limit)
		}
		p.estimate()
		paths = p.usefulPaths()
		cost := p.demand.costOfOpening(p.bestOf(paths).candidate)
		if expr.All(p.probes, (*probe).isExact) || cost < 2*costCount*probeGrowth*float64(limit) {
			break
		}
	}
	return paths
}

// probeOf finds or adds the probe of a path. It returns nil if the path's ranges cannot be known yet, or need not be.
func (p *scanPlanner) probeOf(path *accessPath) *probe {
	if path.test == nil || path.reach.Whole || !knowsKeys(path.test, path.parts[:path.reach.Depth]) {
		return nil
	}
	keys := p.keysOf(path)
	for _, known := range p.o.probes {
		if s := known.scan; s.TableRef == p.scan.TableRef && s.Index == path.index && plan.SameTest(s.Keys.Test, keys.Test) {
			return known
		}
	}
	if len(p.o.probes) == maxProbes {
		return nil
	}
	added := &probe{scan: &plan.Scan{TableRef: p.scan.TableRef}, prior: path.reach.Share * p.rows, tableRows: p.rows}
	added.scan.Index, added.scan.Keys, added.scan.EntryCost = path.index, keys, path.entryCost
	if expr.All(keys.Test.Terms(), (*plan.KeyTest).IsLeaf) {
		added.conditions = keys.Conditions()
	}
	p.o.probes, p.o.peeked = append(p.o.probes, added), true
	return added
}

// probeOn returns the probe of the scan's conditions in an index, or nil.
func (p *scanPlanner) probeOn(index *catalog.Index) *probe {
	for _, found := range p.probes {
		if found.scan.Index == index {
			return found
		}
	}
	return nil
}

// knowsKeys reports whether all the values that a test compares parts with are knowable.
func knowsKeys(k *plan.KeyTest, parts []catalog.IndexPart) bool {
	if k.IsLeaf() {
		return plan.PartOf(parts, k.Column) < 0 || expr.All(k.Values, isKnowable)
	}
	return expr.All(k.Children, func(child *plan.KeyTest) bool { return knowsKeys(child, parts) })
}

// deepen counts up to a new limit. The deepest count is only for a range that statistics take for a smaller one.
func (o *optimizer) deepen(p *probe, limit int) {
	if !p.isExact() && p.limit < limit && (limit < deepestProbe || p.prior < deepestProbe) {
		p.counted, p.limit = countEntries(o.environment, o.env, p.scan, limit), limit
	}
}

// countEntries counts the entries in a scan's ranges, up to limit. It returns -1
// for an error, which the statement will meet again if it matters.
func countEntries(c Environment, values *expr.Env, n *plan.Scan, limit int) int {
	if n.Table.Partitioning != nil {
		return countInFragments(c, values, n, limit)
	}
	ranges, err := new(keyrange.Builder).Ranges(n, values)
	if err != nil {
		return -1
	}
	probed, sum := min(len(ranges), probedRanges), 0
	for i := range probed {
		count := 1
		if r := ranges[i*len(ranges)/probed]; !r.Whole {
			count, err = c.Count(r.Span, limit-sum+1)
		}
		if err != nil {
			return -1
		}
		sum += count
		if sum*len(ranges)/probed >= limit {
			return limit
		}
	}
	return sum * len(ranges) / max(probed, 1)
}

// applyProbes returns the share of rows that meet those conditions which have been probed, and the other conditions.
func (e *estimator) applyProbes(conditions []expr.Expr) (share float64, rest []expr.Expr) {
	isAmong := func(condition expr.Expr) bool { return plan.ContainsExpr(rest, condition) }
	share, rest = 1, conditions
	for {
		var best *probe
		for _, p := range e.probes {
			if p.limit > 0 && p.conditions != nil && (best == nil || p.share() < best.share()) &&
				expr.All(p.conditions, isAmong) {
				best = p
			}
		}
		if best == nil {
			return share, rest
		}
		share *= best.share()
		rest = slices.DeleteFunc(slices.Clone(rest), func(e expr.Expr) bool { return plan.ContainsExpr(best.conditions, e) })
	}
}
