package executor

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errUnknownThread = sqlerr.Define(1094, "HY000", "Unknown thread id: %d")
	errNoSuchTrigger = sqlerr.Define(1360, "HY000", "Trigger does not exist")
	errNoSuchEvent   = sqlerr.Define(1539, "HY000", "Unknown event '%s'")
)

func (r *request) kill(n *ast.KillStmt) error {
	s := r.session
	ids, _, err := r.evaluate(n.Expr)
	if err != nil {
		return err
	}
	var id uint64
	if !ids[0].IsNull() {
		id = uint64(s.Context.ToInt(ids[0]))
	}
	switch victim := s.Server.Session(id); victim {
	case nil:
		return r.engine.killElsewhere(s, id, n.Query)
	case s:
		if !n.Query {
			s.CloseAfterReply()
		}
		return sqlerr.Interrupted.New()
	default:
		return killAs(s.Rights(), victim, n.Query)
	}
}

func killAs(killer *account.Account, victim *session.Session, queryOnly bool) error {
	if err := killer.CheckKill(victim.ConnectionID(), new(account.Cursor).Current(victim.Server.Accounts, victim.Login)); err != nil {
		return err
	}
	if queryOnly {
		victim.Interrupt()
	} else {
		victim.Kill()
	}
	return nil
}

// flush has no caches or logs to flush: every change is on disk and in force once it commits.
func (r *request) flush(n *ast.FlushStmt) error {
	s := r.session
	if err := s.Commit(); err != nil {
		return err
	}
	switch {
	case n.Tp == ast.FlushTables && n.ReadLock && len(n.Tables) == 0:
		return s.TakeReadLock()
	case n.Tp == ast.FlushTables && n.ReadLock:
		return r.lockTables(readLocksOn(n.Tables))
	case n.Tp == ast.FlushTables, n.Tp == ast.FlushPrivileges, n.Tp == ast.FlushLogs, n.Tp == ast.FlushHosts:
		return nil
	case n.Tp == ast.FlushStatus:
		counters := &s.Server.Counters
		counters.FailedLogins.Store(0)
		counters.RefusedConnections.Store(0)
		counters.MostConnections.Store(int64(s.Server.SessionCount()))
		return nil
	}
	return sqlerr.Unsupported("this form of FLUSH")
}

// dropStoredProgram finds nothing to drop, since none can be made.
func (r *request) dropStoredProgram(n *parse.DropStoredProgram) error {
	s := r.session
	database, err := s.DatabaseOr(n.Name.Schema.O)
	if err == nil {
		err = s.Commit()
	}
	if err != nil {
		return err
	}
	missing := sqlerr.DoesNotExist.New(n.Kind, database+"."+n.Name.Name.O)
	switch {
	case n.Kind == "TRIGGER":
		missing = errNoSuchTrigger.New()
	case n.Kind == "EVENT" && !n.IfExists:
		missing = errNoSuchEvent.New(n.Name.Name.O)
	}
	if !n.IfExists {
		return missing
	}
	s.Context.Note(missing)
	return nil
}
