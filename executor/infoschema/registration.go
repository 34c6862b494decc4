package infoschema

import (
	"strings"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// AddTable adds a table whose columns are as DefineTable reads them. It must precede the schema's first use.
func (system *Schema) AddTable(database, name, columns string, fill func(*Lister) error) {
	system.added = append(system.added, func() builtTable {
		return builtTable{system.Define(database, name, columns), fill}
	})
}

// AddView adds a view of SysSchema, which runs with its user's privileges. It must precede the schema's first use.
func (system *Schema) AddView(name string, define func() (columns, query string)) {
	system.added = append(system.added, func() builtTable {
		columns, query := define()
		t, definer := DefineTable(SysSchema, name, columns), account.Administrator()
		t.View = &catalog.View{
			Query: query, Definition: query, DefaultDatabase: PerformanceSchema, Algorithm: "UNDEFINED",
			DefinerUser: definer.User, DefinerHost: definer.Host, InvokerSecurity: true, NamesColumns: true,
			Collation: value.CollationDefault,
		}
		return builtTable{definition: t}
	})
}

// isDisplaced reports whether a user's database has the name. Only sys can be: stores exist that are older than it.
func (system *Schema) isDisplaced(db *catalog.Database) bool {
	return db.Name == SysSchema && system.Sources.Catalog.Schema().Database(SysSchema) != nil
}

// EachTable calls add for every table and view that the session may see.
func (l *Lister) EachTable(add func(*Lister, *catalog.Table) error) error { return eachTable(add)(l) }

// When returns cell if cond holds, and otherwise NULL.
func When(cond bool, cell any) any { return when(cond, cell) }

func (system *Schema) foldsNames() bool { return system.Sources.Globals.Settings().LowerCaseNames }

func (system *Schema) isNamed(t *catalog.Table, name string) bool {
	return t.Name == name || system.foldsNames() && strings.EqualFold(t.Name, name)
}

// Define is DefineTable, but under lower_case_table_names the columns that hold names ignore letter case too.
func (system *Schema) Define(database, name, columns string) *catalog.Table {
	if system.foldsNames() {
		columns = strings.ReplaceAll(columns, ":exact", ":64")
	}
	return DefineTable(database, name, columns)
}
