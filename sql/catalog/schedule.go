package catalog

import (
	"encoding/binary"
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/value/temporal"
	"github.com/percolite/percolite/txn"
)

// A Schedule says when an event runs. Its instants are whole seconds.
type Schedule struct {
	// ID stays with the event through ALTER EVENT, and is never used for another.
	ID uint64
	// Status is one of the states that package parse names.
	Status   string
	Preserve bool `json:",omitempty"`
	// Zone is time_zone when the schedule was written, and Originator the server_id.
	Zone       string
	Originator uint64
	// Starts is the first occurrence. Ends is zero if they go on for ever.
	Starts time.Time
	Ends   time.Time `json:",omitzero"`
	// Unit is empty for an event that runs once. Every counts the smallest field of the unit.
	Unit  string `json:",omitempty"`
	Every int64  `json:",omitempty"`
}

// An intervalField is a simple unit, with its size in months or in seconds.
type intervalField struct{ months, seconds int64 }

const secondsPerDay = 24 * 3600

var intervalFields = map[string]intervalField{
	"YEAR": {months: 12}, "QUARTER": {months: 3}, "MONTH": {months: 1}, "WEEK": {seconds: 7 * secondsPerDay},
	"DAY": {seconds: secondsPerDay}, "HOUR": {seconds: 3600}, "MINUTE": {seconds: 60}, "SECOND": {seconds: 1},
}

// A compoundUnit has, for each field but the last, how many of the next field make one.
type compoundUnit struct {
	ratios []int64
	format string
}

var compoundUnits = map[string]compoundUnit{
	"YEAR_MONTH": {[]int64{12}, "%d-%d"}, "DAY_HOUR": {[]int64{24}, "%d %d"},
	"DAY_MINUTE": {[]int64{24, 60}, "%d %d:%d"}, "DAY_SECOND": {[]int64{24, 60, 60}, "%d %d:%d:%d"},
	"HOUR_MINUTE": {[]int64{60}, "%d:%d"}, "HOUR_SECOND": {[]int64{60, 60}, "%d:%d:%d"},
	"MINUTE_SECOND": {[]int64{60}, "%d:%d"},
}

// SetInterval sets Unit and Every from the numbers of an interval, of which the first may be left out.
// It reports false if there are too many.
func (s *Schedule) SetInterval(unit string, numbers []int64) bool {
	ratios := compoundUnits[unit].ratios
	if len(numbers) > len(ratios)+1 {
		return false
	}
	s.Unit, s.Every = unit, 0
	for i, n := range numbers {
		if i > 0 {
			s.Every *= ratios[len(ratios)-len(numbers)+i]
		}
		s.Every += n
	}
	return true
}

// Interval spells the amount of the interval as EVERY takes it.
func (s *Schedule) Interval() string {
	unit, compound := compoundUnits[s.Unit]
	if !compound {
		return fmt.Sprint(s.Every)
	}
	fields, rest := make([]any, len(unit.ratios)+1), s.Every
	for i := len(unit.ratios); i > 0; i-- {
		fields[i], rest = rest%unit.ratios[i-1], rest/unit.ratios[i-1]
	}
	fields[0] = rest
	return "'" + fmt.Sprintf(unit.format, fields...) + "'"
}

// Location returns the zone in which the schedule is read.
func (s *Schedule) Location() *time.Location {
	zone, err := temporal.LoadZone(s.Zone)
	if err != nil {
		return time.UTC
	}
	return zone
}

func (s *Schedule) field() intervalField {
	return intervalFields[s.Unit[strings.IndexByte(s.Unit, '_')+1:]]
}

// occurrence returns the one that is n intervals after the first. Intervals of whole days
// or months keep the time of day in zone, and shorter ones are spans of real time.
func (s *Schedule) occurrence(n int64, zone *time.Location) time.Time {
	months, seconds := n*s.Every*s.field().months, n*s.Every*s.field().seconds
	if n == 0 || s.Every*s.field().seconds%secondsPerDay != 0 {
		return time.Unix(s.Starts.Unix()+seconds, 0)
	}
	local := s.Starts.In(zone)
	first := time.Date(local.Year(), local.Month()+time.Month(months), 1, 0, 0, 0, 0, time.UTC)
	day := min(local.Day(), temporal.DaysInMonth(first.Year(), int(first.Month()))) + int(seconds/secondsPerDay)
	return time.Date(first.Year(), first.Month(), day, local.Hour(), local.Minute(), local.Second(), 0, zone)
}

// Around returns the last occurrence that is not after now, and the first that is. Each is zero if there is none.
func (s *Schedule) Around(now time.Time) (last, next time.Time) {
	switch {
	case s.Starts.After(now):
		return time.Time{}, s.Starts
	case s.Unit == "":
		return s.Starts, time.Time{}
	case !s.Ends.IsZero() && now.After(s.Ends):
		now = s.Ends
	}
	// The bound allows for short months, and for the hour that a zone skips.
	zone, field := s.Location(), s.field()
	shortest := s.Every * (field.months*27*secondsPerDay + field.seconds)
	most := (now.Unix()-s.Starts.Unix()+secondsPerDay)/shortest + 1
	n := int64(sort.Search(int(most), func(n int) bool { return s.occurrence(int64(n), zone).After(now) }))
	last, next = s.occurrence(n-1, zone), s.occurrence(n, zone)
	if !s.Ends.IsZero() && next.After(s.Ends) {
		next = time.Time{}
	}
	return last, next
}

func lastRunKey(event *Program) []byte {
	return recordKey(recordLastRun, appendID(nil, event.Schedule.ID))
}

// LastRun returns when an event last began to run, or zero.
func LastRun(t txn.Txn, event *Program) (time.Time, error) {
	return decodeLastRun(t.Get(lastRunKey(event), txn.Read{}))
}

func decodeLastRun(stored []byte, err error) (time.Time, error) {
	if stored == nil || err != nil {
		return time.Time{}, err
	}
	seconds, _ := binary.Varint(stored)
	return time.Unix(seconds, 0), nil
}

// ClaimRun records that an event begins now, for an occurrence that is not after now. It reports false if some
// server has begun it since that occurrence. Only a claim whose transaction commits may be acted on.
func ClaimRun(t txn.Txn, event *Program, occurrence, now time.Time) (bool, error) {
	key := lastRunKey(event)
	last, err := decodeLastRun(t.GetLocked(key, txn.Read{Intent: txn.ForUpdate, Constraint: true}))
	if err != nil || !last.Before(occurrence) {
		return false, err
	}
	return true, t.Put(key, binary.AppendVarint(nil, now.Unix()))
}
