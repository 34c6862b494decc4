package value

import (
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/sql/value/temporal"
)

var (
	// DateOverflow is raised when arithmetic or rounding leaves the calendar.
	DateOverflow = sqlerr.Define(1441, "22008", "Datetime function: %s field overflow")
	// BadTimeInColumn is raised in strict mode for what is no value of a temporal column.
	BadTimeInColumn = sqlerr.Define(1292, "22007", "Incorrect %s value: '%.128s' for column '%s' at row %d")
)

// FitTime cuts a span to scale digits of the second: by rounding, unless TIME_TRUNCATE_FRACTIONAL is set.
func (c *Context) FitTime(span time.Duration, scale int) time.Duration {
	if c.Mode.Has(ModeTimeTruncateFractional) {
		return span.Truncate(temporal.Unit(scale))
	}
	return span.Round(temporal.Unit(scale))
}

// fitDateTime is FitTime for a KindDate or KindDateTime. It gives NULL past the end of the calendar.
func (c *Context) fitDateTime(v Value, scale int) Value {
	d := v.DateTime()
	fraction := time.Duration(d.Micro) * time.Microsecond
	fitted := c.FitTime(fraction, scale)
	v.kind = KindDateTime
	v = v.WithScale(scale)
	if fitted == fraction {
		return v
	}
	d, ok := d.WithFraction(fitted)
	switch {
	case !ok:
		c.BadData(DateOverflow.New("datetime"))
		return Null
	case v.zoned():
		return Timestamp(v.Instant(c.Zone).Add(fitted-fraction), scale)
	}
	return DateTime(d, scale)
}

// wholeSeconds fits a time to no fraction, so that the carry of rounding reaches the minute. Other values stay.
func (c *Context) wholeSeconds(v Value) Value {
	switch v.kind {
	case KindTime:
		return Time(c.FitTime(v.Duration(), 0), 0)
	case KindDateTime:
		if fitted := c.fitDateTime(v, 0); !fitted.IsNull() {
			return fitted
		}
	}
	return v
}

// spellsTime reports whether a date or a time is read from the characters of v, not from its number.
func (v Value) spellsTime() bool {
	return v.kind == KindText || v.kind == KindBytes || v.kind == KindEnum || v.kind == KindSet
}

// temporalSource unwraps JSON that is, or exactly spells, a time or else a date, as wanted. Other JSON gives NULL.
func (c *Context) temporalSource(v Value, wantsTime bool) Value {
	if v.kind != KindJSON {
		return v
	}
	r := timeReading{value: JSONScalar(v.JSON())}
	switch {
	case r.value.kind == KindText && wantsTime:
		r = c.parseTime(r.value.s)
		r.value = r.value.timePart()
	case r.value.kind == KindText:
		r = c.parseDateTime(r.value.s, c.Mode)
	}
	isDate := r.value.kind == KindDate || r.value.kind == KindDateTime
	if r.flaw != timeFlawless || wantsTime && r.value.kind != KindTime || !wantsTime && !isDate {
		c.BadData(jsonb.InvalidCast.New("DATE/TIME/DATETIME/TIMESTAMP"))
		return Null
	}
	return r.value
}

// readDateTime finds the KindDate or KindDateTime in anything but JSON. A value that is one already is not checked.
func (c *Context) readDateTime(v Value, rules Mode) timeReading {
	switch {
	case v.kind == KindDate || v.kind == KindDateTime:
		return timeReading{value: v}
	case v.kind == KindTime:
		today := int64(temporal.DateTimeOf(c.Now.In(c.Zone)).DayNumber()) * temporal.MicrosPerDay
		d, _ := temporal.DateTimeOfMicros(today + v.Int())
		return timeReading{value: DateTime(d, v.Scale())}
	case v.spellsTime():
		return c.parseDateTime(v.s, rules)
	}
	return c.dateOfNumber(c.ToSeconds(v), rules)
}

// readTime finds the KindTime, KindDate or KindDateTime in anything but JSON.
func (c *Context) readTime(v Value) timeReading {
	switch {
	case v.kind == KindDate || v.kind == KindDateTime || v.kind == KindTime:
		return timeReading{value: v}
	case v.spellsTime():
		return c.parseTime(v.s)
	}
	return c.timeOfNumber(c.ToSeconds(v))
}

// ToDateTime reads a non-NULL value as a KindDate or KindDateTime, whose month
// and day may be zero; bad data gives NULL.
func (c *Context) ToDateTime(v Value) Value { return c.toDateTime(v, 0) }

