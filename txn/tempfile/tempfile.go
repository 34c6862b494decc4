// Package tempfile makes the files that hold what does not fit in memory.
//
// A file stops growing while the store still has room to commit, so a full disk fails
// only the work that spills. It loses its name at once, where the system allows that,
// so it does not outlive the process. One goroutine writes a file, and any may read it.
//
// The package is internal to Percolite and makes no promise to other programs.
package tempfile

import (
	"cmp"
	"os"

	"github.com/percolite/percolite/kv"
)

// growthStep is how much a file may grow between two measurements of free space.
const growthStep = 256 << 10

// A File is a temporary file. A write for which the disk lacks room returns txn.ErrDiskFull.
type File struct {
	file  *os.File
	dir   string
	named bool
	// end is where Write appends, and allowed the size for which there was room.
	end, allowed int64
}

// Create makes a file in dir, or in the system's directory for them if dir is empty.
func Create(dir string) (*File, error) {
	dir = cmp.Or(dir, os.TempDir())
	file, err := os.CreateTemp(dir, "spill-")
	if err != nil {
		return nil, err
	}
	return &File{file: file, dir: dir, named: os.Remove(file.Name()) != nil}, nil
}

// Write appends to the file.
func (f *File) Write(p []byte) (int, error) { return f.WriteAt(p, f.end) }

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if end := offset + int64(len(p)); end > f.allowed {
		if err := kv.CheckTemporarySpace(f.dir, end+growthStep-f.end); err != nil {
			return 0, err
		}
		f.allowed = end + growthStep
	}
	n, err := f.file.WriteAt(p, offset)
	f.end = max(f.end, offset+int64(n))
	return n, err
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Close deletes the file, if f is not nil. Nothing in it is wanted any more, so a failure does not matter.
func (f *File) Close() {
	if f == nil {
		return
	}
	_ = f.file.Close()
	if f.named {
		_ = os.Remove(f.file.Name())
	}
}

// CheckRoom returns txn.ErrDiskFull unless a file in dir, temporary or not, may grow by size.
func CheckRoom(dir string, size int64) error { return kv.CheckTemporarySpace(dir, size) }
