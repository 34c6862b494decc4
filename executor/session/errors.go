package session

import (
	"errors"
	"fmt"
	"strings"

	"github.com/percolite/percolite/executor/transaction"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

var (
	errDiskFull = sqlerr.Define(1021, "HY000",
		"The disk is nearly full: writes are refused until there is room again")
	errDamagedFile = sqlerr.Define(1033, "HY000",
		"Incorrect information in file: '%s'. It is damaged%s; restore a backup")
	errCannotWrite = sqlerr.Define(1030, "HY000", "Got error from storage engine: %v")
	errKeyTooLong  = sqlerr.Define(1071, "42000",
		"Specified key was too long; max key length is %d bytes once encoded")
	errLockTimeout = sqlerr.Define(1205, "HY000", "Lock wait timeout exceeded; try restarting transaction")
	errDeadlock    = sqlerr.Define(1213, "40001",
		"Deadlock found when trying to get lock; try restarting transaction")
	errNoWait = sqlerr.Define(3572, "HY000",
		"Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.")
	errUndetermined = sqlerr.Define(1105, "40003",
		"The outcome of the commit is unknown: it may have succeeded. Check before you try again")
	errNoLease = sqlerr.Define(8027, "HY000",
		"This server's lease on the cluster has run out; the transaction was rolled back")
	errTooLarge = sqlerr.Define(8004, "HY000",
		"Transaction is too large: %s. Raise %s, or split the work with BATCH or tidb_dml_batch_size")
	errEntryTooLarge = sqlerr.Define(8025, "HY000", "Entry too large, the max entry size is %d, the size of data is %d")
	errTooOld        = sqlerr.Define(9006, "HY000",
		"GC life time is shorter than transaction duration: the snapshot is older than the safe point")
	errConflict = sqlerr.Define(9007, "HY000",
		"Write conflict, txnStartTS=%d, conflictStartTS=%d, conflictCommitTS=%d, key=%s [try again later]")
)

// sentinels are the store's errors that carry no details.
var sentinels = []struct {
	err  error
	kind sqlerr.Kind
}{
	{txn.ErrUndetermined, errUndetermined},
	{txn.ErrNoLease, errNoLease},
	{txn.ErrLockTimeout, errLockTimeout},
	{txn.ErrDeadlock, errDeadlock},
	{txn.ErrRangeChanged, errDeadlock},
	{txn.ErrLocked, errNoWait},
	{txn.ErrDiskFull, errDiskFull},
	{txn.ErrReadOnly, transaction.ErrReadOnly},
	{txn.ErrSnapshotTooOld, errTooOld},
}

// ErrBroken marks a failure after which the transaction's state cannot be trusted.
var ErrBroken = errors.New("internal error; the transaction was rolled back")

func endsTransaction(err error) bool {
	return errors.Is(err, txn.ErrDeadlock) || errors.Is(err, txn.ErrSnapshotTooOld) || errors.Is(err, txn.ErrNoLease) ||
		errors.Is(err, ErrBroken)
}

// Fatal returns err if it came from the store or an interruption, and nil if it is a fault in the statement's text.
func (s *Statement) Fatal(err error) error {
	if _, inText := errors.AsType[*sqlerr.Error](err); inText && s.Context().Err() == nil {
		return nil
	}
	return err
}

// ClientError words an error for the client.
func (s *Statement) ClientError(err error) *sqlerr.Error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return e
	}
	for _, sentinel := range sentinels {
		if errors.Is(err, sentinel.err) {
			return sentinel.kind.New()
		}
	}
	if errors.Is(err, txn.ErrFutureRead) {
		return errInvalidAsOf.New("cannot read the future")
	}
	if e, ok := errors.AsType[*txn.ConflictError](err); ok {
		return errConflict.New(e.StartTS, e.ConflictStartTS, e.ConflictCommitTS, describeKey(s, e.Key))
	}
	if e, ok := errors.AsType[*txn.LimitError](err); ok {
		return limitError(e)
	}
	if path, damaged := txn.DamagedFile(err); damaged {
		return errDamagedFile.New(path, describeDamage(s, txn.DamagedKey(err)))
	}
	if errors.Is(err, txn.ErrKeyTooLong) {
		return errKeyTooLong.New(txn.ClusterKeySizeLimit)
	}
	if errors.Is(err, txn.ErrCannotWrite) {
		return errCannotWrite.New(err)
	}
	return sqlerr.From(err)
}

func limitError(e *txn.LimitError) *sqlerr.Error {
	switch e.Limit {
	case txn.EntrySizeLimit:
		return errEntryTooLarge.New(e.Max, e.Size)
	case txn.MemoryLimit:
		return errTooLarge.New(fmt.Sprintf("more than %d bytes of memory", e.Max), "the memory of the machine")
	case txn.EntryCountLimit:
		return errTooLarge.New(fmt.Sprintf("more than %d entries", e.Max), "--txn-entry-count-limit")
	}
	return errTooLarge.New(fmt.Sprintf("more than %d bytes", e.Max), "--txn-total-size-limit")
}

func describeDamage(s *Statement, key []byte) string {
	id, _, _, _ := catalog.CutIndexPrefix(key)
	if t := s.Tables.Schema().OwnerOfRange(id); t != nil {
		return fmt.Sprintf(" where table '%s.%s' is read", t.Database, t.Name)
	}
	return ""
}

func describeKey(s *Statement, key []byte) string {
	d, ok := table.Describe(key, s.Tables.Schema())
	if !ok {
		return fmt.Sprintf("%x", key)
	}
	return fmt.Sprintf("{table=%s.%s, index=%s, values=(%s)}", d.Table.Database, d.Table.Name, d.Index.Name,
		strings.Join(d.Values, ", "))
}
