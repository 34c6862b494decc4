package temporal

import "time"

// The calendar is the Gregorian one, extended back to year 0, which MySQL does not count as a leap year.

const (
	MaxDateYear = 9999
	// maxDayNumber is that of 9999-12-31.
	maxDayNumber = 3652424
	// unixDayNumber is that of 1970-01-01.
	unixDayNumber = 719528
)

// DaysInYear returns 365 or 366.
func DaysInYear(year int) int {
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) && year != 0 {
		return 366
	}
	return 365
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	switch month {
	case 2:
		return 28 + DaysInYear(year) - 365
	case 4, 6, 9, 11:
		return 30
	}
	return 31
}

// FullYear places a two-digit year between 1970 and 2069.
func FullYear(twoDigits int) int {
	if twoDigits < 70 {
		return 2000 + twoDigits
	}
	return 1900 + twoDigits
}

// DayNumber counts days as TO_DAYS does: 0000-01-01 is day 1.
func (d DateTime) DayNumber() int {
	if d.Year == 0 && d.Month == 0 {
		return 0
	}
	days, leapsThrough := 365*d.Year+31*(d.Month-1)+d.Day, d.Year-1
	if d.Month > 2 {
		days -= (4*d.Month + 23) / 10 // what the months so far fall short of 31 days, with a February of 28
		leapsThrough++
	}
	return days + leapsThrough/4 - leapsThrough/100 + leapsThrough/400
}

// DateOfDay reverses DayNumber. Days of year 0, and those outside the calendar, give the zero date.
func DateOfDay(number int) DateTime {
	if number <= 365 || number > maxDayNumber {
		return DateTime{}
	}
	year, month, day := time.Unix(int64(number-unixDayNumber)*86400, 0).UTC().Date()
	return DateTime{Year: year, Month: int(month), Day: day}
}

// Micros counts microseconds on the wall clock from the start of day 0.
func (d DateTime) Micros() int64 {
	return int64(d.DayNumber())*MicrosPerDay + d.TimeOfDay().Microseconds()
}

// DateTimeOfMicros reverses Micros, and reports whether the result lies within the calendar.
func DateTimeOfMicros(micros int64) (DateTime, bool) {
	if micros < 0 || micros/MicrosPerDay > maxDayNumber {
		return DateTime{}, false
	}
	date := DateOfDay(int(micros / MicrosPerDay))
	d := ClockOf(time.Duration(micros%MicrosPerDay) * time.Microsecond)
	d.Year, d.Month, d.Day = date.Year, date.Month, date.Day
	return d, true
}

// WithinBounds reports whether each part, taken alone, is possible.
func (d DateTime) WithinBounds() bool {
	return d.Year <= MaxDateYear && d.Month <= 12 && d.Day <= 31 && d.Hour <= 23 && d.Minute <= 59 && d.Second <= 59
}

// WithFraction returns d with another fraction of a second, which carries over if it is a whole one.
func (d DateTime) WithFraction(fraction time.Duration) (DateTime, bool) {
	d.Micro = int(fraction.Microseconds())
	if fraction < time.Second {
		return d, true
	}
	if d.HasZeroPart() {
		return DateTime{}, false
	}
	return DateTimeOfMicros(d.Micros())
}

// DaysSince counts, from 0 to 6, back from a numbered day to the given day of the week. Day 1 is a Sunday.
func DaysSince(weekday time.Weekday, day int) int { return (day + 13 - int(weekday)) % 7 }
