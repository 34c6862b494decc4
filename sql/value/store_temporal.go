package value

import (
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/temporal"
)

var errSkippedTimestamp = sqlerr.Define(1299, "HY000", "Invalid TIMESTAMP value in column '%s' at row %d")

// A temporalStore is one date or time on its way into a column.
type temporalStore struct {
	*Context
	source Value
	to     *Type
	column string
	row    int
}

func (c *Context) storeTemporal(v Value, to *Type, column string, row int) Value {
	v = c.temporalSource(v, to.Code == TypeTime)
	if v.IsNull() {
		return temporalFromOrdinal(0, to, nil)
	}
	s := temporalStore{c, v, to, column, row}
	var r timeReading
	if to.Code == TypeTime {
		r = s.fitTime()
	} else {
		r = s.fitDate()
	}
	switch r.flaw {
	case timeTruncated:
		c.BadData(s.complaint(sqlerr.DataTruncated))
	case timeOutOfRange:
		c.BadData(s.complaint(sqlerr.ColumnOutOfRange))
	}
	if r.value.IsNull() {
		return temporalFromOrdinal(0, to, nil)
	}
	return r.value
}

// complaint words a loss. Strict mode has one message for them all.
func (s *temporalStore) complaint(lenient sqlerr.Kind) *sqlerr.Error {
	if !s.Strict {
		return lenient.New(s.column, s.row)
	}
	name := "datetime"
	switch s.to.Code {
	case TypeDate:
		name = "date"
	case TypeTime:
		name = "time"
	}
	return BadTimeInColumn.New(name, s.source.String(), s.column, s.row)
}

func (s *temporalStore) fitTime() timeReading {
	if s.source.spellsTime() && s.source.s == "" {
		return timeReading{}
	}
	r := s.readTime(s.source)
	if r.value.IsNull() {
		return r
	}
	if r.value.kind != KindTime && s.source.kind != r.value.kind && r.flaw == timeFlawless {
		s.Note(s.complaint(sqlerr.DataTruncated))
	}
	elapsed := r.timePart().Duration()
	if s.source.isString() {
		elapsed += r.countedDays()
	}
	r.value = Time(s.FitTime(elapsed, s.to.Scale), s.to.Scale)
	return r
}

func (s *temporalStore) fitDate() timeReading {
	rules := s.Mode
	if s.to.Code == TypeTimestamp {
		rules = rules&ModeNoZeroDate | ModeNoZeroInDate
	}
	r := s.readDateTime(s.source, rules)
	if r.value.IsNull() {
		return r
	}
	if !DateAllowedBy(r.value.DateTime(), rules) {
		return timeReading{flaw: timeOutOfRange}
	}
	r.value = s.fitDateTime(r.value, s.to.Scale)
	if r.value.IsNull() {
		return timeReading{flaw: timeOutOfRange}
	}
	switch d := r.value.DateTime(); {
	case s.to.Code == TypeDate:
		r.value = Date(d)
		if d.TimeOfDay() != 0 && r.flaw == timeFlawless {
			s.Note(s.complaint(sqlerr.DataTruncated))
		}
	case s.to.Code == TypeDateTime || d == temporal.DateTime{}:
		r.value = DateTime(d, s.to.Scale)
	default:
		return s.fitTimestamp(r)
	}
	return r
}

func (s *temporalStore) fitTimestamp(r timeReading) timeReading {
	const lastSecond = 1<<31 - 1
	instant := r.value.Instant(s.Zone)
	if instant.Unix() < 1 || instant.Unix() > lastSecond {
		return timeReading{flaw: timeOutOfRange}
	}
	stored := Timestamp(instant, s.to.Scale)
	if stored.n != r.value.n && !r.value.zoned() {
		s.BadData(s.complaint(errSkippedTimestamp))
	}
	return timeReading{value: stored, flaw: r.flaw}
}
