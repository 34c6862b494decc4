package value

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/value/temporal"
)

// A timeFlaw is what was wrong with the source of a date or a time.
type timeFlaw uint8

const (
	timeFlawless timeFlaw = iota
	timeTruncated
	timeOutOfRange
)

// A timeReading is a date or a time as found in a string or a number. Its value
// is NULL if nothing could be saved.
type timeReading struct {
	value Value
	flaw  timeFlaw
	// nextDay is set if rounding the fraction carried into the date.
	nextDay bool
}

// The parts of a written date, in order.
const (
	partYear = iota
	partMonth
	partDay
	partHour
	partMinute
	partSecond
	partCount
)

// A writtenDate is the syntax of a date, before any check of its parts.
type writtenDate struct {
	parts    [partCount]int
	count    int
	fraction time.Duration
	scale    int
	// offset, in seconds east, counts if hasOffset is set.
	offset    int
	hasOffset bool
	// delimited and spaced tell a date and time from a time alone, such as 10:11:12.
	delimited, spaced bool
	// trailing is set if something other than white space follows.
	trailing bool
}

// scanDate reads digits run together, or parts set off by any punctuation.
func scanDate(text string) (w writtenDate, ok bool) {
	s := temporal.Scanner{Rest: text}
	s.Spaces()
	if !s.DigitAt(0) {
		return w, false
	}
	yearWidth, partWidth := datePartWidths(s.Rest)
	yearDigits := 0
	w.parts[partYear], yearDigits = s.Number(yearWidth)
	if partWidth == 2 {
		yearDigits = yearWidth
	}
	for w.count = 1; w.count < partCount; w.count++ {
		if !w.skipDelimiters(&s) {
			return w, false
		}
		if !s.DigitAt(0) {
			break
		}
		w.parts[w.count], _ = s.Number(partWidth)
	}
	if w.count == partCount && !w.scanTail(&s) {
		return w, false
	}
	if yearDigits == 2 && (w.parts != [partCount]int{} || w.fraction != 0) {
		w.parts[partYear] = temporal.FullYear(w.parts[partYear])
	}
	w.trailing = !s.AtEnd()
	return w, true
}

// datePartWidths returns the most digits of the year and of each later part.
// Where digits run together, their count tells whether the year has two or four.
func datePartWidths(text string) (year, others int) {
	run := 0
	for run < len(text) && (text[run]-'0' <= 9 || text[run] == 'T') {
		run++
	}
	switch {
	case run < len(text) && text[run] != '.':
		return math.MaxInt, math.MaxInt
	case run == 4 || run == 8 || run >= 14:
		return 4, 2
	}
	return 2, 2
}

// skipDelimiters moves on to the next part. White space may only come before the hour.
func (w *writtenDate) skipDelimiters(s *temporal.Scanner) bool {
	if w.count == partHour && s.DigitAt(1) && s.Take('T') {
		return true
	}
	for !s.DigitAt(0) {
		if s.Spaces() {
			w.spaced = true
			if w.count != partHour {
				return false
			}
		} else if !s.Punctuation() {
			break
		}
		w.delimited = true
	}
	return true
}

// scanTail reads the fraction and the zone offset that may follow the second.
func (w *writtenDate) scanTail(s *temporal.Scanner) bool {
	if s.Take('.') {
		w.fraction, w.scale = s.Fraction()
	}
	if s.Rest == "" || s.Rest[0] != '+' && s.Rest[0] != '-' {
		if w.scale > 0 {
			s.Punctuation()
		}
		return true
	}
	offset := strings.TrimRight(s.Rest, temporal.TimeSpaces)
	w.offset, w.hasOffset = temporal.ParseZoneOffset(offset)
	s.Rest = ""
	return w.hasOffset && len(offset) == len("+hh:mm") && offset[3] == ':' && offset != "-00:00"
}

