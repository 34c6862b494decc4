package session

import (
	"cmp"
	"os"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/flatfile"
)

// Connection is what a statement and its functions may ask of their connection. It implements expr.Connection.
type Connection struct{ s *Statement }

// ConnectionID returns the id that the client was given.
func (c Connection) ConnectionID() uint64 { return c.s.session.ConnectionID() }

// Database returns the statement's default database, or "".
func (c Connection) Database() string { return c.s.database }

// User returns who logged in, as user@host.
func (c Connection) User() string {
	client := c.s.Client
	if client.Local {
		return client.User + "@localhost"
	}
	return client.User + "@" + client.Host
}

// Account returns the account that the statement runs as, as user@host.
func (c Connection) Account() string { return c.s.identity.name.User + "@" + c.s.identity.name.Host }

// Roles is CURRENT_ROLE().
func (c Connection) Roles() string {
	return cmp.Or(account.JoinNames(c.s.Access.Rights().ActiveRoles()), "NONE")
}

// RoleGraph is ROLES_GRAPHML().
func (c Connection) RoleGraph() string { return c.s.Access.accounts().RoleGraph(c.s.Access.Rights()) }

// MaxAllowedPacket bounds the size of a function's result.
func (c Connection) MaxAllowedPacket() int { return c.s.Vars.MaxAllowedPacket }

// LastInsertID is LAST_INSERT_ID().
func (c Connection) LastInsertID() uint64 { return c.s.session.results.lastInsertID }

// SetLastInsertID is LAST_INSERT_ID(id).
func (c Connection) SetLastInsertID(id uint64) {
	c.s.session.results.lastInsertID, c.s.insertIDSet = id, true
}

// InsertIDSet returns the id that the statement has set, if it has.
func (c Connection) InsertIDSet() (uint64, bool) {
	if !c.s.insertIDSet {
		return 0, false
	}
	return c.LastInsertID(), true
}

// RowCount is ROW_COUNT().
func (c Connection) RowCount() int64 { return c.s.session.results.rowCount }

// FoundRows is FOUND_ROWS().
func (c Connection) FoundRows() uint64 { return c.s.session.results.foundRows }

// SetFoundRows records how many rows a query found.
func (c Connection) SetFoundRows(n uint64) { c.s.session.results.foundRows = n }

// Files returns the directory in which the server may read and write files.
func (c Connection) Files() flatfile.Directory {
	return flatfile.Directory(c.Globals().Named("secure_file_priv").Str())
}

// OpenFile opens one of the server's files, if the account may read it.
func (c Connection) OpenFile(name string) (*os.File, error) {
	if err := c.s.Access.Rights().Require(account.File); err != nil {
		return nil, err
	}
	return c.Files().Open(name)
}

// GetLock is GET_LOCK.
func (c Connection) GetLock(name string, timeout time.Duration) (bool, error) {
	acquired, err := c.s.Locks.GetUserLock(name, timeout)
	if acquired {
		c.s.undo.addHolds(name, 1)
	}
	return acquired, err
}

// ReleaseLock is RELEASE_LOCK.
func (c Connection) ReleaseLock(name string) bool {
	released := c.s.Locks.ReleaseUserLock(name)
	if released {
		c.s.undo.addHolds(name, -1)
	}
	return released
}

// ReleaseAllLocks is RELEASE_ALL_LOCKS.
func (c Connection) ReleaseAllLocks() int {
	c.s.undo.holds = nil
	return c.s.Locks.ReleaseUserLocks()
}

// LockHolder is IS_USED_LOCK.
func (c Connection) LockHolder(name string) (uint64, bool) { return c.s.Locks.UserLockHolder(name) }
