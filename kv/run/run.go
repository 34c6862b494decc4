// Package run keeps sorted entries in temporary files, for a transaction whose
// writes or locks have outgrown memory. Nothing in them outlives the process.
//
// A [Run] is a sequence of blocks. Memory has only the bounds of each block, and a
// filter of two bytes for each key. A block is entries, each of which is
//
//	| key size | value size | tag | key | value |
//
// with numbers as varints. A long value stands in the file by itself, and its entry has
// its offset and checksum instead, so a reader needs no more than a block for each run.
//
// A finished Run is safe for concurrent use. The other types belong to one goroutine.
//
// The package is internal to Percolite and makes no promise to other programs.
package run

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sort"

	"github.com/percolite/percolite/kv/span"
)

const (
	blockSize = 16 << 10
	longValue = 4 << 10
)

// ErrDamaged means that a file gave back other bytes than were written to it.
var ErrDamaged = errors.New("a temporary file of the transaction is damaged")

var crcTable = crc32.MakeTable(crc32.Castagnoli)

// Storage is an empty file. Closing it removes it.
type Storage interface {
	io.WriteCloser
	io.ReaderAt
}

// A File holds runs, one after another.
type File struct {
	storage Storage
	size    int64
}

// NewFile takes over storage.
func NewFile(storage Storage) *File { return &File{storage: storage} }

// Close removes the file, whose runs must not be used again. A failure loses nothing.
func (f *File) Close() { _ = f.storage.Close() }

// An extent is bytes of a file.
type extent struct {
	offset   int64
	size     int
	checksum uint32
}

func (f *File) write(data []byte) (extent, error) {
	e := extent{f.size, len(data), crc32.Checksum(data, crcTable)}
	n, err := f.storage.Write(data)
	f.size += int64(n)
	return e, err
}

// read appends the bytes of e to buf.
func (f *File) read(buf []byte, e extent) ([]byte, error) {
	start := len(buf)
	buf = append(buf, make([]byte, e.size)...)
	if n, err := f.storage.ReadAt(buf[start:], e.offset); n < e.size {
		return nil, errors.Join(ErrDamaged, err)
	}
	if crc32.Checksum(buf[start:], crcTable) != e.checksum {
		return nil, ErrDamaged
	}
	return buf, nil
}

// A Run is entries in the order of their keys, and those of one key by descending tag.
type Run struct {
	file   *File
	blocks []block
	filter filter
}

type block struct {
	extent
	first, last []byte
}

// Bounds returns the least span that holds every key of a run that is not empty.
func (r *Run) Bounds() span.Span {
	return span.Span{Start: r.blocks[0].first, End: span.After(r.blocks[len(r.blocks)-1].last)}
}

// AppendSamples appends a key for about every size bytes of the run's blocks.
func (r *Run) AppendSamples(keys [][]byte, size int) [][]byte {
	step := max(size/blockSize, 1)
	for i := step - 1; i < len(r.blocks); i += step {
		keys = append(keys, r.blocks[i].first)
	}
	return keys
}

// blocksIn returns the positions of the blocks that may have a key of sp.
func (r *Run) blocksIn(sp span.Span) (from, to int) {
	from = sort.Search(len(r.blocks), func(i int) bool { return bytes.Compare(r.blocks[i].last, sp.Start) >= 0 })
	to = sort.Search(len(r.blocks), func(i int) bool { return bytes.Compare(r.blocks[i].first, sp.End) >= 0 })
	return from, to
}

// A Writer adds a run to the end of a file.
type Writer struct {
	run         *Run
	block       []byte
	first, last []byte
}

// NewWriter begins a run of about this many keys. It must be finished, or abandoned, before the next begins.
func (f *File) NewWriter(keys int) *Writer {
	return &Writer{run: &Run{file: f, filter: newFilter(keys)}}
}

// Add adds the next entry.
func (w *Writer) Add(key, value []byte, tag uint64) error {
	if len(w.block) == 0 {
		w.first = bytes.Clone(key)
	}
	w.last = append(w.last[:0], key...)
	w.run.filter.add(HashOf(key))
	for _, n := range [...]uint64{uint64(len(key)), uint64(len(value)), tag} {
		w.block = binary.AppendUvarint(w.block, n)
	}
	w.block = append(w.block, key...)
	if len(value) < longValue {
		w.block = append(w.block, value...)
	} else {
		e, err := w.run.file.write(value)
		if err != nil {
			return err
		}
		w.block = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(w.block, uint64(e.offset)), e.checksum)
	}
	if len(w.block) < blockSize {
		return nil
	}
	return w.endBlock()
}

func (w *Writer) endBlock() error {
	if len(w.block) == 0 {
		return nil
	}
	e, err := w.run.file.write(w.block)
	w.run.blocks = append(w.run.blocks, block{e, w.first, bytes.Clone(w.last)})
	w.block = w.block[:0]
	return err
}

// Finish returns the run.
func (w *Writer) Finish() (*Run, error) { return w.run, w.endBlock() }

// An entry is one of a block that has been read. For a long value, value is the reference to it.
type entry struct {
	key, value []byte
	valueSize  int
	tag        uint64
}

const referenceSize = 12

func appendEntries(entries []entry, data []byte) ([]entry, error) {
	for len(data) > 0 {
		var numbers [3]uint64
		for i := range numbers {
			number, n := binary.Uvarint(data)
			if n <= 0 {
				return nil, ErrDamaged
			}
			numbers[i], data = number, data[n:]
		}
		keySize, stored := numbers[0], numbers[1]
		if stored >= longValue {
			stored = referenceSize
		}
		if keySize > uint64(len(data)) || stored > uint64(len(data))-keySize {
			return nil, ErrDamaged
		}
		entries = append(entries, entry{data[:keySize], data[keySize:][:stored], int(numbers[1]), numbers[2]})
		data = data[keySize+stored:]
	}
	return entries, nil
}
