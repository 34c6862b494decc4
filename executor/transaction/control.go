// Package transaction decides when a connection's transactions begin and end, and with
// which characteristics: it is autocommit, BEGIN, COMMIT, ROLLBACK and savepoints.
//
// A transaction is decided, which fixes its characteristics, when it first opens a table.
// It begins in the store only when it first reads or writes. A [Control] belongs to the
// connection's goroutine.
//
// The package is internal to Percolite and makes no promise to other programs.
package transaction

import (
	"context"

	"github.com/percolite/percolite/executor/locks"
	"github.com/percolite/percolite/executor/overtaken"
	"github.com/percolite/percolite/executor/record"
	"github.com/percolite/percolite/executor/usage"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/sysvar"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
)

var (
	errInTransaction = sqlerr.Define(1568, "25001",
		"Transaction characteristics can't be changed while a transaction is in progress")
	errCommitInside = sqlerr.Define(1422, "HY000",
		"Explicit or implicit commit is not allowed in stored function or trigger.")
	errCreatedTemporary = sqlerr.Define(1751, "HY000",
		"The creation of some temporary tables could not be rolled back.")
	errDroppedTemporary = sqlerr.Define(1752, "HY000",
		"Some temporary tables were dropped, but these operations could not be rolled back.")
	errSnapshotIgnored = sqlerr.Define(138, "HY000", "InnoDB: WITH CONSISTENT SNAPSHOT was ignored "+
		"because this phrase can only be used with REPEATABLE READ isolation level.")
)

// A Control runs the transactions of one connection, one at a time.
type Control struct {
	// Log makes the commits. It is set before the first.
	Log *record.Recorder

	// Meter, unless nil, counts commits, rollbacks and savepoints.
	Meter *usage.Meter

	store txn.Client
	vars  *sysvar.Session
	locks *locks.Manager
	// context returns that of the running statement.
	context func() context.Context
	// mayCommit refuses the commit of writes that earlier statements made, if they are no longer allowed.
	mayCommit func() error

	state
	overtaken overtaken.Rows
	branch    Branch
	// next is what SET TRANSACTION asked of the next transaction.
	next Choices
	// snapshot is tidb_snapshot, or zero.
	snapshot uint64
	// levels has an entry for each inner statement that is running: the number of savepoints outside it.
	levels []int
}

// state is what ends with a transaction.
type state struct {
	// open is set for a transaction that outlives its statement.
	open bool
	// current is nil until the transaction needs the store.
	current txn.Txn
	// traits are fixed once decided is set.
	traits     traits
	decided    bool
	wrote      bool
	savepoints []savepoint
	// These are set by DDL on temporary tables, which commits nothing.
	createdTemporary, droppedTemporary bool
	// The rest are for session tracking. asked is what the client chose for this transaction alone.
	explicit, read, sentRows bool
	asked                    Choices
}

// NewControl returns a control that is in no transaction.
func NewControl(
	store txn.Client, vars *sysvar.Session, held *locks.Manager, memory *budget.Budget,
	context func() context.Context, mayCommit func() error,
) *Control {
	c := &Control{store: store, vars: vars, locks: held, context: context, mayCommit: mayCommit}
	c.overtaken.Memory = memory.Open(budget.Writes)
	return c
}

// Reset rolls back, and forgets what was asked of later transactions.
func (c *Control) Reset() {
	c.Rollback()
	c.next, c.snapshot, c.branch = Choices{}, 0, Branch{}
}

// IsOpen reports whether a transaction outlives the running statement.
func (c *Control) IsOpen() bool { return c.open || c.branch.State != NoBranch }

// Current returns the store's transaction, or nil if none has begun.
func (c *Control) Current() txn.Txn { return c.current }

// Txn returns the current transaction, beginning it if need be. Tables must be
// opened first, since an optimistic transaction takes its snapshot here.
func (c *Control) Txn() (txn.Txn, error) {
	if err := c.checkBranchActive(); err != nil {
		return nil, err
	}
	if c.current != nil {
		return c.current, nil
	}
	c.decide()
	traits := c.traits
	opts := txn.Options{
		Optimistic: traits.optimistic, Isolation: traits.isolation, AsOf: c.AsOf(), OneStatement: !c.open,
	}
	if opts.Isolation == txn.Serializable && !c.open && !c.wrote {
		// A lone read is serialized at its snapshot, and needs no locks.
		opts.Isolation = txn.RepeatableRead
	}
	t, err := c.store.Begin(c.context(), opts)
	if err != nil {
		return nil, err
	}
	t.BeginStatement(c.context(), c.vars.RowLockWait)
	c.current = t
	return t, nil
}

