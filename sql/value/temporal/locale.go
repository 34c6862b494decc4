package temporal

import (
	_ "embed" // for the table of locales
	"strings"
	"sync"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
)

// timeNamesTable has a line for each group of locales that share their names.
// Its five lists are the locales, the months in full and in short, and the days likewise.
//
//go:embed locales.txt
var timeNamesTable string

// localeIDs lists the locales in the order of the numbers that MySQL gives them, from 0.
//
//go:embed locale_ids.txt
var localeIDs string

// TimeNames are the names of the months and of the days in one locale.
type TimeNames struct {
	Locale                               string
	months, shortMonths, days, shortDays []string
}

var timeNamesByLocale = sync.OnceValue(func() map[string]*TimeNames {
	byLocale := map[string]*TimeNames{}
	for line := range strings.Lines(timeNamesTable) {
		var lists [][]string
		for list := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), ";") {
			lists = append(lists, strings.Split(list, ","))
		}
		for _, locale := range lists[0] {
			byLocale[strings.ToLower(locale)] = &TimeNames{locale, lists[1], lists[2], lists[3], lists[4]}
		}
	}
	return byLocale
})

// LookupTimeNames finds a value of lc_time_names.
func LookupTimeNames(locale string) (*TimeNames, error) {
	names, ok := timeNamesByLocale()[strings.ToLower(locale)]
	if !ok {
		return nil, sqlerr.UnknownLocale.New(locale)
	}
	return names, nil
}

// Month names a month from 1 to 12.
func (n *TimeNames) Month(month int, short bool) string {
	if short {
		return n.shortMonths[month-1]
	}
	return n.months[month-1]
}

// Day names a day of the week.
func (n *TimeNames) Day(day time.Weekday, short bool) string {
	if short {
		return n.shortDays[day]
	}
	return n.days[day]
}

// LocaleOfID returns the name of a locale that is given by number, if there is one.
func LocaleOfID(id uint64) (name string, ok bool) {
	if names := strings.Fields(localeIDs); id < uint64(len(names)) {
		return names[id], true
	}
	return "", false
}
