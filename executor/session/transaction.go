package session

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/executor/overtaken"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
)

var (
	errInTransaction = sqlerr.Define(1568, "25001", "Transaction characteristics can't be changed while a transaction is in progress")
	errReadOnly      = sqlerr.Define(1792, "25006", "Cannot execute statement in a READ ONLY transaction.")
)

// transaction is the state of transaction control.
type transaction struct {
	// open is set for a transaction that outlives its statement.
	open bool
	// current is nil until the transaction needs the store.
	current txn.Txn
	// traits are fixed once decided is set.
	traits     traits
	decided    bool
	wrote      bool
	savepoints []savepoint
	overtaken  overtaken.Rows
	// These are set by DDL on temporary tables, which commits nothing.
	createdTemporary, droppedTemporary bool
	// next is what SET TRANSACTION asked of the next transaction.
	next Choices
}

// traits are the characteristics of a transaction.
type traits struct {
	optimistic, readOnly bool
	isolation            txn.Isolation
	asOf                 uint64
}

// Choices override the session's variables for one transaction. A zero field does not.
type Choices struct {
	// Isolation is a value of transaction_isolation.
	Isolation               string
	ReadOnly, ReadWrite     bool
	Optimistic, Pessimistic bool
	ConsistentSnapshot      bool
	AsOf                    uint64
}

type savepoint struct {
	name string
	mark txn.Mark
}

var isolationLevels = map[string]txn.Isolation{
	sysvar.ReadUncommitted: txn.ReadCommitted,
	sysvar.ReadCommitted:   txn.ReadCommitted,
	sysvar.RepeatableRead:  txn.RepeatableRead,
	sysvar.Serializable:    txn.Serializable,
}

func (t *traits) choose(c *Choices) {
	if c.Isolation != "" {
		t.isolation = isolationLevels[c.Isolation]
	}
	if c.AsOf != 0 {
		t.asOf = c.AsOf
	}
	t.readOnly = (t.readOnly || c.ReadOnly) && !c.ReadWrite || t.asOf != 0
	t.optimistic = (t.optimistic || c.Optimistic) && !c.Pessimistic
}

// traits returns those of the current transaction, or of the one that would begin now.
func (s *Session) traits() traits {
	if s.tx.decided {
		return s.tx.traits
	}
	t := traits{optimistic: s.Vars.Optimistic, readOnly: s.Vars.ReadOnly, asOf: s.past.session}
	if s.Vars.Isolation != sysvar.RepeatableRead {
		t.isolation = isolationLevels[s.Vars.Isolation]
	}
	t.choose(&s.tx.next)
	return t
}

// enterTransaction fixes the traits. Without autocommit it opens a transaction.
func (s *Session) enterTransaction() {
	if !s.tx.decided {
		s.tx.traits, s.tx.decided, s.tx.next = s.traits(), true, Choices{}
		s.tx.open = s.tx.open || !s.Vars.Autocommit
	}
}

// InTransaction reports whether a transaction outlives the running statement.
func (s *Session) InTransaction() bool { return s.tx.open }

// Txn returns the current transaction, beginning it if need be. Tables must be
// opened first, since an optimistic transaction takes its snapshot here.
func (s *Session) Txn() (txn.Txn, error) {
	if s.tx.current != nil {
		return s.tx.current, nil
	}
	s.enterTransaction()
	traits := s.tx.traits
	opts := txn.Options{Optimistic: traits.optimistic, Isolation: traits.isolation, AsOf: s.asOf(), OneStatement: !s.tx.open}
	if opts.Isolation == txn.Serializable && !s.tx.open && !s.tx.wrote {
		// A lone read is serialized at its snapshot, and needs no locks.
		opts.Isolation = txn.RepeatableRead
	}
	t, err := s.store.Begin(s.Cancel(), opts)
	if err != nil {
		return nil, err
	}
	t.BeginStatement(s.Cancel(), s.Vars.RowLockWait)
	s.tx.current = t
	return t, nil
}

// Begin commits any open transaction and opens a new one.
func (s *Session) Begin(c Choices) error {
	next := s.tx.next
	if err := s.Commit(); err != nil {
		return err
	}
	s.ReleaseTableLocks()
	s.tx.next = next
	traits := s.traits()
	traits.choose(&c)
	return s.open(traits, c.ConsistentSnapshot)
}

var errSnapshotIgnored = sqlerr.Define(138, "HY000",
	"InnoDB: WITH CONSISTENT SNAPSHOT was ignored because this phrase can only be used with REPEATABLE READ isolation level.")

