package executor

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var errUnknownThread = sqlerr.Define(1094, "HY000", "Unknown thread id: %d")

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
	victim := s.Server.Session(id)
	if victim == nil {
		return errUnknownThread.New(id)
	}
	if err := s.Rights().CheckKill(id, victim.Client.User); err != nil {
		return err
	}
	switch {
	case victim == s:
		if !n.Query {
			s.CloseAfterReply()
		}
		return sqlerr.Interrupted.New()
	case n.Query:
		victim.Interrupt()
	default:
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
	case n.Tp == ast.FlushTables, n.Tp == ast.FlushPrivileges, n.Tp == ast.FlushLogs, n.Tp == ast.FlushHosts, n.Tp == ast.FlushStatus:
		return nil
	}
	return sqlerr.Unsupported("this form of FLUSH")
}

func (r *request) analyze(n *ast.AnalyzeTableStmt) error {
	if n.HistogramOperation != ast.HistogramOperationNop || len(n.PartitionNames)+len(n.IndexNames)+len(n.ColumnNames)+len(n.AnalyzeOpts) > 0 {
		return sqlerr.Unsupported("ANALYZE TABLE with options")
	}
	return r.maintain("analyze", n.TableNames, func(t *catalog.Table) error {
		return r.session.Server.Stats.Analyze(r.session.Cancel(), t)
	})
}

// maintain runs an operation on each table in turn, and reports on each in a row or two.
func (r *request) maintain(operation string, names []*ast.TableName, run func(*catalog.Table) error) error {
	s := r.session
	var rows [][]value.Value
	for _, name := range names {
		database, err := s.DatabaseOr(name.Schema.O)
		if err != nil {
			return err
		}
		report := func(kind, text string) {
			rows = append(rows, []value.Value{value.Text(database + "." + name.Name.O), value.Text(operation), value.Text(kind), value.Text(text)})
		}
		switch err := r.maintainOne(database, name.Name.O, run); {
		case err == nil:
			report("status", "OK")
		case s.Fatal(err) != nil:
			return err
		default:
			report("Error", sqlerr.From(err).Message)
			report("status", "Operation failed")
		}
	}
	return r.reply(textColumns("Table", "Op", "Msg_type", "Msg_text"), rows)
}

func (r *request) maintainOne(database, name string, run func(*catalog.Table) error) error {
	s := r.session
	if err := s.Commit(); err != nil {
		return err
	}
	defer s.Rollback()
	t, err := s.OpenTable(database, name, false)
	if err != nil {
		return err
	}
	if t.View != nil || t.System {
		return sqlerr.WrongObject.New(database, name, "BASE TABLE")
	}
	return run(t)
}
