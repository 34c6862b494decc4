package value

import (
	"strconv"
	"time"
)

const (
	// MaxTimeScale is the most digits that a second has after the point.
	MaxTimeScale = 6
	// MaxTime is the largest TIME, and its negation the smallest.
	MaxTime = 838*time.Hour + 59*time.Minute + 59*time.Second
	// MicrosPerDay is the length of a day on the wall clock.
	MicrosPerDay = 24 * 60 * 60 * 1_000_000
)

// A DateTime is a calendar date and a time of day. Its date parts may be zero.
type DateTime struct{ Year, Month, Day, Hour, Minute, Second, Micro int }

// pack lays the parts out so that they order as one integer. The layout reaches the disk:
//
//	| year 14 | month 4 | day 5 | hour 5 | minute 6 | second 6 | microsecond 20 |
func (d DateTime) pack() uint64 {
	return uint64(d.Year)<<46 | uint64(d.Month)<<42 | uint64(d.Day)<<37 |
		uint64(d.Hour)<<32 | uint64(d.Minute)<<26 | uint64(d.Second)<<20 | uint64(d.Micro)
}

// timeOfDayBits is the width of the packed parts below the day.
const timeOfDayBits = 37

// DateTime returns the parts of a KindDate or KindDateTime.
func (v Value) DateTime() DateTime {
	return DateTime{
		Year: int(v.n >> 46), Month: int(v.n >> 42 & 15), Day: int(v.n >> 37 & 31),
		Hour: int(v.n >> 32 & 31), Minute: int(v.n >> 26 & 63), Second: int(v.n >> 20 & 63),
		Micro: int(v.n & (1<<20 - 1)),
	}
}

// DateValue makes a DATE, dropping the time of day.
func (d DateTime) DateValue() Value {
	return Value{kind: KindDate, n: d.pack() >> timeOfDayBits << timeOfDayBits}
}

// Value makes a DATETIME that shows scale digits of the second.
func (d DateTime) Value(scale int) Value {
	return Value{kind: KindDateTime, detail: detail(scale), n: d.pack()}
}

// TimeOfDay returns the time since midnight.
func (d DateTime) TimeOfDay() time.Duration {
	return time.Duration(d.Hour*3600+d.Minute*60+d.Second)*time.Second + time.Duration(d.Micro)*time.Microsecond
}

// HasZeroPart reports whether the month or the day is zero, so that d names no day.
func (d DateTime) HasZeroPart() bool { return d.Month == 0 || d.Day == 0 }

// Time makes a TIME that shows scale digits of the second.
func Time(d time.Duration, scale int) Value {
	return Value{kind: KindTime, detail: detail(scale), n: uint64(d.Microseconds())}
}

// Duration returns the span in a KindTime.
func (v Value) Duration() time.Duration { return time.Duration(v.n) * time.Microsecond }

// ClockOf splits the magnitude of a span into hours, which may pass 23, and smaller parts.
func ClockOf(span time.Duration) DateTime {
	span = span.Abs()
	seconds := int(span / time.Second)
	return DateTime{
		Hour: seconds / 3600, Minute: seconds / 60 % 60, Second: seconds % 60,
		Micro: int(span % time.Second / time.Microsecond),
	}
}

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

// TimeUnit is the step between neighbouring times of a scale.
func TimeUnit(scale int) time.Duration {
	unit := time.Second
	for range scale {
		unit /= 10
	}
	return unit
}

func (v Value) appendTemporalText(buf []byte) []byte {
	d := v.DateTime()
	if v.kind == KindTime {
		if v.Duration() < 0 {
			buf = append(buf, '-')
		}
		return ClockOf(v.Duration()).appendClock(buf, v.Scale())
	}
	buf = append(AppendPadded(buf, d.Year, 4), '-')
	buf = append(AppendPadded(buf, d.Month, 2), '-')
	buf = AppendPadded(buf, d.Day, 2)
	if v.kind == KindDate {
		return buf
	}
	return d.appendClock(append(buf, ' '), v.Scale())
}

func (d DateTime) appendClock(buf []byte, scale int) []byte {
	buf = append(AppendPadded(buf, d.Hour, 2), ':')
	buf = append(AppendPadded(buf, d.Minute, 2), ':')
	return d.appendFraction(AppendPadded(buf, d.Second, 2), scale)
}

func (d DateTime) appendFraction(buf []byte, scale int) []byte {
	if scale == 0 {
		return buf
	}
	buf = AppendPadded(append(buf, '.'), d.Micro, MaxTimeScale)
	return buf[:len(buf)-max(MaxTimeScale-scale, 0)]
}

// AppendPadded appends a part of a date, with leading zeros up to width digits.
func AppendPadded(buf []byte, n, width int) []byte {
	if width == 2 && uint(n) < 100 {
		return append(buf, byte('0'+n/10), byte('0'+n%10))
	}
	for limit := 10; width > 1 && n >= 0; width, limit = width-1, limit*10 {
		if n < limit {
			buf = append(buf, '0')
		}
	}
	return strconv.AppendInt(buf, int64(n), 10)
}

// temporalAsDecimal returns YYYYMMDD, hhmmss.ffffff or both run together.
func (v Value) temporalAsDecimal() Decimal {
	d, sign := v.DateTime(), ""
	if v.kind == KindTime {
		if d = ClockOf(v.Duration()); v.Duration() < 0 {
			sign = "-"
		}
	}
	whole := int64(d.Year*10000 + d.Month*100 + d.Day)
	if v.kind != KindDate {
		whole = whole*1_000_000 + int64(d.Hour*10000+d.Minute*100+d.Second)
	}
	if v.Scale() == 0 && sign == "" {
		return DecimalFromInt(whole)
	}
	number, _ := ParseDecimal(string(d.appendFraction(strconv.AppendInt([]byte(sign), whole, 10), v.Scale())))
	return number
}

// temporalOrdinal is the integer that keys and rows hold: the microseconds of a
// TIME, and otherwise the packed parts, which for a TIMESTAMP are those of UTC.
func (v Value) temporalOrdinal(t *Type) int64 {
	if t.Code != TypeTimestamp || v.zoneOffset() == 0 {
		return int64(v.n)
	}
	return int64(DateTimeOf(v.Instant(time.UTC)).pack())
}

func temporalFromOrdinal(n int64, t *Type, zone *time.Location) Value {
	v := Value{kind: kindOfCode[t.Code], detail: detail(t.Scale), n: uint64(n)}
	if t.Code != TypeTimestamp || n == 0 {
		return v
	}
	if v = v.pinnedTo(0); zone == time.UTC {
		return v
	}
	return Timestamp(v.Instant(zone), t.Scale)
}
