package value

import (
	"strconv"
	"time"

	"github.com/percolite/percolite/sql/value/decimal"
	"github.com/percolite/percolite/sql/value/temporal"
)

// timeOfDayBits is the width of the packed parts below the day.
const timeOfDayBits = 37

// DateTime returns the parts of a KindDate or KindDateTime.
func (v Value) DateTime() temporal.DateTime { return temporal.Unpack(v.n) }

// Date makes a DATE, dropping the time of day.
func Date(d temporal.DateTime) Value {
	return Value{kind: KindDate, n: d.Pack() >> timeOfDayBits << timeOfDayBits}
}

// DateTime makes a DATETIME that shows scale digits of the second.
func DateTime(d temporal.DateTime, scale int) Value {
	return Value{kind: KindDateTime, detail: detail(scale), n: d.Pack()}
}

// Time makes a TIME that shows scale digits of the second.
func Time(d time.Duration, scale int) Value {
	return Value{kind: KindTime, detail: detail(scale), n: uint64(d.Microseconds())}
}

// Duration returns the span in a KindTime.
func (v Value) Duration() time.Duration { return time.Duration(v.n) * time.Microsecond }

// TemporalType is a nullable DATE, TIME, DATETIME or TIMESTAMP with its display width.
func TemporalType(code Code, scale int) *Type {
	if code == TypeDate {
		return &Type{Code: code, Length: len("YYYY-MM-DD")}
	}
	t := &Type{Code: code, Length: len("YYYY-MM-DD hh:mm:ss"), Scale: scale}
	if code == TypeTime {
		t.Length = len("-hhh:mm:ss")
	}
	if scale > 0 {
		t.Length += 1 + scale
	}
	return t
}

func (v Value) appendTemporalText(buf []byte) []byte {
	switch v.kind {
	case KindTime:
		return temporal.AppendTime(buf, v.Duration(), v.Scale())
	case KindDate:
		return v.DateTime().AppendDate(buf)
	}
	return v.DateTime().AppendText(buf, v.Scale())
}

// temporalAsDecimal returns YYYYMMDD, hhmmss.ffffff or both run together.
func (v Value) temporalAsDecimal() decimal.Decimal {
	d, sign := v.DateTime(), ""
	if v.kind == KindTime {
		d = temporal.ClockOf(v.Duration())
		if v.Duration() < 0 {
			sign = "-"
		}
	}
	whole := int64(d.Year*10000 + d.Month*100 + d.Day)
	if v.kind != KindDate {
		whole = whole*1_000_000 + int64(d.Hour*10000+d.Minute*100+d.Second)
	}
	if v.Scale() == 0 && sign == "" {
		return decimal.FromInt(whole)
	}
	number, _ := decimal.Parse(string(d.AppendFraction(strconv.AppendInt([]byte(sign), whole, 10), v.Scale())))
	return number
}

// temporalOrdinal is the integer that keys and rows hold: the microseconds of a
// TIME, and otherwise the packed parts, which for a TIMESTAMP are those of UTC.
func (v Value) temporalOrdinal(t *Type) int64 {
	if t.Code != TypeTimestamp || v.zoneOffset() == 0 {
		return int64(v.n)
	}
	return int64(temporal.DateTimeOf(v.Instant(time.UTC)).Pack())
}

func temporalFromOrdinal(n int64, t *Type, zone *time.Location) Value {
	v := Value{kind: kindOfCode[t.Code], detail: detail(t.Scale), n: uint64(n)}
	if t.Code != TypeTimestamp || n == 0 {
		return v
	}
	v = v.pinnedTo(0)
	if zone == time.UTC {
		return v
	}
	return Timestamp(v.Instant(zone), t.Scale)
}

// DateAllowedBy reports whether d passes NO_ZERO_DATE, NO_ZERO_IN_DATE and ALLOW_INVALID_DATES as mode sets them.
func DateAllowedBy(d temporal.DateTime, mode Mode) bool {
	switch {
	case d == temporal.DateTime{}:
		return !mode.Has(ModeNoZeroDate)
	case d.HasZeroPart():
		return !mode.Has(ModeNoZeroInDate)
	}
	return d.Day <= temporal.DaysInMonth(d.Year, d.Month) || mode.Has(ModeAllowInvalidDates)
}

// Timestamp makes a value that shows the wall clock of t and remembers its instant.
func Timestamp(t time.Time, scale int) Value {
	_, offset := t.Zone()
	return DateTime(temporal.DateTimeOf(t), scale).pinnedTo(offset)
}

// Instant returns the moment that a KindDate or KindDateTime means in zone.
func (v Value) Instant(zone *time.Location) time.Time {
	if v.zoned() {
		return v.DateTime().AsUTC().Add(-time.Duration(v.zoneOffset()) * time.Second).In(zone)
	}
	return v.DateTime().InstantIn(zone)
}

// LocaleOfID returns the name of a locale that is given by number, or else the number's own text.
func LocaleOfID(id Value) string {
	if name, ok := temporal.LocaleOfID(id.Uint()); ok {
		return name
	}
	return id.String()
}
