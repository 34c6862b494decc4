package query

import (
	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/sql/value"
)

func appendRow(buf []byte, row []value.Value) []byte {
	for _, v := range row {
		buf = v.AppendRaw(buf)
	}
	return buf
}

// decodeRow appends to row the values that appendRow encoded. They do not refer to encoded.
func decodeRow(row []value.Value, encoded []byte) []value.Value {
	for rest := string(encoded); rest != ""; {
		var v value.Value
		v, rest = value.DecodeRaw(rest)
		row = append(row, v)
	}
	return row
}

// A spillFile holds keyed rows that do not fit in memory.
type spillFile struct {
	*spill.File
	runtime *Runtime
	encoded []byte
}

func (r *Runtime) newSpillFile() (*spillFile, error) {
	file, err := spill.Create(r.Host.SpillDirectory())
	if err != nil {
		return nil, err
	}
	r.noteSpill()
	return &spillFile{File: file, runtime: r}, nil
}

func (f *spillFile) writeRow(key []byte, row []value.Value) error {
	f.encoded = appendRow(f.encoded[:0], row)
	return f.Write(key, f.encoded)
}

// close deletes the file, if there is one.
func (f *spillFile) close() {
	if f != nil {
		f.Close()
	}
}

func (f *spillFile) open(part spill.Extent) (*spillReader, error) {
	records, err := f.Open(part)
	return &spillReader{runtime: f.runtime, records: records}, err
}

// A spillReader reads the rows of one extent. Its row is overwritten by next.
type spillReader struct {
	runtime *Runtime
	records *spill.Reader
	row     []value.Value
}

func (s *spillReader) next() (bool, error) {
	if ok, err := s.records.Next(); !ok || err != nil {
		return false, err
	}
	s.row = decodeRow(s.row[:0], s.records.Value)
	return true, s.runtime.checkCancel()
}
