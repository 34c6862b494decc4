package kv

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"
)

// An incremental backup lists how Pebble's entries differ from those of its base. It knows neither files
// nor timestamps, so compactions add nothing to it, and garbage collection need not wait for it.
// The changes are in the order of their keys, and numbers are unsigned varints:
//
//	set     | length of key | key | length of value + 1 | value |
//	delete  | length of key | key | 0 |

// An entries walks over keys in Pebble's order. Its slices last until the next step.
type entries interface {
	// next returns a nil key at the end, and a nil value for a key that is deleted.
	next() (key, value []byte, err error)
}

// storedEntries are all those of a database.
type storedEntries struct {
	iter    *pebble.Iterator
	started bool
}

func (e *storedEntries) next() (key, value []byte, err error) {
	step := e.iter.Next
	if !e.started {
		step, e.started = e.iter.First, true
	}
	if !step() {
		return nil, nil, e.iter.Error()
	}
	value, err = e.iter.ValueAndErr()
	if value == nil {
		value = []byte{}
	}
	return e.iter.Key(), value, err
}

func writeChange(out *bufio.Writer, key, value []byte) error {
	length := uint64(0)
	if value != nil {
		length = uint64(len(value)) + 1
	}
	if _, err := out.Write(binary.AppendUvarint(appendSized(out.AvailableBuffer(), key), length)); err != nil {
		return err
	}
	_, err := out.Write(value)
	return err
}

// A changeReader reads what writeChange wrote.
type changeReader struct {
	in         *bufio.Reader
	key, value bytes.Buffer
}

var errChangeCutShort = errors.New("a change is cut short")

func (r *changeReader) next() (key, value []byte, err error) {
	length, err := binary.ReadUvarint(r.in)
	if errors.Is(err, io.EOF) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if key, err = r.fill(&r.key, length); err != nil {
		return nil, nil, err
	}
	if length, err = binary.ReadUvarint(r.in); err != nil {
		return nil, nil, errChangeCutShort
	}
	if length > 0 {
		value, err = r.fill(&r.value, length-1)
	}
	return key, value, err
}

// fill takes memory for the bytes that are there, not for the length that is claimed. It never returns nil bytes.
func (r *changeReader) fill(buffer *bytes.Buffer, length uint64) ([]byte, error) {
	buffer.Reset()
	buffer.Grow(1)
	if n, err := io.CopyN(buffer, r.in, int64(length)); err != nil || uint64(n) != length {
		return nil, errChangeCutShort
	}
	return buffer.Bytes(), nil
}

// A pairing walks two lists together.
type pairing struct {
	compare      pebble.Compare
	older, newer side
}

type side struct {
	entries
	key, value []byte
	// waiting is set while key has not been returned, or the list has ended.
	waiting bool
}

func newPairing(compare pebble.Compare, older, newer entries) *pairing {
	return &pairing{compare: compare, older: side{entries: older}, newer: side{entries: newer}}
}

func (s *side) load() (err error) {
	if !s.waiting {
		s.key, s.value, err = s.next()
		s.waiting = true
	}
	return err
}

// step returns the next key of either list, and the value of each. inNewer tells a deletion from an absence.
func (p *pairing) step() (key, older, newer []byte, inNewer bool, err error) {
	if err := errors.Join(p.older.load(), p.newer.load()); err != nil {
		return nil, nil, nil, false, err
	}
	var order int
	switch {
	case p.older.key == nil && p.newer.key == nil:
		return nil, nil, nil, false, nil
	case p.older.key == nil:
		order = 1
	case p.newer.key == nil:
		order = -1
	case !bytes.Equal(p.older.key, p.newer.key):
		order = p.compare(p.older.key, p.newer.key)
	}
	if order <= 0 {
		key, older, p.older.waiting = p.older.key, p.older.value, false
	}
	if order >= 0 {
		key, newer, p.newer.waiting = p.newer.key, p.newer.value, false
	}
	return key, older, newer, order >= 0, nil
}

// changedEntries are the older ones of a pairing, with the newer applied to them as changes.
type changedEntries struct{ *pairing }

func (e changedEntries) next() (key, value []byte, err error) {
	for value == nil {
		var change []byte
		var isChanged bool
		if key, value, change, isChanged, err = e.step(); key == nil {
			return nil, nil, err
		}
		if isChanged {
			value = change
		}
	}
	return key, value, nil
}

// A stateSum is a checksum of all the entries of a store, by which a restore proves itself.
type stateSum struct {
	digest *xxhash.Digest
	header []byte
}

func newStateSum() *stateSum { return &stateSum{digest: xxhash.New()} }

func (s *stateSum) add(key, value []byte) {
	s.header = binary.AppendUvarint(appendSized(s.header[:0], key), uint64(len(value)))
	// A digest takes any bytes.
	_, _ = s.digest.Write(s.header)
	_, _ = s.digest.Write(value)
}
