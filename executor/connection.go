package executor

import (
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/handler"
	"github.com/percolite/percolite/executor/program"
	"github.com/percolite/percolite/executor/replication"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn/budget"
)

// A connection is the wire.Session of one client.
type connection struct {
	engine  *Engine
	session *session.Session
	// frame is the outermost one.
	frame    *execute.Frame
	recent   [4]cachedTree
	programs *program.Runner
	// events is nil until the first BINLOG.
	events   *replication.Events
	handlers handler.Set
	// statements are all the prepared ones, and named those that PREPARE made.
	statements map[*prepared]struct{}
	named      map[string]*prepared
	// preparedBytes is their size, which preparedMemory covers.
	preparedBytes  int64
	preparedMemory budget.Account
	// preparing is set while the running statement is only prepared.
	preparing bool
	// expired is set if the client logged in with a password that it has yet to change.
	expired bool
}

func (e *Engine) newConnection(s *session.Session) *connection {
	c := &connection{
		engine: e, session: s, frame: e.plans.NewFrame(s.Outermost()),
		preparedMemory: e.server.Budget.Open(budget.PreparedStatements),
	}
	c.programs = e.programs.NewRunner(c)
	s.SetInterpreter(c.programs)
	return c
}

// decode turns bytes in the client's character set into text. Those that are
// ill-formed are kept, since a string may hold binary data.
func (c *connection) decode(raw string) string {
	if client := c.session.Vars.Client; !client.IsVerbatim() {
		raw, _ = client.Decode(raw)
	}
	return raw
}

func (c *connection) decodeStatement(raw string) string {
	if vars := &c.session.Vars; !vars.Client.IsVerbatim() {
		return parse.Decode(raw, vars.Client, vars.Mode)
	}
	return raw
}

// checkText refuses ill-formed names, and raises the warnings that belong to a statement's text and so to no plan.
func (c *connection) checkText(sql string) error {
	vars := &c.session.Vars
	client := vars.Client
	if client == value.CollationBinary {
		client = value.CollationDefault // names are UTF-8 all the same
	}
	if client.Holds(sql) && (client == vars.Connection || vars.Connection.Holds(sql)) {
		return nil
	}
	for warning := range parse.StringWarnings(sql, vars.Mode, vars.Client, vars.Connection) {
		c.frame.Stmt.Warn(warning)
	}
	return parse.CheckNames(sql, vars.Mode, client)
}

// Query implements wire.Session.
func (c *connection) Query(sql string, multi bool, out wire.Output) (result value.Result, rest string, err error) {
	sql = strings.TrimSuffix(sql, "\x00") // some C programs, mysqlslap among them, count the terminator
	if multi {
		sql, rest = parse.Split(sql, c.session.Vars.Client, c.session.Vars.Mode)
	}
	sql = c.decodeStatement(sql)
	result, err = c.statement(sql, func() (value.Result, error) {
		if err := c.admitStatement(sql); err != nil {
			return value.Result{}, err
		}
		if err := c.checkText(sql); err != nil {
			return value.Result{}, err
		}
		return c.runText(c.frame, sql, out)
	})
	return result, rest, err
}

// statement runs one statement of the client's from start to end.
func (c *connection) statement(text string, run func() (value.Result, error)) (value.Result, error) {
	s := c.session
	s.BeginCounting(text, s.BeginStatement(text))
	c.preparing = false
	result, err := c.contain(run)
	err = s.EndStatement(result, err)
	c.account(result, err)
	return result, err
}

// contain turns a panic into an error that fails the transaction.
func (c *connection) contain(run func() (value.Result, error)) (result value.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.engine.server.Log.Error("statement panicked", "connection", c.session.ConnectionID(), "cause", cause,
				"stack", string(debug.Stack()))
			c.forgetPlans()
			result, err = value.Result{}, fmt.Errorf("%w: %v", session.ErrBroken, cause)
		}
	}()
	return run()
}

// forgetPlans drops the connection's operators. Those that prepared statements keep suit only the old frame.
func (c *connection) forgetPlans() {
	c.frame.Release()
	c.frame = c.engine.plans.NewFrame(c.session.Outermost())
}

// UseDatabase implements wire.Session.
func (c *connection) UseDatabase(name string) error {
	if name == "" {
		return sqlerr.NoDatabaseSelected.New()
	}
	return c.frame.Stmt.Tables.UseDatabase(c.session.Vars.Client.Unicode(c.decode(name)))
}

// Fields implements wire.Session.
func (c *connection) Fields(table string) ([]value.ResultColumn, error) {
	p, err := c.Prepare("SELECT * FROM " + parse.QuoteName(table))
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Columns(), nil
}

// Statistics implements wire.Session.
func (c *connection) Statistics() string {
	srv := c.engine.server
	uptime := time.Since(srv.Started).Seconds()
	totals := srv.UsageTotals()
	questions := totals.Counts[usage.Questions]
	open, opened := srv.Usage.Tables.Counts()
	return fmt.Sprintf("Uptime: %.0f  Threads: %d  Questions: %d  Slow queries: %d  Opens: %d  Flush tables: %d  "+
		"Open tables: %d  Queries per second avg: %.3f", uptime, srv.SessionCount(), questions,
		totals.Counts[usage.SlowQueries], opened, totals.Of(usage.CommandNamed("flush")), open, float64(questions)/uptime)
}

// State implements wire.Session.
func (c *connection) State() wire.State { return c.session.State() }

// TakeChanges implements wire.Session.
func (c *connection) TakeChanges() []wire.Change { return c.session.TakeChanges() }

// Abort implements wire.Session.
func (c *connection) Abort() { c.session.Kill() }

// Reset implements wire.Session.
func (c *connection) Reset() error {
	err := c.release()
	c.session.Reset()
	// Unlike a login, a reset does not apply the character set that the client named.
	c.session.Vars.ResetNames(c.engine.server.Globals)
	return err
}

// Close implements wire.Session.
func (c *connection) Close() {
	if err := c.release(); err != nil {
		c.engine.server.Log.Warn("temporary tables remain until the next start", "connection", c.session.ConnectionID(),
			"error", err)
	}
	c.session.Close()
}

func (c *connection) release() error {
	c.frame.Stmt.Tx.Rollback()
	c.frame.Stmt.Log.AbandonDefinition()
	for p := range c.statements {
		p.Close()
	}
	c.named, c.handlers = nil, handler.Set{}
	c.forgetPlans()
	return c.engine.definitions.DropTemporaries(c.frame.Stmt)
}
