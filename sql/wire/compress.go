package wire

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/percolite/percolite/txn/budget"
)

// Under compression the stream of frames is cut, at any place, into envelopes:
//
//	| packed length: 3 | sequence: 1 | plain length: 3, or 0 if it is not packed | bytes |
//
// An envelope never expands beyond the plain length that it states, which is at most maxFrame.
const (
	envelopeHeaderSize = 7
	// smallestPacked is the length below which packing gains nothing.
	smallestPacked = 50
)

// A codec is one algorithm. It is safe for concurrent use, and a connection keeps none of its state.
type codec struct {
	name string
	// pack appends the packed form of plain to dst.
	pack func(dst, plain []byte) []byte
	// unpack fills plain, and reports false unless packed holds exactly that much.
	unpack func(plain, packed []byte) bool
}

var (
	zlibCodec = &codec{"zlib", packZlib, unpackZlib}
	zstdCodec = &codec{"zstd", packZstd, unpackZstd}
)

// A compressor is the transport of a connection that has agreed on compression.
type compressor struct {
	net.Conn
	codec    *codec
	in       *bufio.Reader
	progress *progress
	// memory is held for a large envelope until it has been read.
	memory budget.Account
	// sequence numbers the next envelope. It follows the client's, and so needs no reset between commands.
	sequence byte
	unread   []byte
	// packed and plain are kept from one envelope to the next while they are small.
	packed, plain []byte
}

// compress puts the stream under compression, from the next packet on.
func (s *stream) compress(with *codec, memory budget.Account) {
	s.compressor = &compressor{Conn: s.transport, codec: with, in: s.in, progress: &s.progress, memory: memory}
	s.transport, s.in = s.compressor, bufio.NewReaderSize(s.compressor, inputBufferSize)
}

func (c *compressor) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		if err := c.readEnvelope(); err != nil {
			return 0, err
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	if len(c.unread) == 0 {
		c.release()
	}
	return n, nil
}

func (c *compressor) release() {
	c.unread, c.plain = nil, keptIfSmall(c.plain)
	c.memory.Shrink(0)
}

func keptIfSmall(buffer []byte) []byte {
	if cap(buffer) > inputBufferSize {
		return nil
	}
	return buffer[:0]
}

func (c *compressor) readEnvelope() error {
	header, err := c.in.Peek(envelopeHeaderSize)
	if err != nil {
		return err
	}
	packedLength, plainLength := frameLength(header), frameLength(header[headerSize:])
	c.sequence = header[3] + 1
	if _, err := c.in.Discard(envelopeHeaderSize); err != nil {
		return err
	}
	if !c.memory.Needs(int64(packedLength + plainLength)) {
		return errNoMemory.New()
	}
	c.progress.enter(phaseReading)
	if plainLength == 0 {
		c.plain = sized(c.plain, packedLength)
		c.unread = c.plain
		_, err = io.ReadFull(c.in, c.plain)
		return err
	}
	packed := sized(c.packed, packedLength)
	c.packed = keptIfSmall(packed)
	if _, err := io.ReadFull(c.in, packed); err != nil {
		return err
	}
	c.plain = sized(c.plain, plainLength)
	if !c.codec.unpack(c.plain, packed) {
		return errUncompress.New()
	}
	c.unread = c.plain
	return nil
}

func sized(buffer []byte, length int) []byte { return slices.Grow(buffer[:0], length)[:length] }

func (c *compressor) Write(frames []byte) (int, error) {
	for plain := range slices.Chunk(frames, maxFrame) {
		envelope, plainLength := sized(c.packed, envelopeHeaderSize), 0
		if len(plain) >= smallestPacked {
			envelope, plainLength = c.codec.pack(envelope, plain), len(plain)
		}
		if plainLength == 0 || len(envelope)-envelopeHeaderSize >= len(plain) {
			envelope, plainLength = append(envelope[:envelopeHeaderSize], plain...), 0
		}
		putLength(envelope, len(envelope)-envelopeHeaderSize)
		envelope[3] = c.sequence
		putLength(envelope[headerSize:], plainLength)
		c.sequence++
		c.packed = keptIfSmall(envelope)
		if _, err := c.Conn.Write(envelope); err != nil {
			return 0, err
		}
	}
	return len(frames), nil
}

var zlibWriters = sync.Pool{New: func() any {
	writer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // it refuses only an unknown level
	return writer
}}

func packZlib(dst, plain []byte) []byte {
	out := bytes.NewBuffer(dst)
	writer := zlibWriters.Get().(*zlib.Writer)
	defer zlibWriters.Put(writer)
	writer.Reset(out)
	// Writing to memory cannot fail.
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return out.Bytes()
}

var zlibReaders sync.Pool

func unpackZlib(plain, packed []byte) bool {
	var err error
	reader, pooled := zlibReaders.Get().(io.Reader)
	if pooled {
		err = reader.(zlib.Resetter).Reset(bytes.NewReader(packed), nil)
	} else {
		reader, err = zlib.NewReader(bytes.NewReader(packed))
	}
	if err != nil {
		return false
	}
	defer zlibReaders.Put(reader)
	if _, err := io.ReadFull(reader, plain); err != nil {
		return false
	}
	surplus, err := io.Copy(io.Discard, io.LimitReader(reader, 1)) // the end also verifies the checksum
	return surplus == 0 && err == nil
}

// These refuse only options that are out of range.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<17))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

func packZstd(dst, plain []byte) []byte { return zstdEncoder().EncodeAll(plain, dst) }

func unpackZstd(plain, packed []byte) bool {
	out, err := zstdDecoder().DecodeAll(packed, plain[:0:len(plain)])
	return err == nil && len(out) == len(plain) && copy(plain, out) == len(plain)
}
