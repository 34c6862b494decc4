package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// dataStatement reads a query, INSERT, REPLACE, UPDATE or DELETE.
func (r *reader) dataStatement() ast.StmtNode {
	if r.is("INSERT", "REPLACE") {
		return r.insert()
	}
	from := r.mark()
	r.with()
	switch r.next() {
	case "UPDATE":
		r.update()
	case "DELETE":
		r.delete()
	default:
		return r.selectStatement(from)
	}
	return r.take("", from)
}

func (r *reader) insert() ast.StmtNode {
	from := r.mark()
	verb := r.expectAny("INSERT", "REPLACE")
	r.hint()
	if r.accept("DELAYED") {
		r.warn(errDelayed.New(verb))
	} else if !r.accept("LOW_PRIORITY") && verb == "INSERT" {
		r.accept("HIGH_PRIORITY")
	}
	if verb == "INSERT" {
		r.accept("IGNORE")
	}
	r.skip("INTO")
	r.write("INTO")
	r.table()
	r.partitions()
	listed := r.insertedRows()
	var alias *rowAlias
	if verb == "INSERT" && listed && r.is("AS") {
		alias = r.rowAlias()
	}
	if verb == "INSERT" && r.accept("ON", "DUPLICATE", "KEY", "UPDATE") {
		r.assignments()
	}
	node := r.take("", from).(*ast.InsertStmt)
	if r.literalRows != nil && (node.Select != nil || node.Setlist || len(node.Lists) != 1) {
		r.fail(r.syntaxError(from.token)) // the scan took calls of a function named VALUE for rows
	}
	if alias != nil {
		r.failLater(alias.resolve(node))
	}
	return node
}

// insertedRows reads the columns and rows of an INSERT, and reports whether the rows are listed rather than queried.
func (r *reader) insertedRows() (listed bool) {
	if r.accept("SET") {
		r.assignments()
		return true
	}
	if r.is("(") && !r.opensQuery(r.at) {
		r.parenthesizedList(r.column, true)
	}
	if r.follows("VALUES", "ROW") || !r.acceptAny("VALUES", "VALUE") {
		r.query()
		return false
	}
	r.list(r.row)
	return true
}

func (r *reader) rowAlias() *rowAlias {
	defer r.discard(r.mark())
	r.expect("AS")
	return &rowAlias{name: r.folded(r.name()), columns: r.names()}
}

func (r *reader) assignments() {
	r.list(func() {
		r.column()
		r.equals()
		r.expressionOrDefault()
	})
}

func (r *reader) equals() {
	r.require(r.skip("=") || r.skip(":="))
	r.write("=")
}

func (r *reader) update() {
	r.expect("UPDATE")
	r.hint()
	r.accept("LOW_PRIORITY")
	r.accept("IGNORE")
	tables := r.tableReferences()
	r.expect("SET")
	r.assignments()
	r.where()
	if tables == 1 || !r.is("ORDER", "LIMIT") {
		r.orderAndCount()
		return
	}
	clause := "LIMIT"
	if r.is("ORDER") {
		clause = "ORDER BY"
	}
	r.failLater(sqlerr.WrongUsage.New("UPDATE", clause))
	defer r.discard(r.mark())
	r.orderAndCount()
}

// orderAndCount reads the ORDER BY and LIMIT of UPDATE and DELETE.
func (r *reader) orderAndCount() {
	r.orderBy()
	if r.accept("LIMIT") {
		r.rowCount()
	}
}

func (r *reader) delete() {
	r.expect("DELETE")
	r.hint()
	ignore := false
	for ; r.is("LOW_PRIORITY", "QUICK", "IGNORE"); r.at++ { // the first two mean nothing to a transactional table
		ignore = ignore || r.is("IGNORE")
	}
	if ignore {
		r.write("IGNORE")
	}
	beforeTables := "FROM"
	if r.accept("FROM") {
		beforeTables = "USING"
	}
	r.table()
	if beforeTables == "USING" && !r.is(".", ",", "USING") {
		r.deleteFromOneTable()
		return
	}
	r.accept(".", "*")
	for r.accept(",") {
		r.table()
		r.accept(".", "*")
	}
	r.expect(beforeTables)
	r.tableReferences()
	r.where()
}

func (r *reader) deleteFromOneTable() {
	from := r.mark()
	alias, aliased := r.tableAlias()
	if aliased && r.is("PARTITION") {
		// TiDB's parser wants the alias last.
		r.discard(from)
		r.partitions()
		r.write(QuoteName(alias))
	} else {
		r.partitions()
	}
	r.where()
	r.orderAndCount()
}

// batch reads BATCH [ON column] LIMIT n [DRY RUN [QUERY]] statement.
func (r *reader) batch() ast.StmtNode {
	node := &ast.NonTransactionalDMLStmt{}
	if r.accept("ON") {
		node.ShardColumn = r.columnName()
	}
	r.expect("LIMIT")
	node.Limit = r.number(64)
	if r.accept("DRY", "RUN", "QUERY") {
		node.DryRun = ast.DryRunQuery
	} else if r.accept("DRY", "RUN") {
		node.DryRun = ast.DryRunSplitDml
	}
	r.require(r.is("INSERT", "REPLACE", "UPDATE", "DELETE"))
	r.scope = queryScope{printed: true}
	node.DMLStmt = r.dataStatement().(ast.ShardableDMLStmt)
	r.scope = queryScope{}
	return node
}
