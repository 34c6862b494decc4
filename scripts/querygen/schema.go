package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A kind is a family of types. It is also the letter that stands for an operand in a form.
type kind byte

const (
	kindInteger  kind = 'i'
	kindDecimal  kind = 'd'
	kindDouble   kind = 'f'
	kindText     kind = 's'
	kindBytes    kind = 'b'
	kindDateTime kind = 't'
	kindTime     kind = 'h'
	kindJSON     kind = 'j'
)

// kinds repeats the commoner ones.
var kinds = []kind("iiiiiddfssssbtthj")

// A columnType is a declaration with values that fit it. They are few, so that joins and groups find equal ones.
type columnType struct {
	sql    string
	kind   kind
	values []string
	// prefixed says that an index needs a length, and collated that the type takes a collation.
	prefixed, collated bool
}

func list(values string) []string { return strings.Split(values, "|") }

var (
	words     = list("''|'a'|'A'|'a '|'ab'|'aB'|'abc'|'b'|'B'|'ba'|'e'|'é'|'E'|'1'|'2'|'10'|'1.5'|'a%'|' a'")
	dates     = list("'2020-01-01'|'2020-02-29'|'2020-03-01'|'1999-12-31'|'2024-06-15'")
	dateTimes = list("'2020-01-01 00:00:00'|'2020-02-29 12:30:45'|'2020-03-01 00:00:00'|'1999-12-31 23:59:59'|" +
		"'2024-06-15 08:00:00'")
	times     = list("'00:00:00'|'12:30:45'|'08:00:00'|'-01:30:00'|'100:00:01'")
	documents = list(`'1'|'2'|'"a"'|'null'|'true'|'[]'|'[1, 2, 3]'|'[1, "a", null]'|'{}'|'{"a": 1}'|` +
		`'{"a": 2, "b": [1, 2]}'|'{"a": "b", "b": {"a": 3}}'`)
)

// The floating-point values are binary fractions, so that their sums do not depend on the order of rows.
var columnTypes = []columnType{
	{sql: "INT", kind: kindInteger, values: list("0|1|2|3|4|5|-1|10")},
	{sql: "INT", kind: kindInteger, values: list("0|1|2|3|-2|7|2147483647|-2147483648")},
	{sql: "TINYINT", kind: kindInteger, values: list("0|1|2|3|-1|127|-128")},
	{sql: "SMALLINT UNSIGNED", kind: kindInteger, values: list("0|1|2|3|10|65535")},
	{sql: "MEDIUMINT", kind: kindInteger, values: list("0|1|2|5|-3|8388607")},
	{sql: "BIGINT", kind: kindInteger, values: list("0|1|2|3|-1|100|4294967296|-9007199254740993")},
	{sql: "BIGINT UNSIGNED", kind: kindInteger, values: list("0|1|2|3|4|10|100|18446744073709551615")},
	{sql: "YEAR", kind: kindInteger, values: list("1999|2020|2024|2155")},
	{sql: "BIT(6)", kind: kindInteger, values: list("0|1|2|3|10|63")},
	{sql: "DECIMAL(6,2)", kind: kindDecimal, values: list("0|1|1.5|2|-1.25|0.1|10|9999.99")},
	{sql: "DECIMAL(30,10)", kind: kindDecimal, values: list("0|1|1.5|3|-0.0000000001|12345678901234567890.0123456789")},
	{sql: "DECIMAL(4,0)", kind: kindDecimal, values: list("0|1|2|3|-5|100")},
	{sql: "DOUBLE", kind: kindDouble, values: list("0|1|1.5|2|-1.25|0.125|10|1e6")},
	{sql: "FLOAT", kind: kindDouble, values: list("0|1|1.5|3|-0.5|100.25")},
	{sql: "VARCHAR(8)", kind: kindText, values: words, collated: true},
	{sql: "VARCHAR(20)", kind: kindText, values: words, collated: true},
	{sql: "CHAR(4)", kind: kindText, values: words, collated: true},
	{sql: "TEXT", kind: kindText, values: words, collated: true, prefixed: true},
	{sql: "ENUM('b','a','ab','e')", kind: kindText, values: list("'a'|'b'|'ab'|'e'"), collated: true},
	{sql: "SET('b','a','e')", kind: kindText, values: list("''|'a'|'b'|'a,b'|'a,e'"), collated: true},
	{sql: "VARBINARY(8)", kind: kindBytes, values: words},
	{sql: "BINARY(3)", kind: kindBytes, values: words},
	{sql: "BLOB", kind: kindBytes, values: words, prefixed: true},
	{sql: "DATE", kind: kindDateTime, values: dates},
	{sql: "DATETIME", kind: kindDateTime, values: dateTimes},
	{sql: "DATETIME(3)", kind: kindDateTime,
		values: append(list("'2020-02-29 12:30:45.5'|'1999-12-31 23:59:59.999'"), dateTimes...)},
	{sql: "TIMESTAMP", kind: kindDateTime, values: dateTimes},
	{sql: "TIME", kind: kindTime, values: times},
	{sql: "TIME(2)", kind: kindTime, values: append(list("'12:30:45.25'"), times...)},
	{sql: "JSON", kind: kindJSON, values: documents},
}

var collations = list("utf8mb4_0900_ai_ci|utf8mb4_0900_ai_ci|utf8mb4_general_ci|utf8mb4_unicode_ci|utf8mb4_bin|" +
	"utf8mb4_0900_as_cs|utf8mb4_0900_bin|utf8mb3_general_ci|latin1_swedish_ci|latin1_bin")

// A table's first column is id, which is unique whether or not a key says so.
type table struct {
	name    string
	columns []column
	keys    []string
	rows    [][]string
}

type column struct {
	columnType
	name, options string
	notNull       bool
}

