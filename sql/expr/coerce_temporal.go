package expr

import (
	"math"
	"sort"
	"time"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// toComparedTime reads an operand of a comparison of times. Beside a table's column, any other constant is what the
// column would store of it. One that is no time orders as it does among the texts or the numbers of times.
func (c coercion) toComparedTime(e Expr) Expr {
	column := c.loneColumn()
	if column == nil || e.Type().Code == value.TypeTime {
		return ToTime(e)
	}
	scale := temporal.MaxScale
	if !column.Computed && !IsMarker(e) {
		scale = column.Typ.Scale
	}
	t, isText := value.TemporalType(value.TypeTime, temporal.MaxScale), HasCollation(e.Type())
	return ConvertBy(e, t, func(ctx *value.Context, v value.Value) value.Value {
		flaws := ctx.Count()
		read := ctx.ToColumnTime(v)
		switch {
		case !read.IsNull() && (!isText || ctx.Count() == flaws && v.Str() != ""):
			return value.Time(ctx.FitTime(read.Duration(), scale), t.Scale)
		case isText:
			return value.Time(timeAmongTexts(v.Str()), t.Scale)
		}
		n := ctx.ToSeconds(v)
		clock := temporal.DateTime{Hour: min(n.Whole/1_00_00, 839), Minute: n.Whole / 100 % 100, Second: n.Whole % 100}
		span := lastMomentBefore(clock, math.MaxInt).TimeOfDay()
		if n.Negative {
			span = -span
		}
		return value.Time(span, t.Scale)
	})
}

// timeAmongTexts returns a span just after the last time whose text sorts before s.
// Texts order as times do while the hour has two digits.
func timeAmongTexts(s string) time.Duration {
	const seconds = 100 * 60 * 60
	earlier := sort.Search(seconds, func(n int) bool { return value.Time(time.Duration(n)*time.Second, 0).String() > s })
	switch earlier {
	case 0:
		return -temporal.MaxTime - time.Second
	case seconds:
		return temporal.MaxTime + time.Second
	}
	return time.Duration(earlier)*time.Second - time.Microsecond
}

// numberAsDate reads a number that is compared with a column of dates, as the column would store it. One that is no
// date orders as it does among the numbers of the column's values, so that
// BETWEEN 20200000 AND 20209999 is the year 2020.
func numberAsDate(e Expr, column *value.Type) Expr {
	t := value.TemporalType(value.TypeDateTime, temporal.MaxScale)
	return ConvertBy(e, t, func(ctx *value.Context, v value.Value) value.Value {
		switch date := ctx.ToDateTime(v); {
		case date.IsNull():
		case column.Code == value.TypeDate:
			return value.Date(date.DateTime())
		case date.Scale() > column.Scale:
			fitted, _ := ctx.Convert(date, t, value.TemporalType(value.TypeDateTime, column.Scale)) // only text can fail
			return fitted
		default:
			return date
		}
		n := ctx.ToSeconds(v)
		if n.Negative {
			return value.DateTime(temporal.DateTime{}, 0)
		}
		date, clock := n.Whole/1_00_00_00, n.Whole%1_00_00_00
		if column.Code == value.TypeDate {
			date, clock = n.Whole, 0
		}
		d := temporal.DateTime{
			Year: date / 1_00_00, Month: date / 100 % 100, Day: date % 100,
			Hour: clock / 1_00_00, Minute: clock / 100 % 100, Second: clock % 100,
		}
		return value.DateTime(lastMomentBefore(d, 23), t.Scale)
	})
}

// lastMomentBefore returns d, or if one of its parts is too large, the latest moment that sorts before it.
func lastMomentBefore(d temporal.DateTime, lastHour int) temporal.DateTime {
	overflowed := false
	fit := func(part *int, limit int) {
		overflowed = overflowed || *part > limit
		if overflowed {
			*part = limit
		}
	}
	fit(&d.Year, 9999)
	fit(&d.Month, 12)
	fit(&d.Day, temporal.DaysInMonth(d.Year, max(d.Month, 1)))
	fit(&d.Hour, lastHour)
	fit(&d.Minute, 59)
	fit(&d.Second, 59)
	fit(&d.Micro, 999_999)
	return d
}
