package executor

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/control"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errUnknownThread = sqlerr.Define(1094, "HY000", "Unknown thread id: %d")
)

func (e *Engine) kill(r *execute.Request, n *ast.KillStmt) error {
	s := r.Stmt
	ids, _, err := r.Evaluate(n.Expr)
	if err != nil {
		return err
	}
	var id uint64
	if !ids[0].IsNull() {
		id = uint64(s.Eval.ToInt(ids[0]))
	}
	switch victim := e.server.Session(id); {
	case victim == nil:
		return e.killElsewhere(s, id, n.Query)
	case id == s.Conn.ConnectionID():
		if !n.Query {
			s.CloseAfterReply()
		}
		return sqlerr.Interrupted.New()
	default:
		return e.killAs(s.Access.Rights(), victim, n.Query)
	}
}

func (e *Engine) killAs(killer *account.Account, victim *session.Session, queryOnly bool) error {
	if err := killer.CheckKill(victim.ConnectionID(), new(account.Cursor).Current(e.server.Accounts, victim.Login)); err != nil {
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
func (e *Engine) flush(r *execute.Request, n *ast.FlushStmt) error {
	s := r.Stmt
	switch {
	case n.Tp == ast.FlushTables && n.ReadLock && len(n.Tables) == 0:
		return s.Locks.TakeReadLock()
	case n.Tp == ast.FlushTables && n.ReadLock:
		return control.LockForReading(r, n.Tables)
	case n.Tp == ast.FlushTables, n.Tp == ast.FlushPrivileges, n.Tp == ast.FlushLogs, n.Tp == ast.FlushHosts:
		return nil
	case n.Tp == ast.FlushStatus:
		counters := &e.server.Counters
		counters.FailedLogins.Store(0)
		counters.RefusedConnections.Store(0)
		counters.MostConnections.Store(int64(e.server.SessionCount()))
		return nil
	}
	return sqlerr.Unsupported("this form of FLUSH")
}

func (e *Engine) shutDown(*execute.Request, *ast.ShutdownStmt) error {
	e.shutdown()
	return nil
}
