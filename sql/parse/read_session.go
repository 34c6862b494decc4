package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/value"
)

func (r *reader) begin() ast.StmtNode {
	if r.is("OPTIMISTIC", "PESSIMISTIC") {
		return &Begin{Mode: r.expectAny("OPTIMISTIC", "PESSIMISTIC")}
	}
	r.accept("WORK")
	return &Begin{}
}

func (r *reader) startTransaction() ast.StmtNode {
	if r.is("REPLICA") {
		return r.controlReplica(true)
	}
	node := &Begin{}
	r.expect("TRANSACTION")
	if r.atEnd() {
		return node
	}
	r.list(func() {
		if r.accept("WITH", "CONSISTENT", "SNAPSHOT") {
			node.ConsistentSnapshot = true
			return
		}
		access := r.access()
		r.require(node.Access == AccessUnspecified || node.Access == access)
		node.Access = access
	})
	if node.Access == AccessReadOnly && r.accept("AS", "OF", "TIMESTAMP") {
		node.AsOf = r.expressionTree(r.expression)
	}
	return node
}

func (r *reader) access() Access {
	r.expect("READ")
	if r.expectAny("ONLY", "WRITE") == "ONLY" {
		return AccessReadOnly
	}
	return AccessReadWrite
}

func (r *reader) commit() ast.StmtNode {
	r.accept("WORK")
	return &ast.CommitStmt{CompletionType: r.completion()}
}

func (r *reader) rollback() ast.StmtNode {
	r.accept("WORK")
	if !r.accept("TO") {
		return &ast.RollbackStmt{CompletionType: r.completion()}
	}
	if r.isNameAt(r.at + 1) {
		r.accept("SAVEPOINT")
	}
	return &ast.RollbackStmt{SavepointName: r.name()}
}

// completion reads [AND [NO] CHAIN] [[NO] RELEASE].
func (r *reader) completion() (completion ast.CompletionType) {
	if !r.accept("AND", "NO", "CHAIN") && r.accept("AND", "CHAIN") {
		completion = ast.CompletionTypeChain
	}
	if !r.accept("NO", "RELEASE") && completion != ast.CompletionTypeChain && r.accept("RELEASE") {
		completion = ast.CompletionTypeRelease
	}
	return completion
}

func (r *reader) savepoint() ast.StmtNode { return &ast.SavepointStmt{Name: r.name()} }

func (r *reader) releaseSavepoint() ast.StmtNode {
	r.expect("SAVEPOINT")
	return &ast.ReleaseSavepointStmt{Name: r.name()}
}

func (r *reader) lockTables() ast.StmtNode {
	r.expectAny("TABLE", "TABLES")
	return &LockTables{Locks: listOf(r, r.tableLock)}
}

func (r *reader) tableLock() TableLock {
	lock := TableLock{Table: r.tableName()}
	lock.Alias = lock.Table.Name.O
	if alias, given := r.tableAlias(); given {
		lock.Alias = alias
	}
	lock.Write = r.expectAny("READ", "WRITE") == "WRITE"
	if !lock.Write {
		r.accept("LOCAL")
	}
	return lock
}

func (r *reader) unlockTables() ast.StmtNode {
	r.expectAny("TABLE", "TABLES")
	return &ast.UnlockTablesStmt{}
}

var scopeNames = map[string]Scope{
	"SESSION": ScopeSession, "LOCAL": ScopeSession,
	"GLOBAL": ScopeGlobal, "PERSIST": ScopePersist, "PERSIST_ONLY": ScopePersistOnly,
}

// acceptScope reads a keyword for a scope, if one comes next.
func (r *reader) acceptScope() (Scope, bool) {
	scope, ok := scopeNames[r.next()]
	if ok {
		r.advance()
	}
	return scope, ok
}

func (r *reader) set() ast.StmtNode {
	if r.is("PASSWORD") {
		return r.setPassword()
	}
	if r.startsSetRole() {
		return r.setRole()
	}
	scope, scoped := r.acceptScope()
	if r.is("TRANSACTION") && !r.isAt(r.at+1, "=", ":=") {
		if !scoped {
			scope = ScopeUnstated
		}
		return r.setTransaction(scope)
	}
	// A scope that is written as a keyword holds until the next.
	node := &Set{Assignments: []Assignment{r.assignment(scope, scoped)}}
	for r.accept(",") {
		next, scoped := r.acceptScope()
		if scoped {
			scope = next
		}
		node.Assignments = append(node.Assignments, r.assignment(scope, scoped))
	}
	return node
}

