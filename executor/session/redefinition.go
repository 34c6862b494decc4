package session

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var (
	errCreatedTemporary = sqlerr.Define(1751, "HY000", "The creation of some temporary tables could not be rolled back.")
	errDroppedTemporary = sqlerr.Define(1752, "HY000", "Some temporary tables were dropped, but these operations could not be rolled back.")
)

// CheckListed refuses DDL on a table that LOCK TABLES, if it is in force, did not name.
func (s *Session) CheckListed(database, name string) error {
	if s.HasTableLocks() && !slices.ContainsFunc(s.locks.tables, func(t LockedTable) bool { return t.Database == database && t.Name == name }) {
		return errNotLocked.New(name)
	}
	return nil
}

// CheckNoTableLocks refuses a statement that cannot run under LOCK TABLES.
func (s *Session) CheckNoTableLocks() error {
	if s.HasTableLocks() {
		return errTablesLocked.New()
	}
	return nil
}

// FollowRename extends LOCK TABLES to the new name of a table, which the statement has locked already.
func (s *Session) FollowRename(database, name, newDatabase, newName string) error {
	for i := range s.locks.tables {
		t := &s.locks.tables[i]
		if t.Database != database || t.Name != name {
			continue
		}
		if t.Alias == name {
			t.Alias = newName
		}
		t.Database, t.Name = newDatabase, newName
		if err := s.lock(&s.locks.explicit, tableLockName(newDatabase, newName), txn.NameExclusive); err != nil {
			return err
		}
	}
	return nil
}

// noteTemporary records that a temporary table came or went, which ROLLBACK cannot undo.
func (s *Session) noteTemporary(created bool) {
	if created {
		s.tx.createdTemporary = true
	} else {
		s.tx.droppedTemporary = true
	}
}

func (s *Session) warnOfTemporaries() {
	if s.tx.createdTemporary {
		s.Context.Warn(errCreatedTemporary.New())
	}
	if s.tx.droppedTemporary {
		s.Context.Warn(errDroppedTemporary.New())
	}
}
