package builtin

import (
	"strings"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// bindStrToDate takes its type from what the format mentions, if the format is a literal.
func bindStrToDate(b *expr.Binding) (expr.Expr, error) {
	code, scale := value.TypeDateTime, temporal.MaxScale
	if format, ok := b.Constant(1); ok && !format.IsNull() {
		mentions := func(specifiers string) (found bool) {
			eachSpecifier(format.Str(), func(s byte) { found = found || strings.IndexByte(specifiers, s) >= 0 })
			return found
		}
		if !mentions("f") {
			scale = 0
		}
		if !mentions("HISThiklrsf") {
			code = value.TypeDate
		} else if !mentions("MVUXYWabcjmvuxyw") {
			code = value.TypeTime
		}
	}
	return b.Finish(value.TemporalType(code, scale), expr.Pairwise(strToDate)), nil
}

func strToDate(x expr.Invocation, text, format value.Value) (value.Value, error) {
	r := dateReader{Scanner: temporal.Scanner{Rest: text.Str()}}
	code := x.Call.Typ.Code
	if !r.read(format.Str()) || !r.resolve() || !r.allowed(code, x.Mode) {
		x.BadData(errUnreadableArgument.New("datetime", text.Str(), "str_to_date"))
		return value.Null, nil
	}
	r.Spaces()
	if r.Rest != "" {
		name, _, _ := strings.Cut(x.Call.Typ.SQL(), "(")
		x.BadData(sqlerr.TruncatedValue.New(name, text.Str()))
	}
	if code == value.TypeTime {
		return spanOf(x, time.Duration(r.date.Day)*24*time.Hour+r.date.TimeOfDay()), nil
	}
	return dateTime(x, r.date), nil
}

// A dateReader matches text against a format, and gathers the parts that it finds.
type dateReader struct {
	temporal.Scanner
	date temporal.DateTime

	twelveHours, afternoon bool
	dayOfYear              int
	// weekday is 1 for Sunday, and 0 if none was read.
	weekday int
	// weekSpecifier and weekYearSpecifier are those that read week and weekYear, if any did.
	week, weekYear                   int
	weekSpecifier, weekYearSpecifier byte
}

// read follows the format until it or the text ends. White space in the text may come anywhere.
func (r *dateReader) read(format string) bool {
	for i := 0; i < len(format); i++ {
		r.Spaces()
		if r.Rest == "" {
			break
		}
		switch c := format[i]; {
		case c == '%' && i+1 < len(format):
			i++
			if !r.readSpecified(format[i]) {
				return false
			}
		case c != ' ' && (c < '\t' || c > '\r') && !r.Take(c):
			return false
		}
	}
	return true
}

func (r *dateReader) readSpecified(specifier byte) bool {
	d := &r.date
	switch specifier {
	case 'Y':
		return r.year(4)
	case 'y':
		return r.year(2)
	case 'm', 'c':
		return r.number(&d.Month, 2)
	case 'M', 'b':
		return r.name(&d.Month, 12, specifier == 'b', func(i int) string { return time.Month(i).String() })
	case 'd', 'e':
		return r.number(&d.Day, 2)
	case 'D':
		ok := r.number(&d.Day, 2)
		r.Rest = r.Rest[min(len("th"), len(r.Rest)):]
		return ok
	case 'j':
		return r.number(&r.dayOfYear, 3)
	case '.':
		r.Punctuation()
	case '@':
		r.Rest = strings.TrimLeftFunc(r.Rest, isASCIILetter)
	case '#':
		r.Number(len(r.Rest))
	default:
		return r.readClock(specifier) || r.readWeek(specifier)
	}
	return true
}

func (r *dateReader) readClock(specifier byte) bool {
	d := &r.date
	switch specifier {
	case 'h', 'I', 'l':
		r.twelveHours = true
		return r.number(&d.Hour, 2)
	case 'H', 'k':
		return r.number(&d.Hour, 2)
	case 'i':
		return r.number(&d.Minute, 2)
	case 's', 'S':
		return r.number(&d.Second, 2)
	case 'f':
		n, digits := r.Number(temporal.MaxScale)
		d.Micro = n * int(temporal.Unit(digits).Microseconds())
		return digits > 0
	case 'p':
		half := r.Rest[:min(len("AM"), len(r.Rest))]
		r.Rest, r.afternoon = r.Rest[len(half):], strings.EqualFold(half, "PM")
		return r.twelveHours && (r.afternoon || strings.EqualFold(half, "AM"))
	case 'r', 'T':
		return r.read(compoundFormats[specifier])
	}
	return false
}

func (r *dateReader) readWeek(specifier byte) bool {
	switch specifier {
	case 'W', 'a':
		return r.name(&r.weekday, 7, specifier == 'a', func(i int) string { return time.Weekday(i - 1).String() })
	case 'w':
		ok := r.number(&r.weekday, 1)
		r.weekday++
		return ok && r.weekday <= 7
	case 'U', 'u', 'V', 'v':
		r.weekSpecifier = specifier
		return r.number(&r.week, 2) && r.week <= 53 && (r.week > 0 || weekSpecifiers[specifier]&weekOfOwnYear == 0)
	case 'X', 'x':
		r.weekYearSpecifier = specifier
		return r.number(&r.weekYear, 4)
	}
	return false
}

func (r *dateReader) number(part *int, limit int) bool {
	if r.Take('+') {
		limit--
	}
	n, digits := r.Number(limit)
	*part = n
	return digits > 0
}

func (r *dateReader) year(limit int) bool {
	before := len(r.Rest)
	ok := r.number(&r.date.Year, limit)
	if before-len(r.Rest) <= 2 {
		r.date.Year = temporal.FullYear(r.date.Year)
	}
	return ok
}

func isASCIILetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

// name reads a word that begins exactly one of the names numbered from 1 to count.
func (r *dateReader) name(part *int, count int, short bool, nameOf func(int) string) bool {
	rest := strings.TrimLeftFunc(r.Rest, isASCIILetter)
	word := r.Rest[:len(r.Rest)-len(rest)]
	r.Rest = rest
	found := 0
	for i := 1; i <= count; i++ {
		if name := nameOf(i); len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			*part = i
			found++
		}
	}
	return found == 1 && (!short || len(word) <= len("Jan"))
}

