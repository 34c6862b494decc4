package txn

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// A Backup describes a finished one. It holds every commit up to TS, and no other.
type Backup = kv.Backup

// Backup makes dir a data directory with a copy of the store, while writers carry on.
// Progress hears how many bytes have been copied.
func (e *Embedded) Backup(ctx context.Context, dir string, progress func(done, total int64)) (Backup, error) {
	backup, err := e.kv.Backup(ctx, vfs.Default, filepath.Clean(dir), progress)
	if err != nil {
		return Backup{}, fmt.Errorf("cannot back up to %s: %w", dir, err)
	}
	return backup, nil
}

// Verify checks the checksums of the files that hold sp, and the records of its keys.
// It reports each fault, with its key if it has one, and stops if report fails.
func (e *Embedded) Verify(ctx context.Context, sp Span, report func(key []byte, fault string) error) error {
	return e.kv.Verify(ctx, span.Span(sp), report)
}

// DamagedFile returns the path of the file whose damage caused err, if that is its cause.
func DamagedFile(err error) (path string, damaged bool) { return kv.DamagedFile(err) }

// DamagedKey returns the key, or the start of the span, whose read met a damaged file, or nil.
func DamagedKey(err error) []byte { return kv.DamagedKey(err) }

// ErrCannotWrite fails a commit, or a load, while the store's background work fails and has fallen behind.
// The commits that ErrDiskFull spares are let through.
var ErrCannotWrite = kv.ErrCannotWrite

// Failed is closed once the store has failed for good, and Err then gives the cause.
func (e *Embedded) Failed() <-chan struct{} { return e.kv.Failed() }

// Err returns nil until the store has failed for good.
func (e *Embedded) Err() error { return e.kv.Err() }

// Fault returns what is wrong with a store that is still serving, or nil.
func (e *Embedded) Fault() error { return e.kv.Fault() }

// NameDamage replaces an error that a damaged file caused with one that names the file.
func NameDamage(err error) error { return kv.NameDamage(err) }

// Health is the state of the engine under an embedded store.
type Health struct {
	// OracleOffset is how far timestamps are ahead of the clock.
	OracleOffset time.Duration
	// FreeBytes is negative if the disk cannot tell.
	FreeBytes                                 int64
	DiskBytes, MemtableBytes, CompactionDebt  uint64
	Level0Files                               int64
	ReadAmplification                         int
	CacheBytes, CacheHits, CacheMisses        int64
	LogBytesWritten                           uint64
	Flushes, Compactions, CompactionsUnderway int64
}

// Health measures the store.
func (e *Embedded) Health() Health {
	m := e.kv.Metrics()
	h := Health{
		OracleOffset: e.kv.OracleOffset(), FreeBytes: -1,
		DiskBytes: m.DiskSpaceUsage(), MemtableBytes: m.MemTable.Size, CompactionDebt: m.Compact.EstimatedDebt,
		Level0Files: m.Levels[0].TablesCount, ReadAmplification: m.ReadAmp(),
		CacheBytes: m.BlockCache.Size, CacheHits: m.BlockCache.Hits, CacheMisses: m.BlockCache.Misses,
		LogBytesWritten: m.WAL.BytesWritten,
		Flushes:         m.Flush.Count, Compactions: m.Compact.Count, CompactionsUnderway: m.Compact.NumInProgress,
	}
	if free, known := e.kv.FreeSpace(); known {
		h.FreeBytes = int64(free)
	}
	return h
}
