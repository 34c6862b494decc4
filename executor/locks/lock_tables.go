package locks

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
	errTablesLocked  = sqlerr.Define(1192, "HY000",
		"Can't execute the given command because you have active locked tables or an active transaction")
)

// A Table is one item of LOCK TABLES.
type Table struct {
	Database, Name, Alias string
	Write, Temporary      bool
}

// LockTables replaces the session's table locks. The caller has committed, and has added the tables under any view.
func (m *Manager) LockTables(tables []Table) error {
	// One order for all sessions keeps two LOCK TABLES from deadlocking.
	slices.SortFunc(tables, func(a, b Table) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Name, b.Name))
	})
	for _, t := range tables {
		if err := m.lockExplicitly(t); err != nil {
			m.ReleaseTableLocks()
			return err
		}
	}
	m.tables = tables
	return nil
}

func (m *Manager) lockExplicitly(t Table) error {
	switch {
	case t.Temporary:
		return nil
	case t.Write:
		return m.acquire(&m.explicit, TableName(t.Database, t.Name), txn.NameExclusive)
	}
	return m.acquire(&m.explicit, TableName(t.Database, t.Name), txn.NameFreeze)
}

// HasTableLocks reports whether LOCK TABLES is in force.
func (m *Manager) HasTableLocks() bool { return m.tables != nil }

// ReleaseTableLocks ends LOCK TABLES, and keeps any global read lock.
func (m *Manager) ReleaseTableLocks() {
	m.release(&m.explicit)
	m.tables = nil
}

// ReleaseIfAllDropped ends LOCK TABLES if none of its tables is left.
func (m *Manager) ReleaseIfAllDropped(schema *catalog.Schema) {
	stays := func(locked Table) bool {
		t := schema.Table(locked.Database, locked.Name)
		return t != nil && t.View == nil
	}
	if m.HasTableLocks() && !slices.ContainsFunc(m.tables, stays) {
		m.ReleaseTableLocks()
	}
}

// UnlockTables ends LOCK TABLES and any global read lock.
func (m *Manager) UnlockTables() {
	m.ReleaseTableLocks()
	m.release(&m.readLock)
}

// TakeReadLock is FLUSH TABLES WITH READ LOCK: it stops all writes and commits until UnlockTables.
func (m *Manager) TakeReadLock() error {
	if err := m.CheckNoTableLocks(); err != nil {
		return err
	}
	for _, name := range []string{writeLockName, commitLockName} {
		if err := m.acquire(&m.readLock, name, txn.NameFreeze); err != nil {
			m.release(&m.readLock)
			return err
		}
	}
	return nil
}

// CheckUse enforces that, under LOCK TABLES, a statement uses only what was locked.
func (m *Manager) CheckUse(use *plan.Use) error {
	t := use.Table
	if !m.HasTableLocks() || t.Temporary || t.System {
		return nil
	}
	alias := cmp.Or(use.Alias, t.Name)
	for _, locked := range m.tables {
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
func (m *Manager) checkRedefinable(database, name string) error {
	lockName := TableName(database, name)
	if m.explicit.has(heldLock{lockName, txn.NameFreeze}) && !m.explicit.has(heldLock{lockName, txn.NameExclusive}) {
		return errLockedForRead.New(name)
	}
	return nil
}

// CheckListed refuses DDL on a table that LOCK TABLES, if it is in force, did not name.
func (m *Manager) CheckListed(database, name string) error {
	named := func(t Table) bool { return t.Database == database && t.Name == name }
	if m.HasTableLocks() && !slices.ContainsFunc(m.tables, named) {
		return errNotLocked.New(name)
	}
	return nil
}

// CheckNoTableLocks refuses a statement that cannot run under LOCK TABLES.
func (m *Manager) CheckNoTableLocks() error {
	if m.HasTableLocks() {
		return errTablesLocked.New()
	}
	return nil
}

// FollowRename extends LOCK TABLES to the new name of a table, which the statement has locked already.
func (m *Manager) FollowRename(database, name, newDatabase, newName string) error {
	for i := range m.tables {
		t := &m.tables[i]
		if t.Database != database || t.Name != name {
			continue
		}
		if t.Alias == name {
			t.Alias = newName
		}
		t.Database, t.Name = newDatabase, newName
		if err := m.acquire(&m.explicit, TableName(newDatabase, newName), txn.NameExclusive); err != nil {
			return err
		}
	}
	return nil
}
