// Package session holds a connection's state and controls its transactions:
// when they begin and end, which metadata locks they hold, and how a failed
// statement is undone.
//
// A [Session] belongs to its connection's goroutine, apart from the methods that
// say otherwise. A [Server] is safe for concurrent use.
//
// The package is internal to Percolite and makes no promise to other programs.
package session

import (
	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// A Session is one connection's state.
type Session struct {
	Server *Server
	Client wire.Client
	// Login is the account that the client's name and address matched.
	Login account.Name
	Vars  sysvar.Session
	// Context serves the running statement, and collects its warnings.
	Context value.Context
	// BoundParams are the parameters of the statement being bound, which AS OF TIMESTAMP may read.
	BoundParams []value.Value

	store       txn.Client
	database    string
	temporaries map[tableName]*catalog.Table
	supplied    suppliedTable
	memory      query.Quota
	// closing is set once the connection is to end after the next reply.
	closing bool

	access   access
	activity activity
	tx       transaction
	locks    heldLocks
	past     timeTravel
	users    userVariables
	results  results
}

// Open starts a session, if there is room for it.
func (srv *Server) Open(client wire.Client, login account.Name) (*Session, error) {
	s := &Session{Server: srv, Client: client, Login: login, memory: query.NewQuota(srv.Budget)}
	s.activity.start()
	if err := srv.register(s); err != nil {
		return nil, err
	}
	s.store = srv.Store.Connect(s.ConnectionID())
	s.resetVariables()
	return s, nil
}

// Reset rolls back, and returns to the state at login. The caller drops the temporary tables.
func (s *Session) Reset() {
	s.Rollback()
	s.UnlockTables()
	s.ReleaseAllLocks()
	s.tx, s.past, s.users, s.results = transaction{}, timeTravel{}, userVariables{}, results{}
	s.Context.Reset()
	s.resetVariables()
}

func (s *Session) resetVariables() {
	s.Vars = s.Server.Globals.NewSession()
	if c := s.Client.Collation; c != s.Vars.Connection && c.Supported() {
		s.Vars.SetNames(c)
	}
	if s.Client.Interactive {
		s.Vars.SetNamed("wait_timeout", s.Vars.Named("interactive_timeout"))
	}
	if s.Client.IgnoreSpace {
		s.Vars.SetNamed("sql_mode", value.Text((s.Vars.Mode | value.ModeIgnoreSpace).String()))
	}
}

// Close rolls back and frees the session's locks. The caller drops the temporary tables.
func (s *Session) Close() {
	s.Rollback()
	s.store.Close()
	s.Server.unregister(s)
}

// ConnectionID implements expr.Connection.
func (s *Session) ConnectionID() uint64 { return uint64(s.Client.ID) }

// User implements expr.Connection.
func (s *Session) User() string {
	if s.Client.Local {
		return s.Client.User + "@localhost"
	}
	return s.Client.User + "@" + s.Client.Host
}

// Account implements expr.Connection.
func (s *Session) Account() string { return s.Login.User + "@" + s.Login.Host }

// MaxAllowedPacket implements expr.Connection.
func (s *Session) MaxAllowedPacket() int { return s.Vars.MaxAllowedPacket }

// Database returns the selected database, or "".
func (s *Session) Database() string { return s.database }

// UseDatabase selects a database, or none if name is empty.
func (s *Session) UseDatabase(name string) error {
	if name != "" {
		if err := s.RequireSightOf(name, ""); err != nil {
			return err
		}
		db := s.FindDatabase(name)
		if db == nil {
			return sqlerr.UnknownDatabase.New(name)
		}
		name = db.Name
	}
	s.database = name
	s.activity.setDatabase(name)
	return nil
}

// BorrowDatabase selects a database, which need not exist, until restore is called.
func (s *Session) BorrowDatabase(name string) (restore func()) {
	own := s.database
	s.database = name
	return func() { s.database = own }
}

// DatabaseOr returns name, or the selected database if name is empty.
func (s *Session) DatabaseOr(name string) (string, error) {
	switch {
	case name != "":
		return name, nil
	case s.database != "":
		return s.database, nil
	}
	return "", sqlerr.NoDatabaseSelected.New()
}

// FindDatabase returns a stored or system database, or nil.
func (s *Session) FindDatabase(name string) *catalog.Database {
	if db := s.Schema().Database(name); db != nil {
		return db
	}
	return s.Server.System.Database(name)
}

// CloseAfterReply ends the connection once the running statement is answered.
func (s *Session) CloseAfterReply() { s.closing = true }

// State is what the protocol needs to know.
func (s *Session) State() wire.State {
	return wire.State{
		Closing:             s.closing,
		InTransaction:       s.tx.open,
		ReadOnlyTransaction: s.tx.open && s.tx.traits.readOnly,
		Autocommit:          s.Vars.Autocommit,
		NoBackslashEscapes:  s.Vars.Mode.Has(value.ModeNoBackslashEscapes),
		Warnings:            s.Context.Count(),
		Results:             s.Vars.Results,
		MaxAllowedPacket:    s.Vars.MaxAllowedPacket,
		IdleTimeout:         s.Vars.IdleTimeout,
		ReadTimeout:         s.Vars.NetReadTimeout,
		WriteTimeout:        s.Vars.NetWriteTimeout,
	}
}
