package builtin

import (
	"math"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

// A rounding is how ROUND or TRUNCATE drops digits from each kind of number.
type rounding struct {
	whole   func(float64) float64
	decimal func(decimal.Decimal, int) decimal.Decimal
	// carry is the digits that it may add before the point.
	carry int
}

var (
	// halfEven is ROUND, which takes that name from floating point: exact numbers round half away from zero.
	halfEven   = rounding{math.RoundToEven, decimal.Decimal.Round, 1}
	towardZero = rounding{math.Trunc, decimal.Decimal.Truncate, 0}
)

// farthestDigit is beyond the digits of every type, on either side of the point.
const farthestDigit = 400

func digitsAsked(v value.Value) int { return int(min(max(v.Int(), -farthestDigit), farthestDigit)) }

func (r rounding) bind(b *expr.Binding) (expr.Expr, error) {
	t := computedType(b.Args[0].Type())
	switch t.Code {
	case value.TypeDouble:
		t = expr.DoubleType()
	case value.TypeDecimal:
		// A constant number of digits narrows the type; otherwise it stays, and shows zeros.
		scale, carry := t.Scale, r.carry
		if digits, known := b.Constant(1); len(b.Args) == 1 || known {
			carry = min(carry, max(scale-digitsAsked(digits), 0))
			scale = min(max(digitsAsked(digits), 0), scale)
		}
		t = value.DecimalType(t.Length-t.Scale+carry+scale, scale)
	default:
		t = expr.IntType(21, t.Unsigned)
	}
	return b.Finish(t.WithNotNull(expr.All(b.Args, expr.IsNotNull)), expr.Strictly(r.apply)), nil
}

func (r rounding) apply(x expr.Invocation, args []value.Value) (value.Value, error) {
	v, digits := args[0], 0
	if len(args) > 1 {
		digits = digitsAsked(args[1])
	}
	switch v.Kind() {
	case value.KindDouble:
		return finite(x, r.double(v.Double(), digits))
	case value.KindDecimal:
		return value.Decimal(r.decimal(v.Decimal(), min(digits, decimal.MaxScale)).Show(x.Call.Typ.Scale)), nil
	case value.KindUint:
		if n, ok := r.decimal(v.Decimal(), min(digits, 0)).Uint64(); ok {
			return value.Uint(n), nil
		}
		return value.Null, x.Call.OutOfRange("BIGINT UNSIGNED")
	}
	if n, ok := r.decimal(v.Decimal(), min(digits, 0)).Int64(); ok {
		return value.Int(n), nil
	}
	return value.Null, x.Call.OutOfRange("BIGINT")
}

func (r rounding) double(f float64, digits int) float64 {
	switch unit := math.Pow10(max(digits, -digits)); {
	case digits < 0 && math.IsInf(unit, 0):
		return 0
	case digits < 0:
		return r.whole(f/unit) * unit
	case math.IsInf(unit, 0) || math.IsInf(f*unit, 0):
		return f
	default:
		return r.whole(f*unit) / unit
	}
}

// toWholeNumber is FLOOR or CEILING. A DECIMAL gives an integer if one is sure to hold the result.
func toWholeNumber(double func(float64) float64, decimal func(decimal.Decimal) decimal.Decimal) expr.Function {
	const bigIntDigits = 18
	return takes(asMagnitude).define(func(b *expr.Binding) (expr.Expr, error) {
		from := b.Args[0].Type()
		t, digits := expr.IntType(21, from.Unsigned && from.IsInteger()), from.Length-from.Scale+min(from.Scale, 1)
		if from.Code == value.TypeDouble {
			t = expr.DoubleType()
		} else if from.Code == value.TypeDecimal && digits > bigIntDigits {
			t = value.DecimalType(digits, 0)
		}
		return b.Finish(t.WithNotNull(from.NotNull), expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			switch v.Kind() {
			case value.KindDouble:
				return value.Double(double(v.Double())), nil
			case value.KindDecimal:
				v = value.Decimal(decimal(v.Decimal()))
			}
			return x.Convert(v, from, t)
		})), nil
	})
}
