package kv

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/span"
)

const (
	// freeSpaceFloor is kept free for flushes and compactions, without which Pebble
	// could not even delete. On a small disk it is a quarter of the whole.
	freeSpaceFloor = 512 << 20
	// spaceCheckBytes may be written between two measurements of free space.
	spaceCheckBytes = 256 << 10
)

// CheckSpace returns ErrDiskFull unless size more bytes fit above the floor,
// and ErrCannotWrite if Pebble has no way to make room for them.
func (s *Store) CheckSpace(size int64) error {
	if s.writeAllowance.Add(-size) > 0 {
		return nil
	}
	if err := checkRoom(s.opts.FS, s.opts.Dir, size); err != nil {
		return err
	}
	if err := s.checkBacklog(); err != nil {
		return err
	}
	s.writeAllowance.Store(spaceCheckBytes)
	return nil
}

func checkRoom(disk vfs.FS, dir string, size int64) error {
	return checkAbove(floorOf, disk, dir, size)
}

// CheckTemporarySpace returns ErrDiskFull unless size more bytes of temporary files fit in dir.
// They stop half a floor above the floor, so that commits still have room when they are refused.
func CheckTemporarySpace(dir string, size int64) error {
	return checkAbove(func(usage vfs.DiskUsage) uint64 { return floorOf(usage) * 3 / 2 }, vfs.Default, dir, size)
}

func checkAbove(floor func(vfs.DiskUsage) uint64, disk vfs.FS, dir string, size int64) error {
	// A file system that cannot say how full it is gets the benefit of the doubt.
	if usage, err := disk.GetDiskUsage(dir); err == nil && usage.TotalBytes > 0 {
		need := floor(usage) + uint64(size)
		if usage.AvailBytes < need {
			return fmt.Errorf("%w: %d MiB are free, and writing needs %d", ErrDiskFull, usage.AvailBytes>>20, need>>20)
		}
	}
	return nil
}

func floorOf(usage vfs.DiskUsage) uint64 { return min(freeSpaceFloor, usage.TotalBytes/4) }

func (s *Store) spaceKeptFree() int64 {
	if usage, err := s.opts.FS.GetDiskUsage(s.opts.Dir); err == nil && usage.TotalBytes > 0 {
		return int64(floorOf(usage))
	}
	return freeSpaceFloor
}

// FreeSpace returns the bytes that the disk has left, and whether it can tell.
func (s *Store) FreeSpace() (uint64, bool) {
	usage, err := s.opts.FS.GetDiskUsage(s.opts.Dir)
	return usage.AvailBytes, err == nil
}

// ApproximateSize estimates the bytes that sp takes in Pebble's tables.
func (s *Store) ApproximateSize(sp span.Span) (uint64, error) {
	if sp.Empty() {
		return 0, nil
	}
	var total uint64
	for _, c := range []column{dataColumn, writeColumn} {
		size, err := s.db.EstimateDiskUsage(c.appendKey(nil, sp.Start, 0), c.appendKey(nil, sp.End, 0))
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

// Metrics returns Pebble's own measurements.
func (s *Store) Metrics() *pebble.Metrics { return s.db.Metrics() }

// BlockCacheLimit is the memory that Pebble may use for blocks and memtables.
func (s *Store) BlockCacheLimit() int64 { return s.pebbleOpts.CacheSize }
