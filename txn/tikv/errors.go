package tikv

import (
	"errors"
	"fmt"
	"strings"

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
	// These arrive only as text.
	switch text := err.Error(); {
	case strings.Contains(text, diskFullAbort):
		return txn.ErrDiskFull
	case strings.Contains(text, "KeyTooLarge"):
		return txn.ErrKeyTooLong
	}
	return fmt.Errorf("TiKV: %w", err)
}

// explainAPIVersion says what to change if TiKV has refused our keys for its API version.
func explainAPIVersion(err error) error {
	if text := err.Error(); strings.Contains(text, "InvalidKeyMode") || strings.Contains(text, "ApiVersionNotMatched") {
		return fmt.Errorf("the cluster must have storage.api-version 1, without enable-ttl: %w", err)
	}
	return err
}
