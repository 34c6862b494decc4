package query

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

const (
	// recordBlockSize is about how much of the file is read to find a key.
	recordBlockSize = 2 << 10
	hashSize        = 4
)

// A recordFile holds the records of a recordTable that outgrew memory, each after its
// hash. They are written in sorted runs, which are then merged into one at the end of
// the file. Only the first hash of each block stays in memory, so finding a key takes one
// read, and a join that spills yields its rows in the same order as one that does not.
type recordFile struct {
	r    *Runtime
	file *os.File
	out  *bufio.Writer
	size int64
	// runs are the offsets at which they begin.
	runs   []int64
	blocks []recordBlock

	// data is what remains unread of the block before nextBlock.
	data      string
	nextBlock int
	buffer    []byte
}

type recordBlock struct {
	firstHash  uint32
	start, end int64
}

func (r *Runtime) newRecordFile() (*recordFile, error) {
	file, err := os.CreateTemp(r.Host.SpillDirectory(), "join-")
	if err != nil {
		return nil, err
	}
	return &recordFile{r: r, file: file, out: bufio.NewWriterSize(file, maxChunkSize)}, nil
}

// addRun sorts entries by hash, and then by age, and writes their records.
func (f *recordFile) addRun(entries []recordEntry, recordOf func(recordEntry) string) error {
	slices.SortFunc(entries, func(a, b recordEntry) int {
		return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.offset, b.offset))
	})
	f.runs = append(f.runs, f.size)
	for _, entry := range entries {
		record := recordOf(entry)
		_, _, size := cutRecord(record)
		f.buffer = append(binary.LittleEndian.AppendUint32(f.buffer[:0], entry.hash), record[:size]...)
		if err := f.write(f.buffer); err != nil {
			return err
		}
	}
	return f.out.Flush()
}

func (f *recordFile) write(data []byte) error {
	f.size += int64(len(data))
	if _, err := f.out.Write(data); err != nil {
		return err
	}
	return f.r.checkCancel()
}

func (f *recordFile) merge() error {
	var readers recordRuns
	bounds := append(slices.Clone(f.runs), f.size)
	for i, start := range f.runs {
		run := &recordRun{age: i, in: bufio.NewReaderSize(io.NewSectionReader(f.file, start, bounds[i+1]-start), recordBlockSize)}
		if ok, err := run.advance(); err != nil {
			return err
		} else if ok {
			heap.Push(&readers, run)
		}
	}
	for len(readers) > 0 {
		run := readers[0]
		if last := len(f.blocks) - 1; last < 0 || f.size-f.blocks[last].start >= recordBlockSize {
			f.blocks = append(f.blocks, recordBlock{firstHash: run.hash, start: f.size})
		}
		if err := f.write(run.record); err != nil {
			return err
		}
		f.blocks[len(f.blocks)-1].end = f.size
		ok, err := run.advance()
		if err != nil {
			return err
		}
		if ok {
			heap.Fix(&readers, 0)
		} else {
			heap.Pop(&readers)
		}
	}
	return f.out.Flush()
}

// seek starts at the last block that begins below hash, since its end may hold the first match.
func (f *recordFile) seek(hash uint32) {
	at, _ := slices.BinarySearchFunc(f.blocks, hash, func(b recordBlock, hash uint32) int { return cmp.Compare(b.firstHash, hash) })
	f.data, f.nextBlock = "", max(at-1, 0)
}

func (f *recordFile) next(hash uint32, key []byte) (row string, ok bool, err error) {
	for {
		if f.data == "" {
			if f.nextBlock == len(f.blocks) || f.blocks[f.nextBlock].firstHash > hash {
				return "", false, nil
			}
			if err := f.readBlock(); err != nil {
				return "", false, err
			}
		}
		found := binary.LittleEndian.Uint32([]byte(f.data[:hashSize]))
		if found > hash {
			return "", false, nil
		}
		foundKey, row, size := cutRecord(f.data[hashSize:])
		if f.data = f.data[hashSize+size:]; found == hash && foundKey == string(key) {
			return row, true, nil
		}
	}
}

func (f *recordFile) readBlock() error {
	block := f.blocks[f.nextBlock]
	size := int(block.end - block.start)
	f.buffer = slices.Grow(f.buffer[:0], size)[:size]
	if _, err := f.file.ReadAt(f.buffer, block.start); err != nil {
		return err
	}
	f.data = string(f.buffer)
	f.nextBlock++
	return nil
}

// close has nothing to report: the contents are of no further use.
func (f *recordFile) close() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

// A recordRun reads one sorted run. record is the present one, with its hash.
type recordRun struct {
	in     *bufio.Reader
	age    int
	hash   uint32
	record []byte
}

func (r *recordRun) advance() (bool, error) {
	header, err := r.in.Peek(hashSize + recordHeader)
	if errors.Is(err, io.EOF) && len(header) == 0 {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	key, row := recordLengths(string(header[hashSize:]))
	size := len(header) + key + row
	r.hash, r.record = binary.LittleEndian.Uint32(header), slices.Grow(r.record[:0], size)[:size]
	_, err = io.ReadFull(r.in, r.record)
	return err == nil, err
}

// recordRuns is a heap, by hash and then by age.
type recordRuns []*recordRun

func (h recordRuns) Len() int      { return len(h) }
func (h recordRuns) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *recordRuns) Push(run any) { *h = append(*h, run.(*recordRun)) }

func (h recordRuns) Less(i, j int) bool {
	return h[i].hash < h[j].hash || h[i].hash == h[j].hash && h[i].age < h[j].age
}

func (h *recordRuns) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
