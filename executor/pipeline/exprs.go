package pipeline

import (
	"errors"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
)

// Kernels may evaluate an operand for a row for which SQL would not, or share one result among equal
// inputs. So they run in the worker's trial environment. If anything warns or fails there, the trial is
// dropped, and from that batch on the whole expression is evaluated by rows, which raise just what they should.

// A kernel computes an expression for each row of a batch.
type kernel func(b *batch) (vector.Vector, error)

// A test lists, in ascending order, the rows of a batch for which a condition has the truth that is wanted.
type test func(b *batch) ([]int32, error)

// maxKernelTerms bounds the expressions that get kernels, each of which needs scratch space.
const maxKernelTerms = 128

func countTerms(e expr.Expr) (terms int) {
	expr.Walk(e, func(e expr.Expr) bool {
		varies := !expr.IsInvariant(e)
		if varies {
			terms++
		}
		return varies
	})
	return terms
}

// trialPassed reports whether a trial that ended with err raised nothing, and readies the next.
func (w *worker) trialPassed(err error) bool {
	raised := w.trial.Count()
	w.trial.Diagnostics = sqlerr.Diagnostics{}
	return raised == 0 && (err == nil || errors.Is(err, errOversize))
}

// onTrial uses tried until it raises something, and exact from then on.
func onTrial[T any](w *worker, tried, exact func(*batch) (T, error)) func(*batch) (T, error) {
	return func(b *batch) (T, error) {
		if tried != nil {
			if result, err := tried(b); w.trialPassed(err) {
				return result, err
			}
			tried = nil
		}
		return exact(b)
	}
}

func (w *worker) expression(e expr.Expr) kernel {
	exact := w.byRows(e, w.env).values
	if countTerms(e) > maxKernelTerms {
		return exact
	}
	return onTrial(w, w.kernelOf(e), exact)
}

// conditions tests each condition on the rows that those before it have left.
func (w *worker) conditions(conditions []expr.Expr) test {
	var tests []test
	for _, e := range w.rows.Conditions(conditions) {
		holds := w.byRows(e, w.env).test(true)
		if countTerms(e) <= maxKernelTerms {
			holds = onTrial(w, w.testOf(e, true), holds)
		}
		tests = append(tests, holds)
	}
	return w.allOf(tests)
}

// maxBuilt is the most bytes of strings that one stage computes for a batch of several rows.
const maxBuilt = 2 << 20

var errOversize = errors.New("the values of a batch are too large")

// evaluating computes exprs for each batch, into slots unless that is nil, and passes the results on.
// It halves a batch whose results are too large.
func (w *worker) evaluating(exprs []expr.Expr, slots []int, next func(*batch, []vector.Vector) error) stage {
	kernels, results := make([]kernel, len(exprs)), make([]vector.Vector, len(exprs))
	for i, e := range exprs {
		kernels[i] = w.expression(e)
	}
	var evaluate stage
	evaluate = func(in *batch) (err error) {
		b, raised := &batch{n: in.n, parent: in}, w.env.Diagnostics
		w.built = 0
		for i := 0; i < len(kernels) && err == nil; i++ {
			results[i], err = kernels[i](b)
			if slots != nil {
				b.remember(slots[i], results[i])
			}
		}
		switch {
		case err == nil:
			return next(b, results)
		case !errors.Is(err, errOversize):
			return err
		}
		w.env.Diagnostics = raised
		half := in.n / 2
		if err := w.push(evaluate, in.subset(w.sequence(0, half))); err != nil {
			return err
		}
		return w.push(evaluate, in.subset(w.sequence(half, in.n-half)))
	}
	return evaluate
}
