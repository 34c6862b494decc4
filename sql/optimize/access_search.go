package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// Full-text, multi-valued and spatial indexes only lead to rows, so each is read as a source of a Union. No statistic
// says how much such a search finds. It is taken to find little, since a wrong guess the other way reads the table.
const guessedSearch = 0.001

// searchSources are scans that together find all the rows that meet a condition.
type searchSources struct {
	scans      []*plan.Scan
	rows, cost float64
}

// preferSearch replaces the scan's Access by a search, unless it has found a range of an index that is cheaper.
func (p *scanPlanner) preferSearch(scan *plan.Scan, best candidate) candidate {
	isOrdered := func(index *catalog.Index) bool { return index.Kind == catalog.OrderedIndex }
	if best.single || expr.All(scan.Table.Indexes, isOrdered) {
		return best
	}
	found := p.searchForAll(p.demand.conditions)
	if found == nil {
		return best
	}
	c := candidate{rows: min(found.rows, p.kept), cost: found.cost + found.rows*costFetch}
	if !scan.ReadsAll() && best.cost <= c.cost {
		return best
	}
	scan.Access = plan.Access{
		Index: scan.Table.Indexes[0], Columns: scan.Columns, NeedsKey: scan.NeedsKey, Union: found.scans, Rows: found.rows,
	}
	for _, source := range found.scans {
		scan.Candidates = append(scan.Candidates, source.Index)
	}
	if source := scan.OnlySource(); source != nil && source.Search != nil && len(p.demand.order) == 1 {
		c.ordered = p.demand.order[0].Descending && p.searchRead(p.demand.order[0].Expr) == source.Search
	}
	return c
}

// searchForAll returns the cheapest search for any one of the conditions, or nil.
func (p *scanPlanner) searchForAll(conditions []expr.Expr) (best *searchSources) {
	for _, condition := range conditions {
		if found := p.searchFor(condition); found != nil && (best == nil || found.cost < best.cost) {
			best = found
		}
	}
	return best
}

func (p *scanPlanner) searchFor(condition expr.Expr) *searchSources {
	switch name, args := plan.CallOf(condition); name {
	case expr.OpAnd:
		return p.searchForAll(args)
	case expr.OpOr:
		return p.searchForAny(plan.OperandsOf(nil, name, condition))
	}
	condition = requiredTrue(condition)
	if search := p.searchRead(condition); search != nil && p.o.environment.CanRead(search.Index) {
		// It runs in any case, for the condition's sake, so its rows cost nothing to find.
		return p.newSource(plan.Access{Index: search.Index, Search: search}, 0)
	}
	for _, index := range p.scan.Table.Indexes {
		if index.Kind == catalog.OrderedIndex || !p.isAllowed(index) {
			continue
		}
		if keys := p.keysOfSearch(index, condition); keys != nil {
			return p.newSource(plan.Access{Index: index, Keys: keys}, costSeek)
		}
	}
	return nil
}

// searchForAny serves an OR if some arm is a search, and each of the others has an index too.
func (p *scanPlanner) searchForAny(arms []expr.Expr) *searchSources {
	var all searchSources
	var others []*plan.KeyTest
	for _, arm := range arms {
		if found := p.searchFor(arm); found != nil {
			all.scans, all.rows, all.cost = append(all.scans, found.scans...), all.rows+found.rows, all.cost+found.cost
		} else {
			others = append(others, p.testOf(arm))
		}
	}
	if all.scans == nil || len(others) > maxUnionArms || slices.Contains(others, nil) {
		return nil
	}
	var access plan.Access
	c, ok := p.unionOf(others, &access)
	if !ok {
		return nil
	}
	return &searchSources{append(all.scans, access.Union...), all.rows + access.Rows, all.cost + c.cost}
}

func (p *scanPlanner) newSource(access plan.Access, seek float64) *searchSources {
	access.NeedsKey, access.KeysOnly, access.Rows = true, true, max(p.rows*guessedSearch, 1)
	source := &plan.Scan{TableRef: p.scan.TableRef, Read: p.scan.Read, Access: access}
	return &searchSources{[]*plan.Scan{source}, access.Rows, seek + access.Rows*costEntry}
}

