package pipeline

import (
	"math"
	"math/bits"
	"slices"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

// The loops check no single result. They note how many bits the operands have, and give up
// the batch if a result might pass safeBits. It is then computed by rows, with any number of digits.
const safeBits = 61

// magnitude has no fewer bits than n's absolute value less one.
func magnitude(n int64) uint64 { return uint64(n ^ n>>63) }

// arithmeticOf returns the loop for a call, or nil.
func arithmeticOf(c *expr.Call) binaryLoop {
	switch {
	case c.Typ.Code == value.TypeDouble && doubleOperators[c.Name] != nil:
		return onDoubles(doubleOperators[c.Name], c.Typ.Scale)
	case !isExact(c) || !expr.All(c.Args, isExact):
		return nil
	case c.Name == expr.OpAdd:
		return ofType(c.Typ, adding(1))
	case c.Name == expr.OpSub:
		return ofType(c.Typ, adding(-1))
	case c.Name == expr.OpMul:
		return ofType(c.Typ, multiply)
	case c.Name == expr.OpMod || c.Name == expr.OpIntDiv:
		return ofType(c.Typ, dividing(c.Name == expr.OpMod))
	}
	return nil
}

// ofType restricts a loop, whose results have a decimal's shape, to exact numbers, and gives its results the type t.
func ofType(t *value.Type, loop binaryLoop) binaryLoop {
	isNegative := func(cell int64) bool { return cell < 0 && cell != vector.Null }
	return func(s *scratch, x, y vector.Vector) (result vector.Vector, ok bool) {
		if !holdsExact(x) || !holdsExact(y) {
			return result, false
		}
		result, ok = loop(s, x, y)
		switch t.Kind() {
		case value.KindInt:
			result.Shape = value.Int(0)
		case value.KindUint:
			result.Shape, ok = value.Uint(0), ok && !slices.ContainsFunc(result.Cells, isNegative)
		}
		return result, ok
	}
}

// aligned returns the cells of two vectors of exact numbers at the larger of their scales.
func (s *scratch) aligned(x, y vector.Vector) (a, b []int64, ok bool) {
	a, b, ok = x.Cells, y.Cells, true
	if more := y.Shape.ExactScale() - x.Shape.ExactScale(); more > 0 {
		a, ok = s.shifted(a, more)
	} else if more < 0 {
		b, ok = s.shifted(b, -more)
	}
	return a, b, ok
}

// shifted multiplies cells by 10^digits.
func (s *scratch) shifted(cells []int64, digits int) ([]int64, bool) {
	const maxDigits = 18
	if digits > maxDigits {
		return nil, false
	}
	factor, out := int64(math.Pow10(digits)), s.cells.take(len(cells))
	var seen uint64
	for i, cell := range cells {
		if cell != vector.Null {
			seen |= magnitude(cell)
			cell *= factor
		}
		out[i] = cell
	}
	return out, bits.Len64(seen)+bits.Len64(uint64(factor)) <= safeBits
}

func adding(sign int64) binaryLoop {
	return func(s *scratch, x, y vector.Vector) (vector.Vector, bool) {
		a, b, ok := s.aligned(x, y)
		if !ok {
			return x, false
		}
		out := s.cells.take(len(a))
		var seen uint64
		for i, left := range a {
			sum := int64(vector.Null)
			if right := b[i]; left != vector.Null && right != vector.Null {
				seen |= magnitude(left) | magnitude(right)
				sum = left + sign*right
			}
			out[i] = sum
		}
		zero, _ := x.Shape.Decimal().Add(y.Shape.Decimal())
		return vector.Vector{Cells: out, Shape: value.Decimal(zero)}, bits.Len64(seen) <= safeBits
	}
}

func multiply(s *scratch, x, y vector.Vector) (vector.Vector, bool) {
	if x.Shape.ExactScale()+y.Shape.ExactScale() > decimal.MaxScale {
		return x, false
	}
	b, out := y.Cells, s.cells.take(len(x.Cells))
	var seenLeft, seenRight uint64
	for i, left := range x.Cells {
		product := int64(vector.Null)
		if right := b[i]; left != vector.Null && right != vector.Null {
			seenLeft, seenRight = seenLeft|magnitude(left), seenRight|magnitude(right)
			product = left * right
		}
		out[i] = product
	}
	zero, _ := x.Shape.Decimal().Mul(y.Shape.Decimal())
	return vector.Vector{Cells: out, Shape: value.Decimal(zero)}, bits.Len64(seenLeft)+bits.Len64(seenRight) <= safeBits
}

// dividing gives the remainders, or else the quotients, of integers.
func dividing(remainders bool) binaryLoop {
	return func(s *scratch, x, y vector.Vector) (vector.Vector, bool) {
		if x.Shape.Kind() == value.KindDecimal || y.Shape.Kind() == value.KindDecimal || slices.Contains(y.Cells, 0) {
			return x, false
		}
		out := s.cells.take(len(x.Cells))
		for i, left := range x.Cells {
			switch right := y.Cells[i]; {
			case left == vector.Null || right == vector.Null:
				out[i] = vector.Null
			case remainders:
				out[i] = left % right
			default:
				out[i] = left / right
			}
		}
		return vector.Vector{Cells: out, Shape: value.Decimal(decimal.FromInt(0))}, true
	}
}

var doubleOperators = map[string]func(a, b float64) float64{
	expr.OpAdd: func(a, b float64) float64 { return a + b },
	expr.OpSub: func(a, b float64) float64 { return a - b },
	expr.OpMul: func(a, b float64) float64 { return a * b },
	expr.OpDiv: func(a, b float64) float64 { return a / b },
}

func doubleOf(cell int64) float64 { return math.Float64frombits(uint64(cell)) }

// onDoubles gives up on an overflow, a division by zero, and a negative zero, whose bits are those of Null.
func onDoubles(operate func(a, b float64) float64, scale int) binaryLoop {
	return func(s *scratch, x, y vector.Vector) (vector.Vector, bool) {
		if !holdsKind(x, value.KindDouble) || !holdsKind(y, value.KindDouble) {
			return x, false
		}
		out := s.cells.take(len(x.Cells))
		for i, left := range x.Cells {
			out[i] = vector.Null
			if right := y.Cells[i]; left != vector.Null && right != vector.Null {
				f := operate(doubleOf(left), doubleOf(right))
				out[i] = int64(math.Float64bits(f))
				if out[i] == vector.Null || math.IsInf(f, 0) || math.IsNaN(f) {
					return x, false
				}
			}
		}
		return vector.Vector{Cells: out, Shape: value.Double(0).WithScale(scale)}, true
	}
}
