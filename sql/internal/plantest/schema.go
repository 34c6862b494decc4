// Package plantest binds and optimizes statements over a fixed schema, with no store, for the tests of sql.
//
//	customer (id PRIMARY KEY, name UNIQUE, city, KEY (city))                        1,000 rows
//	sale     (id PRIMARY KEY, customer, day, total, KEY (customer, day DESC), KEY (day))  100,000 rows
//	setting  (id PRIMARY KEY, kind, amount, twice AS (amount * 2), KEY (kind), KEY (twice))    10 rows
//	local    VIEW AS SELECT id, name FROM customer WHERE city = 'Oslo'
package plantest

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/optimize"
	"github.com/percolite/percolite/sql/value"
)

// Database holds the tables.
const Database = "shop"

var (
	integer = &value.Type{Code: value.TypeInt, Length: 11}
	key     = integer.WithNotNull(true)
	text    = value.VarcharType(20, value.CollationDefault)
)

// Tables are the tables and views, by name.
var Tables = numbered(
	&catalog.Table{
		Name:    "customer",
		Columns: []*catalog.Column{{Name: "id", Type: key}, {Name: "name", Type: text}, {Name: "city", Type: text}},
		Indexes: []*catalog.Index{
			{Name: "name", Unique: true, Parts: []catalog.IndexPart{{Column: 1}}},
			{Name: "city", Parts: []catalog.IndexPart{{Column: 2}}},
		},
	},
	&catalog.Table{
		Name: "sale",
		Columns: []*catalog.Column{
			{Name: "id", Type: key}, {Name: "customer", Type: integer}, {Name: "day", Type: integer},
			{Name: "total", Type: value.DecimalType(10, 2)},
		},
		Indexes: []*catalog.Index{
			{Name: "customer_day", Parts: []catalog.IndexPart{{Column: 1}, {Column: 2, Descending: true}}},
			{Name: "day", Parts: []catalog.IndexPart{{Column: 2}}},
		},
	},
	&catalog.Table{
		Name: "setting",
		Columns: []*catalog.Column{
			{Name: "id", Type: key}, {Name: "kind", Type: integer}, {Name: "amount", Type: integer},
			{Name: "twice", Type: value.BigIntType(false), Generated: "(`amount` * 2)", Stored: true},
		},
		Indexes: []*catalog.Index{
			{Name: "kind", Parts: []catalog.IndexPart{{Column: 1}}},
			{Name: "twice", Parts: []catalog.IndexPart{{Column: 3}}},
		},
	},
	&catalog.Table{
		Name:    "local",
		Columns: []*catalog.Column{{Name: "id", Type: key}, {Name: "name", Type: text}},
		View: &catalog.View{
			Query: "SELECT id, name FROM customer WHERE city = 'Oslo'", DefaultDatabase: Database,
			Collation: value.CollationDefault, Updatable: true,
		},
	},
)

// numbered gives the tables their ids, and a primary key on the first column.
func numbered(tables ...*catalog.Table) map[string]*catalog.Table {
	byName := map[string]*catalog.Table{}
	for id, t := range tables {
		t.ID, t.Database, t.Collation = uint64(id+1), Database, value.CollationDefault
		if t.View == nil {
			primary := &catalog.Index{Name: "PRIMARY", Primary: true, Unique: true, Parts: []catalog.IndexPart{{}}}
			t.Indexes = slices.Insert(t.Indexes, 0, primary)
		}
		for i, column := range t.Columns {
			column.ID = uint32(i + 1)
		}
		for i, index := range t.Indexes {
			index.ID = uint32(i + 1)
		}
		byName[t.Name] = t
	}
	return byName
}

var statistics = map[string]*optimize.TableStatistics{
	"customer": {Rows: 1000, Columns: map[uint32]*optimize.ColumnStatistics{3: {Distinct: 20}}},
	"sale":     {Rows: 100_000, Columns: map[uint32]*optimize.ColumnStatistics{2: {Distinct: 1000}, 3: {Distinct: 365}}},
	"setting":  {Rows: 10, Columns: map[uint32]*optimize.ColumnStatistics{2: {Distinct: 2}}},
}
