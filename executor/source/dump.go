package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/wire"
)

var errFatal = sqlerr.Define(1236, "HY000", "%s")

// Refusal is the error that tells a reader not to try again.
func Refusal(reason string) error { return errFatal.New(reason) }

// A Reader is a request for the log, with what its connection has said in user variables.
type Reader struct {
	wire.DumpRequest
	UUID string
	// Heartbeat is how long it may go without an event, or zero for any time.
	Heartbeat time.Duration
	// Checksummed says whether it expects a checksum on the event that comes before the first description.
	Checksummed, SemiSync bool
}

func (r *Reader) isSameReplica(other *Reader) bool {
	if r.UUID != "" || other.UUID != "" {
		return r.UUID == other.UUID
	}
	return r.ServerID != 0 && r.ServerID == other.ServerID
}

// A dump sends the log to one reader. It reads only files, so it holds up nothing however slow the reader is.
type dump struct {
	Reader
	log    *Log
	stream wire.EventStream
	ctx    context.Context
	cancel context.CancelCauseFunc
	// origin is the tip at its start.
	origin *tip
	// has is nil, unless the reader has said which transactions it does not want.
	has gtid.Set

	// described is set once the reader has been told the format, and so that events have checksums.
	described bool
	boundary  binlog.Boundary
	// skipping is set within such a transaction, and skipped until the reader has been told how far they went.
	skipping, skipped bool
	lastSent          time.Time

	// The mutex of the readers guards these.
	receipts receipts
	replaced bool
}

// The bytes before each event that a semi-synchronous replica gets. Its answers begin with the first too.
const semiSyncMark, wantsReceipt = 0xEF, 1

var plainPrefix, receiptPrefix = []byte{semiSyncMark, 0}, []byte{semiSyncMark, wantsReceipt}

// Dump sends the log until ctx ends or the reader leaves, or to its end if the reader does not want to wait.
func (l *Log) Dump(ctx context.Context, r Reader, stream wire.EventStream) error {
	status, err := l.Status()
	if err != nil {
		return err
	}
	d := &dump{Reader: r, log: l, stream: stream, origin: l.tip.Load(), lastSent: time.Now()}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	defer d.cancel(nil)
	start, err := d.findStart(status)
	if err != nil {
		return err
	}
	l.readers.add(d)
	defer l.readers.remove(d)
	stream.Listen(d.receive, d.cancel)
	for ; err == nil; start = (place{file: start.file + 1}) {
		err = d.sendFile(start)
	}
	if errors.Is(err, io.EOF) && d.NoWait {
		return nil
	}
	return err
}

func (d *dump) findStart(status Status) (place, error) {
	t := d.origin
	switch {
	case d.ByGTID:
		return d.findFirstMissing(status)
	case d.Offset < int64(len(binlog.Magic)):
		return place{}, Refusal("Client requested source to start replication from position < 4")
	case d.File == "":
		return place{t.first, d.Offset}, nil
	case t.find(d.File) == 0:
		return place{}, Refusal("Could not find first log file name in binary log index file")
	}
	return place{t.find(d.File), d.Offset}, nil
}

// findFirstMissing returns the start of the last file before which the reader lacks nothing.
func (d *dump) findFirstMissing(status Status) (_ place, err error) {
	if d.has, err = gtid.DecodeSet(d.GTIDs); err != nil {
		return place{}, Refusal("The replica sent a malformed set of GTIDs")
	}
	server, err := d.log.cfg.Server()
	if err != nil {
		return place{}, err
	}
	if !status.Logged.Covers(d.has.Only(server)) {
		return place{}, Refusal("Replica has more GTIDs than the source has, using the source's SERVER_UUID. " +
			"The source may have been restored from an older backup, or its binary log reset.")
	}
	missing := status.Purged.Minus(d.has)
	for number := d.origin.end.file; len(missing) == 0; number-- {
		previous, err := d.log.previousGTIDs(d.origin, number)
		if err != nil {
			return place{}, d.unreadable(number, 0, err)
		}
		if d.has.Covers(previous) {
			return place{file: number}, nil
		}
		if number == d.origin.first {
			missing = previous.Minus(d.has)
		}
	}
	return place{}, Refusal(fmt.Sprintf("Cannot replicate because the source purged required binary logs. "+
		"Replicate the missing transactions from elsewhere, or provision a new replica from backup. "+
		"The missing transactions are '%s'", missing))
}

func (d *dump) unreadable(file int, offset int64, err error) error {
	return Refusal(fmt.Sprintf("Could not read '%s' at %d: %v", nameOf(d.origin.base, file), offset, err))
}

func (d *dump) positionOf(p place) binlog.Position {
	return binlog.Position{File: nameOf(d.origin.base, p.file), Offset: p.offset}
}

