package expr

import (
	"math"
	"math/bits"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

var arithmeticOperators = map[string]Function{
	OpAdd:    twoNumbers(bindAdd),
	OpSub:    twoNumbers(bindSub),
	OpMul:    twoNumbers(bindMul),
	OpDiv:    twoNumbers(bindDiv),
	OpMod:    twoNumbers(bindMod),
	"mod":    twoNumbers(bindMod),
	OpIntDiv: Custom(2, 2, bindIntDiv),
	OpNeg:    Custom(1, 1, bindNeg),
}

// twoNumbers is an operator whose operands are both DOUBLE, or else both exact.
func twoNumbers(bind func(b *Binding, left, right *value.Type) *Call) Function {
	return Custom(2, 2, func(b *Binding) (Expr, error) {
		b.Args[0], b.Args[1] = ToNumber(b.Args[0]), ToNumber(b.Args[1])
		left, right := b.Args[0].Type(), b.Args[1].Type()
		if widestCode(left, right) == value.TypeDouble {
			b.Args[0], b.Args[1] = ToDouble(b.Args[0]), ToDouble(b.Args[1])
		}
		return bind(b, left, right), nil
	})
}

// widestCode says whether two numbers meet as DOUBLE, DECIMAL or BIGINT.
func widestCode(left, right *value.Type) value.Code {
	return max(left.Code, right.Code, value.TypeBigInt)
}

// WholeDigits is the number of digits that a type has before the point.
func WholeDigits(t *value.Type) int { return t.Precision() - t.Scale }

// NumberType is the type of a result that has so many digits before and after the point.
func NumberType(code value.Code, whole, scale int, unsigned bool) *value.Type {
	switch code {
	case value.TypeDouble:
		t := DoubleType()
		t.Scale = min(scale, value.FreeScale)
		return t
	case value.TypeDecimal:
		if whole+scale <= decimal.MaxPrecision {
			scale = min(scale, decimal.MaxScale)
		}
		return value.DecimalType(whole+scale, scale)
	}
	if !unsigned {
		whole++
	}
	return IntType(min(whole, len("-18446744073709551615")), unsigned)
}

// An operation is one arithmetic operator in each class of number. A false result is an overflow.
type operation struct {
	// signed serves when operands and result are all signed, which is the common case.
	signed  func(a, b int64) (int64, bool)
	integer func(a, b integer) (integer, bool)
	decimal func(a, b decimal.Decimal) (decimal.Decimal, bool)
	double  func(a, b float64) float64
	divides bool
}

func (op operation) bind(b *Binding, t *value.Type) *Call {
	return b.Finish(t.WithNotNull(!op.divides && All(b.Args, IsNotNull)), op.compile)
}

func (op operation) compile(c *Call) Evaluator {
	var compute func(a, b value.Value) (value.Value, bool)
	switch t := c.Typ; {
	case t.Code == value.TypeDouble:
		compute = func(a, b value.Value) (value.Value, bool) {
			f := op.double(a.Double(), b.Double())
			return value.Double(f).WithScale(t.Scale), !math.IsInf(f, 0)
		}
	case t.Code == value.TypeDecimal:
		compute = func(a, b value.Value) (value.Value, bool) {
			d, ok := op.decimal(a.Decimal(), b.Decimal())
			return value.Decimal(d), ok
		}
	case op.signed != nil && All(c.Args, func(e Expr) bool { return !e.Type().Unsigned }):
		compute = func(a, b value.Value) (value.Value, bool) {
			n, ok := op.signed(a.Int(), b.Int())
			return value.Int(n), ok
		}
	default:
		compute = func(a, b value.Value) (value.Value, bool) {
			n, ok := op.integer(integerOf(a), integerOf(b))
			v, fits := n.value(t.Unsigned)
			return v, ok && fits
		}
	}
	return evaluateArithmetic(c, op.divides, compute)
}

func evaluateArithmetic(c *Call, divides bool, compute func(a, b value.Value) (value.Value, bool)) Evaluator {
	left, right := c.Operands[0], c.Operands[1]
	return func(env *Env) (value.Value, error) {
		a, err := left.Eval(env)
		if err != nil {
			return value.Null, err
		}
		b, err := right.Eval(env)
		if err != nil || a.IsNull() || b.IsNull() {
			return value.Null, err
		}
		if divides && !env.IsTrue(b) {
			if env.Mode.Has(value.ModeErrorForDivisionByZero) {
				env.BadData(sqlerr.DivisionByZero.New())
			}
			return value.Null, nil
		}
		v, ok := compute(a, b)
		if !ok {
			return value.Null, c.overflow(env)
		}
		return v, nil
	}
}

// overflow is the error for a number that does not fit the call's type.
func (c *Call) overflow(env *Env) error {
	c = withLiterals(c, env.Params).(*Call)
	switch c.Typ.Kind() {
	case value.KindInt:
		return c.OutOfRange("BIGINT")
	case value.KindUint:
		return c.OutOfRange("BIGINT UNSIGNED")
	case value.KindDecimal:
		return c.OutOfRange("DECIMAL")
	}
	return c.OutOfRange("DOUBLE")
}

func sumType(left, right *value.Type, unsigned bool) *value.Type {
	whole := max(WholeDigits(left), WholeDigits(right)) + 1
	return NumberType(widestCode(left, right), whole, max(left.Scale, right.Scale), unsigned)
}

func bindAdd(b *Binding, left, right *value.Type) *Call {
	return operation{
		signed:  func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) },
		integer: integer.add,
		decimal: decimal.Decimal.Add,
		double:  func(a, b float64) float64 { return a + b },
	}.bind(b, sumType(left, right, left.Unsigned || right.Unsigned))
}