// resolve works out the hour and the day from the parts that only imply them.
func (r *dateReader) resolve() bool {
	d := &r.date
	if r.twelveHours {
		if d.Hour < 1 || d.Hour > 12 {
			return false
		}
		d.Hour %= 12
		if r.afternoon {
			d.Hour += 12
		}
	}
	if r.dayOfYear > 0 && !r.setDay(newYearsDay(d.Year)+r.dayOfYear-1) {
		return false
	}
	if r.weekSpecifier != 0 && r.weekday > 0 && !r.resolveWeek() {
		return false
	}
	return d.Month <= 12 && d.Day <= 31 && d.Hour <= 23 && d.Minute <= 59 && d.Second <= 59
}

// resolveWeek requires %X with %V and %x with %v, and neither with %U or %u.
func (r *dateReader) resolveWeek() bool {
	mode, year := weekSpecifiers[r.weekSpecifier], r.date.Year
	if r.weekYearSpecifier != 0 || mode&weekOfOwnYear != 0 {
		year = r.weekYear
		if weekSpecifiers[r.weekYearSpecifier] != mode || mode == 0 {
			return false
		}
	}
	return r.setDay(mode.weekOne(year) + (r.week-1)*7 + (r.weekday+6-int(mode.firstDay()))%7)
}

func (r *dateReader) setDay(number int) bool {
	day := temporal.DateOfDay(number)
	r.date.Year, r.date.Month, r.date.Day = day.Year, day.Month, day.Day
	return number > 0 && number < newYearsDay(maxYear+1)
}

// allowed applies the sql_mode. Here NO_ZERO_DATE refuses any zero in a date, even its year.
func (r *dateReader) allowed(code value.Code, mode value.Mode) bool {
	d := r.date
	if code == value.TypeTime {
		return d.Day == 0 || !mode.Has(value.ModeNoZeroInDate)
	}
	return value.DateAllowedBy(d, mode) && (!mode.Has(value.ModeNoZeroDate) || d.Year != 0 && !d.HasZeroPart())
}
