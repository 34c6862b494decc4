package txn

import (
	"errors"
	"fmt"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/locktable"
)

// These errors fail one call and leave the transaction open.
var (
	ErrLocked      = errors.New("key is locked by another transaction")
	ErrLockTimeout = locktable.ErrTimeout
	ErrReadOnly    = errors.New("transaction is read-only")
	ErrFutureRead  = errors.New("timestamp is in the future")
)

// After these errors the caller must roll the transaction back.
var (
	ErrDeadlock       = locktable.ErrDeadlock
	ErrSnapshotTooOld = kv.ErrSnapshotTooOld
)

// ErrDiskFull fails a commit, or a load, while the disk is nearly full. A commit
// that only deletes, or that drops a range, is let through.
var ErrDiskFull = kv.ErrDiskFull

// These errors are mistakes of the caller.
var (
	errStillOpen = errors.New("the client already has an open transaction")
	errEnded     = errors.New("the transaction has ended")
	errEmpty     = errors.New("keys, values and the ends of spans must not be empty, and no key begins with 64 bytes " +
		"of 0xFF")
)

// ErrUndetermined means that a commit may or may not have happened.
var ErrUndetermined = errors.New("the outcome of the commit is unknown")

// A ConflictError fails an optimistic commit that another transaction beat to Key.
type ConflictError struct {
	Key              []byte
	StartTS          uint64
	ConflictStartTS  uint64
	ConflictCommitTS uint64
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("write conflict on key %x: transaction %d lost to the commit at %d",
		e.Key, e.StartTS, e.ConflictCommitTS)
}

// A Limit is one of the bounds on a transaction's writes.
type Limit uint8

// The limits that a LimitError can name.
const (
	TotalSizeLimit Limit = iota
	EntrySizeLimit
	EntryCountLimit
	MemoryLimit
)

// A LimitError refuses one write, which would have reached Size where Max is allowed.
type LimitError struct {
	Limit     Limit
	Size, Max int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("transaction limit exceeded: %d is over %d", e.Size, e.Max)
}
