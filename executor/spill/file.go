// Package spill keeps records that do not fit in memory in temporary files, and sorts them there.
//
// A record is a key and a value. In a file it is
//
//	key length | value length | key | value
//
// with the lengths as varints. One goroutine writes a file, and any may call ReadAt after Flush.
//
// The package is internal to Percolite and makes no promise to other programs.
package spill

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/txn/tempfile"
)

var errTemporaryFile = sqlerr.Define(3, "HY000", "Error using a temporary file: %v")

// Error words the failure of a temporary file for the client. It returns nil for nil.
func Error(err error) error {
	if err == nil {
		return nil
	}
	return errTemporaryFile.New(err)
}

// bufferSize is that of the buffer through which a file is written, and each part of it read.
const bufferSize = 32 << 10

// A File is a temporary file of records.
type File struct {
	file   *tempfile.File
	writer *bufio.Writer
	size   int64
}

// Create makes a file in dir.
func Create(dir string) (*File, error) {
	file, err := tempfile.Create(dir)
	if err != nil {
		return nil, Error(err)
	}
	return &File{file: file, writer: bufio.NewWriterSize(file, bufferSize)}, nil
}

// Size is the offset of the next record.
func (f *File) Size() int64 { return f.size }

// Write appends a record.
func (f *File) Write(key, value []byte) error {
	lengths := binary.AppendUvarint(f.writer.AvailableBuffer(), uint64(len(key)))
	lengths = binary.AppendUvarint(lengths, uint64(len(value)))
	for _, field := range [...][]byte{lengths, key, value} {
		f.size += int64(len(field))
		if _, err := f.writer.Write(field); err != nil {
			return Error(err)
		}
	}
	return nil
}

// Flush must come between Write and ReadAt.
func (f *File) Flush() error { return Error(f.writer.Flush()) }

// ReadAt fills buf from an offset.
func (f *File) ReadAt(buf []byte, offset int64) error {
	_, err := f.file.ReadAt(buf, offset)
	return Error(err)
}

// Close deletes the file, if f is not nil.
func (f *File) Close() {
	if f != nil {
		f.file.Close()
	}
}

// An Extent is a span of whole records.
type Extent struct{ Start, End int64 }

// Open returns a reader that stands before the first record of part.
func (f *File) Open(part Extent) (*Reader, error) {
	section := io.NewSectionReader(f.file, part.Start, part.End-part.Start)
	return &Reader{source: bufio.NewReaderSize(section, bufferSize)}, f.Flush()
}

// A Reader reads the records of one extent.
type Reader struct {
	// Key and Value are overwritten by Next.
	Key, Value []byte
	source     *bufio.Reader
}

// Next reads the next record, if there is one.
func (r *Reader) Next() (bool, error) {
	keyLength, err := binary.ReadUvarint(r.source)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	valueLength, valueErr := binary.ReadUvarint(r.source)
	if err = errors.Join(err, valueErr); err != nil {
		return false, Error(err)
	}
	record := slices.Grow(r.Key[:0], int(keyLength+valueLength))[:keyLength+valueLength]
	if _, err := io.ReadFull(r.source, record); err != nil {
		return false, Error(err)
	}
	r.Key, r.Value = record[:keyLength], record[keyLength:]
	return true, nil
}
