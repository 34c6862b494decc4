package show

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// A Listing is a computed table.
type Listing struct {
	Table *catalog.Table
	Rows  [][]value.Value
	// LikeColumn is the position of the column that SHOW ... LIKE matches.
	LikeColumn int
}

// ResultColumns describes the listing as a result set.
func (l *Listing) ResultColumns() []value.ResultColumn {
	columns := make([]value.ResultColumn, len(l.Table.Columns))
	for i, c := range l.Table.Columns {
		columns[i] = value.ResultColumn{Name: c.Name, Type: c.Type}
	}
	return columns
}

// A listing is a Listing being filled for a session.
type listing struct {
	Listing
	stmt   *session.Statement
	system *SystemSchema
	// onlyDatabase and onlyTable, unless empty, are the only ones whose rows are wanted,
	// and onlyParent, in onlyParentDatabase, the only table whose referring keys are.
	onlyDatabase, onlyTable, onlyParentDatabase, onlyParent string
	// unread names the columns that the query does not look at.
	unread map[string]bool
}

// reads reports whether any of some costly columns must be computed.
func (l *listing) reads(columns ...string) bool {
	return slices.ContainsFunc(columns, func(name string) bool { return !l.unread[name] })
}

// narrow notes a condition column = v, which spares a look at thousands of tables.
func (l *listing) narrow(column string, v value.Value) {
	if v.Kind() != value.KindText {
		return
	}
	switch name := strings.TrimRight(v.Str(), " "); column {
	case "TABLE_SCHEMA", "CONSTRAINT_SCHEMA", "SCHEMA_NAME":
		l.onlyDatabase = name
	case "TABLE_NAME":
		l.onlyTable = name
	case "REFERENCED_TABLE_SCHEMA", "UNIQUE_CONSTRAINT_SCHEMA":
		l.onlyParentDatabase = name
	case "REFERENCED_TABLE_NAME":
		l.onlyParent = name
	}
}

// add appends a row. A cell is nil, a value.Value, or a Go string, number or time.
func (l *listing) add(cells ...any) {
	row := make([]value.Value, len(l.Table.Columns))
	for i, cell := range cells {
		row[i] = l.cell(cell, l.Table.Columns[i].Type)
	}
	l.Rows = append(l.Rows, row)
}

func (l *listing) cell(cell any, t *value.Type) value.Value {
	integer := func(n int64) value.Value {
		if t.Unsigned {
			return value.Uint(uint64(n))
		}
		return value.Int(n)
	}
	switch c := cell.(type) {
	case nil:
		return value.Null
	case value.Value:
		return c
	case string:
		if t.Code == value.TypeEnum {
			member, _ := l.stmt.Eval.Store(value.Text(c), columnTypes["exact"], t, "", 0) // only members are listed
			return member
		}
		return value.Text(c)
	case int:
		return integer(int64(c))
	case int64:
		return integer(c)
	case uint64:
		return integer(int64(c))
	case float64:
		return value.Double(c)
	case time.Time:
		if t.Scale == 0 {
			c = c.Truncate(time.Second)
		}
		return value.Timestamp(c.In(l.stmt.Vars.Zone), t.Scale)
	}
	panic(fmt.Sprintf("a %T cannot be listed", cell))
}

// databases lists, by name, those that the session may see.
func (l *listing) databases() []*catalog.Database {
	all := slices.Concat(systemDatabases, l.stmt.Tables.Schema().Databases())
	rights := l.stmt.Access.Rights()
	all = slices.DeleteFunc(all, func(db *catalog.Database) bool {
		return l.onlyDatabase != "" && db.Name != l.onlyDatabase ||
			!rights.SeesDatabase(db.Name) && !rights.Has(account.ShowDatabases)
	})
	slices.SortFunc(all, func(a, b *catalog.Database) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// tablesOf lists, by name, the tables and views of a database that the session may see.
func (l *listing) tablesOf(database string) []*catalog.Table {
	var all []*catalog.Table
	switch system, schema := l.system, l.stmt.Tables.Schema(); {
	case system.Database(database) != nil:
		all = system.Tables(database)
	case l.onlyTable == "" && l.onlyParentDatabase != "" && l.onlyParent != "":
		all = l.childrenIn(database)
	case l.onlyTable == "":
		all = schema.Tables(database)
	case schema.Table(database, l.onlyTable) != nil:
		all = append(all, schema.Table(database, l.onlyTable))
	}
	rights := l.stmt.Access.Rights()
	return slices.DeleteFunc(all, func(t *catalog.Table) bool {
		return l.onlyTable != "" && t.Name != l.onlyTable || !rights.SeesTable(database, t.Name) ||
			l.onlyParent != "" && !slices.ContainsFunc(t.ForeignKeys, func(key *catalog.ForeignKey) bool { return key.ParentTable == l.onlyParent })
	})
}

// childrenIn lists, by name, the tables of a database that refer to onlyParent.
func (l *listing) childrenIn(database string) (children []*catalog.Table) {
	for _, reference := range l.stmt.Tables.Schema().References(l.onlyParentDatabase, l.onlyParent) {
		if reference.Child.Database == database {
			children = append(children, reference.Child)
		}
	}
	slices.SortFunc(children, func(a, b *catalog.Table) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(children)
}

// eachTable makes the fill function that calls add for every table and view.
func eachTable(add func(*listing, *catalog.Table) error) func(*listing) error {
	return func(l *listing) error {
		for _, db := range l.databases() {
			for _, t := range l.tablesOf(db.Name) {
				if err := add(l, t); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// when returns cell if cond holds, and otherwise NULL.
func when(cond bool, cell any) any {
	if cond {
		return cell
	}
	return nil
}

func choose(cond bool, ifTrue, ifFalse string) string {
	if cond {
		return ifTrue
	}
	return ifFalse
}

func yesNo(cond bool) string { return choose(cond, "YES", "NO") }
