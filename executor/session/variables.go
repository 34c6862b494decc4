package session

import (
	"cmp"
	"math"
	"time"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
)

// UserVariable reads an @variable by its lower-case name.
func (c Connection) UserVariable(name string) (value.Value, *value.Type) {
	return c.s.session.variables.Get(name)
}

// SetUserVariable assigns an @variable.
func (c Connection) SetUserVariable(name string, v value.Value, t *value.Type) error {
	var env expr.Env
	c.s.AttachEnv(&env)
	c.s.session.NoteStateChange()
	return c.s.session.variables.Set(name, v, t, &env, &c.s.undo.variables)
}

// Globals reads the global system variables.
func (c Connection) Globals() Globals { return c.s.session.server.Globals }

// Globals is the part of sysvar.Globals that changes nothing.
type Globals interface {
	Get(*sysvar.Variable) value.Value
	Named(name string) value.Value
	Settings() *sysvar.Settings
}

// SystemVariable reads a system variable by its lower-case name.
func (c Connection) SystemVariable(name string, global bool) (value.Value, error) {
	v, err := sysvar.Lookup(name)
	if err != nil {
		return value.Null, err
	}
	if global || v.Scope == sysvar.GlobalScope {
		return c.s.global(v)
	}
	return c.Variable(v, false), nil
}

// Variable returns the global value of v if that is asked for or is all it has, and otherwise the session's.
func (c Connection) Variable(v *sysvar.Variable, global bool) value.Value {
	s := c.s
	if global || v.Scope == sysvar.GlobalScope {
		val, _ := s.global(v) // a listing shows what could be found out
		return val
	}
	switch v.Name {
	case "last_insert_id", "identity":
		return value.Uint(s.session.results.lastInsertID)
	case "pseudo_thread_id":
		return value.Uint(cmp.Or(s.Vars.Get(v).Uint(), c.ConnectionID()))
	case "warning_count":
		return value.Uint(uint64(s.session.results.conditionCount))
	case "error_count":
		return value.Uint(s.session.results.errorCount())
	case "timestamp":
		now, _ := s.Eval.Convert(value.Double(float64(s.Eval.Now.UnixMicro())/1e6), value.DoubleType(), v.Type())
		return now
	case "tidb_current_ts":
		if s.Tx.Current() != nil {
			return value.Uint(s.Tx.Current().StartTS())
		}
	case "sql_mode": // a stored program replaces these four in their typed form alone
		return value.Text(s.Vars.Mode.String())
	case "character_set_client":
		return value.Text(s.Vars.Client.Charset())
	case "character_set_connection":
		return value.Text(s.Vars.Connection.Charset())
	case "collation_connection":
		return value.Text(s.Vars.Connection.Name())
	case "character_set_database":
		return value.Text(s.Tables.DatabaseCollation().Charset())
	case "collation_database":
		return value.Text(s.Tables.DatabaseCollation().Name())
	}
	return s.Vars.Get(v)
}

// SetVariable gives the session a value that v.Validate returned.
func (c Connection) SetVariable(v *sysvar.Variable, val value.Value) (err error) {
	s := c.s
	switch v.Name {
	case "last_insert_id", "identity":
		s.session.results.lastInsertID = val.Uint()
	case "timestamp":
		s.session.results.fixedTime = timeOfSeconds(val.Double())
	case "gtid_next", "sql_log_bin", "binlog_format", "binlog_row_image", "original_commit_timestamp":
		err = setLogVariable(s, v.Name, val)
	case "tidb_snapshot":
		err = s.setSnapshot(val)
	case "transaction_isolation":
		s.Tx.ForgetNextIsolation()
	case "transaction_read_only":
		s.Tx.ForgetNextAccess()
	case "xa_detach_on_prepare":
		if s.Tx.IsOpen() {
			err = errSetInBranch.New(v.Name)
		}
	case "autocommit":
		if val.Int() != 0 && !s.Vars.Autocommit {
			err = s.Tx.Commit()
		}
	}
	if err == nil {
		s.Vars.Set(v, val)
	}
	return err
}

var errSetInBranch = sqlerr.Define(1766, "HY000",
	"The system variable %s cannot be set when there is an ongoing transaction.")

func timeOfSeconds(seconds float64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(math.Round(seconds * 1e6)))
}