func (r *reader) setTransaction(scope Scope) ast.StmtNode {
	node := &SetTransaction{Scope: scope}
	r.expect("TRANSACTION")
	r.list(func() {
		if node.Isolation == "" && r.accept("ISOLATION", "LEVEL") {
			node.Isolation = r.isolationLevel()
		} else {
			r.require(node.Access == AccessUnspecified)
			node.Access = r.access()
		}
	})
	if r.is("AS") && r.word(r.at+1) == "OF" {
		r.unsupported("SET TRANSACTION ... AS OF TIMESTAMP")
	}
	return node
}

func (r *reader) isolationLevel() string {
	from := r.at
	r.require(r.accept("REPEATABLE", "READ") || r.accept("READ", "COMMITTED") || r.accept("READ", "UNCOMMITTED") ||
		r.accept("SERIALIZABLE"))
	if r.at == from+1 {
		return r.word(from)
	}
	return r.word(from) + "-" + r.word(from+1)
}

// assignment reads one item of a SET. scoped says that the scope's keyword stands directly before it.
func (r *reader) assignment(scope Scope, scoped bool) Assignment {
	variable := &ast.VariableAssignment{}
	switch {
	case scoped:
		variable.Name = r.variableName()
	case r.isUserVariable():
		variable.Name = r.userVariable()
		r.equals()
		variable.Value = r.expressionTree(r.expression)
		return Assignment{VariableAssignment: variable}
	case r.isKind(tokenVariable):
		scope, variable.Name = r.systemVariable()
	case r.accept("NAMES"):
		return Assignment{VariableAssignment: r.setNames()}
	case !r.isAt(r.at+1, "=", ":=") && r.acceptCharsetKeyword():
		variable.Name, variable.Value = ast.SetCharset, r.charsetOrDefault()
		return Assignment{VariableAssignment: variable}
	default:
		variable.Name = r.variableName()
	}
	r.equals()
	variable.IsSystem, variable.IsGlobal, variable.Value = true, scope >= ScopeGlobal, r.setting()
	return Assignment{variable, scope}
}

func (r *reader) variableName() string {
	parts := r.dottedName(2)
	if parts[1] == "" {
		return parts[2]
	}
	return parts[1] + "." + parts[2]
}

// systemVariable reads @@name or @@scope.name.
func (r *reader) systemVariable() (Scope, string) {
	scope, name := ScopeUnstated, r.text(r.at)[len("@@"):]
	prefix, rest, dotted := strings.Cut(name, ".")
	if stated, ok := scopeNames[strings.ToUpper(prefix)]; ok && dotted {
		scope, name = stated, rest
	}
	r.advance()
	r.require(name != "")
	return scope, strings.ToLower(r.unquote(name))
}

// setting reads the value for a system variable. A bare word stands for itself.
func (r *reader) setting() ast.ExprNode {
	alone := r.kind(r.at+1) == tokenEnd || r.isAt(r.at+1, ",", ";")
	if r.is("ON", "ALL", "SYSTEM") || alone && r.is("BINARY", "ROW") {
		r.advance()
		return NewLiteral(value.Text(r.word(r.at - 1)))
	}
	setting := r.valueOrDefault()
	if word, ok := setting.(*ast.ColumnNameExpr); ok && word.Name.Table.O == "" {
		return NewLiteral(value.Text(word.Name.Name.O))
	}
	return setting
}

func (r *reader) setNames() *ast.VariableAssignment {
	variable := &ast.VariableAssignment{Name: ast.SetNames, Value: r.charsetOrDefault()}
	if _, named := variable.Value.(*Literal); named && r.accept("COLLATE") && !r.accept("DEFAULT") {
		variable.ExtendValue = NewLiteral(value.Text(r.nameOrBinary()))
	}
	return variable
}

func (r *reader) charsetOrDefault() ast.ExprNode {
	if r.accept("DEFAULT") {
		return &ast.DefaultExpr{}
	}
	return NewLiteral(value.Text(r.charsetName()))
}
