package builtin

import (
	"slices"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// dateFunctions are those of the manual's section on dates and times. A unit or
// another keyword comes as an upper-case text constant.
var dateFunctions = map[string]expr.Function{
	// These three are the parser's names for DATE '...' and its like.
	"'tidb`.(dateliteral":      temporalLiteral(value.TypeDate),
	"'tidb`.(timeliteral":      temporalLiteral(value.TypeTime),
	"'tidb`.(timestampliteral": temporalLiteral(value.TypeDateTime),

	"now":               clock(value.TypeDateTime, "now", statementTime),
	"current_timestamp": clock(value.TypeDateTime, "now", statementTime),
	"localtime":         clock(value.TypeDateTime, "now", statementTime),
	"localtimestamp":    clock(value.TypeDateTime, "now", statementTime),
	"curdate":           clock(value.TypeDate, "curdate", statementTime),
	"current_date":      clock(value.TypeDate, "curdate", statementTime),
	"curtime":           clock(value.TypeTime, "curtime", statementTime),
	"current_time":      clock(value.TypeTime, "curtime", statementTime),
	"utc_timestamp":     clock(value.TypeDateTime, "utc_timestamp", statementTimeInUTC),
	"utc_date":          clock(value.TypeDate, "utc_date", statementTimeInUTC),
	"utc_time":          clock(value.TypeTime, "utc_time", statementTimeInUTC),
	"sysdate":           clock(value.TypeDateTime, "sysdate", presentTime).Volatile(),

	"unix_timestamp": expr.Custom(0, 1, bindUnixTimestamp),
	"from_unixtime":  expr.Custom(1, 2, bindFromUnixTime),
	"convert_tz":     strict(takes(asCalendarDate, asText, asText), givesTemporal(value.TypeDateTime, 0), convertZone),
	"at time zone":   expr.Custom(2, 2, bindAtTimeZone),
	"tidb_parse_tso": strict(takes(asInt),
		givesValue(fixedType(value.TemporalType(value.TypeDateTime, temporal.MaxScale))), parseTSO),

	"year":       datePart(asDateTime, givesYear(), func(d temporal.DateTime) int { return d.Year }),
	"quarter":    datePart(asDateTime, givesInt(2), quarter),
	"month":      datePart(asDateTime, givesInt(3), func(d temporal.DateTime) int { return d.Month }),
	"day":        datePart(asDateTime, givesInt(3), dayOfMonth),
	"dayofmonth": datePart(asDateTime, givesInt(3), dayOfMonth),
	"dayofyear":  datePart(asCalendarDate, givesInt(4), dayOfYear),
	"weekday": datePart(asCalendarDate, givesInt(2), func(d temporal.DateTime) int {
		return temporal.DaysSince(time.Monday, d.DayNumber())
	}),
	"dayofweek": datePart(asCalendarDate, givesInt(2), func(d temporal.DateTime) int {
		return temporal.DaysSince(time.Sunday, d.DayNumber()) + 1
	}),
	"weekofyear": datePart(asCalendarDate, givesInt(3), isoWeeks.number),
	"to_days":    datePart(asCalendarDate, givesInt(8), temporal.DateTime.DayNumber),
	"to_seconds": datePart(asCalendarDate, givesInt(21), func(d temporal.DateTime) int {
		return int(d.Micros() / microsPerSecond)
	}),
	"hour":        datePart(asClock, givesInt(4), func(d temporal.DateTime) int { return d.Hour }),
	"minute":      datePart(asClock, givesInt(3), func(d temporal.DateTime) int { return d.Minute }),
	"second":      datePart(asClock, givesInt(3), func(d temporal.DateTime) int { return d.Second }),
	"microsecond": datePart(asClock, givesInt(21), func(d temporal.DateTime) int { return d.Micro }),
	"time_to_sec": datePart(asTime, givesInt(10), func(span time.Duration) int { return int(span / time.Second) }),
	"week":        lenient(takes(asCalendarDate, asInt.optional()), givesInt(3), week),
	"yearweek":    lenient(takes(asCalendarDate, asInt.orElse(value.Int(0))), givesInt(7), yearWeek),
	"extract":     expr.Custom(2, 2, bindExtract),
	"dayname":     strict(takes(asCalendarDate), givesString(fixedLength(maxTimeName)), formattedAs("%W")),
	"monthname":   strict(takes(asDateTime), givesString(fixedLength(maxTimeName)), formattedAs("%M")),

	"date": expr.Custom(1, 1, func(b *expr.Binding) (expr.Expr, error) { return castTemporal(b, value.TypeDate, 0), nil }),
	"time": expr.Custom(1, 1, func(b *expr.Binding) (expr.Expr, error) {
		return castTemporal(b, value.TypeTime, timeDigits(b, 0)), nil
	}),
	"timestamp":   expr.Custom(1, 2, bindTimestamp),
	"last_day":    strict(takes(asDateTime), givesTemporal(value.TypeDate), lastDay),
	"from_days":   strict(takes(asInt), givesTemporal(value.TypeDate), fromDays),
	"makedate":    strict(takes(asInt, asInt), givesTemporal(value.TypeDate), makeDate),
	"maketime":    strict(takes(asInt, asInt, asAny), givesTemporal(value.TypeTime, 2), makeTime),
	"sec_to_time": strict(takes(asAny), givesTemporal(value.TypeTime, 0), secondsToTime),

	"date_add":      addInterval(+1),
	"adddate":       addInterval(+1),
	"date_sub":      addInterval(-1),
	"subdate":       addInterval(-1),
	"timestampadd":  expr.Custom(3, 3, bindTimestampAdd),
	"addtime":       addTime(+1),
	"subtime":       addTime(-1),
	"datediff":      strict(takes(asCalendarDate, asCalendarDate), givesInt(9), dateDiff),
	"timediff":      expr.Custom(2, 2, bindTimeDiff),
	"timestampdiff": strict(takes(asAny, asCalendarDate, asCalendarDate), givesInt(21), timestampDiff),
	"period_add":    strict(takes(asInt, asInt), givesInt(21), periodAdd),
	"period_diff":   strict(takes(asInt, asInt), givesInt(21), periodDiff),

	"date_format": dateFormat,
	"time_format": strict(takes(asTime, asText), givesString(formattedLength), formatTime),
	"get_format":  strict(takes(asText, asText), givesString(fixedLength(17)), getFormat),
	"str_to_date": takes(asText, asText).define(bindStrToDate),
}

const microsPerSecond = 1_000_000

var (
	// asCalendarDate is as asDateTime, but a date with a zero month or day is NULL.
	asCalendarDate = converted(toCalendarDate, value.Value.DateTime)
	// asClock is as asTime, but gives the parts of its magnitude.
	asClock = converted(expr.ToTime, func(v value.Value) temporal.DateTime { return temporal.ClockOf(v.Duration()) })
)

func toCalendarDate(e expr.Expr) expr.Expr {
	t := value.TemporalType(value.TypeDateTime, writtenDigits(e, (*value.Context).ToDateTime))
	if e.Type().Code == value.TypeDate {
		t = e.Type().WithNotNull(false)
	}
	return expr.ConvertBy(e, t, (*value.Context).ToCalendarDate)
}

// writtenDigits is the scale of e as a time. That of a string is known only if it is a literal.
func writtenDigits(e expr.Expr, read func(*value.Context, value.Value) value.Value) int {
	if expr.HasCollation(e.Type()) && expr.IsLiteral(e) {
		env := expr.Settings{}.BindingEnv()
		if v, err := e.Eval(env); err == nil && !v.IsNull() {
			v = read(env.Context, v)
			if !v.IsNull() {
				return v.Scale()
			}
		}
	}
	return expr.SecondDigits(e.Type())
}

// timeDigits is the scale of argument i as a TIME.
func timeDigits(b *expr.Binding, i int) int { return writtenDigits(b.Args[i], (*value.Context).ToTime) }

// dateDigits is the scale of argument i as a DATETIME.
func dateDigits(b *expr.Binding, i int) int {
	return writtenDigits(b.Args[i], (*value.Context).ToDateTime)
}

func hasDate(e expr.Expr) bool { return e.Type().IsTemporal() && e.Type().Code != value.TypeTime }

// givesTemporal is a DATE, or a TIME or DATETIME with the scale of the argument at scaledBy.
func givesTemporal(code value.Code, scaledBy ...int) result[value.Value] {
	return givesValue(func(b *expr.Binding) *value.Type {
		scale := 0
		for _, i := range scaledBy {
			scale = max(scale, expr.SecondDigits(b.Args[i].Type()))
		}
		return value.TemporalType(code, scale)
	})
}

func givesYear() result[int64] {
	year := givesInt(4)
	year.typeOf = fixedType(&value.Type{Code: value.TypeYear, Unsigned: true, Length: 4})
	return year
}

// datePart is a function that gives a number for one date or time. MySQL calls them all nullable.
func datePart[T any](p param[T], r result[int64], part func(T) int) expr.Function {
	return takes(p).define(func(b *expr.Binding) (expr.Expr, error) {
		return b.Finish(r.typeOf(b), expr.Singly(func(_ expr.Invocation, v value.Value) (value.Value, error) {
			return value.Int(int64(part(p.read(v)))), nil
		})), nil
	})
}

// dateTime makes the result of a function whose type is DATE or DATETIME, or a
// string that spells a time and shows a fraction only if it has one.
func dateTime(x expr.Invocation, d temporal.DateTime) value.Value {
	switch t := x.Call.Typ; t.Code {
	case value.TypeDate:
		return value.Date(d)
	case value.TypeDateTime:
		return value.DateTime(d, t.Scale)
	}
	return x.Text(value.DateTime(d, min(d.Micro, 1)*temporal.MaxScale).String())
}

// spanOf is as dateTime, for a TIME.
func spanOf(x expr.Invocation, span time.Duration) value.Value {
	if t := x.Call.Typ; t.Code == value.TypeTime {
		return value.Time(x.FitTime(span, t.Scale), t.Scale)
	}
	return x.Text(value.Time(span, min(temporal.ClockOf(span).Micro, 1)*temporal.MaxScale).String())
}

// temporalLiteral is DATE '...' and its like.
func temporalLiteral(code value.Code) expr.Function {
	return expr.Custom(1, 1, func(b *expr.Binding) (expr.Expr, error) {
		text, _ := b.Constant(0)
		var readings []value.Value
		for _, zone := range []*time.Location{time.UTC, time.FixedZone("", 1)} {
			v, err := (&value.Context{Mode: b.Mode, Zone: zone}).TemporalLiteral(code, text.Str())
			if err != nil {
				return nil, err
			}
			readings = append(readings, v)
		}
		t := value.TemporalType(code, readings[0].Scale()).WithNotNull(true)
		if len(slices.Compact(readings)) > 1 {
			// It has an offset, and is shown in the zone of each execution.
			return expr.Convert(b.Args[0], t), nil
		}
		return &expr.Const{Value: readings[0], Typ: t}, nil
	})
}

// castTemporal is the cast of the first argument, under the function's own name.
func castTemporal(b *expr.Binding, code value.Code, scale int) expr.Expr {
	from, to := b.Args[0].Type(), value.TemporalType(code, scale)
	return b.Finish(to, expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
		return x.Convert(v, from, to)
	}))
}
