package kv

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

var (
	// ErrRolledBack refuses to prewrite or commit a transaction that was rolled back.
	ErrRolledBack = errors.New("transaction was rolled back")
	// ErrCommitted refuses to roll back a transaction that has committed.
	ErrCommitted = errors.New("transaction has committed")
	// ErrSnapshotTooOld refuses a timestamp whose versions may have been collected.
	ErrSnapshotTooOld = errors.New("snapshot is older than the safe point")
	// ErrDiskFull refuses a write while the disk is nearly full.
	ErrDiskFull = errors.New("the disk is nearly full")
	// ErrLogFailed follows a failed write or sync of the log, after which no outcome is known.
	ErrLogFailed = errors.New("the write-ahead log has failed")

	errCorrupt = errors.New("corrupt record")
)

// DamagedFile returns the path of the file whose damage caused err, if that is its cause.
func DamagedFile(err error) (path string, damaged bool) {
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return info.Path, true
	}
	return "", false
}

// NameDamage replaces an error that a damaged file caused with one that names the file.
func NameDamage(err error) error {
	if path, damaged := DamagedFile(err); damaged {
		return fmt.Errorf("file %s is damaged", path)
	}
	return err
}

// A LockedError refuses a write to a key that another transaction has prewritten.
type LockedError struct{ Lock Lock }

func (e *LockedError) Error() string {
	return fmt.Sprintf("key %x is locked by transaction %d", e.Lock.Key, e.Lock.StartTS)
}

// A ConflictError names a commit to Key that is newer than a transaction's snapshot.
type ConflictError struct {
	Key               []byte
	StartTS, CommitTS uint64
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("key %x was changed by the commit at %d", e.Key, e.CommitTS)
}
