package builtin

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// A dateField is a simple unit of time.
type dateField int

// The fields. A compound unit, such as DAY_SECOND, covers a run of them.
const (
	fieldQuarter dateField = iota
	fieldYear
	fieldMonth
	fieldWeek
	fieldDay
	fieldHour
	fieldMinute
	fieldSecond
	fieldMicrosecond
)

// dateFields gives the name of each field, and its size in months or in microseconds.
var dateFields = [...]struct {
	name           string
	months, micros int64
}{
	fieldQuarter:     {"QUARTER", 3, 0},
	fieldYear:        {"YEAR", 12, 0},
	fieldMonth:       {"MONTH", 1, 0},
	fieldWeek:        {"WEEK", 0, 7 * temporal.MicrosPerDay},
	fieldDay:         {"DAY", 0, temporal.MicrosPerDay},
	fieldHour:        {"HOUR", 0, 3600 * microsPerSecond},
	fieldMinute:      {"MINUTE", 0, 60 * microsPerSecond},
	fieldSecond:      {"SECOND", 0, microsPerSecond},
	fieldMicrosecond: {"MICROSECOND", 0, 1},
}

func fieldNamed(name string) (dateField, bool) {
	for field, f := range dateFields {
		if f.name == name {
			return dateField(field), true
		}
	}
	return 0, false
}

// An intervalUnit is the run of fields from first to last.
type intervalUnit struct{ first, last dateField }

func intervalUnitOf(b *expr.Binding, i int) (intervalUnit, error) {
	name, _ := b.Constant(i)
	firstName, lastName, compound := strings.Cut(name.Str(), "_")
	if !compound {
		lastName = firstName
	}
	first, firstOK := fieldNamed(firstName)
	last, lastOK := fieldNamed(lastName)
	if !firstOK || !lastOK {
		return intervalUnit{}, sqlerr.WrongArguments.New(b.Name)
	}
	return intervalUnit{first, last}, nil
}

func (u intervalUnit) hasTime() bool { return u.last > fieldDay }

// An interval is a number of months or a number of microseconds.
type interval struct{ months, micros int64 }

// add adds count of a field. A count that passes the length of the calendar counts as just that much.
func (in *interval) add(field dateField, count int64) {
	const years = 2 * maxYear
	size := dateFields[field]
	limit := int64(years * 12)
	if size.micros > 0 {
		limit = years * 366 * temporal.MicrosPerDay / size.micros
	}
	count = min(max(count, -limit), limit)
	in.months += count * size.months
	in.micros += count * size.micros
}

// convertAmount converts the amount of an interval to what read takes.
func (u intervalUnit) convertAmount(b *expr.Binding, amount expr.Expr) expr.Expr {
	switch {
	case u.first != u.last:
		return b.OwnString(amount)
	case u.first == fieldSecond && expr.SecondDigits(amount.Type()) > 0:
		return expr.ToDecimal(amount)
	}
	return expr.ToSigned(amount)
}

// read makes an interval of this unit, and reports false for an amount with too many parts.
func (u intervalUnit) read(x expr.Invocation, amount value.Value) (in interval, ok bool) {
	switch amount.Kind() {
	case value.KindInt:
		in.add(u.first, amount.Int())
	case value.KindDecimal:
		n, sign := x.ToSeconds(amount), int64(amount.Decimal().Sign())
		in.add(fieldSecond, sign*int64(n.Whole))
		in.add(fieldMicrosecond, sign*n.Fraction.Microseconds())
	default:
		return u.parse(amount.Str())
	}
	return in, true
}

// parse reads numbers set off by anything. If there are too few, they are the last fields.
func (u intervalUnit) parse(text string) (in interval, ok bool) {
	s, sign := temporal.Scanner{Rest: text}, int64(1)
	s.Spaces()
	if s.Take('-') {
		sign = -1
	}
	counts := make([]int64, 0, len(dateFields))
	lastDigits := 0
	for field := u.first; ; field++ {
		s.Rest = strings.TrimLeftFunc(s.Rest, func(r rune) bool { return r < '0' || r > '9' })
		if s.Rest == "" {
			break
		}
		if field > u.last {
			return in, false
		}
		count, digits := s.Number(len(s.Rest))
		counts, lastDigits = append(counts, int64(count)), digits
	}
	for i, count := range counts {
		field := u.last - dateField(len(counts)-1-i)
		if field == fieldMicrosecond && lastDigits < temporal.MaxScale {
			count *= temporal.Unit(lastDigits).Microseconds()
		}
		in.add(field, sign*count)
	}
	return in, true
}

