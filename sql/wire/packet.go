package wire

import (
	"bufio"
	"context"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/percolite/percolite/txn/budget"
)

// On the wire, a packet is cut into frames: three bytes of length, one of
// sequence, and up to maxFrame of payload. A full frame is never the last.
const (
	headerSize = 4
	maxFrame   = 1<<24 - 1

	inputBufferSize = 4 << 10
	// A response is written whenever it has reached flushSize, and at its end.
	flushSize        = 32 << 10
	outputBufferSize = flushSize + 8<<10
	// maxDiscarded is how much of an oversized packet is read, so that its sender gets to see the error.
	maxDiscarded = 1 << 30
	// maxExpandedInVain takes its place under compression, where a small input can stand for that much.
	maxExpandedInVain = 2 * maxFrame
	// A packet over largePacket waits, unread, until the budget has room for packetCopies of it:
	// as bytes, as text, as values and as a row.
	largePacket  = 128 << 10
	packetCopies = 4
)

// A stream reads and writes packets.
type stream struct {
	// transport is the socket, or TLS on top of it.
	transport net.Conn
	// compressor is nil unless it is the transport.
	compressor *compressor
	progress   progress
	sequence   byte
	in         *bufio.Reader
	// packetMemory is held from the start of a large packet until the next read.
	packetMemory budget.Account
	// holdsLocks is set while the session has a transaction.
	holdsLocks bool

	// out is the unsent part of the response. It is on loan from pool while borrowed is set.
	out      []byte
	borrowed *[]byte
	pool     *sync.Pool
	flushes  int
	// err is the first failure to read or write. It ends the connection.
	err error
}

// read returns the next packet, which is valid until the following read. The
// connection counts as being in the waiting phase until the packet starts to arrive.
func (s *stream) read(waiting phase, limit int) ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	s.packetMemory.Shrink(0)
	s.progress.enter(waiting)
	packet, err := s.readFrames(limit, s.holdsLocks || waiting != phaseIdle)
	s.progress.enter(phaseRunning)
	s.packetMemory.Shrink(packetCopies * int64(len(packet)))
	s.err = err
	return packet, err
}

func (s *stream) readFrames(limit int, holdsLocks bool) (packet []byte, err error) {
	tooLarge := errPacketTooLarge
	for total := 0; ; {
		length, err := s.readHeader()
		if err != nil {
			return nil, err
		}
		if total == 0 && length > largePacket && length <= limit && !s.admit(length, limit, holdsLocks) {
			limit, tooLarge = 0, errNoMemory
		}
		total += length
		switch {
		case total > maxDiscarded, s.compressor != nil && total > max(limit, maxFrame)+maxExpandedInVain:
			return nil, errPacketTooLarge.New()
		case total > limit:
			packet, err = nil, s.consume(length, func([]byte) {})
		case total == length && length <= s.in.Buffered():
			packet, _ = s.in.Peek(length)
			_, err = s.in.Discard(length)
		default:
			// Memory grows with the bytes that arrive, not with the length that is claimed.
			err = s.consume(length, func(chunk []byte) {
				if len(chunk) > cap(packet)-len(packet) {
					packet = slices.Grow(packet, min(max(len(packet), 16*inputBufferSize), total-len(packet)))
				}
				packet = append(packet, chunk...)
			})
		}
		switch {
		case err != nil:
			return nil, err
		case length < maxFrame && total > limit:
			return nil, tooLarge.New()
		case length < maxFrame:
			return packet, nil
		}
	}
}

// admit waits for memory for a packet whose first frame has this length. A full frame may lead up to the limit.
func (s *stream) admit(length, limit int, holdsLocks bool) bool {
	if length == maxFrame {
		length = limit
	}
	s.progress.enter(phaseRunning)
	return s.packetMemory.Admit(context.Background(), packetCopies*int64(length), holdsLocks) == nil
}

