package wire

import (
	"bufio"
	"errors"
	"io"
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/sqlerr"
)

// A Source is a Session that can send a binary log.
type Source interface {
	// Register checks that the client may call itself a replica.
	Register() error
	// Dump sends events until it fails or, if the request says so, has sent all. The connection then ends.
	Dump(DumpRequest, EventStream) error
}

// A DumpRequest asks for the log from a position, or for all but a set of GTIDs.
type DumpRequest struct {
	ServerID uint32
	File     string
	Offset   int64
	ByGTID   bool
	GTIDs    []byte
	// NoWait asks for an end after the last event, and NewHeartbeats for their second form.
	NoWait, NewHeartbeats bool
	// Registration is nil unless the client has called itself a replica.
	Registration *Registration
}

// A Registration is where a replica says that it can be reached.
type Registration struct {
	Host string
	Port uint16
}

// An EventStream is the connection of a running dump.
type EventStream interface {
	// Send adds an event, after a prefix. awaited says that the replica will answer it.
	Send(prefix, event []byte, awaited bool) error
	Flush() error
	// Listen passes each packet of the replica's to receive, on another goroutine, and at last the error that ends them.
	Listen(receive func([]byte), ended func(error))
}

// The flags of a request.
const dumpNoWait, dumpNewHeartbeats = 1, 2

func (c *conn) registerReplica(d *decoder) {
	d.fixed(4)
	r := &Registration{Host: string(d.bytes(d.fixed(1)))}
	d.bytes(d.fixed(1)) // a user and a password, which only a report would show
	d.bytes(d.fixed(1))
	r.Port = uint16(d.fixed(2))
	source, isSource := c.session.(Source)
	if !isSource || d.short {
		c.sendError(errUnknownCommand.New())
		return
	}
	c.registration = r
	c.acknowledge(source.Register())
}

func decodeDump(command byte, d *decoder) (r DumpRequest) {
	var flags uint64
	if r.ByGTID = command == mysql.COM_BINLOG_DUMP_GTID; r.ByGTID {
		flags, r.ServerID = d.fixed(2), uint32(d.fixed(4))
		r.File = string(d.bytes(d.fixed(4)))
		r.Offset = int64(d.fixed(8) & math.MaxInt64)
		if len(d.rest) > 0 {
			r.GTIDs = append(r.GTIDs, d.bytes(d.fixed(4))...)
		}
	} else {
		r.Offset, flags, r.ServerID = int64(d.fixed(4)), d.fixed(2), uint32(d.fixed(4))
		r.File = d.terminated()
	}
	r.NoWait, r.NewHeartbeats = flags&dumpNoWait != 0 || r.ServerID == 0, flags&dumpNewHeartbeats != 0
	return r
}

// dump returns the reason why the connection ends, as it does in MySQL after any dump.
func (c *conn) dump(command byte, d *decoder) error {
	request := decodeDump(command, d)
	source, isSource := c.session.(Source)
	if !isSource || d.short {
		c.sendError(errUnknownCommand.New())
		return nil
	}
	request.Registration = c.registration
	err := source.Dump(request, eventStream{c})
	if _, numbered := errors.AsType[*sqlerr.Error](err); numbered {
		c.sendError(err)
	} else if err == nil {
		c.sendEOF(0)
	}
	_ = c.flush()
	return io.EOF
}

type eventStream struct{ c *conn }

func (s eventStream) Send(prefix, event []byte, awaited bool) error {
	c := s.c
	c.end(append(append(append(c.begin(), mysql.OK_HEADER), prefix...), event...))
	if awaited { // the answer starts the numbers again
		if c.compressor != nil {
			_ = c.flush()
			c.compressor.sequence = 1
		}
		c.sequence = 1
	}
	return c.err
}

func (s eventStream) Flush() error { return s.c.flush() }

// Listen reads through a stream of its own, which shares no state with the one that writes.
func (s eventStream) Listen(receive func([]byte), ended func(error)) {
	const longestAnswer = 1 << 10
	answers := &stream{in: s.c.in}
	if writer := s.c.compressor; writer != nil {
		answers.compressor = &compressor{codec: writer.codec, in: writer.in, progress: &answers.progress}
		answers.in = bufio.NewReader(answers.compressor)
	}
	go func() {
		for {
			answers.sequence = 0
			packet, err := answers.read(phaseIdle, longestAnswer)
			if err != nil {
				ended(io.ErrClosedPipe)
				return
			}
			receive(packet)
		}
	}()
}