// addTo moves d, and reports whether it stays in the calendar. A day that the new month lacks becomes its last.
func (in interval) addTo(d temporal.DateTime, u intervalUnit) (temporal.DateTime, bool) {
	if u.last > fieldMonth {
		return temporal.DateTimeOfMicros(d.Micros() + in.micros)
	}
	months := d.Year*12 + d.Month - 1 + int(in.months)
	d.Year, d.Month = months/12, months%12+1
	d.Day = min(d.Day, temporal.DaysInMonth(d.Year, d.Month))
	return d, months >= 0 && d.Year <= maxYear
}

// addInterval takes a date, an amount and its unit, and adds sign times that.
func addInterval(sign int64) expr.Function {
	return expr.Custom(3, 3, func(b *expr.Binding) (expr.Expr, error) {
		u, err := intervalUnitOf(b, 2)
		if err != nil {
			return nil, err
		}
		t := movedType(b, u)
		b.Args[1] = u.convertAmount(b, b.Args[1])
		if t.Code != value.TypeTime {
			b.Args[0] = toCalendarDate(b.Args[0])
		}
		return b.Finish(t, expr.Pairwise(func(x expr.Invocation, start, amount value.Value) (value.Value, error) {
			in, ok := u.read(x, amount)
			if !ok {
				return dateOverflow(x, "date_add_interval")
			}
			return move(x, start, interval{sign * in.months, sign * in.micros}, u)
		})), nil
	})
}

func bindTimestampAdd(b *expr.Binding) (expr.Expr, error) {
	slices.Reverse(b.Args)
	return b.Apply("date_add", addInterval(+1), b.Args...)
}

// movedType is the type of the first argument once the second, in unit u, is added to it.
func movedType(b *expr.Binding, u intervalUnit) *value.Type {
	from := b.Args[0].Type()
	scale := from.Scale
	if u.last == fieldMicrosecond {
		scale = temporal.MaxScale
	} else if u.first == fieldSecond {
		scale = max(scale, expr.SecondDigits(b.Args[1].Type()))
	}
	switch {
	case !from.IsTemporal():
		return spelledTimeType(b)
	case from.Code == value.TypeDate && !u.hasTime():
		return value.TemporalType(value.TypeDate, 0)
	case from.Code == value.TypeTime && (u.first > fieldDay || u.last == fieldMicrosecond):
		return value.TemporalType(value.TypeTime, scale)
	}
	return value.TemporalType(value.TypeDateTime, scale)
}

// spelledTimeType is that of a result that is a date in one row and a time in another.
func spelledTimeType(b *expr.Binding) *value.Type {
	return &value.Type{Code: value.TypeChar, Length: 29, Collation: b.Collation, Coercibility: value.CoercibilityLiteral}
}

func move(x expr.Invocation, start value.Value, in interval, u intervalUnit) (value.Value, error) {
	if start.Kind() == value.KindTime {
		micros := start.Duration().Microseconds() + in.micros
		if max(micros, -micros) > temporal.MaxTime.Microseconds() {
			return dateOverflow(x, "time")
		}
		return clampedSpan(x, micros), nil
	}
	d, ok := in.addTo(start.DateTime(), u)
	switch {
	case !ok:
		return dateOverflow(x, "datetime")
	case x.Call.Typ.IsString() && start.Kind() == value.KindDate && !u.hasTime():
		return x.Text(value.Date(d).String()), nil
	}
	return dateTime(x, d), nil
}

// addTime takes a time, or a date and time, and adds sign times another time.
func addTime(sign int64) expr.Function {
	return expr.Custom(2, 2, func(b *expr.Binding) (expr.Expr, error) {
		t := spelledTimeType(b)
		scale := max(b.Args[0].Type().Scale, timeDigits(b, 1))
		if hasDate(b.Args[0]) {
			t = value.TemporalType(value.TypeDateTime, scale)
		} else if b.Args[0].Type().Code == value.TypeTime {
			t = value.TemporalType(value.TypeTime, scale)
		}
		return addsTime(b, t, sign), nil
	})
}

func bindTimestamp(b *expr.Binding) (expr.Expr, error) {
	if len(b.Args) == 1 {
		return castTemporal(b, value.TypeDateTime, dateDigits(b, 0)), nil
	}
	t := value.TemporalType(value.TypeDateTime, max(dateDigits(b, 0), timeDigits(b, 1)))
	b.Args[0] = expr.ToDateTime(b.Args[0])
	return addsTime(b, t, +1), nil
}

// dropComputedDate leaves only the time of day of a date that is not a column,
// which is how MySQL reads it where either a time or a date may stand.
func dropComputedDate(e expr.Expr) expr.Expr {
	if _, isColumn := e.(*expr.Column); hasDate(e) && !isColumn {
		return expr.ToTime(e)
	}
	return e
}

