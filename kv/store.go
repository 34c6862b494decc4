package kv

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/tso"
)

// Options configure a store. The first five must be set.
type Options struct {
	Dir    string
	FS     vfs.FS
	Clock  func() time.Time
	Logger *slog.Logger
	// CacheSize is shared between Pebble and the two caches of newest versions.
	CacheSize int64
	// MaxShortValue is the longest value that rides in its lock and write records
	// instead of the data column. Zero chooses the default.
	MaxShortValue int
	// MaxOpenFiles bounds the table files that are kept open. Zero chooses Pebble's default.
	MaxOpenFiles int
	// Offline leaves an existing directory as it is: what the store writes stays in memory.
	Offline bool
	// CopyOf, if set, is a store whose copy first fills the directory.
	CopyOf *Store
	// LatchWaited, if set, hears of each wait for a latch.
	LatchWaited func(time.Duration)

	noCompactions bool
}

const defaultMaxShortValue = 4 << 10

// The names in the meta column.
const (
	metaCeiling   = "ceiling"
	metaSafePoint = "safe-point"
	metaSwept     = "swept"
)

// A Store is an open data directory.
type Store struct {
	opts       Options
	dirLock    io.Closer
	db         *pebble.DB
	pebbleOpts *pebble.Options
	oracle     *tso.Oracle

	watermark watermark
	stamps    stamps
	latches   [latchCount]sync.Mutex
	locks     lockMirror
	cursors   cursorPool
	batches   sync.Pool
	cache     *versionCache
	resuming  sync.WaitGroup // counts the goroutines that end a suspension of the cache
	ranges    *rangeCache
	scanPages sync.Pool
	helpers   helpers
	dead      deadSpans
	watches   watchList

	safePoint atomic.Uint64
	// No write record, and no rollback record, has a timestamp above these. They
	// spare most searches for something that cannot be there.
	newestCommit, newestRollback atomic.Uint64

	commits        atomic.Uint64 // counts those that have begun
	writeAllowance atomic.Int64  // bytes that may be written before free space is measured again
	staged         atomic.Uint64 // numbers what is put in the staging folder
	// unversioned is shared by the changes that have no commit timestamp: loads, removals of spans
	// and safe points. A checkpoint excludes them, since it could not undo those that came too late.
	unversioned  sync.RWMutex
	checkpointed bool // is guarded by unversioned

	disk       *failStopFS
	background backgroundState
	backlog    backlog

	failOnce sync.Once
	failure  error         // is set before failed is closed
	failed   chan struct{} // closed once the log has failed
}

// Open opens the data directory, creating it if it is missing or empty. The locks
// that a crash left are loaded, and are the caller's to resolve.
func Open(opts Options) (*Store, error) {
	opts.MaxShortValue = cmp.Or(opts.MaxShortValue, defaultMaxShortValue)
	s := &Store{opts: opts, failed: make(chan struct{}), helpers: newHelpers()}
	s.cache, s.ranges = newVersionCache(opts.CacheSize/4), newRangeCache(opts.CacheSize/4)
	s.scanPages.New = func() any { return new(scanPage) }
	if err := s.open(); err != nil {
		return nil, fmt.Errorf("cannot use data directory %s: %w", opts.Dir, NameDamage(err))
	}
	return s, nil
}

func (s *Store) open() (err error) {
	if s.dirLock, err = s.claim(); err != nil {
		return err
	}
	if err := s.openPebble(); err != nil {
		return errors.Join(err, s.dirLock.Close())
	}
	if err := s.loadState(); err != nil {
		return errors.Join(err, s.closeFiles())
	}
	if err := s.upgradeFormat(); err != nil {
		return errors.Join(err, s.closeFiles())
	}
	return nil
}

func (s *Store) claim() (io.Closer, error) {
	if s.opts.Offline {
		return s.claimOffline()
	}
	if original := s.opts.CopyOf; original != nil {
		if err := original.copyTo(s.opts.FS, s.opts.Dir); err != nil {
			return nil, err
		}
	}
	return claimDirectory(s.opts.FS, s.opts.Dir)
}

