package session

import (
	"context"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errLogBinInTransaction = sqlerr.Define(1694, "HY000", "Cannot modify @@session.sql_log_bin inside a transaction")
	errNextInTransaction   = sqlerr.Define(1768, "HY000",
		"The system variable @@SESSION.GTID_NEXT cannot change inside a transaction.")
	errGTIDsOff = sqlerr.Define(1781, "HY000",
		"@@SESSION.GTID_NEXT cannot be set to UUID:NUMBER when @@GLOBAL.GTID_MODE = OFF.")
)

// Replication is what sessions and reports may ask of the server's log and replica.
type Replication interface {
	// AwaitPosition is SOURCE_POS_WAIT. The deadline may be nil.
	AwaitPosition(ctx context.Context, target binlog.Position, deadline <-chan time.Time) (value.Value, error)
	Measure() []txn.Measurement
	StatusVariables() map[string]any
}

// AwaitGTIDs is WAIT_FOR_EXECUTED_GTID_SET.
func (c Connection) AwaitGTIDs(set gtid.Set, deadline <-chan time.Time) (bool, error) {
	return c.s.session.server.History.Await(c.s.Context(), set, deadline)
}

// AwaitSourcePosition is SOURCE_POS_WAIT.
func (c Connection) AwaitSourcePosition(file string, offset int64, deadline <-chan time.Time) (value.Value, error) {
	target := binlog.Position{File: file, Offset: offset}
	return c.s.session.server.Replication.AwaitPosition(c.s.Context(), target, deadline)
}

// global returns the global value of v. Three are not kept with the others, and have to be found out.
func (s *Statement) global(v *sysvar.Variable) (value.Value, error) {
	history := s.session.server.History
	switch v.Name {
	case "server_uuid":
		uuid, err := history.Server()
		return value.Text(uuid.String()), err
	case "gtid_executed":
		executed, err := history.Executed(s.Context())
		return value.Text(executed.String()), err
	case "gtid_purged":
		status, err := history.Status(s.Context())
		return value.Text(status.Purged.String()), err
	}
	return s.Conn.Globals().Get(v), nil
}

// setLogVariable checks a session's variable that decides what is logged, and does what it asks for.
func setLogVariable(s *Statement, name string, val value.Value) error {
	hasLog := s.session.server.History.Log != nil
	switch {
	case name == "gtid_next":
		return setNextGTID(s, val.Str())
	case !hasLog:
		return nil
	case name == "binlog_format" && val.Str() == "STATEMENT":
		return record.ErrStatementFormat
	case name == "sql_log_bin" && s.Tx.IsOpen():
		return errLogBinInTransaction.New()
	}
	return requireVariablesAdmin(s)
}

func requireVariablesAdmin(s *Statement) error {
	return s.Access.Rights().Require(account.Super | account.SystemVariablesAdmin | account.SessionVariablesAdmin)
}

func setNextGTID(s *Statement, text string) error {
	g, err := gtid.Parse(text)
	switch {
	case s.Tx.IsOpen() && (err == nil || s.Log.IsAssigned()), s.Log.Unfinished() != nil:
		return errNextInTransaction.New()
	case err != nil:
		s.Log.Forget()
		return nil //nolint:nilerr // it is AUTOMATIC or ANONYMOUS
	case s.Conn.Globals().Named("gtid_mode").Str() == "OFF":
		return errGTIDsOff.New()
	case g.Tag != "":
		return sqlerr.Unsupported("transactions with tagged GTIDs")
	}
	if err := requireVariablesAdmin(s); err != nil {
		return err
	}
	return s.Log.SetNext(s.Context(), g)
}
