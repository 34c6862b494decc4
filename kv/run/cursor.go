package run

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/percolite/percolite/kv/span"
)

// A Cursor walks some entries of a run. The zero Cursor is ready for Seek, and keeps its last block for the next.
type Cursor struct {
	run     *Run
	span    span.Span
	reverse bool
	below   uint64
	// The blocks from from up to to are yet to be read, and so are the entries in rest.
	from, to int
	rest     []entry
	current  entry
	err      error

	loaded  *block
	data    []byte
	entries []entry
}

// Seek begins on the entries of r in sp whose tags are below a bound. sp's memory must not change meanwhile.
func (c *Cursor) Seek(r *Run, sp span.Span, reverse bool, below uint64) {
	c.run, c.span, c.reverse, c.below, c.rest, c.err = r, sp, reverse, below, nil, nil
	c.from, c.to = r.blocksIn(sp)
}

// Next moves to the first or the following entry. After false, check Err.
func (c *Cursor) Next() bool {
	for c.err == nil {
		switch last := len(c.rest) - 1; {
		case last < 0 && c.from >= c.to:
			return false
		case last < 0:
			c.err = c.nextBlock()
			continue
		case c.reverse:
			c.current, c.rest = c.rest[last], c.rest[:last]
		default:
			c.current, c.rest = c.rest[0], c.rest[1:]
		}
		if c.current.tag < c.below {
			return true
		}
	}
	return false
}

func (c *Cursor) nextBlock() (err error) {
	b := &c.run.blocks[c.from]
	if c.reverse {
		c.to--
		b = &c.run.blocks[c.to]
	} else {
		c.from++
	}
	if c.loaded != b {
		c.loaded = nil
		if c.data, err = c.run.file.read(c.data[:0], b.extent); err != nil {
			return err
		}
		if c.entries, err = appendEntries(c.entries[:0], c.data); err != nil {
			return err
		}
		c.loaded = b
	}
	start := c.firstFrom(c.span.Start)
	c.rest = c.entries[start:max(start, c.firstFrom(c.span.End))]
	return nil
}

func (c *Cursor) firstFrom(key []byte) int {
	return sort.Search(len(c.entries), func(i int) bool { return bytes.Compare(c.entries[i].key, key) >= 0 })
}

// Key is valid until the next move.
func (c *Cursor) Key() []byte { return c.current.key }

// Tag returns the entry's tag.
func (c *Cursor) Tag() uint64 { return c.current.tag }

// AppendValue appends the entry's value to buf.
func (c *Cursor) AppendValue(buf []byte) ([]byte, error) {
	e := &c.current
	if e.valueSize < longValue {
		return append(buf, e.value...), nil
	}
	offset, checksum := binary.LittleEndian.Uint64(e.value), binary.LittleEndian.Uint32(e.value[8:])
	return c.run.file.read(buf, extent{int64(offset), e.valueSize, checksum})
}

// Err returns the error that ended the walk, if one did.
func (c *Cursor) Err() error { return c.err }

// A Merger walks several runs as one. The zero Merger has no entries.
type Merger struct {
	// cursors are in the order of their entries.
	cursors []*Cursor
	err     error
}

// Add takes in entries as Seek chooses them. All must go in one direction.
func (m *Merger) Add(r *Run, sp span.Span, reverse bool, below uint64) {
	if from, to := r.blocksIn(sp); from < to {
		c := new(Cursor)
		c.Seek(r, sp, reverse, below)
		m.cursors = slices.Insert(m.cursors, 0, c)
		m.Advance()
	}
}

// Current returns the cursor that is at the first entry, or nil if there is none. Then check Err.
func (m *Merger) Current() *Cursor {
	if len(m.cursors) == 0 {
		return nil
	}
	return m.cursors[0]
}

// Advance passes the current entry.
func (m *Merger) Advance() {
	c, others := m.cursors[0], m.cursors[1:]
	if !c.Next() {
		if m.cursors, m.err = others, cmp.Or(m.err, c.Err()); m.err != nil {
			m.cursors = nil
		}
		return
	}
	if len(others) > 0 && !c.precedes(others[0]) {
		place := sort.Search(len(others), func(i int) bool { return c.precedes(others[i]) })
		copy(m.cursors, others[:place])
		m.cursors[place] = c
	}
}

func (c *Cursor) precedes(other *Cursor) bool {
	order := cmp.Or(bytes.Compare(c.Key(), other.Key()), cmp.Compare(other.Tag(), c.Tag()))
	return order < 0 != c.reverse
}

// Err returns the error that ended the walk, if one did.
func (m *Merger) Err() error { return m.err }
