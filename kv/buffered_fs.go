package kv

import (
	"bufio"
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble writes a sorted table with one system call for each block, which is a
// third of the cost of a compaction. A tableBufferingFS gathers them.
type tableBufferingFS struct{ vfs.FS }

const tableWriteSize = 256 << 10

func (fs tableBufferingFS) Unwrap() vfs.FS { return fs.FS }

func (fs tableBufferingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".sst") {
		return file, err
	}
	return &bufferedTable{file, bufio.NewWriterSize(file, tableWriteSize)}, nil
}

// A bufferedTable is written from start to end, and is read only through another handle once it is closed.
type bufferedTable struct {
	vfs.File
	buffer *bufio.Writer
}

func (f *bufferedTable) Write(p []byte) (int, error) { return f.buffer.Write(p) }
func (f *bufferedTable) Sync() error                 { return errors.Join(f.buffer.Flush(), f.File.Sync()) }
func (f *bufferedTable) SyncData() error             { return errors.Join(f.buffer.Flush(), f.File.SyncData()) }
func (f *bufferedTable) Close() error                { return errors.Join(f.buffer.Flush(), f.File.Close()) }

func (f *bufferedTable) SyncTo(length int64) (fullSync bool, err error) {
	if err := f.buffer.Flush(); err != nil {
		return false, err
	}
	return f.File.SyncTo(length)
}
