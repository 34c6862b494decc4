package kv

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// OpenOffline opens an existing data directory for a tool that must not change it.
func OpenOffline(dir string) (*Store, error) {
	return Open(Options{Dir: dir, FS: vfs.Default, Clock: time.Now, Logger: slog.New(slog.DiscardHandler),
		CacheSize: 32 << 20, Offline: true})
}

// claimOffline keeps servers out of an existing directory, and puts an overlay in the disk's place.
func (s *Store) claimOffline() (io.Closer, error) {
	disk := s.opts.FS
	if isNew, err := inspectDirectory(disk, s.opts.Dir); err != nil {
		return nil, err
	} else if isNew {
		return nil, errors.New("it is missing or empty")
	}
	s.opts.Dir = canonicalPath(disk, s.opts.Dir)
	lock, err := lockDirectory(disk, s.opts.Dir)
	if errors.As(err, new(*fs.PathError)) {
		lock, err = io.NopCloser(nil), nil // the directory is read-only, as a backup may well be
	}
	if err != nil {
		return nil, err
	}
	if err = checkFiles(disk, s.opts.Dir); err == nil {
		s.opts.FS, err = newOverlay(disk, s.path(pebbleFolder))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// An overlay is a copy of Pebble's folder in memory. Tables are large and never
// change, so it has only their names, and reads them from the disk.
type overlay struct {
	vfs.FS
	disk   vfs.FS
	tables map[string]bool
}

func newOverlay(disk vfs.FS, folder string) (*overlay, error) {
	o := &overlay{FS: vfs.NewMem(), disk: disk, tables: map[string]bool{}}
	names, err := disk.List(folder)
	if err != nil {
		return nil, err
	}
	if err := o.MkdirAll(folder, privateMode); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := o.add(disk.PathJoin(folder, name)); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *overlay) add(path string) error {
	if !strings.HasSuffix(path, tableSuffix) {
		return vfs.CopyAcrossFS(o.disk, path, o.FS, path)
	}
	o.tables[path] = true
	placeholder, err := o.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return placeholder.Close()
}

func (o *overlay) holderOf(path string) vfs.FS {
	if o.tables[path] {
		return o.disk
	}
	return o.FS
}

func (o *overlay) Open(path string, opts ...vfs.OpenOption) (vfs.File, error) {
	return o.holderOf(path).Open(path, opts...)
}

func (o *overlay) Stat(path string) (vfs.FileInfo, error) { return o.holderOf(path).Stat(path) }
