package parse

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// A queryScope is what the rules for a query must know of the statement around it.
type queryScope struct {
	// into, unless nil, is the statement that an INTO clause would make of the query. Subqueries have none.
	into *SelectInto
	// view is set within a view, and printed wherever the tree will be turned back into text.
	view, printed bool
}

// noBlock is the place among the transcript's fields of a query block that has no tables to lock.
const noBlock = -1

// selectStatement reads a query that is a statement, and so may have an INTO clause.
func (r *reader) selectStatement(from mark) ast.StmtNode {
	var into SelectInto
	r.scope.into = &into
	r.queryAfterWith()
	r.scope.into = nil
	into.Query = r.take("", from)
	if into.hasTarget() {
		return &into
	}
	return into.Query
}

// queryTree reads a query inside a definition.
func (r *reader) queryTree() ast.StmtNode { return r.statementTree(func() { r.query() }) }

func (r *reader) subquery() {
	outer := r.scope.into
	r.scope.into = nil
	r.expect("(")
	r.query()
	r.expect(")")
	r.scope.into = outer
}

// query reads a whole query. Like the rules below it, it returns the place among the transcript's fields of its last
// block, to which a locking clause after it belongs.
func (r *reader) query() (block int) {
	r.with()
	return r.queryAfterWith()
}

func (r *reader) with() {
	if !r.accept("WITH") {
		return
	}
	r.accept("RECURSIVE")
	r.list(func() {
		r.name()
		r.names()
		r.expect("AS")
		r.subquery()
	})
}

func (r *reader) queryAfterWith() (block int) {
	block = r.queryOperand()
	for r.acceptAny("UNION", "EXCEPT", "INTERSECT") {
		if r.scope.into != nil && r.scope.into.hasTarget() {
			r.failLater(errMisplacedInto.New())
		}
		r.acceptAny("ALL", "DISTINCT", "DISTINCTROW")
		block = r.queryOperand()
	}
	if r.stored {
		r.lockingClauses(block)
	}
	r.orderBy()
	r.limit()
	intoFirst := r.acceptInto()
	r.lockingClauses(block)
	if !intoFirst {
		r.acceptInto()
	}
	return block
}

func (r *reader) lockingClauses(block int) {
	for r.follows("FOR", "UPDATE") || r.follows("FOR", "SHARE") || r.follows("LOCK", "IN") {
		r.addLock(block, r.lockingClause())
	}
}

func (r *reader) queryOperand() (block int) {
	switch {
	case r.accept("("):
		block = r.query()
		r.expect(")")
	case r.skip("TABLE"):
		r.write("SELECT")
		block = r.addField()
		r.write("* FROM")
		r.table()
	case r.accept("VALUES"):
		block = noBlock
		r.list(func() {
			r.expect("ROW")
			r.row()
		})
	default:
		block = r.queryBlock()
	}
	return block
}

func (r *reader) row() { r.parenthesizedList(r.expressionOrDefault, true) }

func (r *reader) queryBlock() (block int) {
	r.expect("SELECT")
	r.hint()
	for r.acceptAny("ALL", "DISTINCT", "DISTINCTROW", "HIGH_PRIORITY", "STRAIGHT_JOIN", "SQL_SMALL_RESULT",
		"SQL_BIG_RESULT", "SQL_BUFFER_RESULT", "SQL_CALC_FOUND_ROWS", "SQL_NO_CACHE") {
	}
	block = len(r.fields)
	if r.is("*") {
		r.addField()
		r.advance()
	} else {
		r.selectField()
	}
	for r.accept(",") {
		r.selectField()
	}
	r.acceptInto()
	if !r.skip("FROM", "DUAL") && r.accept("FROM") {
		r.tableReferences()
	} else if r.is("WHERE", "GROUP", "HAVING", "WINDOW") { // TiDB's grammar has all four only after a table
		r.fields[block].block.tableless = true
		r.write("FROM")
		r.placeTable(nil)
	}
	r.where()
	r.groupBy()
	if r.accept("HAVING") {
		r.expression()
	}
	if r.accept("WINDOW") {
		r.list(r.namedWindow)
	}
	if r.is("QUALIFY") {
		r.unsupported("QUALIFY")
	}
	return block
}

// addField notes that a field starts here, and returns its place.
func (r *reader) addField() int {
	r.fields = append(r.fields, selectField{offset: len(r.copy), from: r.at})
	return len(r.fields) - 1
}