func (s *Store) openPebble() (err error) {
	disk := s.opts.FS
	if err := useInventory(disk, s.opts.Dir); err != nil {
		return err
	}
	if err := disk.RemoveAll(s.path(stagingFolder)); err != nil {
		return err
	}
	if err := disk.MkdirAll(s.path(pebbleFolder), privateMode); err != nil {
		return err
	}
	s.disk = newFailStopFS(s)
	s.pebbleOpts = s.pebbleOptions(s.opts.CacheSize / 2)
	if s.db, err = pebble.Open(s.path(pebbleFolder), s.pebbleOpts); err != nil {
		return cmp.Or(s.Err(), err)
	}
	if s.hasFailed() {
		return errors.Join(s.Err(), s.db.Close())
	}
	return nil
}

func (s *Store) loadState() error {
	ceiling, err := s.loadMeta(metaCeiling)
	if err != nil {
		return err
	}
	safePoint, err := s.loadMeta(metaSafePoint)
	if err != nil {
		return err
	}
	if original := s.opts.CopyOf; original != nil {
		// The stored ceiling is seconds ahead of the clock, and the copy need not be.
		ceiling, s.opts.CopyOf = original.oracle.Last()+1, nil
	}
	s.oracle = tso.New(s.opts.Clock, ceiling, func(ts uint64) error { return s.saveMeta(metaCeiling, ts) })
	s.safePoint.Store(safePoint)
	s.newestCommit.Store(ceiling)
	s.newestRollback.Store(ceiling)
	return errors.Join(s.loadStamps(), s.loadLocks())
}

// Close closes the store. No other call may be running.
func (s *Store) Close() error {
	s.resuming.Wait()
	err := s.oracle.Close()
	s.cursors.expire()
	// On a full disk a flush would wait for room, and the log has it all.
	if err != nil || s.opts.FS != vfs.Default || checkRoom(s.opts.FS, s.opts.Dir, 0) != nil {
		return errors.Join(err, s.closeFiles())
	}
	if err = s.closeFlushed(); err == nil {
		err = writeInventory(s.opts.FS, s.opts.Dir)
	}
	return errors.Join(err, s.dirLock.Close())
}

// closeFlushed closes Pebble with all its data in tables, and no log.
func (s *Store) closeFlushed() error {
	if err := errors.Join(s.flush(), s.db.Close(), s.Err()); err != nil {
		return err
	}
	return removeLogs(s.opts.FS, s.path(pebbleFolder))
}

func (s *Store) closeFiles() error {
	s.cursors.expire()
	return errors.Join(s.db.Close(), s.dirLock.Close())
}

// Timestamp returns a fresh timestamp.
func (s *Store) Timestamp() (uint64, error) { return s.oracle.Next() }

// OracleOffset is how far ahead of the clock a fresh timestamp would be.
func (s *Store) OracleOffset() time.Duration {
	return max(tso.Physical(s.oracle.Last()).Sub(s.opts.Clock()), 0)
}

func (s *Store) path(name string) string { return s.opts.FS.PathJoin(s.opts.Dir, name) }

// loadMeta returns a timestamp from the meta column, or zero.
func (s *Store) loadMeta(name string) (uint64, error) {
	value, closer, err := s.db.Get(metaColumn.appendKey(nil, []byte(name), 0))
	if errors.Is(err, pebble.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	ts, n := binary.Uvarint(value)
	if n <= 0 {
		err = fmt.Errorf("%w in the meta column", errCorrupt)
	}
	return ts, errors.Join(err, closer.Close())
}

// saveMeta returns once ts is durable.
func (s *Store) saveMeta(name string, ts uint64) error {
	b := s.newBatch()
	defer b.close()
	b.set(metaColumn, []byte(name), 0, binary.AppendUvarint(nil, ts))
	return b.applyDurably()
}

const latchCount = 256

// takeLatch locks and returns the mutex that the actions of a transaction hold.
func (s *Store) takeLatch(startTS uint64) *sync.Mutex {
	// Most timestamps end in a small counter, so the high bits are mixed in.
	latch := &s.latches[(startTS*0x9e3779b97f4a7c15>>32)%latchCount]
	if !latch.TryLock() {
		started := time.Now()
		latch.Lock()
		if s.opts.LatchWaited != nil {
			s.opts.LatchWaited(time.Since(started))
		}
	}
	return latch
}

// raise makes v at least ts.
func raise(v *atomic.Uint64, ts uint64) {
	for old := v.Load(); old < ts && !v.CompareAndSwap(old, ts); {
		old = v.Load()
	}
}
