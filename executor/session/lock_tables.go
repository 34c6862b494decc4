package session

import (
	"cmp"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var (
	errLockedForRead = sqlerr.Define(1099, "HY000", "Table '%s' was locked with a READ lock and can't be updated")
	errNotLocked     = sqlerr.Define(1100, "HY000", "Table '%s' was not locked with LOCK TABLES")
	errTablesLocked  = sqlerr.Define(1192, "HY000", "Can't execute the given command because you have active locked tables or an active transaction")
)

// A LockedTable is one item of LOCK TABLES.
type LockedTable struct {
	Database, Name, Alias string
	Write                 bool
}

// LockTables replaces the session's table locks. The caller has committed, and has added the tables under any view.
func (s *Session) LockTables(tables []LockedTable) error {
	// One order for all sessions keeps two LOCK TABLES from deadlocking.
	slices.SortFunc(tables, func(a, b LockedTable) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Name, b.Name))
	})
	for _, t := range tables {
		if err := s.lockExplicitly(t); err != nil {
			s.ReleaseTableLocks()
			return err
		}
	}
	s.locks.tables = tables
	return nil
}

func (s *Session) lockExplicitly(t LockedTable) error {
	if s.Temporary(t.Database, t.Name) != nil {
		return nil
	}
	mode := txn.NameFreeze
	if t.Write {
		if err := s.BeginWrite(); err != nil {
			return err
		}
		mode = txn.NameExclusive
	}
	return s.lock(&s.locks.explicit, tableLockName(t.Database, t.Name), mode)
}

// HasTableLocks reports whether LOCK TABLES is in force.
func (s *Session) HasTableLocks() bool { return s.locks.tables != nil }

// ReleaseTableLocks ends LOCK TABLES, and keeps any global read lock.
func (s *Session) ReleaseTableLocks() {
	s.releaseLocks(&s.locks.explicit)
	s.locks.tables = nil
}

// ReleaseIfAllDropped ends LOCK TABLES if none of its tables is left.
func (s *Session) ReleaseIfAllDropped() {
	schema := s.Server.Catalog.Schema()
	stays := func(locked LockedTable) bool {
		t := schema.Table(locked.Database, locked.Name)
		return t != nil && t.View == nil
	}
	if s.HasTableLocks() && !slices.ContainsFunc(s.locks.tables, stays) {
		s.ReleaseTableLocks()
	}
}

// UnlockTables ends LOCK TABLES and any global read lock.
func (s *Session) UnlockTables() {
	s.ReleaseTableLocks()
	s.releaseLocks(&s.locks.readLock)
}

// TakeReadLock is FLUSH TABLES WITH READ LOCK: it stops all writes and commits until UnlockTables.
func (s *Session) TakeReadLock() error {
	if err := s.CheckNoTableLocks(); err != nil {
		return err
	}
	for _, name := range []string{writeLockName, commitLockName} {
		if err := s.lock(&s.locks.readLock, name, txn.NameFreeze); err != nil {
			s.releaseLocks(&s.locks.readLock)
			return err
		}
	}
	return nil
}

// checkLocked enforces that, under LOCK TABLES, a statement uses only what was locked.
func (s *Session) checkLocked(use *plan.Use) error {
	t := use.Table
	if !s.HasTableLocks() || t.Temporary || t.System {
		return nil
	}
	alias := cmp.Or(use.Alias, t.Name)
	for _, locked := range s.locks.tables {
		if locked.Database == t.Database && locked.Name == t.Name && locked.Alias == alias {
			if use.Actions.Writes() && !locked.Write {
				return errLockedForRead.New(alias)
			}
			return nil
		}
	}
	return errNotLocked.New(alias)
}

// checkRedefinable refuses DDL on a table that LOCK TABLES locked for reading only.
func (s *Session) checkRedefinable(database, name string) error {
	lockName := tableLockName(database, name)
	if s.locks.explicit.has(heldLock{lockName, txn.NameFreeze}) && !s.locks.explicit.has(heldLock{lockName, txn.NameExclusive}) {
		return errLockedForRead.New(name)
	}
	return nil
}

// lockForUse takes the metadata lock that a transaction holds on each table that it uses.
func (s *Session) lockForUse(lockName string, write bool) error {
	if s.asOf() != 0 {
		return nil
	}
	s.enterTransaction()
	if write {
		return s.lock(&s.locks.transaction, lockName, txn.NameWrite)
	}
	if s.locks.transaction.has(heldLock{lockName, txn.NameWrite}) {
		return nil
	}
	return s.lock(&s.locks.transaction, lockName, txn.NameUse)
}

func lockNameOf(t *catalog.Table) string { return tableLockName(t.Database, t.Name) }
