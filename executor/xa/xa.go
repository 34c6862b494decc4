// Package xa runs the XA statements, by which a coordinator outside the server takes
// a transaction through two phases.
//
//	XA START -> active -> XA END -> idle -> XA PREPARE -> prepared -> XA COMMIT or XA ROLLBACK
//
// The first two states belong to a connection, and end with it. A prepared transaction
// belongs to the store (see [txn.Branches]), and any connection to any server can decide it.
//
// The package is internal to Percolite and makes no promise to other programs.
package xa

import (
	"errors"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn"
)

var (
	errUnknownXID = sqlerr.Define(1397, "XAE04", "XAER_NOTA: Unknown XID")
	errInvalid    = sqlerr.Define(1398, "XAE05", "XAER_INVAL: Invalid arguments (or unsupported command)")
	errOutside    = sqlerr.Define(1400, "XAE09", "XAER_OUTSIDE: Some work is done outside global transaction")
	errDuplicate  = sqlerr.Define(1440, "XAE08", "XAER_DUPID: The XID already exists")
	// The binary log has a branch as one transaction, at its commit, so there is no place for a GTID to each phase.
	errGivenGTID = sqlerr.Unsupported("a prepared XA transaction with gtid_next")
)

// Statements has the handlers.
type Statements struct{ Store txn.Branches }

// A command is one statement, on the connection's branch.
type command struct {
	*parse.XA
	store  txn.Branches
	stmt   *session.Statement
	branch *transaction.Branch
}

// Run is the handler of all but XA RECOVER.
func (x Statements) Run(r *execute.Request, n *parse.XA) error {
	if err := r.Stmt.Tx.CheckMayDecide(); err != nil {
		return err
	}
	c := command{XA: n, store: x.Store, stmt: r.Stmt, branch: r.Stmt.Tx.Branch()}
	switch n.Verb {
	case "START":
		return c.start()
	case "END":
		return c.end()
	case "PREPARE":
		return c.prepare()
	}
	return c.decide(n.Verb == "COMMIT")
}

func (c command) wrongState() error { return transaction.ErrBranchState.New(c.branch.State) }

// require checks that the statement names the connection's branch, and that this is in a state.
func (c command) require(state transaction.BranchState) error {
	switch {
	case c.branch.State == transaction.RollbackOnly:
		return transaction.ErrBranchLost.New()
	case c.branch.State != state:
		return c.wrongState()
	case c.branch.XID != c.XID:
		return errUnknownXID.New()
	}
	return nil
}

func (c command) move(from, to transaction.BranchState) error {
	err := c.require(from)
	if err == nil {
		c.branch.State = to
	}
	return err
}

func (c command) start() error {
	switch {
	case c.Option == "RESUME" && c.branch.State == transaction.Idle:
		return c.move(transaction.Idle, transaction.Active)
	case c.Option != "":
		return errInvalid.New()
	case c.branch.State != transaction.NoBranch:
		return c.wrongState()
	case c.stmt.Tx.IsOpen() || c.stmt.Locks.HasTableLocks():
		return errOutside.New()
	}
	err := c.stmt.Tx.BeginBranch(claimOf(c.XID))
	if errors.Is(err, txn.ErrBranchExists) {
		return errDuplicate.New()
	} else if err != nil {
		return err
	}
	detaches := c.stmt.Eval.IsTrue(c.stmt.Vars.Named("xa_detach_on_prepare"))
	*c.branch = transaction.Branch{State: transaction.Active, XID: c.XID, Detaches: detaches}
	return nil
}

func (c command) end() error {
	if c.Option != "" {
		return errInvalid.New()
	}
	return c.move(transaction.Active, transaction.Idle)
}

// release frees the connection from its branch, and returns that.
func (c command) release() (released transaction.Branch) {
	released, *c.branch = *c.branch, transaction.Branch{}
	return released
}

func (c command) prepare() error {
	if err := c.require(transaction.Idle); err != nil {
		return err
	}
	if c.stmt.Log.IsAssigned() {
		return errGivenGTID
	}
	branch := c.release()
	err := c.stmt.Tx.Prepare(idOf(c.XID))
	if err == nil && !branch.Detaches {
		branch.State = transaction.Prepared
		*c.branch = branch
	}
	return err
}

func (c command) decide(commit bool) error {
	tx, state, onePhase := c.stmt.Tx, c.branch.State, c.Option != ""
	switch {
	case state == transaction.NoBranch && !tx.IsOpen():
		return c.decidePrepared(commit)
	case state == transaction.NoBranch || state == transaction.Active || c.branch.XID != c.XID:
	case state == transaction.Prepared && !onePhase:
		return c.decidePrepared(commit)
	case state == transaction.RollbackOnly && commit:
		c.release()
		return transaction.ErrBranchLost.New()
	case state != transaction.Prepared && (onePhase || !commit):
		c.release()
		return tx.End(commit, false, &c.stmt.Eval.Diagnostics)
	}
	return c.wrongState()
}

func (c command) decidePrepared(commit bool) error {
	if c.stmt.Log.IsAssigned() {
		return errGivenGTID
	}
	if err := c.stmt.Locks.LockForCommit(); err != nil {
		return err
	}
	defer c.stmt.Locks.EndTransaction()
	err := c.store.Decide(c.stmt.Context(), idOf(c.XID), commit)
	if errors.Is(err, txn.ErrNoBranch) {
		c.release()
		return errUnknownXID.New()
	} else if err != nil {
		return err
	}
	c.release()
	if commit {
		c.stmt.Log.NoteCommit()
	}
	return nil
}
