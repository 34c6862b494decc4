package optimize

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// planSubqueriesUnder plans the subqueries of an optimized tree that is opened loops
// times. They come last, since their best plan depends on how often they are evaluated.
// It returns an estimate of the tree's rows, which is 1 only if there cannot be more.
func (o *optimizer) planSubqueriesUnder(n plan.Node, loops float64) (rows float64) {
	evaluated := 0.0
	switch n := n.(type) {
	case *plan.Scan:
		if n.Keys != nil && n.Keys.IsSingle() {
			return 1
		}
		return max(2, n.Rows)
	case *plan.Values:
		evaluated = float64(len(n.Rows))
	case *plan.Join:
		left := o.planSubqueriesUnder(n.Left, loops)
		evaluated = left * o.planSubqueriesUnder(n.Right, loops*left)
	case *plan.Materialize:
		evaluated = max(o.planSubqueriesUnder(n.Input, 1)/loops, 2)
	case *plan.PreviousRound, *plan.JSONTable:
		return guessedRoundRows * guessedRounds
	default:
		for _, input := range n.Inputs() {
			evaluated += o.planSubqueriesUnder(*input, loops)
		}
	}
	plan.EachExpr(n, func(e expr.Expr) { o.planSubqueriesIn(e, loops*evaluated) })
	switch n := n.(type) {
	case *plan.Filter:
		return min(evaluated, max(2, n.Rows))
	case *plan.Join:
		return min(evaluated, max(2, n.Rows))
	case *plan.Materialize:
		return max(2, n.Rows)
	case *plan.Limit:
		return min(evaluated, max(2, guessCount(n.Count)))
	}
	return evaluated
}

func (o *optimizer) planSubqueriesIn(e expr.Expr, loops float64) {
	plan.EachSubquery(e, func(s *plan.Subquery) {
		if !s.Planned {
			s.Planned = true
			o.planSubquery(s, max(loops, 1))
		}
	})
}

func (o *optimizer) planSubquery(s *plan.Subquery, loops float64) {
	stable := s.KnownVolatility != expr.Volatile
	if len(s.Outer) == 0 && stable {
		loops = 1
	}
	s.Memoize = stable && (loops > 1 || len(s.Outer) == 0)
	switch s.Kind {
	case plan.Scalar:
		s.Root = o.plan(s.Root, demand{loops: loops}).node
	case plan.Exists:
		s.Root = o.plan(s.Root, demand{loops: loops, wanted: 1}).node
	case plan.Any:
		o.planAny(s, loops)
	}
	rows := o.planSubqueriesUnder(s.Root, loops)
	for _, result := range s.Results() {
		o.planSubqueriesIn(result, loops*rows)
	}
}

// planAny plans IN, ANY or ALL where it could not become a join.
func (o *optimizer) planAny(s *plan.Subquery, loops float64) {
	src := newJoinInput(s.Root, loops)
	tests := plan.ConjunctsOf(nil, s.Result)
	switch {
	case s.KnownVolatility == expr.Volatile:
		s.Root = o.plan(s.Root, demand{loops: loops}).node
	case loops > 1 && extremeKey(s) != nil:
		extremes := &plan.Extremes{Input: o.plan(s.Root, demand{loops: 1}).node, Key: extremeKey(s)}
		s.Root, s.Memoize = &plan.Materialize{Input: extremes, Rows: 1}, false
	case expr.All(tests, isNeverUnknown):
		// A row that fails the test is no different from no row.
		s.Root = o.bestLookup(src, tests, loops).node
	case len(src.Outer) > 0 || loops <= 1:
		s.Root = o.plan(s.Root, demand{loops: loops}).node
	default:
		held := &plan.Materialize{Input: o.plan(s.Root, demand{loops: 1}).node, NullAware: true, Rows: 1}
		if keys, probes, rest := splitHashKeys(tests, src.slots); len(rest) == 0 {
			held.Keys, held.Probes, s.Memoize = keys, probes, false
		}
		s.Root = held
	}
}

// extremeKey returns the subquery's side of a test other than equality, if that depends on no outer row.
// Otherwise it returns nil.
func extremeKey(s *plan.Subquery) expr.Expr {
	name, args := plan.CallOf(s.Result)
	if s.Kind != plan.Any || !isComparison(name) || name == expr.OpEQ || plan.ReadsAny(args[0], plan.YieldedBy(s.Root)) {
		return nil
	}
	if d := plan.DependenceOf(s.Root, args[1]); len(d.Outer) > 0 || args[1].Type().Members != nil {
		return nil
	}
	return args[1]
}

// isNeverUnknown reports whether a test compares two values that cannot be NULL.
func isNeverUnknown(test expr.Expr) bool {
	name, args := plan.CallOf(test)
	return isComparison(name) && expr.All(args, func(arg expr.Expr) bool {
		switch arg.(type) {
		case *expr.Column, *expr.Const:
			return arg.Type().NotNull
		}
		return false
	})
}

// asSemiJoin sees in a condition an EXISTS or IN, or the negation of one, that a join can answer.
func asSemiJoin(condition expr.Expr) (s *plan.Subquery, kind plan.JoinKind, ok bool) {
	kind = plan.SemiJoin
	if name, args := plan.CallOf(condition); name == expr.OpNot {
		condition, kind = args[0], plan.AntiJoin
	}
	s, ok = condition.(*plan.Subquery)
	if !ok || s.Kind == plan.Scalar || s.Planned || plan.IsVolatile(s) || extremeKey(s) != nil {
		return nil, kind, false
	}
	if s.Kind == plan.Any && (plan.HasSubquery(s.Result) || kind == plan.AntiJoin &&
		!expr.All(plan.ConjunctsOf(nil, s.Result), isNeverUnknown)) {
		return nil, kind, false
	}
	return s, kind, true
}
