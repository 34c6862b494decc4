package infoschema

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

// A Lister is a Listing being filled for a session.
type Lister struct {
	Listing
	Stmt   *session.Statement
	System *Schema
	// onlyDatabase and onlyTable, unless empty, are the only ones whose rows are wanted,
	// and onlyParent, in onlyParentDatabase, the only table whose referring keys are.
	onlyDatabase, OnlyTable, onlyParentDatabase, onlyParent string
	// unread names the columns that the query does not look at.
	unread map[string]bool
}

// reads reports whether any of some costly columns must be computed.
func (l *Lister) reads(columns ...string) bool {
	return slices.ContainsFunc(columns, func(name string) bool { return !l.unread[name] })
}

// narrow notes a condition column = v, which spares a look at thousands of tables.
func (l *Lister) narrow(column string, v value.Value) {
	if v.Kind() != value.KindText {
		return
	}
	name := strings.TrimRight(v.Str(), " ")
	if l.System.foldsNames() {
		name = strings.ToLower(name)
	}
	switch column {
	case "TABLE_SCHEMA", "CONSTRAINT_SCHEMA", "SCHEMA_NAME", "ROUTINE_SCHEMA", "TRIGGER_SCHEMA",
		"EVENT_OBJECT_SCHEMA", "EVENT_SCHEMA", "OBJECT_SCHEMA":
		l.onlyDatabase = name
	case "TABLE_NAME", "EVENT_OBJECT_TABLE", "OBJECT_NAME":
		l.OnlyTable = name
	case "REFERENCED_TABLE_SCHEMA", "UNIQUE_CONSTRAINT_SCHEMA":
		l.onlyParentDatabase = name
	case "REFERENCED_TABLE_NAME":
		l.onlyParent = name
	}
}

// Add appends a row. A cell is nil, a value.Value, or a Go string, number or time.
func (l *Lister) Add(cells ...any) {
	row := make([]value.Value, len(l.Table.Columns))
	for i, cell := range cells {
		row[i] = l.cell(cell, l.Table.Columns[i].Type)
	}
	l.Rows = append(l.Rows, row)
}

func (l *Lister) cell(cell any, t *value.Type) value.Value {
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
			member, _ := l.Stmt.Eval.Store(value.Text(c), columnTypes["exact"], t, "", 0) // only members are listed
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
		return value.Timestamp(c.In(l.Stmt.Vars.Zone), t.Scale)
	}
	panic(fmt.Sprintf("a %T cannot be listed", cell))
}

// Databases lists, by name, those that the session may see.
func (l *Lister) Databases() []*catalog.Database {
	all := slices.DeleteFunc(slices.Clone(systemDatabases), l.System.isDisplaced)
	all = slices.Concat(all, l.Stmt.Tables.Schema().Databases())
	rights := l.Stmt.Access.Rights()
	all = slices.DeleteFunc(all, func(db *catalog.Database) bool {
		return l.onlyDatabase != "" && db.Name != l.onlyDatabase ||
			!rights.SeesDatabase(db.Name) && !rights.Has(account.ShowDatabases)
	})
	slices.SortFunc(all, func(a, b *catalog.Database) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// TablesOf lists, by name, the tables and views of a database that the session may see.
func (l *Lister) TablesOf(database string) []*catalog.Table {
	var all []*catalog.Table
	if l.System.foldsNames() {
		l.OnlyTable = strings.ToLower(l.OnlyTable)
	}
	switch system, schema := l.System, l.Stmt.Tables.Schema(); {
	case system.Database(database) != nil:
		all = system.Tables(database)
	case l.OnlyTable == "" && l.onlyParentDatabase != "" && l.onlyParent != "":
		all = l.childrenIn(database)
	case l.OnlyTable == "":
		all = schema.Tables(database)
	case schema.Table(database, l.OnlyTable) != nil:
		all = append(all, schema.Table(database, l.OnlyTable))
	}
	rights := l.Stmt.Access.Rights()
	return slices.DeleteFunc(all, func(t *catalog.Table) bool {
		return l.OnlyTable != "" && !l.System.isNamed(t, l.OnlyTable) || !rights.SeesTable(database, t.Name) ||
			l.onlyParent != "" &&
				!slices.ContainsFunc(t.ForeignKeys, func(key *catalog.ForeignKey) bool {
					return key.ParentTable == l.onlyParent
				})
	})
}

// childrenIn lists, by name, the tables of a database that refer to onlyParent.
func (l *Lister) childrenIn(database string) (children []*catalog.Table) {
	for _, reference := range l.Stmt.Tables.Schema().References(l.onlyParentDatabase, l.onlyParent) {
		if reference.Child.Database == database {
			children = append(children, reference.Child)
		}
	}
	slices.SortFunc(children, func(a, b *catalog.Table) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(children)
}

// eachTable makes the fill function that calls add for every table and view.
func eachTable(add func(*Lister, *catalog.Table) error) func(*Lister) error {
	return func(l *Lister) error {
		for _, db := range l.Databases() {
			for _, t := range l.TablesOf(db.Name) {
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

// Choose returns one of two strings.
func Choose(cond bool, ifTrue, ifFalse string) string {
	if cond {
		return ifTrue
	}
	return ifFalse
}

// YesNo spells a flag as the system tables do.
func YesNo(cond bool) string { return Choose(cond, "YES", "NO") }
