package offline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/txn"
)

// progressInterval is the least time between two lines of progress.
const progressInterval = 2 * time.Second

// Migrate copies the newest state of a data directory into the empty cluster at a URL, and
// verifies the copy. After an interruption it goes on from where it was.
func Migrate(ctx context.Context, dir, store string, out io.Writer, log *slog.Logger) error {
	return withSnapshot(ctx, dir, func(_ *txn.Embedded, snapshot txn.Txn, _ *catalog.Schema) (err error) {
		// Whether an entry is too large is for the cluster to say.
		cluster, err := txn.OpenCluster(ctx, store, txn.Config{Logger: log, EntrySizeLimit: txn.DefaultTotalSizeLimit})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, cluster.Close()) }()
		var last txn.CopyProgress
		var shown time.Time
		done, err := txn.Copy(ctx, snapshot, cluster, func(p txn.CopyProgress) {
			if p.Verifying != last.Verifying || time.Since(shown) >= progressInterval {
				_, _ = fmt.Fprintln(out, describeProgress(p))
				shown = time.Now()
			}
			last = p
		})
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(out, "migrated and verified %d keys, %d MiB\n", done.Keys, done.Bytes>>20)
		return err
	})
}

func describeProgress(p txn.CopyProgress) string {
	phase := "copying"
	switch {
	case p.Verifying && p.Written > 0:
		phase = fmt.Sprintf("verifying (%d keys differed and were copied again)", p.Written)
	case p.Verifying:
		phase = "verifying"
	case p.Resumed:
		phase = "copying the rest"
	}
	return fmt.Sprintf("%s: %d keys, %d MiB", phase, p.Keys, p.Bytes>>20)
}
