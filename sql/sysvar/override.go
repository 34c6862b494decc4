package sysvar

import (
	"maps"

	"github.com/percolite/percolite/sql/value"
)

// An Override is a value that a variable has for one statement.
type Override struct {
	Variable *Variable
	Value    value.Value
}

// Override gives a variable a value that its Validate returned, until restore is called. It counts as no assignment.
func (s *Session) Override(v *Variable, val value.Value) (restore func()) {
	if s.shared {
		s.changed, s.shared = maps.Clone(s.changed), false
	}
	bigSelects := byName["sql_big_selects"] // which max_join_size sets too
	old, oldBigSelects := s.get(v), s.get(bigSelects)
	s.set(v, val)
	return func() {
		s.store(v, old)
		s.store(bigSelects, oldBigSelects)
	}
}
