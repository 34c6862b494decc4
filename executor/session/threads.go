package session

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// A Thread is a view of a session for those who watch the server. Any goroutine may use it.
type Thread struct {
	Process
	session *Session
}

// Client describes the connection. It must not be modified.
func (t Thread) Client() *wire.Client { return &t.session.Client }

// Login is the account that the client matched.
func (t Thread) Login() account.Name { return t.session.Login }

// Totals returns what the connection has counted since its login or FLUSH STATUS.
func (t Thread) Totals() usage.Totals { return t.session.totals(false) }

// History returns its last statements, oldest first, as others may see them.
func (t Thread) History() []usage.Event {
	events := t.session.counting.thread.History()
	for i := range events {
		events[i].Text = Redact(events[i].Text)
	}
	return events
}

// UserVariables returns a copy of its @variables.
func (t Thread) UserVariables() map[string]value.Value { return t.session.variables.All() }

func (srv *Server) openSessions() []*Session {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	return slices.Collect(maps.Values(srv.sessions))
}

// Threads lists the open sessions, by id.
func (srv *Server) Threads() (threads []Thread) {
	for _, s := range srv.openSessions() {
		threads = append(threads, Thread{s.Process(), s})
	}
	slices.SortFunc(threads, func(a, b Thread) int { return cmp.Compare(a.ID, b.ID) })
	return threads
}

// UsageTotals returns what all connections have counted since start-up.
func (srv *Server) UsageTotals() usage.Totals {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	all := srv.retired
	for _, s := range srv.sessions {
		totals := s.totals(false)
		all.Add(&totals)
	}
	return all
}

// retire moves a session's counts to those that belong to none. The caller holds mu.
func (srv *Server) retire(s *Session) {
	totals := s.totals(true)
	srv.retired.Add(&totals)
}

// FlushStatus starts the counts of every session again. The global ones go on, but for those of logins.
func (srv *Server) FlushStatus() {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	for _, s := range srv.sessions {
		srv.retire(s)
	}
	c := &srv.Counters
	c.FailedLogins.Store(0)
	c.RefusedConnections.Store(0)
	c.AbortedClients.Store(0)
	c.MostConnections.Store(int64(len(srv.sessions)))
	c.FlushedAt.Store(time.Now().UnixNano())
}

// A Deadlock is one with the connections of its cycle, as they were before the victim rolled back.
type Deadlock struct {
	txn.DeadlockReport
	// Processes lacks the connections of other servers.
	Processes map[uint64]Process
}

// LastDeadlock returns nil if there has been none.
func (srv *Server) LastDeadlock() *Deadlock { return srv.lastDeadlock.Load() }

// noteDeadlock is called by the victim, while the others of the cycle may still be waiting for it.
func (srv *Server) noteDeadlock(victim uint64) {
	for _, report := range slices.Backward(srv.Store.Report().Deadlocks) {
		if report.VictimID != victim {
			continue
		}
		d := &Deadlock{report, map[uint64]Process{}}
		for _, wait := range report.Cycle {
			if s := srv.Session(wait.WaiterID); s != nil {
				d.Processes[wait.WaiterID] = s.unredactedProcess().withoutStatement()
			}
			if srv.Globals.Named("innodb_print_all_deadlocks").Int() != 0 {
				srv.Log.Warn("deadlock", "number", report.ID, "connection", wait.WaiterID, "waits_for", wait.HolderID,
					"victim", wait.WaiterID == victim, "sql", Redact(wait.WaiterLabel))
			}
		}
		srv.lastDeadlock.Store(d)
		return
	}
}

func (p Process) withoutStatement() Process {
	p.Statement = ""
	return p
}
