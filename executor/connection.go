package executor

import (
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/percolite/percolite/executor/ddl"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// A connection is the wire.Session of one client.
type connection struct {
	engine  *Engine
	session *session.Session
	plans   localPlans
	recent  [4]recalled
	// statements are all the prepared ones, and named those that PREPARE made.
	statements map[*prepared]struct{}
	named      map[string]*prepared
	// sentRows is set once the running statement has begun a result set, and preparing if it is only prepared.
	sentRows, preparing bool

	// Buffers that statements reuse.
	key      []byte
	literals arguments
}

// parsers are costly to make and large to keep, so idle connections hold none.
var parsers = sync.Pool{New: func() any { return parse.New() }}

func (c *connection) parse(sql string) (*parse.Statement, error) {
	return parseUnder(c.session.Vars.Mode, sql)
}

func parseUnder(mode value.Mode, sql string) (*parse.Statement, error) {
	parser := parsers.Get().(*parse.Parser)
	stmt, err := parser.Parse(sql, mode)
	parsers.Put(parser)
	return stmt, err
}

// decode turns text in the client's character set into UTF-8. Bytes that are
// not valid UTF-8 pass unchanged, since a string literal may hold binary data.
func (c *connection) decode(raw string) string {
	if c.mustDecode() {
		if text, valid := c.session.Vars.Client.Decode(raw); valid {
			return text
		}
	}
	return raw
}

func (c *connection) decodeStatement(raw string) string {
	if vars := &c.session.Vars; c.mustDecode() {
		return parse.Decode(raw, vars.Client, vars.Mode)
	}
	return raw
}

func (c *connection) mustDecode() bool {
	client := c.session.Vars.Client
	return client.MaxCharBytes() == 1 && client != value.CollationBinary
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
		c.session.Context.Warn(warning)
	}
	return parse.CheckNames(sql, vars.Mode, client)
}

// Query implements wire.Session.
func (c *connection) Query(sql string, multi bool, out wire.Output) (result wire.Result, rest string, err error) {
	sql = strings.TrimSuffix(sql, "\x00") // some C programs, mysqlslap among them, count the terminator
	if multi {
		sql, rest = parse.Split(sql, c.session.Vars.Mode)
	}
	sql = c.decodeStatement(sql)
	result, err = c.statement(sql, func() (wire.Result, error) {
		if err := c.checkText(sql); err != nil {
			return wire.Result{}, err
		}
		return c.runText(sql, out)
	})
	return result, rest, err
}

// statement runs one statement of the client's from start to end.
func (c *connection) statement(text string, run func() (wire.Result, error)) (wire.Result, error) {
	s := c.session
	started := s.BeginStatement(text)
	c.sentRows, c.preparing = false, false
	result, err := c.contain(run)
	rowCount := int64(result.AffectedRows)
	if c.sentRows {
		rowCount = -1
	}
	err = s.EndStatement(rowCount, err)
	if s.Server.Globals.Settings().SlowQueryLog {
		c.logIfSlow(text, time.Since(started))
	}
	if m := c.engine.metrics; m != nil {
		if c.preparing {
			text = ""
		}
		m.Ran(text, time.Since(started), err)
	}
	return result, err
}

// contain turns a panic into an error that fails the transaction.
func (c *connection) contain(run func() (wire.Result, error)) (result wire.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.session.Server.Log.Error("statement panicked", "connection", c.session.ConnectionID(), "cause", cause, "stack", string(debug.Stack()))
			c.forgetPlans()
			result, err = wire.Result{}, fmt.Errorf("%w: %v", session.ErrBroken, cause)
		}
	}()
	return run()
}

// maxLoggedStatement bounds the text of one line of the slow-query log.
const maxLoggedStatement = 2048

func (c *connection) logIfSlow(text string, took time.Duration) {
	if s := c.session; took >= s.Vars.LongQueryTime {
		s.Server.Log.Warn("slow statement", "connection", s.ConnectionID(), "user", s.Account(), "database", s.Database(),
			"seconds", took.Seconds(), "sql", fmt.Sprintf("%.*s", maxLoggedStatement, session.Redact(text)))
	}
}

func (c *connection) forgetPlans() {
	c.plans = localPlans{}
	for p := range c.statements {
		p.last = nil
	}
}

// UseDatabase implements wire.Session.
func (c *connection) UseDatabase(name string) error {
	if name == "" {
		return sqlerr.NoDatabaseSelected.New()
	}
	return c.session.UseDatabase(c.decode(name))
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
	srv := c.session.Server
	uptime := time.Since(srv.Started).Seconds()
	_, questions := srv.Totals()
	return fmt.Sprintf("Uptime: %.0f  Threads: %d  Questions: %d  Queries per second avg: %.3f",
		uptime, srv.SessionCount(), questions, float64(questions)/uptime)
}

// State implements wire.Session.
func (c *connection) State() wire.State { return c.session.State() }

// Abort implements wire.Session.
func (c *connection) Abort() { c.session.Kill() }

// Reset implements wire.Session.
func (c *connection) Reset() error {
	err := c.release()
	c.session.Reset()
	// Unlike a login, a reset does not apply the character set that the client named.
	c.session.Vars.ResetNames(c.session.Server.Globals)
	return err
}

// Close implements wire.Session.
func (c *connection) Close() {
	if err := c.release(); err != nil {
		c.session.Server.Log.Warn("temporary tables remain until the next start", "connection", c.session.ConnectionID(), "error", err)
	}
	c.session.Close()
}

func (c *connection) release() error {
	c.session.Rollback()
	for p := range c.statements {
		p.Close()
	}
	c.named, c.plans = nil, localPlans{}
	return ddl.DropTemporaries(c.session)
}
