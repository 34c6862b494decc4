// Package temporal holds MySQL's calendar, its time zones and the names of months and days.
//
// A [DateTime] is a reading of the wall clock, and may have a zero month or day, which
// Go's time.Time cannot. Its packed form orders as the dates do, and reaches the disk.
//
// The package is internal to Percolite and makes no promise to other programs.
package temporal

import (
	"strconv"
	"time"
)

// IsMidnight reports whether d has no time of day.
func (d DateTime) IsMidnight() bool { return d == DateTime{Year: d.Year, Month: d.Month, Day: d.Day} }

const (
	// MaxScale is the most digits that a second has after the point.
	MaxScale = 6
	// MaxTime is the largest TIME, and its negation the smallest.
	MaxTime = 838*time.Hour + 59*time.Minute + 59*time.Second
	// MicrosPerDay is the length of a day on the wall clock.
	MicrosPerDay = 24 * 60 * 60 * 1_000_000
)

// A DateTime is a calendar date and a time of day. Its date parts may be zero.
type DateTime struct{ Year, Month, Day, Hour, Minute, Second, Micro int }

// Pack lays the parts out so that they order as one integer. The layout reaches the disk:
//
//	| year 14 | month 4 | day 5 | hour 5 | minute 6 | second 6 | microsecond 20 |
func (d DateTime) Pack() uint64 {
	return uint64(d.Year)<<46 | uint64(d.Month)<<42 | uint64(d.Day)<<37 |
		uint64(d.Hour)<<32 | uint64(d.Minute)<<26 | uint64(d.Second)<<20 | uint64(d.Micro)
}

// TimeOfDay returns the time since midnight.
func (d DateTime) TimeOfDay() time.Duration {
	return time.Duration(d.Hour*3600+d.Minute*60+d.Second)*time.Second + time.Duration(d.Micro)*time.Microsecond
}

// HasZeroPart reports whether the month or the day is zero, so that d names no day.
func (d DateTime) HasZeroPart() bool { return d.Month == 0 || d.Day == 0 }

// ClockOf splits the magnitude of a span into hours, which may pass 23, and smaller parts.
func ClockOf(span time.Duration) DateTime {
	span = span.Abs()
	seconds := int(span / time.Second)
	return DateTime{
		Hour: seconds / 3600, Minute: seconds / 60 % 60, Second: seconds % 60,
		Micro: int(span % time.Second / time.Microsecond),
	}
}

// Unit is the step between neighbouring times of a scale.
func Unit(scale int) time.Duration {
	unit := time.Second
	for range scale {
		unit /= 10
	}
	return unit
}

func (d DateTime) appendClock(buf []byte, scale int) []byte {
	buf = append(AppendPadded(buf, d.Hour, 2), ':')
	buf = append(AppendPadded(buf, d.Minute, 2), ':')
	return d.AppendFraction(AppendPadded(buf, d.Second, 2), scale)
}

// AppendFraction appends a point and scale digits of the second, if scale is not zero.
func (d DateTime) AppendFraction(buf []byte, scale int) []byte {
	if scale == 0 {
		return buf
	}
	buf = AppendPadded(append(buf, '.'), d.Micro, MaxScale)
	return buf[:len(buf)-max(MaxScale-scale, 0)]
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

// Unpack reverses [DateTime.Pack].
func Unpack(n uint64) DateTime {
	return DateTime{
		Year: int(n >> 46), Month: int(n >> 42 & 15), Day: int(n >> 37 & 31),
		Hour: int(n >> 32 & 31), Minute: int(n >> 26 & 63), Second: int(n >> 20 & 63),
		Micro: int(n & (1<<20 - 1)),
	}
}

// AppendDate appends YYYY-MM-DD.
func (d DateTime) AppendDate(buf []byte) []byte {
	buf = append(AppendPadded(buf, d.Year, 4), '-')
	buf = append(AppendPadded(buf, d.Month, 2), '-')
	return AppendPadded(buf, d.Day, 2)
}

// AppendText appends YYYY-MM-DD hh:mm:ss, with scale digits of the second.
func (d DateTime) AppendText(buf []byte, scale int) []byte {
	return d.appendClock(append(d.AppendDate(buf), ' '), scale)
}

// AppendTime appends a TIME, with scale digits of the second.
func AppendTime(buf []byte, span time.Duration, scale int) []byte {
	if span < 0 {
		buf = append(buf, '-')
	}
	return ClockOf(span).appendClock(buf, scale)
}
