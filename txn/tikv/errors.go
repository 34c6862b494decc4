package tikv

import (
	"errors"
	"fmt"

	tikverr "github.com/tikv/client-go/v2/error"

	"github.com/percolite/percolite/txn"
)

var sentinels = []struct{ theirs, ours error }{
	{tikverr.ErrLockAcquireFailAndNoWaitSet, txn.ErrLocked},
	{tikverr.ErrLockWaitTimeout, txn.ErrLockTimeout},
	{tikverr.ErrResultUndetermined, txn.ErrUndetermined},
	{tikverr.ErrTiKVDiskFull, txn.ErrDiskFull},
}

// translate turns an error of client-go into the interface's, where that has one.
func translate(err error) error {
	if err == nil {
		return nil
	}
	for _, sentinel := range sentinels {
		if errors.Is(err, sentinel.theirs) {
			return sentinel.ours
		}
	}
	if _, is := errors.AsType[*tikverr.ErrGCTooEarly](err); is {
		return txn.ErrSnapshotTooOld
	}
	return fmt.Errorf("TiKV: %w", err)
}
