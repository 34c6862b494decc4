package session

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/pipeline"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/executor/stats"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/gc"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

// A Server is what all sessions share. Its fields are set before the first one opens.
type Server struct {
	Store       txn.Store
	Budget      *budget.Budget
	Catalog     *catalog.Catalog
	Accounts    *account.Registry
	Globals     *sysvar.Globals
	Stats       *stats.Keeper
	Collector   *gc.Collector
	Pipelines   *pipeline.Engine
	System      SystemSchema
	History     *record.History
	Replication Replication
	Log         *slog.Logger
	// TempDirectory holds spilled rows.
	TempDirectory string
	Started       time.Time
	Counters      Counters
	Usage         usage.Server

	lastDeadlock atomic.Pointer[Deadlock]

	mu       sync.Mutex
	sessions map[uint64]*Session
	// The totals below count since start-up; questions, only for closed sessions.
	connections, questions uint64
	// retired has the counts that no session has any more.
	retired usage.Totals
}

// Counters are the figures of SHOW STATUS that belong to no session.
type Counters struct {
	// Prepared is the number of prepared statements now. The others count since start-up.
	Prepared                                          atomic.Int64
	FailedLogins, RefusedConnections, MostConnections atomic.Int64
	// AbortedClients counts those that left without a word, and FlushedAt is the Unix time in ns of FLUSH STATUS.
	AbortedClients, FlushedAt atomic.Int64
	// A statement is run again if a remote store's locks found what it had not assumed, or if its commit lost.
	StaleRetries, ConflictRetries atomic.Int64
}

// A SystemSchema holds the databases and tables that the server computes.
type SystemSchema interface {
	// Database and Table return nil for a name that is not theirs.
	Database(name string) *catalog.Database
	Table(database, name string) *catalog.Table
	// Tables lists a database's tables by name.
	Tables(database string) []*catalog.Table
	// Rows computes a table as s may see it; see query.Host.
	Rows(s *Statement, t *catalog.Table, columns []int, equal map[int]value.Value) ([][]value.Value, error)
}

func (srv *Server) register(s *Session) error {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	// One more is kept for an administrator, who may need it to end the others.
	if spare := srv.Globals.Settings().MaxConnections - len(srv.sessions); spare < 0 ||
		spare == 0 && !s.outermost.Access.Rights().Has(account.Super|account.ConnectionAdmin) {
		srv.Counters.RefusedConnections.Add(1)
		return sqlerr.TooManyConnections.New()
	}
	if err := srv.admitAccount(s); err != nil {
		return err
	}
	if srv.sessions == nil {
		srv.sessions = map[uint64]*Session{}
	}
	srv.sessions[s.ConnectionID()] = s
	srv.connections++
	srv.Counters.MostConnections.Store(max(srv.Counters.MostConnections.Load(), int64(len(srv.sessions))))
	return nil
}

func (srv *Server) unregister(s *Session) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if srv.sessions[s.ConnectionID()] == s {
		delete(srv.sessions, s.ConnectionID())
	}
	srv.questions += s.unredactedProcess().Questions
	srv.retire(s)
	if link := s.Client.Link; link != nil && !link.Leaving {
		srv.Counters.AbortedClients.Add(1)
	}
}

// SessionCount returns the number of open sessions.
func (srv *Server) SessionCount() int {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	return len(srv.sessions)
}

// Session returns the open session with this id, or nil. Only its Process,
// Interrupt and Kill may be called from another connection.
func (srv *Server) Session(id uint64) *Session {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	return srv.sessions[id]
}

// Processes describes the open sessions, by id.
func (srv *Server) Processes() []Process {
	sessions := srv.openSessions()
	processes := make([]Process, len(sessions))
	for i, s := range sessions {
		processes[i] = s.Process()
	}
	slices.SortFunc(processes, func(a, b Process) int { return cmp.Compare(a.ID, b.ID) })
	return processes
}

// Totals counts the connections made and the statements run since start-up.
func (srv *Server) Totals() (connections, questions uint64) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	for _, s := range srv.sessions {
		questions += s.unredactedProcess().Questions
	}
	return srv.connections, srv.questions + questions
}
