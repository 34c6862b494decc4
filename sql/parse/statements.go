package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// Parse returns the statements below, and those of definitions.go, by pointer. The others have TiDB's nodes.

// Empty is a statement of nothing but comments. It succeeds.
type Empty struct{ statement }

// An Access is the access mode that a statement asks of a transaction.
type Access uint8

// The access modes.
const (
	AccessUnspecified Access = iota
	AccessReadOnly
	AccessReadWrite
)

// Begin is BEGIN or START TRANSACTION.
type Begin struct {
	statement
	// Mode is "", [ast.Optimistic] or [ast.Pessimistic].
	Mode               string
	Access             Access
	ConsistentSnapshot bool
	// AsOf is the time of READ ONLY AS OF TIMESTAMP, or nil.
	AsOf ast.ExprNode
}

// A Scope is how far a SET reaches.
type Scope uint8

// The scopes.
const (
	// ScopeSession is SESSION, LOCAL or a bare name, and is used for user variables and NAMES too.
	ScopeSession Scope = iota
	// ScopeUnstated is SET TRANSACTION or SET @@name. It means the next transaction
	// for a transaction's characteristics, and the session for other variables.
	ScopeUnstated
	ScopeGlobal
	ScopePersist
	ScopePersistOnly
)

// SetTransaction is SET [GLOBAL | SESSION] TRANSACTION.
type SetTransaction struct {
	statement
	Scope Scope
	// Isolation is "" or a value of transaction_isolation, such as "READ-COMMITTED".
	Isolation string
	Access    Access
}

// Set is SET of variables, NAMES or CHARACTER SET.
type Set struct {
	statement
	Assignments []Assignment
}

// An Assignment is one item of a SET. A bare word given to a system variable,
// such as OFF, is a text [Literal]. IsGlobal is set for the three global scopes.
type Assignment struct {
	*ast.VariableAssignment
	Scope Scope
}

// SelectInto is a query with an INTO clause, wherever it stood.
type SelectInto struct {
	statement
	// Query is an [ast.SelectStmt] or [ast.SetOprStmt] without the clause.
	Query ast.StmtNode
	// Targets are the variables of INTO @a, @b.
	Targets []Target
	// File is set instead for OUTFILE and DUMPFILE, and Charset if the former names one.
	File    *ast.SelectIntoOption
	Charset string
}

// LockTables is LOCK TABLES.
type LockTables struct {
	statement
	Locks []TableLock
}

// A TableLock is one table of LOCK TABLES. READ LOCAL is READ, as in InnoDB.
type TableLock struct {
	Table *ast.TableName
	// Alias is the name by which statements must use the table: its own, unless another was given.
	Alias string
	Write bool
}

// TableMaintenance is CHECK, CHECKSUM or REPAIR TABLE.
type TableMaintenance struct {
	statement
	// Operation is "check", "checksum" or "repair".
	Operation string
	Tables    []*ast.TableName
	// Quick is set by QUICK, with which CHECKSUM TABLE gives NULL.
	Quick bool
}

// DropStoredProgram is DROP of a trigger, procedure, function or event.
type DropStoredProgram struct {
	statement
	Kind     ProgramKind
	Name     *ast.TableName
	IfExists bool
}

// LenientRevoke is a REVOKE with IF EXISTS or IGNORE UNKNOWN USER, which turn errors into warnings.
type LenientRevoke struct {
	statement
	Revoke                      *ast.RevokeStmt
	IfExists, IgnoreUnknownUser bool
}

// ShowEngine is SHOW ENGINE.
type ShowEngine struct {
	statement
	Engine string
	// Status is false for MUTEX and LOGS.
	Status bool
}
