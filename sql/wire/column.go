package wire

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/percolite/percolite/sql/value"
)

// maxCachedLayoutBytes bounds the definitions that a connection keeps.
const maxCachedLayoutBytes = 32 << 10

// A layout is how the rows of one result set are sent.
type layout struct {
	fields  []field
	results value.Collation
}

// A field is one column of a layout.
type field struct {
	definition []byte
	typ        *value.Type
	kind       value.Kind
	// encoding is the character set that text must be converted to, or zero to send UTF-8.
	encoding value.Collation
}

// A layoutCache knows a reused plan by the address of its columns.
type layoutCache struct {
	layouts map[*value.ResultColumn]*layout
	bytes   int
}

func (c *layoutCache) get(columns []value.ResultColumn, results value.Collation) *layout {
	if l := c.layouts[&columns[0]]; l != nil && l.results == results && len(l.fields) == len(columns) {
		return l
	}
	const typicalDefinition, overhead = 64, 256
	l := &layout{fields: make([]field, len(columns)), results: results}
	definitions := make([]byte, 0, typicalDefinition*len(columns))
	for i := range columns {
		start, t := len(definitions), columns[i].Type
		definitions = appendDefinition(definitions, &columns[i], results)
		l.fields[i] = field{definition: definitions[start:], typ: t, kind: t.Kind()}
		l.fields[i].encoding = encodingOf(t, sentCollation(t, results))
	}
	size := len(definitions) + overhead*len(columns)
	c.bytes += size
	if c.layouts == nil || c.bytes > maxCachedLayoutBytes {
		c.layouts, c.bytes = map[*value.ResultColumn]*layout{}, size
	}
	c.layouts[&columns[0]] = l
	return l
}

// encodingOf is a field's encoding. Text that is sent in its own form of UTF-8 goes as it is, even if ill-formed.
func encodingOf(t *value.Type, sent value.Collation) value.Collation {
	own := t.TextCollation()
	if sent == value.CollationBinary || own.IsVerbatim() && (sent.SameCharset(own) || sent.Charset() == "utf8mb4") {
		return 0
	}
	return sent
}

func converts(results value.Collation) bool { return results != 0 && results != value.CollationBinary }

// sentCollation returns the collation in which the values of a type reach the client.
func sentCollation(t *value.Type, results value.Collation) value.Collation {
	own := t.Collation
	if t.Code == value.TypeJSON {
		own = value.CollationUTF8Bin
	} else if own == 0 || !t.IsString() && t.Code != value.TypeEnum && t.Code != value.TypeSet {
		return value.CollationBinary
	}
	if own != value.CollationBinary && converts(results) {
		return results
	}
	return own
}

// encodeName converts a name or a message, which the engine holds in UTF-8.
func encodeName(name string, results value.Collation) string {
	if converts(results) {
		return results.Encode(name)
	}
	return name
}

// A description is the fixed part of a column's definition.
type description struct {
	collation value.Collation
	length    int64
	code      byte
	flags     uint16
	decimals  int
}

func appendDefinition(packet []byte, column *value.ResultColumn, results value.Collation) []byte {
	origin := &column.Origin
	for _, name := range [...]string{"def", origin.Database, origin.TableAlias, origin.Table, column.Name, origin.Column} {
		packet = appendCounted(packet, encodeName(name, results))
	}
	const fixedBytes = 12
	d := describe(column.Type, origin, results)
	packet = binary.LittleEndian.AppendUint16(append(packet, fixedBytes), uint16(d.collation))
	packet = binary.LittleEndian.AppendUint32(packet, uint32(min(max(d.length, 0), math.MaxUint32)))
	packet = binary.LittleEndian.AppendUint16(append(packet, d.code), d.flags)
	return append(packet, byte(d.decimals), 0, 0)
}

// wireTypes gives the protocol's type, and the length where the type alone decides it.
var wireTypes = [...]struct {
	code   byte
	length int64
}{
	value.TypeNull:       {code: mysql.MYSQL_TYPE_NULL},
	value.TypeTinyInt:    {code: mysql.MYSQL_TYPE_TINY},
	value.TypeSmallInt:   {code: mysql.MYSQL_TYPE_SHORT},
	value.TypeMediumInt:  {code: mysql.MYSQL_TYPE_INT24},
	value.TypeInt:        {code: mysql.MYSQL_TYPE_LONG},
	value.TypeBigInt:     {code: mysql.MYSQL_TYPE_LONGLONG},
	value.TypeDecimal:    {code: mysql.MYSQL_TYPE_NEWDECIMAL},
	value.TypeFloat:      {code: mysql.MYSQL_TYPE_FLOAT},
	value.TypeDouble:     {code: mysql.MYSQL_TYPE_DOUBLE},
	value.TypeBit:        {code: mysql.MYSQL_TYPE_BIT},
	value.TypeYear:       {mysql.MYSQL_TYPE_YEAR, 4},
	value.TypeDate:       {mysql.MYSQL_TYPE_DATE, 10},
	value.TypeTime:       {mysql.MYSQL_TYPE_TIME, 10},
	value.TypeDateTime:   {mysql.MYSQL_TYPE_DATETIME, 19},
	value.TypeTimestamp:  {mysql.MYSQL_TYPE_TIMESTAMP, 19},
	value.TypeChar:       {code: mysql.MYSQL_TYPE_STRING},
	value.TypeVarchar:    {code: mysql.MYSQL_TYPE_VAR_STRING},
	value.TypeTinyText:   {mysql.MYSQL_TYPE_BLOB, 1<<8 - 1},
	value.TypeText:       {mysql.MYSQL_TYPE_BLOB, 1<<16 - 1},
	value.TypeMediumText: {mysql.MYSQL_TYPE_MEDIUM_BLOB, 1<<24 - 1},
	value.TypeLongText:   {mysql.MYSQL_TYPE_LONG_BLOB, 1<<32 - 1},
	value.TypeEnum:       {code: mysql.MYSQL_TYPE_STRING},
	value.TypeSet:        {code: mysql.MYSQL_TYPE_STRING},
	value.TypeJSON:       {mysql.MYSQL_TYPE_JSON, 1<<32 - 1},
}

