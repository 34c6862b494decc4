package binlog

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/percolite/percolite/sql/gtid"
)

// readAhead is how much a Reader asks of its file at a time.
const readAhead = 64 << 10

// ErrCutShort says that a file ends within an event.
var ErrCutShort = fmt.Errorf("%w: the file ends within it", ErrCorrupt)

// A Reader reads the events of a file, which may be growing.
type Reader struct {
	Decoder
	// Limit is the offset up to which the file may be read. The caller may raise it.
	Limit int64

	file   io.ReaderAt
	offset int64
	// unread is what the file has from offset on, and lies in buffer.
	buffer, unread []byte
}

// NewReader returns a reader that is at the first event.
func NewReader(file io.ReaderAt, limit int64) (*Reader, error) {
	r := &Reader{file: file, Limit: limit}
	if err := r.fill(int64(len(Magic))); err != nil {
		return nil, err
	}
	if string(r.unread[:len(Magic)]) != Magic {
		return nil, corrupt("the file is not a binary log")
	}
	r.unread, r.offset = r.unread[len(Magic):], int64(len(Magic))
	return r, nil
}

// Offset returns where the next event begins.
func (r *Reader) Offset() int64 { return r.offset }

// At returns another reader of the same file, at an event.
func (r *Reader) At(offset int64) *Reader {
	return &Reader{Decoder: r.Decoder, Limit: r.Limit, file: r.file, offset: offset}
}

// Next returns the next event, which is valid until the following call, or io.EOF at the limit.
func (r *Reader) Next() (Event, error) {
	if r.offset >= r.Limit {
		if cap(r.buffer) > 2*readAhead {
			r.buffer, r.unread = nil, nil
		}
		return Event{}, io.EOF
	}
	if err := r.fill(HeaderSize); err != nil {
		return Event{}, err
	}
	size := SizeOf(r.unread)
	if err := r.fill(size); err != nil {
		return Event{}, err
	}
	e, err := r.Decode(r.unread[:size])
	if err == nil {
		r.unread, r.offset = r.unread[size:], r.offset+size
	}
	return e, err
}

// fill makes unread at least so long.
func (r *Reader) fill(size int64) error {
	have := len(r.unread)
	if int64(have) >= size {
		return nil
	}
	if size > r.Limit-r.offset {
		return ErrCutShort
	}
	want := int(min(max(size, readAhead), r.Limit-r.offset))
	if cap(r.buffer) > 2*want+2*readAhead {
		r.buffer = nil
	}
	r.buffer = slices.Grow(r.buffer[:0], want)[:want]
	copy(r.buffer, r.unread)
	n, err := r.file.ReadAt(r.buffer[have:], r.offset+int64(have))
	r.unread = r.buffer[:have+n]
	switch {
	case int64(len(r.unread)) >= size:
		return nil
	case errors.Is(err, io.EOF):
		return ErrCutShort
	}
	return err
}

// PreviousGTIDs reads the two events that begin a file, and returns the GTIDs that were executed before it.
func (r *Reader) PreviousGTIDs() (gtid.Set, error) {
	e, err := r.Next()
	if err == nil {
		e, err = r.Next()
	}
	if err != nil {
		return nil, err
	}
	if e.Type != TypePreviousGTIDs {
		return nil, corrupt("the file does not begin with its previous GTIDs")
	}
	return gtid.DecodeSet(e.Body)
}
