package bind

import (
	"encoding/binary"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// Settings are all that a plan rests on besides its text, parameter types and tables.
type Settings struct {
	expr.Settings
	// Database is the selected one, or empty.
	Database string
	Locking  plan.Locking
	// LeastGathered is the optimizer's.
	LeastGathered uint64
}

// AppendKey appends bytes that no other settings have.
func (s *Settings) AppendKey(key []byte) []byte {
	key = binary.LittleEndian.AppendUint32(key, uint32(s.Mode))
	key = binary.LittleEndian.AppendUint16(key, uint16(s.Collation))
	key = binary.LittleEndian.AppendUint16(key, uint16(s.Client))
	key = append(key, byte(s.DivPrecisionIncrement), byte(value.Bool(s.Strict).Int()))
	key = binary.AppendUvarint(append(key, byte(s.Locking)), s.LeastGathered)
	return append(binary.AppendUvarint(key, uint64(len(s.Database))), s.Database...)
}

// An Environment is what binding may ask of the connection.
type Environment interface {
	// Table takes the metadata lock on a table or view, and returns its newest definition.
	Table(name TableName) (*catalog.Table, error)
	// Function does the same for a stored function. inView is as in a TableName.
	Function(database, name string, inView bool) (*catalog.Program, error)
	UserVariableType(name string) *value.Type
	// SystemVariableType checks that a variable may be read in the scope, and
	// says whether it is the global value that is meant.
	SystemVariableType(name string, scope VariableScope) (t *value.Type, global bool, err error)
}

// A TableName is a table as a statement names it.
type TableName struct {
	Database, Name string
	// AsOf is the time of an AS OF TIMESTAMP clause, or nil.
	AsOf expr.Expr
	// InView is set for a name in a view, which never means a temporary table.
	InView bool
	// Written is set when the only table of a statement that writes is first opened.
	Written bool
}

// A VariableScope is the qualifier of a system variable.
type VariableScope uint8

// The qualifiers.
const (
	AnyScope VariableScope = iota
	SessionScope
	GlobalScope
)
