package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/percolite/percolite/sql/value"
)

const (
	// cursorMemory is how much of a cursor's rows stay in memory; the rest go to a file.
	cursorMemory   = 128 << 10
	maxCursorBytes = 16 << 30
	rowLengthSize  = 8
	// maxHeldByCursors bounds the memory of a server's open cursors. One with a file counts as fileCharge, which bounds the descriptors too.
	maxHeldByCursors = 256 << 20
	fileCharge       = 512 << 10
)

// A cursor holds a whole result, as MySQL's does, so that the session is free
// for other statements between fetches. Each row follows its length.
type cursor struct {
	dir     string
	pending []byte
	file    *os.File
	size    int64
	// rows is the number not yet fetched.
	rows   int
	reader io.Reader
	// charge is this cursor's part of total, which all those of a server share.
	charge int64
	total  *atomic.Int64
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
	case len(pending) >= cursorMemory:
		return c.spill()
	}
	return nil
}

func (c *cursor) spill() (err error) {
	if c.file == nil {
		if c.file, err = os.CreateTemp(c.dir, "cursor-"); err != nil {
			return err
		}
		_ = os.Remove(c.file.Name()) // so that a crash leaves nothing; close tries again
	}
	_, err = c.file.Write(c.pending)
	c.pending = c.pending[:0]
	return err
}

// open turns the cursor from being filled to being read.
func (c *cursor) open() error {
	if c.charge = int64(cap(c.pending)); c.file != nil {
		c.charge = fileCharge
	}
	if c.total.Add(c.charge) > maxHeldByCursors {
		return errCursorFull.New()
	}
	if c.file == nil {
		c.reader = bytes.NewReader(c.pending)
		return nil
	}
	err := c.spill()
	c.pending, c.reader = nil, bufio.NewReader(io.NewSectionReader(c.file, 0, c.size))
	return err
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
	c.total.Add(-c.charge)
	if c.file != nil {
		_ = c.file.Close()
		_ = os.Remove(c.file.Name())
	}
}
