package executor

import (
	"fmt"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/querylog"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

const (
	// These bound a statement's text in the server's log, and in the files of package querylog.
	maxLoggedStatement, maxFiledStatement = 2048, 65000
	defaultSlowLog                        = "slow.log"
)

var (
	errInitConnect = sqlerr.Define(1184, "08S01",
		"Aborted connection %d to db: '%s' user: '%s' host: '%s' (init_connect command failed)")
	executeCommand = usage.CommandNamed("execute_sql")
)

// startCounting sets up package usage and the query logs.
func (e *Engine) startCounting(dataDirectory string) {
	srv := e.server
	if srv.Globals.Named("performance_schema").Int() != 0 {
		srv.Usage.Digests.Limit = int(srv.Globals.Named("performance_schema_digests_size").Uint())
	}
	srv.Usage.Tables.Exists = func(id uint64) bool { return srv.Catalog.Schema().HasTable(id) }
	e.logs.Directory, e.logs.Log = dataDirectory, srv.Log
	e.logs.Zone = func() *time.Location {
		if srv.Globals.Named("log_timestamps").Str() == "UTC" {
			return time.UTC
		}
		return time.Local
	}
}

// account counts and logs a statement that has ended.
func (c *connection) account(result value.Result, err error) {
	s := c.session
	event, meter := s.Measure(result, err), c.frame.Stmt.Meter
	settings := c.engine.server.Globals.Settings()
	isSlow := event.Took >= s.Vars.LongQueryTime
	if isSlow {
		meter.Add(usage.SlowQueries, 1)
	}
	if settings.SlowQueryLog && (isSlow || settings.LogsUnindexed && meter.Get(usage.NoIndexUsed) > 0) &&
		meter.Get(usage.RowsExamined) >= s.Vars.MinExaminedRows {
		c.logSlow(event, meter)
	}
	if settings.GeneralLog {
		c.logGeneral(event.Started, c.commandName(), s.ShownStatement(maxFiledStatement))
	}
	if m := c.engine.metrics; m != nil {
		text := event.Text
		if c.preparing {
			text = ""
		}
		m.Ran(text, event.Took, err)
	}
	s.EndCounting(!c.preparing)
}

func (c *connection) commandName() string {
	if c.preparing {
		return "Prepare"
	}
	return "Query"
}

func (c *connection) logSlow(event *usage.Event, meter *usage.Meter) {
	s, srv := c.session, c.engine.server
	if srv.Globals.Named("log_slow_admin_statements").Int() == 0 &&
		usage.CommandOf(string(parse.AppendDigest(nil, event.Text, s.Vars.Mode))).IsAdministrative() {
		return
	}
	file := srv.Globals.Named("slow_query_log_file").Str()
	if file == defaultSlowLog {
		srv.Log.Warn("slow statement", "connection", s.ConnectionID(), "user", s.Account(), "database", s.Database(),
			"seconds", event.Took.Seconds(), "sql", s.ShownStatement(maxLoggedStatement))
	}
	c.engine.logs.Slow(file, &querylog.SlowStatement{
		Client: &s.Client, Account: s.Login.User, Event: event, Meter: meter, Text: s.ShownStatement(maxFiledStatement),
		Extra: srv.Globals.Named("log_slow_extra").Int() != 0,
	})
}

func (c *connection) logGeneral(at time.Time, command, text string) {
	if c.session.Vars.Named("sql_log_off").Int() == 0 || !c.isAdministrator() {
		file := c.engine.server.Globals.Named("general_log_file").Str()
		c.engine.logs.General(file, at, c.session.ConnectionID(), command, text)
	}
}

func (c *connection) isAdministrator() bool {
	return c.frame.Stmt.Access.Rights().Has(account.Super | account.ConnectionAdmin)
}

// greet logs a login, and runs init_connect for all but administrators, who must be able to repair it.
func (c *connection) greet() error {
	s, srv := c.session, c.engine.server
	if srv.Globals.Settings().GeneralLog {
		c.logGeneral(time.Now(), "Connect", fmt.Sprintf("%s@%s on %s", s.Client.User, s.Client.Host, s.Database()))
	}
	for script := srv.Globals.Named("init_connect").Str(); script != "" && !c.isAdministrator(); {
		var err error
		if _, script, err = c.Query(script, true, execute.Discard{}); err != nil {
			srv.Log.Warn("init_connect failed", "connection", s.ConnectionID(), "user", s.Account(), "error", err)
			return errInitConnect.New(s.ConnectionID(), s.Database(), s.Client.User, s.Client.Host)
		}
	}
	return nil
}