// chance makes the random choices of one seed.
type chance struct{ *rand.Rand }

func (c chance) percent(p int) bool { return c.IntN(100) < p }

func (c chance) between(low, high int) int { return low + c.IntN(high-low+1) }

func pick[T any](c chance, items []T) T { return items[c.IntN(len(items))] }

// oneOf picks from alternatives that bars separate.
func (c chance) oneOf(alternatives string) string { return pick(c, list(alternatives)) }

func newSchema(c chance) []*table {
	usual := pick(c, collations)
	tables := make([]*table, 4)
	for i := range tables {
		t := &table{name: fmt.Sprint("t", i), columns: []column{{columnType: columnTypes[0], name: "id", notNull: true}}}
		for j := range c.between(4, 8) {
			t.columns = append(t.columns, newColumn(c, j, usual))
		}
		t.addKeys(c)
		for _, id := range c.Perm(pick(c, []int{0, 1, 3, 6, 8, 8, 9, 10, 10, 11, 12, 12, 13, 14, 14, 16})) {
			t.rows = append(t.rows, t.newRow(c, id))
		}
		tables[i] = t
	}
	return tables
}

// newColumn names a column after its kind, so that those which USING pairs can be compared.
func newColumn(c chance, position int, collation string) column {
	col := column{columnType: pick(c, columnTypes), notNull: c.percent(25)}
	if position == 0 {
		col.columnType = columnTypes[0]
	}
	col.name = fmt.Sprintf("%c%d", col.kind, position)
	if name, _, _ := strings.Cut(col.sql, "("); name == "BIT" || name == "YEAR" {
		// MySQL has faults with these, which are recognized by the column's name.
		col.name = fmt.Sprint(strings.ToLower(name), position)
	}
	if col.collated {
		if c.percent(10) {
			collation = pick(c, collations)
		}
		col.options = " COLLATE " + collation
	}
	if col.notNull {
		col.options += " NOT NULL"
	}
	return col
}

func (t *table) addKeys(c chance) {
	switch first := t.columns[c.between(1, 2)]; {
	case first.notNull && first.kind != kindJSON && c.percent(60):
		t.keys = append(t.keys, "PRIMARY KEY ("+first.keyPart(c)+", id)")
	case c.percent(80):
		t.keys = append(t.keys, c.oneOf("PRIMARY KEY (id)|PRIMARY KEY (id)|PRIMARY KEY (id DESC)|UNIQUE (id)"))
	}
	for range c.between(1, 4) {
		var parts []string
		for _, i := range c.Perm(len(t.columns) - 1)[:c.between(1, 3)] {
			if col := t.columns[i+1]; col.kind != kindJSON {
				parts = append(parts, col.keyPart(c))
			}
		}
		if parts == nil || c.percent(15) {
			t.keys = append(t.keys, "UNIQUE ("+strings.Join(append(parts, "id"), ", ")+")")
		} else {
			t.keys = append(t.keys, "KEY ("+strings.Join(parts, ", ")+")")
		}
	}
}

func (col column) keyPart(c chance) string {
	part := col.name
	if col.prefixed || strings.HasPrefix(col.sql, "VAR") && c.percent(25) {
		part += c.oneOf("(1)|(2)|(5)")
	}
	return part + c.oneOf("||| DESC")
}

func (t *table) newRow(c chance, id int) []string {
	row := []string{fmt.Sprint(id)}
	for _, col := range t.columns[1:] {
		if !col.notNull && c.percent(20) {
			row = append(row, "NULL")
		} else {
			row = append(row, pick(c, col.values))
		}
	}
	return row
}

func (t *table) create(withKeys bool) string {
	parts := []string{"id INT NOT NULL"}
	for _, col := range t.columns[1:] {
		parts = append(parts, col.name+" "+col.sql+col.options)
	}
	if withKeys {
		parts = append(parts, t.keys...)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(parts, ", "))
}

func (t *table) insert(rows [][]string) (statements []string) {
	if len(rows) == 0 {
		return nil
	}
	tuples := make([]string, len(rows))
	for i, row := range rows {
		tuples[i] = "(" + strings.Join(row, ", ") + ")"
	}
	return []string{"INSERT INTO " + t.name + " VALUES " + strings.Join(tuples, ", ")}
}

// committedSetup creates the tables and fills them.
func committedSetup(tables []*table, withKeys bool) (statements []string) {
	for _, t := range tables {
		statements = append(append(statements, t.create(withKeys)), t.insert(t.rows)...)
	}
	return statements
}

// bufferedSetup commits other rows, and reaches the right ones in a transaction that it leaves open.
func bufferedSetup(c chance, tables []*table) []string {
	var committed, buffered []string
	for _, t := range tables {
		const firstDeleted = 100
		before := [][]string{t.newRow(c, firstDeleted), t.newRow(c, firstDeleted+1)}
		for i, row := range t.rows {
			switch c.IntN(3) {
			case 0:
				before = append(before, row)
			case 1:
				buffered = append(buffered, t.insert(t.rows[i:i+1])...)
			default:
				before = append(before, slices.Concat(row[:1], t.newRow(c, 0)[1:]))
				buffered = append(buffered, t.update(row))
			}
		}
		committed = append(append(committed, t.create(true)), t.insert(before)...)
		buffered = append(buffered, fmt.Sprintf("DELETE FROM %s WHERE id >= %d", t.name, firstDeleted))
	}
	return slices.Concat(committed, []string{c.oneOf("BEGIN|BEGIN OPTIMISTIC")}, buffered)
}

func (t *table) update(row []string) string {
	var assignments []string
	for i, col := range t.columns[1:] {
		assignments = append(assignments, col.name+" = "+row[i+1])
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE id = %s", t.name, strings.Join(assignments, ", "), row[0])
}
