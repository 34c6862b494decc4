package builtin

import (
	"math"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
)

var errBitAggregateTooWide = sqlerr.Define(3514, "HY000",
	"Aggregate bitwise functions cannot accept arguments longer than 511 bytes; consider using the SUBSTRING() function")

func countFunction() *aggregateFunction {
	return &aggregateFunction{
		maxArgs: expr.Unlimited,
		prepare: func(_ expr.Settings, a *Aggregate) error {
			a.Typ = counterType(false)
			return nil
		},
		merge: func(*expr.Env, *Aggregate, *Accumulator, *Accumulator) error { return nil },
		result: func(_ *expr.Env, _ *Aggregate, acc *Accumulator) (value.Value, error) {
			return value.Int(acc.count), nil
		},
	}
}

// folding completes an aggregate whose state is one value, into which combine takes the next.
func folding(
	fn aggregateFunction, combine func(a *Aggregate, sofar, next value.Value) (value.Value, error),
) *aggregateFunction {
	fn.minArgs, fn.maxArgs, fn.combine = 1, 1, combine
	fn.add = func(_ *expr.Env, a *Aggregate, acc *Accumulator, inputs []value.Value) (err error) {
		if acc.count == 0 {
			acc.value = inputs[0]
		} else {
			acc.value, err = combine(a, acc.value, inputs[0])
		}
		return err
	}
	fn.merge = func(_ *expr.Env, a *Aggregate, acc, later *Accumulator) (err error) {
		acc.value, err = combine(a, acc.value, later.value)
		return err
	}
	return &fn
}

func summing(
	prepare func(expr.Settings, *Aggregate) error, result func(*expr.Env, *Aggregate, *Accumulator) (value.Value, error),
) *aggregateFunction {
	return folding(aggregateFunction{prepare: prepare, result: result},
		func(a *Aggregate, sum, next value.Value) (value.Value, error) {
			if sum.Kind() == value.KindDouble {
				return value.Double(sum.Double() + next.Double()), nil
			}
			d, ok := sum.Decimal().Add(next.Decimal())
			if !ok {
				return value.Null, sqlerr.ValueOutOfRange.New("DECIMAL", a.String())
			}
			return value.Decimal(d), nil
		})
}

func prepareSum(_ expr.Settings, a *Aggregate) error {
	const digitsOfCount = 22
	a.Args[0] = expr.ToNumber(a.Args[0])
	t := a.Args[0].Type()
	a.Typ = expr.NumberType(max(t.Code, value.TypeDecimal), expr.WholeDigits(t)+digitsOfCount, t.Scale, false)
	return nil
}

func prepareAverage(s expr.Settings, a *Aggregate) error {
	a.Args[0] = expr.ToNumber(a.Args[0])
	t := a.Args[0].Type()
	a.Typ = expr.NumberType(max(t.Code, value.TypeDecimal), expr.WholeDigits(t), t.Scale+s.DivPrecisionIncrement, false)
	return nil
}

// accumulated is the sum as a value of the aggregate's type.
func accumulated(_ *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	switch sum := acc.value; {
	case acc.count == 0:
		return value.Null, nil
	case sum.Kind() != value.KindDouble:
		return value.Decimal(sum.Decimal()), nil
	case math.IsInf(sum.Double(), 0) || math.IsNaN(sum.Double()):
		return value.Null, sqlerr.ValueOutOfRange.New("DOUBLE", a.String())
	default:
		// A sum starts from zero, which makes a negative zero positive.
		return value.Double(0 + sum.Double()).WithScale(a.Typ.Scale), nil
	}
}

func average(env *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	sum, err := accumulated(env, a, acc)
	switch sum.Kind() {
	case value.KindNull:
		return sum, err
	case value.KindDouble:
		return value.Double(sum.Double() / float64(acc.count)).WithScale(a.Typ.Scale), nil
	}
	mean, ok := sum.Decimal().Div(decimal.FromInt(acc.count), a.precisionIncrement)
	if !ok {
		return value.Null, sqlerr.ValueOutOfRange.New("DECIMAL", a.String())
	}
	return value.Decimal(mean), nil
}

