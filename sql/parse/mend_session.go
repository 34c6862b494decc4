package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

// begin reads BEGIN and START TRANSACTION. It returns nil if it leaves the time of AS OF to the grammar.
func (m *mender) begin() ast.StmtNode {
	c, node := m.cursor(0), &Begin{}
	if c.accept("BEGIN") {
		if c.acceptAny(ast.Optimistic, ast.Pessimistic) {
			node.Mode = strings.ToUpper(m.text(1))
		} else {
			c.accept("WORK")
		}
	} else if c.expect("START", "TRANSACTION"); !c.atEnd() {
		c.list(func() {
			if c.accept("WITH") {
				c.expect("CONSISTENT", "SNAPSHOT")
				node.ConsistentSnapshot = true
			} else if access := c.access(); node.Access == AccessUnspecified {
				node.Access = access
			} else {
				c.require(access == node.Access)
			}
		})
	}
	if node.Access != AccessReadOnly || !c.accept("AS", "OF", "TIMESTAMP") {
		c.require(c.atEnd())
		return node
	}
	m.drop(0, c.at)
	m.replace(0, "DO")
	finally(m, func(do *ast.DoStmt) ast.StmtNode {
		if node.AsOf = do.Exprs[0]; len(do.Exprs) > 1 {
			m.reject(m.find(c.at, ","))
		}
		return node
	})
	return nil
}

func (c *cursor) access() Access {
	c.expect("READ")
	if c.accept("ONLY") {
		return AccessReadOnly
	}
	c.expect("WRITE")
	return AccessReadWrite
}

var scopeNames = map[string]Scope{
	"SESSION": ScopeSession, "LOCAL": ScopeSession,
	"GLOBAL": ScopeGlobal, "PERSIST": ScopePersist, "PERSIST_ONLY": ScopePersistOnly,
}

// scopeAt reports whether token i is a scope, rather than a variable of that name.
func (m *mender) scopeAt(i int) (Scope, bool) {
	scope, ok := scopeNames[strings.ToUpper(m.text(i))]
	return scope, ok && m.kind(i+1) != tokenSymbol
}

func (m *mender) mendSet() ast.StmtNode {
	scope, scoped := m.scopeAt(1)
	switch {
	case scoped && m.is(2, "TRANSACTION"):
		return m.setTransaction(scope, 3)
	case m.is(1, "TRANSACTION"):
		return m.setTransaction(ScopeUnstated, 2)
	case m.is(1, "PASSWORD"):
		m.refusePasswordOptions()
	case m.is(1, "INSTANCE") && m.isName(2):
		m.reject(2)
	case !m.isAny(1, "ROLE", "DEFAULT"):
		m.mendAssignments()
	}
	return nil
}

func (m *mender) setTransaction(scope Scope, at int) ast.StmtNode {
	c, node := m.cursor(at), &SetTransaction{Scope: scope}
	c.list(func() {
		if node.Isolation == "" && c.accept("ISOLATION") {
			c.expect("LEVEL")
			node.Isolation = c.isolationLevel()
		} else {
			c.require(node.Access == AccessUnspecified)
			node.Access = c.access()
		}
	})
	if m.follows(c.at, "AS", "OF") {
		m.unsupported("SET TRANSACTION ... AS OF TIMESTAMP")
	}
	c.require(c.atEnd())
	return node
}

func (c *cursor) isolationLevel() string {
	for _, level := range [...]string{"REPEATABLE-READ", "READ-COMMITTED", "READ-UNCOMMITTED", "SERIALIZABLE"} {
		if c.accept(strings.Split(level, "-")...) {
			return level
		}
	}
	c.acceptAny("READ", "REPEATABLE")
	c.require(false)
	return ""
}

// mendAssignments takes the scopes out of a SET. One written as a keyword holds until the next.
func (m *mender) mendAssignments() {
	var scopes []Scope
	sticky := ScopeSession
	for from, to := range m.items(1) {
		if scope, scoped := m.scopeAt(from); scoped {
			if sticky = scope; !m.isName(from + 1) {
				m.reject(from + 1)
			}
			m.drop(from, from+1)
		}
		scopes = append(scopes, m.variableScope(from, sticky))
		if m.isAny(to-2, "=", ":=") && m.isAny(to-1, "ALL", "ROW", "SYSTEM") && !m.isUserVariable(from) {
			m.replace(to-1, QuoteName(m.text(to-1)))
		}
	}
	finally(m, func(set *ast.SetStmt) ast.StmtNode {
		node := &Set{}
		for i, variable := range set.Variables {
			scope := ScopeSession
			if variable.IsSystem {
				scope = scopes[i]
				if word, ok := variable.Value.(*ast.ColumnNameExpr); ok && word.Name.Table.O == "" {
					variable.Value = NewLiteral(value.Text(word.Name.Name.O))
				}
			}
			variable.IsGlobal = scope >= ScopeGlobal
			node.Assignments = append(node.Assignments, Assignment{variable, scope})
		}
		return node
	})
}

// variableScope returns the scope of the variable at token i, and removes it from "@@scope.name".
func (m *mender) variableScope(i int, sticky Scope) Scope {
	name, prefixed := strings.CutPrefix(m.text(i), "@@")
	if !prefixed {
		return sticky
	}
	prefix, rest, dotted := strings.Cut(name, ".")
	scope, ok := scopeNames[strings.ToUpper(prefix)]
	if !dotted || !ok {
		return ScopeUnstated
	}
	m.replace(i, "@@"+rest)
	return scope
}

func (s *source) isUserVariable(i int) bool {
	return s.kind(i) == tokenVariable && !strings.HasPrefix(s.text(i), "@@")
}

// refusePasswordOptions names the forms of setting a password that the grammar lacks.
func (m *mender) refusePasswordOptions() {
	for i := range m.tokens {
		switch {
		case m.is(i, "RANDOM") && m.isAny(i-1, "BY", "TO"):
			m.unsupported("random passwords")
		case m.follows(i, "RETAIN", "CURRENT"), m.follows(i, "DISCARD", "OLD"):
			m.unsupported("dual passwords")
		case m.is(i, "REPLACE") && m.kind(i+1) == tokenString:
			m.unsupported("REPLACE of the current password")
		case m.follows(i, "AND", "IDENTIFIED"), m.is(i, "FACTOR") && m.kind(i-1) == tokenInteger:
			m.unsupported("multifactor authentication")
		case m.follows(i, "DEFAULT", "ROLE"):
			m.unsupported("DEFAULT ROLE")
		}
	}
}
