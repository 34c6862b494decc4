package pipeline

import (
	"slices"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/collate"
)

// testOf compiles a condition for the trial environment. A row for which it is NULL is never wanted.
func (w *worker) testOf(e expr.Expr, want bool) test {
	rows := w.byRows(e, &w.trial)
	general := rows.test(want)
	c, ok := e.(*expr.Call)
	if !ok || expr.IsInvariant(e) {
		return general
	}
	switch args := c.Args; {
	case c.Name == expr.OpNot:
		return w.testOf(args[0], !want)
	case c.Name == expr.OpAnd || c.Name == expr.OpOr:
		var terms []test
		for _, arg := range args {
			terms = append(terms, w.testOf(arg, want))
		}
		return w.connect(terms, (c.Name == expr.OpAnd) == want)
	case c.Name == expr.OpIsNull && (isScalar(args[0]) || isColumn(args[0])):
		return w.isNull(args[0], want)
	case c.Name == expr.OpLike && isColumn(args[0]) && expr.All(args[1:], expr.IsInvariant):
		return w.like(args, rows, want, general)
	case !comparesCells(args):
		return general
	case c.Name == expr.OpBetween:
		return w.between(args, want, general)
	case c.Name == expr.OpIn && expr.All(args[1:], expr.IsInvariant):
		return w.in(args[0], args[1:], want, general)
	case relations[c.Name] != 0:
		return orElse(w.comparison(c.Name, args[0], args[1], want), general)
	}
	return general
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Column)
	return ok
}

// connect lists the rows that pass all the tests, or else any of them.
func (w *worker) connect(tests []test, all bool) test {
	if all {
		return w.allOf(tests)
	}
	return func(b *batch) ([]int32, error) {
		every := w.sequence(0, b.n)
		rest := every
		for i := 0; i < len(tests) && len(rest) > 0; i++ {
			rows, err := tests[i](b.subset(rest))
			if err != nil {
				return nil, err
			}
			if len(rows) > 0 {
				rest = w.without(rest, w.pick(rest, rows))
			}
		}
		return w.without(every, rest), nil
	}
}

func (w *worker) allOf(tests []test) test {
	return func(b *batch) (left []int32, err error) {
		for i, holds := range tests {
			if i == 0 {
				left, err = holds(b)
			} else {
				var rows []int32
				rows, err = holds(b.subset(left))
				left = w.pick(left, rows)[:len(rows)]
			}
			if len(left) == 0 || err != nil {
				break
			}
		}
		return left, err
	}
}

func (w *worker) isNull(e expr.Expr, want bool) test {
	operand := w.kernelOf(e)
	return func(b *batch) ([]int32, error) {
		v, err := operand(b)
		if err != nil {
			return nil, err
		}
		rows, count := w.lists.take(b.n), 0
		for row, cell := range v.Cells {
			rows[count] = int32(row)
			count += oneIf((cell == vector.Null) == want)
		}
		return rows[:count], nil
	}
}

// oneIf compiles to no branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (w *worker) in(e expr.Expr, list []expr.Expr, want bool, general test) test {
	operand := w.kernelOf(e)
	var members vector.Builder
	return func(b *batch) ([]int32, error) {
		if len(members.Cells) == 0 {
			for _, member := range list {
				v, err := member.Eval(&w.trial)
				if err != nil {
					return nil, err
				}
				members.Add(v)
			}
			slices.Sort(members.Cells)
		}
		v, err := operand(b)
		if err != nil {
			return nil, err
		}
		if !v.IsOrdered() || !members.IsOrdered() || v.Shape.ExactScale() != members.Shape.ExactScale() ||
			members.Cells[0] == vector.Null {
			return general(b)
		}
		rows, count := w.lists.take(b.n), 0
		for row, cell := range v.Cells {
			_, found := slices.BinarySearch(members.Cells, cell)
			rows[count] = int32(row)
			count += oneIf(found == want) & oneIf(cell != vector.Null)
		}
		return rows[:count], nil
	}
}

func (w *worker) prepareLike(args []expr.Expr) (*collate.LikePattern, error) {
	pattern, err := args[1].Eval(&w.trial)
	if pattern.IsNull() || err != nil {
		return nil, err
	}
	escape, err := args[2].Eval(&w.trial)
	if err != nil {
		return nil, err
	}
	character, err := expr.EscapeCharacter(escape)
	return args[0].Type().Collation.PrepareLike(pattern.Str(), character), err
}

func (w *worker) like(args []expr.Expr, byRows *rowwise, want bool, general test) test {
	var pattern *collate.LikePattern
	prepared := false
	return func(b *batch) (_ []int32, err error) {
		if !prepared {
			if pattern, err = w.prepareLike(args); err != nil {
				return nil, err
			}
			prepared = true
		}
		if byRows.load(b) != nil || pattern == nil {
			return general(b)
		}
		texts, rows := &byRows.columns[0], w.lists.take(b.n)[:0]
		for row, cell := range texts.Cells {
			if cell == vector.Null {
				continue
			}
			matches, decided := pattern.Match(texts.Pool.Str(cell))
			if !decided {
				var result value.Value
				if result, err = byRows.evaluate(row); err != nil {
					return nil, err
				}
				matches = result.Int() != 0
			}
			if matches == want {
				rows = append(rows, int32(row))
			}
		}
		return rows, nil
	}
}
