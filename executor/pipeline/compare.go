package pipeline

import (
	"errors"
	"math"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// A relation is the orders of two values for which an operator holds.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
)

var relations = map[string]relation{
	expr.OpLT: less, expr.OpLE: less | equal, expr.OpEQ: equal,
	expr.OpGT: greater, expr.OpGE: greater | equal, expr.OpNE: less | greater,
}

// comparesCells reports whether the first operand may be compared with the others by their cells.
// Two TIMESTAMPs may not, in the hour that a zone repeats.
func comparesCells(operands []expr.Expr) bool {
	timestamps := 0
	for _, e := range operands {
		timestamps += oneIf(e.Type().Code == value.TypeTimestamp)
	}
	isTime := func(e expr.Expr) bool { return e.Type().Code == value.TypeTime }
	isInexact := func(e expr.Expr) bool { return e.Type().IsNumber() && !isExact(e) }
	isCounted := func(e expr.Expr) bool { return isExact(e) || e.Type().Code == value.TypeYear }
	return expr.All(operands, isCounted) || expr.All(operands, isDate) && timestamps < 2 ||
		expr.All(operands, isTime) || expr.All(operands, isInexact)
}

// errNoCells is the answer of a comparison for a batch whose cells it cannot compare.
var errNoCells = errors.New("the operands are not their own cells")

func orElse(first, general test) test {
	return func(b *batch) ([]int32, error) {
		rows, err := first(b)
		if errors.Is(err, errNoCells) {
			return general(b)
		}
		return rows, err
	}
}

func (w *worker) between(args []expr.Expr, want bool, general test) test {
	ends := []test{w.comparison(expr.OpGE, args[0], args[1], want), w.comparison(expr.OpLE, args[0], args[2], want)}
	return orElse(w.connect(ends, want), general)
}

func (w *worker) comparison(op string, left, right expr.Expr, want bool) test {
	operands, holds := w.pair(left, right), relations[op]
	if !want {
		holds ^= less | equal | greater
	}
	return func(b *batch) ([]int32, error) {
		x, y, err := operands(b)
		if err != nil {
			return nil, err
		}
		if x.Pool != nil || y.Pool != nil {
			return nil, errNoCells
		}
		first, second, ok := w.aligned(w.ordered(x), w.ordered(y))
		if !ok {
			return nil, errNoCells
		}
		return selectRelated(first, second, holds, w.lists.take(b.n)), nil
	}
}

// ordered gives floating-point numbers cells that order as they do.
func (s *scratch) ordered(v vector.Vector) vector.Vector {
	if v.IsOrdered() {
		return v
	}
	cells := s.cells.take(len(v.Cells))
	for i, cell := range v.Cells {
		if cell < 0 && cell != vector.Null {
			cell = -(cell & math.MaxInt64)
		}
		cells[i] = cell
	}
	return v.With(cells)
}

// selectRelated has no branch that depends on the cells. Null is the least of them.
func selectRelated(a, b []int64, holds relation, rows []int32) []int32 {
	if holds == greater || holds == greater|equal {
		a, b, holds = b, a, holds&equal|less
	}
	b, count := b[:len(a)], 0
	switch holds {
	case less:
		for row, x := range a {
			rows[count] = int32(row)
			count += oneIf(x < b[row]) & oneIf(x != vector.Null)
		}
	case less | equal:
		for row, x := range a {
			rows[count] = int32(row)
			count += oneIf(x <= b[row]) & oneIf(x != vector.Null)
		}
	default:
		wantsEqual := holds == equal
		for row, x := range a {
			rows[count] = int32(row)
			count += oneIf((x == b[row]) == wantsEqual) & oneIf(min(x, b[row]) != vector.Null)
		}
	}
	return rows[:count]
}
