package executor

import (
	"errors"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/ddl"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// A request is a parsed statement to run once.
type request struct {
	*connection
	stmt *parse.Statement
	args arguments
	out  wire.Output
}

func (c *connection) raise(stmt *parse.Statement) {
	for _, warning := range stmt.Warnings {
		c.session.Context.Warn(sqlerr.From(warning))
	}
}

func (c *connection) run(r *request) (wire.Result, error) {
	c.raise(r.stmt)
	if err := c.session.AuthorizeStatement(r.stmt.Node); err != nil {
		if errors.Is(err, account.ErrNoRule) {
			err = r.unsupported()
		}
		return wire.Result{}, err
	}
	switch n := r.stmt.Node.(type) {
	case *ast.PrepareStmt:
		return wire.Result{Info: "Statement prepared"}, r.prepareNamed(n)
	case *ast.ExecuteStmt:
		return r.executeNamed(n)
	case *parse.SelectInto:
		return r.selectInto(n)
	case *ast.LoadDataStmt:
		return r.loadData(n)
	}
	switch node := r.stmt.Node; {
	case hasPlan(node):
		x, err := c.compile(r.stmt, node, r.args)
		if err != nil {
			return wire.Result{}, err
		}
		return x.execute(r.args.values, r.out)
	case ddl.Handles(node):
		return r.define()
	case account.Handles(node):
		return wire.Result{}, r.manageAccounts()
	}
	return wire.Result{}, r.command()
}

// command runs the statements that count no rows.
func (r *request) command() error {
	s := r.session
	switch n := r.stmt.Node.(type) {
	case *parse.Begin:
		return r.begin(n)
	case *ast.CommitStmt:
		return r.end(true, n.CompletionType)
	case *ast.RollbackStmt:
		if n.SavepointName != "" {
			return s.RollbackTo(n.SavepointName)
		}
		return r.end(false, n.CompletionType)
	case *ast.SavepointStmt:
		return s.Savepoint(n.Name)
	case *ast.ReleaseSavepointStmt:
		return s.ReleaseSavepoint(n.Name)
	case *parse.SetTransaction:
		return r.setTransaction(n)
	case *parse.LockTables:
		return r.lockTables(n)
	case *ast.UnlockTablesStmt:
		return r.unlockTables()

	case *parse.Empty:
		return nil
	case *ast.UseStmt:
		return s.UseDatabase(n.DBName)
	case *parse.Set:
		return r.set(n)
	case *ast.DoStmt:
		_, _, err := r.evaluate(n.Exprs...)
		return err
	case *ast.DeallocateStmt:
		return r.deallocate(n)

	case *ast.ShowStmt:
		return r.show(n)
	case *ast.ExplainStmt:
		return r.explain(n)
	case *ast.NonTransactionalDMLStmt:
		return r.batch(n)

	case *ast.KillStmt:
		return r.kill(n)
	case *ast.FlushStmt:
		return r.flush(n)
	case *ast.AnalyzeTableStmt:
		return r.analyze(n)
	case *ast.OptimizeTableStmt:
		return r.optimize(n)
	case *parse.TableMaintenance:
		return r.tableMaintenance(n)
	case *parse.DropStoredProgram:
		return r.dropStoredProgram(n)
	case *ast.AdminStmt:
		return r.adminCheck(n)
	case *ast.BRIEStmt:
		return r.backup(n)
	case *ast.ShutdownStmt:
		r.engine.shutdown()
		return nil
	}
	return r.unsupported()
}

// unsupported names the statement by its first words.
func (r *request) unsupported() error {
	words := strings.Fields(strings.ToUpper(r.stmt.Text[:min(len(r.stmt.Text), 64)]))
	return sqlerr.Unsupported(strings.Join(words[:min(len(words), 2)], " "))
}

// define runs DDL, which commits the open transaction before and its own after, unless its table is temporary.
func (r *request) define() (wire.Result, error) {
	s := r.session
	s.BoundParams = r.args.values
	if ddl.IsTemporary(r.stmt.Node) {
		return ddl.Run(s, r.stmt)
	}
	if err := commitForDefinition(s); err != nil {
		return wire.Result{}, err
	}
	result, err := ddl.Run(s, r.stmt)
	if err != nil {
		s.Rollback()
		return result, err
	}
	return result, s.Commit()
}

// manageAccounts commits the open transaction, as DDL does, and changes accounts.
func (r *request) manageAccounts() error {
	s := r.session
	if err := commitForDefinition(s); err != nil {
		return err
	}
	actor := s.Actor()
	actor.CheckTable = func(database, name string) error {
		_, err := s.FindTable(database, name)
		return err
	}
	return s.Server.Accounts.Run(s.Cancel(), &actor, r.stmt.Node)
}

func commitForDefinition(s *session.Session) error {
	if err := s.BeginWrite(); err != nil {
		return err
	}
	return s.Commit()
}

// evaluate computes expressions that stand outside any query.
func (r *request) evaluate(exprs ...ast.ExprNode) ([]value.Value, []value.ResultColumn, error) {
	if len(exprs) == 0 {
		return nil, nil, nil
	}
	p, err := plan.BindValues(r.session, r.bindRequest(r.stmt, r.stmt.Node, r.args), exprs)
	if err != nil {
		return nil, nil, err
	}
	x, err := r.ready(p)
	if err != nil {
		return nil, nil, err
	}
	found := r.session.FoundRows()
	defer r.session.SetFoundRows(found)
	var result collector
	if err := x.executeQuery(r.args.values, &result, 1); err != nil {
		return nil, nil, err
	}
	return result.rows[0], result.columns, nil
}
