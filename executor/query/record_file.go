package query

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/sql/value"
)

const (
	// recordBlockSize is about how much of the file is read to find a key.
	recordBlockSize = 1 << 10
	// maxRecordBlocks bounds the memory for blocks. A file that would have more gets larger ones.
	maxRecordBlocks = 1 << 20
)

// A recordFile holds the records of a recordTable that outgrew memory, sorted by
// the hash of their keys. Only the first hash of each block stays in memory, so finding a
// key takes one read, and a join that spills yields its rows in the same order as one that does not.
type recordFile struct {
	sorter sorter
	file   *spillFile
	blocks []recordBlock

	// key is the one being added or sought, after its hash.
	key []byte
	// unread is the rest of the block before nextBlock.
	unread, buffer []byte
	nextBlock      int
}

type recordBlock struct {
	spill.Extent
	firstHash uint32
}

func (f *recordFile) setKey(key []byte) {
	f.key = append(binary.BigEndian.AppendUint32(f.key[:0], hashOfKey(key)), key...)
}

func (f *recordFile) add(key []byte, row string) error {
	f.setKey(key)
	return f.sorter.add(f.key, []value.Value{value.Bytes(row)})
}

func (f *recordFile) finish() (err error) {
	defer f.sorter.reset()
	if err := f.sorter.finish(); err != nil {
		return err
	}
	if f.file, err = f.sorter.runtime.newSpillFile(); err != nil {
		return err
	}
	blockSize := int64(recordBlockSize)
	for {
		if ok, err := f.sorter.next(); err != nil {
			return err
		} else if !ok {
			return f.file.Flush()
		}
		if len(f.blocks) == maxRecordBlocks {
			f.joinBlocks()
			blockSize *= 2
		}
		if last := len(f.blocks) - 1; last < 0 || f.file.Size()-f.blocks[last].Start >= blockSize {
			f.blocks = append(f.blocks,
				recordBlock{spill.Extent{Start: f.file.Size()}, binary.BigEndian.Uint32(f.sorter.key)})
		}
		if err := f.file.writeRow(f.sorter.key, f.sorter.row); err != nil {
			return err
		}
		f.blocks[len(f.blocks)-1].End = f.file.Size()
	}
}

// joinBlocks makes one block of every two.
func (f *recordFile) joinBlocks() {
	half := len(f.blocks) / 2
	for i := range half {
		f.blocks[i] = f.blocks[2*i]
		f.blocks[i].End = f.blocks[2*i+1].End
	}
	f.blocks = f.blocks[:half]
}

// seek starts at the last block that begins below the key's hash, since its end may hold the first match.
func (f *recordFile) seek(key []byte) {
	f.setKey(key)
	at, _ := slices.BinarySearchFunc(f.blocks, binary.BigEndian.Uint32(f.key), func(b recordBlock, hash uint32) int {
		return cmp.Compare(b.firstHash, hash)
	})
	f.unread, f.nextBlock = nil, max(at-1, 0)
}

func (f *recordFile) next() (row string, ok bool, err error) {
	for {
		if len(f.unread) == 0 {
			if f.nextBlock == len(f.blocks) || f.blocks[f.nextBlock].firstHash > binary.BigEndian.Uint32(f.key) {
				return "", false, nil
			}
			if err := f.readBlock(); err != nil {
				return "", false, err
			}
		}
		if key, raw := f.cutRecord(); slices.Equal(key, f.key) {
			wrapped, _ := value.DecodeRaw(string(raw))
			return wrapped.Str(), true, nil
		}
	}
}

// cutRecord takes one record, in the format of package spill, from the unread part of the block.
func (f *recordFile) cutRecord() (key, row []byte) {
	keyLength, first := binary.Uvarint(f.unread)
	rowLength, second := binary.Uvarint(f.unread[first:])
	record := f.unread[first+second:]
	f.unread = record[keyLength+rowLength:]
	return record[:keyLength], record[keyLength : keyLength+rowLength]
}

func (f *recordFile) readBlock() error {
	block := f.blocks[f.nextBlock]
	size := int(block.End - block.Start)
	f.buffer = slices.Grow(f.buffer[:0], size)[:size]
	f.unread = f.buffer
	f.nextBlock++
	return f.file.ReadAt(f.buffer, block.Start)
}

func (f *recordFile) close() {
	f.sorter.reset()
	f.file.close()
}
