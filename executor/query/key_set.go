package query

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/percolite/percolite/executor/spill"
	"github.com/percolite/percolite/txn/tempfile"
)

// A KeySet tells at once whether it has seen a key. The keys for which the quota has no room go to a file.
// Reset must end its use.
type KeySet struct {
	runtime *Runtime
	keys    keyTable
	size    int
	memory  charge
	rest    *digestFile
}

// NewKeySet returns an empty set.
func (r *Runtime) NewKeySet() KeySet { return KeySet{runtime: r} }

// Add puts key in the set, and reports whether it is new.
func (s *KeySet) Add(key []byte) (isNew bool, err error) {
	if _, found := s.keys.find(key); found {
		return false, nil
	}
	if s.rest == nil {
		s.size += keyOverhead + len(key)
		if s.size <= smallestRun || s.memory.try(s.runtime.Memory, s.size-s.memory.held, hashShare) {
			s.keys.add(key)
			return true, nil
		}
		s.runtime.noteSpill()
		if s.rest, err = newDigestFile(s.runtime.Host.SpillDirectory()); err != nil {
			return false, spill.Error(err)
		}
	}
	isNew, err = s.rest.add(sha256.Sum256(key))
	return isNew, spill.Error(err)
}

// Reset empties the set.
func (s *KeySet) Reset() {
	s.keys.reset()
	s.memory.release()
	if s.rest != nil {
		s.rest.file.Close()
	}
	s.size, s.rest = 0, nil
}

const digestPageSize = 4 << 10

// A digestFile is a set of keys on disk, by extendible hashing: adding one takes a read and a write.
// A key is stored as its SHA-256, so that all have one size. Memory holds about a byte for ten keys.
type digestFile struct {
	file *tempfile.File
	// directory gives the number of a digest's page, by the low bits of its hash.
	directory []int32
	pages     []digestPage
	buffer    [digestPageSize]byte
}

// A digestPage has size bytes of digests, whose hashes agree in their lowest depth bits.
type digestPage struct{ size, depth uint16 }

func newDigestFile(dir string) (*digestFile, error) {
	file, err := tempfile.Create(dir)
	if err != nil {
		return nil, err
	}
	return &digestFile{file: file, directory: []int32{0}, pages: []digestPage{{}}}, nil
}

func (f *digestFile) add(digest [sha256.Size]byte) (isNew bool, err error) {
	hash := int(hashOfKey(digest[:]))
	for {
		number := f.directory[hash&(len(f.directory)-1)]
		held := f.buffer[:f.pages[number].size]
		if _, err := f.file.ReadAt(held, int64(number)*digestPageSize); err != nil {
			return false, err
		}
		for other := range slices.Chunk(held, sha256.Size) {
			if bytes.Equal(other, digest[:]) {
				return false, nil
			}
		}
		if len(held) < digestPageSize {
			return true, f.appendTo(number, digest[:])
		}
		if err := f.split(number, hash); err != nil {
			return false, err
		}
	}
}

func (f *digestFile) appendTo(number int32, digests []byte) error {
	page := &f.pages[number]
	_, err := f.file.WriteAt(digests, int64(number)*digestPageSize+int64(page.size))
	page.size += uint16(len(digests))
	return err
}

// split divides the full page in the buffer, to which hash leads, by one more bit of the hashes.
func (f *digestFile) split(number int32, hash int) error {
	depth := f.pages[number].depth
	bit := 1 << depth
	if bit == len(f.directory) {
		f.directory = append(f.directory, f.directory...)
	}
	sibling := int32(len(f.pages))
	for i := hash&(bit-1) | bit; i < len(f.directory); i += 2 * bit {
		f.directory[i] = sibling
	}
	f.pages[number] = digestPage{depth: depth + 1}
	f.pages = append(f.pages, f.pages[number])
	kept, moved := f.buffer[:0], make([]byte, 0, digestPageSize)
	for digest := range slices.Chunk(f.buffer[:], sha256.Size) {
		if int(hashOfKey(digest))&bit == 0 {
			kept = append(kept, digest...)
		} else {
			moved = append(moved, digest...)
		}
	}
	if err := f.appendTo(number, kept); err != nil {
		return err
	}
	return f.appendTo(sibling, moved)
}