func (s *stream) readHeader() (length int, err error) {
	header, err := s.in.Peek(headerSize)
	if err != nil {
		return 0, err
	}
	switch {
	case s.compressor != nil: // as in MySQL, frames then go on from the numbers of their envelopes
		s.sequence = s.compressor.sequence
	case header[3] != s.sequence:
		return 0, errPacketsOutOfOrder.New()
	default:
		s.sequence++
	}
	length = frameLength(header)
	_, err = s.in.Discard(headerSize)
	return length, err
}

func frameLength(header []byte) int { return int(header[0]) | int(header[1])<<8 | int(header[2])<<16 }

// consume passes the next n bytes to use, a piece at a time.
func (s *stream) consume(n int, use func([]byte)) error {
	for n > 0 {
		s.progress.enter(phaseReading)
		if _, err := s.in.Peek(1); err != nil {
			return err
		}
		chunk, _ := s.in.Peek(min(n, s.in.Buffered()))
		use(chunk)
		used, _ := s.in.Discard(len(chunk))
		n -= used
	}
	return nil
}

// begin returns the response with room for a header at its end. The caller
// appends a payload and hands the result to end; until then nothing has changed.
func (s *stream) begin() []byte {
	if s.borrowed == nil {
		s.borrowed = s.pool.Get().(*[]byte)
		s.out = *s.borrowed
	}
	return append(s.out, 0, 0, 0, 0)
}

// end completes the packet that begin started. A failure to write shows in s.err.
func (s *stream) end(out []byte) {
	start := len(s.out)
	for len(out)-start-headerSize >= maxFrame {
		s.putHeader(out[start:], maxFrame)
		s.write(out[:start+headerSize+maxFrame])
		// The next header takes the place of the last bytes sent.
		out, start = out[start+maxFrame:], 0
	}
	s.putHeader(out[start:], len(out)-start-headerSize)
	s.out = out
	if len(out) >= flushSize {
		s.write(out)
		s.out = *s.borrowed
	}
}

func (s *stream) putHeader(header []byte, length int) {
	putLength(header, length)
	header[3] = s.sequence
	s.sequence++
}

func putLength(header []byte, length int) {
	header[0], header[1], header[2] = byte(length), byte(length>>8), byte(length>>16)
}

func (s *stream) releaseMemory() {
	s.packetMemory.Shrink(0)
	if s.compressor != nil {
		s.compressor.release()
	}
}

// send adds a packet to the response.
func (s *stream) send(payload []byte) { s.end(append(s.begin(), payload...)) }

// sendNow sends a packet that the client must answer.
func (s *stream) sendNow(payload []byte) error {
	s.send(payload)
	return s.flush()
}

func (s *stream) write(frames []byte) {
	s.flushes++
	if s.err == nil {
		s.progress.enter(phaseWriting)
		_, s.err = s.transport.Write(frames)
		s.progress.enter(phaseRunning)
	}
}

// flush writes what is left of the response, and gives back its buffer.
func (s *stream) flush() error {
	if len(s.out) > 0 {
		s.write(s.out)
	}
	if s.borrowed != nil {
		s.pool.Put(s.borrowed)
		s.out, s.borrowed = nil, nil
	}
	return s.err
}

// A bookmark is a place in the response.
type bookmark struct {
	flushes, length int
	sequence        byte
}

func (s *stream) bookmark() bookmark { return bookmark{s.flushes, len(s.out), s.sequence} }

// rewind takes back the packets since b, and reports false if some have been written.
func (s *stream) rewind(b bookmark) bool {
	if b.flushes != s.flushes {
		return false
	}
	s.out, s.sequence = s.out[:b.length], b.sequence
	return true
}

// A localFile is the packets of LOAD DATA LOCAL, up to an empty one.
type localFile struct {
	stream *stream
	limit  int
	unread []byte
	ended  bool
}

func (f *localFile) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		if f.ended {
			return 0, io.EOF
		}
		var err error
		if f.unread, err = f.stream.read(phaseReading, f.limit); err != nil {
			return 0, err
		}
		f.ended = len(f.unread) == 0
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// Close reads the rest, since the client sends it all before it listens.
func (f *localFile) Close() error {
	_, err := io.Copy(io.Discard, f)
	return err
}
