package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
	"github.com/percolite/percolite/tso"
	"github.com/percolite/percolite/txn/folder"
)

const (
	// eventRowBytes is where an event takes no more rows, as binlog_row_event_max_size says.
	eventRowBytes = 8 << 10
	// statementBytes is where a statement is ended, and begun again. mysqlbinlog makes one packet of each.
	statementBytes = 1 << 20
	// flushBytes is how much is gathered for one write.
	flushBytes = 256 << 10
)

// An assembler turns journals into the events of a file. What it writes depends on nothing but the
// journals and the state that it begins with, so after a crash it writes the same bytes in the same places.
type assembler struct {
	// file is nil if the events are to be counted and not kept.
	file folder.File
	// buf is what is yet to be written, at offset written.
	buf     []byte
	written int64
	records recordReader

	// These belong to the transaction being assembled, which begins at offset.
	header    binlog.Header
	origin    Origin
	start     binlog.Start
	offset    int64
	isOpen    bool
	hasEvents bool

	// These belong to its statement. An event of rows is open at buf[rows] while shape is not empty.
	table, shape []byte
	mappedAt     int64
	rows         int
}

func (a *assembler) reset(file folder.File, offset int64) {
	*a = assembler{file: file, written: offset}
}

// end is the offset of the next event.
func (a *assembler) end() int64 { return a.written + int64(len(a.buf)) }

// add assembles the transactions of one commit, and notes them in s.
func (a *assembler) add(s *state, commitTS uint64, journal io.Reader) error {
	for {
		kind, data, err := a.records.next(journal)
		switch {
		case errors.Is(err, io.EOF):
			return a.endTransaction(commitTS)
		case err != nil:
			return err
		case kind == recordOrigin:
			err = a.endTransaction(commitTS)
			a.beginTransaction(s, decodeOrigin(data), commitTS)
		case kind == recordEvent:
			a.addEvent(data)
		case kind == recordTable:
			a.endRows(true)
			a.table, a.mappedAt = append(a.table[:0], data...), 0
		default:
			err = a.addRow(data)
		}
		if err != nil {
			return err
		}
	}
}

func (a *assembler) beginTransaction(s *state, o Origin, commitTS uint64) {
	// A session that names a GTID of this server's can lose a race for it with the log.
	if o.GTID.IsZero() || s.Logged.Contains(o.GTID) {
		o.GTID = s.Logged.FirstFree(gtid.Source{UUID: s.Server})
	}
	s.Logged.Add(o.GTID)
	s.Sequence++
	committed := tso.Physical(commitTS)
	if o.Time == 0 {
		o.Time = uint32(committed.Unix())
	}
	a.origin, a.header = o, binlog.Header{Time: o.Time, ServerID: o.ServerID}
	a.offset, a.isOpen, a.hasEvents = a.end(), true, false
	a.start = binlog.Start{
		GTID: o.GTID, HasStatements: o.Alone, DependsOn: s.Sequence - 1, Sequence: s.Sequence,
		Committed: committed.UnixMicro(), FirstCommitted: o.FirstCommitted,
	}
	a.buf = a.appendStart(a.buf)
	if !o.Alone {
		a.addQuery("BEGIN")
	}
}

func (a *assembler) appendStart(buf []byte) []byte {
	h, start := a.header, len(buf)
	h.Type = binlog.TypeGTID
	return binlog.Seal(a.start.Append(h.Open(buf)), start, a.offset)
}

func (a *assembler) endTransaction(commitTS uint64) error {
	if !a.isOpen {
		return nil
	}
	a.endRows(true)
	switch {
	case a.origin.Alone:
	case a.hasEvents:
		start := a.open(binlog.TypeXid)
		a.buf = le.AppendUint64(a.buf, commitTS)
		a.seal(start)
	default:
		a.addQuery("COMMIT")
	}
	// The first event has the size of all, and so is written again.
	a.isOpen, a.start.Size = false, a.end()-a.offset
	if a.offset >= a.written {
		a.appendStart(a.buf[:a.offset-a.written])
	} else if err := a.writeAt(a.appendStart(nil), a.offset); err != nil {
		return err
	}
	return a.flushOver(flushBytes)
}

func (a *assembler) open(t binlog.Type) (start int) {
	h := a.header
	h.Type, start = t, len(a.buf)
	a.buf = h.Open(a.buf)
	return start
}

func (a *assembler) seal(start int) { a.buf = binlog.Seal(a.buf, start, a.written+int64(start)) }

// put adds a whole event.
func (a *assembler) put(h binlog.Header, body []byte) {
	start := len(a.buf)
	a.buf = append(h.Open(a.buf), body...)
	a.seal(start)
}

func (a *assembler) addQuery(text string) {
	start := a.open(binlog.TypeQuery)
	a.buf = (&binlog.Query{ThreadID: a.origin.ThreadID, Text: text}).Append(a.buf)
	a.seal(start)
}

func (a *assembler) addEvent(data []byte) {
	a.endRows(true)
	h := a.header
	h.Type, h.Flags = binlog.Type(data[0]), le.Uint16(data[1:])
	if own := le.Uint32(data[3:]); own != 0 {
		h.Time = own
	}
	a.put(h, data[eventHeadSize:])
	a.hasEvents = true
	a.start.HasStatements = a.start.HasStatements || h.Type == binlog.TypeQuery
}

func (a *assembler) addRow(data []byte) error {
	shapeEnd := 3 + int(le.Uint16(data[1:]))
	if shapeEnd > len(data) || len(a.table) == 0 {
		return errDamagedJournal
	}
	shape, images := data[:shapeEnd], data[shapeEnd:]
	if !bytes.Equal(shape, a.shape) || len(a.buf)-a.rows+len(images) > eventRowBytes {
		a.endRows(a.end()-a.mappedAt > statementBytes)
		if err := a.flushOver(flushBytes); err != nil {
			return err
		}
		a.beginRows(shape)
	}
	a.buf = append(a.buf, images...)
	return nil
}

func (a *assembler) beginRows(shape []byte) {
	flags, tableMap := le.Uint16(a.table), a.table[2:]
	if a.mappedAt == 0 {
		h := a.header
		h.Type = binlog.TypeTableMap
		a.put(h, tableMap)
		a.mappedAt = a.end()
	}
	a.rows = a.open(binlog.Type(shape[0]))
	a.buf = append(binlog.AppendRowsStart(a.buf, binlog.TableID(tableMap), flags), shape[3:]...)
	a.shape, a.hasEvents = append(a.shape, shape...), true
}

// endRows completes the open event of rows, if there is one.
func (a *assembler) endRows(endsStatement bool) {
	if len(a.shape) == 0 {
		return
	}
	if endsStatement {
		binlog.EndStatement(a.buf[a.rows:])
		a.mappedAt = 0
	}
	a.seal(a.rows)
	a.shape = a.shape[:0]
}

// flushOver writes the buffer if it has at least size bytes. No event may be open.
func (a *assembler) flushOver(size int) error {
	if len(a.buf) < size {
		return nil
	}
	err := a.writeAt(a.buf, a.written)
	a.written, a.buf = a.end(), a.buf[:0]
	if !a.isOpen && cap(a.buf) > 4*flushBytes {
		a.buf, a.records.data = nil, nil
	}
	return err
}

func (a *assembler) flush() error { return a.flushOver(1) }

func (a *assembler) writeAt(data []byte, offset int64) (err error) {
	if a.file != nil {
		_, err = a.file.WriteAt(data, offset)
	}
	return err
}
