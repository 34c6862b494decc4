package transaction

import (
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

// The errors of a connection whose transaction is a branch of an XA transaction.
var (
	ErrBranchState = sqlerr.Define(1399, "XAE07",
		"XAER_RMFAIL: The command cannot be executed when global transaction is in the  %s state")
	ErrBranchLost = sqlerr.Define(1614, "XA102",
		"XA_RBDEADLOCK: Transaction branch was rolled back: deadlock was detected")

	errTemporaryInBranch = sqlerr.Define(4091, "HY000",
		"XA: Temporary tables cannot be accessed inside XA transactions when xa_detach_on_prepare=ON")
)

// A BranchState says how far an XA transaction has come on its connection.
type BranchState uint8

// The states. A transaction that detaches as it is prepared leaves the connection with none.
const (
	NoBranch BranchState = iota
	Active
	Idle
	Prepared
	// RollbackOnly follows an error that undid the whole transaction.
	RollbackOnly
)

func (s BranchState) String() string {
	return [...]string{"NON-EXISTING", "ACTIVE", "IDLE", "PREPARED", "ROLLBACK ONLY"}[s]
}

// A Branch is the connection's XA transaction. While there is one, only package xa can end the transaction.
type Branch struct {
	State BranchState
	XID   parse.XID
	// Detaches is xa_detach_on_prepare.
	Detaches bool
}

// Branch returns the connection's branch, which the caller may change.
func (c *Control) Branch() *Branch { return &c.branch }

// BeginBranch opens a transaction that can be prepared, and claims a name for it. No other may be open.
func (c *Control) BeginBranch(claim string) error {
	traits := c.effectiveTraits()
	traits.optimistic = false // only locks can promise that a commit will succeed
	if traits.asOf != 0 {
		return errWriteInPast.New()
	}
	c.asked = c.next
	if err := c.start(traits); err != nil {
		return err
	}
	err := txn.ClaimBranch(c.current, claim)
	if err != nil {
		c.Rollback()
	}
	return err
}

// Prepare hands the transaction, with its metadata locks, to the store. If it fails, the transaction is rolled back.
func (c *Control) Prepare(id string) error {
	defer c.Rollback()
	branch := txn.Branch{ID: id, Names: c.locks.TransactionLocks()}
	if err := c.admitCommit(); err != nil {
		return err
	}
	c.current = nil
	return c.store.Prepare(c.context(), branch)
}

// CheckMayEnd refuses a statement that would end the transaction while it is a branch, or from inside another.
func (c *Control) CheckMayEnd() error {
	if c.branch.State != NoBranch {
		return ErrBranchState.New(c.branch.State)
	}
	return c.checkOutermost()
}

// CheckMayDecide refuses an XA statement inside another statement.
func (c *Control) CheckMayDecide() error { return c.checkOutermost() }

// checkBranchActive refuses work in a branch that has ended.
func (c *Control) checkBranchActive() error {
	switch c.branch.State {
	case NoBranch, Active:
		return nil
	case RollbackOnly:
		return ErrBranchLost.New()
	}
	return ErrBranchState.New(c.branch.State)
}

// UseTemporary refuses a temporary table to a branch that would outlive it.
func (c *Control) UseTemporary() error {
	if c.branch.State != NoBranch && c.branch.Detaches {
		return errTemporaryInBranch.New()
	}
	return c.checkBranchActive()
}
