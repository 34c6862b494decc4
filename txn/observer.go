package txn

import (
	"errors"
	"time"

	"github.com/percolite/percolite/kv/locktable"
)

// An Observer hears of what is worth counting in a store. Its methods must be quick,
// and safe for concurrent use.
type Observer interface {
	// Committed times a commit that wrote something, up to its acknowledgement.
	Committed(protocol Protocol, took time.Duration)
	// Conflicted reports writes that lost to another transaction at their commit.
	Conflicted()
	// ResolvedLocks reports prewrite locks that someone other than their coordinator removed.
	ResolvedLocks(count int, committed bool)
	WaitedForLatch(took time.Duration)
	locktable.Observer
}

// A Protocol is the way that one commit took.
type Protocol uint8

// The commit protocols.
const (
	OnePhaseCommit Protocol = iota
	AsyncCommit
	TwoPhaseCommit
	BulkCommit
)

func (t *transaction) commitObserved(protocols Protocols, observer Observer) error {
	protocol, started := t.protocol(protocols), time.Now()
	err := t.commitAndSettle(protocols)
	if err == nil {
		observer.Committed(protocol, time.Since(started))
	} else if _, lost := errors.AsType[*ConflictError](err); lost {
		observer.Conflicted()
	}
	return err
}
