package executor

import (
	"context"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/executor/replica"
	"github.com/percolite/percolite/executor/replication"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/source"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
)

// openHistory must come before any commit that could have a journal.
func (e *Engine) openHistory(ctx context.Context, variables map[string]string) error {
	srv, options := e.server, map[string]string{}
	for name, text := range variables {
		options[strings.ToLower(name)] = text
	}
	base, err := replication.Configure(srv.Globals, options)
	if err != nil {
		return err
	}
	srv.History, err = record.OpenHistory(ctx, srv.Store, base, source.Config{Globals: srv.Globals, Log: srv.Log})
	e.replication = &replication.Tasks{History: srv.History}
	srv.Replication = e.replication
	return err
}

// openReplica must come once statements can run.
func (e *Engine) openReplica(ctx context.Context) (err error) {
	srv := e.server
	e.replication.Replica, err = replica.Open(ctx, replica.Config{
		Store: srv.Store, History: srv.History, Globals: srv.Globals, Log: srv.Log, TempDirectory: srv.TempDirectory,
		NewSession: e.newReplicaSession,
	})
	return err
}

// Replay applies the files of a binary log.
func (e *Engine) Replay(ctx context.Context, files []string, until replica.Until) (replica.Replay, error) {
	return e.replication.Replica.ReplayFiles(ctx, files, until)
}

// replicationKinds is the part of the table of statements that is about the binary log and replication.
func (e *Engine) replicationKinds() []kind {
	const logAdmin, replicaAdmin = account.Super | account.BinlogAdmin, account.Super | account.ReplicationSlaveAdmin
	t := e.replication
	return []kind{
		&entry[*parse.Binlog]{
			onConnection: (*connection).applyEvents, privileges: account.Needs[*parse.Binlog](logAdmin),
			flags: notPreparable,
		},
		&entry[*parse.ShowReplication]{run: t.Show, privileges: account.ForShowReplication, columns: replication.Describe},
		&entry[*parse.PurgeLogs]{run: t.PurgeLogs, privileges: account.Needs[*parse.PurgeLogs](logAdmin)},
		administers(t.ResetLogs, account.Reload),
		administers(t.ResetReplica, account.Reload),
		administers(t.ChangeSource, replicaAdmin),
		administers(t.ChangeFilter, replicaAdmin),
		administers(t.ControlReplica, replicaAdmin),
	}
}

func administers[N ast.StmtNode](run func(*execute.Request, N) error, anyOf account.Privileges) kind {
	return &entry[N]{run: run, privileges: account.Needs[N](anyOf), flags: commits}
}

func (c *connection) applyEvents(r *execute.Request, n *parse.Binlog) error {
	if c.events == nil {
		c.events = new(replication.Events)
	}
	return c.events.Apply(r, n)
}

// Register implements wire.Source.
func (c *connection) Register() error {
	return c.frame.Stmt.Access.Rights().Require(account.ReplicationSlave)
}

// Dump implements wire.Source. It is a statement that KILL can end, and that no log of statements has.
func (c *connection) Dump(request wire.DumpRequest, stream wire.EventStream) error {
	c.frame.Stmt.Tx.Rollback() // a transaction would hold back the safe point for as long as the dump lasts
	c.session.BeginStatement("Binlog Dump")
	err := c.engine.replication.Dump(c.frame.Stmt, request, stream)
	_ = c.session.EndStatement(value.Result{}, nil) // the connection ends in any case
	return err
}

// A replicaSession is the replica.Session of one worker.
type replicaSession struct{ *connection }

func (e *Engine) newReplicaSession(killed func()) (replica.Session, error) {
	administrator := account.Administrator()
	client := wire.Client{ID: e.nextConnectionID(), User: "system user", Local: true, Disconnect: killed}
	s, err := e.server.Open(client, administrator.Name)
	if err != nil {
		return nil, err
	}
	s.Elevate()
	return replicaSession{e.newConnection(s)}, nil
}

func (s replicaSession) Do(work func(*session.Statement) error) error {
	s.session.BeginStatement("Applying the source's changes")
	return s.session.EndStatement(s.contain(func() (value.Result, error) { return value.Result{}, work(s.frame.Stmt) }))
}

func (s replicaSession) Exec(sql string) error {
	_, _, err := s.Query(sql, false, execute.Discard{})
	return err
}

func (s replicaSession) Kill() { s.session.Kill() }
