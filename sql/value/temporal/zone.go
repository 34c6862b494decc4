package temporal

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // named zones work on a machine that has no zone files

	"github.com/percolite/percolite/sql/sqlerr"
)

// The offsets that a zone may have, in seconds east.
const (
	minZoneOffset = -(13*3600 + 59*60)
	maxZoneOffset = 14 * 3600
)

// LoadZone finds a time zone by offset or name, or SYSTEM. The String of an
// offset's zone is its canonical spelling, such as +01:05.
func LoadZone(name string) (*time.Location, error) {
	if offset, ok := ParseZoneOffset(name); ok {
		clock, sign := ClockOf(time.Duration(offset)*time.Second), '+'
		if offset < 0 {
			sign = '-'
		}
		return time.FixedZone(fmt.Sprintf("%c%02d:%02d", sign, clock.Hour, clock.Minute), offset), nil
	}
	if strings.EqualFold(name, "SYSTEM") {
		return time.Local, nil
	}
	// MySQL ignores case, and the zone database does not.
	if name != "" && !strings.EqualFold(name, "Local") && !strings.Contains(name, ".") {
		for _, spelling := range zoneSpellings(name) {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, nil
			}
		}
	}
	return nil, sqlerr.UnknownTimeZone.New(name)
}

// zoneSpellings guesses at the case of a name: Europe/Paris, UTC, US/Eastern or Etc/GMT+5.
func zoneSpellings(name string) []string {
	spellings := []string{name, capitalizeZoneName(name), strings.ToUpper(name)}
	if area, place, ok := strings.Cut(name, "/"); ok {
		spellings = append(spellings,
			strings.ToUpper(area)+"/"+capitalizeZoneName(place), capitalizeZoneName(area)+"/"+strings.ToUpper(place))
	}
	return spellings
}

func capitalizeZoneName(name string) string {
	letters := []byte(strings.ToLower(name))
	for i, letter := range letters {
		if letter >= 'a' && letter <= 'z' && (i == 0 || strings.IndexByte("/_-", letters[i-1]) >= 0) {
			letters[i] -= 'a' - 'A'
		}
	}
	return string(letters)
}

// ParseZoneOffset reads +h:m or -h:m.
func ParseZoneOffset(text string) (offset int, ok bool) {
	s := Scanner{Rest: text}
	west := s.Take('-')
	if !west && !s.Take('+') {
		return 0, false
	}
	hours, _ := s.Number(9)
	if !s.Take(':') {
		return 0, false
	}
	minutes, digits := s.Number(9)
	offset = hours*3600 + minutes*60
	if west {
		offset = -offset
	}
	return offset, digits > 0 && s.Rest == "" && minutes < 60 && offset >= minZoneOffset && offset <= maxZoneOffset
}

// DateTimeOf returns the wall clock of t.
func DateTimeOf(t time.Time) DateTime {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return DateTime{year, int(month), day, hour, minute, second, t.Nanosecond() / 1000}
}

// AsUTC returns the moment at which clocks in UTC show d.
func (d DateTime) AsUTC() time.Time {
	return time.Date(d.Year, time.Month(d.Month), d.Day, d.Hour, d.Minute, d.Second, d.Micro*1000, time.UTC)
}

// InstantIn returns the first moment at which the zone's clocks show d. If they
// skip it, the moment is that of the jump.
func (d DateTime) InstantIn(zone *time.Location) (instant time.Time) {
	wall := d.AsUTC()
	// No offset reaches a day, so the one that applies is in force a day before or a day after.
	for _, probe := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, assumed := wall.Add(probe).In(zone).Zone()
		instant = wall.Add(-time.Duration(assumed) * time.Second).In(zone)
		if _, actual := instant.Zone(); actual == assumed {
			return instant
		}
	}
	_, jump := instant.ZoneBounds()
	return jump.Add(time.Duration(wall.Nanosecond()))
}