// UseTable takes the metadata lock that the transaction holds on each table that it uses.
// A read of the past needs none: its snapshot holds back GC, which alone removes what DDL has dropped.
func (c *Control) UseTable(lockName string, write bool) error {
	if c.AsOf() != 0 {
		return nil
	}
	if err := c.checkBranchActive(); err != nil {
		return err
	}
	c.decide()
	c.read = c.read || !write
	return c.locks.UseTable(lockName, write)
}

// Begin commits any open transaction and opens a new one.
func (c *Control) Begin(choices Choices, warnings *sqlerr.Diagnostics) error {
	if err := c.Commit(); err != nil {
		return err
	}
	c.locks.ReleaseTableLocks()
	traits := c.effectiveTraits()
	traits.choose(&choices)
	c.asked = c.next.then(choices)
	if err := c.start(traits); err != nil || !choices.ConsistentSnapshot {
		return err
	}
	if traits.isolation == txn.RepeatableRead || traits.optimistic {
		c.current.ReadTS(txn.Plain)
	} else {
		warnings.Warn(errSnapshotIgnored.New())
	}
	return nil
}

func (c *Control) start(traits traits) error {
	c.traits, c.decided, c.open, c.next = traits, true, true, Choices{}
	c.explicit = true
	_, err := c.Txn()
	if err != nil {
		c.Rollback()
	}
	return err
}

// End is COMMIT or ROLLBACK. With chain, a transaction of the same traits follows.
func (c *Control) End(commit, chain bool, warnings *sqlerr.Diagnostics) error {
	if err := c.CheckMayEnd(); err != nil {
		return err
	}
	traits, asked := c.effectiveTraits(), c.asked
	c.next = Choices{}
	if !commit {
		c.warnOfTemporaries(warnings)
		c.Rollback()
	} else if err := c.Commit(); err != nil {
		return err
	}
	if chain {
		c.asked = asked
		return c.start(traits)
	}
	return nil
}

// Commit ends the current transaction, if there is one, and frees its metadata locks.
func (c *Control) Commit() error {
	if err := c.CheckMayEnd(); err != nil {
		return err
	}
	err := c.CommitWrites()
	c.Rollback()
	return err
}

// CommitWrites ends the store's transaction and keeps the metadata locks.
func (c *Control) CommitWrites() error {
	t := c.current
	if err := c.checkOutermost(); err != nil || t == nil {
		return err
	}
	if err := c.admitCommit(); err != nil {
		return err
	}
	c.current = nil
	c.Meter.Add(usage.Commits, 1)
	return c.Log.Commit(c.context(), t, c.Protocols(), c.open || c.wrote)
}

// admitCommit waits for a global read lock, and refuses writes that earlier statements made if they are now forbidden.
func (c *Control) admitCommit() error {
	if !c.wrote || !c.open || !c.current.HasWrites() {
		return nil
	}
	if err := c.locks.LockForCommit(); err != nil {
		return err
	}
	return c.mayCommit()
}

// Protocols returns the shortcuts that the session lets a commit take.
func (c *Control) Protocols() txn.Protocols {
	return txn.Protocols{OnePhase: c.vars.OnePhaseCommit, Async: c.vars.AsyncCommit}
}

// Rollback undoes the current transaction, if there is one, and frees its metadata locks.
func (c *Control) Rollback() {
	if c.current != nil {
		c.Meter.Add(usage.Rollbacks, 1)
		c.current.Rollback()
	}
	if c.branch.State == Active || c.branch.State == Idle {
		c.branch.State = RollbackOnly
	}
	c.state = state{savepoints: c.savepoints[:0]}
	c.overtaken.Reset()
	c.locks.EndTransaction()
}

// EnterInner notes that a statement begins inside another. Until the matching LeaveInner
// the transaction cannot commit, and the savepoints that it has are hidden.
func (c *Control) EnterInner() { c.levels = append(c.levels, len(c.savepoints)) }

// LeaveInner forgets the savepoints of the inner statement.
func (c *Control) LeaveInner() {
	c.savepoints = c.savepoints[:c.hiddenSavepoints()]
	c.levels = c.levels[:len(c.levels)-1]
}

func (c *Control) checkOutermost() error {
	if len(c.levels) > 0 {
		return errCommitInside.New()
	}
	return nil
}

// NoteTemporary records that a temporary table came or went, which ROLLBACK cannot undo.
func (c *Control) NoteTemporary(created bool) {
	if created {
		c.createdTemporary = true
	} else {
		c.droppedTemporary = true
	}
}

func (c *Control) warnOfTemporaries(warnings *sqlerr.Diagnostics) {
	if c.createdTemporary {
		warnings.Warn(errCreatedTemporary.New())
	}
	if c.droppedTemporary {
		warnings.Warn(errDroppedTemporary.New())
	}
}
