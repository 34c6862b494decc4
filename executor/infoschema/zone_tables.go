package infoschema

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/value"
)

// zoneNames lists Go's lib/time/zoneinfo.zip, whose zones are built in and which Go offers no way to list.
// A zone's id is its place here, counted from 1.
//
//go:embed zone_names.txt
var zoneNames string

// zoneTables show the named zones as mysql_tzinfo_to_sql would load them. None has leap seconds.
var zoneTables = []systemTable{
	{MySQLSchema, "time_zone", "Time_zone_id:uint32!, Use_leap_seconds:Y|N!", func(l *Lister) error {
		for i := range strings.Fields(zoneNames) {
			l.Add(i+1, "N")
		}
		return nil
	}},
	{MySQLSchema, "time_zone_name", "Name:64!, Time_zone_id:uint32!", func(l *Lister) error {
		for i, name := range strings.Fields(zoneNames) {
			l.Add(name, i+1)
		}
		return nil
	}},
	{MySQLSchema, "time_zone_transition", "Time_zone_id:uint32!, Transition_time:int!, Transition_type_id:uint32!",
		eachZone(func(l *Lister, id int, h *zoneHistory) {
			for _, change := range h.changes {
				l.Add(id, change.at, change.to)
			}
		})},
	{MySQLSchema, "time_zone_transition_type",
		"Time_zone_id:uint32!, Transition_type_id:uint32!, Offset:int32!, Is_DST:uint32!, Abbreviation:8!",
		eachZone(func(l *Lister, id int, h *zoneHistory) {
			for i, t := range h.types {
				l.Add(id, i, t.offset, value.Bool(t.daylight).Int(), t.abbreviation)
			}
		})},
	{MySQLSchema, "time_zone_leap_second", "Transition_time:int!, Correction:int32!", func(*Lister) error { return nil }},
}

// A zoneHistory has the kinds of local time that a zone has had, and when each began.
type zoneHistory struct {
	types   []zoneType
	changes []zoneChange
}

type zoneType struct {
	abbreviation string
	offset       int
	daylight     bool
}

// A zoneChange is the Unix time at which the local time numbered to begins.
type zoneChange struct {
	at int64
	to int
}

func eachZone(add func(l *Lister, id int, h *zoneHistory)) func(*Lister) error {
	return func(l *Lister) error {
		for i, name := range strings.Fields(zoneNames) {
			zone, err := time.LoadLocation(name)
			if err != nil {
				return err
			}
			add(l, i+1, historyOf(zone))
		}
		return nil
	}
}

// historyOf ends with 2037, as MySQL's tables do.
func historyOf(zone *time.Location) *zoneHistory {
	h, current := &zoneHistory{}, 0
	for t := time.Date(1800, 1, 1, 0, 0, 0, 0, zone); !t.IsZero() && t.Year() <= 2037; {
		local := zoneType{daylight: t.IsDST()}
		local.abbreviation, local.offset = t.Zone()
		if !slices.Contains(h.types, local) {
			h.types = append(h.types, local)
		}
		if next := slices.Index(h.types, local); next != current {
			h.changes, current = append(h.changes, zoneChange{t.Unix(), next}), next
		}
		// Where a rule gives the changes, Go also ends a period with each year, and a day early in a leap year.
		if _, end := t.ZoneBounds(); end.IsZero() || end.After(t) {
			t = end
		} else {
			t = t.AddDate(0, 0, 1)
		}
	}
	return h
}
