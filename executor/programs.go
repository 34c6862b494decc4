package executor

import (
	"cmp"
	"context"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/scheduler"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// Outermost implements program.Host.
func (c *connection) Outermost() *execute.Frame { return c.frame }

// Dispatch implements program.Host.
func (c *connection) Dispatch(r *execute.Request) (value.Result, error) { return c.dispatch(r) }

func (c *connection) call(r *execute.Request, n *parse.Call) error { return c.programs.Call(r, n) }

func (c *connection) signal(r *execute.Request, n *parse.Signal) error {
	return c.programs.Signal(r, n)
}

func (c *connection) getDiagnostics(r *execute.Request, n *parse.GetDiagnostics) error {
	return c.programs.GetDiagnostics(r, n)
}

// A usingOutput is that of EXECUTE. It gives the OUT parameters of a CALL to the variables of the USING clause.
type usingOutput struct {
	wire.Output
	stmt  *session.Statement
	using []ast.ExprNode
}

func (o usingOutput) OutParameters(positions []int, columns []value.ResultColumn, row []value.Value) error {
	for i, position := range positions {
		name := strings.ToLower(o.using[position].(*ast.VariableExpr).Name)
		if err := o.stmt.Conn.SetUserVariable(name, row[i], columns[i].Type); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) newScheduler() *scheduler.Scheduler {
	srv := e.server
	return &scheduler.Scheduler{
		Catalog: srv.Catalog, Store: srv.Store, Log: srv.Log, Run: e.runEvent,
		WitnessDrop: func(event *catalog.Program) txn.Witness {
			return srv.History.OwnStatement(srv.Globals, event.Database, "DROP EVENT IF EXISTS "+parse.QuoteName(event.Name))
		},
		IsOn: func() bool {
			return srv.Globals.Named("event_scheduler").Str() == "ON" && srv.Globals.Named("super_read_only").Int() == 0
		},
	}
}

// runEvent runs an event on a connection of its own, which the process list shows and KILL can end.
func (e *Engine) runEvent(ctx context.Context, event *catalog.Program) error {
	definer := account.DefinerName(event)
	client := wire.Client{ID: e.nextConnectionID(), User: definer.User, Host: definer.Host, Disconnect: func() {}}
	s, err := e.server.Open(client, definer)
	if err != nil {
		return err
	}
	c := e.newConnection(s)
	defer c.Close()
	defer context.AfterFunc(ctx, s.Kill)()
	s.Vars.SetNamed("time_zone", value.Text(event.Schedule.Zone))
	if err := c.frame.Stmt.Tables.UseDatabase(event.Database); err != nil {
		return cmp.Or(c.frame.Stmt.Access.RequireAccount(), err)
	}
	_, err = c.statement(string(event.Body), func() (value.Result, error) {
		return value.Result{}, c.programs.RunEvent(event)
	})
	return err
}
