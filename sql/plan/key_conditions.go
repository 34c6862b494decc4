package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
)

// A keyTest is what a condition implies about single columns, in a form that an index can
// answer. Every row that meets the condition passes the test. A nil test passes all rows.
type keyTest struct {
	// op is OpAnd or OpOr over children; or it compares column with values, and source is the condition that it came from.
	op       string
	children []*keyTest
	column   int
	values   []expr.Expr
	source   expr.Expr
}

const opNotNull = "is not null"

func mirrored(op string) string {
	switch op {
	case expr.OpLT:
		return expr.OpGT
	case expr.OpLE:
		return expr.OpGE
	case expr.OpGT:
		return expr.OpLT
	case expr.OpGE:
		return expr.OpLE
	}
	return op
}

func (k *keyTest) isLeaf() bool { return k.children == nil }

// isEquality reports whether a leaf lists the values that its column may have.
func (k *keyTest) isEquality() bool {
	return k.op == expr.OpEQ || k.op == expr.OpIn || k.op == expr.OpNullSafeEQ || k.op == expr.OpIsNull
}

// combineTests joins tests by OpAnd or OpOr. It reuses the slice.
func combineTests(op string, tests []*keyTest) *keyTest {
	if op == expr.OpOr && slices.Contains(tests, nil) {
		return nil
	}
	switch tests = slices.DeleteFunc(tests, func(k *keyTest) bool { return k == nil }); len(tests) {
	case 0:
		return nil
	case 1:
		return tests[0]
	}
	return &keyTest{op: op, children: tests}
}

// terms returns tests that must all pass for k to pass.
func (k *keyTest) terms() []*keyTest {
	switch {
	case k == nil:
		return nil
	case k.op == expr.OpAnd:
		return k.children
	}
	return []*keyTest{k}
}

// fixes reports whether only one value of a column passes.
func (k *keyTest) fixes(column int) bool {
	return slices.ContainsFunc(k.terms(), func(term *keyTest) bool {
		return term.isEquality() && term.column == column && len(term.values) <= 1
	})
}

// fixedValues lists the columns that must equal something.
func (k *keyTest) fixedValues() (fixed []Assignment) {
	for _, term := range k.terms() {
		if term.op == expr.OpEQ {
			fixed = append(fixed, Assignment{Column: term.column, Value: term.values[0]})
		}
	}
	return fixed
}

func partOf(parts []catalog.IndexPart, column int) int {
	return slices.IndexFunc(parts, func(part catalog.IndexPart) bool { return part.Column == column })
}

// on returns what k says of the columns of an index, with the tests of earlier parts first.
func (k *keyTest) on(parts []catalog.IndexPart) *keyTest {
	if k.isLeaf() {
		if partOf(parts, k.column) < 0 {
			return nil
		}
		return k.sharingValues()
	}
	children := make([]*keyTest, len(k.children))
	for i, child := range k.children {
		children[i] = child.on(parts)
	}
	combined := combineTests(k.op, children)
	if combined != nil && combined.op == expr.OpAnd {
		slices.SortStableFunc(combined.children, func(a, b *keyTest) int { return a.firstPart(parts) - b.firstPart(parts) })
	}
	return combined
}

// sharingValues returns a leaf whose values are computed, and warn, once for it and its condition together.
func (k *keyTest) sharingValues() *keyTest {
	if !slices.ContainsFunc(k.values, func(e expr.Expr) bool { return len(e.Children()) > 0 }) {
		return k
	}
	shared := *k
	shared.values = make([]expr.Expr, len(k.values))
	for i, e := range k.values {
		shared.values[i] = expr.Once(e)
	}
	return &shared
}

func (k *keyTest) firstPart(parts []catalog.IndexPart) int {
	if k.isLeaf() {
		return partOf(parts, k.column)
	}
	return k.children[0].firstPart(parts)
}

func (p *scanPlanner) testOfAll(conditions []expr.Expr) *keyTest {
	tests := make([]*keyTest, len(conditions))
	for i, condition := range conditions {
		tests[i] = p.testOf(condition)
	}
	return combineTests(expr.OpAnd, tests)
}

func (p *scanPlanner) testOf(condition expr.Expr) *keyTest {
	name, args := callOf(condition)
	switch name {
	case expr.OpAnd:
		return p.testOfAll(operandsOf(nil, name, condition))
	case expr.OpOr:
		return p.testOfAny(condition)
	case expr.OpIsNull:
		// On a NOT NULL column it is false, or has a meaning of its own, as for a zero date.
		if !args[0].Type().NotNull {
			return p.leaf(condition, name, args[0], nil)
		}
	case expr.OpNot:
		if inner, operands := callOf(args[0]); inner == expr.OpIsNull {
			return p.leaf(condition, opNotNull, operands[0], nil)
		}
	case expr.OpIn, expr.OpBetween, expr.OpLike:
		return p.leaf(condition, name, args[0], args[1:])
	case expr.OpEQ, expr.OpNullSafeEQ, expr.OpNE, expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		if test := p.leaf(condition, name, args[0], args[1:]); test != nil {
			return test
		}
		return p.leaf(condition, mirrored(name), args[1], args[:1])
	}
	return nil
}