func addsTime(b *expr.Binding, t *value.Type, sign int64) expr.Expr {
	b.Args[1] = dropComputedDate(b.Args[1])
	return b.Finish(t, expr.Pairwise(func(x expr.Invocation, start, amount value.Value) (value.Value, error) {
		start = x.ToTimeOrDateTime(start)
		if start.IsNull() {
			return value.Null, nil
		}
		amount = x.ToTimeOrDateTime(amount)
		if amount.Kind() != value.KindTime {
			return value.Null, nil
		}
		micros := microsOf(start) + sign*microsOf(amount)
		if start.Kind() == value.KindTime {
			return clampedSpan(x, micros), nil
		}
		d, ok := temporal.DateTimeOfMicros(micros)
		switch {
		case !ok && micros > 0:
			return dateOverflow(x, "add_time")
		case d.Day == 0:
			return value.Null, nil
		}
		return dateTime(x, d), nil
	}))
}

// microsOf measures a TIME, or a date from the start of the calendar.
func microsOf(v value.Value) int64 {
	if v.Kind() == value.KindTime {
		return v.Duration().Microseconds()
	}
	return v.DateTime().Micros()
}

func dateDiff(_ expr.Invocation, args []value.Value) (value.Value, error) {
	return value.Int(int64(args[0].DateTime().DayNumber() - args[1].DateTime().DayNumber())), nil
}

// bindTimeDiff subtracts two values of one kind. Those of different kinds give NULL.
func bindTimeDiff(b *expr.Binding) (expr.Expr, error) {
	t := value.TemporalType(value.TypeTime, max(timeDigits(b, 0), timeDigits(b, 1)))
	dated := slices.ContainsFunc(b.Args, hasDate)
	read := func(x expr.Invocation, v value.Value) value.Value {
		if dated && v.Kind() != value.KindTime {
			return x.ToDateTime(v)
		}
		return x.ToTimeOrDateTime(v)
	}
	return b.Finish(t, expr.Pairwise(func(x expr.Invocation, end, start value.Value) (value.Value, error) {
		end = read(x, end)
		if end.IsNull() {
			return value.Null, nil
		}
		start = read(x, start)
		if start.Kind() != end.Kind() {
			return value.Null, nil
		}
		return clampedSpan(x, microsOf(end)-microsOf(start)), nil
	})), nil
}

// timestampDiff counts the whole units, named by its first argument, from the second to the third.
func timestampDiff(x expr.Invocation, args []value.Value) (value.Value, error) {
	field, ok := fieldNamed(args[0].Str())
	if !ok {
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	}
	start, end, size := args[1].DateTime(), args[2].DateTime(), dateFields[field]
	if size.micros > 0 {
		return value.Int((end.Micros() - start.Micros()) / size.micros), nil
	}
	// Give every month 32 days, so that a month is whole when its day and time come round again.
	const monthLength = 32 * temporal.MicrosPerDay
	position := func(d temporal.DateTime) int64 {
		return int64(d.Year*12+d.Month)*monthLength + int64(d.Day)*temporal.MicrosPerDay + d.TimeOfDay().Microseconds()
	}
	return value.Int((position(end) - position(start)) / monthLength / size.months), nil
}

func bindExtract(b *expr.Binding) (expr.Expr, error) {
	u, err := intervalUnitOf(b, 0)
	if err != nil {
		return nil, err
	}
	if u.hasTime() {
		b.Args[1] = dropComputedDate(b.Args[1])
	}
	width := 1 + 2*int(u.last-u.first+1)
	if u.first == fieldYear {
		width += 2
	} else if u.last == fieldMicrosecond {
		width += 4
	} else if u.first == fieldDay && u.last == fieldSecond {
		width += 3 // a TIME has more than two digits of days and hours
	}
	return b.Finish(expr.IntType(width, false),
		expr.Pairwise(func(x expr.Invocation, _, v value.Value) (value.Value, error) {
			switch {
			case u.first >= fieldHour:
				v = x.ToTime(v)
			case u.hasTime():
				v = x.ToTimeOrDateTime(v)
			default:
				v = x.ToDateTime(v)
			}
			switch {
			case v.IsNull():
				return v, nil
			case u.first == fieldWeek:
				return week(x, []value.Value{v})
			case v.Kind() != value.KindTime:
				return value.Int(u.extract(v.DateTime())), nil
			case v.Duration() < 0:
				return value.Int(-u.extract(temporal.ClockOf(v.Duration()))), nil
			}
			return value.Int(u.extract(temporal.ClockOf(v.Duration()))), nil
		})), nil
}

// extract runs together the digits of the unit's fields.
func (u intervalUnit) extract(d temporal.DateTime) (n int64) {
	parts := [...]int{
		fieldQuarter: quarter(d), fieldYear: d.Year, fieldMonth: d.Month, fieldDay: d.Day,
		fieldHour: d.Hour, fieldMinute: d.Minute, fieldSecond: d.Second, fieldMicrosecond: d.Micro,
	}
	for field := u.first; field <= u.last; field++ {
		n *= 100
		if field == fieldMicrosecond {
			n *= microsPerSecond / 100
		}
		n += int64(parts[field])
	}
	return n
}