// requiredTrue returns x for a comparison of x with a number that 0 would fail, such as x > 0 or x = 1, and
// otherwise the condition itself.
func requiredTrue(condition expr.Expr) expr.Expr {
	name, args := plan.CallOf(condition)
	if !isComparison(name) {
		return condition
	}
	for i, arg := range args {
		if other := args[1-i]; expr.IsLiteral(other) && other.Type().IsNumber() && arg.Type().IsNumber() {
			onZero := slices.Clone(args)
			onZero[i] = &expr.Const{Value: arg.Type().Zero(), Typ: arg.Type()}
			if holds, err := expr.Holds(condition.WithChildren(onZero), expr.Settings{}.BindingEnv()); !holds && err == nil {
				return arg
			}
		}
	}
	return condition
}

// searchRead returns the table's search whose relevance e is, or nil.
func (p *scanPlanner) searchRead(e expr.Expr) *plan.TextSearch {
	name, args := plan.CallOf(e)
	for _, search := range p.scan.Searches {
		if name == expr.OpMatch && expr.Equal(args[0], &expr.Column{Slot: search.Slot}) {
			return search
		}
	}
	return nil
}

// keysOfSearch returns the entries of a multi-valued or spatial index that a condition confines it to, or nil.
func (p *scanPlanner) keysOfSearch(index *catalog.Index, condition expr.Expr) *plan.KeyFilter {
	var test *plan.KeyTest
	at := 0
	switch index.Kind {
	case catalog.SpatialIndex:
		test = p.testOfGeometry(index.Parts[0].Column, condition)
	case catalog.MultiValuedIndex:
		at = p.scan.Table.ArrayPart(index)
		test = p.testOfArray(index.Parts[at].Column, condition)
	}
	if test == nil || plan.ReadsAny(test.Values[0], p.own) || plan.IsVolatile(test.Values[0]) {
		return nil
	}
	test.Source = condition
	if earlier := index.Parts[:at]; at > 0 {
		if p.test == nil || p.reachOf(p.test, earlier, 0).Exact < at {
			return nil
		}
		test = plan.CombineTests(expr.OpAnd, []*plan.KeyTest{p.test.OnIndex(earlier), test})
	}
	reach := plan.KeyReach{Share: guessedSearch, Ranges: 1, Depth: at + 1, Exact: at}
	return &plan.KeyFilter{Table: p.scan.Table, Index: index, Parts: index.Parts[:at+1], Test: test, Reach: reach}
}

// testOfGeometry sees in a condition a relation between a column and a window. Like MySQL it passes over a column that
// may mix systems, whose cells would not be comparable.
func (p *scanPlanner) testOfGeometry(column int, condition expr.Expr) *plan.KeyTest {
	name, args := plan.CallOf(condition)
	if !builtin.NeedsBoxesToMeet(name) || p.scan.Table.Columns[column].Type.SRID == nil {
		return nil
	}
	for i, arg := range args {
		if position, ok := p.columnOf(arg); ok && position == column {
			return &plan.KeyTest{Op: plan.OpNear, Column: column, Values: args[1-i:][:1]}
		}
	}
	return nil
}

// testOfArray sees in a condition a test of the document whose elements a column holds.
func (p *scanPlanner) testOfArray(column int, condition expr.Expr) *plan.KeyTest {
	name, args := plan.CallOf(condition)
	// The test that it is, by the position of the document among the two arguments.
	ops, known := map[string][2]string{
		"json_memberof": {"", plan.OpHasAny},
		"json_overlaps": {plan.OpHasAny, plan.OpHasAny},
		"json_contains": {plan.OpHasAll, plan.OpWithin},
	}[name]
	if !known || len(args) != 2 {
		return nil
	}
	_, indexed := plan.CallOf(p.o.indexedExprs(p.scan)[column])
	for i, op := range ops {
		if op != "" && indexed != nil && isSameDocument(args[i], indexed[0]) {
			return &plan.KeyTest{Op: op, Column: column, Values: args[1-i:][:1]}
		}
	}
	return nil
}

// isSameDocument is expr.Equal, except that the collation of a path does not matter.
func isSameDocument(a, b expr.Expr) bool {
	nameA, argsA := plan.CallOf(a)
	nameB, argsB := plan.CallOf(b)
	if nameA != "json_extract" || nameB != nameA {
		return expr.Equal(a, b)
	}
	return isSameDocument(argsA[0], argsB[0]) && slices.EqualFunc(argsA[1:], argsB[1:], func(a, b expr.Expr) bool {
		x, okA := a.(*expr.Const)
		y, okB := b.(*expr.Const)
		return okA && okB && value.Identical(x.Value, y.Value)
	})
}
