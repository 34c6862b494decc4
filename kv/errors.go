package kv

import (
	"bytes"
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
	// ErrCannotWrite refuses a write while the store's background work fails, and has fallen behind.
	ErrCannotWrite = errors.New("the store cannot take more writes")
	// ErrLogFailed follows a failed write or sync of the log or manifest, after which no outcome is known.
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
		return damagedFileError(path)
	}
	return err
}

func damagedFileError(path string) error { return fmt.Errorf("file %s is damaged", path) }

// A damagedKeyError is the failure to read a key from a damaged file.
type damagedKeyError struct {
	error
	key []byte
}

func (e *damagedKeyError) Unwrap() error { return e.error }

// blame adds key to an error that a damaged file caused.
func blame(key []byte, err error) error {
	if err == nil || !pebble.IsCorruptionError(err) {
		return err
	}
	return &damagedKeyError{err, bytes.Clone(key)}
}

// DamagedKey returns the key, or the start of the span, whose read met a damaged file, or nil.
func DamagedKey(err error) []byte {
	if e, ok := errors.AsType[*damagedKeyError](err); ok {
		return e.key
	}
	return nil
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