// ToCalendarDate is ToDateTime for those who need a day that exists.
func (c *Context) ToCalendarDate(v Value) Value {
	v = c.toDateTime(v, ModeNoZeroDate|ModeNoZeroInDate)
	if v.DateTime().HasZeroPart() {
		return Null
	}
	return v
}

func (c *Context) toDateTime(v Value, rules Mode) Value {
	v = c.temporalSource(v, false)
	if v.IsNull() {
		return v
	}
	rules |= c.Mode & ModeAllowInvalidDates
	if v.spellsTime() {
		rules |= c.Mode & ModeNoZeroDate
	}
	r := c.readDateTime(v, rules)
	switch {
	case r.value.IsNull():
		c.BadData(sqlerr.IncorrectValue.New("datetime", v.String()))
	case r.flaw == timeFlawless:
	case r.value.kind == KindDate:
		c.BadData(sqlerr.TruncatedValue.New("date", v.String()))
	default:
		c.BadData(sqlerr.TruncatedValue.New("datetime", v.String()))
	}
	return r.value
}

// ToTime reads a non-NULL value as a KindTime; bad data gives NULL.
func (c *Context) ToTime(v Value) Value { return c.toTimeReading(v).timePart() }

// ToColumnTime is ToTime as a TIME column reads a constant.
func (c *Context) ToColumnTime(v Value) Value {
	r := c.toTimeReading(v)
	if r.value.IsNull() {
		return Null
	}
	return Time(r.timePart().Duration()+r.countedDays(), r.value.Scale())
}

// countedDays is the span of a date that has a day but no month or year, which a TIME column takes for a count of days.
func (r timeReading) countedDays() time.Duration {
	if d := r.value.DateTime(); r.value.kind != KindTime && d.Year == 0 && d.Month == 0 {
		return time.Duration(d.Day) * 24 * time.Hour
	}
	return 0
}

// timePart is the time of day, which rounding can make 24:00:00.
func (r timeReading) timePart() Value {
	if r.nextDay {
		return Time(24*time.Hour, r.value.Scale())
	}
	return r.value.timePart()
}

// ToTimeOrDateTime is ToTime, except that a value which has a date keeps it.
func (c *Context) ToTimeOrDateTime(v Value) Value { return c.toTimeReading(v).value }

func (c *Context) toTimeReading(v Value) timeReading {
	v = c.temporalSource(v, true)
	if v.IsNull() {
		return timeReading{}
	}
	r := c.readTime(v)
	if r.flaw != timeFlawless {
		c.BadData(sqlerr.TruncatedValue.New("time", v.String()))
		if !v.spellsTime() {
			return timeReading{}
		}
	}
	return r
}

func (v Value) timePart() Value {
	if v.kind == KindDate || v.kind == KindDateTime {
		return Time(v.DateTime().TimeOfDay(), v.Scale())
	}
	return v
}

// TemporalLiteral reads the string after DATE, TIME or TIMESTAMP, which must
// spell exactly that. The last is a TypeDateTime.
func (c *Context) TemporalLiteral(code Code, text string) (Value, error) {
	r, name := c.parseDateTime(text, c.Mode), "DATETIME"
	switch code {
	case TypeDate:
		name = "DATE"
	case TypeTime:
		r, name = c.parseTime(text), "TIME"
	}
	if r.flaw != timeFlawless || r.value.kind != kindOfCode[code] {
		return Null, sqlerr.IncorrectConstant.New(name, text)
	}
	return r.value, nil
}

func (c *Context) convertTemporal(v Value, to *Type) Value {
	if to.Code == TypeTime {
		v = c.ToTime(v)
		if v.IsNull() {
			return v
		}
		return Time(c.FitTime(v.Duration(), to.Scale), to.Scale)
	}
	v = c.toDateTime(v, c.Mode&(ModeNoZeroDate|ModeNoZeroInDate))
	if v.IsNull() {
		return v
	}
	if to.Code == TypeDate {
		return Date(v.DateTime())
	}
	v = c.fitDateTime(v, to.Scale)
	if d := v.DateTime(); to.Code == TypeTimestamp && !v.zoned() && !d.HasZeroPart() {
		// The wall clock stays as written, even if the zone skips it.
		_, offset := v.Instant(c.Zone).Zone()
		v = v.pinnedTo(offset)
	}
	return v
}
