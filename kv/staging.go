package kv

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv/run"
)

// The staging folder holds files that no crash needs. Each start empties it.

const (
	// stagedTableSize is where a table that is to be ingested ends.
	stagedTableSize = 64 << 20
	bottomLevel     = 6
)

func (s *Store) createStaged(suffix string) (f vfs.File, path string, err error) {
	disk, folder := s.opts.FS, s.path(stagingFolder)
	if err := disk.MkdirAll(folder, privateMode); err != nil {
		return nil, "", err
	}
	path = disk.PathJoin(folder, fmt.Sprint(s.staged.Add(1), suffix))
	f, err = disk.Create(path, vfs.WriteCategoryUnspecified)
	return f, path, err
}

// stageTable begins a sorted table that Pebble can take as it is.
func (s *Store) stageTable() (table *sstable.Writer, path string, err error) {
	f, path, err := s.createStaged(tableSuffix)
	if err != nil {
		return nil, "", err
	}
	opts := s.pebbleOpts.MakeWriterOptions(bottomLevel, s.db.TableFormat())
	// Syncing as it goes keeps one large sync from holding up those of the log.
	f = vfs.NewSyncingFile(f, vfs.SyncingFileOptions{BytesPerSync: s.pebbleOpts.BytesPerSync})
	return sstable.NewWriter(objstorageprovider.NewFileWritable(f), opts), path, nil
}

// NewSpillFile returns a temporary file for a transaction's writes or locks.
func (s *Store) NewSpillFile() (*run.File, error) {
	f, path, err := s.createStaged(".spill")
	if err != nil {
		return nil, err
	}
	return run.NewFile(spillFile{f, s.opts.FS, path}), nil
}

type spillFile struct {
	vfs.File
	disk vfs.FS
	path string
}

func (f spillFile) Close() error { return errors.Join(f.File.Close(), f.disk.Remove(f.path)) }