// testOfAny turns a = 1 OR a = 2 into a IN (1, 2), and any other OR into one of tests.
func (p *scanPlanner) testOfAny(condition expr.Expr) *keyTest {
	var tests []*keyTest
	for _, arm := range operandsOf(nil, expr.OpOr, condition) {
		test := p.testOf(arm)
		if test == nil {
			return nil
		}
		tests = append(tests, test)
	}
	list := &keyTest{op: expr.OpIn, column: tests[0].column, source: condition}
	for _, test := range tests {
		if test.op != expr.OpEQ && test.op != expr.OpIn || test.column != list.column {
			return combineTests(expr.OpOr, tests)
		}
		list.values = append(list.values, test.values...)
	}
	return list
}

// leaf makes a test if operand is a column, and the values are known before the scan starts.
func (p *scanPlanner) leaf(source expr.Expr, op string, operand expr.Expr, values []expr.Expr) *keyTest {
	column, ok := p.columnOf(operand)
	if !ok {
		return nil
	}
	test := &keyTest{op: op, column: column, values: values, source: source}
	for _, v := range values {
		if readsAny(v, p.own) || isVolatile(v) || !test.canSeek(p.scan.Table.Columns[column], v) {
			return nil
		}
	}
	return test
}

func (k *keyTest) canSeek(column *catalog.Column, v expr.Expr) bool {
	if k.op == expr.OpLike {
		return column.Type.IsString() && k.values[0].Type().Collation == column.Type.Collation
	}
	return expr.Seekable(column.Type, v.Type())
}

// keyReach estimates how far a test narrows an index.
type keyReach struct {
	// share is the fraction of the entries that lie in its ranges.
	share, ranges float64
	// depth is the number of leading parts that bound some range, and exact of those that are equal to a value.
	depth, exact int
	// whole is set if every range gives a value other than NULL to every part.
	whole bool
	// nullable is set if some part is matched with NULL.
	nullable bool
}

// reachOf examines the parts from the one at position from; those before it are already fixed.
func (p *scanPlanner) reachOf(k *keyTest, parts []catalog.IndexPart, from int) keyReach {
	if k.op == expr.OpOr {
		return p.reachOfAny(k, parts, from)
	}
	r := keyReach{share: 1, ranges: 1, depth: from, exact: from}
	terms := k.terms()
	var sources []expr.Expr
	for r.depth == r.exact && r.depth < len(parts) && partOf(parts, parts[r.depth].Column) == r.depth {
		var equality *keyTest
		found := len(sources)
		for _, term := range terms {
			if term.isLeaf() && term.column == parts[r.depth].Column {
				sources = append(sources, term.source)
				if term.isEquality() && (equality == nil || len(term.values) < len(equality.values)) {
					equality = term
				}
			}
		}
		if len(sources) == found {
			break
		}
		if r.depth++; equality != nil {
			r.exact++
			r.ranges *= float64(max(len(equality.values), 1))
			r.nullable = r.nullable || equality.op == expr.OpIsNull || equality.op == expr.OpNullSafeEQ
		}
	}
	if sources != nil {
		r.share = p.o.selectivity(sources, p.own, p.rows)
	}
	r.whole = r.exact == len(parts) && !r.nullable
	return p.narrowByAlternatives(r, terms, parts)
}

// narrowByAlternatives continues r with the most selective OR among the terms.
func (p *scanPlanner) narrowByAlternatives(r keyReach, terms []*keyTest, parts []catalog.IndexPart) keyReach {
	best := r
	for _, term := range terms {
		if term.op != expr.OpOr || r.exact == len(parts) {
			continue
		}
		if more := p.reachOfAny(term, parts, r.exact); more.depth > r.exact && (r.share*more.share < best.share || best.depth == 0) {
			best = more
			best.share, best.ranges, best.depth = r.share*more.share, r.ranges*more.ranges, max(r.depth, more.depth)
			best.whole, best.nullable = more.whole && !r.nullable, more.nullable || r.nullable
		}
	}
	return best
}

func (p *scanPlanner) reachOfAny(k *keyTest, parts []catalog.IndexPart, from int) keyReach {
	all := keyReach{exact: len(parts), whole: true}
	for _, child := range k.children {
		r := p.reachOf(child, parts, from)
		if r.depth == from {
			return r
		}
		all.share, all.ranges = min(all.share+r.share, 1), all.ranges+r.ranges
		all.depth, all.exact = max(all.depth, r.depth), min(all.exact, r.exact)
		all.whole, all.nullable = all.whole && r.whole, all.nullable || r.nullable
	}
	return all
}
