package session

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
	"github.com/percolite/percolite/txn"
)

// results are what one statement leaves for the next to ask about.
type results struct {
	lastInsertID, foundRows uint64
	rowCount                int64
	// insertIDSet records that the running statement called LAST_INSERT_ID(x).
	insertIDSet bool
	// conditions and conditionCount are those of the last statement, for SHOW WARNINGS.
	conditions     []sqlerr.Condition
	conditionCount int
	// keepConditions is set by a statement that reports them, and both by one that is only prepared.
	keepConditions, keepRowCount bool
	// rerunning is set while a statement is run again after txn.ErrStale.
	rerunning bool
	// fixedTime is the timestamp variable, or zero to follow the clock.
	fixedTime time.Time
}

// BeginStatement starts a statement, which EndStatement must end, and returns the time.
func (s *Session) BeginStatement(text string) time.Time {
	started := time.Now()
	s.activity.begin(text, started)
	now := started
	if !s.results.fixedTime.IsZero() {
		now = s.results.fixedTime
	}
	s.Context.Reset()
	s.Context.Mode, s.Context.Zone, s.Context.Now = s.Vars.Mode, s.Vars.Zone, now
	s.memory.Reset(s.Vars.MemoryQuota)
	s.store.SetLabel(text)
	s.results.insertIDSet, s.results.keepConditions, s.results.keepRowCount = false, false, false
	return started
}

// PassOver lets the next statement see the results of the one before this, unless this one fails.
func (s *Session) PassOver() { s.results.keepConditions, s.results.keepRowCount = true, true }

// EndStatement commits or rolls back an autocommit statement, frees its locks,
// and returns its outcome as the client must see it. A rowCount of -1 means
// that the statement returned rows.
func (s *Session) EndStatement(rowCount int64, err error) error {
	if err == nil && !s.tx.open {
		err = s.Commit()
	}
	if err != nil {
		if !s.tx.open || endsTransaction(err) {
			s.Rollback()
		}
		rowCount, s.results.keepConditions, s.results.keepRowCount = -1, false, false
	}
	s.releaseLocks(&s.locks.statement)
	s.past.endStatement()
	s.memory.Reset(0)
	if settleErr := s.store.Settle(); settleErr != nil {
		err = settleErr
	}
	s.activity.end()
	s.store.SetLabel("")
	if !s.results.keepRowCount {
		s.results.rowCount = rowCount
	}
	if err != nil {
		failure := s.Explain(err)
		s.Context.Add(sqlerr.LevelError, failure)
		err = failure
	}
	s.keepConditions()
	return err
}

func (s *Session) keepConditions() {
	r := &s.results
	if r.keepConditions {
		return
	}
	r.conditions, r.conditionCount = r.conditions[:0], s.Context.Count()
	for _, c := range s.Context.Conditions() {
		if c.Level == sqlerr.LevelNote && !s.Vars.Notes {
			r.conditionCount--
			continue
		}
		r.conditions = append(r.conditions, c)
	}
}

// Conditions returns the warnings and errors of the last statement, and keeps them for the next.
func (s *Session) Conditions() []sqlerr.Condition {
	s.results.keepConditions = true
	return s.results.conditions
}

// Settle must be called before a locking read sends a row; see txn.Client.
func (s *Session) Settle() error { return s.store.Settle() }

// Work is a statement that can be run again from its start.
type Work interface {
	Run(t txn.Txn) (wire.Result, error)
}

// Run runs the statement in the session's transaction, beginning one if need be,
// and undoes it alone if it fails. A pessimistic statement on the embedded store
// runs once. An autocommit statement that loses at its commit is run again in a new
// transaction, and one on a remote store if it assumed what its locks did not find.
func (s *Session) Run(work Work) (wire.Result, error) {
	before := s.checkpoint()
	for conflicts := 0; ; conflicts++ {
		result, err := s.runInTransaction(work, &before)
		if err != nil || s.tx.open {
			return result, err
		}
		err = s.commitWrites()
		if !lostAtCommit(err) || conflicts >= s.Vars.RetryLimit {
			return result, err
		}
		if err := backOff(s.Cancel(), conflicts); err != nil {
			return result, err
		}
		s.Server.Counters.ConflictRetries.Add(1)
		s.restore(&before)
	}
}

func lostAtCommit(err error) bool {
	_, conflict := errors.AsType[*txn.ConflictError](err)
	return conflict || errors.Is(err, txn.ErrRangeChanged)
}

func (s *Session) runInTransaction(work Work, before *checkpoint) (wire.Result, error) {
	t, err := s.Txn()
	if err != nil {
		return wire.Result{}, err
	}
	mark := t.Mark()
	for s.results.rerunning = false; ; s.results.rerunning = true {
		t.BeginStatement(s.Cancel(), s.Vars.RowLockWait)
		t.Defer()
		result, err := work.Run(t)
		err = t.Confirm(err)
		if err == nil {
			err = s.Context.Escalated()
		}
		if err == nil && s.Cancel().Err() != nil { // an interrupted SLEEP or GET_LOCK gives a value, not an error
			err = context.Cause(s.Cancel())
		}
		if err == nil {
			return result, nil
		}
		t.RollbackTo(mark)
		if !errors.Is(err, txn.ErrStale) {
			return result, err
		}
		s.Server.Counters.StaleRetries.Add(1)
		s.restore(before)
	}
}

// Rerunning reports whether the statement is being run again in the same transaction.
func (s *Session) Rerunning() bool { return s.results.rerunning }

// backOff sleeps for a random part of a span that doubles from 1 ms to 128 ms.
func backOff(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(time.Millisecond << min(attempt, 7))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A checkpoint is what a statement can change outside its transaction.
type checkpoint struct {
	lastInsertID uint64
	diagnostics  sqlerr.Diagnostics
}

func (s *Session) checkpoint() checkpoint {
	s.users.checkpoint()
	s.locks.taken = nil
	return checkpoint{s.results.lastInsertID, s.Context.Diagnostics}
}

func (s *Session) restore(c *checkpoint) {
	s.users.restore()
	s.releaseTaken()
	s.memory.Reset(s.Vars.MemoryQuota)
	s.results.lastInsertID, s.results.insertIDSet = c.lastInsertID, false
	s.Context.Diagnostics = c.diagnostics
}

// LastInsertID implements expr.Connection.
func (s *Session) LastInsertID() uint64 { return s.results.lastInsertID }

// SetLastInsertID implements expr.Connection.
func (s *Session) SetLastInsertID(id uint64) {
	s.results.lastInsertID, s.results.insertIDSet = id, true
}

// InsertIDSet returns the id that the running statement has set, if it has.
func (s *Session) InsertIDSet() (uint64, bool) {
	if !s.results.insertIDSet {
		return 0, false
	}
	return s.results.lastInsertID, true
}

// RowCount implements expr.Connection.
func (s *Session) RowCount() int64 { return s.results.rowCount }

// FoundRows implements expr.Connection.
func (s *Session) FoundRows() uint64 { return s.results.foundRows }

// SetFoundRows records how many rows a query found.
func (s *Session) SetFoundRows(n uint64) { s.results.foundRows = n }
