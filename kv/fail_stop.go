package kv

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// After a failed write of the log or the manifest, what reached the disk is unknown and
// memory may be ahead of it. The store has then failed: only opening it again tells the truth.

// Failed is closed once the store has failed. It then refuses every write, and must still be closed.
func (s *Store) Failed() <-chan struct{} { return s.failed }

// Err returns nil until the store has failed, and then an ErrLogFailed with the cause.
func (s *Store) Err() error {
	if s.hasFailed() {
		return s.failure
	}
	return nil
}

func (s *Store) hasFailed() bool {
	select {
	case <-s.failed:
		return true
	default:
		return false
	}
}

func (s *Store) fail(cause error) {
	s.failOnce.Do(func() {
		s.opts.Logger.Error("the store has failed, and must be restarted", "directory", s.opts.Dir, "error", cause)
		s.failure = fmt.Errorf("%w: %w", ErrLogFailed, cause)
		close(s.failed)
	})
}

const logSuffix = ".log"

// A failStopFS is the disk as Pebble sees it. Pebble answers an error from its log, manifest or
// folder with a panic, often on a goroutine of its own, so it is never shown one. The store fails
// instead, and from then on those files stay as a crash would have left them: writes to them go
// nowhere, and nothing is removed. A table written after that is in no manifest, and the next start deletes it.
type failStopFS struct {
	vfs.FS
	store   *Store
	folder  string
	nowhere vfs.FS
	liveLog atomic.Pointer[failStopFile]
}

func newFailStopFS(s *Store) *failStopFS {
	return &failStopFS{FS: s.opts.FS, store: s, folder: s.path(pebbleFolder), nowhere: vfs.NewMem()}
}

func (fs *failStopFS) Unwrap() vfs.FS { return fs.FS }

// holds is false for the files of a checkpoint, whose errors fail only the checkpoint.
func (fs *failStopFS) holds(name string) bool {
	return name == fs.PathJoin(fs.folder, fs.PathBase(name))
}

// attempt runs change unless the store has failed, and fails the store if change does.
func (fs *failStopFS) attempt(change func() error) {
	if fs.store.hasFailed() {
		return
	}
	if err := change(); err != nil {
		fs.store.fail(err)
	}
}

// guard opens a file whose errors fail the store.
func (fs *failStopFS) guard(name string, open func() (vfs.File, error)) (vfs.File, error) {
	f := &failStopFile{fs: fs, name: name}
	fs.attempt(func() error {
		file, err := open()
		if err == nil {
			f.File = file
		}
		return err
	})
	if f.File == nil {
		var err error
		if f.File, err = fs.nowhere.Create("discarded", vfs.WriteCategoryUnspecified); err != nil {
			return nil, err
		}
	}
	if strings.HasSuffix(name, logSuffix) {
		if fs.FS == vfs.Default {
			f.zeros = &logZeros{}
		}
		fs.liveLog.Store(f)
	}
	return f, nil
}

func (fs *failStopFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	create := func() (vfs.File, error) { return fs.FS.Create(name, category) }
	if category == flushCategory {
		fs.store.background.delayFlush()
	}
	if !fs.holds(name) || strings.HasSuffix(name, tableSuffix) {
		return create()
	}
	if strings.HasPrefix(fs.PathBase(name), manifestPrefix) {
		create = func() (vfs.File, error) { return fs.createManifest(name, category) }
	}
	return fs.guard(name, create)
}

const manifestPrefix = "MANIFEST-"

// createManifest makes the name durable at once. Pebble syncs the folder only after
// it has made the marker that points to the file, and a crash could keep the marker alone.
func (fs *failStopFS) createManifest(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := fs.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	if err := syncDirectory(fs.FS, fs.folder); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (fs *failStopFS) ReuseForWrite(oldName, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.guard(name, func() (vfs.File, error) { return fs.FS.ReuseForWrite(oldName, name, category) })
}

func (fs *failStopFS) OpenDir(name string) (vfs.File, error) {
	dir, err := fs.FS.OpenDir(name)
	if err != nil || name != fs.folder {
		return dir, err
	}
	return &failStopFile{File: dir, fs: fs, name: name}, nil
}

func (fs *failStopFS) Remove(name string) error {
	if fs.store.hasFailed() {
		return nil
	}
	return fs.FS.Remove(name)
}

// Open ends the live log where its writer is now. The file is reused, and has old bytes beyond
// that point: a checkpoint that copied those and was then overtaken would have a hole in its log.
func (fs *failStopFS) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	file, err := fs.FS.Open(name, opts...)
	if live := fs.liveLog.Load(); err == nil && live != nil && live.name == name {
		return &filePrefix{file, io.LimitReader(file, live.written.Load())}, nil
	}
	return file, err
}

type filePrefix struct {
	vfs.File
	prefix io.Reader
}

func (f *filePrefix) Read(p []byte) (int, error) { return f.prefix.Read(p) }

// A failStopFile is written from start to end, and reports its errors to the store alone.
type failStopFile struct {
	vfs.File
	fs      *failStopFS
	name    string
	written atomic.Int64
	zeros   *logZeros // nil but for a log on a real disk
}

func (f *failStopFile) Write(p []byte) (int, error) {
	f.fs.attempt(func() error {
		n, err := f.File.Write(p)
		f.written.Add(int64(n))
		return err
	})
	return len(p), nil
}

func (f *failStopFile) Sync() error {
	f.fs.attempt(f.File.Sync)
	return nil
}

func (f *failStopFile) SyncData() error {
	f.fs.attempt(func() error {
		f.extendLog()
		return f.File.SyncData()
	})
	return nil
}

func (f *failStopFile) SyncTo(length int64) (fullSync bool, _ error) {
	f.fs.attempt(func() (err error) {
		fullSync, err = f.File.SyncTo(length)
		return err
	})
	return fullSync, nil
}

// Preallocate is only a hint, and a disk without the room fails the write itself.
func (f *failStopFile) Preallocate(offset, length int64) error {
	_ = f.File.Preallocate(offset, length)
	return nil
}

func (f *failStopFile) Close() error {
	if err := f.File.Close(); err != nil {
		f.fs.store.fail(err)
	}
	return nil
}
