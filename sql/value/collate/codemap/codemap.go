// Package codemap holds the tables of the character sets and collations, which scripts/charsets
// derives by asking MySQL. A table maps numbers to numbers, and is unpacked when it is asked for.
//
// The package is internal to Percolite and makes no promise to other programs.
package codemap

import (
	"archive/zip"
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
	"sync"
)

// None is the value of a key that stands for no character.
const None = math.MaxUint32

// A Map holds runs of consecutive keys whose values are consecutive or equal. The zero Map is empty.
type Map struct {
	runs []run
	// low is one more than the index of the run that holds each of the first keys, or 0.
	low [256]uint16
}

type run struct {
	first, count, value uint32
	// step is what the value grows by from one key to the next: 0 or 1.
	step uint32
}

func (r *run) at(key uint32) uint32 { return r.value + (key-r.first)*r.step }

// Get returns the value of a key.
func (m *Map) Get(key uint32) (value uint32, found bool) {
	if key < uint32(len(m.low)) {
		if i := m.low[key]; i > 0 {
			return m.runs[i-1].at(key), true
		}
		return 0, false
	}
	for low, high := 0, len(m.runs); low < high; {
		middle := (low + high) / 2
		switch r := &m.runs[middle]; {
		case key < r.first:
			high = middle
		case key-r.first >= r.count:
			low = middle + 1
		default:
			return r.at(key), true
		}
	}
	return 0, false
}

// Add adds a key that is above all the others.
func (m *Map) Add(key, value uint32) {
	if len(m.runs) > 0 {
		last := &m.runs[len(m.runs)-1]
		if key == last.first+last.count && last.count == 1 && value == last.value {
			last.step = 0
		}
		if key == last.first+last.count && value == last.at(key) && (value != None || last.step == 0) {
			last.count++
			m.index(len(m.runs) - 1)
			return
		}
	}
	m.runs = append(m.runs, run{first: key, count: 1, value: value, step: 1})
	m.index(len(m.runs) - 1)
}

func (m *Map) index(i int) {
	r := m.runs[i]
	for key := r.first; key < min(r.first+r.count, uint32(len(m.low))); key++ {
		m.low[key] = uint16(i + 1)
	}
}

// Inverse maps each value but None to its key. No two keys may have one such value.
func (m *Map) Inverse() *Map {
	inverse := &Map{}
	for _, r := range m.runs {
		if r.value != None {
			inverse.runs = append(inverse.runs, run{first: r.value, count: r.count, value: r.first, step: 1})
		}
	}
	slices.SortFunc(inverse.runs, func(a, b run) int { return cmp.Compare(a.first, b.first) })
	for i := range inverse.runs {
		inverse.index(i)
	}
	return inverse
}

// Pack returns three varints for each run: its distance from the one before, its count
// and step, and how far its value is from that run's.
func (m *Map) Pack() (packed []byte) {
	var last run
	for _, r := range m.runs {
		packed = binary.AppendVarint(packed, int64(r.first-last.first-last.count))
		packed = binary.AppendVarint(packed, int64(r.count<<1|r.step))
		packed = binary.AppendVarint(packed, int64(int32(r.value-last.value)))
		last = r
	}
	return packed
}

func unpack(packed []byte) *Map {
	next := func() uint32 {
		n, size := binary.Varint(packed)
		packed = packed[size:]
		return uint32(n)
	}
	m := &Map{}
	for last := (run{}); len(packed) > 0; {
		gap, shape, change := next(), next(), next()
		last = run{first: last.first + last.count + gap, count: shape >> 1, value: last.value + change, step: shape & 1}
		m.runs = append(m.runs, last)
		m.index(len(m.runs) - 1)
	}
	return m
}

//go:embed tables.zip
var packedTables string

var archive = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(packedTables), int64(len(packedTables)))
})

// Load unpacks a table. The archive leaves out those that are empty.
func Load(name string) *Map {
	var packed []byte
	tables, err := archive()
	if err == nil {
		packed, err = fs.ReadFile(tables, name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		panic(err) // the archive is part of the program
	}
	return unpack(packed)
}

// A character's key is its bytes as a big-endian number. The four bytes of GB18030, which are
// by turns a high byte and a digit, are counted from fourByteKeys, so that their keys are consecutive.
const (
	fourByteKeys = 1 << 24
	highBytes    = 0xFF - 0x81
)

// Key returns the key of the bytes of one character, or None for four that are not in the form of GB18030.
func Key(raw string) (key uint32) {
	if len(raw) < 4 {
		for i := range len(raw) {
			key = key<<8 | uint32(raw[i])
		}
		return key
	}
	for i := 0; i < 4; i += 2 {
		high, digit := uint32(raw[i]-0x81), uint32(raw[i+1]-'0')
		if high >= highBytes || digit > 9 {
			return None
		}
		key = (key*highBytes+high)*10 + digit
	}
	return fourByteKeys + key
}

// AppendBytes reverses Key.
func AppendBytes(buf []byte, key uint32) []byte {
	if key < fourByteKeys {
		return AppendNumber(buf, key)
	}
	front, back := (key-fourByteKeys)/(highBytes*10), (key-fourByteKeys)%(highBytes*10)
	return append(buf, byte(0x81+front/10), byte('0'+front%10), byte(0x81+back/10), byte('0'+back%10))
}

// AppendNumber appends n in as few big-endian bytes as it needs, and at least one.
func AppendNumber(buf []byte, n uint32) []byte {
	for shift := 24; shift > 0; shift -= 8 {
		if n>>shift != 0 {
			buf = append(buf, byte(n>>shift))
		}
	}
	return append(buf, byte(n))
}
