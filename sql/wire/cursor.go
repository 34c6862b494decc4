package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
	"github.com/percolite/percolite/txn/budget"
	"github.com/percolite/percolite/txn/tempfile"
)

const (
	// cursorBufferSize is how much of a cursor's rows stay in memory; the rest go to a file.
	cursorBufferSize = 128 << 10
	maxCursorBytes   = 16 << 30
	rowLengthSize    = 8
	// maxHeldByCursors bounds the memory of a server's open cursors.
	// One with a file counts as fileCharge, which bounds the descriptors too.
	maxHeldByCursors = 256 << 20
	fileCharge       = 512 << 10
)

// cursorMemory counts what the open cursors of one connection hold.
type cursorMemory struct {
	held    int64
	account budget.Account
	// total is shared by all the connections of a server.
	total *atomic.Int64
}

// A cursor holds a whole result, as MySQL's does, so that the session is free
// for other statements between fetches. Each row follows its length.
type cursor struct {
	dir     string
	pending []byte
	file    *tempfile.File
	size    int64
	// rows is the number not yet fetched.
	rows   int
	reader io.Reader
	// held and charge are this cursor's parts of memory.held and memory.total.
	held, charge int64
	memory       *cursorMemory
}

func (c *cursor) add(l *layout, row []value.Value) error {
	start := len(c.pending)
	pending, err := l.appendBinaryRow(append(c.pending, make([]byte, rowLengthSize)...), row)
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint64(pending[start:], uint64(len(pending)-start-rowLengthSize))
	c.pending, c.rows, c.size = pending, c.rows+1, c.size+int64(len(pending)-start)
	switch {
	case c.size > maxCursorBytes:
		return errCursorFull.New()
	case len(pending) >= cursorBufferSize:
		return c.spill()
	}
	return nil
}

func (c *cursor) spill() (err error) {
	if c.file == nil {
		if c.file, err = tempfile.Create(c.dir); err != nil {
			return err
		}
	}
	_, err = c.file.Write(c.pending)
	c.pending = c.pending[:0]
	if errors.Is(err, txn.ErrDiskFull) {
		return errCursorFull.New()
	}
	return err
}

// open turns the cursor from being filled to being read.
// Its rows stay in memory if they are few and the budget has room.
func (c *cursor) open() error {
	m := c.memory
	if size := int64(cap(c.pending)); c.file == nil && m.account.Covers(m.held+size) {
		c.reader, c.held, c.charge = bytes.NewReader(c.pending), size, size
		m.held += size
	} else {
		if err := c.spill(); err != nil {
			return err
		}
		c.pending, c.reader, c.charge = nil, bufio.NewReader(io.NewSectionReader(c.file, 0, c.size)), fileCharge
	}
	if m.total.Add(c.charge) > maxHeldByCursors {
		return errCursorFull.New()
	}
	return nil
}

// appendNext appends the next row, which must exist.
func (c *cursor) appendNext(packet []byte) ([]byte, error) {
	start := len(packet)
	packet, err := c.appendBytes(packet, rowLengthSize)
	if err != nil {
		return nil, err
	}
	c.rows--
	return c.appendBytes(packet[:start], int(binary.LittleEndian.Uint64(packet[start:])))
}

func (c *cursor) appendBytes(packet []byte, n int) ([]byte, error) {
	packet = slices.Grow(packet, n)[:len(packet)+n]
	_, err := io.ReadFull(c.reader, packet[len(packet)-n:])
	return packet, err
}

func (c *cursor) close() {
	m := c.memory
	m.total.Add(-c.charge)
	m.held -= c.held
	m.account.Shrink(m.held)
	c.file.Close()
}
