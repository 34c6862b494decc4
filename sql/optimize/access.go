package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// scanPlanner chooses the index by which a table is read.
type scanPlanner struct {
	o      *optimizer
	scan   *plan.Scan
	demand demand
	own    plan.SlotSet
	// test is what the conditions say of single columns, or nil.
	test *plan.KeyTest
	// rows are those of the table, and kept those that meet the conditions.
	rows, kept float64
	probes     []*probe
	// isArm is set if the scan finds keys for a union.
	isArm bool
}

// An accessPath is one index, with the part of it that must be read.
type accessPath struct {
	candidate
	index   *catalog.Index
	parts   []catalog.IndexPart
	test    *plan.KeyTest
	reach   plan.KeyReach
	reverse bool
	// fetches is set if the entries lack some column that is read. entryCost includes any fetch.
	fetches, testsEntries bool
	entryCost             float64
	skip                  *plan.SkipScan
}

func (o *optimizer) newScanPlanner(n *plan.Scan, d demand) *scanPlanner {
	p := &scanPlanner{o: o, scan: n, demand: d, own: plan.YieldedBy(n), rows: o.rowsOf(n)}
	p.test = p.testOfAll(d.conditions)
	p.estimate()
	return p
}

// estimate sets rows and kept from what is known by now.
func (p *scanPlanner) estimate() {
	p.rows = p.o.rowsOf(p.scan)
	p.kept = p.rows * p.o.selectivity(p.demand.conditions, p.own, p.rows)
	for _, found := range p.probes {
		p.kept = min(p.kept, p.rows*found.share())
	}
}

// planScan reads a table under the conditions of d.
func (o *optimizer) planScan(n *plan.Scan, d demand) candidate {
	p, scan := o.newScanPlanner(n, d), *n
	var c candidate
	if n.Table.System {
		scan.Equal, scan.Rows = fixedValues(p.test), p.rows
		c = candidate{rows: p.kept, cost: costWholeIndex + p.rows*costFetch}
	} else {
		c = p.preferSearch(&scan, p.preferUnion(&scan, p.choose(&scan)))
	}
	return p.finish(&scan, c)
}

// finish gives a candidate its nodes.
func (p *scanPlanner) finish(scan *plan.Scan, c candidate) candidate {
	c.node = scan
	if len(p.demand.conditions) > 0 {
		c.node = &plan.Filter{Input: scan, Conditions: p.demand.conditions, Rows: c.rows}
	}
	return p.overPartitions(scan, c)
}

// choose fills in the scan's Access.
func (p *scanPlanner) choose(scan *plan.Scan) candidate {
	paths := p.probedPaths()
	best := p.bestOf(paths)
	for i := range paths {
		if paths[i].test != nil {
			scan.Candidates = append(scan.Candidates, paths[i].index)
		}
	}
	p.follow(scan, best)
	scan.Rivals, scan.Top = p.rivalsOf(best, paths), p.demand.limit
	p.preferSortedFetch(scan, best)
	return p.preferSkipping(scan, p.preferIntersection(scan, paths, best.candidate))
}

// usefulPaths lists the ways through one index that are worth comparing, of which there is at least one.
func (p *scanPlanner) usefulPaths() (paths []accessPath) {
	indexes := p.scan.Table.Indexes
	for _, index := range indexes {
		if !p.mayUse(index) {
			continue
		}
		if path := p.pathThrough(index, p.test); path.test != nil || path.ordered || p.isWorthScanning(index) {
			paths = append(paths, path)
		}
	}
	forced := slices.ContainsFunc(p.scan.Hints, func(hint plan.IndexHint) bool { return hint.Force })
	if paths == nil || !forced && !p.mayUse(indexes[0]) {
		paths = append(paths, p.pathThrough(indexes[0], nil))
	}
	return paths
}

