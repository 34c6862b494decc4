package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// maxUnionArms bounds the indexes that are read for one OR.
const maxUnionArms = 16

// preferUnion replaces the scan's Access if it is much cheaper to serve each arm of an OR from its own index.
func (p *scanPlanner) preferUnion(scan *plan.Scan, best candidate) candidate {
	// A scan that is cheap only because it hopes to stop early gets the union as a rival.
	hopes := p.takesShortcuts() && p.demand.wanted > 0 && (best.ordered || p.demand.order == nil) &&
		scan.Union == nil && scan.Skip == nil
	isCheap := p.isProbed() && !p.scan.Locks() && p.demand.costOfOpening(best) < costToDoubt
	if isCheap && !hopes {
		return best
	}
	for _, term := range p.test.Terms() {
		if term.Op != expr.OpOr || len(term.Children) > maxUnionArms || best.single || testsOneColumn(term.Children) {
			continue
		}
		access := plan.Access{Index: scan.Table.Indexes[0], Columns: scan.Columns, NeedsKey: scan.NeedsKey}
		switch c, ok := p.unionOf(term.Children, &access); {
		case !ok || len(slices.Compact(slices.Clone(access.Candidates))) == 1:
			// One index with several ranges does the same with less work.
		case !isCheap && 2*p.demand.expense(c) < p.demand.expense(best):
			scan.Access, best, hopes = access, c, false
		case hopes:
			access.EntryCost = c.cost / max(access.Rows, 1)
			scan.Rivals = append(scan.Rivals, &plan.Scan{TableRef: scan.TableRef, Read: scan.Read, Access: access})
			hopes = false
		}
	}
	return best
}

// testsOneColumn spares the probes of arms that would all choose one index.
func testsOneColumn(arms []*plan.KeyTest) bool {
	return expr.All(arms, func(arm *plan.KeyTest) bool {
		return arm.IsLeaf() && arm.Op != plan.OpConstant && arm.Column == arms[0].Column
	})
}

func (p *scanPlanner) unionOf(arms []*plan.KeyTest, access *plan.Access) (c candidate, ok bool) {
	for _, arm := range arms {
		// A source reads no column, so every index covers it.
		source := &plan.Scan{TableRef: p.scan.TableRef, Hints: p.scan.Hints, Read: p.scan.Read}
		planner := scanPlanner{
			o: p.o, scan: source, demand: demand{loops: 1}, own: p.own, rows: p.rows, kept: p.rows, isArm: true,
			test: p.withOtherTerms(arm),
		}
		c.cost += planner.choose(source).cost
		if source.Keys == nil {
			return c, false
		}
		source.NeedsKey, source.KeysOnly = true, true
		access.Union, access.Rows = append(access.Union, source), access.Rows+source.Rows
		access.Candidates = append(access.Candidates, source.Index)
	}
	c.upfront = c.cost + sortCost(access.Rows)
	c.cost = c.upfront + access.Rows*costFetch
	c.rows = min(access.Rows, p.kept)
	return c, true
}

// withOtherTerms adds to an arm what all rows must pass, as a in a AND (b OR c), for indexes that begin with that.
func (p *scanPlanner) withOtherTerms(arm *plan.KeyTest) *plan.KeyTest {
	others := slices.DeleteFunc(slices.Clone(p.test.Terms()), func(term *plan.KeyTest) bool { return !term.IsLeaf() })
	if !p.isProbed() || len(others) == 0 {
		return arm
	}
	return plan.CombineTests(expr.OpAnd, append(others, arm.Terms()...))
}
