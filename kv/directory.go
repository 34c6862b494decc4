package kv

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A data directory holds these, beside whatever the layers above keep there.
const (
	formatFile     = "FORMAT" // see version.go
	formatDraft    = formatFile + draftSuffix
	inventoryFile  = "INVENTORY" // see inventory.go
	lockFile       = "LOCK"
	pebbleFolder   = "store"
	stagingFolder  = "staging"           // see staging.go
	unfinishedFile = "UNFINISHED-BACKUP" // is there from a backup's first write until after its last
)

const (
	draftSuffix = ".new"
	privateMode = 0o700
)

// claimDirectory locks dir for this process, first making it a data directory if
// it is missing or empty. It changes nothing in a directory that it refuses.
func claimDirectory(disk vfs.FS, dir string) (io.Closer, error) {
	isNew, err := inspectDirectory(disk, dir)
	if err != nil {
		return nil, err
	}
	if isNew {
		if err := makePrivateDirectory(disk, dir); err != nil {
			return nil, err
		}
	}
	lock, err := lockDirectory(disk, dir)
	if err != nil {
		return nil, err
	}
	if isNew {
		if err := writeFormat(disk, dir); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	return lock, nil
}

// lockDirectory fails with a *fs.PathError if it cannot open the lock's file.
func lockDirectory(disk vfs.FS, dir string) (io.Closer, error) {
	lock, err := disk.Lock(disk.PathJoin(canonicalPath(disk, dir), lockFile))
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		return nil, errors.New("another server is using it")
	}
	return lock, err
}

var errUnfinishedBackup = errors.New("it is a backup that did not finish")

func inspectDirectory(disk vfs.FS, dir string) (isNew bool, err error) {
	names, err := disk.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if slices.Contains(names, unfinishedFile) {
		return false, errUnfinishedBackup
	}
	if slices.Contains(names, incrementFile) {
		return false, errors.New("it is an incremental backup, from which sqlserver restore makes a data directory")
	}
	if slices.Contains(names, formatFile) {
		_, err := readFormat(disk, dir)
		return false, err
	}
	for _, name := range names {
		// An interrupted first start leaves the first two; a new volume has the third.
		if name != lockFile && name != formatDraft && name != "lost+found" {
			return false, errors.New("it is not empty, and is not a Percolite data directory")
		}
	}
	return true, nil
}

func makePrivateDirectory(disk vfs.FS, dir string) error {
	if err := disk.MkdirAll(dir, privateMode); err != nil {
		return err
	}
	if disk == vfs.Default {
		// A directory that another user owns keeps its mode. The store's own folder is private even so.
		if err := os.Chmod(dir, privateMode); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if err := syncDirectory(disk, disk.PathDir(dir)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

// canonicalPath gives a directory one name, by which locks within a process are told apart.
func canonicalPath(disk vfs.FS, dir string) string {
	if disk != vfs.Default {
		return dir
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir
}

// writeDurably makes a file appear whole or not at all.
func writeDurably(disk vfs.FS, dir, name, contents string) error {
	draft := disk.PathJoin(dir, name+draftSuffix)
	f, err := disk.Create(draft, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write([]byte(contents))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := disk.Rename(draft, disk.PathJoin(dir, name)); err != nil {
		return err
	}
	return syncDirectory(disk, dir)
}

func syncDirectory(disk vfs.FS, dir string) error {
	d, err := disk.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
