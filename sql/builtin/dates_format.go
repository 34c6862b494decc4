package builtin

import (
	"math"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/temporal"
)

// maxTimeName bounds the length of the name of a month or a day in any locale.
const maxTimeName = 20

var dateFormat = strict(takes(asDateTime, asText), givesString(formattedLength),
	func(x expr.Invocation, args []value.Value) (value.Value, error) {
		return formatDate(x, args[0], args[1].Str())
	})

// formattedAs is a function that applies one format to its date.
func formattedAs(format string) expr.Body {
	return func(x expr.Invocation, args []value.Value) (value.Value, error) {
		return formatDate(x, args[0], format)
	}
}

func formatDate(x expr.Invocation, date value.Value, format string) (value.Value, error) {
	names, err := timeNames(x)
	if err != nil {
		return value.Null, err
	}
	return formatted(x, nil, format, date.DateTime(), names), nil
}

func formatTime(x expr.Invocation, args []value.Value) (value.Value, error) {
	var sign []byte
	if args[0].Duration() < 0 {
		sign = []byte("-")
	}
	return formatted(x, sign, args[1].Str(), temporal.ClockOf(args[0].Duration()), nil), nil
}

// formatted makes the result of a format. It is NULL if the format is empty, or
// asks what d cannot tell. names is nil if d is a time without a date.
func formatted(
	x expr.Invocation, buf []byte, format string, d temporal.DateTime, names *temporal.TimeNames,
) value.Value {
	buf, ok := appendFormatted(buf, format, d, names, x.MaxPacket())
	if !ok || format == "" || x.TooLarge(int64(len(buf))) {
		return value.Null
	}
	return x.Text(string(buf))
}

// compoundFormats spells out the specifiers that stand for several.
var compoundFormats = map[byte]string{'r': "%I:%i:%S %p", 'T': "%H:%i:%S"}

// weekSpecifiers gives the way in which each specifier of a week, or of its year, numbers weeks.
var weekSpecifiers = map[byte]weekMode{
	'U': 0, 'u': weekFromMonday, 'V': weekOfOwnYear, 'X': weekOfOwnYear, 'v': isoWeeks, 'x': isoWeeks,
}

// appendFormatted leaves off soon after limit bytes.
func appendFormatted(
	buf []byte, format string, d temporal.DateTime, names *temporal.TimeNames, limit int,
) (_ []byte, ok bool) {
	for i := 0; i < len(format) && len(buf) <= limit; i++ {
		if format[i] != '%' || i+1 == len(format) {
			buf = append(buf, format[i])
			continue
		}
		i++
		if n, width := numberSpecified(format[i], d); width > 0 {
			buf = temporal.AppendPadded(buf, n, width)
		} else if buf, ok = appendSpecified(buf, format[i], d, names); !ok {
			return nil, false
		}
	}
	return buf, true
}

// numberSpecified returns the part of d that a specifier shows, and its least width, which is 0 for other specifiers.
func numberSpecified(specifier byte, d temporal.DateTime) (n, width int) {
	width = 2
	if strings.IndexByte("cekl", specifier) >= 0 {
		width = 1
	}
	switch specifier {
	case 'Y':
		return d.Year, 4
	case 'y':
		return d.Year % 100, width
	case 'm', 'c':
		return d.Month, width
	case 'd', 'e':
		return d.Day, width
	case 'H', 'k':
		return d.Hour, width
	case 'h', 'I', 'l':
		return (d.Hour+11)%12 + 1, width
	case 'i':
		return d.Minute, width
	case 'S', 's':
		return d.Second, width
	case 'f':
		return d.Micro, temporal.MaxScale
	}
	return 0, 0
}

// appendSpecified serves the specifiers that numberSpecified does not. An unknown one stands for itself.
func appendSpecified(buf []byte, specifier byte, d temporal.DateTime, names *temporal.TimeNames) ([]byte, bool) {
	dated := names != nil
	hasWeekday := dated && (d.Year != 0 || d.Month != 0)
	switch specifier {
	case 'M', 'b':
		if d.Month == 0 {
			return nil, false
		}
		return append(buf, names.Month(d.Month, specifier == 'b')...), true
	case 'W', 'a':
		if !hasWeekday {
			return nil, false
		}
		return append(buf, names.Day(weekdayOf(d), specifier == 'a')...), true
	case 'w':
		return temporal.AppendPadded(buf, int(weekdayOf(d)), 1), hasWeekday
	case 'D':
		return append(temporal.AppendPadded(buf, d.Day, 1), ordinalSuffix(d.Day)...), dated
	case 'j':
		return temporal.AppendPadded(buf, dayOfYear(d), 3), dated
	case 'U', 'u', 'V', 'v':
		return temporal.AppendPadded(buf, weekSpecifiers[specifier].number(d), 2), dated
	case 'X', 'x':
		year, _ := weekSpecifiers[specifier].locate(d)
		return temporal.AppendPadded(buf, year, 4), dated
	case 'p':
		return append(buf, "AP"[d.Hour%24/12], 'M'), true
	case 'r', 'T':
		return appendFormatted(buf, compoundFormats[specifier], d, names, math.MaxInt)
	}
	return append(buf, specifier), true
}

func ordinalSuffix(day int) string {
	if last := day % 10; last >= 1 && last <= 3 && day/10 != 1 {
		return [...]string{1: "st", 2: "nd", 3: "rd"}[last]
	}
	return "th"
}

// specifierLengths groups the specifiers by the length that MySQL allows them. The others take 1.
var specifierLengths = map[string]int{
	"MW": 64, "ab": 32, "r": 11, "T": 8, "Hk": 7, "f": 6, "DYxX": 4, "j": 3, "UuVvymdhIilpSsce": 2,
}

// formattedLength bounds the result of the format in the second argument.
func formattedLength(b *expr.Binding) int {
	format, ok := b.Constant(1)
	if !ok || b.Args[1].Type().Coercibility == value.CoercibilityNumeric {
		return 10 * min(b.Args[1].Type().CharLength(), 1<<24)
	}
	length := len(format.Str())
	eachSpecifier(format.Str(), func(specifier byte) {
		length--
		for group, n := range specifierLengths {
			if strings.IndexByte(group, specifier) >= 0 {
				length += n - 1
			}
		}
	})
	return length
}

func eachSpecifier(format string, visit func(specifier byte)) {
	for i := 0; i+1 < len(format); i++ {
		if format[i] == '%' {
			i++
			visit(format[i])
		}
	}
}

// standardFormats are those that GET_FORMAT names.
var standardFormats = map[string]struct{ date, time, both string }{
	"USA":      {"%m.%d.%Y", "%h:%i:%s %p", "%Y-%m-%d %H.%i.%s"},
	"JIS":      {"%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"},
	"ISO":      {"%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"},
	"EUR":      {"%d.%m.%Y", "%H.%i.%s", "%Y-%m-%d %H.%i.%s"},
	"INTERNAL": {"%Y%m%d", "%H%i%s", "%Y%m%d%H%i%s"},
}

func getFormat(x expr.Invocation, args []value.Value) (value.Value, error) {
	formats, ok := standardFormats[strings.ToUpper(args[1].Str())]
	switch {
	case !ok:
		return value.Null, nil
	case args[0].Str() == "DATE":
		return x.Text(formats.date), nil
	case args[0].Str() == "TIME":
		return x.Text(formats.time), nil
	}
	return x.Text(formats.both), nil
}