func (p *scanPlanner) bestOf(paths []accessPath) *accessPath {
	best := &paths[0]
	for i := 1; i < len(paths); i++ {
		if p.isBetter(&paths[i], best) {
			best = &paths[i]
		}
	}
	return best
}

// follow makes a scan read by a path.
func (p *scanPlanner) follow(scan *plan.Scan, path *accessPath) {
	scan.Index, scan.Keys, scan.Ordered, scan.Reverse = path.index, p.keysOf(path), path.ordered, path.reverse
	scan.Union, scan.Intersects, scan.Rows = nil, false, path.reach.Share*p.rows
	scan.Shortcuts = plan.Shortcuts{TestsEntries: path.testsEntries, Skip: path.skip, EntryCost: path.entryCost}
	if path.skip != nil {
		scan.Rows *= path.skip.Keys.Reach.Share
	}
}

func (p *scanPlanner) keysOf(path *accessPath) *plan.KeyFilter {
	if path.test == nil {
		return nil
	}
	if found := p.probeOn(path.index); found != nil {
		return found.scan.Keys
	}
	parts := path.parts[:path.reach.Depth]
	return &plan.KeyFilter{
		Table: p.scan.Table, Index: path.index, Parts: parts, Test: path.test.OnIndex(parts), Reach: path.reach,
	}
}

// mayUse reports whether the scan may read ranges of an index's values.
func (p *scanPlanner) mayUse(index *catalog.Index) bool {
	return index.Kind == catalog.OrderedIndex && p.isAllowed(index)
}

func (p *scanPlanner) isAllowed(index *catalog.Index) bool {
	return p.scan.Permits(index) && (index == p.scan.Table.Indexes[0] || p.o.environment.CanRead(index))
}

// isWorthScanning reports whether to consider reading all of an index. Like MySQL, it takes a
// secondary index that has the columns needed, unless that is itself as wide as the table.
func (p *scanPlanner) isWorthScanning(index *catalog.Index) bool {
	t := p.scan.Table
	return index == t.Indexes[0] || plan.Covers(p.scan, index) && (len(index.Parts) < len(t.Columns) || t.HasRowID())
}

func (p *scanPlanner) locks(path *accessPath) bool {
	return path.reach.Whole && p.scan.Read.Intent != txn.Plain
}

func (p *scanPlanner) isBetter(a, b *accessPath) bool {
	// A locking read by unique key must lock that key, whatever it costs.
	if p.locks(a) != p.locks(b) {
		return p.locks(a)
	}
	if a.single != b.single {
		return a.single
	}
	return p.demand.expense(a.candidate) < p.demand.expense(b.candidate)
}

// keyPartsOf returns the columns that order an index's entries.
func keyPartsOf(t *catalog.Table, index *catalog.Index) []catalog.IndexPart {
	if index.Unique || index == t.Indexes[0] {
		return index.Parts
	}
	return slices.Concat(index.Parts, t.Indexes[0].Parts)
}

func (p *scanPlanner) pathThrough(index *catalog.Index, test *plan.KeyTest) accessPath {
	t := p.scan.Table
	path := accessPath{index: index, parts: keyPartsOf(t, index), reach: plan.KeyReach{Share: 1, Ranges: 1}}
	if test != nil {
		path.reach = p.reachOf(test, path.parts, 0)
	}
	if path.reach.Depth > 0 {
		path.test = test
		path.reach.Whole = path.reach.Whole && (index.Unique || index == t.Indexes[0])
	} else {
		path.cost, path.reach = costWholeIndex, plan.KeyReach{Share: p.unprunedShare(), Ranges: 1}
	}
	if path.reach.Whole {
		path.reach.Share = min(path.reach.Ranges/p.rows, 1)
		path.single = path.reach.Ranges == 1
	}
	if found := p.probeOn(index); found != nil {
		path.reach.Share = found.share()
	}
	if p.demand.order != nil {
		path.ordered = path.single
		if !path.single {
			path.ordered, path.reverse = p.givesOrder(index)
		}
	}
	p.addCost(&path)
	return path
}

