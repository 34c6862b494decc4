package builtin

import (
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// maxYear is the last that a date may have.
const maxYear = 9999

func quarter(d temporal.DateTime) int    { return (d.Month + 2) / 3 }
func dayOfMonth(d temporal.DateTime) int { return d.Day }
func dayOfYear(d temporal.DateTime) int  { return d.DayNumber() - newYearsDay(d.Year) + 1 }

func newYearsDay(year int) int { return temporal.DateTime{Year: year, Month: 1, Day: 1}.DayNumber() }

func weekdayOf(d temporal.DateTime) time.Weekday {
	return time.Weekday(temporal.DaysSince(time.Sunday, d.DayNumber()))
}

// A weekMode is one of the eight ways in which WEEK numbers weeks.
type weekMode int64

const (
	// weekFromMonday begins weeks on Monday, and makes week 1 the first with four days in the year.
	// Without it they begin on Sunday, and week 1 is the first that is whole.
	weekFromMonday weekMode = 1 << iota
	// weekOfOwnYear gives a week that spans two years to one of them. Without it there is a week 0.
	weekOfOwnYear
	// weekOtherFirst swaps the two rules for week 1.
	weekOtherFirst

	isoWeeks = weekFromMonday | weekOfOwnYear
)

func (m weekMode) firstDay() time.Weekday { return time.Weekday(m & weekFromMonday) }

// weekOne returns the number of the day on which week 1 of a year begins.
func (m weekMode) weekOne(year int) int {
	start := newYearsDay(year)
	lost := temporal.DaysSince(m.firstDay(), start)
	needsWhole := (m&weekFromMonday == 0) == (m&weekOtherFirst == 0)
	if lost > 3 || needsWhole && lost > 0 {
		start += 7
	}
	return start - lost
}

// locate returns the week that holds d, and the year whose week that is.
func (m weekMode) locate(d temporal.DateTime) (year, week int) {
	day, year := d.DayNumber(), d.Year
	switch early := day < m.weekOne(year); {
	case early && m&weekOfOwnYear == 0:
		return year, 0
	case early:
		year--
	case m&weekOfOwnYear != 0 && day >= m.weekOne(year+1):
		year++
	}
	return year, (day-m.weekOne(year))/7 + 1
}

func (m weekMode) number(d temporal.DateTime) int {
	_, week := m.locate(d)
	return week
}

// week takes the date, and the mode unless it is the connection's default_week_format. A NULL mode is 0.
func week(x expr.Invocation, args []value.Value) (_ value.Value, err error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	var mode value.Value
	if len(args) > 1 {
		mode = args[1]
	} else if x.Connection != nil {
		mode, err = x.Connection.SystemVariable("default_week_format", false)
	}
	return value.Int(int64(weekMode(mode.Int()).number(args[0].DateTime()))), err
}

func yearWeek(_ expr.Invocation, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	year, week := (weekMode(args[1].Int()) | weekOfOwnYear).locate(args[0].DateTime())
	return value.Int(int64(year*100 + week)), nil
}

// timeNames returns the names of months and days that lc_time_names chooses.
func timeNames(x expr.Invocation) (_ *temporal.TimeNames, err error) {
	names := expr.StateOf[*temporal.TimeNames](x)
	if *names != nil {
		return *names, nil
	}
	locale := value.Text("en_US")
	if x.Connection != nil {
		if locale, err = x.Connection.SystemVariable("lc_time_names", false); err != nil {
			return nil, err
		}
	}
	*names, err = temporal.LookupTimeNames(locale.Str())
	return *names, err
}

func lastDay(x expr.Invocation, args []value.Value) (value.Value, error) {
	d := args[0].DateTime()
	if d.Month == 0 {
		x.BadData(sqlerr.IncorrectValue.New("datetime", args[0].String()))
		return value.Null, nil
	}
	d.Day = temporal.DaysInMonth(d.Year, d.Month)
	return value.Date(d), nil
}

func fromDays(x expr.Invocation, args []value.Value) (value.Value, error) {
	// MySQL complains of the first days past the calendar, and takes later ones for the zero date.
	const complainedOf = 75
	day := int(args[0].Int())
	if end := newYearsDay(maxYear + 1); day >= end && day < end+complainedOf {
		return dateOverflow(x, "from_days")
	}
	return value.Date(temporal.DateOfDay(day)), nil
}

// dateOverflow is the NULL, with its warning, of a result outside the calendar.
func dateOverflow(x expr.Invocation, field string) (value.Value, error) {
	x.BadData(value.DateOverflow.New(field))
	return value.Null, nil
}

func makeDate(_ expr.Invocation, args []value.Value) (value.Value, error) {
	year, day := int(args[0].Int()), int(args[1].Int())
	if year < 0 || year > maxYear || day < 1 {
		return value.Null, nil
	}
	if year < 100 {
		year = temporal.FullYear(year)
	}
	if day > newYearsDay(maxYear+1)-newYearsDay(year) {
		return value.Null, nil
	}
	return value.Date(temporal.DateOfDay(newYearsDay(year) + day - 1)), nil
}

// farHours is a number of hours far past any TIME, whose microseconds still fit an integer.
const farHours = 1 << 30

func makeTime(x expr.Invocation, args []value.Value) (value.Value, error) {
	hour, minute, second := min(max(args[0].Int(), -farHours), farHours), args[1].Int(), x.ToSeconds(args[2])
	if minute < 0 || minute > 59 || second.Negative || second.Whole > 59 {
		return value.Null, nil
	}
	rest := (minute*60+int64(second.Whole))*microsPerSecond + x.FitTime(second.Fraction, temporal.MaxScale).Microseconds()
	if hour < 0 {
		rest = -rest
	}
	return clampedSpan(x, hour*3600*microsPerSecond+rest), nil
}

func secondsToTime(x expr.Invocation, args []value.Value) (value.Value, error) {
	n := x.ToSeconds(args[0])
	span := time.Duration(min(n.Whole, int(temporal.MaxTime/time.Second)+1))*time.Second + n.Fraction
	if span > temporal.MaxTime {
		x.BadData(sqlerr.TruncatedValue.New("time", args[0].String()))
		span = temporal.MaxTime
	}
	if n.Negative {
		span = -span
	}
	return spanOf(x, span), nil
}

// monthsOfPeriod counts the months up to a period, YYMM or YYYYMM.
func monthsOfPeriod(period value.Value) (months int64, ok bool) {
	year, month := period.Int()/100, period.Int()%100
	if year < 100 {
		year = int64(temporal.FullYear(int(year)))
	}
	return year*12 + month - 1, month >= 1 && month <= 12
}

func periodAdd(x expr.Invocation, args []value.Value) (value.Value, error) {
	start, ok := monthsOfPeriod(args[0])
	if !ok {
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	}
	months := uint64(start + args[1].Int())
	year := months / 12
	if months == 0 {
		return value.Int(0), nil
	}
	if year < 100 {
		year = uint64(temporal.FullYear(int(year)))
	}
	return value.Int(int64(year*100 + months%12 + 1)), nil
}

func periodDiff(x expr.Invocation, args []value.Value) (value.Value, error) {
	end, endOK := monthsOfPeriod(args[0])
	start, startOK := monthsOfPeriod(args[1])
	if !endOK || !startOK {
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	}
	return value.Int(end - start), nil
}
