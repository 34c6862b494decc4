package locks

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var errReadLockHeld = sqlerr.Define(1223, "HY000", "Can't execute the query because you have a conflicting read lock")

// A Scope holds the locks that end with one statement.
type Scope struct {
	*Manager
	held lockSet
}

// EndStatement frees them.
func (s *Scope) EndStatement() { s.release(&s.held) }

// LockTable takes the metadata lock on a name, which need not exist, until the statement ends.
func (s *Scope) LockTable(database, name string, mode txn.NameMode) error {
	if mode == txn.NameExclusive {
		if err := s.checkRedefinable(database, name); err != nil {
			return err
		}
	}
	return s.acquire(&s.held, TableName(database, name), mode)
}

// UnlockTable gives up, before the statement ends, a lock that LockTable took.
func (s *Scope) UnlockTable(database, name string, mode txn.NameMode) {
	set, l := &s.held, heldLock{TableName(database, name), mode}
	if i := slices.Index(set.list, l); i >= 0 {
		set.list = slices.Delete(set.list, i, i+1)
		delete(set.index, l)
		s.store.UnlockName(l.name, l.mode)
	}
}

// LockDatabase takes the metadata lock on a database's name until the statement ends.
func (s *Scope) LockDatabase(name string, mode txn.NameMode) error {
	return s.acquire(&s.held, databaseLockPrefix+name, mode)
}

// PauseWrites waits for the running writes and commits, and keeps out others until the statement
// ends. Once read_only has been set that way, no commit that it forbids can follow.
func (s *Scope) PauseWrites() error {
	for _, name := range []string{writeLockName, commitLockName} {
		if err := s.acquire(&s.held, name, txn.NameFreeze); err != nil {
			return err
		}
	}
	return nil
}

// LockForWrite waits for a global read lock to end, and keeps out the next until the statement does.
func (s *Scope) LockForWrite() error {
	if len(s.readLock.list) > 0 {
		return errReadLockHeld.New()
	}
	return s.acquire(&s.held, writeLockName, txn.NameWrite)
}
