// Package binlog encodes and decodes the events of MySQL's binary log, in the format of version 8.4.
//
// A file is [Magic] and then events. All numbers are little-endian, unless their place says otherwise:
//
//	| time: 4 | type: 1 | server id: 4 | size: 4 | end in the file: 4 | flags: 2 | body | CRC32: 4 |
//
// Decoding takes any bytes. It gives an error or a sound value, in memory that is proportional to the input.
//
// The package is internal to Percolite and makes no promise to other programs.
package binlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Magic begins each file.
const Magic = "\xfebin"

// The sizes of an event's fixed parts.
const (
	HeaderSize   = 19
	ChecksumSize = 4
)

// A Type is a kind of event.
type Type uint8

// The types that Percolite writes or knows what to do with.
const (
	TypeQuery         Type = 2
	TypeStop          Type = 3
	TypeRotate        Type = 4
	TypeIntvar        Type = 5
	TypeFormat        Type = 15
	TypeXid           Type = 16
	TypeTableMap      Type = 19
	TypeInsertV1      Type = 23
	TypeUpdateV1      Type = 24
	TypeDeleteV1      Type = 25
	TypeIncident      Type = 26
	TypeHeartbeat     Type = 27
	TypeRowsQuery     Type = 29
	TypeInsert        Type = 30
	TypeUpdate        Type = 31
	TypeDelete        Type = 32
	TypeGTID          Type = 33
	TypeAnonymousGTID Type = 34
	TypePreviousGTIDs Type = 35
	TypeXAPrepare     Type = 38
	TypePayload       Type = 40
	TypeHeartbeatV2   Type = 41
	TypeTaggedGTID    Type = 42
)

var typeNames = map[Type]string{
	TypeQuery: "Query", TypeStop: "Stop", TypeRotate: "Rotate", TypeIntvar: "Intvar", 13: "RAND", 14: "User var",
	TypeFormat: "Format_desc", TypeXid: "Xid", 17: "Begin_load_query", 18: "Execute_load_query",
	TypeTableMap: "Table_map", TypeInsertV1: "Write_rows_v1", TypeUpdateV1: "Update_rows_v1",
	TypeDeleteV1: "Delete_rows_v1", TypeIncident: "Incident", TypeHeartbeat: "Heartbeat", TypeRowsQuery: "Rows_query",
	TypeInsert: "Write_rows", TypeUpdate: "Update_rows", TypeDelete: "Delete_rows", TypeGTID: "Gtid",
	TypeAnonymousGTID: "Anonymous_Gtid", TypePreviousGTIDs: "Previous_gtids", TypeXAPrepare: "XA_prepare",
	39: "Update_rows_partial", TypePayload: "Transaction_payload", TypeHeartbeatV2: "Heartbeat",
	TypeTaggedGTID: "Gtid_tagged_log_event",
}

func (t Type) String() string {
	if name, known := typeNames[t]; known {
		return name
	}
	return fmt.Sprint("type ", uint8(t))
}

// HasRows reports whether events of the type change rows.
func (t Type) HasRows() bool {
	return t >= TypeInsert && t <= TypeDelete || t >= TypeInsertV1 && t <= TypeDeleteV1
}

// The flags of a header.
const (
	flagInUse = 0x01
	// FlagSuppressUse marks a query whose database is the one that it acts on, and need not exist.
	FlagSuppressUse = 0x08
	// FlagArtificial marks an event that is in no file.
	FlagArtificial = 0x20
	// FlagIgnorable marks an event that a reader may pass if it does not know the type.
	FlagIgnorable = 0x80
)

// A Header begins each event.
type Header struct {
	Time     uint32
	Type     Type
	ServerID uint32
	// End is the position after the event in its file, or zero.
	End   uint32
	Flags uint16
}

// An Event is a decoded header. Raw is all of its bytes, and Body those between the header and the checksum.
type Event struct {
	Header
	Body, Raw []byte
}

// ErrCorrupt is wrapped by every failure to decode.
var ErrCorrupt = errors.New("corrupt event")

func corrupt(what string) error { return fmt.Errorf("%w: %s", ErrCorrupt, what) }

// Open appends a header. The caller appends the body, and then calls Seal.
func (h Header) Open(buf []byte) []byte {
	buf = append(le.AppendUint32(buf, h.Time), byte(h.Type))
	buf = le.AppendUint32(buf, h.ServerID)
	buf = le.AppendUint32(buf, 0)
	buf = le.AppendUint32(buf, h.End)
	return le.AppendUint16(buf, h.Flags)
}

// Seal completes the event that begins at buf[start], and lies at position in its file.
// If that is zero, the header keeps its end.
func Seal(buf []byte, start int, position int64) []byte {
	event := buf[start:]
	size := uint32(len(event) + ChecksumSize)
	le.PutUint32(event[sizeOffset:], size)
	if position != 0 {
		le.PutUint32(event[endOffset:], uint32(position)+size)
	}
	return le.AppendUint32(buf, crc32.ChecksumIEEE(event))
}

// Build returns a whole event that is in no file.
func (h Header) Build(body []byte, checksummed bool) []byte {
	event := append(h.Open(nil), body...)
	if checksummed {
		return Seal(event, 0, 0)
	}
	le.PutUint32(event[sizeOffset:], uint32(len(event)))
	return event
}

const sizeOffset, endOffset, flagsOffset = 9, 13, 17

var le = binary.LittleEndian

// SizeOf returns the size that a header claims.
func SizeOf(header []byte) int64 { return int64(le.Uint32(header[sizeOffset:])) }

// A Decoder decodes the events of one stream, whose descriptions of the format say whether they have checksums.
type Decoder struct{ Checksummed bool }

// Decode checks one whole event. The result shares memory with raw.
func (d *Decoder) Decode(raw []byte) (Event, error) {
	if len(raw) < HeaderSize || SizeOf(raw) != int64(len(raw)) {
		return Event{}, corrupt("its size is wrong")
	}
	e := Event{Raw: raw, Body: raw[HeaderSize:], Header: Header{
		Time: le.Uint32(raw), Type: Type(raw[4]), ServerID: le.Uint32(raw[5:]),
		End: le.Uint32(raw[endOffset:]), Flags: le.Uint16(raw[flagsOffset:]),
	}}
	if e.Type == TypeFormat {
		if len(e.Body) < formatFixedSize+1+ChecksumSize || le.Uint16(e.Body) != formatVersion {
			return Event{}, corrupt("the format is not version 4")
		}
		d.Checksummed = raw[len(raw)-ChecksumSize-1] != 0
	} else if !d.Checksummed {
		return e, nil
	}
	if len(e.Body) < ChecksumSize {
		return Event{}, corrupt("it has no checksum")
	}
	e.Body = e.Body[:len(e.Body)-ChecksumSize]
	if d.Checksummed && e.checksum() != le.Uint32(raw[len(raw)-ChecksumSize:]) {
		return Event{}, corrupt("its checksum is wrong")
	}
	return e, nil
}

func (e Event) checksum() uint32 {
	covered := e.Raw[:len(e.Raw)-ChecksumSize]
	if e.Type == TypeFormat && e.Flags&flagInUse != 0 { // MySQL sets the flag after it has taken the sum
		covered = append([]byte(nil), covered...)
		covered[flagsOffset] &^= flagInUse
	}
	return crc32.ChecksumIEEE(covered)
}

// Clone returns a copy with memory of its own.
func (e Event) Clone() Event {
	e.Raw = append([]byte(nil), e.Raw...)
	e.Body = e.Raw[HeaderSize:][:len(e.Body)]
	return e
}
