// Package show computes what the server says about itself: the SHOW statements,
// and the tables of information_schema and mysql.
//
// Rows are computed afresh for each read, from immutable snapshots of the schema.
//
// The package is internal to Percolite and makes no promise to other programs.
package show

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
	informationSchema = "information_schema"
	mysqlSchema       = "mysql"
	performanceSchema = "performance_schema"
)

var systemDatabases = []*catalog.Database{
	{Name: informationSchema, Collation: value.CollationSystem},
	{Name: mysqlSchema, Collation: value.CollationDefault},
	{Name: performanceSchema, Collation: value.CollationDefault},
}

// A systemTable is a list of columns, as defineTable reads it, and the function
// that fills them. One without a function lists things that cannot exist here.
type systemTable struct {
	database, name, columns string
	fill                    func(*listing) error
}

type tableName struct{ database, name string }

type builtTable struct {
	definition *catalog.Table
	fill       func(*listing) error
}

// A SystemSchema implements session.SystemSchema. It is safe for concurrent use.
type SystemSchema struct {
	sources *Sources
	tables  func() map[tableName]builtTable
}

// NewSystemSchema makes the schema. Its definitions are built when first needed.
func NewSystemSchema(sources *Sources) *SystemSchema {
	return &SystemSchema{sources: sources, tables: sync.OnceValue(func() map[tableName]builtTable {
		tables := map[tableName]builtTable{}
		for _, t := range slices.Concat(schemaTables, viewTables, accountTables, constraintTables, serverTables, transactionTables, emptyTables) {
			tables[tableName{t.database, t.name}] = builtTable{defineTable(t.database, t.name, t.columns), t.fill}
		}
		return tables
	})}
}

// Database implements session.SystemSchema. Only information_schema ignores letter case.
func (*SystemSchema) Database(name string) *catalog.Database {
	if strings.EqualFold(name, informationSchema) {
		name = informationSchema
	}
	for _, db := range systemDatabases {
		if db.Name == name {
			return db
		}
	}
	return nil
}

// Table implements session.SystemSchema.
func (system *SystemSchema) Table(database, name string) *catalog.Table {
	db := system.Database(database)
	if db == nil {
		return nil
	}
	if db.Name == informationSchema {
		name = strings.ToUpper(name)
	}
	return system.tables()[tableName{db.Name, name}].definition
}

// Tables implements session.SystemSchema.
func (system *SystemSchema) Tables(database string) []*catalog.Table {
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
func (system *SystemSchema) Rows(s *session.Statement, t *catalog.Table, columns []int, equal map[int]value.Value) ([][]value.Value, error) {
	fill := system.tables()[tableName{t.Database, t.Name}].fill
	if fill == nil {
		return nil, nil
	}
	l := &listing{Listing: Listing{Table: t}, stmt: s, system: system, unread: map[string]bool{}}
	for position, c := range t.Columns {
		l.unread[c.Name] = !slices.Contains(columns, position)
	}
	for position, v := range equal {
		l.narrow(t.Columns[position].Name, v)
	}
	err := fill(l)
	return l.Rows, err
}
