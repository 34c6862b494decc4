package pipeline

import (
	"slices"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A rowwise evaluates an expression for the rows of a batch one by one. On trial, it evaluates
// an expression of one column only once for each entry of a small pool.
type rowwise struct {
	w       *worker
	env     *expr.Env
	e       expr.Expr
	slots   []int
	columns []vector.Vector

	// verdicts has what a test has found for the entries of pool, by memoIndex.
	pool     *vector.Pool
	verdicts []verdict
}

type verdict uint8

const (
	failed verdict = iota
	passed
	untested
)

func (w *worker) byRows(e expr.Expr, env *expr.Env) *rowwise {
	r := &rowwise{w: w, env: env, e: expr.Once(e)}
	var seen plan.SlotSet
	plan.EachRead(e, func(slot int) {
		if !seen.Has(slot) {
			seen.Add(slot)
			r.slots = append(r.slots, slot)
		}
	})
	return r
}

// load precedes the rows of a batch. It returns the one column, if results can be remembered by its cells.
func (r *rowwise) load(b *batch) *vector.Vector {
	r.columns = r.columns[:0]
	for _, slot := range r.slots {
		r.columns = append(r.columns, r.w.column(b, slot))
	}
	if len(r.columns) == 1 && r.columns[0].HasSmallPool() && r.env == &r.w.trial {
		return &r.columns[0]
	}
	return nil
}

// memoIndex is 0 for NULL, and counts a pool's entries from 1.
func memoIndex(cell int64) int64 { return max(cell, -1) + 1 }

func (r *rowwise) evaluate(row int) (value.Value, error) {
	const checkInterval = 16
	if row%checkInterval == 0 {
		if err := r.w.interruption(); err != nil {
			return value.Null, err
		}
	}
	for i, slot := range r.slots {
		r.env.Slots[slot] = r.columns[i].At(row)
	}
	return r.e.Eval(r.env)
}

func (r *rowwise) values(b *batch) (vector.Vector, error) {
	var results vector.Builder
	results.Reset(r.w.cells.take(b.n))
	only := r.load(b)
	// firstRows has, by memoIndex, one more than the first row that had each entry.
	var firstRows []int32
	if only != nil {
		firstRows = r.w.lists.take(only.Pool.Len() + 1)
		clear(firstRows)
	}
	for row := range b.n {
		if only != nil {
			first := &firstRows[memoIndex(only.Cells[row])]
			if *first != 0 {
				results.AddCell(results.Cells[*first-1])
				continue
			}
			*first = int32(row + 1)
		}
		v, err := r.evaluate(row)
		if err != nil {
			return results.Vector, err
		}
		// Only the last step of an expression gives strings, so the stage that runs it can halve the batch.
		if v.Str() != "" && v.Kind() != value.KindDecimal {
			r.w.built += len(v.Str())
			if r.w.built > maxBuilt && b.n > 1 {
				return results.Vector, errOversize
			}
		}
		results.Add(v)
	}
	return results.Vector, nil
}

func (r *rowwise) judge(row int, want bool) (verdict, error) {
	v, err := r.evaluate(row)
	if err != nil || v.IsNull() || r.env.IsTrue(v) != want {
		return failed, err
	}
	return passed, nil
}

func (r *rowwise) test(want bool) test {
	return func(b *batch) ([]int32, error) {
		if only := r.load(b); only != nil {
			return r.testEntries(only, want)
		}
		rows, count := r.w.lists.take(b.n), 0
		for row := range b.n {
			result, err := r.judge(row, want)
			if err != nil {
				return nil, err
			}
			rows[count] = int32(row)
			count += int(result)
		}
		return rows[:count], nil
	}
}

func (r *rowwise) testEntries(v *vector.Vector, want bool) (_ []int32, err error) {
	if r.pool != v.Pool {
		r.pool, r.verdicts = v.Pool, slices.Repeat([]verdict{untested}, v.Pool.Len()+1)
	}
	rows, count, verdicts := r.w.lists.take(len(v.Cells)), 0, r.verdicts
	for row, cell := range v.Cells {
		result := &verdicts[memoIndex(cell)]
		if *result == untested {
			if *result, err = r.judge(row, want); err != nil {
				return nil, err
			}
		}
		rows[count] = int32(row)
		count += int(*result)
	}
	return rows[:count], nil
}
