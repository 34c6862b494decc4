package binlog

import (
	"fmt"
	"math"
	"strings"

	"github.com/percolite/percolite/sql/gtid"
)

// The bodies of the events that hold neither statements nor rows.

const (
	formatVersion   = 4
	formatFixedSize = 2 + serverNameSize + 4 + 1
	serverNameSize  = 50
	checksumCRC32   = 1
	// serverVersion is that of the MySQL whose format this is.
	serverVersion = 80400
)

// fixedSizes has, by type, the size of the part of a body that never varies.
var fixedSizes = [TypeTaggedGTID + 1]byte{
	TypeQuery: 13, TypeRotate: 8, 9: 4, 11: 4, TypeFormat: formatFixedSize + byte(TypeTaggedGTID), 17: 4, 18: 26,
	TypeTableMap: 8, TypeInsertV1: 8, TypeUpdateV1: 8, TypeDeleteV1: 8, TypeIncident: 2,
	TypeInsert: 10, TypeUpdate: 10, TypeDelete: 10, TypeGTID: 42, TypeAnonymousGTID: 42, 36: 18, 37: 52, 39: 10,
	TypePayload: 40,
}

// AppendFormat appends the body of the event that begins a file.
func AppendFormat(buf []byte, serverName string) []byte {
	var name [serverNameSize]byte
	copy(name[:len(name)-1], serverName)
	buf = append(le.AppendUint16(buf, formatVersion), name[:]...)
	buf = append(le.AppendUint32(buf, 0), HeaderSize) // a time here would have readers drop their temporary tables
	return append(append(buf, fixedSizes[1:]...), checksumCRC32)
}

// ServerName returns the version of the server in such a body.
func ServerName(body []byte) string {
	return strings.TrimRight(string(body[2:][:serverNameSize]), "\x00")
}

// Xid returns the number in the body of the event that ends a transaction.
func Xid(body []byte) uint64 { return (&fields{rest: body}).number(8) }

// A Position is a place in the log.
type Position struct {
	File   string
	Offset int64
}

// AppendRotate appends the body of an event that says where the next one lies.
func AppendRotate(buf []byte, next Position) []byte {
	return append(le.AppendUint64(buf, uint64(next.Offset)), next.File...)
}

// DecodeRotate reverses AppendRotate.
func DecodeRotate(body []byte) (Position, error) {
	f := fields{rest: body}
	offset := f.number(8) & math.MaxInt64
	return Position{string(f.rest), int64(offset)}, f.check("a rotation")
}

// Heartbeat returns an event that tells an idle reader where it is. Only the second form has room for any offset.
func Heartbeat(serverID uint32, at Position, secondForm bool) []byte {
	const endField, fileField, offsetField = 0, 1, 2
	h := Header{Type: TypeHeartbeat, ServerID: serverID, End: uint32(at.Offset)}
	if !secondForm {
		return h.Build([]byte(at.File), true)
	}
	h.Type = TypeHeartbeatV2
	body := appendPackedText([]byte{fileField}, at.File)
	body = appendPackedText(append(body, offsetField), appendPacked(nil, uint64(at.Offset)))
	return h.Build(append(body, endField), true)
}

// A Start is the body of the event that begins a transaction.
type Start struct {
	// GTID is zero for an anonymous transaction.
	GTID gtid.GTID
	// HasStatements is unset if the transaction has only rows.
	HasStatements bool
	// Sequence numbers the transactions of a file, and the transaction may run once DependsOn has committed.
	DependsOn, Sequence int64
	// Committed and FirstCommitted are Unix microseconds: on this server, and on the first. They may be zero.
	Committed, FirstCommitted int64
	// Size counts the bytes of all its events.
	Size int64
}

const (
	logicalClock   = 2
	commitTimeSize = 7
	anotherTime    = 1 << 55
)

// Append appends the body, whose length does not depend on Size.
func (s *Start) Append(buf []byte) []byte {
	var flags byte
	if s.HasStatements {
		flags = 1
	}
	buf = append(append(buf, flags), s.GTID.UUID[:]...)
	buf = append(le.AppendUint64(buf, uint64(s.GTID.Number)), logicalClock)
	buf = le.AppendUint64(le.AppendUint64(buf, uint64(s.DependsOn)), uint64(s.Sequence))
	if s.FirstCommitted == 0 || s.FirstCommitted == s.Committed {
		buf = appendNumber(buf, uint64(s.Committed), commitTimeSize)
	} else {
		buf = appendNumber(buf, uint64(s.Committed)|anotherTime, commitTimeSize)
		buf = appendNumber(buf, uint64(s.FirstCommitted), commitTimeSize)
	}
	buf = le.AppendUint64(append(buf, 0xFE), uint64(s.Size))
	return le.AppendUint32(buf, serverVersion)
}

// DecodeStart reverses Append. Older servers end the body early.
func DecodeStart(body []byte) (Start, error) {
	f := fields{rest: body}
	s := Start{HasStatements: f.number(1)&1 != 0}
	copy(s.GTID.UUID[:], f.bytes(uint64(len(s.GTID.UUID))))
	s.GTID.Number = int64(f.number(8))
	if f.short || s.GTID.Number < 0 || s.GTID.Number == math.MaxInt64 {
		return Start{}, corrupt("a GTID is malformed")
	}
	if f.number(1) == logicalClock {
		s.DependsOn, s.Sequence = int64(f.number(8)), int64(f.number(8))
	}
	committed := f.number(commitTimeSize)
	s.Committed = int64(committed &^ anotherTime)
	s.FirstCommitted = s.Committed
	if committed&anotherTime != 0 {
		s.FirstCommitted = int64(f.number(commitTimeSize) &^ anotherTime)
	}
	s.Size = int64(f.packed())
	return s, nil
}

// DecodeIntvar returns the session variable that an event sets for the next statement, and its value.
func DecodeIntvar(body []byte) (name string, n uint64, err error) {
	f := fields{rest: body}
	name = map[uint64]string{1: "last_insert_id", 2: "insert_id"}[f.number(1)]
	n = f.number(8)
	if f.short || name == "" {
		return "", 0, corrupt("a variable is malformed")
	}
	return name, n, nil
}

// DecodeXAPrepare returns the id of the XA transaction that an event prepares, or commits in one phase.
// It is spelled as the log's own XA statements spell it.
func DecodeXAPrepare(body []byte) (xid string, onePhase bool, err error) {
	f := fields{rest: body}
	onePhase = f.number(1) != 0
	format, globalSize, branchSize := f.number(4), f.number(4), f.number(4)
	xid = fmt.Sprintf("X'%x',X'%x',%d", f.bytes(globalSize), f.bytes(branchSize), format)
	return xid, onePhase, f.check("an XA transaction's id")
}

// AppendRowsQuery appends the body of an event that tells which statement made the rows after it.
func AppendRowsQuery(buf []byte, text string) []byte { return appendCounted(buf, text, 1) }
