// Package replication runs the statements and commands of the binary log and of replication. The work is done below
// it: by record and source for a source, and by replica and replay for a replica.
//
// The package is internal to Percolite and makes no promise to other programs.
package replication

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/executor/replica"
	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var (
	errNoSuchLog     = sqlerr.Define(1373, "HY000", "Target log not found in binlog index")
	errBadFileNumber = sqlerr.Define(3567, "HY000", "The requested value '%d' for the next binary log index is out "+
		"of range. Please use a value between '1' and '2000000000'.")
)

// Tasks has the parts of the server that the statements act on.
type Tasks struct {
	History *record.History
	Replica *replica.Replica
}

// needed has the values that variables must have on a server with a log.
var needed = map[string]string{"gtid_mode": "ON", "binlog_checksum": "CRC32"}

// Configure brings the global variables in line with the options that the server
// was given. It returns the path of the log's files, or "" if there is no log.
func Configure(globals *sysvar.Globals, options map[string]string) (base string, err error) {
	if globals.Settings().Replication.SuperReadOnly {
		readOnly, _ := sysvar.Lookup("read_only")
		globals.Set(readOnly, value.Int(1))
	}
	if globals.Named("log_bin").Int() == 0 {
		return "", nil
	}
	base = sysvar.LogName(options["log_bin"])
	if base == "" {
		base = record.DefaultName
	}
	path := base
	if !filepath.IsAbs(path) {
		path = filepath.Join(globals.Named("datadir").Str(), path)
	}
	implied := map[string]string{"log_bin_basename": path, "enforce_gtid_consistency": "ON"}
	for name, text := range needed {
		if _, given := options[name]; given && globals.Named(name).Str() != text {
			return "", fmt.Errorf("the binary log needs %s = %s", name, text)
		}
		implied[name] = text
	}
	if globals.Named("binlog_format").Str() == "STATEMENT" {
		return "", record.ErrStatementFormat
	}
	updates := "ON"
	for _, name := range []string{"log_slave_updates", "log_replica_updates"} {
		if text, given := options[name]; given {
			updates = text
		}
	}
	implied["log_slave_updates"], implied["log_replica_updates"] = updates, updates
	for name, text := range implied {
		if err := globals.Configure(name, text); err != nil {
			return "", err
		}
	}
	return base, nil
}

// A GlobalSetter makes a validated value of a global variable current, and stores it.
type GlobalSetter = func(context.Context, *sysvar.Variable, value.Value, parse.Scope) error

// GuardGlobals returns a setter that does what replication's variables ask for, and leaves the rest to set.
func (t *Tasks) GuardGlobals(live *sysvar.Globals, set GlobalSetter) GlobalSetter {
	readOnly, _ := sysvar.Lookup("read_only")
	superReadOnly, _ := sysvar.Lookup("super_read_only")
	return func(ctx context.Context, v *sysvar.Variable, val value.Value, scope parse.Scope) (err error) {
		switch text, isNeeded := needed[v.Name]; {
		case v.Name == "gtid_purged":
			return t.History.SetPurged(ctx, val.Str())
		case v.Name == "sql_replica_skip_counter": // a later run must not skip again
			live.Set(v, val)
			return nil
		case t.History.Log != nil && isNeeded && val.Str() != text:
			return sqlerr.Unsupported(fmt.Sprintf("%s = %s with the binary log", v.Name, val))
		case t.History.Log != nil && v.Name == "binlog_format" && val.Str() == "STATEMENT":
			return record.ErrStatementFormat
		case v == superReadOnly && val.Int() != 0:
			err = set(ctx, readOnly, val, scope)
		case v == readOnly && val.Int() == 0:
			err = set(ctx, superReadOnly, val, scope)
		}
		if err != nil {
			return err
		}
		return set(ctx, v, val, scope)
	}
}

