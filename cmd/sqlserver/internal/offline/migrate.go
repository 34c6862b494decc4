package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

// progressInterval is the least time between two lines of progress.
const progressInterval = 2 * time.Second

var errPrepared = errors.New("the directory has prepared XA transactions: commit them or roll them back first")

// Migrate copies the newest state of a data directory into the empty cluster at a URL, and
// verifies the copy. After an interruption it goes on from where it was.
// If an entry is too large, it leaves the cluster untouched.
func Migrate(ctx context.Context, dir, store string, entrySizeLimit int64, out io.Writer, log *slog.Logger) error {
	return withSnapshot(ctx, dir, func(source *txn.Embedded, snapshot txn.Txn, schema *catalog.Schema) (err error) {
		if ids, err := source.PreparedBranches(ctx); err != nil || len(ids) > 0 {
			return cmp.Or(err, errPrepared)
		}
		if err := checkSizes(ctx, snapshot, schema, entrySizeLimit); err != nil {
			return err
		}
		cluster, err := txn.OpenCluster(ctx, store, txn.Config{Logger: log, EntrySizeLimit: entrySizeLimit})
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

// checkSizes names the first few entries that the cluster would refuse.
func checkSizes(ctx context.Context, source txn.Txn, schema *catalog.Schema, entrySizeLimit int64) error {
	const mostNamed = 5
	var named []string
	count := 0
	err := txn.FindOversized(ctx, source, entrySizeLimit, func(key []byte, size int) {
		count++
		if count <= mostNamed {
			named = append(named, fmt.Sprintf("%s has %d bytes, %d in its key", describeEntry(key, schema), size, len(key)))
		}
	})
	if err != nil || count == 0 {
		return err
	}
	return fmt.Errorf("nothing was copied: the cluster takes entries of %d bytes (--txn-entry-size-limit) "+
		"and keys of %d, and %d are larger: %s", entrySizeLimit, txn.ClusterKeySizeLimit, count, strings.Join(named, "; "))
}

func describeEntry(key []byte, schema *catalog.Schema) string {
	d, known := table.Describe(key, schema)
	if !known {
		return fmt.Sprintf("key %.16x, of a definition or of a dropped table that awaits garbage collection,", key)
	}
	return fmt.Sprintf("table %s.%s, index %s, at (%.60s)",
		d.Table.Database, d.Table.Name, d.Index.Name, strings.Join(d.Values, ", "))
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