// extremum is MAX if sign is 1, and MIN if it is -1.
func extremum(sign int) *aggregateFunction {
	return folding(aggregateFunction{
		prepare: func(_ expr.Settings, a *Aggregate) error {
			// An ENUM's names are compared, not its numbers.
			t := *expr.PlainType(a.Args[0].Type())
			t.NotNull, t.Boolean, t.HexLiteral, t.Zerofill = false, false, false, false
			a.Args[0] = expr.Convert(a.Args[0], &t)
			a.Typ, a.Distinct = &t, false
			return nil
		},
		result: func(_ *expr.Env, _ *Aggregate, acc *Accumulator) (value.Value, error) { return acc.value, nil },
	}, func(a *Aggregate, best, next value.Value) (value.Value, error) {
		if value.Compare(next, best, a.Typ)*sign > 0 {
			return next, nil
		}
		return best, nil
	})
}

// bitAggregate gives the bits of neutral if there are no rows.
func bitAggregate(combine func(a, b uint64) uint64, neutral uint64) *aggregateFunction {
	return folding(aggregateFunction{
		prepare: prepareBitAggregate,
		result: func(_ *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
			switch {
			case a.Typ.IsString() && acc.count == 0:
				return value.Bytes(strings.Repeat(string([]byte{byte(neutral)}), a.Typ.Length)), nil
			case a.Typ.IsString():
				return acc.value, nil
			case acc.count == 0:
				return value.Uint(neutral), nil
			}
			return value.Uint(acc.value.Uint()), nil
		},
	}, func(a *Aggregate, sofar, next value.Value) (value.Value, error) {
		if a.Typ.IsString() {
			return combineBinary(sofar, next, combine)
		}
		return value.Uint(combine(sofar.Uint(), next.Uint())), nil
	})
}

func prepareBitAggregate(_ expr.Settings, a *Aggregate) error {
	const maxBytes = 511
	if !takesBytewise(a.Args[0]) {
		a.Args[0], a.Typ = expr.ToBits(a.Args[0]), counterType(true)
		return nil
	}
	length := a.Args[0].Type().MaxBytes()
	if length > maxBytes {
		return errBitAggregateTooWide.New()
	}
	a.Typ = value.VarcharType(length, value.CollationBinary).WithNotNull(true)
	return nil
}

// variance divides by the number of rows less lost, and takes the square root if asked.
// It uses Welford's recurrence, as MySQL does, so that the last digits agree.
func variance(lost int64, root bool) *aggregateFunction {
	return &aggregateFunction{
		minArgs: 1, maxArgs: 1,
		prepare: func(_ expr.Settings, a *Aggregate) error {
			a.Args[0], a.Typ = expr.ToDouble(a.Args[0]), expr.DoubleType()
			return nil
		},
		add: func(_ *expr.Env, _ *Aggregate, acc *Accumulator, inputs []value.Value) error {
			x := inputs[0].Double()
			distance := x - acc.mean
			acc.mean += distance / float64(acc.count+1)
			acc.squares += float64(distance * (x - acc.mean))
			return nil
		},
		merge: func(_ *expr.Env, _ *Aggregate, acc, later *Accumulator) error {
			distance, share := later.mean-acc.mean, float64(later.count)/float64(acc.count+later.count)
			acc.squares += later.squares + distance*distance*float64(acc.count)*share
			acc.mean += distance * share
			return nil
		},
		result: func(_ *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
			if acc.count <= lost {
				return value.Null, nil
			}
			v := acc.squares / float64(acc.count-lost)
			if math.IsInf(v, 0) || math.IsNaN(v) {
				return value.Null, sqlerr.ValueOutOfRange.New("DOUBLE", a.String())
			}
			if root {
				v = math.Sqrt(v)
			}
			return value.Double(v), nil
		},
	}
}
