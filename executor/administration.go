package executor

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/control"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/globals"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// flush has no caches to flush: every change is on disk and in force once it commits.
func (e *Engine) flush(r *execute.Request, n *ast.FlushStmt) error {
	s := r.Stmt
	switch {
	case n.Tp == ast.FlushTables && n.ReadLock && len(n.Tables) == 0:
		return s.Locks.TakeReadLock()
	case n.Tp == ast.FlushTables && n.ReadLock:
		return control.LockForReading(r, n.Tables)
	case n.Tp == ast.FlushLogs && (n.LogType == ast.LogTypeDefault || n.LogType == ast.LogTypeBinary):
		return e.replication.FlushLogs()
	case n.Tp == ast.FlushTables, n.Tp == ast.FlushLogs, n.Tp == ast.FlushHosts,
		n.Tp == parse.FlushOptimizerCosts:
		return nil
	case n.Tp == ast.FlushPrivileges:
		e.server.Accounts.Usage.ResetFailures()
		fallthrough
	case n.Tp == parse.FlushUserResources:
		e.server.Accounts.Usage.ResetHours()
		return nil
	case n.Tp == ast.FlushStatus:
		e.server.FlushStatus()
		return nil
	}
	return sqlerr.Unsupported("this form of FLUSH")
}

func (e *Engine) flushAll(r *execute.Request, n *parse.FlushAll) error {
	for _, option := range n.Options {
		if err := e.flush(r, option); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) resetPersist(r *execute.Request, n *parse.ResetPersist) error {
	err := e.globals.Reset(r.Stmt.Context(), n.Name)
	if n.IfExists && globals.ErrNotPersisted.Matches(err) {
		r.Stmt.Warn(sqlerr.From(err))
		return nil
	}
	return err
}

func (e *Engine) shutDown(*execute.Request, *ast.ShutdownStmt) error {
	e.shutdown()
	return nil
}
