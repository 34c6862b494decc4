package txn

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/kv/span"
)

// Maintenance is the part of a Store that operators use.
type Maintenance interface {
	// Backup makes dir a data directory with a copy of the store, while writers carry on. Progress
	// hears how many bytes have been copied. A store that cannot returns errors.ErrUnsupported.
	// Unless base is empty, dir gets only what differs from that backup, and progress hears what has been compared.
	Backup(ctx context.Context, dir, base string, progress func(done, total int64)) (Backup, error)
	// Verify checks this server's files that hold sp, and the records of its keys.
	// It reports each fault, with its key if it has one, and stops if report fails.
	Verify(ctx context.Context, sp Span, report func(key []byte, fault string) error) error

	// Failed is closed once the store refuses all work for good, and Err then gives the cause.
	Failed() <-chan struct{}
	Err() error
	// Fault returns what is wrong with a store that is still serving, or nil.
	Fault() error

	// Measure describes the engine that runs in this process.
	Measure() []Measurement
	// RegionErrors counts, by kind, the requests that reached a wrong or unready region.
	RegionErrors() map[string]uint64
}

// A Measurement is one of a store's metrics. Its name ends in _total if it only ever rises.
type Measurement struct {
	Name, Help string
	Value      float64
}

// A Backup describes a finished one. It holds every commit up to TS, and no other.
type Backup = kv.Backup

// Backup implements Maintenance.
func (e *Embedded) Backup(
	ctx context.Context, dir, base string, progress func(done, total int64),
) (backup Backup, err error) {
	if base == "" {
		backup, err = e.kv.Backup(ctx, vfs.Default, filepath.Clean(dir), progress)
	} else {
		backup, err = e.kv.BackupChanges(ctx, vfs.Default, filepath.Clean(dir), filepath.Clean(base), progress)
	}
	if err != nil {
		return Backup{}, fmt.Errorf("cannot back up to %s: %w", dir, err)
	}
	return backup, nil
}

// Verify implements Maintenance.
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

// Failed implements Maintenance.
func (e *Embedded) Failed() <-chan struct{} { return e.kv.Failed() }

// Err implements Maintenance.
func (e *Embedded) Err() error { return e.kv.Err() }

// Fault implements Maintenance.
func (e *Embedded) Fault() error { return e.kv.Fault() }

// NameDamage replaces an error that a damaged file caused with one that names the file.
func NameDamage(err error) error { return kv.NameDamage(err) }

// RegionErrors implements Maintenance. The embedded store has no regions.
func (e *Embedded) RegionErrors() map[string]uint64 { return nil }

// Measure implements Maintenance.
func (e *Embedded) Measure() []Measurement {
	m := e.kv.Metrics()
	all := []Measurement{
		{"oracle_offset_seconds", "How far timestamps are ahead of the clock.", e.kv.OracleOffset().Seconds()},
		{"pebble_disk_bytes", "Size of Pebble's files.", float64(m.DiskSpaceUsage())},
		{"pebble_memtable_bytes", "Size of the memtables.", float64(m.MemTable.Size)},
		{"pebble_l0_files", "Tables in level 0.", float64(m.Levels[0].TablesCount)},
		{"pebble_read_amplification", "Sorted runs that a read may have to consult.", float64(m.ReadAmp())},
		{"pebble_compaction_debt_bytes", "Estimate of what is left to compact.", float64(m.Compact.EstimatedDebt)},
		{"pebble_compactions_running", "Compactions under way.", float64(m.Compact.NumInProgress)},
		{"pebble_block_cache_bytes", "Size of the cached blocks.", float64(m.BlockCache.Size)},
		{"pebble_cache_limit_bytes", "What the blocks and memtables may take.", float64(e.kv.BlockCacheLimit())},
		{"pebble_block_cache_hits_total", "Blocks found in the cache.", float64(m.BlockCache.Hits)},
		{"pebble_block_cache_misses_total", "Blocks read from files.", float64(m.BlockCache.Misses)},
		{"pebble_wal_written_bytes_total", "Bytes written to the log.", float64(m.WAL.BytesWritten)},
		{"pebble_flushes_total", "Memtable flushes.", float64(m.Flush.Count)},
		{"pebble_compactions_total", "Compactions.", float64(m.Compact.Count)},
	}
	if free, known := e.kv.FreeSpace(); known {
		all = append(all, Measurement{"disk_free_bytes", "Free space on the data directory's disk.", float64(free)})
	}
	return all
}
