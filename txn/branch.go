package txn

import (
	"context"
	"errors"
)

// Branches is the part of a Store that serves a coordinator outside it, as XA needs. [Client.Prepare] makes
// a transaction a branch of the coordinator's, which then belongs to no client. It keeps its locks, through
// any crash and any collection of garbage, until somebody decides it. Until then nobody sees its writes.
type Branches interface {
	// PreparedBranches lists the ids of the branches that are waiting for a decision, in order.
	PreparedBranches(ctx context.Context) ([]string, error)
	// Decide commits a branch or rolls it back, durably. After any error but
	// ErrNoBranch and ErrUndetermined the branch is still prepared.
	Decide(ctx context.Context, id string, commit bool) error
}

// A Branch says what a transaction is to be prepared as.
type Branch struct {
	ID string
	// Names are named locks that the client holds, and that the branch is to hold as well. None may be exclusive.
	Names []NamedLock
}

// A NamedLock is one hold on a name.
type NamedLock struct {
	Name string
	Mode NameMode
}

// The errors about branches.
var (
	ErrBranchExists = errors.New("another transaction has claimed the branch")
	ErrNoBranch     = errors.New("no such branch is prepared")
)

const (
	claimPrefix = "\x00branch/"
	// PreparedPrefix begins the keys of each store's records of its prepared branches.
	PreparedPrefix = "\x00prepared/"
	preparedEnd    = "\x00prepared0"
)

// PreparedSpan covers those records.
func PreparedSpan() Span { return Span{[]byte(PreparedPrefix), []byte(preparedEnd)} }

// ClaimBranch keeps other transactions from claiming a name until t has ended. It must be the first lock of
// a pessimistic transaction that is to be prepared, and two branches with one id must claim the same name.
func ClaimBranch(t Txn, name string) error {
	_, err := t.GetLocked([]byte(claimPrefix+name), Read{Intent: ForUpdate, Wait: NoWait, Constraint: true})
	if errors.Is(err, ErrLocked) {
		return ErrBranchExists
	}
	return err
}
