package optimize

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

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

// fixedValues lists the columns that must equal something.
func fixedValues(k *plan.KeyTest) (fixed []plan.Assignment) {
	for _, term := range k.Terms() {
		if term.Op == expr.OpEQ {
			fixed = append(fixed, plan.Assignment{Column: term.Column, Value: term.Values[0]})
		}
	}
	return fixed
}

func (p *scanPlanner) testOfAll(conditions []expr.Expr) *plan.KeyTest {
	tests := make([]*plan.KeyTest, len(conditions))
	for i, condition := range conditions {
		tests[i] = p.testOf(condition)
	}
	return plan.CombineTests(expr.OpAnd, tests)
}

func (p *scanPlanner) testOf(condition expr.Expr) *plan.KeyTest {
	name, args := plan.CallOf(condition)
	switch name {
	case expr.OpAnd:
		return p.testOfAll(plan.OperandsOf(nil, name, condition))
	case expr.OpOr:
		return p.testOfAny(condition)
	case expr.OpIsNull:
		// On a NOT NULL column it is false, or has a meaning of its own, as for a zero date.
		if !args[0].Type().NotNull {
			return p.leaf(condition, name, args[0], nil)
		}
	case expr.OpNot:
		if inner, operands := plan.CallOf(args[0]); inner == expr.OpIsNull {
			return p.leaf(condition, plan.OpNotNull, operands[0], nil)
		}
		return p.testOfNot(condition, args[0])
	case expr.OpIsFalse:
		return p.testOfFlag(condition, expr.OpEQ, args[0])
	case "":
		return p.testOfFlag(condition, expr.OpNE, condition)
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
func (p *scanPlanner) testOfAny(condition expr.Expr) *plan.KeyTest {
	var tests, constants []*plan.KeyTest
	for _, arm := range plan.OperandsOf(nil, expr.OpOr, condition) {
		if test := p.testOf(arm); test != nil {
			tests = append(tests, test)
		} else if test = p.testOfConstant(arm); test != nil {
			constants = append(constants, test)
		} else {
			return nil
		}
	}
	if tests == nil {
		return nil
	}
	if constants != nil {
		return plan.CombineTests(expr.OpOr, append(tests, constants...))
	}
	list := &plan.KeyTest{Op: expr.OpIn, Column: tests[0].Column, Source: condition}
	for _, test := range tests {
		if test.Op != expr.OpEQ && test.Op != expr.OpIn || test.Column != list.Column {
			return plan.CombineTests(expr.OpOr, tests)
		}
		list.Values = append(list.Values, test.Values...)
	}
	return list
}

// leaf makes a test if operand is a column, and the values are known before the scan starts.
func (p *scanPlanner) leaf(source expr.Expr, op string, operand expr.Expr, values []expr.Expr) *plan.KeyTest {
	column, ok := p.columnOf(operand)
	if !ok {
		return nil
	}
	test := &plan.KeyTest{Op: op, Column: column, Values: values, Source: source}
	for _, v := range values {
		if plan.ReadsAny(v, p.own) || plan.IsVolatile(v) || !canSeek(test, p.scan.Table.Columns[column], v) {
			return nil
		}
	}
	return test
}

func canSeek(k *plan.KeyTest, column *catalog.Column, v expr.Expr) bool {
	if k.Op == expr.OpLike {
		return column.Type.IsString() && k.Values[0].Type().Collation == column.Type.Collation
	}
	return expr.Seekable(column.Type, v.Type())
}

// reachOf examines the parts from the one at position from; those before it are already fixed.
func (p *scanPlanner) reachOf(k *plan.KeyTest, parts []catalog.IndexPart, from int) plan.KeyReach {
	if k.Op == expr.OpOr {
		return p.reachOfAny(k, parts, from)
	}
	r := plan.KeyReach{Share: 1, Ranges: 1, Depth: from, Exact: from}
	terms := k.Terms()
	var sources []expr.Expr
	for r.Depth == r.Exact && r.Depth < len(parts) && plan.PartOf(parts, parts[r.Depth].Column) == r.Depth {
		var equality *plan.KeyTest
		found := len(sources)
		for _, term := range terms {
			if term.IsLeaf() && term.Column == parts[r.Depth].Column {
				sources = append(sources, term.Source)
				if term.IsEquality() && (equality == nil || len(term.Values) < len(equality.Values)) {
					equality = term
				}
			}
		}
		if len(sources) == found {
			break
		}
		r.Depth++
		if equality != nil {
			r.Exact++
			r.Ranges *= float64(max(len(equality.Values), 1))
			r.Nullable = r.Nullable || equality.Op == expr.OpIsNull || equality.Op == expr.OpNullSafeEQ
		}
	}
	if sources != nil {
		r.Share = p.o.selectivity(sources, p.own, p.rows)
	}
	r.Whole = r.Exact == len(parts) && !r.Nullable
	return p.narrowByAlternatives(r, terms, parts)
}

// narrowByAlternatives continues r with the most selective OR among the terms.
func (p *scanPlanner) narrowByAlternatives(
	r plan.KeyReach, terms []*plan.KeyTest, parts []catalog.IndexPart,
) plan.KeyReach {
	best := r
	for _, term := range terms {
		if term.Op != expr.OpOr || r.Exact == len(parts) {
			continue
		}
		if more := p.reachOfAny(term, parts, r.Exact); more.Depth > r.Exact &&
			(r.Share*more.Share < best.Share || best.Depth == 0) {
			best = more
			best.Share, best.Ranges, best.Depth = r.Share*more.Share, r.Ranges*more.Ranges, max(r.Depth, more.Depth)
			best.Whole, best.Nullable = more.Whole && !r.Nullable, more.Nullable || r.Nullable
		}
	}
	return best
}

func (p *scanPlanner) reachOfAny(k *plan.KeyTest, parts []catalog.IndexPart, from int) plan.KeyReach {
	all := plan.KeyReach{Exact: len(parts), Whole: true}
	for _, child := range k.Children {
		r := p.reachOf(child, parts, from)
		if child.Op == plan.OpConstant {
			r = p.reachOfConstant(child, len(parts))
		} else if r.Depth == from {
			return r
		}
		all.Share, all.Ranges = min(all.Share+r.Share, 1), all.Ranges+r.Ranges
		all.Depth, all.Exact = max(all.Depth, r.Depth), min(all.Exact, r.Exact)
		all.Whole, all.Nullable = all.Whole && r.Whole, all.Nullable || r.Nullable
	}
	return all
}