// parseDateTime reads a KindDate or KindDateTime from a string. rules has the flags that AllowedBy takes.
func (c *Context) parseDateTime(text string, rules Mode) timeReading {
	w, ok := scanDate(text)
	if !ok {
		return timeReading{flaw: timeTruncated}
	}
	return c.checkWrittenDate(&w, rules)
}

func (c *Context) checkWrittenDate(w *writtenDate, rules Mode) timeReading {
	p := &w.parts
	d := temporal.DateTime{
		Year: p[partYear], Month: p[partMonth], Day: p[partDay], Hour: p[partHour], Minute: p[partMinute],
		Second: p[partSecond], Micro: int(w.fraction.Microseconds()),
	}
	switch {
	case w.count <= partDay && d == temporal.DateTime{} && !w.trailing:
		return timeReading{flaw: timeOutOfRange}
	case w.count <= partDay || !d.WithinBounds() || w.hasOffset && d.HasZeroPart():
		return timeReading{flaw: timeTruncated}
	case !DateAllowedBy(d, rules):
		return timeReading{flaw: timeOutOfRange}
	}
	d, ok := d.WithFraction(c.FitTime(w.fraction, temporal.MaxScale))
	if !ok {
		return timeReading{flaw: timeOutOfRange}
	}
	r := timeReading{value: DateTime(d, w.scale), nextDay: d.Day != p[partDay] && !w.hasOffset}
	if w.trailing {
		r.flaw = timeTruncated
	}
	if w.count == partHour {
		r.value.kind = KindDate
	}
	if w.hasOffset {
		instant := d.AsUTC().Add(-time.Duration(w.offset) * time.Second).In(c.Zone)
		if instant.Year() < 0 || instant.Year() > temporal.MaxDateYear {
			return timeReading{flaw: timeOutOfRange}
		}
		r.value = Timestamp(instant, w.scale)
	}
	return r
}

// parseTime reads a KindTime from a string, or a KindDateTime if that is what it spells.
func (c *Context) parseTime(text string) timeReading {
	s := temporal.Scanner{Rest: text}
	s.Spaces()
	negative := s.Take('-')
	if len(s.Rest) >= len("YYMMDDhhmmss") {
		if w, ok := scanDate(s.Rest); ok && (w.spaced || !w.delimited) {
			return c.checkWrittenDate(&w, 0)
		}
	}
	start := len(s.Rest)
	clock, ok := scanClock(&s)
	var fraction time.Duration
	scale := 0
	if (s.DigitAt(1) || s.Rest == ".") && s.Take('.') {
		fraction, scale = s.Fraction()
	}
	if !ok || len(s.Rest) == start || atExponent(&s) {
		return timeReading{flaw: timeTruncated}
	}
	r := c.checkClock(clock, fraction, scale, negative)
	if r.flaw == timeFlawless && !s.AtEnd() {
		r.flaw = timeTruncated
	}
	return r
}

// scanClock reads "D hh:mm:ss" or "hh:mm:ss", whose last parts may be missing, or hhmmss, whose first may.
func scanClock(s *temporal.Scanner) (clock temporal.DateTime, ok bool) {
	const maxPart = 1<<32 - 1
	first, _ := s.Number(len(s.Rest))
	atColon := func() bool { return s.DigitAt(1) && s.Take(':') }
	if s.Spaces() && len(s.Rest) > 1 && s.DigitAt(0) {
		hours, _ := s.Number(len(s.Rest))
		clock.Hour = min(first, maxPart)*24 + hours
	} else if clock.Hour = first; !s.DigitAt(1) || s.Rest[0] != ':' {
		return clockOfNumber(first), first <= maxPart
	}
	if atColon() {
		clock.Minute, _ = s.Number(len(s.Rest))
	}
	if atColon() {
		clock.Second, _ = s.Number(len(s.Rest))
	}
	return clock, first <= maxPart
}

func atExponent(s *temporal.Scanner) bool {
	ahead := *s
	return (ahead.Take('e') || ahead.Take('E')) &&
		(ahead.DigitAt(0) || (ahead.Take('+') || ahead.Take('-')) && ahead.DigitAt(0))
}

