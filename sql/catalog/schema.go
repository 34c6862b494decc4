package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A Schema is an immutable set of databases and tables. Names are case-sensitive.
// The next one shares with it all but a small part, so a change costs little however many tables there are.
type Schema struct {
	// generation is one more than that of the schema that this one was drafted from.
	// Until it is published, a schema may change the namespaces and referrers of its own generation.
	generation uint64
	databases  shardedMap[string, namespace]
	byID       shardedMap[uint64, entry]
	// referrers is keyed by the parent, which need not exist.
	referrers shardedMap[qualifiedName, referrers]
	fragments fragmentIndex
}

// A namespace is a database with its tables, views, routines and events.
type namespace struct {
	generation uint64
	database   *Database
	// constraints is keyed by constraintKey.
	tables, constraints shardedMap[string, entry]
	programs            shardedMap[programName, Program]
}

type qualifiedName struct{ database, name string }

// referrers are the tables that have foreign keys to one parent.
type referrers struct {
	generation uint64
	children   []*entry

	list       sync.Once
	references []Reference
}

// A Reference is a foreign key with the table that it belongs to.
type Reference struct {
	Child *Table
	Key   *ForeignKey
}

// A ConstraintKind is a kind of constraint whose names are unique in a database.
type ConstraintKind string

// The kinds, as they are stored.
const (
	CheckConstraint      ConstraintKind = "c"
	ForeignKeyConstraint ConstraintKind = "f"
	// TriggerName is no constraint, but is unique in the same way.
	TriggerName ConstraintKind = "t"
)

func constraintKey(kind ConstraintKind, name string) string {
	return string(kind) + strings.ToLower(name)
}

// Database returns the database, or nil.
func (s *Schema) Database(name string) *Database {
	if space := s.databases.get(name); space != nil {
		return space.database
	}
	return nil
}

// Databases lists the databases by name.
func (s *Schema) Databases() []*Database {
	var databases []*Database
	for space := range s.databases.values() {
		databases = append(databases, space.database)
	}
	slices.SortFunc(databases, func(a, b *Database) int { return cmp.Compare(a.Name, b.Name) })
	return databases
}

// Table returns the table or view, or nil.
func (s *Schema) Table(database, name string) *Table {
	if space := s.databases.get(database); space != nil {
		return space.tables.get(name).table()
	}
	return nil
}

// TableByID returns the table, or nil.
func (s *Schema) TableByID(id uint64) *Table { return s.byID.get(id).table() }

// HasTable reports whether TableByID would find a table, without decoding it.
func (s *Schema) HasTable(id uint64) bool { return s.byID.get(id) != nil }

// Tables lists a database's tables and views by name.
func (s *Schema) Tables(database string) []*Table {
	var tables []*Table
	if space := s.databases.get(database); space != nil {
		for e := range space.tables.values() {
			tables = append(tables, e.table())
		}
	}
	slices.SortFunc(tables, func(a, b *Table) int { return cmp.Compare(a.Name, b.Name) })
	return tables
}

// ConstraintOwner returns the table that has a constraint of this name, in any letter case, or nil.
func (s *Schema) ConstraintOwner(database string, kind ConstraintKind, name string) *Table {
	if space := s.databases.get(database); space != nil {
		return space.constraints.get(constraintKey(kind, name)).table()
	}
	return nil
}

// References lists the foreign keys that name the table as their parent, by database and name.
// The slice must not be modified.
func (s *Schema) References(database, name string) []Reference {
	r := s.referrers.get(qualifiedName{database, name})
	if r == nil {
		return nil
	}
	r.list.Do(func() {
		for _, child := range r.children {
			for _, key := range child.table().ForeignKeys {
				if key.ParentDatabase == database && key.ParentTable == name {
					r.references = append(r.references, Reference{child.table(), key})
				}
			}
		}
		slices.SortFunc(r.references, func(a, b Reference) int {
			return cmp.Or(cmp.Compare(a.Child.Database, b.Child.Database), cmp.Compare(a.Key.Name, b.Key.Name))
		})
	})
	return r.references
}

// draft returns a copy that may be changed until it is published.
func (s *Schema) draft() *Schema {
	return &Schema{
		generation: s.generation + 1, databases: s.databases.fork(), byID: s.byID.fork(), referrers: s.referrers.fork(),
	}
}

// own returns a database's namespace, copied if an older schema shares it.
func (s *Schema) own(database string) *namespace {
	space := s.databases.get(database)
	if space.generation != s.generation {
		space = &namespace{
			s.generation, space.database, space.tables.fork(), space.constraints.fork(), space.programs.fork(),
		}
		s.databases.put(database, space)
	}
	return space
}

// childrenOf returns a list that the caller may change, and must give to setChildren.
func (s *Schema) childrenOf(parent qualifiedName) []*entry {
	r := s.referrers.get(parent)
	switch {
	case r == nil:
		return nil
	case r.generation == s.generation:
		return r.children
	}
	return slices.Clone(r.children)
}

func (s *Schema) setChildren(parent qualifiedName, children []*entry) {
	if len(children) == 0 {
		s.referrers.delete(parent)
		return
	}
	s.referrers.put(parent, &referrers{generation: s.generation, children: children})
}

func (s *Schema) putDatabase(database *Database) {
	if s.databases.get(database.Name) == nil {
		s.databases.put(database.Name, &namespace{generation: s.generation})
	}
	s.own(database.Name).database = database
}

func (s *Schema) add(e *entry) {
	space := s.own(e.database)
	space.tables.put(e.name, e)
	s.byID.put(e.id, e)
	for _, key := range e.constraints {
		space.constraints.put(key, e)
	}
	for _, parent := range e.parents {
		s.setChildren(parent, append(s.childrenOf(parent), e))
	}
}

// remove removes the table with this id, if there is one.
func (s *Schema) remove(id uint64) {
	e := s.byID.get(id)
	if e == nil {
		return
	}
	space := s.own(e.database)
	space.tables.delete(e.name)
	s.byID.delete(id)
	for _, key := range e.constraints {
		if space.constraints.get(key) == e {
			space.constraints.delete(key)
		}
	}
	for _, parent := range e.parents {
		s.setChildren(parent, slices.DeleteFunc(s.childrenOf(parent), func(child *entry) bool { return child == e }))
	}
}
