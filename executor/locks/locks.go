// Package locks holds a connection's named locks: the metadata locks on tables and
// databases, LOCK TABLES, the global read lock, and those of GET_LOCK.
//
// They differ in how long they last. A [Scope] has those of one statement, and the
// [Manager] all others. Both belong to the connection's goroutine.
//
// The package is internal to Percolite and makes no promise to other programs.
package locks

import (
	"context"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/sysvar"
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

// A Manager holds the locks that outlast a statement.
type Manager struct {
	store txn.Client
	vars  *sysvar.Session
	// context returns that of the running statement, which ends a wait.
	context func() context.Context

	transaction lockSet
	// explicit and tables belong to LOCK TABLES, and readLock to FLUSH TABLES WITH READ LOCK.
	explicit, readLock lockSet
	tables             []Table
	// user counts the holds of GET_LOCK.
	user map[string]int
}

// NewManager returns a manager that holds nothing.
func NewManager(store txn.Client, vars *sysvar.Session, context func() context.Context) *Manager {
	return &Manager{store: store, vars: vars, context: context}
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

func (m *Manager) acquire(set *lockSet, name string, mode txn.NameMode) error {
	l := heldLock{name, mode}
	if set.has(l) {
		return nil
	}
	if err := m.store.LockName(m.context(), name, mode, m.vars.MetadataLockWait); err != nil {
		return err
	}
	set.add(l)
	return nil
}

func (m *Manager) release(set *lockSet) {
	for _, l := range set.list {
		m.store.UnlockName(l.name, l.mode)
	}
	set.list, set.index = set.list[:0], nil
}

// TableName returns the name of the metadata lock on a table.
func TableName(database, name string) string { return tableLockPrefix + database + "\x00" + name }

// Describe spells the name of a named lock for people.
func Describe(name string) string {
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

// UseTable takes the metadata lock that a transaction holds on each table that it uses.
func (m *Manager) UseTable(lockName string, write bool) error {
	if write {
		return m.acquire(&m.transaction, lockName, txn.NameWrite)
	}
	if m.transaction.has(heldLock{lockName, txn.NameWrite}) {
		return nil
	}
	return m.acquire(&m.transaction, lockName, txn.NameUse)
}

// LockForCommit waits for a global read lock to end, and keeps out the next until the transaction does.
func (m *Manager) LockForCommit() error {
	return m.acquire(&m.transaction, commitLockName, txn.NameWrite)
}

// TransactionLocks lists the locks that end with the transaction.
func (m *Manager) TransactionLocks() (held []txn.NamedLock) {
	for _, l := range m.transaction.list {
		held = append(held, txn.NamedLock{Name: l.name, Mode: l.mode})
	}
	return held
}

// EndTransaction frees the locks of UseTable and LockForCommit.
func (m *Manager) EndTransaction() { m.release(&m.transaction) }
