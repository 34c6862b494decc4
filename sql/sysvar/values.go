package sysvar

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percolite/percolite/sql/value"
)

// values are the variables that differ from their defaults, and the Settings that result.
type values struct {
	Settings
	changed map[*Variable]value.Value
}

func (vs *values) get(v *Variable) value.Value {
	if val, ok := vs.changed[v]; ok {
		return val
	}
	return v.initial
}

func (vs *values) set(v *Variable, val value.Value) {
	switch v.Name {
	case "optimizer_switch":
		val = value.Text(changeSwitches(vs.get(v).Str(), val.Str()))
	case "max_join_size":
		vs.store(byName["sql_big_selects"], value.Bool(val.Uint() == v.initial.Uint()))
	}
	vs.store(v, val)
	// A character set and its collation are two views of one setting.
	for charset, collation := range pairedCollations {
		switch v.Name {
		case charset:
			vs.store(byName[collation], value.Text(charsetOf(val).Name()))
		case collation:
			vs.store(byName[charset], value.Text(collationOf(val).Charset()))
		}
	}
}

var pairedCollations = map[string]string{
	"character_set_connection": "collation_connection",
	"character_set_server":     "collation_server",
	"character_set_database":   "collation_database",
}

func (vs *values) store(v *Variable, val value.Value) {
	vs.changed[v] = val
	if v.apply != nil {
		v.apply(&vs.Settings, val)
	}
}

// Globals are the global values of one server. Reading takes no lock.
type Globals struct {
	writing sync.Mutex
	current atomic.Pointer[values]
}

// NewGlobals gives every variable its default.
func NewGlobals() *Globals {
	vs := &values{changed: map[*Variable]value.Value{}}
	for _, v := range sorted {
		if v.apply != nil {
			v.apply(&vs.Settings, v.initial)
		}
	}
	g := &Globals{}
	g.current.Store(vs)
	return g
}

// Settings returns the current ones, which must not be modified.
func (g *Globals) Settings() *Settings { return &g.current.Load().Settings }

// Get returns the global value of v.
func (g *Globals) Get(v *Variable) value.Value { return g.current.Load().get(v) }

// Named returns the global value of a variable that is known to exist.
func (g *Globals) Named(name string) value.Value { return g.Get(byName[name]) }

// Set stores a value that v.Validate returned.
func (g *Globals) Set(v *Variable, val value.Value) {
	g.writing.Lock()
	defer g.writing.Unlock()
	next := *g.current.Load()
	next.changed = maps.Clone(next.changed)
	next.set(v, val)
	g.current.Store(&next)
}

// Configure sets a variable from text at start-up, when read-only ones may be set too.
func (g *Globals) Configure(name, text string) error {
	v, err := Lookup(name)
	if err != nil {
		return err
	}
	if v.Scope&GlobalScope == 0 {
		return errSessionOnly.New(v.Name)
	}
	val, err := v.Parse(text)
	if err != nil {
		return fmt.Errorf("setting %s: %w", name, err)
	}
	g.Set(v, val)
	return nil
}

// A Session holds one connection's values.
type Session struct {
	values
	// shared is set while changed is still the map of the globals at login.
	shared bool
	// assigned lists the variables that were set since the last TakeAssigned.
	assigned []*Variable
}

// NewSession copies the global values.
func (g *Globals) NewSession() Session { return Session{values: *g.current.Load(), shared: true} }

// Get returns the session value of v.
func (s *Session) Get(v *Variable) value.Value { return s.get(v) }

// Named returns the session value of a variable that is known to exist.
func (s *Session) Named(name string) value.Value { return s.get(byName[name]) }

// Set stores a value that v.Validate returned.
func (s *Session) Set(v *Variable, val value.Value) {
	if s.shared {
		s.changed, s.shared = maps.Clone(s.changed), false
	}
	s.set(v, val)
	s.noteAssigned(v)
	for _, alias := range v.Aliases() {
		s.noteAssigned(byName[alias])
	}
}

func (s *Session) noteAssigned(v *Variable) {
	if !slices.Contains(s.assigned, v) {
		s.assigned = append(s.assigned, v)
	}
}

// TakeAssigned returns the variables that were set since the last call. The slice lasts until the next Set.
func (s *Session) TakeAssigned() []*Variable {
	assigned := s.assigned
	s.assigned = assigned[:0]
	return assigned
}

// SetNamed stores a valid value in a variable that is known to exist.
func (s *Session) SetNamed(name string, val value.Value) { s.Set(byName[name], val) }

// SetNames is SET NAMES with a collation.
func (s *Session) SetNames(c value.Collation) {
	s.SetNamed("character_set_client", value.Text(c.Charset()))
	s.SetNamed("collation_connection", value.Text(c.Name()))
	s.SetResults(c)
}

// ResetNames gives the variables of SET NAMES their global values.
func (s *Session) ResetNames(g *Globals) {
	for _, name := range []string{"character_set_client", "character_set_results", "collation_connection"} {
		s.SetNamed(name, g.Named(name))
	}
}

// SetResults sets character_set_results by a collation. Columns are then described
// by its id, from which older drivers work out their lengths in characters.
func (s *Session) SetResults(c value.Collation) {
	s.SetNamed("character_set_results", value.Text(c.Charset()))
	s.Results = c
}

// Aliases names the variables that setting v sets too.
func (v *Variable) Aliases() []string {
	for charset, collation := range pairedCollations {
		switch v.Name {
		case charset:
			return []string{collation}
		case collation:
			return []string{charset}
		}
	}
	return nil
}
