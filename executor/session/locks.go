package session

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// Named locks share one namespace; the first byte says what a name stands for.
const (
	// writeLockName is held by each statement that writes, and commitLockName by each
	// COMMIT. FLUSH TABLES WITH READ LOCK freezes them in that order, so that running
	// statements can still get the row locks of transactions that commit.
	writeLockName  = "w"
	commitLockName = "c"

	databaseLockPrefix = "d"
	tableLockPrefix    = "t"
	userLockPrefix     = "u"
)

var (
	errReadLockHeld     = sqlerr.Define(1223, "HY000", "Can't execute the query because you have a conflicting read lock")
	errServerReadOnly   = sqlerr.Define(1290, "HY000", "The MySQL server is running with the --read-only option so it cannot execute this statement")
	errUserLockDeadlock = sqlerr.Define(3058, "HY000",
		"Deadlock found when trying to get user-level lock; try rolling back transaction/releasing locks and restarting lock acquisition.")
)

// heldLocks are a session's named locks, by how long they last.
type heldLocks struct {
	statement, transaction lockSet
	// explicit and tables belong to LOCK TABLES, and readLock to FLUSH TABLES WITH READ LOCK.
	explicit, readLock lockSet
	tables             []LockedTable
	// user counts the holds of GET_LOCK.
	user map[string]int
	// taken lists the holds that the running statement has added to them.
	taken []string
}

type heldLock struct {
	name string
	mode txn.NameMode
}

// A lockSet is searched linearly while it is as short as most are.
type lockSet struct {
	list  []heldLock
	index map[heldLock]bool
}

const shortLockSet = 16

func (set *lockSet) has(l heldLock) bool {
	if set.index != nil {
		return set.index[l]
	}
	return slices.Contains(set.list, l)
}

func (set *lockSet) add(l heldLock) {
	set.list = append(set.list, l)
	if set.index != nil {
		set.index[l] = true
	} else if len(set.list) > shortLockSet {
		set.index = map[heldLock]bool{}
		for _, held := range set.list {
			set.index[held] = true
		}
	}
}

func (s *Session) lock(set *lockSet, name string, mode txn.NameMode) error {
	l := heldLock{name, mode}
	if set.has(l) {
		return nil
	}
	if err := s.store.LockName(s.Cancel(), name, mode, s.Vars.MetadataLockWait); err != nil {
		return err
	}
	set.add(l)
	return nil
}

func (s *Session) releaseLocks(set *lockSet) {
	for _, l := range set.list {
		s.store.UnlockName(l.name, l.mode)
	}
	set.list, set.index = set.list[:0], nil
}

func tableLockName(database, name string) string { return tableLockPrefix + database + "\x00" + name }

// DescribeLock spells the name of a named lock for people.
func DescribeLock(name string) string {
	switch subject := name[1:]; name[:1] {
	case tableLockPrefix:
		return "table " + strings.Replace(subject, "\x00", ".", 1)
	case databaseLockPrefix:
		return "database " + subject
	case userLockPrefix:
		return "user lock " + subject
	}
	return "global read lock"
}

// LockTable takes the metadata lock on a name, which need not exist, until the statement ends.
func (s *Session) LockTable(database, name string, mode txn.NameMode) error {
	if mode == txn.NameExclusive {
		if err := s.checkRedefinable(database, name); err != nil {
			return err
		}
	}
	return s.lock(&s.locks.statement, tableLockName(database, name), mode)
}

// UnlockTable gives up, before the statement ends, a lock that LockTable took.
func (s *Session) UnlockTable(database, name string, mode txn.NameMode) {
	set, l := &s.locks.statement, heldLock{tableLockName(database, name), mode}
	if i := slices.Index(set.list, l); i >= 0 {
		set.list = slices.Delete(set.list, i, i+1)
		delete(set.index, l)
		s.store.UnlockName(l.name, l.mode)
	}
}

