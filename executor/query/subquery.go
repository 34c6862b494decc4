package query

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errManyRows = sqlerr.Define(1242, "21000", "Subquery returns more than 1 row")

const (
	// maxMemoSlots is the most outer values by which results are remembered.
	maxMemoSlots = 3
	// memoTrial is how many results are remembered before any has to prove useful.
	memoTrial = 1 << 12
	// memoEntrySize is the overhead of remembering one.
	memoEntrySize = 64
)

// A memoKey holds the outer values themselves, since values that are merely equal may give different results.
type memoKey [maxMemoSlots]value.Value

// A subqueryRun is the operators of one subquery, and its results in this execution.
type subqueryRun struct {
	r    *Runtime
	node *plan.Subquery
	root Operator
	// The last result is kept apart, as outer rows often come in runs.
	lastKey    memoKey
	lastResult value.Value
	hasLast    bool

	memo   map[memoKey]value.Value
	hits   int
	memory charge
}

// Evaluate implements expr.Subqueries.
func (r *Runtime) Evaluate(subquery expr.Expr) (value.Value, error) {
	node := subquery.(*plan.Subquery)
	s := r.subqueries[node]
	if s == nil {
		if r.subqueries == nil {
			r.subqueries = map[*plan.Subquery]*subqueryRun{}
		}
		s = &subqueryRun{r: r, node: node, root: r.Build(node.Root)}
		r.subqueries[node] = s
	}
	if !node.Memoize || len(node.Outer) > maxMemoSlots {
		return s.run()
	}
	return s.recall()
}

// recall returns the result for the present outer values, running the subquery only if they are new.
func (s *subqueryRun) recall() (value.Value, error) {
	var key memoKey
	for i, slot := range s.node.Outer {
		key[i] = s.r.Env.Slots[slot]
	}
	if s.hasLast && key == s.lastKey {
		return s.lastResult, nil
	}
	result, known := s.memo[key]
	if known {
		s.hits++
	} else {
		var err error
		if result, err = s.run(); err != nil {
			return result, err
		}
		s.remember(key, result)
	}
	s.lastKey, s.lastResult, s.hasLast = key, result, true
	return result, nil
}

// remember adds to the memo, which grows only as long as it is of use.
func (s *subqueryRun) remember(key memoKey, result value.Value) {
	if len(s.node.Outer) == 0 || len(s.memo) >= memoTrial+4*s.hits {
		return
	}
	size := memoEntrySize + result.MemorySize()
	for _, v := range key {
		size += v.MemorySize()
	}
	if !s.memory.try(s.r.Memory, size, hashShare/2) {
		return
	}
	if s.memo == nil {
		s.memo = map[memoKey]value.Value{}
	}
	s.memo[key] = result
}

func (s *subqueryRun) forget() {
	s.memory.release()
	*s = subqueryRun{r: s.r, node: s.node, root: s.root}
}

func (s *subqueryRun) run() (value.Value, error) {
	defer s.root.Close()
	if err := s.root.Open(); err != nil {
		return value.Null, err
	}
	switch s.node.Kind {
	case plan.Scalar:
		return s.onlyResult()
	case plan.Any:
		return s.anyResult()
	}
	found, err := s.root.Next()
	return value.Bool(found), err
}

func (s *subqueryRun) onlyResult() (value.Value, error) {
	if ok, err := s.root.Next(); !ok || err != nil {
		return value.Null, err
	}
	result, err := s.node.Result.Eval(&s.r.Env)
	if err != nil {
		return result, err
	}
	more, err := s.root.Next()
	switch {
	case more && s.r.Env.Ignore:
		s.r.Env.Warn(errManyRows.New())
		return value.Null, nil
	case more:
		return value.Null, errManyRows.New()
	}
	return result, err
}

func (s *subqueryRun) anyResult() (value.Value, error) {
	result := value.Bool(false)
	for {
		if ok, err := s.root.Next(); !ok || err != nil {
			return result, err
		}
		switch v, err := s.node.Result.Eval(&s.r.Env); {
		case err != nil:
			return v, err
		case v.IsNull():
			result = v
		case s.r.Env.IsTrue(v):
			return value.Bool(true), nil
		}
	}
}
