package binlog

import "bytes"

// A Query is the body of an event that holds a statement, with the settings that its meaning depends on.
type Query struct {
	ThreadID uint32
	// ErrorCode is not zero if the statement failed after it had changed something.
	ErrorCode      uint16
	Database, Text string
	// Settings is nil for a statement that needs none, such as BEGIN.
	Settings *Settings
}

// Settings are session variables. A number that is zero, or a string that is empty, was not given.
type Settings struct {
	NoForeignKeyChecks bool
	// Mode is sql_mode, as MySQL numbers it.
	Mode                               uint64
	AutoIncrementStep                  uint16
	AutoIncrementOffset                uint16
	Client, Connection, Server         uint16
	Zone                               string
	Locale                             uint16
	Microseconds                       uint32
	InvokerUser, InvokerHost           string
	ImplicitTimestamps, RequirePrimary bool
	DefaultUTF8MB4                     uint16
}

// The codes of the settings.
const (
	codeFlags              = 0
	codeMode               = 1
	codeAutoIncrement      = 3
	codeCollations         = 4
	codeZone               = 5
	codeCatalog            = 6
	codeLocale             = 7
	codeInvoker            = 11
	codeDatabases          = 12
	codeMicroseconds       = 13
	codeExplicitTimestamps = 16
	codeDefaultUTF8MB4     = 18
	codeRequirePrimary     = 19

	noForeignKeyChecks = 1 << 26
	tooManyDatabases   = 254
	queryFixedSize     = 13
)

// otherSettings has the sizes of those that mean nothing here.
var otherSettings = map[uint64]uint64{8: 2, 9: 8, 10: 4, 17: 8, 20: 1}

// Append appends the body.
func (q *Query) Append(buf []byte) []byte {
	buf = le.AppendUint32(le.AppendUint32(buf, q.ThreadID), 0)
	buf = le.AppendUint16(append(buf, byte(len(q.Database))), q.ErrorCode)
	buf = le.AppendUint16(buf, 0)
	if q.Settings != nil {
		start := len(buf)
		buf = q.Settings.append(buf)
		le.PutUint16(buf[start-2:], uint16(len(buf)-start))
	}
	return append(append(append(buf, q.Database...), 0), q.Text...)
}

func (s *Settings) append(buf []byte) []byte {
	buf = le.AppendUint32(append(buf, codeFlags), noForeignKeyChecks*uint32(oneIf(s.NoForeignKeyChecks)))
	buf = le.AppendUint64(append(buf, codeMode), s.Mode)
	buf = appendCounted(append(buf, codeCatalog), "std", 1)
	buf = le.AppendUint16(le.AppendUint16(append(buf, codeAutoIncrement), s.AutoIncrementStep), s.AutoIncrementOffset)
	buf = le.AppendUint16(le.AppendUint16(append(buf, codeCollations), s.Client), s.Connection)
	buf = le.AppendUint16(buf, s.Server)
	buf = appendCounted(append(buf, codeZone), s.Zone, 1)
	buf = le.AppendUint16(append(buf, codeLocale), s.Locale)
	if s.InvokerUser != "" {
		buf = appendCounted(appendCounted(append(buf, codeInvoker), s.InvokerUser, 1), s.InvokerHost, 1)
	}
	buf = appendNumber(append(buf, codeMicroseconds), uint64(s.Microseconds), 3)
	buf = append(buf, codeExplicitTimestamps, oneIf(!s.ImplicitTimestamps))
	if s.DefaultUTF8MB4 != 0 {
		buf = le.AppendUint16(append(buf, codeDefaultUTF8MB4), s.DefaultUTF8MB4)
	}
	return append(buf, codeRequirePrimary, oneIf(s.RequirePrimary))
}

func oneIf(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// DecodeQuery reverses Append.
func DecodeQuery(body []byte) (Query, error) {
	f := fields{rest: body}
	q := Query{ThreadID: uint32(f.number(4))}
	f.number(4)
	databaseSize := f.number(1)
	q.ErrorCode = uint16(f.number(2))
	settings := fields{rest: f.counted(2)}
	q.Database = string(f.bytes(databaseSize))
	f.number(1)
	q.Text = string(f.rest)
	if len(settings.rest) > 0 {
		q.Settings = &Settings{}
		for len(settings.rest) > 0 {
			q.Settings.decodeOne(&settings)
		}
	}
	f.short = f.short || settings.short
	return q, f.check("a statement")
}

func (s *Settings) decodeOne(f *fields) {
	switch code := f.number(1); code {
	case codeFlags:
		s.NoForeignKeyChecks = f.number(4)&noForeignKeyChecks != 0
	case codeMode:
		s.Mode = f.number(8)
	case codeAutoIncrement:
		s.AutoIncrementStep, s.AutoIncrementOffset = uint16(f.number(2)), uint16(f.number(2))
	case codeCollations:
		s.Client, s.Connection, s.Server = uint16(f.number(2)), uint16(f.number(2)), uint16(f.number(2))
	case codeZone:
		s.Zone = string(f.counted(1))
	case codeCatalog:
		f.counted(1)
	case codeLocale:
		s.Locale = uint16(f.number(2))
	case codeInvoker:
		s.InvokerUser, s.InvokerHost = string(f.counted(1)), string(f.counted(1))
	case codeDatabases:
		for n := f.number(1) % tooManyDatabases; n > 0; n-- {
			_, f.rest, _ = bytes.Cut(f.rest, []byte{0})
		}
	case codeMicroseconds:
		s.Microseconds = uint32(f.number(3))
	case codeExplicitTimestamps:
		s.ImplicitTimestamps = f.number(1) == 0
	case codeDefaultUTF8MB4:
		s.DefaultUTF8MB4 = uint16(f.number(2))
	case codeRequirePrimary:
		s.RequirePrimary = f.number(1) != 0
	default:
		if size, known := otherSettings[code]; known {
			f.bytes(size)
		} else {
			f.rest = nil // newer settings come last, and MySQL passes them too
		}
	}
}

// QueryText returns the statement in the body of a query, or nil if that is malformed.
func QueryText(body []byte) []byte {
	if len(body) < queryFixedSize {
		return nil
	}
	start := queryFixedSize + int(le.Uint16(body[queryFixedSize-2:])) + int(body[8]) + 1
	return body[min(start, len(body)):]
}

// A Boundary finds where the transactions of a stream begin and end.
type Boundary struct {
	// inside is set from a transaction's first event on, and begun from its BEGIN.
	inside, begun bool
}

// Inside reports whether a transaction has begun and not ended.
func (b *Boundary) Inside() bool { return b.inside }

// Pass takes the next event, and reports whether it ends a transaction.
func (b *Boundary) Pass(e Event) (ends bool) {
	switch e.Type {
	case TypeGTID, TypeAnonymousGTID, TypeTaggedGTID:
		b.inside, b.begun = true, false
	case TypeXid, TypeXAPrepare, TypePayload, TypeIncident:
		ends = true
	case TypeQuery:
		text := QueryText(e.Body)
		b.inside = true
		b.begun = b.begun || string(text) == "BEGIN" || bytes.HasPrefix(text, []byte("XA START "))
		ends = !b.begun || string(text) == "COMMIT" || string(text) == "ROLLBACK"
	case TypeIntvar, TypeTableMap:
		b.inside = true
	}
	if ends {
		*b = Boundary{}
	}
	return ends
}
