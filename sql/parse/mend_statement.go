package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// mendStatement applies the mends that belong to one kind of statement. It
// returns the tree of a statement that it reads without the grammar.
func (m *mender) mendStatement() ast.StmtNode {
	if len(m.tokens) == 0 {
		return &Empty{}
	}
	var buf wordBuffer
	switch string(buf.upper(m.text(0))) {
	case "SELECT", "WITH", "TABLE", "VALUES", "(":
		m.mendInto()
		return nil
	case "INSERT":
		m.warnOfDelayed()
		m.mendRowAlias(0)
		return nil
	case "UPDATE", "DELETE", "REPLACE":
		m.warnOfDelayed()
		m.mendModifiers(0)
		return nil
	case "COMMIT", "ROLLBACK":
		m.drop(1, m.skip(1, "WORK"))
		return nil
	}
	m.refuseMissingFeature()
	return m.mendCommand()
}

func (m *mender) warnOfDelayed() {
	if m.is(1, "DELAYED") {
		m.warn(errDelayed.New(strings.ToUpper(m.text(0))))
	}
}

func (m *mender) mendCommand() ast.StmtNode {
	switch {
	case m.is(0, "BEGIN"), m.follows(0, "START", "TRANSACTION"):
		return m.begin()
	case m.is(0, "SET"):
		return m.mendSet()
	case m.is(0, "LOCK") && m.isAny(1, "TABLE", "TABLES"):
		return m.lockTables()
	case m.isAny(0, "CHECK", "CHECKSUM", "REPAIR"):
		return m.tableMaintenance()
	case m.is(0, "DROP") && m.isAny(1, "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"):
		return m.dropStoredProgram()
	case m.isAny(0, "CREATE", "ALTER", "DROP"):
		m.mendDefinition()
	case m.isAny(0, "EXPLAIN", "DESCRIBE", "DESC"):
		m.mendExplain()
	case m.is(0, "SHOW"):
		m.mendShow()
	case m.is(0, "DO"):
		m.mendDo()
	case m.is(0, "HELP") && m.isName(1):
		m.replace(1, m.quoteString(m.unquoted(1)))
	case m.is(0, "FLUSH"):
		m.mendFlush()
	case m.is(0, "KILL"):
		m.mendKill()
	case m.is(0, "REVOKE"):
		m.mendRevoke()
	case m.is(0, "LOAD"):
		m.mendLoadData()
	case m.isAny(0, "RENAME", "ANALYZE"):
		if i := m.skip(m.skip(1, "LOCAL"), "NO_WRITE_TO_BINLOG"); m.is(i, "TABLES") {
			m.replace(i, "TABLE")
		}
	}
	return nil
}

func (m *mender) lockTables() ast.StmtNode {
	c, node := m.cursor(2), &LockTables{}
	c.list(func() {
		lock := TableLock{Table: c.tableName()}
		lock.Alias = lock.Table.Name.O
		if c.accept("AS") || m.isName(c.at) {
			lock.Alias = c.name()
		}
		if lock.Write = c.accept("WRITE"); !lock.Write {
			c.expect("READ")
			c.accept("LOCAL")
		}
		node.Locks = append(node.Locks, lock)
	})
	c.require(c.atEnd())
	return node
}

func (m *mender) tableMaintenance() ast.StmtNode {
	c, node := m.cursor(1), &TableMaintenance{Operation: strings.ToLower(m.text(0))}
	options := []string{"QUICK", "EXTENDED"}
	switch node.Operation {
	case "check":
		options = append(options, "FAST", "MEDIUM", "CHANGED")
	case "repair":
		options = append(options, "USE_FRM")
		c.acceptAny("LOCAL", "NO_WRITE_TO_BINLOG")
	}
	c.require(c.acceptAny("TABLE", "TABLES"))
	c.list(func() { node.Tables = append(node.Tables, c.tableName()) })
	for c.acceptAny(options...) || node.Operation == "check" && c.accept("FOR", "UPGRADE") {
		node.Quick = node.Quick || m.is(c.at-1, "QUICK")
	}
	c.require(c.atEnd())
	return node
}

func (m *mender) dropStoredProgram() ast.StmtNode {
	c := m.cursor(2)
	node := &DropStoredProgram{Kind: strings.ToUpper(m.text(1)), IfExists: c.accept("IF", "EXISTS")}
	node.Name = c.tableName()
	c.require(c.atEnd())
	return node
}

func (m *mender) mendExplain() {
	i, format := m.skip(1, "ANALYZE"), ""
	if m.follows(i, "FORMAT", "=") {
		format = strings.ToLower(m.unquoted(i + 2))
		if format != "traditional" && format != "tree" && format != "json" {
			m.fail(sqlerr.UnknownExplainFormat.New(m.unquoted(i + 2)))
		}
		m.drop(i, i+3)
		i += 3
	}
	switch {
	case m.is(i, "INTO"), m.is(i, "FOR") && m.isAny(i+1, "SCHEMA", "DATABASE"):
		m.unsupported("EXPLAIN " + strings.ToUpper(m.text(i)))
	case m.is(i, "INSERT"):
		m.mendRowAlias(i)
	case m.is(i, "SELECT"):
		if into := m.find(i, "INTO"); into < len(m.tokens) { // nothing is stored
			c := m.cursor(into + 1)
			c.intoTarget(&SelectInto{})
			m.drop(into, c.at)
		}
	case m.kind(i) == tokenString, m.is(i, "ALTER"):
		m.reject(i)
	case m.isName(i):
		// DESCRIBE t 'pattern'. The grammar takes only a name, which MySQL treats as a pattern too.
		c := m.cursor(i)
		if c.tableName(); m.kind(c.at) == tokenString {
			m.replace(c.at, QuoteName(strings.ReplaceAll(m.unquoted(c.at), markerPrefix, "")))
		}
	}
	finally(m, func(node ast.StmtNode) ast.StmtNode {
		switch explain := node.(type) {
		case *ast.ExplainStmt:
			explain.Format = format
		case *ast.ExplainForStmt:
			explain.Format = format
		}
		return node
	})
}

