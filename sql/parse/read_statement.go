package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// commands has, by its first word, the rule for the rest of each statement that is not a query or DML.
var commands map[string]func(*reader) ast.StmtNode

func init() { // the rules refer to the table
	commands = map[string]func(*reader) ast.StmtNode{
		"BEGIN": (*reader).begin, "START": (*reader).startTransaction, "COMMIT": (*reader).commit,
		"ROLLBACK": (*reader).rollback, "SAVEPOINT": (*reader).savepoint, "RELEASE": (*reader).releaseSavepoint,
		"XA":   (*reader).xa,
		"LOCK": (*reader).lockTables, "UNLOCK": (*reader).unlockTables, "SET": (*reader).set, "USE": (*reader).use,
		"PREPARE": (*reader).prepare, "EXECUTE": (*reader).execute, "DEALLOCATE": (*reader).deallocate,

		"DO": (*reader).do, "LOAD": (*reader).loadData, "BATCH": (*reader).batch, "SHOW": (*reader).show,
		"EXPLAIN": (*reader).explain, "DESCRIBE": (*reader).explain, "DESC": (*reader).explain,
		"HANDLER": (*reader).handlerStatement, "HELP": (*reader).help,

		"CREATE": (*reader).create, "ALTER": (*reader).alter, "DROP": (*reader).drop, "RENAME": (*reader).rename,
		"TRUNCATE": (*reader).truncate, "FLASHBACK": (*reader).flashback,
		"CALL": (*reader).call, "SIGNAL": (*reader).signal, "RESIGNAL": (*reader).signal, "GET": (*reader).getDiagnostics,
		"GRANT": (*reader).grant, "REVOKE": (*reader).revoke,

		"ANALYZE": (*reader).analyze, "OPTIMIZE": (*reader).optimize, "CHECK": (*reader).checkTable,
		"CHECKSUM": (*reader).checksumTable, "REPAIR": (*reader).repairTable, "ADMIN": (*reader).admin,
		"FLUSH": (*reader).flush, "KILL": (*reader).kill, "BACKUP": (*reader).backup, "SHUTDOWN": (*reader).shutdown,

		"BINLOG": (*reader).binlog, "PURGE": (*reader).purgeLogs, "RESET": (*reader).reset,
		"CHANGE": (*reader).changeReplication, "STOP": (*reader).stopReplica,
	}
}

// statement reads one statement from the next token on, and stops before any ';'. So a rule for a compound statement
// can call it for each of its parts.
func (r *reader) statement() ast.StmtNode {
	if r.startsDataStatement() {
		return r.dataStatement()
	}
	defer r.discard(r.mark())
	verb := r.next()
	r.refuseMissingFeature(verb, r.at+1)
	rest, known := commands[verb]
	r.require(known)
	r.at++
	return rest(r)
}

func (r *reader) startsDataStatement() bool {
	return r.is("SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH", "TABLE", "VALUES", "(")
}

func (r *reader) use() ast.StmtNode { return &ast.UseStmt{DBName: r.databaseName()} }

// do reads a select list, whose aliases name nothing.
func (r *reader) do() ast.StmtNode {
	from := r.mark()
	r.list(func() {
		r.expression()
		defer r.discard(r.mark())
		r.acceptFieldAlias()
	})
	return r.take("DO", from)
}

func (r *reader) prepare() ast.StmtNode {
	node := &ast.PrepareStmt{Name: r.name()}
	r.expect("FROM")
	if r.isUserVariable() {
		node.SQLVar = &ast.VariableExpr{Name: r.userVariable()}
	} else {
		node.SQLText = r.string()
	}
	return node
}

func (r *reader) execute() ast.StmtNode {
	node := &ast.ExecuteStmt{Name: r.name()}
	if r.accept("USING") {
		node.UsingVars = listOf(r, func() ast.ExprNode { return &ast.VariableExpr{Name: r.userVariable()} })
	}
	return node
}

func (r *reader) deallocate() ast.StmtNode {
	r.expect("PREPARE")
	return &ast.DeallocateStmt{Name: r.name()}
}
