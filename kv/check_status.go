package kv

import (
	"bytes"
	"time"

	"github.com/percolite/percolite/tso"
)

// State is how far a transaction has come.
type State uint8

// The states that a Status can have.
const (
	// Running may yet commit, but only above the watermark.
	Running State = iota
	Committed
	RolledBack
	// AskSecondaries is an async commit whose prewrites are over, for better or
	// worse. CheckSecondaries tells which.
	AskSecondaries
)

// A Status is what is known of a transaction's fate.
type Status struct {
	State State
	// CommitTS is set for Committed and AskSecondaries.
	CommitTS    uint64
	Secondaries [][]byte
}

// CheckStatus asks a transaction's primary key for its fate, as of the timestamp now:
//
//	write record            Committed
//	rollback record         RolledBack
//	lock, not yet expired   Running
//	lock, expired           RolledBack, by this call
//	nothing at all          RolledBack, by this call, in case the prewrite is only late
//
// The lock of an async commit never expires, because its client may have been told
// that it committed.
//
// A repeat of a call that returned Committed or RolledBack returns the same.
func (s *Store) CheckStatus(primary []byte, startTS, now uint64) (Status, error) {
	// This needs no latch, so readers do not wait for a large transaction's batches.
	if lock, ok := s.ownLock(primary, startTS); ok && s.isRunning(lock, now) {
		return Status{State: Running}, nil
	}
	a, err := s.beginAction(startTS)
	if err != nil {
		return Status{}, err
	}
	defer a.end()
	if lock, ok := s.ownLock(primary, startTS); ok {
		if s.isRunning(lock, now) {
			return Status{State: Running}, nil
		}
		if lock.CommitTS != 0 {
			return a.asyncStatus(primary)
		}
	}
	return a.decideBy(primary)
}

func (s *Store) isRunning(primary Lock, now uint64) bool {
	if primary.CommitTS != 0 {
		return s.isPending(primary.CommitTS)
	}
	expiry := tso.Physical(primary.StartTS).Add(time.Duration(primary.TTL) * time.Millisecond)
	return tso.Physical(now).Before(expiry)
}

func (a *action) asyncStatus(primary []byte) (Status, error) {
	record, err := a.cursor.lock(primary)
	for i, key := range record.secondaries {
		record.secondaries[i] = bytes.Clone(key)
	}
	return Status{AskSecondaries, record.CommitTS, record.secondaries}, err
}

// decideBy lets key decide the transaction: committed if key is, and else rolled back.
func (a *action) decideBy(key []byte) (Status, error) {
	commitTS, err := a.rollBackUnlessCommitted(key)
	if err != nil {
		return Status{}, err
	}
	if commitTS != 0 {
		return Status{State: Committed, CommitTS: commitTS}, nil
	}
	return Status{State: RolledBack}, a.apply()
}