// sendFile returns nil once it has sent the event that ends the file.
func (d *dump) sendFile(from place) error {
	f, err := d.log.open(d.log.tip.Load(), from.file)
	if err != nil {
		return d.unreadable(from.file, from.offset, err)
	}
	defer f.close()
	if err := d.introduce(f, max(from.offset, f.Offset())); err != nil {
		return err
	}
	for {
		e, err := f.Next()
		switch {
		case errors.Is(err, io.EOF):
			err = d.awaitMore(f)
		case err != nil:
			err = d.unreadable(f.number, f.Offset(), err)
		case e.Type == binlog.TypeRotate:
			return d.forward(e, place{f.number, f.Offset()})
		default:
			err = d.forward(e, place{f.number, f.Offset()})
		}
		if err != nil {
			return err
		}
	}
}

// introduce tells the reader where it is, and the file's format. It leaves f at offset.
func (d *dump) introduce(f *openFile, offset int64) error {
	if offset > f.Limit {
		return Refusal("Client requested source to start replication from position > file size")
	}
	h := binlog.Header{Type: binlog.TypeRotate, ServerID: d.log.settings().ServerID, Flags: binlog.FlagArtificial}
	rotation := binlog.AppendRotate(nil, d.positionOf(place{f.number, offset}))
	if err := d.send(h.Build(rotation, d.Checksummed || d.described), false); err != nil {
		return err
	}
	d.described = true
	d.note(func() { d.receipts.passed = place{f.number, offset} })
	if offset == f.Offset() {
		return nil
	}
	format, err := f.Next()
	if err != nil {
		return d.unreadable(f.number, f.Offset(), err)
	}
	format.End = 0 // so that the reader keeps its position
	f.Reader = f.At(offset)
	return d.send(format.Build(format.Body, true), false)
}

// forward sends an event of the file that ends at end, unless the reader has its transaction.
func (d *dump) forward(e binlog.Event, end place) error {
	if d.ctx.Err() != nil {
		return context.Cause(d.ctx)
	}
	if e.Type == binlog.TypeGTID && len(d.has) > 0 {
		start, err := binlog.DecodeStart(e.Body)
		d.skipping = err == nil && d.has.Contains(start.GTID)
	}
	ends := d.boundary.Pass(e)
	if d.skipping {
		d.skipping, d.skipped = !ends, true
		if ends {
			d.note(func() { d.receipts.passed = end })
		}
		if d.Heartbeat > 0 && time.Since(d.lastSent) >= d.Heartbeat {
			return d.beat(end)
		}
		return nil
	}
	if d.skipped {
		if err := d.beat(place{end.file, end.offset - int64(len(e.Raw))}); err != nil {
			return err
		}
	}
	if ends {
		d.note(func() { d.receipts.requested = end })
	}
	return d.send(e.Raw, ends)
}

func (d *dump) note(change func()) {
	if d.SemiSync {
		d.log.readers.note(d.log.settings(), change)
	}
}

func (d *dump) send(event []byte, endsTransaction bool) error {
	switch {
	case !d.SemiSync:
		return d.stream.Send(nil, event, false)
	case endsTransaction:
		return d.stream.Send(receiptPrefix, event, true)
	}
	return d.stream.Send(plainPrefix, event, false)
}

func (d *dump) beat(at place) error {
	d.skipped = false
	err := d.send(binlog.Heartbeat(d.log.settings().ServerID, d.positionOf(at), d.NewHeartbeats), false)
	return errors.Join(err, d.flush())
}

func (d *dump) flush() error {
	d.lastSent = time.Now()
	return d.stream.Flush()
}

// awaitMore raises the limit of a file that has been read to it. It returns io.EOF for a reader that does not wait.
func (d *dump) awaitMore(f *openFile) (err error) {
	for {
		t, old := d.log.tip.Load(), f.Limit
		if t.resets != d.origin.resets {
			return Refusal("The binary log was reset")
		}
		f.Limit, err = d.log.sizeOf(t, f.number)
		switch {
		case err != nil:
			return d.unreadable(f.number, old, err)
		case f.Limit > old:
			return nil
		case f.number != t.end.file:
			return d.unreadable(f.number, old, binlog.ErrCutShort)
		case d.NoWait:
			return io.EOF
		}
		if err := d.idle(t); err != nil {
			return err
		}
	}
}

func (d *dump) idle(t *tip) error {
	if d.skipped {
		return d.beat(t.end)
	}
	if err := d.flush(); err != nil {
		return err
	}
	var due <-chan time.Time
	if d.Heartbeat > 0 {
		due = time.After(d.Heartbeat)
	}
	select {
	case <-t.changed:
		return nil
	case <-due:
		return d.beat(t.end)
	case <-d.ctx.Done():
		return context.Cause(d.ctx)
	}
}

// receive takes a replica's receipt: the mark, an offset of 8 bytes, and the name of a file.
func (d *dump) receive(packet []byte) {
	if len(packet) == 0 || packet[0] != semiSyncMark {
		return
	}
	position, err := binlog.DecodeRotate(packet[1:])
	at := place{numberOf(d.origin.base, position.File), position.Offset}
	d.note(func() {
		if r := &d.receipts; err == nil && r.acknowledged.isBefore(at) {
			r.acknowledged = at
			if r.requested.isBefore(at) {
				r.acknowledged = r.requested
			}
		}
	})
}