func (m *mender) mendShow() {
	if like := m.find(1, "LIKE", "WHERE"); m.is(like, "LIKE") && m.isName(like+1) && m.kind(like+2) != tokenString {
		m.reject(like + 1)
	}
	// In "FROM a.t FROM b" the second database wins.
	if from := m.find(1, "FROM", "IN", "WHERE"); m.is(from+2, ".") && m.isAny(from+4, "FROM", "IN") && !m.is(from, "WHERE") {
		m.drop(from+1, from+3)
	}
	switch {
	case m.follows(1, "REPLICA", "STATUS", "FOR"):
		m.unsupported("replication")
	case m.follows(1, "STORAGE", "ENGINES"), m.follows(1, "FULL", "TRIGGERS"):
		m.drop(1, 2)
	case m.is(1, "LOCAL"):
		m.replace(1, "SESSION")
	case m.is(1, "EXTENDED") && !m.isAny(m.skip(2, "FULL"), "COLUMNS", "FIELDS"):
		m.drop(1, 2)
		finally(m, func(show *ast.ShowStmt) ast.StmtNode {
			show.Extended = true
			return show
		})
	case m.isAny(1, "WARNINGS", "ERRORS") && m.is(2, "LIMIT"):
		kind := ast.ShowStmtType(ast.ShowWarnings)
		if m.is(1, "ERRORS") {
			kind = ast.ShowErrors
		}
		m.replace(0, "SELECT")
		m.replace(1, "1")
		finally(m, func(query *ast.SelectStmt) ast.StmtNode { return &ast.ShowStmt{Tp: kind, Limit: query.Limit} })
	}
}

// mendDo drops aliases, which DO allows as a select list does.
func (m *mender) mendDo() {
	for from, to := range m.items(1) {
		if m.is(to-2, "AS") && to-2 > from {
			m.drop(to-2, to)
		}
	}
}

func (m *mender) mendFlush() {
	option := m.skip(m.skip(1, "LOCAL"), "NO_WRITE_TO_BINLOG")
	switch {
	case m.isAny(option, "USER_RESOURCES", "OPTIMIZER_COSTS"):
		m.unsupported("FLUSH " + strings.ToUpper(m.text(option)))
	case m.follows(len(m.tokens)-2, "FOR", "EXPORT"):
		m.unsupported("FLUSH TABLES ... FOR EXPORT")
	case !m.isAny(option, "TABLE", "TABLES") && m.find(option, ",") < len(m.tokens):
		m.unsupported("FLUSH with several options")
	}
}

// mendKill lets KILL take any expression.
func (m *mender) mendKill() {
	m.replace(0, "DO")
	if m.isAny(1, "CONNECTION", "QUERY") {
		m.drop(1, 2)
	}
	finally(m, func(do *ast.DoStmt) ast.StmtNode {
		if len(do.Exprs) > 1 {
			m.reject(m.find(1, ","))
		}
		kill := &ast.KillStmt{Query: m.is(1, "QUERY"), Expr: do.Exprs[0]}
		if id, ok := kill.Expr.(*Literal); ok && m.kind(len(m.tokens)-1) == tokenInteger {
			kill.ConnectionID = id.Value.Uint()
		}
		return kill
	})
}

func (m *mender) mendRevoke() {
	last := len(m.tokens) - 3
	node := &LenientRevoke{IfExists: m.follows(1, "IF", "EXISTS"), IgnoreUnknownUser: m.follows(last, "IGNORE", "UNKNOWN", "USER")}
	if node.IfExists {
		m.drop(1, 3)
	}
	if node.IgnoreUnknownUser {
		m.drop(last, last+3)
	}
	if node.IfExists || node.IgnoreUnknownUser {
		finally(m, func(revoke ast.StmtNode) ast.StmtNode {
			node.Revoke = revoke
			return node
		})
	}
}

func (m *mender) mendLoadData() {
	if m.is(2, "CONCURRENT") { // it means nothing to a transactional table
		m.drop(2, 3)
	}
	for i := 2; i < len(m.tokens); i = m.after(i) {
		switch {
		case m.is(i, "FROM") && m.isAny(i+1, "LOCAL", "INFILE"):
			m.drop(i, i+1)
		case m.is(i, "WITH"), m.follows(i, "DEFINED", "NULL"), m.is(i, "FORMAT") && m.is(i-2, "INFILE"): // these are TiDB's
			m.reject(i)
		case m.is(i, "ROWS") && m.is(i-2, "IGNORE"):
			m.replace(i, "LINES")
		case m.is(i, "CHARSET") && m.kind(i+1) != tokenSymbol && !m.is(i-1, "TABLE"):
			m.replace(i, "CHARACTER SET")
		case m.is(i, ":=") && !m.isUserVariable(i-1):
			m.replace(i, "=")
		case m.is(i, "LINES") && !m.is(i-2, "IGNORE"):
			m.orderLinesClause(i + 1)
		}
	}
}

// orderLinesClause puts STARTING BY before TERMINATED BY, as the grammar wants.
func (m *mender) orderLinesClause(i int) {
	if m.follows(i, "TERMINATED", "BY") && m.follows(i+3, "STARTING", "BY") {
		m.insertBefore(i, "STARTING BY "+m.current(i+5))
		m.drop(i+3, i+6)
	}
}