// FlushLogs begins a new file, if there is a log.
func (t *Tasks) FlushLogs() error {
	if t.History.Log == nil {
		return nil
	}
	return t.History.Log.Rotate(nil)
}

// PurgeLogs is PURGE BINARY LOGS.
func (t *Tasks) PurgeLogs(r *execute.Request, n *parse.PurgeLogs) error {
	log := t.History.Log
	if log == nil {
		return nil
	}
	if n.Before == nil {
		found, err := log.PurgeTo(n.To)
		if err == nil && !found {
			return errNoSuchLog.New()
		}
		return err
	}
	values, columns, err := r.Evaluate(n.Before)
	if err != nil {
		return err
	}
	before, err := r.Stmt.Eval.Convert(values[0], columns[0].Type, value.TemporalType(value.TypeDateTime, 6))
	if err != nil || before.IsNull() {
		return sqlerr.WrongArguments.New("PURGE LOGS BEFORE")
	}
	return log.PurgeOlder(before.Instant(r.Stmt.Eval.Zone))
}

// ResetLogs is RESET BINARY LOGS AND GTIDS.
func (t *Tasks) ResetLogs(r *execute.Request, n *parse.ResetLogs) error {
	if n.To == 0 || n.To > 2e9 {
		return errBadFileNumber.New(n.To)
	}
	if err := r.Stmt.Locks.PauseWrites(); err != nil {
		return err
	}
	return t.History.Reset(r.Stmt.Context(), int(n.To))
}

// ChangeSource is CHANGE REPLICATION SOURCE.
func (t *Tasks) ChangeSource(r *execute.Request, n *parse.ChangeSource) error {
	return t.Replica.ChangeSource(r.Stmt.Context(), n.Options)
}

// ChangeFilter is CHANGE REPLICATION FILTER.
func (t *Tasks) ChangeFilter(r *execute.Request, n *parse.ChangeFilter) error {
	return t.Replica.ChangeFilter(r.Stmt.Context(), n.Rules)
}

// ControlReplica is START REPLICA and STOP REPLICA.
func (t *Tasks) ControlReplica(r *execute.Request, n *parse.ControlReplica) error {
	threads := replica.Threads{Receiver: n.Receiver, Applier: n.Applier}
	if !n.Start {
		return t.Replica.Stop(r.Stmt.Context(), threads)
	}
	until, err := replica.UntilOf(n.Until)
	if err != nil {
		return err
	}
	return t.Replica.Start(r.Stmt.Context(), threads, until)
}

// ResetReplica is RESET REPLICA.
func (t *Tasks) ResetReplica(r *execute.Request, n *parse.ResetReplica) error {
	return t.Replica.Reset(r.Stmt.Context(), n.All)
}

// AwaitPosition implements session.Replication.
func (t *Tasks) AwaitPosition(ctx context.Context, p binlog.Position, deadline <-chan time.Time) (value.Value, error) {
	return t.Replica.AwaitPosition(ctx, p, deadline)
}

// Measure implements session.Replication.
func (t *Tasks) Measure() []txn.Measurement {
	if t.History.Log == nil {
		return t.Replica.Measure()
	}
	return append(t.History.Log.Measure(), t.Replica.Measure()...)
}

// StatusVariables implements session.Replication.
func (t *Tasks) StatusVariables() map[string]any {
	var semi source.SemiSync
	if t.History.Log != nil {
		semi = t.History.Log.SemiSync()
	}
	onOff := map[bool]string{false: "OFF", true: "ON"}
	return map[string]any{
		"Rpl_semi_sync_replica_status": onOff[t.Replica.IsSemiSync()],
		"Rpl_semi_sync_source_status":  onOff[semi.Active], "Rpl_semi_sync_source_clients": semi.Replicas,
		"Rpl_semi_sync_source_no_times": semi.Lapses, "Rpl_semi_sync_source_no_tx": semi.Unacknowledged,
		"Rpl_semi_sync_source_yes_tx": semi.Acknowledged,
	}
}