func bindSub(b *Binding, left, right *value.Type) *Call {
	unsigned := (left.Unsigned || right.Unsigned) && !b.Mode.Has(value.ModeNoUnsignedSubtraction)
	return operation{
		signed:  func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
		integer: func(a, b integer) (integer, bool) { return a.add(b.negated()) },
		decimal: decimal.Decimal.Sub,
		double:  func(a, b float64) float64 { return a - b },
	}.bind(b, sumType(left, right, unsigned))
}

func bindMul(b *Binding, left, right *value.Type) *Call {
	code, scale := widestCode(left, right), left.Scale+right.Scale
	if code == value.TypeDouble {
		scale = max(left.Scale, right.Scale)
	}
	return operation{
		integer: func(a, b integer) (integer, bool) {
			high, low := bits.Mul64(a.magnitude, b.magnitude)
			return integer{low, a.negative != b.negative}, high == 0
		},
		decimal: decimal.Decimal.Mul,
		double:  func(a, b float64) float64 { return a * b },
	}.bind(b, NumberType(code, WholeDigits(left)+WholeDigits(right), scale, left.Unsigned || right.Unsigned))
}

func bindDiv(b *Binding, left, right *value.Type) *Call {
	increment := b.DivPrecisionIncrement
	code, scale := max(widestCode(left, right), value.TypeDecimal), left.Scale
	if code == value.TypeDouble {
		scale = max(left.Scale, right.Scale)
	}
	return operation{
		decimal: func(a, b decimal.Decimal) (decimal.Decimal, bool) { return a.Div(b, increment) },
		double:  func(a, b float64) float64 { return a / b },
		divides: true,
	}.bind(b, NumberType(code, WholeDigits(left)+right.Scale, scale+increment, false))
}

func bindMod(b *Binding, left, right *value.Type) *Call {
	b.Name = OpMod
	whole := max(left.Precision(), right.Precision()) - max(left.Scale, right.Scale)
	t := NumberType(widestCode(left, right), whole, max(left.Scale, right.Scale), left.Unsigned)
	if t.Code == value.TypeDecimal && left.Unsigned && right.Unsigned {
		t.Length, t.Unsigned = min(t.Length+1, decimal.MaxPrecision), true
	}
	return operation{
		integer: func(a, b integer) (integer, bool) { return integer{a.magnitude % b.magnitude, a.negative}, true },
		decimal: func(a, b decimal.Decimal) (decimal.Decimal, bool) {
			_, remainder := a.QuoRem(b)
			return remainder, true
		},
		double:  math.Mod,
		divides: true,
	}.bind(b, t)
}

