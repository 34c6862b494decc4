// Package infoschema computes the tables in which the server describes itself: those
// of information_schema, performance_schema and mysql.
//
// Rows are computed afresh for each read, from immutable snapshots of the schema.
//
// The package is internal to Percolite and makes no promise to other programs.
package infoschema

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// The databases that the server computes.
const (
	InformationSchema = "information_schema"
	MySQLSchema       = "mysql"
	PerformanceSchema = "performance_schema"
	SysSchema         = "sys"
)

var systemDatabases = []*catalog.Database{
	{Name: InformationSchema, Collation: value.CollationSystem},
	{Name: MySQLSchema, Collation: value.CollationDefault},
	{Name: PerformanceSchema, Collation: value.CollationDefault},
	{Name: SysSchema, Collation: value.CollationDefault},
}

// A systemTable is a list of columns, as defineTable reads it, and the function
// that fills them. One without a function lists things that cannot exist here.
type systemTable struct {
	database, name, columns string
	fill                    func(*Lister) error
}

type tableName struct{ database, name string }

type builtTable struct {
	definition *catalog.Table
	fill       func(*Lister) error
}

// A Schema implements session.SystemSchema. It is safe for concurrent use.
type Schema struct {
	Sources *Sources
	tables  func() map[tableName]builtTable
	// added define the tables of other packages.
	added []func() builtTable
}

// New makes the schema. Its definitions are built when first needed.
func New(sources *Sources) *Schema {
	system := &Schema{Sources: sources}
	system.tables = sync.OnceValue(func() map[tableName]builtTable {
		tables := map[tableName]builtTable{}
		for _, t := range slices.Concat(schemaTables, viewTables, programTables,
			accountTables, roleTables, zoneTables,
			constraintTables, serverTables,
			transactionTables, searchTables, helpTables, emptyTables) {
			tables[tableName{t.database, t.name}] = builtTable{system.Define(t.database, t.name, t.columns), t.fill}
		}
		for _, define := range system.added {
			t := define()
			tables[tableName{t.definition.Database, t.definition.Name}] = t
		}
		return tables
	})
	return system
}

// Database implements session.SystemSchema. Only information_schema ignores letter case.
func (system *Schema) Database(name string) *catalog.Database {
	if strings.EqualFold(name, InformationSchema) {
		name = InformationSchema
	}
	for _, db := range systemDatabases {
		if db.Name == name && !system.isDisplaced(db) {
			return db
		}
	}
	return nil
}

// Table implements session.SystemSchema.
func (system *Schema) Table(database, name string) *catalog.Table {
	db := system.Database(database)
	if db == nil {
		return nil
	}
	if db.Name == InformationSchema {
		name = strings.ToUpper(name)
	}
	return system.tables()[tableName{db.Name, name}].definition
}

// Tables implements session.SystemSchema.
func (system *Schema) Tables(database string) []*catalog.Table {
	var tables []*catalog.Table
	for t := range maps.Values(system.tables()) {
		if t.definition.Database == database {
			tables = append(tables, t.definition)
		}
	}
	slices.SortFunc(tables, func(a, b *catalog.Table) int { return strings.Compare(a.Name, b.Name) })
	return tables
}

// Rows implements session.SystemSchema.
func (system *Schema) Rows(
	s *session.Statement, t *catalog.Table, columns []int, equal map[int]value.Value,
) ([][]value.Value, error) {
	fill := system.tables()[tableName{t.Database, t.Name}].fill
	if fill == nil {
		return nil, nil
	}
	l := &Lister{Listing: Listing{Table: t}, Stmt: s, System: system, unread: map[string]bool{}}
	for position, c := range t.Columns {
		l.unread[c.Name] = !slices.Contains(columns, position)
	}
	for position, v := range equal {
		l.narrow(t.Columns[position].Name, v)
	}
	err := fill(l)
	return l.Rows, err
}
