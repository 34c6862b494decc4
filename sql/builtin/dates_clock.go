package builtin

import (
	"fmt"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

var errCastAtTimeZone = sqlerr.Define(3998, "HY000", "Cannot cast value to %s.")

// lastUnixSecond ends the range in which functions convert between zones: 3001-01-18 23:59:59 UTC.
const lastUnixSecond = 32536771199

func statementTime(env *expr.Env) time.Time      { return env.Now.In(env.Zone) }
func statementTimeInUTC(env *expr.Env) time.Time { return env.Now.UTC() }
func presentTime(env *expr.Env) time.Time        { return time.Now().In(env.Zone) }

// clock is a function that tells the time, to as many digits as its argument asks. Errors call it by name.
func clock(code value.Code, name string, read func(*expr.Env) time.Time) expr.Function {
	maxArgs := 1
	if code == value.TypeDate {
		maxArgs = 0
	}
	return expr.Custom(0, maxArgs, func(b *expr.Binding) (expr.Expr, error) {
		digits, ok := b.Constant(0)
		if len(b.Args) > 0 && (!ok || !b.Args[0].Type().IsInteger()) {
			return nil, sqlerr.WrongArguments.New(name)
		}
		if digits.Uint() > temporal.MaxScale {
			return nil, sqlerr.TooBigPrecision.New(digits.Uint(), name, temporal.MaxScale)
		}
		scale := int(digits.Uint())
		t := value.TemporalType(code, scale).WithNotNull(true)
		if code == value.TypeTime {
			t.Length -= len("-h")
		}
		return b.Finish(t, expr.Leniently(func(x expr.Invocation, _ []value.Value) (value.Value, error) {
			now := read(x.Env).Truncate(temporal.Unit(scale))
			switch code {
			case value.TypeDate:
				return value.Date(temporal.DateTimeOf(now)), nil
			case value.TypeTime:
				return value.Time(temporal.DateTimeOf(now).TimeOfDay(), scale), nil
			}
			if now.Location() != x.Zone {
				return value.DateTime(temporal.DateTimeOf(now), scale), nil
			}
			return value.Timestamp(now, scale), nil
		})), nil
	}).PerStatement()
}

func bindUnixTimestamp(b *expr.Binding) (expr.Expr, error) {
	t := expr.IntType(21, false)
	if len(b.Args) == 0 {
		b.Volatility = expr.PerStatement
		return b.Finish(t.WithNotNull(true), expr.Leniently(func(x expr.Invocation, _ []value.Value) (value.Value, error) {
			return value.Int(x.Now.Unix()), nil
		})), nil
	}
	scale := dateDigits(b, 0)
	if scale > 0 {
		t = value.DecimalType(11+scale, scale)
	}
	return b.Finish(t.WithNotNull(expr.IsNotNull(b.Args[0])),
		expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			var micros int64
			v = x.ToDateTime(v)
			if !v.DateTime().HasZeroPart() {
				if instant := v.Instant(x.Zone); inUnixRange(instant) {
					micros = instant.UnixMicro()
				}
			}
			if scale == 0 {
				return value.Int(micros / microsPerSecond), nil
			}
			return value.Decimal(decimal.New(micros/temporal.Unit(scale).Microseconds(), scale)), nil
		})), nil
}

func inUnixRange(instant time.Time) bool {
	return instant.Unix() > 0 && instant.Unix() <= lastUnixSecond
}

func bindFromUnixTime(b *expr.Binding) (expr.Expr, error) {
	format := b.Args[1:]
	b.Args = b.Args[:1]
	scale := expr.SecondDigits(b.Args[0].Type())
	moment := b.Finish(value.TemporalType(value.TypeDateTime, scale),
		expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			n := x.ToSeconds(v)
			instant := time.Unix(int64(min(n.Whole, lastUnixSecond+1)), int64(x.FitTime(n.Fraction, scale)))
			if n.Negative || instant.Unix() > lastUnixSecond {
				return value.Null, nil
			}
			return value.DateTime(temporal.DateTimeOf(instant.In(x.Zone)), scale), nil
		}))
	if len(format) == 0 {
		return moment, nil
	}
	return b.Apply("date_format", dateFormat, moment, format[0])
}

// A namedZone remembers the last zone that an argument named, which is nil if there is no such zone.
type namedZone struct {
	name string
	zone *time.Location
}

func (z *namedZone) load(name string) *time.Location {
	if name != z.name {
		z.name = name
		z.zone, _ = temporal.LoadZone(name)
	}
	return z.zone
}

func convertZone(x expr.Invocation, args []value.Value) (value.Value, error) {
	zones := expr.StateOf[[2]namedZone](x)
	from, to := zones[0].load(args[1].Str()), zones[1].load(args[2].Str())
	if from == nil || to == nil {
		return value.Null, nil
	}
	d := args[0].DateTime()
	if instant := value.DateTime(d, 0).Instant(from); inUnixRange(instant) {
		d = temporal.DateTimeOf(instant.In(to))
	}
	return dateTime(x, d), nil
}

// bindAtTimeZone shows a TIMESTAMP in UTC, the one zone that CAST ... AT TIME ZONE takes.
func bindAtTimeZone(b *expr.Binding) (expr.Expr, error) {
	if name, _ := b.Constant(1); name.Str() != "+00:00" && name.Str() != "UTC" {
		return nil, sqlerr.UnknownTimeZone.New(name.Str())
	}
	from := b.Args[0].Type()
	if from.Code != value.TypeTimestamp && from.Code != value.TypeNull {
		return nil, errCastAtTimeZone.New("TIMESTAMP WITH TIME ZONE")
	}
	return b.Finish(value.TemporalType(value.TypeDateTime, from.Scale),
		expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			if v.DateTime().HasZeroPart() {
				return v, nil
			}
			return dateTime(x, temporal.DateTimeOf(v.Instant(x.Zone).UTC())), nil
		})), nil
}

// parseTSO gives the time at which a transaction timestamp was issued.
func parseTSO(x expr.Invocation, args []value.Value) (value.Value, error) {
	const counterBits = 18
	if args[0].Int() <= 0 {
		return value.Null, nil
	}
	return value.Timestamp(time.UnixMilli(args[0].Int()>>counterBits).In(x.Zone), temporal.MaxScale), nil
}

// clampedSpan makes a TIME result of so many microseconds. Too many give the longest, with a warning.
func clampedSpan(x expr.Invocation, micros int64) value.Value {
	limit := temporal.MaxTime.Microseconds()
	clamped := min(max(micros, -limit), limit)
	if clamped != micros {
		sign, seconds := "", micros/microsPerSecond
		if micros < 0 {
			sign, seconds = "-", -seconds
		}
		x.BadData(sqlerr.TruncatedValue.New("time",
			fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)))
	}
	return spanOf(x, time.Duration(clamped)*time.Microsecond)
}
