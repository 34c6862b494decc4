package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/auth"
)

// A ProgramKind is a kind of stored program, spelled as its keyword.
type ProgramKind string

// The kinds. Procedures and functions are called routines.
const (
	Procedure ProgramKind = "PROCEDURE"
	Function  ProgramKind = "FUNCTION"
	Trigger   ProgramKind = "TRIGGER"
	Event     ProgramKind = "EVENT"
)

// A ProgramHead is what the definition of any stored program begins with.
type ProgramHead struct {
	Kind        ProgramKind
	Definer     *auth.UserIdentity
	Name        *ast.TableName
	IfNotExists bool
}

// Characteristics are the options of a routine. A zero field was not written.
type Characteristics struct {
	Comment       *string
	Deterministic bool
	// DataAccess is CONTAINS SQL, NO SQL, READS SQL DATA or MODIFIES SQL DATA. Security is DEFINER or INVOKER.
	DataAccess, Security string
}

// CreateRoutine is CREATE PROCEDURE or CREATE FUNCTION.
type CreateRoutine struct {
	statement
	ProgramHead
	// Parameters is the text between the parentheses.
	Parameters string
	// Returns is nil for a procedure.
	Returns *DeclaredType
	Characteristics
	Body *Body
}

// AlterRoutine is ALTER PROCEDURE or ALTER FUNCTION.
type AlterRoutine struct {
	statement
	Kind ProgramKind
	Name *ast.TableName
	Characteristics
}

// A Firing says when a trigger runs.
type Firing struct {
	// Timing is BEFORE or AFTER. Change is INSERT, UPDATE or DELETE.
	Timing, Change string
}

// The six kinds of trigger.
var (
	BeforeInsert, AfterInsert = Firing{"BEFORE", "INSERT"}, Firing{"AFTER", "INSERT"}
	BeforeUpdate, AfterUpdate = Firing{"BEFORE", "UPDATE"}, Firing{"AFTER", "UPDATE"}
	BeforeDelete, AfterDelete = Firing{"BEFORE", "DELETE"}, Firing{"AFTER", "DELETE"}
)

// CreateTrigger is CREATE TRIGGER.
type CreateTrigger struct {
	statement
	ProgramHead
	Firing Firing
	Table  *ast.TableName
	// Neighbor, unless nil, is the trigger that it follows or, if Precedes is set, that it precedes.
	Neighbor *string
	Precedes bool
	Body     *Body
}

// A Schedule is ON SCHEDULE. It has either At, or Every and Unit with perhaps Starts and Ends.
type Schedule struct {
	At, Every, Starts, Ends ast.ExprNode
	Unit                    string
}

// The states of an event.
const (
	EventEnabled           = "ENABLED"
	EventDisabled          = "DISABLED"
	EventDisabledOnReplica = "REPLICA_SIDE_DISABLED"
)

// DefineEvent is CREATE EVENT or ALTER EVENT. A zero field was not written.
type DefineEvent struct {
	statement
	ProgramHead
	Alters   bool
	Schedule *Schedule
	Preserve *bool
	NewName  *ast.TableName
	Status   string
	Comment  *string
	Body     *Body
}

// ShowCreateProgram is SHOW CREATE of a stored program.
type ShowCreateProgram struct {
	statement
	Kind ProgramKind
	Name *ast.TableName
}

// Call is CALL.
type Call struct {
	statement
	step
	Name      *ast.TableName
	Arguments []*Part
}

// Signal is SIGNAL or RESIGNAL.
type Signal struct {
	statement
	step
	Resignals bool
	// State is empty if RESIGNAL names no condition.
	State string
	// Items has, by name, the values of the SET clause.
	Items map[string]*Part
}

// GetDiagnostics is GET DIAGNOSTICS.
type GetDiagnostics struct {
	statement
	step
	Stacked bool
	// Condition is its number, or nil if the items are those of the statement.
	Condition *Part
	// Items names what each of Targets gets.
	Items   []string
	Targets []Target
}

// SignalItems are the items of a condition that SIGNAL can set, in the order in which it evaluates them.
var SignalItems = []string{
	"CLASS_ORIGIN", "SUBCLASS_ORIGIN", "CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "CATALOG_NAME",
	"SCHEMA_NAME", "TABLE_NAME", "COLUMN_NAME", "CURSOR_NAME", "MESSAGE_TEXT", "MYSQL_ERRNO",
}

// odbcUnitPrefix begins the other name of an interval's unit.
const odbcUnitPrefix = "SQL_TSI_"

// conditionItems are what GET DIAGNOSTICS can read of a condition.
var conditionItems = append([]string{"RETURNED_SQLSTATE"}, SignalItems...)
