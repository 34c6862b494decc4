package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// A lookup is the two ways to find, again and again, the rows of an input that meet
// conditions on values from outside it. Either may be missing, but not both.
type lookup struct {
	joined inputSet
	runs   float64
	// direct runs the input afresh under all the conditions, as in an index join.
	direct candidate
	// held runs it once under those that it can, and keeps the rows, as in a hash join.
	held candidate
	// repeats is set if direct gains little from the outside values, and so does the same work each time.
	repeats bool
}

// best chooses for an input that is opened loops times.
func (l *lookup) best(loops float64) candidate {
	switch {
	case l.held.node == nil || loops <= l.runs:
		return l.direct
	case l.repeats || l.held.total(loops) < l.direct.total(loops):
		return l.held
	}
	return l.direct
}

func (o *optimizer) bestLookup(in *joinInput, conditions []expr.Expr, loops float64) candidate {
	l := o.newLookup(in, conditions, loops)
	return l.best(loops)
}

func (o *optimizer) planDirect(in *joinInput, d demand) candidate {
	if scan, isTable := in.node.(*plan.Scan); isTable {
		return o.planScan(scan, d)
	}
	return o.plan(in.node, d)
}

func (o *optimizer) newLookup(in *joinInput, conditions []expr.Expr, loops float64) (l lookup) {
	var stable, volatile, own, joining []expr.Expr
	for _, condition := range conditions {
		if plan.IsVolatile(condition) {
			volatile = append(volatile, condition)
			continue
		}
		stable = append(stable, condition)
		if _, outside := plan.SlotsRead(condition, in.slots); outside {
			joining = append(joining, condition)
		} else {
			own = append(own, condition)
		}
	}
	if in.lateral || in.Recursive {
		return lookup{direct: o.filter(o.planDirect(in, demand{conditions: stable, loops: loops}), volatile)}
	}
	l.runs = in.runs
	if in.alone == nil {
		in.alone = new(o.planDirect(in, demand{conditions: own, loops: in.runs}))
	}
	_, isTable := in.node.(*plan.Scan)
	if len(joining) > 0 && (isTable || in.Volatility != expr.Volatile && o.tryAgain()) {
		l.direct = o.planDirect(in, demand{conditions: stable, loops: loops})
		l.repeats = l.direct.cost > 0.9*in.alone.cost && !l.direct.single
	} else {
		l.direct, l.repeats = o.filter(*in.alone, joining), true
	}
	l.direct = o.filter(l.direct, volatile)
	l.held = o.filter(o.hold(in, joining), volatile)
	return l
}

// hold keeps the rows of an input, hashed by the equalities among the conditions.
func (o *optimizer) hold(in *joinInput, conditions []expr.Expr) candidate {
	keys, probes, rest := splitHashKeys(conditions, in.slots)
	equalities := slices.DeleteFunc(slices.Clone(conditions), func(e expr.Expr) bool { return slices.Contains(rest, e) })
	rows := in.alone.rows * o.selectivity(equalities, in.slots, in.alone.rows)
	held := candidate{
		node:   &plan.Materialize{Input: in.alone.node, Keys: keys, Probes: probes, Outer: in.Outer, Rows: rows},
		rows:   rows,
		cost:   costHashProbe + rows*costEvaluate,
		setup:  in.alone.total(in.runs) + in.runs*hashingCost(in.alone.rows),
		single: in.alone.single,
	}
	return o.filter(held, rest)
}
