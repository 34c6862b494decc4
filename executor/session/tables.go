package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

var errNoSystemTable = sqlerr.Define(1109, "42S02", "Unknown table '%s' in information_schema")

type tableName struct{ database, name string }

// Schema returns the newest schema, or that of the time that the session is reading.
func (s *Session) Schema() *catalog.Schema {
	if ts := s.asOf(); ts != 0 && ts == s.past.schemaTS {
		return s.past.schema
	}
	return s.Server.Catalog.Schema()
}

// OpenTable finds a temporary, system or stored table, or a view. A stored one
// is returned under a metadata lock that lasts until the transaction ends.
func (s *Session) OpenTable(database, name string, write bool) (*catalog.Table, error) {
	if t := s.Temporary(database, name); t != nil {
		return t, nil
	}
	if t := s.Server.System.Table(database, name); t != nil {
		return t, nil
	}
	if t, err := s.OpenStored(database, name, write); t != nil || err != nil {
		return t, err
	}
	return nil, s.noSuchTable(database, name)
}

// FindTable is OpenTable without the lock, for looking at a definition.
func (s *Session) FindTable(database, name string) (*catalog.Table, error) {
	if err := s.loadPastSchema(); err != nil {
		return nil, err
	}
	if t := cmp.Or(s.Temporary(database, name), s.Server.System.Table(database, name), s.Schema().Table(database, name)); t != nil {
		return t, nil
	}
	return nil, s.noSuchTable(database, name)
}

func (s *Session) noSuchTable(database, name string) error {
	switch db := s.FindDatabase(database); {
	case db == nil:
		return sqlerr.UnknownDatabase.New(database)
	case db.Name == "information_schema":
		return errNoSystemTable.New(strings.ToUpper(name))
	}
	return sqlerr.NoSuchTable.New(database, name)
}

// A Describer binds a statement to learn its columns. It takes no lock and begins no transaction.
type Describer struct{ *Session }

// Table implements plan.Environment.
func (d Describer) Table(name plan.TableName) (*catalog.Table, error) {
	return d.resolve(name, d.FindTable)
}

// OpenStored is OpenTable for stored tables and views alone. It returns nil if there is none.
func (s *Session) OpenStored(database, name string, write bool) (*catalog.Table, error) {
	if err := s.loadPastSchema(); err != nil {
		return nil, err
	}
	// A name that is absent is not locked, so that probing for it holds up no CREATE.
	if s.Schema().Table(database, name) == nil {
		return nil, nil
	}
	if err := s.lockForUse(tableLockName(database, name), write); err != nil {
		return nil, err
	}
	return s.Schema().Table(database, name), nil
}

// Temporary returns the session's temporary table of this name, or nil.
func (s *Session) Temporary(database, name string) *catalog.Table {
	return s.temporaries[tableName{database, name}]
}

// SetTemporary defines a temporary table, or forgets it if t is nil.
func (s *Session) SetTemporary(database, name string, t *catalog.Table) {
	s.noteTemporary(t != nil)
	if t == nil {
		delete(s.temporaries, tableName{database, name})
		return
	}
	if s.temporaries == nil {
		s.temporaries = map[tableName]*catalog.Table{}
	}
	s.temporaries[tableName{database, name}] = t
}

// Temporaries lists the session's temporary tables.
func (s *Session) Temporaries() []*catalog.Table { return slices.Collect(maps.Values(s.temporaries)) }

// DescribeTable binds SELECT * FROM a table or view, as a Describer does.
func (s *Session) DescribeTable(database, name string) (*plan.Plan, error) {
	all := parse.SelectAll(database, name)
	return plan.Bind(Describer{s}, plan.Request{Statement: &parse.Statement{Node: all}, Node: all, Settings: s.PlanSettings()})
}
