package session

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errNoSystemTable = sqlerr.Define(1109, "42S02", "Unknown table '%s' in information_schema")

type tableName struct{ database, name string }

// Tables finds the databases and tables that a statement names.
type Tables struct{ s *Statement }

// Schema returns the newest schema, or that of the time that the statement is reading.
func (t Tables) Schema() *catalog.Schema {
	past := &t.s.session.past
	if ts := t.s.Tx.AsOf(); ts != 0 && ts == past.ts {
		return past.schema
	}
	return t.s.session.server.Catalog.Schema()
}

// Database returns the statement's default database, or "".
func (t Tables) Database() string { return t.s.database }

// SetDatabase gives the rest of the statement a default database, which need not exist.
func (t Tables) SetDatabase(name string) { t.s.database = name }

// UseDatabase selects a database for the statement and, from the outermost one, for the session.
func (t Tables) UseDatabase(name string) error {
	if t.s.Vars.LowerCaseNames {
		name = strings.ToLower(name)
	}
	if name != "" {
		if err := t.s.Access.RequireSightOf(name, ""); err != nil {
			return err
		}
		db := t.FindDatabase(name)
		if db == nil {
			return sqlerr.UnknownDatabase.New(name)
		}
		name = db.Name
	}
	t.s.database = name
	if t.s.parent == nil {
		t.s.session.database = name
		t.s.session.activity.setDatabase(name)
		t.s.session.tracker.schema = true
	}
	return nil
}

// ForgetDatabase leaves the session with none selected, if it had selected this one.
func (t Tables) ForgetDatabase(name string) {
	if session := t.s.session; session.database == name {
		session.database = ""
		session.activity.setDatabase("")
		session.tracker.schema = true
	}
}

// DatabaseOr returns name, or the selected database if name is empty.
func (t Tables) DatabaseOr(name string) (string, error) {
	switch {
	case name != "":
		return name, nil
	case t.s.database != "":
		return t.s.database, nil
	}
	return "", sqlerr.NoDatabaseSelected.New()
}

// FindDatabase returns a stored or system database, or nil.
func (t Tables) FindDatabase(name string) *catalog.Database {
	if db := t.Schema().Database(name); db != nil {
		return db
	}
	return t.s.session.server.System.Database(name)
}

// DatabaseCollation is that of the selected database, or else the server't.
func (t Tables) DatabaseCollation() value.Collation {
	if db := t.FindDatabase(t.s.database); db != nil {
		return db.Collation
	}
	return t.s.Vars.Server
}

// OpenTable finds a temporary, system or stored table, or a view. A stored one
// is returned under a metadata lock that lasts until the transaction ends.
func (t Tables) OpenTable(database, name string, write bool) (*catalog.Table, error) {
	if found := t.Temporary(database, name); found != nil {
		return found, nil
	}
	return t.openPermanent(database, name, write)
}

func (t Tables) openPermanent(database, name string, write bool) (*catalog.Table, error) {
	if found := t.s.session.server.System.Table(database, name); found != nil {
		return found, nil
	}
	if found, err := t.OpenStored(database, name, write); found != nil || err != nil {
		return found, err
	}
	return nil, t.noSuchTable(database, name)
}

// FindTable is OpenTable without the lock, for looking at a definition.
func (t Tables) FindTable(database, name string) (*catalog.Table, error) {
	if found := t.Temporary(database, name); found != nil {
		return found, nil
	}
	return t.findPermanent(database, name)
}

func (t Tables) findPermanent(database, name string) (*catalog.Table, error) {
	if err := t.loadPastSchema(); err != nil {
		return nil, err
	}
	if found := cmp.Or(t.s.session.server.System.Table(database, name),
		t.Schema().Table(database, name)); found != nil {
		return found, nil
	}
	return nil, t.noSuchTable(database, name)
}

func (t Tables) noSuchTable(database, name string) error {
	switch db := t.FindDatabase(database); {
	case db == nil:
		return sqlerr.UnknownDatabase.New(database)
	case db.Name == "information_schema":
		return errNoSystemTable.New(strings.ToUpper(name))
	}
	return sqlerr.NoSuchTable.New(database, name)
}

// OpenStored is OpenTable for stored tables and views alone. It returns nil if there is none.
func (t Tables) OpenStored(database, name string, write bool) (*catalog.Table, error) {
	if err := t.loadPastSchema(); err != nil {
		return nil, err
	}
	// A name that is absent is not locked, so that probing for it holds up no CREATE.
	if t.Schema().Table(database, name) == nil {
		return nil, nil
	}
	if err := t.s.Tx.UseTable(locks.TableName(database, name), write); err != nil {
		return nil, err
	}
	return t.Schema().Table(database, name), nil
}

// Temporary returns the session's temporary table of this name, or nil.
func (t Tables) Temporary(database, name string) *catalog.Table {
	return t.s.session.temporaries[tableName{database, name}]
}

// IsSystemDatabase reports whether the server computes the database of this name.
func (t Tables) IsSystemDatabase(name string) bool {
	return t.s.session.server.System.Database(name) != nil
}

// SetTemporary defines a temporary table, or forgets it if definition is nil.
func (t Tables) SetTemporary(database, name string, definition *catalog.Table) {
	session := t.s.session
	session.tx.NoteTemporary(definition != nil)
	session.log.Definition().Omitted = true
	session.NoteStateChange()
	if definition == nil {
		delete(session.temporaries, tableName{database, name})
		return
	}
	if session.temporaries == nil {
		session.temporaries = map[tableName]*catalog.Table{}
	}
	session.temporaries[tableName{database, name}] = definition
}

// Temporaries lists the session's temporary tables.
func (t Tables) Temporaries() []*catalog.Table {
	return slices.Collect(maps.Values(t.s.session.temporaries))
}

// DescribeTable binds SELECT * FROM a table or view, as a Describer does.
func (t Tables) DescribeTable(database, name string) (*plan.Plan, error) {
	all := parse.SelectAll(database, name)
	request := bind.Request{Statement: &parse.Statement{Node: all}, Node: all, Settings: t.s.PlanSettings()}
	return bind.Statement(t.s.Describer(), request)
}

// AutoIncrement returns the counter of a table's AUTO_INCREMENT column.
func (t Tables) AutoIncrement(of *catalog.Table) catalog.Counter {
	return t.s.session.server.Catalog.AutoIncrement(of)
}

// RowIDs returns the counter of a table's hidden primary key.
func (t Tables) RowIDs(of *catalog.Table) catalog.Counter {
	return t.s.session.server.Catalog.RowIDs(of)
}

// Statistics returns what the optimizer knows of a table.
func (t Tables) Statistics(of *catalog.Table) *optimize.TableStatistics {
	return t.s.session.server.Stats.Of(of)
}

// RecordChanges tells the keeper of statistics how many rows changed, and how many more the table has.
func (t Tables) RecordChanges(of *catalog.Table, changed, growth int64) {
	t.s.session.server.Stats.Record(of, changed, growth)
}
