package session

import (
	"math"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

// userVariables holds the @variables, and what they were when the statement began.
type userVariables struct {
	values, before map[string]userVariable
	// bytes is the size of values.
	bytes int
}

// maxUserVariableBytes bounds all the @variables of a connection.
const maxUserVariableBytes = 256 << 20

var errVariablesTooLarge = sqlerr.Define(3170, "HY000", "Memory capacity of %d bytes for user variables exceeded.")

func (u *userVariables) put(name string, v userVariable) {
	if old, known := u.values[name]; known {
		u.bytes -= len(name) + old.value.MemorySize()
	}
	u.values[name] = v
	u.bytes += len(name) + v.value.MemorySize()
}

type userVariable struct {
	value value.Value
	// typ is nil if the variable was never set.
	typ *value.Type
}

var unsetVariableType = value.TypeOf(value.Null, value.CollationBinary)

func (u *userVariables) checkpoint() { u.before = nil }

func (u *userVariables) restore() {
	for name, v := range u.before {
		u.put(name, v)
	}
}

// UserVariable implements expr.Connection.
func (s *Session) UserVariable(name string) (value.Value, *value.Type) {
	if v := s.users.values[name]; v.typ != nil {
		return v.value, v.typ
	}
	return value.Null, unsetVariableType
}

// UserVariableType implements plan.Environment.
func (s *Session) UserVariableType(name string) *value.Type {
	_, t := s.UserVariable(strings.ToLower(name))
	return t
}

// SetUserVariable implements expr.Connection.
func (s *Session) SetUserVariable(name string, v value.Value, t *value.Type) error {
	u := &s.users
	if u.bytes+v.MemorySize()-u.values[name].value.MemorySize() > maxUserVariableBytes {
		return errVariablesTooLarge.New(maxUserVariableBytes)
	}
	if u.values == nil {
		u.values = map[string]userVariable{}
	}
	if u.before == nil {
		u.before = map[string]userVariable{}
	}
	old := u.values[name]
	if _, saved := u.before[name]; !saved {
		u.before[name] = old
	}
	if t.Code == value.TypeNull && old.typ != nil {
		u.put(name, userVariable{typ: old.typ})
		return nil
	}
	held := expr.AsVariable(&expr.Const{Value: v, Typ: t})
	var env expr.Env
	s.AttachEnv(&env)
	v, _ = held.Eval(&env) // widening cannot fail
	u.put(name, userVariable{v, held.Type()})
	return nil
}

// SystemVariableType implements plan.Environment.
func (s *Session) SystemVariableType(name string, scope plan.VariableScope) (*value.Type, bool, error) {
	v, err := sysvar.Lookup(name)
	if err != nil {
		return nil, false, err
	}
	switch scope {
	case plan.GlobalScope:
		return v.Type(), true, v.CheckRead(sysvar.GlobalScope)
	case plan.SessionScope:
		return v.Type(), false, v.CheckRead(sysvar.SessionScope)
	}
	return v.Type(), v.Scope == sysvar.GlobalScope, nil
}

// SystemVariable implements expr.Connection.
func (s *Session) SystemVariable(name string, global bool) (value.Value, error) {
	v, err := sysvar.Lookup(name)
	if err != nil {
		return value.Null, err
	}
	return s.Variable(v, global), nil
}

// Variable returns the global value of v if that is asked for or is all it has, and otherwise the session's.
func (s *Session) Variable(v *sysvar.Variable, global bool) value.Value {
	if global || v.Scope == sysvar.GlobalScope {
		return s.Server.Globals.Get(v)
	}
	switch v.Name {
	case "last_insert_id", "identity":
		return value.Uint(s.results.lastInsertID)
	case "pseudo_thread_id":
		return value.Uint(s.ConnectionID())
	case "warning_count":
		return value.Uint(uint64(s.results.conditionCount))
	case "error_count":
		return value.Uint(s.errorCount())
	case "timestamp":
		now, _ := s.Context.Convert(value.Double(float64(s.Context.Now.UnixMicro())/1e6), value.DoubleType(), v.Type())
		return now
	case "tidb_current_ts":
		if s.tx.current != nil {
			return value.Uint(s.tx.current.StartTS())
		}
	case "character_set_database":
		return value.Text(s.DatabaseCollation().Charset())
	case "collation_database":
		return value.Text(s.DatabaseCollation().Name())
	}
	return s.Vars.Get(v)
}

func (s *Session) errorCount() (n uint64) {
	for _, c := range s.results.conditions {
		if c.Level == sqlerr.LevelError {
			n++
		}
	}
	return n
}

// DatabaseCollation is that of the selected database, or else the server's.
func (s *Session) DatabaseCollation() value.Collation {
	if db := s.FindDatabase(s.database); db != nil {
		return db.Collation
	}
	return s.Vars.Server
}

// SetVariable gives the session a value that v.Validate returned.
func (s *Session) SetVariable(v *sysvar.Variable, val value.Value) (err error) {
	switch v.Name {
	case "last_insert_id", "identity":
		s.results.lastInsertID = val.Uint()
	case "timestamp":
		s.results.fixedTime = timeOfSeconds(val.Double())
	case "tidb_snapshot":
		err = s.setSnapshot(val)
	case "transaction_isolation":
		s.tx.next.Isolation = ""
	case "transaction_read_only":
		s.tx.next.ReadOnly, s.tx.next.ReadWrite = false, false
	case "autocommit":
		if val.Int() != 0 && !s.Vars.Autocommit {
			err = s.Commit()
		}
	}
	if err == nil {
		s.Vars.Set(v, val)
	}
	return err
}

func timeOfSeconds(seconds float64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(math.Round(seconds * 1e6)))
}