func (r *reader) selectField() {
	field := r.addField()
	if r.startsWildcard() {
		r.table()
		r.expect(".", "*")
		return
	}
	r.expression()
	r.fields[field].to = r.at
	r.fields[field].aliased = r.acceptFieldAlias()
}

// startsWildcard reports whether "t.*" or "db.t.*" comes next.
func (r *reader) startsWildcard() bool {
	return r.word(r.at+1) == "." && (r.word(r.at+2) == "*" || r.word(r.at+3) == "." && r.word(r.at+4) == "*")
}

func (r *reader) acceptFieldAlias() bool {
	if !r.skip("AS") && !r.isName() && !r.isKind(tokenString) {
		return false
	}
	r.write("AS")
	r.nameOrString()
	return true
}

func (r *reader) where() {
	if r.accept("WHERE") {
		r.expression()
	}
}

func (r *reader) groupBy() {
	switch {
	case !r.accept("GROUP", "BY"):
	case r.follows("CUBE", "("):
		r.unsupported("CUBE")
	case r.skip("ROLLUP", "("):
		r.expressions()
		r.require(r.skip(")"))
		r.write("WITH ROLLUP")
	default:
		r.expressions()
		r.accept("WITH", "ROLLUP")
	}
}

func (r *reader) orderBy() {
	if r.accept("ORDER", "BY") {
		r.list(r.sortKey)
	}
}

func (r *reader) sortKey() {
	r.expression()
	r.acceptAny("ASC", "DESC")
}

func (r *reader) limit() {
	if !r.accept("LIMIT") {
		return
	}
	r.rowCount()
	if r.acceptAny(",", "OFFSET") {
		r.rowCount()
	}
}

func (r *reader) rowCount() {
	switch {
	case r.isKind(tokenParam):
		r.param()
	case r.isName():
		r.countVariable()
	default:
		r.number(64)
	}
}

// lockingClause reads a locking clause, of which TiDB's parser sees nothing.
func (r *reader) lockingClause() *ast.SelectLockInfo {
	defer r.discard(r.mark())
	clause := &ast.SelectLockInfo{LockType: ast.SelectLockForShare}
	if r.accept("LOCK", "IN", "SHARE", "MODE") {
		return clause
	}
	r.expect("FOR")
	noWait, skipLocked := ast.SelectLockForShareNoWait, ast.SelectLockForShareSkipLocked
	if r.expectAny("UPDATE", "SHARE") == "UPDATE" {
		clause.LockType = ast.SelectLockForUpdate
		noWait, skipLocked = ast.SelectLockForUpdateNoWait, ast.SelectLockForUpdateSkipLocked
	}
	if r.accept("OF") {
		r.list(func() {
			clause.Tables = append(clause.Tables, r.tableName())
			r.accept(".", "*")
		})
	}
	if r.accept("NOWAIT") {
		clause.LockType = noWait
	} else if r.accept("SKIP", "LOCKED") {
		clause.LockType = skipLocked
	}
	return clause
}

// addLock gives a block a locking clause. Clauses that differ only in the tables that they list become one.
func (r *reader) addLock(block int, clause *ast.SelectLockInfo) {
	if block == noBlock {
		return
	}
	locks := &r.fields[block].block.locks
	alike := slices.IndexFunc(*locks, func(other *ast.SelectLockInfo) bool {
		return other.LockType == clause.LockType && other.Tables != nil
	})
	switch {
	case clause.Tables != nil && alike >= 0:
		(*locks)[alike].Tables = append((*locks)[alike].Tables, clause.Tables...)
	case len(*locks) > 0 && r.scope.printed:
		r.unsupported("locking clauses of different kinds in a view or a BATCH")
	case len(*locks) == maxLockingClauses:
		r.fail(errTooLarge.New(maxLockingClauses, "locking clauses in one query block"))
	default:
		*locks = append(*locks, clause)
	}
}

// keepLocks records a block's locking clauses for [Statement.LockingClauses].
func (r *reader) keepLocks(locks []*ast.SelectLockInfo) {
	if len(locks) == 1 {
		return
	}
	if r.locks == nil {
		r.locks = map[*ast.SelectLockInfo][]*ast.SelectLockInfo{}
	}
	r.locks[locks[0]] = locks
}
