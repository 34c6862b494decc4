package plan

import "github.com/percolite/percolite/sql/expr"

// planSubqueriesUnder plans the subqueries of an optimized tree that is opened loops
// times. They come last, since their best plan depends on how often they are evaluated.
// It returns an estimate of the tree's rows, which is 1 only if there cannot be more.
func (o *optimizer) planSubqueriesUnder(n Node, loops float64) (rows float64) {
	evaluated := 0.0
	switch n := n.(type) {
	case *Scan:
		if n.Keys != nil && n.Keys.IsSingle() {
			return 1
		}
		return max(2, n.Rows)
	case *Values:
		evaluated = float64(len(n.Rows))
	case *Join:
		left := o.planSubqueriesUnder(n.Left, loops)
		evaluated = left * o.planSubqueriesUnder(n.Right, loops*left)
	case *Materialize:
		evaluated = max(o.planSubqueriesUnder(n.Input, 1)/loops, 2)
	case *PreviousRound, *JSONTable:
		return guessedRoundRows * guessedRounds
	default:
		for _, input := range n.Inputs() {
			evaluated += o.planSubqueriesUnder(*input, loops)
		}
	}
	EachExpr(n, func(e expr.Expr) { o.planSubqueriesIn(e, loops*evaluated) })
	switch n := n.(type) {
	case *Filter:
		return min(evaluated, max(2, n.Rows))
	case *Join:
		return min(evaluated, max(2, n.Rows))
	case *Materialize:
		return max(2, n.Rows)
	case *Limit:
		return min(evaluated, max(2, guessCount(n.Count)))
	}
	return evaluated
}

func (o *optimizer) planSubqueriesIn(e expr.Expr, loops float64) {
	EachSubquery(e, func(s *Subquery) {
		if !s.planned {
			s.planned = true
			o.planSubquery(s, max(loops, 1))
		}
	})
}

func (o *optimizer) planSubquery(s *Subquery, loops float64) {
	stable := s.volatility != expr.Volatile
	if len(s.Outer) == 0 && stable {
		loops = 1
	}
	s.Memoize = stable && (loops > 1 || len(s.Outer) == 0)
	switch s.Kind {
	case Scalar:
		s.Root = o.plan(s.Root, demand{loops: loops}).node
	case Exists:
		s.Root = o.plan(s.Root, demand{loops: loops, wanted: 1}).node
	case Any:
		o.planAny(s, loops)
	}
	rows := o.planSubqueriesUnder(s.Root, loops)
	for _, result := range s.results() {
		o.planSubqueriesIn(result, loops*rows)
	}
}

// planAny plans IN, ANY or ALL where it could not become a join.
func (o *optimizer) planAny(s *Subquery, loops float64) {
	src := newJoinInput(s.Root, loops)
	tests := conjunctsOf(nil, s.Result)
	switch {
	case s.volatility == expr.Volatile:
		s.Root = o.plan(s.Root, demand{loops: loops}).node
	case loops > 1 && s.extremeKey() != nil:
		extremes := &Extremes{Input: o.plan(s.Root, demand{loops: 1}).node, Key: s.extremeKey()}
		s.Root, s.Memoize = &Materialize{Input: extremes, Rows: 1}, false
	case every(tests, isNeverUnknown):
		// A row that fails the test is no different from no row.
		s.Root = o.bestLookup(src, tests, loops).node
	case len(src.outer) > 0 || loops <= 1:
		s.Root = o.plan(s.Root, demand{loops: loops}).node
	default:
		held := &Materialize{Input: o.plan(s.Root, demand{loops: 1}).node, NullAware: true, Rows: 1}
		if keys, probes, rest := splitHashKeys(tests, src.slots); len(rest) == 0 {
			held.Keys, held.Probes, s.Memoize = keys, probes, false
		}
		s.Root = held
	}
}

// extremeKey returns the subquery's side of a test other than equality, if that depends on no outer row. Otherwise it returns nil.
func (s *Subquery) extremeKey() expr.Expr {
	name, args := callOf(s.Result)
	if s.Kind != Any || !isComparison(name) || name == expr.OpEQ || readsAny(args[0], yieldedBy(s.Root)) {
		return nil
	}
	if d := dependenceOf(s.Root, args[1]); len(d.outer) > 0 || args[1].Type().Members != nil {
		return nil
	}
	return args[1]
}

// isNeverUnknown reports whether a test compares two values that cannot be NULL.
func isNeverUnknown(test expr.Expr) bool {
	name, args := callOf(test)
	return isComparison(name) && every(args, func(arg expr.Expr) bool {
		switch arg.(type) {
		case *expr.Column, *expr.Const:
			return arg.Type().NotNull
		}
		return false
	})
}

// asSemiJoin sees in a condition an EXISTS or IN, or the negation of one, that a join can answer.
func asSemiJoin(condition expr.Expr) (s *Subquery, kind JoinKind, ok bool) {
	kind = SemiJoin
	if name, args := callOf(condition); name == expr.OpNot {
		condition, kind = args[0], AntiJoin
	}
	s, ok = condition.(*Subquery)
	if !ok || s.Kind == Scalar || s.planned || isVolatile(s) || s.extremeKey() != nil {
		return nil, kind, false
	}
	if s.Kind == Any && (HasSubquery(s.Result) || kind == AntiJoin && !every(conjunctsOf(nil, s.Result), isNeverUnknown)) {
		return nil, kind, false
	}
	return s, kind, true
}