// describe follows MySQL, which describes a stored column and a computed one of the same type differently.
func describe(t *value.Type, origin *value.Origin, results value.Collation) description {
	stored := origin.Column != ""
	d := description{
		collation: sentCollation(t, results), code: wireTypes[t.Code].code, length: wireTypes[t.Code].length,
		flags: typeFlags(t, stored) | keyFlags(origin), decimals: t.Scale,
	}
	if results == value.CollationBinary {
		d.collation = results // though each value keeps the bytes of its own character set
	}
	if d.length == 0 {
		d.length = int64(t.Length)
	}
	switch {
	case !stored && t.IsInteger() && t.Code != value.TypeBigInt:
		// Only a column itself has its declared width. Drivers read a TINYINT(1) as a boolean.
		plain := value.Type{Code: t.Code, Unsigned: t.Unsigned}
		d.length = int64(plain.CharLength())
	case t.Code == value.TypeDecimal:
		d.length += int64(min(t.Scale, 1))
		if !t.Unsigned {
			d.length++
		}
	case t.IsTemporal() && t.Scale > 0:
		d.length += int64(1 + t.Scale)
	case t.IsGeometry():
		d.code = mysql.MYSQL_TYPE_GEOMETRY
	case t.Code == value.TypeJSON && stored:
		d.collation, d.decimals = value.CollationBinary, 0
	case t.Code >= value.TypeChar:
		d.length, d.decimals = d.length*int64(d.collation.MaxCharBytes()), value.FreeScale
		if stored {
			d.decimals = 0
		}
		if stored && t.IsLargeString() {
			d.code = mysql.MYSQL_TYPE_BLOB
		}
	}
	if t.Code == value.TypeTimestamp && origin.OnUpdateNow {
		d.flags |= mysql.TIMESTAMP_FLAG | flagOnUpdateNow
	}
	return d
}

// MySQL's flags that go-mysql has no name for.
const (
	flagMultipleKey = 1 << 3
	flagNoDefault   = 1 << 12
	flagOnUpdateNow = 1 << 13
	flagPartOfKey   = 1 << 14
)

func flagIf(condition bool, flag uint16) uint16 {
	if condition {
		return flag
	}
	return 0
}

func typeFlags(t *value.Type, stored bool) uint16 {
	isYear, isJSON := t.Code == value.TypeYear, t.Code == value.TypeJSON
	isBinary := isJSON || t.IsTemporal() || !stored && t.Code < value.TypeChar && t.Code != value.TypeBit ||
		t.Code >= value.TypeChar && (t.Collation == value.CollationBinary || strings.HasSuffix(t.Collation.Name(), "_bin"))
	return flagIf(t.NotNull, mysql.NOT_NULL_FLAG) |
		flagIf(t.Unsigned || isYear || t.Code == value.TypeBit, mysql.UNSIGNED_FLAG) |
		flagIf(t.Zerofill || isYear && stored, mysql.ZEROFILL_FLAG) |
		flagIf(isBinary, mysql.BINARY_FLAG) |
		flagIf(stored && (t.IsLargeString() || isJSON), mysql.BLOB_FLAG) |
		flagIf(stored && t.Code == value.TypeEnum, mysql.ENUM_FLAG) |
		flagIf(stored && t.Code == value.TypeSet, mysql.SET_FLAG)
}

func keyFlags(origin *value.Origin) uint16 {
	return flagIf(origin.PrimaryKey, mysql.PRI_KEY_FLAG) |
		flagIf(origin.UniqueKey, mysql.UNIQUE_KEY_FLAG) |
		flagIf(origin.MultipleKey, flagMultipleKey) |
		flagIf(origin.PartOfKey, flagPartOfKey) |
		flagIf(origin.AutoIncrement, mysql.AUTO_INCREMENT_FLAG) |
		flagIf(origin.NoDefault, flagNoDefault)
}