func (p *scanPlanner) costOfStep(index *catalog.Index) float64 {
	if index == p.scan.Table.Indexes[0] {
		return costRow
	}
	// Of two indexes that are otherwise alike, the narrower is cheaper.
	return costEntry + 0.001*float64(len(index.Parts))
}

func (p *scanPlanner) addCost(path *accessPath) {
	path.entryCost, path.fetches = p.costOfStep(path.index), !plan.Covers(p.scan, path.index)
	if path.fetches {
		path.entryCost += costFetch * p.fetchedShare(path)
	}
	if p.scan.Locks() || p.o.environment.Locking() == plan.LockReads {
		path.entryCost += costLockRow
		if path.test == nil {
			path.cost += costLockAll
		}
		if p.demand.order == nil {
			path.upfront = path.cost
		}
	}
	read := p.rows * path.reach.Share
	path.cost += costSeek*min(path.reach.Ranges, 1+p.rows/8) + read*path.entryCost
	path.rows = min(read, p.kept)
	if path.single {
		path.rows = min(1, p.kept)
	}
	// Rivals bound what an order can cost.
	if read > path.rows && (!path.ordered || !p.takesShortcuts()) {
		path.misses = 1 - path.rows/read
	}
	p.capUnknownCost(path)
}

// givesOrder reports whether an index has the rows in the order demanded, and if so, whether backwards.
func (p *scanPlanner) givesOrder(index *catalog.Index) (ordered, reverse bool) {
	keys, ok := p.varyingKeys()
	if !ok {
		return false, false
	}
	clustered := p.scan.Table.Indexes[0]
	parts, directed := index.Parts, false
	if index != clustered {
		// A unique entry has no primary key to order it, and needs none.
		parts = slices.Concat(parts, clustered.Parts)
	}
	for i, part := range parts {
		if len(keys) == 0 {
			break
		}
		at := slices.IndexFunc(keys, func(key columnOrder) bool { return key.column == part.Column })
		if p.test.Fixes(part.Column) || at < 0 && part.Prefix == 0 && slices.Contains(parts[:i], part) {
			continue
		}
		if at < 0 || part.Prefix > 0 {
			return false, false
		}
		if !p.demand.grouping {
			backwards := keys[at].descending != part.Descending
			if at > 0 || directed && backwards != reverse {
				return false, false
			}
			reverse, directed = backwards, true
		}
		keys = slices.Delete(keys, at, at+1)
	}
	// Any keys that are left follow the whole primary key, which no two rows share.
	return true, reverse
}

type columnOrder struct {
	column     int
	descending bool
}

// varyingKeys restates the order demanded as distinct columns whose values are not fixed.
func (p *scanPlanner) varyingKeys() (keys []columnOrder, ok bool) {
	for _, key := range p.demand.order {
		column, isColumn := p.columnOf(key.Expr)
		if _, isConst := key.Expr.(*expr.Const); isConst {
			continue
		}
		if !isColumn {
			return nil, false
		}
		if !p.test.Fixes(column) && !slices.ContainsFunc(keys, func(k columnOrder) bool { return k.column == column }) {
			keys = append(keys, columnOrder{column, key.Descending})
		}
	}
	return keys, true
}

// columnOf returns the position of the table's column that e is, or that is generated by e.
func (p *scanPlanner) columnOf(e expr.Expr) (position int, ok bool) {
	column, ok := e.(*expr.Column)
	if _, isCall := e.(*expr.Call); isCall {
		position = slices.IndexFunc(p.o.indexedExprs(p.scan), func(indexed expr.Expr) bool { return expr.Equal(e, indexed) })
		return position, position >= 0
	}
	if !ok {
		return 0, false
	}
	position = column.Slot - p.scan.Base
	return position, position >= 0 && position < len(p.scan.Table.Columns)
}
