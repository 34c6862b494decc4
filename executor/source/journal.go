package source

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/percolite/percolite/sql/binlog"
	"github.com/percolite/percolite/sql/gtid"
)

// A transaction's journal is records, from which the log makes events. It can be cut after any of them,
// as an event with many rows could not, and leaves out what only the commit decides.
//
//	| kind | size of the rest: 4 | rest |
const (
	// recordOrigin begins a transaction of the log. A replica commits several in one of its own.
	recordOrigin = 'O' // | uuid | number: 8 | server: 4 | thread: 4 | time: 4 | first committed: 8 | alone |
	recordEvent  = 'E' // | type | flags: 2 | time: 4 | body |
	recordTable  = 'T' // | flags of its rows: 2 | body of a table map |
	recordRow    = 'R' // | type | size of the shape: 2 | shape | images |

	recordHeadSize = 5
	originSize     = 45
	eventHeadSize  = 7
)

var le = binary.LittleEndian

// An Origin says where a transaction of the log comes from.
type Origin struct {
	// GTID is zero if the log is to give it the next of its own.
	GTID               gtid.GTID
	ServerID, ThreadID uint32
	// Time, in Unix seconds, and FirstCommitted, in microseconds, are zero for that of this commit.
	Time           uint32
	FirstCommitted int64
	// Alone is set for one statement that stands outside BEGIN and COMMIT.
	Alone bool
}

func openRecord(buf []byte, kind byte) []byte { return append(buf, kind, 0, 0, 0, 0) }

// CloseRecord completes the record that begins at buf[start].
func CloseRecord(buf []byte, start int) []byte {
	le.PutUint32(buf[start+1:], uint32(len(buf)-start-recordHeadSize))
	return buf
}

// AppendOrigin appends the record that begins a transaction.
func AppendOrigin(buf []byte, o *Origin) []byte {
	start := len(buf)
	buf = append(openRecord(buf, recordOrigin), o.GTID.UUID[:]...)
	buf = le.AppendUint64(buf, uint64(o.GTID.Number))
	buf = le.AppendUint32(le.AppendUint32(le.AppendUint32(buf, o.ServerID), o.ThreadID), o.Time)
	buf = append(le.AppendUint64(buf, uint64(o.FirstCommitted)), 0)
	if o.Alone {
		buf[len(buf)-1] = 1
	}
	return CloseRecord(buf, start)
}

func decodeOrigin(data []byte) (o Origin) {
	data = data[copy(o.GTID.UUID[:], data):]
	o.GTID.Number = int64(le.Uint64(data))
	o.ServerID, o.ThreadID, o.Time = le.Uint32(data[8:]), le.Uint32(data[12:]), le.Uint32(data[16:])
	o.FirstCommitted, o.Alone = int64(le.Uint64(data[20:])), data[28] != 0
	return o
}

// AppendEvent appends the record of a whole event. A time of zero is that of its transaction.
func AppendEvent(buf []byte, h binlog.Header, body []byte) []byte {
	start := len(buf)
	buf = le.AppendUint16(append(openRecord(buf, recordEvent), byte(h.Type)), h.Flags)
	return CloseRecord(append(le.AppendUint32(buf, h.Time), body...), start)
}

// AppendTable appends the record that names the table of the rows after it.
func AppendTable(buf []byte, rowFlags uint16, tableMap []byte) []byte {
	start := len(buf)
	return CloseRecord(append(le.AppendUint16(openRecord(buf, recordTable), rowFlags), tableMap...), start)
}

// OpenRow begins the record of a row. The caller appends its images, and calls CloseRecord.
func OpenRow(buf []byte, kind binlog.Type, columns int, before, after binlog.Bitmap) []byte {
	buf = append(openRecord(buf, recordRow), byte(kind), 0, 0)
	shape := len(buf)
	buf = binlog.AppendShape(buf, columns, before, after)
	le.PutUint16(buf[shape-2:], uint16(len(buf)-shape))
	return buf
}

var errDamagedJournal = errors.New("a transaction's journal is damaged")

// leastSizes has the kinds of record, and what each takes at least.
var leastSizes = [256]int{recordOrigin: originSize, recordEvent: eventHeadSize, recordTable: 2, recordRow: 3}

// A recordReader reuses its memory for each record.
type recordReader struct {
	head [recordHeadSize]byte
	data []byte
}

// next returns io.EOF at the end of the journal.
func (r *recordReader) next(journal io.Reader) (kind byte, data []byte, err error) {
	if _, err := io.ReadFull(journal, r.head[:]); err != nil {
		return 0, nil, err
	}
	kind, size := r.head[0], int(le.Uint32(r.head[1:]))
	if least := leastSizes[kind]; least == 0 || size < least {
		return 0, nil, errDamagedJournal
	}
	r.data = slices.Grow(r.data[:0], size)[:size]
	if _, err = io.ReadFull(journal, r.data); errors.Is(err, io.EOF) {
		err = errDamagedJournal
	}
	return kind, r.data, err
}