func clockOfNumber(hhmmss int) temporal.DateTime {
	return temporal.DateTime{Hour: hhmmss / 10000, Minute: hhmmss / 100 % 100, Second: hhmmss % 100}
}

// checkClock makes a TIME. One that is too long becomes the longest.
func (c *Context) checkClock(clock temporal.DateTime, fraction time.Duration, scale int, negative bool) timeReading {
	if clock.Minute > 59 || clock.Second > 59 {
		return timeReading{flaw: timeOutOfRange}
	}
	clock.Hour = min(clock.Hour, int(temporal.MaxTime/time.Hour)+1)
	span, flaw := clock.TimeOfDay()+c.FitTime(fraction, temporal.MaxScale), timeFlawless
	if span > temporal.MaxTime {
		span, flaw = temporal.MaxTime, timeOutOfRange
	}
	if negative {
		span = -span
	}
	return timeReading{value: Time(span, scale), flaw: flaw}
}

// Seconds is a number split at the point, as the functions of time take it.
type Seconds struct {
	Negative bool
	// Whole stops growing far outside the range of any date.
	Whole    int
	Fraction time.Duration
	Scale    int
}

// ToSeconds splits a non-NULL value, taken as a number, at the point.
func (c *Context) ToSeconds(v Value) Seconds {
	var s temporal.Scanner
	switch v.kind {
	case KindInt, KindUint:
		if v.n < temporal.MaxScanned {
			return Seconds{Whole: int(v.n)}
		}
		s.Rest = v.String()
	case KindFloat, KindDouble:
		s.Rest = strconv.FormatFloat(v.Double(), 'f', 9, 64)
	default:
		s.Rest = c.ToDecimal(v).Unhidden().String()
	}
	n := Seconds{Negative: s.Take('-')}
	n.Whole, _ = s.Number(len(s.Rest))
	s.Take('.')
	n.Fraction, n.Scale = s.Fraction()
	n.Negative = n.Negative && (n.Whole != 0 || n.Fraction != 0)
	return n
}

// dateOfNumber reads YYMMDD, YYYYMMDD, YYMMDDhhmmss or YYYYMMDDhhmmss, with leading zeros left out.
func (c *Context) dateOfNumber(n Seconds, rules Mode) timeReading {
	if n.Negative || n.Whole > 9999_99_99_999999 {
		return timeReading{flaw: timeOutOfRange}
	}
	date, clock := n.Whole, temporal.DateTime{}
	w := writtenDate{count: partHour}
	if n.Whole == 0 || n.Whole > 9999_12_31 {
		date, clock = n.Whole/1_000_000, clockOfNumber(n.Whole%1_000_000)
		w = writtenDate{count: partCount, fraction: n.Fraction, scale: n.Scale}
	}
	year := date / 10000
	if n.Whole != 0 && date <= 99_12_31 {
		if date < 1_01 || date > 69_12_31 && date < 70_01_01 {
			return timeReading{flaw: timeTruncated}
		}
		year = temporal.FullYear(year)
	}
	w.parts = [partCount]int{year, date / 100 % 100, date % 100, clock.Hour, clock.Minute, clock.Second}
	r := c.checkWrittenDate(&w, rules)
	if r.value.IsNull() && n.Whole != 0 || w.fraction != n.Fraction {
		r.flaw = timeTruncated
	}
	return r
}

// timeOfNumber reads hhmmss, or a KindDateTime if the number is long enough for one.
func (c *Context) timeOfNumber(n Seconds) timeReading {
	if n.Whole >= 1_00_00_000000 {
		if r := c.dateOfNumber(n, ModeNoZeroInDate); !r.value.IsNull() {
			return r
		}
	}
	clock := clockOfNumber(n.Whole)
	if n.Whole > 838_59_59 {
		clock = temporal.ClockOf(temporal.MaxTime + time.Second)
	}
	return c.checkClock(clock, n.Fraction, n.Scale, n.Negative)
}
