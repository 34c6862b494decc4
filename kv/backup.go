package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// copyStep is how many bytes are copied between two looks at the context and the free space.
const copyStep = 4 << 20

// A Backup describes a finished one. It holds every commit up to TS, and no other.
type Backup struct {
	TS   uint64
	Size int64
}

// Backup makes dir, on disk, a data directory that holds the store as it was at the
// watermark, and opens and checks it. Writers carry on meanwhile.
//
// The directory must be missing, empty or an unfinished backup. It is marked as
// unfinished until all of it is durable, and shares no file with the store.
func (s *Store) Backup(
	ctx context.Context, disk vfs.FS, dir string, progress func(done, total int64),
) (backup Backup, err error) {
	c := &copier{ctx: ctx, to: disk, progress: progress}
	err = s.fillDirectory(c, dir, func(ts uint64) (err error) {
		if err := s.cutCopy(ctx, disk, dir, ts); err != nil {
			return err
		}
		backup.TS = ts
		backup.Size, err = folderSize(disk, c.target)
		return err
	})
	return backup, err
}

// copyTo makes dir a data directory that holds what a crash at one moment of the call would have left.
func (s *Store) copyTo(disk vfs.FS, dir string) error {
	c := &copier{ctx: context.Background(), to: disk, progress: func(_, _ int64) {}}
	return s.fillDirectory(c, dir, func(uint64) error { return nil })
}

// fillDirectory copies a checkpoint to dir, and calls finish with its timestamp while dir is still unfinished.
func (s *Store) fillDirectory(c *copier, dir string, finish func(ts uint64) error) (err error) {
	disk := c.to
	if disk == s.opts.FS && isWithin(disk, dir, s.opts.Dir) {
		return errors.New("it is inside the data directory")
	}
	lock, err := claimForBackup(disk, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	c.from, c.target = s.opts.FS, disk.PathJoin(dir, pebbleFolder)
	c.source = c.from.PathJoin(s.path(stagingFolder), fmt.Sprint("checkpoint-", s.staged.Add(1)))
	defer func() { err = errors.Join(err, c.from.RemoveAll(c.source)) }()
	ts, err := s.checkpoint(c.source)
	if err == nil {
		err = c.copyFolder()
	}
	if err == nil {
		err = finish(ts)
	}
	if err != nil {
		return errors.Join(err, disk.RemoveAll(c.target))
	}
	return finishBackup(disk, dir)
}

// checkpoint links Pebble's tables, which never change, into folder, and copies its log there.
// The result has every commit up to the timestamp returned, and may have later ones.
func (s *Store) checkpoint(folder string) (ts uint64, err error) {
	s.unversioned.Lock()
	defer s.unversioned.Unlock()
	// Until its first flush, Pebble takes the manifest that it opened for empty, and copies none of it.
	if !s.checkpointed {
		if err := s.flush(); err != nil {
			return 0, err
		}
		s.checkpointed = true
	}
	ts = s.Watermark()
	err = s.db.Checkpoint(folder, pebble.WithFlushedWAL())
	return ts, cmp.Or(s.Err(), err)
}

func isWithin(disk vfs.FS, dir, parent string) bool {
	// Dir may not exist yet, and then only the links in the path to it can be followed.
	const separator = string(filepath.Separator)
	parent = canonicalPath(disk, parent) + separator
	return strings.HasPrefix(canonicalPath(disk, dir)+separator, parent) ||
		strings.HasPrefix(canonicalPath(disk, disk.PathDir(dir))+separator, parent)
}

// claimForBackup locks dir, marks it as unfinished, and clears out an earlier attempt.
func claimForBackup(disk vfs.FS, dir string) (io.Closer, error) {
	if err := checkBackupTarget(disk, dir); err != nil {
		return nil, err
	}
	if err := makePrivateDirectory(disk, dir); err != nil {
		return nil, err
	}
	lock, err := lockDirectory(disk, dir)
	if err != nil {
		return nil, err
	}
	// Another backup may have finished there since the first look.
	if err = checkBackupTarget(disk, dir); err == nil {
		err = markUnfinished(disk, dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func checkBackupTarget(disk vfs.FS, dir string) error {
	switch isNew, err := inspectDirectory(disk, dir); {
	case isNew, errors.Is(err, errUnfinishedBackup):
		return nil
	case err == nil:
		return errors.New("it already holds a data directory")
	default:
		return err
	}
}

func markUnfinished(disk vfs.FS, dir string) error {
	marker, err := disk.Create(disk.PathJoin(dir, unfinishedFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err := errors.Join(marker.Close(), syncDirectory(disk, dir)); err != nil {
		return err
	}
	for _, name := range []string{inventoryFile, pebbleFolder, formatFile, incrementFile, changesFile} {
		err = errors.Join(err, disk.RemoveAll(disk.PathJoin(dir, name)))
	}
	return err
}

func finishBackup(disk vfs.FS, dir string) error {
	if err := writeInventory(disk, dir); err != nil {
		return err
	}
	if err := writeFormat(disk, dir); err != nil {
		return err
	}
	return markFinished(disk, dir)
}

func markFinished(disk vfs.FS, dir string) error {
	if err := disk.Remove(disk.PathJoin(dir, unfinishedFile)); err != nil {
		return err
	}
	return syncDirectory(disk, dir)
}

// A copier durably copies the files of one folder into a new one.
type copier struct {
	ctx            context.Context
	from, to       vfs.FS
	source, target string
	progress       func(done, total int64)
	done, total    int64
}

func folderSize(disk vfs.FS, folder string) (size int64, err error) {
	names, err := disk.List(folder)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		info, err := disk.Stat(disk.PathJoin(folder, name))
		if err != nil {
			return 0, err
		}
		size += info.Size()
	}
	return size, nil
}

func (c *copier) copyFolder() error {
	names, err := c.from.List(c.source)
	if err != nil {
		return err
	}
	if c.total, err = folderSize(c.from, c.source); err != nil {
		return err
	}
	if err := c.to.MkdirAll(c.target, privateMode); err != nil {
		return err
	}
	for _, name := range names {
		if err := c.copyFile(name); err != nil {
			return err
		}
	}
	return syncDirectory(c.to, c.target)
}

func (c *copier) copyFile(name string) (err error) {
	in, err := c.from.Open(c.from.PathJoin(c.source, name))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	out, err := c.to.Create(c.to.PathJoin(c.target, name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	for {
		if err := context.Cause(c.ctx); err != nil {
			return err
		}
		// The target may share the store's disk, which a backup must never fill.
		if err := checkRoom(c.to, c.target, c.total-c.done); err != nil {
			return err
		}
		n, err := io.CopyN(out, in, copyStep)
		c.done += n
		c.progress(c.done, c.total)
		if errors.Is(err, io.EOF) {
			return out.Sync()
		} else if err != nil {
			return err
		}
	}
}
