package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// The statements below are ours. Parse returns them, by pointer, in place of
// TiDB's. Other statements keep TiDB's nodes, with these corrections:
//
//   - [ast.ExplainStmt]: Format is "", "traditional", "tree" or "json".
//   - [ast.ShowStmt]: Limit is set for SHOW WARNINGS and ERRORS, and Extended for SHOW INDEX.
//   - [ast.KillStmt]: Expr is always set, and ConnectionID too if it is a number.
//   - [ast.CreateViewStmt]: CheckOption may be [CheckOptionNone]. The text of Select is as written.
//   - [ast.TableSource]: ColumnNames is set for any derived table, and Source may be a [JSONTable].
//   - [ast.ColumnOption]: the Expr of DEFAULT (expr) is an [ast.ParenthesesExpr], in ALTER COLUMN too.
//   - [ast.Constraint]: Name is the index's name for UNIQUE. For a foreign key it is the
//     CONSTRAINT symbol or empty; see [ForeignKeyIndexName].
//   - [ast.PatternLikeOrIlikeExpr]: Escape is 0 if there is no escape character, and Pattern may be an [EscapedPattern].

// Values that extend TiDB's enumerations.
const (
	// ColumnOptionVisible is VISIBLE in a column's definition.
	ColumnOptionVisible ast.ColumnOptionType = -1
	// ColumnOptionInvisible is INVISIBLE in a column's definition.
	ColumnOptionInvisible ast.ColumnOptionType = -2
	// AlterTableDropConstraint is DROP CONSTRAINT, of any kind, named by Constraint.Name.
	AlterTableDropConstraint ast.AlterTableType = -1
	// AlterTableColumnVisibility is ALTER COLUMN OldColumnName SET Visibility.
	AlterTableColumnVisibility ast.AlterTableType = -2
	// CheckOptionNone is a view without WITH CHECK OPTION.
	CheckOptionNone ast.ViewCheckOption = -1
)

// ForeignKeyIndexName returns the name for the index that a foreign key may have to create, or "".
func ForeignKeyIndexName(key *ast.Constraint) string {
	if key.Name != "" {
		return key.Name
	}
	return key.InColumnName // the grammar leaves this field unused, so the mend keeps the name there
}

// LockTypeOf returns how one of the tables after OF is locked, since a block's locking clauses are merged into one.
func LockTypeOf(clause *ast.SelectLockInfo, table *ast.TableName) ast.SelectLockType {
	if kept := table.OriginTextPosition(); kept < 0 { // nothing else uses a table's position, so the mend keeps it there
		return ast.SelectLockType(-kept)
	}
	return clause.LockType
}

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
	// Variables are the names, without '@', of INTO @a, @b.
	Variables []string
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

// AlterView is ALTER VIEW: it replaces a view that must exist.
type AlterView struct {
	statement
	View *ast.CreateViewStmt
}

// DropStoredProgram is DROP of a trigger, procedure, function or event, none of which can exist.
type DropStoredProgram struct {
	statement
	// Kind is "TRIGGER", "PROCEDURE", "FUNCTION" or "EVENT".
	Kind     string
	Name     *ast.TableName
	IfExists bool
}

// LenientRevoke is a REVOKE with IF EXISTS or IGNORE UNKNOWN USER, which turn errors into warnings.
type LenientRevoke struct {
	statement
	// Revoke is an [ast.RevokeStmt] or [ast.RevokeRoleStmt].
	Revoke                      ast.StmtNode
	IfExists, IgnoreUnknownUser bool
}
