package kv

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/cockroachkvs"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// What a copy may use while it is open.
	copyCacheSize = 256 << 20
	copyOpenFiles = 64
	// cutBatchSize bounds one batch of deletions.
	cutBatchSize = 1 << 20
)

// cutCopy opens the copy of a checkpoint in dir, checks its tables, and removes the commits above ts.
func (s *Store) cutCopy(ctx context.Context, disk vfs.FS, dir string, ts uint64) error {
	backup := &Store{failed: make(chan struct{}), opts: Options{
		Dir: dir, FS: disk, Logger: s.opts.Logger,
		CacheSize: min(s.opts.CacheSize, copyCacheSize), MaxOpenFiles: copyOpenFiles, noCompactions: true,
	}}
	if err := backup.openPebble(); err != nil {
		return fmt.Errorf("the copy does not open: %w", NameDamage(err))
	}
	err := backup.checkAllTables(ctx)
	if err == nil {
		err = backup.removeCommitsAbove(ts)
	}
	if err != nil {
		return errors.Join(err, backup.db.Close())
	}
	return backup.closeFlushed()
}

func (s *Store) checkAllTables(ctx context.Context) error {
	names, err := s.opts.FS.List(s.path(pebbleFolder))
	if err != nil {
		return err
	}
	v := verifier{ctx: ctx, store: s}
	for _, name := range names {
		if !strings.HasSuffix(name, tableSuffix) {
			continue
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := v.readTable(s.opts.FS.PathJoin(s.path(pebbleFolder), name)); err != nil {
			return fmt.Errorf("the copy of file %s is damaged: %w", name, err)
		}
	}
	return nil
}

// removeCommitsAbove removes the write records above ts and the locks of async commits above it,
// with their data. Other locks stay: their primaries decide them at the next start, and a primary
// whose write record has gone says that its transaction never committed.
func (s *Store) removeCommitsAbove(ts uint64) error {
	filters := make([]pebble.BlockPropertyFilter, 1, 2) // Pebble asks for one spare slot
	filters[0] = cockroachkvs.NewMVCCTimeIntervalFilter(ts+1, math.MaxInt64)
	err := errors.Join(s.removeRecords(writeColumn, filters, ts, decodeWrite), s.removeJournalAbove(ts))
	if err != nil {
		return err
	}
	return s.removeRecords(lockColumn, nil, ts, func(data []byte, _ uint64) (writeRecord, error) {
		lock, err := decodeLock(data)
		return writeRecord{op: lock.op, startTS: lock.StartTS, commitTS: lock.CommitTS}, err
	})
}

// removeRecords deletes each record of col that decodes to a commit above ts.
func (s *Store) removeRecords(
	col column, filters []pebble.BlockPropertyFilter, ts uint64, decode func([]byte, uint64) (writeRecord, error),
) (err error) {
	lower, upper := col.bounds()
	iter, err := s.db.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper, PointKeyFilters: filters})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	b := s.newBatch()
	defer func() { b.close() }()
	for ok := iter.First(); ok; ok = iter.Next() {
		key, version := splitKey(iter.Key())
		w, err := decode(iter.Value(), version)
		if err != nil {
			return err
		}
		if w.commitTS <= ts {
			continue
		}
		b.delete(col, key, version)
		if w.op.hasData() {
			b.delete(dataColumn, key, w.startTS)
		}
		if b.pebble.Len() >= cutBatchSize {
			if err := b.apply(); err != nil {
				return err
			}
			b.close()
			b = s.newBatch()
		}
	}
	return b.apply()
}
