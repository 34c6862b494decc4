package binlog

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
)

// A TableMap is the body of the event that gives a table an id, for the events of rows after it.
type TableMap struct {
	ID             uint64
	Database, Name string
	Columns        []Column
}

const (
	tableIDSize = 6
	// exactBitLengths is the one flag of a table map that MySQL always sets.
	exactBitLengths = 1
	// maxColumns is MySQL's limit.
	maxColumns = 4096
)

// The kinds of optional facts.
const (
	factSignedness       = 1
	factCollations       = 3
	factNames            = 4
	factSetMembers       = 5
	factEnumMembers      = 6
	factGeometryKinds    = 7
	factPrimaryKey       = 8
	factPrefixedKey      = 9
	factMemberCollations = 11
	factVisibility       = 12
)

// LoggedColumns returns the columns of t that the log has: all but the hidden ones, which come last.
func LoggedColumns(t *catalog.Table) []*catalog.Column {
	columns := t.Columns
	for len(columns) > 0 && columns[len(columns)-1].Role != catalog.RoleUser {
		columns = columns[:len(columns)-1]
	}
	return columns
}

// AppendTableMap appends the body that maps id to t. A full one has the names of its columns, and the like.
func AppendTableMap(buf []byte, id uint64, t *catalog.Table, full bool) []byte {
	columns := LoggedColumns(t)
	buf = le.AppendUint16(appendNumber(buf, id, tableIDSize), exactBitLengths)
	buf = append(appendCounted(buf, t.Database, 1), 0)
	buf = append(appendCounted(buf, t.Name, 1), 0)
	buf = appendPacked(buf, uint64(len(columns)))
	var details []byte
	nullable := NewBitmap(len(columns))
	for i, column := range columns {
		c := ColumnOf(column.Type)
		buf, details = append(buf, c.mappedField()), c.appendDetails(details)
		if !column.Type.NotNull {
			nullable.Set(i)
		}
	}
	buf = append(appendPackedText(buf, details), nullable...)

	var facts tableFacts
	for _, column := range columns {
		facts.addType(column.Type)
		if full {
			facts.addNames(column)
		}
	}
	if full {
		facts.addKey(t.EffectivePrimaryKey())
	}
	for kind, fact := range facts.byKind {
		if len(fact) > 0 {
			buf = appendPackedText(append(buf, byte(kind)), fact)
		}
	}
	return buf
}

type tableFacts struct {
	byKind [factVisibility + 1][]byte
	// bits counts those of each kind that is a bitmap.
	bits [factVisibility + 1]int
}

// addBit adds to a bitmap whose first bit is in the highest place.
func (f *tableFacts) addBit(kind int, set bool) {
	i := f.bits[kind]
	f.bits[kind]++
	if i%8 == 0 {
		f.byKind[kind] = append(f.byKind[kind], 0)
	}
	f.byKind[kind][i/8] |= oneIf(set) << (7 - i%8)
}

func (f *tableFacts) addNumber(kind, n int) { f.byKind[kind] = appendPacked(f.byKind[kind], uint64(n)) }

func (f *tableFacts) addText(kind int, text string) {
	f.byKind[kind] = appendPackedText(f.byKind[kind], text)
}

func (f *tableFacts) addType(t *value.Type) {
	switch {
	case t.IsNumber(), t.Code == value.TypeYear:
		f.addBit(factSignedness, t.Unsigned || t.Code == value.TypeYear)
	case t.IsGeometry():
		f.addNumber(factGeometryKinds, int(t.Shape%geometry.Any)) // MySQL's number for any shape is zero
	case t.IsString():
		f.addNumber(factCollations, int(t.Collation))
	}
}

func (f *tableFacts) addNames(c *catalog.Column) {
	f.addText(factNames, c.Name)
	f.addBit(factVisibility, !c.Invisible)
	t := c.Type
	kind, hasMembers := map[value.Code]int{value.TypeEnum: factEnumMembers, value.TypeSet: factSetMembers}[t.Code]
	if !hasMembers {
		return
	}
	f.addNumber(factMemberCollations, int(t.Collation))
	f.addNumber(kind, len(t.Members))
	for _, member := range t.Members {
		f.addText(kind, t.Collation.Bytes(member))
	}
}

func (f *tableFacts) addKey(key *catalog.Index) {
	if key == nil {
		return
	}
	hasPrefix := false
	for _, part := range key.Parts {
		hasPrefix = hasPrefix || part.Prefix != 0
	}
	for _, part := range key.Parts {
		if hasPrefix {
			f.addNumber(factPrefixedKey, part.Column)
			f.addNumber(factPrefixedKey, part.Prefix)
		} else {
			f.addNumber(factPrimaryKey, part.Column)
		}
	}
}

// TableID returns the id that begins the body of a table map, or of rows.
func TableID(body []byte) uint64 { return littleEndian(body[:min(len(body), tableIDSize)]) }

// DecodeTableMap reads all but the optional facts. Even after an error the result has what names could be read.
func DecodeTableMap(body []byte) (*TableMap, error) {
	f := fields{rest: body}
	m := &TableMap{ID: f.number(tableIDSize)}
	f.number(2)
	for _, name := range []*string{&m.Database, &m.Name} {
		*name = string(f.counted(1))
		f.number(1)
	}
	types := f.bytes(f.packed())
	details := fields{rest: f.bytes(f.packed())}
	if f.short || len(types) == 0 || len(types) > maxColumns {
		return m, corrupt("a table map is malformed")
	}
	for _, field := range types {
		c, err := decodeColumn(field, &details)
		if err != nil {
			return m, err
		}
		m.Columns = append(m.Columns, c)
	}
	return m, details.check("a table map")
}
