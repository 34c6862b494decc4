package query

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn/tempfile"
)

var errTemporaryFile = sqlerr.Define(3, "HY000", "Error using a temporary file: %v")

// spillBufferSize is the size of the buffer through which a spill file is written, and each part of it read.
const spillBufferSize = 32 << 10

// A spillFile holds keyed rows that do not fit in memory. A record is
//
//	key length | row length | key | the row's values
//
// with lengths as varints.
type spillFile struct {
	runtime *Runtime
	file    *tempfile.File
	writer  *bufio.Writer
	size    int64
	encoded []byte
}

func (r *Runtime) newSpillFile() (*spillFile, error) {
	file, err := tempfile.Create(r.Host.SpillDirectory())
	if err != nil {
		return nil, spillError(err)
	}
	return &spillFile{runtime: r, file: file, writer: bufio.NewWriterSize(file, spillBufferSize)}, nil
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return errTemporaryFile.New(err)
}

func (f *spillFile) writeRow(key []byte, row []value.Value) error {
	f.encoded = append(f.encoded[:0], key...)
	for _, v := range row {
		f.encoded = v.AppendRaw(f.encoded)
	}
	lengths := binary.AppendUvarint(f.writer.AvailableBuffer(), uint64(len(key)))
	lengths = binary.AppendUvarint(lengths, uint64(len(f.encoded)-len(key)))
	f.size += int64(len(lengths) + len(f.encoded))
	_, err := f.writer.Write(lengths)
	if err == nil {
		_, err = f.writer.Write(f.encoded)
	}
	return spillError(err)
}

// close deletes the file, if there is one.
func (f *spillFile) close() {
	if f != nil {
		f.file.Close()
	}
}

// An extent is a span of whole records.
type extent struct{ start, end int64 }

func (f *spillFile) open(part extent) (*spillReader, error) {
	section := io.NewSectionReader(f.file, part.start, part.end-part.start)
	return &spillReader{runtime: f.runtime, source: bufio.NewReaderSize(section, spillBufferSize)}, spillError(f.writer.Flush())
}

// A spillReader reads the records of one extent. Its key and row are overwritten by next.
type spillReader struct {
	runtime *Runtime
	source  *bufio.Reader
	key     []byte
	row     []value.Value
}

func (s *spillReader) next() (bool, error) {
	keyLength, err := binary.ReadUvarint(s.source)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	rowLength, rowErr := binary.ReadUvarint(s.source)
	if err = errors.Join(err, rowErr); err != nil {
		return false, spillError(err)
	}
	record := slices.Grow(s.key[:0], int(keyLength+rowLength))[:keyLength+rowLength]
	if _, err := io.ReadFull(s.source, record); err != nil {
		return false, spillError(err)
	}
	s.key, s.row = record[:keyLength], s.row[:0]
	for rest := string(record[keyLength:]); rest != ""; {
		var v value.Value
		v, rest = value.DecodeRaw(rest)
		s.row = append(s.row, v)
	}
	return true, s.runtime.checkCancel()
}
