package partition

import (
	"math"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// An interval is some values of one column. The zero interval holds them all, and NULL.
type interval struct {
	low, high end
	// noNull leaves out NULL, and noValues all else.
	noNull, noValues bool
}

// An end of an interval is missing if its value is NULL. If it is open, the value itself is outside.
type end struct {
	value value.Value
	open  bool
}

func (e end) isMissing() bool { return e.value.IsNull() }

// tighter returns the end that leaves out more. inwards is 1 for low ends and -1 for high ones.
func tighter(a, b end, inwards int, t *value.Type) end {
	if a.isMissing() {
		return b
	}
	if b.isMissing() {
		return a
	}
	if order := inwards * value.Compare(a.value, b.value, t); order > 0 || order == 0 && a.open {
		return a
	}
	return b
}

func (i interval) intersect(other interval, t *value.Type) interval {
	both := interval{
		low: tighter(i.low, other.low, 1, t), high: tighter(i.high, other.high, -1, t),
		noNull: i.noNull || other.noNull, noValues: i.noValues || other.noValues,
	}
	if both.isBounded() {
		order := value.Compare(both.low.value, both.high.value, t)
		both.noValues = both.noValues || order > 0 || order == 0 && (both.low.open || both.high.open)
	}
	return both
}

func (i interval) isEmpty() bool { return i.noNull && i.noValues }

func (i interval) isBounded() bool { return !i.low.isMissing() && !i.high.isMissing() }

// point returns the only value in an interval that is not empty, which may be NULL.
func (i interval) point(t *value.Type) (v value.Value, isPoint bool) {
	if i.noValues {
		return value.Null, true
	}
	return i.low.value, i.isBounded() && value.Compare(i.low.value, i.high.value, t) == 0
}

// compared returns the values v of a column for which v op e holds.
func compared(op string, e expr.Expr, column *value.Type, env *expr.Env) (interval, error) {
	v, err := e.Eval(env)
	if err != nil || v.IsNull() {
		return interval{noValues: true, noNull: op != expr.OpNullSafeEQ}, err
	}
	nearest, order := expr.Nearest(env.Context, v, e.Type(), column)
	i := interval{noNull: true}
	switch op {
	case expr.OpGT, expr.OpGE:
		i.low = closedIfInteger(end{nearest, order < 0 || order == 0 && op == expr.OpGT}, 1, column)
	case expr.OpLT, expr.OpLE:
		i.high = closedIfInteger(end{nearest, order > 0 || order == 0 && op == expr.OpLT}, -1, column)
	default:
		i.low, i.high, i.noValues = end{value: nearest}, end{value: nearest}, order != 0
	}
	return i, nil
}

func closedIfInteger(e end, inwards int64, t *value.Type) end {
	if n, ok := smallInteger(e.value); ok && e.open && t.IsInteger() {
		return end{value: value.Int(n + inwards)}
	}
	return e
}

// smallInteger returns v if it is an integer that can be stepped from or subtracted without overflow.
func smallInteger(v value.Value) (n int64, ok bool) {
	const limit = math.MaxInt64 / 2
	n = v.Int()
	return n, v.Kind() == value.KindInt && n > -limit && n < limit || v.Kind() == value.KindUint && v.Uint() < limit
}

// innermost returns the value nearest to an end that is inside, or else the end's own.
// Like MySQL, it takes no account of dates with a zero month or day between the two.
func (e end) innermost(inwards int, t *value.Type, zone *time.Location) value.Value {
	if !e.open || !t.IsTemporal() || t.Code == value.TypeTime {
		return e.value
	}
	d, step := e.value.DateTime(), time.Duration(inwards)*temporal.Unit(t.Scale)
	if t.Code == value.TypeDate {
		step = time.Duration(inwards) * 24 * time.Hour
	}
	next, ok := temporal.DateTimeOfMicros(d.Micros() + step.Microseconds())
	switch {
	case !ok || d.HasZeroPart() || d.Day > temporal.DaysInMonth(d.Year, d.Month) || d.TimeOfDay()%step != 0:
		return e.value
	case t.Code == value.TypeTimestamp:
		return value.Timestamp(e.value.Instant(zone).Add(step), t.Scale)
	case t.Code == value.TypeDate:
		return value.Date(next)
	}
	return value.DateTime(next, t.Scale)
}

// A shape says how a function of one column follows it.
type shape uint8

const (
	irregular shape = iota
	// risingOrNull is rising, but for the dates with a zero part, of which it is NULL.
	risingOrNull
	// rising never falls as the column grows.
	rising
)

func shapeOf(e expr.Expr) shape {
	if _, isColumn := e.(*expr.Column); isColumn {
		return rising
	}
	switch name, args := plan.CallOf(e); name {
	case "year", "unix_timestamp", "floor", "ceiling", expr.OpConvert:
		return shapeOf(args[0])
	case "to_days", "to_seconds":
		return min(shapeOf(args[0]), risingOrNull)
	case expr.OpAdd, expr.OpSub, expr.OpMul, expr.OpIntDiv:
		if c, isConst := args[1].(*expr.Const); isConst {
			if n, ok := smallInteger(c.Value); ok && n > 0 {
				return shapeOf(args[0])
			}
		}
	}
	return irregular
}
