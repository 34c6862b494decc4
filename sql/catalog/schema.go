package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/percolite/percolite/txn"
)

// A Schema is an immutable set of databases and tables. Names are case-sensitive.
type Schema struct {
	databases map[string]*namespace
	byID      map[uint64]*Table
	// references is keyed by the parent, which need not exist.
	references map[qualifiedName][]Reference
}

// A namespace is a database with its tables and views.
type namespace struct {
	database *Database
	tables   map[string]*Table
	// owner is the only schema that may change the namespace, and only until it is published.
	owner *Schema
}

type qualifiedName struct{ database, name string }

// A Reference is a foreign key with the table that it belongs to.
type Reference struct {
	Child *Table
	Key   *ForeignKey
}

func newSchema() *Schema {
	return &Schema{
		databases:  map[string]*namespace{},
		byID:       map[uint64]*Table{},
		references: map[qualifiedName][]Reference{},
	}
}

// Load reads the schema as t's snapshot sees it.
func Load(t txn.Txn) (*Schema, error) {
	s := newSchema()
	err := scanRecords(t, recordDatabase, func(_, val []byte) error {
		database := new(Database)
		if err := json.Unmarshal(val, database); err != nil {
			return fmt.Errorf("reading the definition of a database: %w", err)
		}
		s.putDatabase(database)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = scanRecords(t, recordTable, func(_, val []byte) error {
		table := new(Table)
		if err := json.Unmarshal(val, table); err != nil {
			return fmt.Errorf("reading the definition of a table: %w", err)
		}
		if s.Database(table.Database) == nil {
			return fmt.Errorf("table %q is in the missing database %q", table.Name, table.Database)
		}
		s.addTable(table)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Database returns the database, or nil.
func (s *Schema) Database(name string) *Database {
	if space := s.databases[name]; space != nil {
		return space.database
	}
	return nil
}

// Databases lists the databases by name.
func (s *Schema) Databases() []*Database {
	databases := make([]*Database, 0, len(s.databases))
	for _, space := range s.databases {
		databases = append(databases, space.database)
	}
	slices.SortFunc(databases, func(a, b *Database) int { return cmp.Compare(a.Name, b.Name) })
	return databases
}

// Table returns the table or view, or nil.
func (s *Schema) Table(database, name string) *Table {
	if space := s.databases[database]; space != nil {
		return space.tables[name]
	}
	return nil
}

// TableByID returns the table, or nil.
func (s *Schema) TableByID(id uint64) *Table { return s.byID[id] }

// Tables lists a database's tables and views by name.
func (s *Schema) Tables(database string) []*Table {
	space := s.databases[database]
	if space == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(space.tables), func(a, b *Table) int { return cmp.Compare(a.Name, b.Name) })
}

// FindTable returns any one of a database's tables that satisfies match, or nil.
func (s *Schema) FindTable(database string, match func(*Table) bool) *Table {
	if space := s.databases[database]; space != nil {
		for _, t := range space.tables {
			if match(t) {
				return t
			}
		}
	}
	return nil
}

// References lists the foreign keys that name the table as their parent, by database and name.
// The slice must not be modified.
func (s *Schema) References(database, name string) []Reference {
	return s.references[qualifiedName{database, name}]
}

// draft returns a copy that may be changed until it is published. It shares the
// definitions, and the namespaces that it does not touch.
func (s *Schema) draft() *Schema {
	return &Schema{databases: maps.Clone(s.databases), byID: maps.Clone(s.byID), references: maps.Clone(s.references)}
}

// seal ends a draft. Published namespaces name no owner, which would keep old schemas alive.
func (s *Schema) seal() *Schema {
	for _, space := range s.databases {
		if space.owner == s {
			space.owner = nil
		}
	}
	return s
}

// own returns a database's namespace, copied if an older schema shares it.
func (s *Schema) own(database string) *namespace {
	space := s.databases[database]
	if space.owner != s {
		space = &namespace{database: space.database, tables: maps.Clone(space.tables), owner: s}
		s.databases[database] = space
	}
	return space
}

func (s *Schema) putDatabase(database *Database) {
	if s.databases[database.Name] == nil {
		s.databases[database.Name] = &namespace{tables: map[string]*Table{}, owner: s}
	}
	s.own(database.Name).database = database
}

func (s *Schema) addTable(t *Table) {
	s.own(t.Database).tables[t.Name] = t
	s.byID[t.ID] = t
	for _, key := range t.ForeignKeys {
		parent := qualifiedName{key.ParentDatabase, key.ParentTable}
		references, added := s.references[parent], Reference{t, key}
		i, _ := slices.BinarySearchFunc(references, added, func(a, b Reference) int {
			return cmp.Or(cmp.Compare(a.Child.Database, b.Child.Database), cmp.Compare(a.Key.Name, b.Key.Name))
		})
		s.references[parent] = slices.Concat(references[:i], []Reference{added}, references[i:])
	}
}

func (s *Schema) removeTable(t *Table) {
	delete(s.own(t.Database).tables, t.Name)
	delete(s.byID, t.ID)
	for _, key := range t.ForeignKeys {
		parent := qualifiedName{key.ParentDatabase, key.ParentTable}
		s.references[parent] = slices.DeleteFunc(slices.Clone(s.references[parent]), func(r Reference) bool {
			return r.Child == t
		})
		if len(s.references[parent]) == 0 {
			delete(s.references, parent)
		}
	}
}
