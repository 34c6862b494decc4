package session

import (
	"time"

	"github.com/percolite/percolite/executor/account"
)

// Stored returns the session's own account as it is now, with its active roles.
func (s *Session) Stored() *account.Account {
	if s.identity.fixed != nil {
		return s.identity.fixed
	}
	return s.identity.cursor.Current(s.server.Accounts, s.Login)
}

// Spend counts one use of a resource against the limits of the session's account.
func (s *Session) Spend(resource account.Resource) error {
	if a := s.Stored(); a.Limits != (account.Limits{}) {
		return s.server.Accounts.Usage.Spend(a, resource, time.Now())
	}
	return nil
}

// spendUpdate counts a statement of the client's once, however many tables it writes.
func (s *Session) spendUpdate() error {
	if s.lastUpdate == s.activity.questions {
		return nil
	}
	err := s.Spend(account.Updates)
	if err == nil {
		s.lastUpdate = s.activity.questions
	}
	return err
}

// admitAccount applies the limits on an account's connections, of which the server's own sessions
// are none. The caller holds the mutex.
func (srv *Server) admitAccount(s *Session) error {
	if s.Client.Link == nil {
		return nil
	}
	err := srv.Accounts.AdmitSession(s.Stored(), func() (count int) {
		for _, other := range srv.sessions {
			if other.Login == s.Login && other.Client.Link != nil {
				count++
			}
		}
		return count
	})
	if err != nil {
		return err
	}
	return s.Spend(account.Connections)
}
