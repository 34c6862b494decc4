package optimize

import (
	"sort"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// stepsWithin estimates what part of a histogram's step lies between the bounds that some conditions put on a
// column of integers or dates. It takes the values there to be evenly spread, and gives 1 if it cannot tell.
func (e *estimator) stepsWithin(c columnTests, quantiles []value.Value) float64 {
	last := len(quantiles) - 1
	kind := quantiles[last].Kind()
	if kind != value.KindInt && kind != value.KindUint && kind != value.KindDate && kind != value.KindDateTime {
		return 1
	}
	var lows, highs []expr.Expr
	for _, condition := range c.measurable {
		switch name, args := plan.CallOf(condition); {
		case len(args) < 2 || !plan.IsBareColumn(args[0]):
		case name == expr.OpBetween:
			lows, highs = append(lows, args[1]), append(highs, args[2])
		case name == expr.OpGT || name == expr.OpGE:
			lows = append(lows, args[1])
		case name == expr.OpLT || name == expr.OpLE:
			highs = append(highs, args[1])
		}
	}
	low, hasLow := e.positionOf(lows, kind)
	high, hasHigh := e.positionOf(highs, kind)
	above := sort.Search(last, func(i int) bool { return !quantiles[i].IsNull() && position(quantiles[i]) > low })
	if !hasLow || !hasHigh || above == 0 || quantiles[above-1].IsNull() {
		return 1
	}
	return min(max(high-low+1, 1)/max(position(quantiles[above])-position(quantiles[above-1]), 1), 1)
}

// positionOf evaluates the first of some bounds, if it can be placed among values of a kind.
func (e *estimator) positionOf(bounds []expr.Expr, kind value.Kind) (float64, bool) {
	if len(bounds) == 0 || !isKnowable(bounds[0]) {
		return 0, false
	}
	v, err := bounds[0].Eval(e.env)
	return position(v), err == nil && (v.Kind() == kind || v.Kind() == value.KindInt && kind == value.KindUint)
}

func position(v value.Value) float64 {
	if v.Kind() == value.KindUint {
		return float64(v.Uint())
	}
	return float64(v.Int())
}
