// Package session holds a connection's state, and the frame of each statement that runs on it.
//
// A [Session] has what outlives a statement. A [Statement] has the rest, and is all that the code
// which runs a statement gets: neither the session nor the [Server] can be reached through it.
//
// A session and its statements belong to the connection's goroutine, apart from the methods
// that say otherwise. A server is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package session

import (
	"context"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/executor/variables"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// A Session is one connection's state.
type Session struct {
	Client wire.Client
	// Login is the account that the client's name and address matched.
	Login account.Name
	Vars  sysvar.Session

	server *Server
	store  txn.Client
	tx     *transaction.Control
	locks  *locks.Manager
	log    *record.Recorder

	identity    identity
	activity    activity
	database    string
	temporaries map[tableName]*catalog.Table
	past        pastSchema
	variables   variables.User
	// trees is held for the syntax trees and plans of the running statement.
	trees       budget.Account
	results     results
	interpreter Interpreter
	tracker     tracker
	counting    counting
	// lastUpdate is the number of the last statement that was counted as an update.
	lastUpdate uint64
	// closing is set once the connection is to end after the next reply.
	closing bool

	// outermost is the frame of every statement that the client sends.
	outermost Statement
}

// Open starts a session, if there is room for it.
func (srv *Server) Open(client wire.Client, login account.Name) (*Session, error) {
	s := &Session{server: srv, Client: client, Login: login, identity: identity{name: login}}
	s.log = srv.History.NewRecorder(&s.Vars, srv.Globals, client.ID)
	s.activity.start(txn.WithWitness(context.Background(), s.log))
	s.store = srv.Store.Connect(s.ConnectionID())
	s.locks = locks.NewManager(s.store, &s.Vars, s.activity.context)
	s.tx = transaction.NewControl(
		s.store, &s.Vars, s.locks, srv.Budget, s.activity.context, s.outermost.checkServerWritable)
	s.tx.Log = s.log
	s.tx.Meter = &s.counting.meter
	s.variables, s.trees = variables.NewUser(srv.Budget), srv.Budget.Open(budget.ParseTrees)
	s.outermost.init(s, nil)
	if err := srv.register(s); err != nil {
		s.store.Close()
		return nil, err
	}
	s.resetVariables()
	return s, nil
}

// Outermost returns the frame in which the client's statements run. Between
// them it serves the commands that are no statements, such as COM_INIT_DB.
func (s *Session) Outermost() *Statement { return &s.outermost }

// Elevate gives the session every privilege, whatever becomes of its account.
func (s *Session) Elevate() { s.identity.fixed = account.Administrator() }

// Reset rolls back, and returns to the state at login. The caller drops the temporary tables.
func (s *Session) Reset() {
	s.tx.Reset()
	s.log.Forget()
	s.locks.UnlockTables()
	s.locks.ReleaseUserLocks()
	s.variables.Clear()
	s.past, s.results = pastSchema{}, results{}
	s.outermost.Eval.Reset()
	s.resetVariables()
}

func (s *Session) resetVariables() {
	s.Vars = s.server.Globals.NewSession()
	if c := s.Client.Collation; c != s.Vars.Connection && c.Supported() && c.MinCharBytes() == 1 {
		s.Vars.SetNames(c)
	}
	if s.Client.Interactive {
		s.Vars.SetNamed("wait_timeout", s.Vars.Named("interactive_timeout"))
	}
	if s.Client.IgnoreSpace {
		s.Vars.SetNamed("sql_mode", value.Text((s.Vars.Mode | value.ModeIgnoreSpace).String()))
	}
	s.Vars.TakeAssigned()
	s.tracker = tracker{}
}

// Close rolls back and frees the session's locks. The caller drops the temporary tables.
func (s *Session) Close() {
	s.tx.Rollback()
	s.variables.Clear()
	s.store.Close()
	s.server.unregister(s)
}

// ConnectionID returns the id that the client was given.
func (s *Session) ConnectionID() uint64 { return uint64(s.Client.ID) }

// Database returns the selected database, or "".
func (s *Session) Database() string { return s.database }

// State is what the protocol needs to know.
func (s *Session) State() wire.State {
	return wire.State{
		Closing:             s.closing,
		InTransaction:       s.tx.IsOpen(),
		ReadOnlyTransaction: s.tx.IsReadOnly(),
		Autocommit:          s.Vars.Autocommit,
		NoBackslashEscapes:  s.Vars.Mode.Has(value.ModeNoBackslashEscapes),
		Warnings:            s.outermost.Eval.Count(),
		Results:             s.Vars.Results,
		MaxAllowedPacket:    s.Vars.MaxAllowedPacket,
		IdleTimeout:         s.Vars.IdleTimeout,
		ReadTimeout:         s.Vars.NetReadTimeout,
		WriteTimeout:        s.Vars.NetWriteTimeout,
	}
}

// Account returns Login as user@host.
func (s *Session) Account() string { return s.Login.User + "@" + s.Login.Host }
