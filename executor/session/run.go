package session

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

var errServerReadOnly = sqlerr.Define(1290, "HY000",
	"The MySQL server is running with the --%s option so it cannot execute this statement")

// Work is a statement that can be run again from its start.
type Work interface {
	Run(t txn.Txn) (value.Result, error)
}

// Run runs work in the session's transaction, beginning one if need be, and undoes it alone if it
// fails. Under autocommit a statement that is not sealed then commits.
//
// A pessimistic statement on the embedded store runs once. One that loses at its commit is run
// again in a new transaction, and one on a remote store if it assumed what its locks did not find.
func (s *Statement) Run(work Work) (value.Result, error) {
	before := s.checkpoint()
	for conflicts := 0; ; conflicts++ {
		result, err := s.runInTransaction(work, &before)
		if err != nil || !s.commits() {
			return result, err
		}
		err = s.Tx.CommitWrites()
		if !lostAtCommit(err) || conflicts >= s.Vars.RetryLimit {
			return result, err
		}
		if err := backOff(s.Context(), conflicts); err != nil {
			return result, err
		}
		s.session.server.Counters.ConflictRetries.Add(1)
		s.restore(&before)
	}
}

// RunOnce is [Statement.Run] for work that reads a stream, and so cannot be run again.
// On a remote store it must be made of parts. If it loses at commit, that is its error.
func (s *Statement) RunOnce(work Work) (value.Result, error) {
	before := s.checkpoint()
	result, err := s.runInTransaction(work, &before)
	if err != nil || !s.commits() {
		return result, err
	}
	return result, s.Tx.CommitWrites()
}

// RunPart runs a part of such work that can be run again, as a statement of the same transaction.
func (s *Statement) RunPart(work Work) error {
	before := s.checkpoint()
	_, err := s.runInTransaction(work, &before)
	return err
}

// Rerunning reports whether the statement is being run again in the same transaction.
func (s *Statement) Rerunning() bool { return s.rerunning }

func (s *Statement) commits() bool { return !s.sealed && !s.Tx.IsOpen() }

func lostAtCommit(err error) bool {
	_, conflict := errors.AsType[*txn.ConflictError](err)
	return conflict || errors.Is(err, txn.ErrRangeChanged)
}

func (s *Statement) runInTransaction(work Work, before *checkpoint) (value.Result, error) {
	t, err := s.Tx.Txn()
	if err != nil {
		return value.Result{}, err
	}
	if s.enclosed {
		if err := t.EnterStatement(); err != nil {
			return value.Result{}, err
		}
		defer t.LeaveStatement()
	}
	mark := t.Mark()
	s.markStart(t, mark)
	s.rerunning = false
	for {
		result, err := s.attempt(work, t)
		if err == nil {
			return result, nil
		}
		t.RollbackTo(mark)
		if !errors.Is(err, txn.ErrStale) {
			return result, err
		}
		s.session.server.Counters.StaleRetries.Add(1)
		s.restore(before)
		s.rerunning = true
	}
}

func (s *Statement) attempt(work Work, t txn.Txn) (value.Result, error) {
	t.BeginStatement(s.Context(), s.Vars.RowLockWait)
	if s.footprint == nil || !s.footprint.runsPrograms { // which would each have to wait for the locks
		t.Defer()
	}
	isPart := s.working
	s.working = true
	result, err := work.Run(t)
	s.working = isPart
	if s.fatal != nil {
		return result, s.fatal
	}
	err = t.Confirm(err)
	if err == nil {
		err = s.Eval.Escalated()
	}
	if err == nil && s.Context().Err() != nil { // an interrupted SLEEP or GET_LOCK gives a value, not an error
		err = context.Cause(s.Context())
	}
	return result, err
}

// backOff sleeps for a random part of a span that doubles from 1 ms to 128 ms.
func backOff(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(time.Millisecond << min(attempt, 7))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// BeginWrite must precede any change to stored data or definitions. It refuses
// in a read-only transaction, and waits for a global read lock.
func (s *Statement) BeginWrite() error {
	if err := s.Tx.CheckWritable(); err != nil {
		return err
	}
	if err := s.session.spendUpdate(); err != nil {
		return err
	}
	// Under autocommit this lock also covers the commit, which that frame makes.
	if err := s.owner().Locks.LockForWrite(); err != nil {
		return err
	}
	if err := s.checkServerWritable(); err != nil {
		return err
	}
	s.Tx.MarkWritten()
	return nil
}

// checkServerWritable must follow the lock that PauseWrites waits for.
func (s *Statement) checkServerWritable() error {
	settings := s.session.server.Globals.Settings()
	if settings.Replication.SuperReadOnly && s.session.identity.fixed == nil {
		return errServerReadOnly.New("super-read-only")
	}
	if settings.ServerReadOnly && s.session.identity.fixed == nil &&
		!s.Access.Rights().Has(account.Super|account.ConnectionAdmin) {
		return errServerReadOnly.New("read-only")
	}
	return nil
}

// Transact runs work in a short transaction of its own, as DDL does, and commits
// it unless work fails. The session's own transaction, if open, is not touched.
func (s *Statement) Transact(work func(txn.Txn) error) error {
	if s.Tx.Current() != nil {
		return txn.Transact(s.Context(), s.session.server.Store, work)
	}
	terms := txn.Terms{LockWait: s.Vars.RowLockWait, Protocols: s.Tx.Protocols()}
	return txn.TransactOn(s.Context(), s.session.store, terms, work)
}
