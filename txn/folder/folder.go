// Package folder lets the layers above keep files on the store's disk, which may be memory or a simulation.
//
// A file's contents are durable after its Sync, and its name after that of its folder.
//
// The package is internal to Percolite and makes no promise to other programs.
package folder

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Folder is a directory on some disk.
type Folder struct {
	disk vfs.FS
	path string
}

// A File may be read by any goroutine while one writes it.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Sync() error
}

// On returns a folder of a disk.
func On(disk vfs.FS, path string) Folder { return Folder{disk, path} }

// OnDisk returns a folder of the machine's own disk.
func OnDisk(path string) Folder { return On(vfs.Default, path) }

// Path returns the path of a name, which is the name itself if that is absolute.
func (f Folder) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return f.disk.PathJoin(f.path, name)
}

// Sub returns the folder of a name, which need not exist.
func (f Folder) Sub(name string) Folder { return On(f.disk, f.Path(name)) }

// Make durably creates the folder, if it is missing.
func (f Folder) Make() error {
	if _, err := f.disk.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.disk.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	return On(f.disk, f.disk.PathDir(f.path)).Sync()
}

// List returns the names in the folder. A missing one has none.
func (f Folder) List() ([]string, error) {
	names, err := f.disk.List(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Create makes an empty file, in place of any with that name.
func (f Folder) Create(name string) (File, error) {
	return f.disk.Create(f.Path(name), vfs.WriteCategoryUnspecified)
}

// Open opens a file for reading.
func (f Folder) Open(name string) (File, error) { return f.disk.Open(f.Path(name)) }

// Reopen opens a file for reading and writing.
func (f Folder) Reopen(name string) (File, error) {
	return f.disk.OpenReadWrite(f.Path(name), vfs.WriteCategoryUnspecified)
}

// Stat describes a file.
func (f Folder) Stat(name string) (fs.FileInfo, error) { return f.disk.Stat(f.Path(name)) }

// Remove removes a file, if it is there.
func (f Folder) Remove(name string) error {
	if err := f.disk.Remove(f.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Sync makes the folder's names durable.
func (f Folder) Sync() error {
	dir, err := f.disk.OpenDir(f.path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// ReadFile returns the contents of a small file.
func (f Folder) ReadFile(name string) ([]byte, error) {
	file, err := f.disk.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	contents, err := io.ReadAll(file)
	return contents, errors.Join(err, file.Close())
}

// WriteFile durably makes a file appear, whole or not at all.
func (f Folder) WriteFile(name string, contents []byte) error {
	draft := name + ".new"
	file, err := f.Create(draft)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(contents, 0)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := f.disk.Rename(f.Path(draft), f.Path(name)); err != nil {
		return err
	}
	return f.Sync()
}
