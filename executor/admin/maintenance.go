package admin

import (
	"errors"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A message is the Msg_type and Msg_text of one row of a maintenance statement's result.
type message struct{ kind, text string }

var statusOK = message{"status", "OK"}

var errNoRepair = errors.New("the table has nothing that can be repaired")

// Analyze is ANALYZE TABLE.
func (a *Tasks) Analyze(r *execute.Request, n *ast.AnalyzeTableStmt) error {
	return maintain(r, "analyze", n.TableNames, a.sample, statusOK)
}

func (a *Tasks) sample(r *execute.Request, t *catalog.Table) error {
	if err := a.Stats.Analyze(r.Stmt.Context(), t); err != nil {
		return err
	}
	return a.refreshHistograms(r, t)
}

// Optimize rebuilds each table, as InnoDB does.
func (a *Tasks) Optimize(r *execute.Request, n *ast.OptimizeTableStmt) error {
	return maintain(r, "optimize", n.Tables, a.rebuild,
		message{"note", "Table does not support optimize, doing recreate + analyze instead"}, statusOK)
}

func (a *Tasks) rebuild(r *execute.Request, t *catalog.Table) error {
	r.Stmt.Tx.Rollback() // the rebuild takes its own locks
	name := &ast.TableName{Schema: ast.NewCIStr(t.Database), Name: ast.NewCIStr(t.Name)}
	force := &parse.AlterTable{Table: name, Alterations: []parse.Alteration{&parse.Rebuild{}}}
	rebuild := &execute.Request{Frame: r.Frame, Parsed: &parse.Statement{Node: force}}
	if err := ddl.Handler(a.DDL, (*ddl.Runner).AlterTable)(rebuild, force); err != nil {
		return err
	}
	return withTable(r, t.Database, t.Name, a.sample)
}

func (a *Tasks) repair(r *execute.Request, t *catalog.Table) error {
	if t.Partitioning == nil {
		return errNoRepair
	}
	return a.repairPartitions(r, t)
}

// TableMaintenance is CHECK, CHECKSUM and REPAIR TABLE.
func (a *Tasks) TableMaintenance(r *execute.Request, n *parse.TableMaintenance) error {
	switch n.Operation {
	case "checksum":
		return checksum(r, n)
	case "repair":
		return maintain(r, "repair", n.Tables, a.repair, statusOK)
	}
	return maintain(r, "check", n.Tables, a.checkTable, statusOK)
}

// maintain runs an operation on each table in turn, and reports for each its failure, or else success.
func maintain(r *execute.Request, operation string, names []*ast.TableName, run task, success ...message) error {
	s := r.Stmt
	var rows [][]value.Value
	for _, name := range names {
		database, err := s.Tables.DatabaseOr(name.Schema.O)
		if err != nil {
			return err
		}
		messages := success
		err = withTable(r, database, name.Name.O, run)
		if operation == "check" && sqlerr.WrongObject.Matches(err) {
			err = checkView(r, database, name.Name.O)
		}
		switch {
		case err == nil:
		case errors.Is(err, errNoRepair):
			messages = []message{{"note", "The storage engine for the table doesn't support repair"}}
		case s.Fatal(err) != nil:
			return err
		case isCorrupt(err):
			messages = []message{{"Error", sqlerr.From(err).Message}, {"error", "Corrupt"}}
		default:
			messages = []message{{"Error", sqlerr.From(err).Message}, {"status", "Operation failed"}}
		}
		for _, m := range messages {
			rows = append(rows, []value.Value{value.Text(database + "." + name.Name.O), value.Text(operation),
				value.Text(m.kind), value.Text(m.text)})
		}
	}
	return r.Reply(execute.TextColumns("Table", "Op", "Msg_type", "Msg_text"), rows)
}

// withTable runs a task on a base table in a transaction that changes nothing.
func withTable(r *execute.Request, database, name string, run task) error {
	s := r.Stmt
	defer s.Tx.Rollback()
	t, err := s.Tables.OpenTable(database, name, false)
	if err != nil {
		return err
	}
	if t.View != nil || t.System {
		return sqlerr.WrongObject.New(database, name, "BASE TABLE")
	}
	return run(r, t)
}
