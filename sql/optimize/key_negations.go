package optimize

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// These tests keep most rows unless the values are skewed, so only a table that is probed has them.

var opposites = map[string]string{
	expr.OpEQ: plan.OpNotIn, expr.OpIn: plan.OpNotIn, expr.OpBetween: plan.OpNotBetween,
	expr.OpLT: expr.OpGE, expr.OpGE: expr.OpLT, expr.OpGT: expr.OpLE, expr.OpLE: expr.OpGT,
}

// testOfNot is the test of source, which is NOT negated.
func (p *scanPlanner) testOfNot(source, negated expr.Expr) *plan.KeyTest {
	name, args := plan.CallOf(negated)
	if op, ok := opposites[name]; ok && p.isProbed() {
		return p.leaf(source, op, args[0], args[1:])
	}
	return p.testOfFlag(source, expr.OpEQ, negated)
}

// testOfFlag compares with zero an integer column that source takes as a truth value.
func (p *scanPlanner) testOfFlag(source expr.Expr, op string, flag expr.Expr) *plan.KeyTest {
	if !p.isProbed() || !plan.IsBareColumn(flag) || !flag.Type().IsInteger() {
		return nil
	}
	return p.leaf(source, op, flag, []expr.Expr{expr.NewLiteral(value.Int(0))})
}

// testOfConstant stands for an arm of an OR that is true for all rows or for none.
func (p *scanPlanner) testOfConstant(arm expr.Expr) *plan.KeyTest {
	if !p.isProbed() || !isKnowable(arm) {
		return nil
	}
	return &plan.KeyTest{Op: plan.OpConstant, Column: -1, Values: []expr.Expr{arm}, Source: arm}
}

// reachOfConstant goes by the present values, and leaves the depth to the other arms.
func (p *scanPlanner) reachOfConstant(k *plan.KeyTest, parts int) plan.KeyReach {
	p.o.study()
	p.o.peeked = true
	r := plan.KeyReach{Ranges: 1, Exact: parts}
	if holds, _ := expr.Holds(k.Source, p.o.env); holds {
		r.Share = 1
	}
	return r
}
