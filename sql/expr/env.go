package expr

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/value"
)

// Settings are the connection's variables that decide what an expression means.
// They are part of a cached plan's key.
type Settings struct {
	Mode value.Mode
	// Collation is collation_connection, and Client stands for character_set_client. Zero is utf8mb4.
	Collation, Client     value.Collation
	DivPrecisionIncrement int
	// Strict is as in [sqlerr.Diagnostics]. It follows from the statement and the mode.
	Strict bool

	// literalYears is set within the comparisons of rows in which 20 does not stand for the YEAR 2020.
	literalYears bool
}

// StringLiteral is the value of a string without an introducer, whether it is bound or lifted.
func (s *Settings) StringLiteral(text string) value.Value {
	v, _ := value.ClientString(text, cmp.Or(s.Client, value.CollationDefault), s.Collation)
	return v
}

// An Env is the state of one execution of a statement.
type Env struct {
	*value.Context
	// Cancel ends when the statement is killed or times out; its cause is the error to return.
	Cancel     context.Context
	Slots      []value.Value
	Params     []value.Value
	Connection Connection
	Subqueries Subqueries
	// Memory may be nil.
	Memory Memory
	// Scratch must be cleared between executions.
	Scratch Scratch
}

// Memory is told how many bytes the results of functions hold together, once that is much. It may fail the statement.
type Memory interface {
	HoldResults(size int) error
}

// Subqueries runs the subqueries of the statement.
type Subqueries interface {
	Evaluate(subquery Expr) (value.Value, error)
}

// Connection is what functions may ask of the connection.
type Connection interface {
	ConnectionID() uint64
	// IsConnected reports whether a connection of this server has the id.
	IsConnected(id uint64) bool
	// QueryAttribute returns what the client sent under a name with the statement, or NULL.
	QueryAttribute(name string) value.Value
	// Database is empty if none is selected.
	Database() string
	// User is who logged in, and Account the account they matched, as user@host.
	User() string
	Account() string
	// Roles spells the active roles, and RoleGraph who holds which.
	Roles() string
	RoleGraph() string

	LastInsertID() uint64
	SetLastInsertID(id uint64)
	RowCount() int64
	FoundRows() uint64

	// UserVariable takes a lower-case name. One never set has the type of NULL.
	UserVariable(name string) (value.Value, *value.Type)
	SetUserVariable(name string, v value.Value, t *value.Type) error
	// SystemVariable reads a variable by its lower-case name.
	SystemVariable(name string, global bool) (value.Value, error)
	// MaxAllowedPacket bounds the size of a function's result.
	MaxAllowedPacket() int
	// OpenFile opens one of the server's files, if the account may read it.
	OpenFile(name string) (*os.File, error)

	// GetLock and the three after it serve GET_LOCK and its family. A negative timeout waits for ever.
	GetLock(name string, timeout time.Duration) (acquired bool, err error)
	ReleaseLock(name string) (released bool)
	ReleaseAllLocks() int
	LockHolder(name string) (connectionID uint64, held bool)

	// These are WAIT_FOR_EXECUTED_GTID_SET and SOURCE_POS_WAIT. A nil deadline never comes.
	AwaitGTIDs(set gtid.Set, deadline <-chan time.Time) (reached bool, err error)
	AwaitSourcePosition(file string, offset int64, deadline <-chan time.Time) (value.Value, error)
}
