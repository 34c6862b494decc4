package locks

import (
	"errors"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var errUserLockDeadlock = sqlerr.Define(3058, "HY000", "Deadlock found when trying to get user-level lock; "+
	"try rolling back transaction/releasing locks and restarting lock acquisition.")

func userLockName(name string) string { return userLockPrefix + strings.ToLower(name) }

// GetUserLock is GET_LOCK. A negative timeout waits for ever.
func (m *Manager) GetUserLock(name string, timeout time.Duration) (acquired bool, err error) {
	name = userLockName(name)
	switch err := m.store.LockName(m.context(), name, txn.NameExclusive, timeout); {
	case errors.Is(err, txn.ErrLockTimeout):
		return false, nil
	case errors.Is(err, txn.ErrDeadlock):
		return false, errUserLockDeadlock.New()
	case err != nil:
		return false, err
	}
	if m.user == nil {
		m.user = map[string]int{}
	}
	m.user[name]++
	return true, nil
}

// ReleaseUserLock gives up one hold, and reports whether there was one.
func (m *Manager) ReleaseUserLock(name string) bool {
	name = userLockName(name)
	if m.user[name] == 0 {
		return false
	}
	m.user[name]--
	if m.user[name] == 0 {
		delete(m.user, name)
	}
	m.store.UnlockName(name, txn.NameExclusive)
	return true
}

// ReleaseUserLocks gives up every hold, and counts them.
func (m *Manager) ReleaseUserLocks() int {
	released := 0
	for name, holds := range m.user {
		for range holds {
			m.store.UnlockName(name, txn.NameExclusive)
		}
		released += holds
	}
	m.user = nil
	return released
}

// UserLockHolder returns the id of the connection that holds a lock.
func (m *Manager) UserLockHolder(name string) (id uint64, held bool) {
	return m.store.NameHolder(userLockName(name))
}