// bindIntDiv divides anything but two integers as decimals.
func bindIntDiv(b *Binding) (Expr, error) {
	left, right := NumericType(b.Args[0].Type()), NumericType(b.Args[1].Type())
	t := NumberType(value.TypeBigInt, max(WholeDigits(left)+right.Scale, 1), 0, left.Unsigned || right.Unsigned)
	if dividend := b.Args[0].Type(); dividend.CharLength() == 0 {
		t = IntType(1, t.Unsigned)
	} else if left.Code == value.TypeDouble {
		t = value.BigIntType(t.Unsigned)
	}
	if widestCode(left, right) == value.TypeBigInt {
		b.Args[0], b.Args[1] = ToNumber(b.Args[0]), ToNumber(b.Args[1])
		return operation{divides: true, integer: func(a, b integer) (integer, bool) {
			return integer{a.magnitude / b.magnitude, a.negative != b.negative}, true
		}}.bind(b, t), nil
	}
	b.Args[0], b.Args[1] = ToDecimal(b.Args[0]), ToDecimal(b.Args[1])
	return b.Finish(t, func(c *Call) Evaluator {
		return evaluateArithmetic(c, true, func(a, b value.Value) (value.Value, bool) {
			quotient, _ := a.Decimal().QuoRem(b.Decimal())
			magnitude, ok := quotient.Abs().Uint64()
			v, fits := integer{magnitude, quotient.Sign() < 0}.value(t.Unsigned)
			return v, ok && fits
		})
	}), nil
}

func bindNeg(b *Binding) (Expr, error) {
	if t := b.Args[0].Type(); t.IsTemporal() || t.HexLiteral {
		b.Args[0] = ToDouble(b.Args[0])
	}
	b.Args[0] = ToNumber(b.Args[0])
	from := b.Args[0].Type()
	code := widestCode(from, from)
	// MySQL negates as a DECIMAL each constant whose top bit is set, but for the literal 2^63.
	if v, ok := b.Constant(0); ok && from.IsInteger() && v.Int() < 0 {
		if _, literal := b.Args[0].(*Const); !literal || !from.Unsigned || v.Int() != math.MinInt64 {
			code = value.TypeDecimal
		}
	}
	t := NumberType(code, WholeDigits(from), from.Scale, false).WithNotNull(from.NotNull)
	return Fold(b.Finish(t, Singly(negate))), nil
}

func negate(x Invocation, v value.Value) (value.Value, error) {
	switch t := x.Call.Typ; t.Code {
	case value.TypeDouble:
		return value.Double(-v.Double()).WithScale(t.Scale), nil
	case value.TypeDecimal:
		return value.Decimal(v.Decimal().Neg()), nil
	}
	negated, ok := integerOf(v).negated().value(false)
	if !ok {
		return value.Null, x.Call.overflow(x.Env)
	}
	return negated, nil
}

// An integer is a sign and a magnitude, in which signed and unsigned values meet.
type integer struct {
	magnitude uint64
	negative  bool
}

func integerOf(v value.Value) integer {
	if v.Kind() == value.KindInt && v.Int() < 0 {
		return integer{-v.Uint(), true}
	}
	return integer{v.Uint(), false}
}

func (n integer) negated() integer { return integer{n.magnitude, !n.negative} }

func (n integer) add(m integer) (integer, bool) {
	switch {
	case n.negative == m.negative:
		sum, carry := bits.Add64(n.magnitude, m.magnitude, 0)
		return integer{sum, n.negative}, carry == 0
	case n.magnitude >= m.magnitude:
		return integer{n.magnitude - m.magnitude, n.negative}, true
	}
	return integer{m.magnitude - n.magnitude, m.negative}, true
}

// value returns n as a BIGINT, and whether it fits.
func (n integer) value(unsigned bool) (value.Value, bool) {
	switch {
	case unsigned:
		return value.Uint(n.magnitude), !n.negative || n.magnitude == 0
	case n.negative:
		return value.Int(-int64(n.magnitude)), n.magnitude <= 1<<63
	}
	return value.Int(int64(n.magnitude)), n.magnitude <= math.MaxInt64
}