// LockDatabase takes the metadata lock on a database's name until the statement ends.
func (s *Session) LockDatabase(name string, mode txn.NameMode) error {
	return s.lock(&s.locks.statement, databaseLockPrefix+name, mode)
}

// BeginWrite must precede any change to stored data or definitions. It refuses
// in a read-only transaction, and waits for a global read lock.
func (s *Session) BeginWrite() error {
	switch {
	case s.asOf() != 0 && !s.tx.open:
		return errWriteInPast.New()
	case s.traits().readOnly:
		return errReadOnly.New()
	case len(s.locks.readLock.list) > 0:
		return errReadLockHeld.New()
	}
	if err := s.lock(&s.locks.statement, writeLockName, txn.NameWrite); err != nil {
		return err
	}
	if err := s.checkServerWritable(); err != nil {
		return err
	}
	s.tx.wrote = true
	return nil
}

// BeginTemporaryWrite is BeginWrite for the definition of a temporary table, which read_only allows.
func (s *Session) BeginTemporaryWrite() error {
	if s.asOf() != 0 && !s.tx.open {
		return errWriteInPast.New()
	}
	if s.traits().readOnly {
		return errReadOnly.New()
	}
	return nil
}

// checkServerWritable must follow the lock that PauseWrites waits for.
func (s *Session) checkServerWritable() error {
	if s.Server.Globals.Settings().ServerReadOnly && !s.Rights().Has(account.Super|account.ConnectionAdmin) {
		return errServerReadOnly.New()
	}
	return nil
}

// PauseWrites waits for the running writes and commits, and keeps out others until the statement
// ends. Once read_only has been set that way, no commit that it forbids can follow.
func (s *Session) PauseWrites() error {
	for _, name := range []string{writeLockName, commitLockName} {
		if err := s.lock(&s.locks.statement, name, txn.NameFreeze); err != nil {
			return err
		}
	}
	return nil
}

// GetLock implements expr.Connection.
func (s *Session) GetLock(name string, timeout time.Duration) (bool, error) {
	name = userLockName(name)
	switch err := s.store.LockName(s.Cancel(), name, txn.NameExclusive, timeout); {
	case errors.Is(err, txn.ErrLockTimeout):
		return false, nil
	case errors.Is(err, txn.ErrDeadlock):
		return false, errUserLockDeadlock.New()
	case err != nil:
		return false, err
	}
	if s.locks.user == nil {
		s.locks.user = map[string]int{}
	}
	s.locks.user[name]++
	s.locks.taken = append(s.locks.taken, name)
	return true, nil
}

// ReleaseLock implements expr.Connection.
func (s *Session) ReleaseLock(name string) bool { return s.releaseUserLock(userLockName(name)) }

// releaseTaken gives back the holds of a statement that is to run again.
func (s *Session) releaseTaken() {
	for len(s.locks.taken) > 0 {
		s.releaseUserLock(s.locks.taken[len(s.locks.taken)-1])
	}
}

func (s *Session) releaseUserLock(name string) bool {
	if s.locks.user[name] == 0 {
		return false
	}
	for i, taken := range slices.Backward(s.locks.taken) {
		if taken == name {
			s.locks.taken = slices.Delete(s.locks.taken, i, i+1)
			break
		}
	}
	if s.locks.user[name]--; s.locks.user[name] == 0 {
		delete(s.locks.user, name)
	}
	s.store.UnlockName(name, txn.NameExclusive)
	return true
}

// ReleaseAllLocks implements expr.Connection.
func (s *Session) ReleaseAllLocks() int {
	released := 0
	for name, holds := range s.locks.user {
		for range holds {
			s.store.UnlockName(name, txn.NameExclusive)
		}
		released += holds
	}
	s.locks.user, s.locks.taken = nil, nil
	return released
}

// LockHolder implements expr.Connection.
func (s *Session) LockHolder(name string) (uint64, bool) {
	return s.store.NameHolder(userLockName(name))
}

func userLockName(name string) string { return userLockPrefix + strings.ToLower(name) }
