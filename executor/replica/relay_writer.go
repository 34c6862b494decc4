package replica

import (
	"errors"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/txn/folder"
)

const (
	// relayFileBytes is where a file takes no more transactions, and relayFlushBytes how much is gathered for a write.
	relayFileBytes  = 32 << 20
	relayFlushBytes = 256 << 10
)

// A relayWriter adds the events of one connection to the relay.
type relayWriter struct {
	relay *relay
	// format is the source's description of its events, and checksummed what that says.
	format      []byte
	checksummed bool
	boundary    binlog.Boundary

	// file is nil until a transaction needs one. buf is what is yet to be written, at written.
	file    folder.File
	written Place
	buf     []byte
	// named is the source's file as this one last named it.
	named string

	// These have yet to be published: the end of the last whole transaction, here and there, and the GTIDs up to it.
	whole     Place
	received  binlog.Position
	retrieved []gtid.GTID
	current   gtid.GTID
}

func (w *relayWriter) add(e binlog.Event, checksummed bool) (err error) {
	wasInside := w.boundary.Inside()
	ends := w.boundary.Pass(e)
	switch {
	case e.Type == binlog.TypeHeartbeat, e.Type == binlog.TypeHeartbeatV2:
		if !wasInside && e.End != 0 {
			w.received.Offset = int64(e.End)
		}
		return nil
	case wasInside && (e.Type == binlog.TypeFormat || e.Type == binlog.TypeRotate || e.Type == binlog.TypeGTID):
		return errors.New("the source's log has a transaction that does not end")
	case wasInside:
	case isBetweenTransactions(e):
		return w.pass(e, checksummed)
	default:
		err = w.begin(e)
	}
	if err != nil {
		return err
	}
	w.buf = append(w.buf, e.Raw...)
	if ends {
		w.whole, w.received.Offset = Place{w.written.File, w.written.Offset + int64(len(w.buf))}, int64(e.End)
		if !w.current.IsZero() {
			w.retrieved = append(w.retrieved, w.current)
		}
	}
	return nil
}

func (w *relayWriter) pass(e binlog.Event, checksummed bool) (err error) {
	switch e.Type {
	case binlog.TypeRotate:
		w.received, err = binlog.DecodeRotate(e.Body)
		return err
	case binlog.TypeFormat:
		if checksummed != w.checksummed {
			err = w.close()
		}
		w.format, w.checksummed = e.Clone().Raw, checksummed
	}
	w.received.Offset = max(w.received.Offset, int64(e.End))
	return err
}

// begin precedes the first event of a transaction.
func (w *relayWriter) begin(e binlog.Event) (err error) {
	if w.format == nil {
		return errors.New("the source has not described its format")
	}
	if w.written.Offset >= relayFileBytes {
		if err := w.close(); err != nil {
			return err
		}
	}
	if w.file == nil {
		file, number, err := w.relay.create()
		if err != nil {
			return err
		}
		w.file, w.written, w.named = file, Place{File: number}, ""
		w.buf = append([]byte(binlog.Magic), w.format...)
	}
	if w.named != w.received.File {
		h := binlog.Header{Type: binlog.TypeRotate, ServerID: e.ServerID, Flags: binlog.FlagArtificial}
		w.buf, w.named = append(w.buf, h.Build(binlog.AppendRotate(nil, w.received), w.checksummed)...), w.received.File
	}
	var start binlog.Start
	if e.Type == binlog.TypeGTID {
		start, err = binlog.DecodeStart(e.Body)
	}
	w.current = start.GTID
	return err
}

// flush writes what has been added, and shows the whole transactions to the applier.
func (w *relayWriter) flush(durably bool) error {
	if w.file != nil {
		if _, err := w.file.WriteAt(w.buf, w.written.Offset); err != nil {
			return err
		}
		w.written.Offset += int64(len(w.buf))
		w.buf = w.buf[:0]
		if cap(w.buf) > 4*relayFlushBytes {
			w.buf = nil
		}
		if durably {
			if err := w.file.Sync(); err != nil {
				return err
			}
		}
	}
	w.relay.publish(w.whole, w.received, w.retrieved)
	w.retrieved = w.retrieved[:0]
	return nil
}

// close ends the file, durably, before any other can begin.
func (w *relayWriter) close() error {
	if w.file == nil {
		return nil
	}
	err := errors.Join(w.flush(true), w.file.Close())
	w.file, w.written = nil, Place{}
	return err
}
