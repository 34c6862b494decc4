package parse

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// mendSelect mends the clauses of the query block that starts at token i.
func (m *mender) mendSelect(i int) {
	next := m.find(i+1, "FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "SELECT")
	if m.isAny(0, "GRANT", "REVOKE") || m.is(next, "SELECT") {
		return
	}
	// Without a table the grammar lacks WINDOW, and takes HAVING only before WHERE.
	dual := m.follows(next, "FROM", "DUAL")
	if !dual && m.is(next, "FROM") || !m.isAny(m.find(next, "HAVING", "WINDOW", "SELECT"), "HAVING", "WINDOW") {
		return
	}
	table := "t AS " + mark(m, func(table *ast.TableSource) ast.Node {
		table.AsName = ast.CIStr{O: noTable}
		return table
	})
	if dual {
		m.replace(next+1, table)
	} else {
		m.insertBefore(next, "FROM "+table)
	}
}

// noTable is the alias of a table that stands in for none.
const noTable = markerPrefix + "dual"

// repairSelect removes a stand-in table, and refuses a '*' that is not the first field.
func (m *mender) repairSelect(query *ast.SelectStmt) {
	if query.From != nil {
		if table, ok := query.From.TableRefs.Left.(*ast.TableSource); ok && table.AsName.O == noTable {
			query.From = nil
		}
	}
	for n, field := range query.Fields.Fields {
		if n > 0 && field.WildCard != nil && field.WildCard.Table.O == "" {
			m.reject(m.tokenAt(field.Offset))
		}
	}
}

// mendCrossJoin ends "a JOIN (b JOIN c USING (x))" with ON TRUE if another join follows.
// The grammar would otherwise move a into the parentheses, where these joins would see it.
func (m *mender) mendCrossJoin(i int) {
	open := i + 1
	if !m.is(open, "(") || m.isAny(i-1, "LEFT", "RIGHT", "OUTER", "NATURAL") || m.is(i-2, "NATURAL") {
		return
	}
	if end := m.link(open); m.find(open+1, "USING", "NATURAL", "RIGHT") < end && !m.startsQuery(open) &&
		m.isAny(end+1, "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN") {
		m.insertAfter(end, "ON TRUE")
	}
}

// checkOperand refuses ORDER BY, LIMIT and locking clauses directly before the set operator at token i.
func (m *mender) checkOperand(i int) {
	for j := i - 1; j > m.link(i) && !m.isAny(j, "SELECT", "UNION", "EXCEPT", "INTERSECT", "FROM"); j-- {
		if m.is(j, ")") {
			j = m.link(j)
		} else if m.is(j, "LIMIT") || m.is(j, "ORDER") && !m.is(j-1, "FOR") || m.startsLock(j) {
			m.reject(i)
		}
	}
}

// checkGroupBy refuses ASC and DESC in the GROUP BY whose items start at token first.
func (m *mender) checkGroupBy(first int) {
	if i := m.find(first, "ASC", "DESC", "ORDER", "GROUP"); m.isAny(i, "ASC", "DESC") {
		m.reject(i)
	}
}

func (s *source) startsLock(i int) bool {
	return s.is(i, "FOR") && s.isAny(i+1, "UPDATE", "SHARE") || s.follows(i, "LOCK", "IN", "SHARE", "MODE")
}

// A lockClause is the tokens of FOR strength [OF tables] [wait].
type lockClause struct {
	tables, wait, end int
	// names are the last tokens of the tables' names.
	names []int
	kind  ast.SelectLockType
}

func (m *mender) lockClause(start int) lockClause {
	c := m.cursor(start + 2)
	clause := lockClause{tables: c.at}
	if c.accept("OF") {
		c.list(func() {
			if c.take(m.isName(c.at)); m.is(c.at, ".") && m.isName(c.at+1) {
				c.at += 2
			}
			if clause.names = append(clause.names, c.at-1); c.accept(".", "*") {
				m.drop(c.at-2, c.at)
			}
		})
	}
	clause.wait = c.at
	kinds := [...]ast.SelectLockType{ast.SelectLockForShare, ast.SelectLockForShareNoWait, ast.SelectLockForShareSkipLocked}
	if m.is(start+1, "UPDATE") {
		kinds = [...]ast.SelectLockType{ast.SelectLockForUpdate, ast.SelectLockForUpdateNoWait, ast.SelectLockForUpdateSkipLocked}
	}
	switch clause.kind = kinds[0]; {
	case c.accept("SHARE", "MODE"):
	case c.accept("NOWAIT"):
		clause.kind = kinds[1]
	case c.accept("SKIP", "LOCKED"):
		clause.kind = kinds[2]
	}
	c.require(!m.is(c.at, "WAIT"))
	clause.end = c.at
	return clause
}

// mendLock merges the locking clauses that start at token i, and moves them into a query in parentheses.
func (m *mender) mendLock(i int) {
	clauses := []lockClause{m.lockClause(i)}
	last := clauses[0]
	for m.err == nil && m.startsLock(last.end) {
		next := m.lockClause(last.end)
		if last.names == nil || next.names == nil {
			m.fail(sqlerr.LockedTwice.New(m.unquoted(append(slices.Concat(last.names, next.names), m.firstTableBefore(i))[0])))
		}
		m.drop(last.wait, next.tables)
		m.replace(next.tables, ",")
		clauses, last = append(clauses, next), next
	}
	if slices.ContainsFunc(clauses, func(c lockClause) bool { return c.kind != last.kind }) {
		m.markLockKinds(clauses)
	}
	if end := m.parenthesizedBlockBefore(i); end >= 0 && m.err == nil {
		m.insertBefore(end, m.render("", i, last.end, ""))
		m.drop(i, last.end)
	}
}

// firstTableBefore returns the token after the FROM of the block that token i is in.
func (m *mender) firstTableBefore(i int) int { return m.find(m.link(i)+1, "FROM") + 1 }

// markLockKinds has each table of the merged clauses remember the kind of its own; see [LockTypeOf].
func (m *mender) markLockKinds(clauses []lockClause) {
	if m.isAny(0, "CREATE", "ALTER") {
		m.unsupported("locking clauses of different kinds in a definition")
	}
	for _, clause := range clauses {
		for _, name := range clause.names {
			m.replace(name, mark(m, func(table *ast.TableName) ast.Node {
				table.Name = ast.NewCIStr(m.unquoted(name))
				table.SetOriginTextPosition(-int(clause.kind))
				return table
			}))
		}
	}
}

// parenthesizedBlockBefore returns the ")" of the query block that a locking
// clause at token i belongs to, or -1 if the clause is inside that block.
func (m *mender) parenthesizedBlockBefore(i int) int {
	end := -1
	for i--; i >= 0 && !m.isAny(i, "(", "UNION", "EXCEPT", "INTERSECT"); i-- {
		if m.isAny(i, "SELECT", "TABLE", "VALUES") || m.startsLock(i) {
			return -1
		}
		if m.is(i, ")") {
			if m.startsQuery(m.link(i)) && end < 0 {
				end = i
			}
			i = m.link(i)
		}
	}
	if end >= 0 {
		if inner := m.parenthesizedBlockBefore(end); inner >= 0 {
			return inner
		}
	}
	return end
}

// mendModifiers puts the modifiers of DELETE in the grammar's order, and refuses those that a verb does not have.
func (m *mender) mendModifiers(verb int) {
	first := verb + 1
	if m.kind(first) == tokenHint {
		first++
	}
	switch {
	case m.is(verb, "DELETE") && m.isAny(first+1, "LOW_PRIORITY", "QUICK", "IGNORE"):
		for i := first; m.isAny(i, "LOW_PRIORITY", "QUICK", "IGNORE"); i++ {
			if !m.is(i, "IGNORE") { // the others mean nothing to a transactional table
				m.drop(i, i+1)
			}
		}
	case m.is(first, "HIGH_PRIORITY"), m.is(first, "DELAYED") && !m.is(verb, "REPLACE"):
		m.reject(first)
	case m.is(verb, "UPDATE"):
		set := m.find(first, "SET")
		if limit := m.find(set, "ORDER", "LIMIT"); limit < len(m.tokens) && m.find(first, ",", "JOIN", "SET") < set {
			clause := "LIMIT"
			if m.is(limit, "ORDER") {
				clause = "ORDER BY"
			}
			m.fail(sqlerr.WrongUsage.New("UPDATE", clause))
		}
	}
}
