package optimize

import (
	"slices"
	"sync/atomic"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// A plan that was made for some values is right for all, but may be slow for others. Three things prevent that:
//
//   - A costly plan is not kept, since planning costs little beside it.
//   - A scan with rivals corrects itself as it runs (access_rivals.go).
//   - Otherwise the plan lists the sizes of ranges that it assumes, and they are probed before each run.

const (
	// costToTailor, for each table, is many times what planning costs.
	costToTailor = 1000
	// A plan that costs under costToDoubt cannot be much improved by a range that has shrunk.
	costToDoubt = 200
	// tolerance is how many times larger or smaller than assumed a range may be.
	tolerance = 4
)

// noteAssumptions completes a plan whose tree has a cost, and whose scans are those given.
func (o *optimizer) noteAssumptions(p *plan.Plan, cost float64, scans []*plan.Scan) {
	if len(scans) == 1 && scans[0].Skip != nil && scans[0].Rivals != nil {
		scans[0].Outrun = new(atomic.Bool)
		p.Assumptions = append(p.Assumptions, plan.Assumption{Outrun: scans[0].Outrun})
	}
	if !o.peeked {
		return
	}
	cost += costOfSubqueries(p, scans)
	if cost > costToTailor*float64(len(o.scans)) {
		p.Tailored = true
		return
	}
	for _, probed := range o.probes {
		if a := o.assumptionOf(probed, cost, scans); a.Least > 0 || a.Most > 0 {
			p.Assumptions = append(p.Assumptions, a)
		}
	}
}

func (o *optimizer) assumptionOf(p *probe, cost float64, scans []*plan.Scan) plan.Assumption {
	a, rows := plan.Assumption{Scan: p.scan}, p.share()*p.tableRows
	hasKeys := func(n *plan.Scan) bool { return n.Keys == p.scan.Keys }
	at := slices.IndexFunc(scans, hasKeys)
	alone := len(o.scans) == 1
	// Rivals are of little use to a scan that fetches no rows, since it reads as fast as they are counted.
	races := at >= 0 && alone && scans[at].Rivals != nil && p.scan.EntryCost > costFetch/2
	readsAll := p.isExact() || rows*p.scan.EntryCost <= cost
	if at >= 0 && readsAll && (p.contested && !races || o.hasOtherForms) {
		a.Most = int(tolerance*rows) + firstProbe
	} else if readsAll && races && o.isLarge(scans[at]) && scans[at].Outrun == nil {
		// A rival goes by rows, where another plan would have gathered the table.
		a.Most, a.Outrun = int(tolerance*rows)+firstProbe, new(atomic.Bool)
		scans[at].Outrun = a.Outrun
	}
	isRival := slices.ContainsFunc(scans, func(n *plan.Scan) bool { return slices.ContainsFunc(n.Rivals, hasKeys) })
	isSafe := alone && (at >= 0 || isRival)
	if cost > costToDoubt && !isSafe {
		a.Least = int(min(rows, float64(p.counted), cost/max(p.scan.EntryCost, 1)) / tolerance)
	}
	return a
}

// costOfSubqueries is that of reading once each of the scans that are not in the plan's own tree.
func costOfSubqueries(p *plan.Plan, scans []*plan.Scan) (cost float64) {
	scans = slices.Clone(scans)
	if root := *p.Statement.Source(); root != nil {
		plan.EachNode(root, func(n plan.Node) {
			scans = slices.DeleteFunc(scans, func(scan *plan.Scan) bool { return n == scan })
		})
	}
	for _, scan := range scans {
		if !scan.Ordered {
			cost += scan.Rows * scan.EntryCost
		}
	}
	return cost
}

// Suits reports whether a plan's assumptions hold for the present values.
func Suits(p *plan.Plan, c Environment) bool {
	values := c.Values()
	return expr.All(p.Assumptions, func(a plan.Assumption) bool {
		if !a.IsDue() || a.Scan == nil {
			return !a.IsDue()
		}
		count := countEntries(c, values, a.Scan, max(a.Least, a.Most+1))
		return count >= a.Least && (a.Most == 0 || count <= a.Most)
	})
}
