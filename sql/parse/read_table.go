package parse

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// tableReferences reads what follows FROM. Like the rules below it, it returns the number of tables.
func (r *reader) tableReferences() (tables int) {
	r.list(func() { tables += r.tableReference() })
	return tables
}

// A joinKind says what a join does with ON and USING.
type joinKind uint8

const (
	noJoin joinKind = iota
	innerJoin
	outerJoin
	naturalJoin
)

// tableReference reads tables joined by JOIN. Each ON or USING belongs to the nearest join that has none yet.
func (r *reader) tableReference() (tables int) {
	if r.skip("{", "OJ") { // ODBC's escape
		r.descend()
		tables = r.tableReference()
		r.depth--
		r.require(r.skip("}"))
		return tables
	}
	tables = r.tableFactor()
	var open []openJoin
	for {
		if last := len(open) - 1; last >= 0 && r.is("ON", "USING") {
			if tables > open[last].tables { // TiDB's grammar does not nest every kind of join to the right
				r.placeJoin(open[last].right)
			}
			r.joinCondition()
			open = open[:last]
			continue
		}
		kind := r.joinOperator()
		if kind == noJoin {
			r.require(!slices.ContainsFunc(open, func(join openJoin) bool { return join.kind == outerJoin }))
			return tables
		}
		right := r.mark()
		tables += r.joinedFactor()
		if kind != naturalJoin {
			open = append(open, openJoin{kind, right, tables})
		}
	}
}

// An openJoin has no condition yet.
type openJoin struct {
	kind joinKind
	// right is where its right side starts, and tables the count after that side's first factor.
	right  mark
	tables int
}

// placeJoin has the joined tables since a mark parsed apart.
func (r *reader) placeJoin(from mark) {
	r.placeTable(r.take("SELECT * FROM", from).(*ast.SelectStmt).From.TableRefs)
}

func (r *reader) joinCondition() {
	if r.expectAny("ON", "USING") == "ON" {
		r.expression()
	} else {
		r.parenthesizedList(func() { r.name() }, false)
	}
}

func (r *reader) joinOperator() joinKind {
	kind := innerJoin
	switch {
	case r.acceptAny("JOIN", "STRAIGHT_JOIN"):
		return kind
	case r.acceptAny("INNER", "CROSS"):
	case r.acceptAny("LEFT", "RIGHT"):
		kind = outerJoin
		r.accept("OUTER")
	case r.accept("NATURAL"):
		kind = naturalJoin
		if !r.skip("INNER") && r.acceptAny("LEFT", "RIGHT") {
			r.accept("OUTER")
		}
	default:
		return noJoin
	}
	r.expect("JOIN")
	return kind
}

// joinedFactor reads the right side of a join. In "a JOIN (b JOIN c USING (x)) JOIN d", TiDB's parser would move a
// into the parentheses, where USING would see it. So such a group is parsed apart.
func (r *reader) joinedFactor() (tables int) {
	from, grouped := r.mark(), r.is("(")
	tables = r.tableFactor()
	if grouped && tables > 1 && r.is("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN") {
		r.placeJoin(from)
	}
	return tables
}

func (r *reader) tableFactor() (tables int) {
	switch {
	case r.is("LATERAL"), r.opensQuery(r.at):
		r.derivedTable()
	case r.accept("("):
		tables = r.tableReferences()
		r.expect(")")
		return tables
	case r.is("JSON_TABLE"):
		r.jsonTable()
	default:
		r.namedTable()
	}
	return 1
}

// derivedTable reads a subquery in FROM. TiDB's grammar lacks its list of columns.
func (r *reader) derivedTable() {
	lateral := r.skip("LATERAL")
	from := r.mark()
	r.subquery()
	afterQuery := r.mark()
	alias, _ := r.tableAlias()
	columns := r.names()
	if !lateral && columns == nil {
		return
	}
	r.discard(afterQuery)
	table := &ast.TableSource{AsName: ast.NewCIStr(alias), Lateral: lateral, ColumnNames: columns}
	table.Source = Bare(r.takeExpression(from)).(*ast.SubqueryExpr).Query
	r.placeTable(table)
}

func (r *reader) tableAlias() (alias string, given bool) {
	if r.follows("AS", "OF") || !r.accept("AS") && !r.isName() {
		return "", false
	}
	return r.folded(r.name()), true
}

func (r *reader) namedTable() {
	r.table()
	r.partitions()
	r.tableAlias()
	if r.accept("AS", "OF", "TIMESTAMP") {
		r.expression()
	}
	for r.is("USE", "FORCE", "IGNORE") {
		r.indexHint()
	}
	if r.is("TABLESAMPLE") {
		r.unsupported("TABLESAMPLE")
	}
}

func (r *reader) partitions() {
	if r.accept("PARTITION") {
		r.parenthesizedList(func() { r.name() }, false)
	}
}

func (r *reader) indexHint() {
	verb := r.expectAny("USE", "FORCE", "IGNORE")
	r.expectAny("INDEX", "KEY")
	if r.accept("FOR") && r.expectAny("JOIN", "ORDER", "GROUP") != "JOIN" {
		r.expect("BY")
	}
	r.parenthesizedList(func() {
		if !r.accept("PRIMARY") {
			r.name()
		}
	}, verb == "USE" || r.stored)
}