func (s *Session) open(traits traits, consistentSnapshot bool) error {
	s.tx.traits, s.tx.decided, s.tx.open, s.tx.next = traits, true, true, Choices{}
	t, err := s.Txn()
	switch {
	case err != nil:
		s.Rollback()
	case consistentSnapshot && (traits.isolation == txn.RepeatableRead || traits.optimistic):
		t.ReadTS(txn.Plain)
	case consistentSnapshot:
		s.Context.Warn(errSnapshotIgnored.New())
	}
	return err
}

// End is COMMIT or ROLLBACK. With chain, a transaction of the same traits follows.
func (s *Session) End(commit, chain bool) error {
	traits := s.traits()
	s.tx.next = Choices{}
	if !commit {
		s.warnOfTemporaries()
		s.Rollback()
	} else if err := s.Commit(); err != nil {
		return err
	}
	if chain {
		return s.open(traits, false)
	}
	return nil
}

// Commit ends the current transaction, if there is one, and frees its metadata locks.
func (s *Session) Commit() error {
	err := s.commitWrites()
	s.Rollback()
	return err
}

// commitWrites ends the store's transaction and keeps the metadata locks.
func (s *Session) commitWrites() error {
	t := s.tx.current
	if t == nil {
		return nil
	}
	if s.tx.wrote && s.tx.open && t.HasWrites() {
		if err := s.lock(&s.locks.transaction, commitLockName, txn.NameWrite); err != nil {
			return err
		}
		if err := s.checkServerWritable(); err != nil {
			return err
		}
	}
	s.tx.current = nil
	return t.Commit(s.Cancel(), protocolsOf(&s.Vars.Settings))
}

// Rollback undoes the current transaction, if there is one, and frees its metadata locks.
func (s *Session) Rollback() {
	if s.tx.current != nil {
		s.tx.current.Rollback()
	}
	s.tx = transaction{next: s.tx.next, savepoints: s.tx.savepoints[:0]}
	s.releaseLocks(&s.locks.transaction)
}

// Transact runs work in a short transaction of its own, as DDL does, and commits
// it unless work fails. The session's own transaction, if open, is not touched.
func (s *Session) Transact(work func(txn.Txn) error) error {
	if s.tx.current != nil {
		return txn.Transact(s.Cancel(), s.Server.Store, work)
	}
	terms := txn.Terms{LockWait: s.Vars.RowLockWait, Protocols: protocolsOf(&s.Vars.Settings)}
	return txn.TransactOn(s.Cancel(), s.store, terms, work)
}

// ChooseNext is SET TRANSACTION without a scope.
func (s *Session) ChooseNext(c Choices) error {
	if s.tx.open {
		return errInTransaction.New()
	}
	next := &s.tx.next
	if c.Isolation != "" {
		next.Isolation = c.Isolation
	}
	if c.ReadOnly || c.ReadWrite {
		next.ReadOnly, next.ReadWrite = c.ReadOnly, c.ReadWrite
	}
	return nil
}

// Savepoint names the present state of the transaction, replacing any savepoint of that name.
func (s *Session) Savepoint(name string) error {
	if !s.tx.open && s.Vars.Autocommit {
		return nil
	}
	t, err := s.Txn()
	if err != nil {
		return err
	}
	if i, err := s.findSavepoint(name); err == nil {
		s.tx.savepoints = slices.Delete(s.tx.savepoints, i, i+1)
	}
	s.tx.savepoints = append(s.tx.savepoints, savepoint{name, t.Mark()})
	return nil
}

// RollbackTo undoes the writes since a savepoint, and forgets later savepoints. Locks are kept.
func (s *Session) RollbackTo(name string) error {
	i, err := s.findSavepoint(name)
	if err == nil {
		s.tx.current.RollbackTo(s.tx.savepoints[i].mark)
		s.tx.savepoints = s.tx.savepoints[:i+1]
	}
	return err
}

// ReleaseSavepoint forgets a savepoint and all later ones.
func (s *Session) ReleaseSavepoint(name string) error {
	i, err := s.findSavepoint(name)
	if err == nil {
		s.tx.savepoints = s.tx.savepoints[:i]
	}
	return err
}

func (s *Session) findSavepoint(name string) (int, error) {
	for i, sp := range slices.Backward(s.tx.savepoints) {
		if strings.EqualFold(sp.name, name) {
			return i, nil
		}
	}
	return 0, sqlerr.DoesNotExist.New("SAVEPOINT", name)
}
