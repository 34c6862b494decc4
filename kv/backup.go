package kv

import (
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

// Backup makes dir, on disk, a data directory that holds what a crash at one moment
// of the call would have left, and returns its size. Writers carry on meanwhile.
//
// The directory must be missing, empty or an unfinished backup. It is marked as
// unfinished until all of it is durable, and shares no file with the store.
func (s *Store) Backup(ctx context.Context, disk vfs.FS, dir string, progress func(done, total int64)) (size int64, err error) {
	if disk == s.opts.FS && isWithin(disk, dir, s.opts.Dir) {
		return 0, errors.New("it is inside the data directory")
	}
	lock, err := claimForBackup(disk, dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	checkpoint := s.opts.FS.PathJoin(s.path(stagingFolder), fmt.Sprint("checkpoint-", s.staged.Add(1)))
	defer func() { err = errors.Join(err, s.opts.FS.RemoveAll(checkpoint)) }()
	if err := s.checkpoint(checkpoint); err != nil {
		return 0, err
	}
	c := copier{ctx: ctx, from: s.opts.FS, to: disk, source: checkpoint, target: disk.PathJoin(dir, pebbleFolder), progress: progress}
	if err := c.copyFolder(); err != nil {
		return 0, errors.Join(err, disk.RemoveAll(c.target))
	}
	inventory, err := takeInventory(s.opts.FS, checkpoint)
	if err != nil {
		return 0, err
	}
	return c.done, finishBackup(disk, dir, inventory)
}

// checkpoint links Pebble's tables, which never change, into folder, and copies its log there.
func (s *Store) checkpoint(folder string) error {
	s.ingesting.Lock()
	defer s.ingesting.Unlock()
	return s.db.Checkpoint(folder, pebble.WithFlushedWAL())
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
	return disk.RemoveAll(disk.PathJoin(dir, pebbleFolder))
}

func finishBackup(disk vfs.FS, dir, inventory string) error {
	if err := writeDurably(disk, dir, inventoryFile, inventory); err != nil {
		return err
	}
	if err := writeFormat(disk, dir); err != nil {
		return err
	}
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

func (c *copier) copyFolder() error {
	names, err := c.from.List(c.source)
	if err != nil {
		return err
	}
	for _, name := range names {
		info, err := c.from.Stat(c.from.PathJoin(c.source, name))
		if err != nil {
			return err
		}
		c.total += info.Size()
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
