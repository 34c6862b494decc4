package session

import (
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// results are what one statement leaves for the next to ask about.
type results struct {
	lastInsertID, foundRows uint64
	// rowCount is -1 after a statement that returned rows or failed.
	rowCount int64
	// conditions and conditionCount are for SHOW WARNINGS.
	conditions     []sqlerr.Condition
	conditionCount int
	// fixedTime is the timestamp variable, or zero to follow the clock.
	fixedTime time.Time
}

func (r *results) record(s *Statement, result value.Result, err error) {
	switch {
	case err != nil || s.returnsRows:
		r.rowCount = -1
	case !s.keepRowCount:
		r.rowCount = int64(result.AffectedRows)
	}
	if s.keepConditions && err == nil {
		return
	}
	r.conditions, r.conditionCount = r.conditions[:0], s.Eval.Count()
	for _, c := range s.Eval.Conditions() {
		if c.Level == sqlerr.LevelNote && !s.Vars.Notes {
			r.conditionCount--
			continue
		}
		r.conditions = append(r.conditions, c)
	}
}

func (r *results) errorCount() (n uint64) {
	for _, c := range r.conditions {
		if c.Level == sqlerr.LevelError {
			n++
		}
	}
	return n
}

// KeepResults lets the next statement see the results of the one before this, unless this one fails.
func (s *Statement) KeepResults() { s.keepConditions, s.keepRowCount = true, true }

// LastConditions returns the warnings and errors of the last statement, and keeps them for the next.
func (s *Statement) LastConditions() []sqlerr.Condition {
	s.keepConditions = true
	return s.session.results.conditions
}

// BeginRows notes that the statement answers with a result set.
func (s *Statement) BeginRows() { s.returnsRows = true }

// ReturnsRows reports whether BeginRows was called.
func (s *Statement) ReturnsRows() bool { return s.returnsRows }
