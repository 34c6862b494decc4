package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// acceptUnlogged passes the keyword that keeps a statement from the binary log.
func (r *reader) acceptUnlogged() bool { return r.acceptAny("LOCAL", "NO_WRITE_TO_BINLOG") }

// maintainedTables reads "TABLE a, b".
func (r *reader) maintainedTables() []*ast.TableName {
	r.expectAny("TABLE", "TABLES")
	return r.tableNames()
}

func (r *reader) analyze() ast.StmtNode {
	node := &ast.AnalyzeTableStmt{NoWriteToBinLog: r.acceptUnlogged(), TableNames: r.maintainedTables()}
	if r.follows("UPDATE", "HISTOGRAM") || r.follows("DROP", "HISTOGRAM") {
		return r.histograms(node.TableNames)
	}
	return node
}

func (r *reader) optimize() ast.StmtNode {
	return &ast.OptimizeTableStmt{NoWriteToBinLog: r.acceptUnlogged(), Tables: r.maintainedTables()}
}

func (r *reader) checkTable() ast.StmtNode {
	node := &TableMaintenance{Operation: "check", Tables: r.maintainedTables()}
	for r.acceptAny("QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED") || r.accept("FOR", "UPGRADE") {
	}
	return node
}

func (r *reader) checksumTable() ast.StmtNode {
	node := &TableMaintenance{Operation: "checksum", Tables: r.maintainedTables(), Quick: r.is("QUICK")}
	r.acceptAny("QUICK", "EXTENDED")
	return node
}

func (r *reader) repairTable() ast.StmtNode {
	r.acceptUnlogged()
	node := &TableMaintenance{Operation: "repair", Tables: r.maintainedTables()}
	for r.acceptAny("QUICK", "EXTENDED", "USE_FRM") {
	}
	return node
}

func (r *reader) admin() ast.StmtNode {
	if !r.accept("CHECK", "TABLE") {
		r.unsupported("this form of ADMIN")
	}
	return &ast.AdminStmt{Tp: ast.AdminCheckTable, Tables: r.tableNames()}
}

func (r *reader) flush() ast.StmtNode {
	unlogged := r.acceptUnlogged()
	if r.acceptAny("TABLE", "TABLES") {
		node := &ast.FlushStmt{NoWriteToBinLog: unlogged}
		r.flushTables(node)
		return node
	}
	options := listOf(r, func() *ast.FlushStmt { return r.flushOption(unlogged) })
	if len(options) == 1 {
		return options[0]
	}
	return &FlushAll{Options: options}
}

func (r *reader) flushOption(unlogged bool) *ast.FlushStmt {
	node := &ast.FlushStmt{NoWriteToBinLog: unlogged}
	switch {
	case r.accept("OPTIMIZER_COSTS"):
		node.Tp = FlushOptimizerCosts
	case r.accept("USER_RESOURCES"):
		node.Tp = FlushUserResources
	case r.accept("PRIVILEGES"):
		node.Tp = ast.FlushPrivileges
	case r.accept("STATUS"):
		node.Tp = ast.FlushStatus
	case r.accept("HOSTS"):
		node.Tp = ast.FlushHosts
	default:
		node.Tp, node.LogType = ast.FlushLogs, logTypes[r.next()]
		if node.LogType != ast.LogTypeDefault {
			r.advance()
		}
		r.expect("LOGS")
	}
	return node
}

var logTypes = map[string]ast.LogType{
	"BINARY": ast.LogTypeBinary, "ENGINE": ast.LogTypeEngine, "ERROR": ast.LogTypeError,
	"GENERAL": ast.LogTypeGeneral, "SLOW": ast.LogTypeSlow,
}

func (r *reader) flushTables(node *ast.FlushStmt) {
	node.Tp = ast.FlushTables
	if r.isName() {
		node.Tables = r.tableNames()
	}
	if r.follows("FOR", "EXPORT") {
		r.unsupported("FLUSH TABLES ... FOR EXPORT")
	}
	node.ReadLock = r.accept("WITH", "READ", "LOCK")
}

func (r *reader) kill() ast.StmtNode {
	node := &ast.KillStmt{Query: r.is("QUERY")}
	r.acceptAny("CONNECTION", "QUERY")
	node.Expr = r.expressionTree(r.expression)
	return node
}

func (r *reader) backup() ast.StmtNode {
	if !r.acceptAny("DATABASE", "SCHEMA") || !r.accept("*") {
		r.unsupported("BACKUP of less than DATABASE *")
	}
	r.expect("TO")
	node := &ast.BRIEStmt{Kind: ast.BRIEKindBackup, Storage: r.string()}
	if r.accept("INCREMENTAL", "FROM") {
		node.Options = []*ast.BRIEOption{{Tp: ast.BRIEOptionLastBackupTS, StrValue: r.string()}}
	}
	if r.isKind(tokenWord) {
		r.unsupported("BACKUP with options")
	}
	return node
}

func (r *reader) shutdown() ast.StmtNode { return &ast.ShutdownStmt{} }
