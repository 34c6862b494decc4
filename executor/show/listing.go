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

const collationSystemBin value.Collation = 83 // utf8mb3_bin

// columnTypes are the types that a list of columns can name. Without one, a column is a string that ignores case.
var columnTypes = map[string]*value.Type{
	"":          value.VarcharType(2048, value.CollationSystem),
	"exact":     value.VarcharType(2048, collationSystemBin),
	"text":      {Code: value.TypeLongText, Length: 1<<32 - 1, Collation: value.CollationUTF8Bin, Coercibility: value.CoercibilityColumn},
	"int":       value.BigIntType(false),
	"uint":      value.BigIntType(true),
	"double":    value.DoubleType(),
	"datetime":  {Code: value.TypeDateTime, Length: 19},
	"timestamp": {Code: value.TypeTimestamp, Length: 19},
	"instant":   {Code: value.TypeTimestamp, Length: 26, Scale: 6},
	"json":      {Code: value.TypeJSON},
}

// defineTable reads a list of columns such as "NAME:exact, ROWS:uint, COMMENT".
func defineTable(database, name, columns string) *catalog.Table {
	t := &catalog.Table{Database: database, Name: name, Collation: value.CollationSystem, System: true}
	for column := range strings.SplitSeq(columns, ",") {
		columnName, typeName, _ := strings.Cut(strings.TrimSpace(column), ":")
		t.Columns = append(t.Columns, &catalog.Column{ID: uint32(len(t.Columns) + 1), Name: columnName, Type: columnTypes[typeName]})
	}
	return t
}

// A listing is a Listing being filled for a session.
type listing struct {
	Listing
	session *session.Session
	// onlyDatabase and onlyTable, unless empty, are the only ones whose rows are wanted.
	onlyDatabase, onlyTable string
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
		return value.Timestamp(c.In(l.session.Vars.Zone), t.Scale)
	}
	panic(fmt.Sprintf("a %T cannot be listed", cell))
}

// databases lists, by name, those that the session may see.
func (l *listing) databases() []*catalog.Database {
	all := slices.Concat(systemDatabases, l.session.Schema().Databases())
	rights := l.session.Rights()
	all = slices.DeleteFunc(all, func(db *catalog.Database) bool {
		return l.onlyDatabase != "" && !strings.EqualFold(db.Name, l.onlyDatabase) ||
			!rights.SeesDatabase(db.Name) && !rights.Has(account.ShowDatabases)
	})
	slices.SortFunc(all, func(a, b *catalog.Database) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// tablesOf lists, by name, the tables and views of a database that the session may see.
func (l *listing) tablesOf(database string) []*catalog.Table {
	var all []*catalog.Table
	if system := l.session.Server.System; system.Database(database) != nil {
		all = system.Tables(database)
	} else {
		all = l.session.Schema().Tables(database)
	}
	var wanted []*catalog.Table
	for _, t := range all {
		if (l.onlyTable == "" || strings.EqualFold(t.Name, l.onlyTable)) && l.session.Rights().SeesTable(database, t.Name) {
			wanted = append(wanted, t)
		}
	}
	return wanted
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
