package binlog

import (
	"fmt"

	"github.com/percolite/percolite/sql/value"
)

// The numbers of MySQL's types.
const (
	fieldTiny       = 1
	fieldShort      = 2
	fieldLong       = 3
	fieldFloat      = 4
	fieldDouble     = 5
	fieldTimestamp1 = 7
	fieldLongLong   = 8
	fieldInt24      = 9
	fieldDate       = 10
	fieldTime1      = 11
	fieldDateTime1  = 12
	fieldYear       = 13
	fieldVarchar    = 15
	fieldBit        = 16
	fieldTimestamp  = 17
	fieldDateTime   = 18
	fieldTime       = 19
	fieldJSON       = 245
	fieldDecimal    = 246
	fieldEnum       = 247
	fieldSet        = 248
	fieldBlob       = 252
	fieldString     = 254
	fieldGeometry   = 255
)

// A Column is a type as the log knows it: enough to tell where a value ends.
type Column struct {
	field byte
	// size is in bytes: those of a fixed value, the most of a CHAR or VARCHAR, and those of a large value's length.
	// It counts the digits of a DECIMAL, and the bits of a BIT.
	size int
	// scale counts the digits after the point.
	scale int
}

// plainColumns are the types whose columns are all alike.
var plainColumns = map[value.Code]Column{
	value.TypeTinyInt: {fieldTiny, 1, 0}, value.TypeSmallInt: {fieldShort, 2, 0},
	value.TypeMediumInt: {fieldInt24, 3, 0}, value.TypeInt: {fieldLong, 4, 0}, value.TypeBigInt: {fieldLongLong, 8, 0},
	value.TypeFloat: {fieldFloat, 4, 0}, value.TypeDouble: {fieldDouble, 8, 0},
	value.TypeYear: {fieldYear, 1, 0}, value.TypeDate: {fieldDate, 3, 0},
	value.TypeTinyText: {fieldBlob, 1, 0}, value.TypeText: {fieldBlob, 2, 0},
	value.TypeMediumText: {fieldBlob, 3, 0}, value.TypeLongText: {fieldBlob, 4, 0}, value.TypeJSON: {fieldJSON, 4, 0},
}

// ColumnOf returns the column that holds the values of a table's column of type t.
func ColumnOf(t *value.Type) Column {
	if t.IsGeometry() {
		return Column{fieldGeometry, 4, 0}
	}
	switch t.Code {
	case value.TypeDecimal:
		return Column{fieldDecimal, t.Length, t.Scale}
	case value.TypeBit:
		return Column{fieldBit, t.Length, 0}
	case value.TypeTime:
		return Column{fieldTime, 0, t.Scale}
	case value.TypeDateTime:
		return Column{fieldDateTime, 0, t.Scale}
	case value.TypeTimestamp:
		return Column{fieldTimestamp, 0, t.Scale}
	case value.TypeChar:
		return Column{fieldString, t.MaxBytes(), 0}
	case value.TypeVarchar:
		return Column{fieldVarchar, t.MaxBytes(), 0}
	case value.TypeEnum:
		return Column{fieldEnum, lengthSize(len(t.Members)), 0}
	case value.TypeSet:
		if size := bitmapSize(len(t.Members)); size <= 4 {
			return Column{fieldSet, size, 0}
		}
		return Column{fieldSet, 8, 0}
	}
	return plainColumns[t.Code]
}

// lengthSize is the number of bytes that count up to most.
func lengthSize(most int) int {
	if most > 0xFF {
		return 2
	}
	return 1
}

// FitsIn reports whether every value of the column is one of type t, as far as the log can tell.
func (c Column) FitsIn(t *value.Type) bool {
	own := ColumnOf(t)
	switch c.field {
	case fieldString, fieldVarchar, fieldBlob, fieldEnum, fieldSet:
		return c.field == own.field && c.size <= own.size
	}
	return c == own
}

var fieldNames = map[byte]string{
	fieldTiny: "tinyint", fieldShort: "smallint", fieldInt24: "mediumint", fieldLong: "int", fieldLongLong: "bigint",
	fieldFloat: "float", fieldDouble: "double", fieldYear: "year", fieldDate: "date", fieldJSON: "json",
	fieldGeometry: "geometry", fieldEnum: "enum", fieldSet: "set", fieldTime: "time", fieldDateTime: "datetime",
	fieldTimestamp: "timestamp",
}

func (c Column) String() string {
	switch c.field {
	case fieldDecimal:
		return fmt.Sprintf("decimal(%d,%d)", c.size, c.scale)
	case fieldBit:
		return fmt.Sprintf("bit(%d)", c.size)
	case fieldString:
		return fmt.Sprintf("char(%d(bytes))", c.size)
	case fieldVarchar:
		return fmt.Sprintf("varchar(%d(bytes))", c.size)
	case fieldBlob:
		return [...]string{"tinyblob", "blob", "mediumblob", "longblob"}[c.size-1]
	}
	if c.scale > 0 {
		return fmt.Sprintf("%s(%d)", fieldNames[c.field], c.scale)
	}
	return fieldNames[c.field]
}

// mappedField is the type that a table map names. ENUM and SET hide behind CHAR.
func (c Column) mappedField() byte {
	if c.field == fieldEnum || c.field == fieldSet {
		return fieldString
	}
	return c.field
}

// appendDetails appends what a table map says of the column beside its type.
func (c Column) appendDetails(buf []byte) []byte {
	switch c.field {
	case fieldFloat, fieldDouble, fieldBlob, fieldJSON, fieldGeometry:
		return append(buf, byte(c.size))
	case fieldTime, fieldDateTime, fieldTimestamp:
		return append(buf, byte(c.scale))
	case fieldDecimal:
		return append(buf, byte(c.size), byte(c.scale))
	case fieldBit:
		return append(buf, byte(c.size%8), byte(c.size/8))
	case fieldVarchar:
		return le.AppendUint16(buf, uint16(c.size))
	case fieldString, fieldEnum, fieldSet: // the size's high bits flip two that are set in all three types
		return append(buf, c.field^byte(c.size&0x300>>4), byte(c.size))
	}
	return buf
}

// The limits of a DECIMAL and of a fraction of a second.
const maxPrecision, maxFraction = 65, 6

var fixedFields = map[byte]int{
	fieldTiny: 1, fieldShort: 2, fieldInt24: 3, fieldLong: 4, fieldLongLong: 8, fieldYear: 1, fieldDate: 3,
}

// decodeColumn reverses appendDetails.
func decodeColumn(field byte, details *fields) (Column, error) {
	c, valid := Column{field: field, size: fixedFields[field]}, true
	switch field {
	case fieldFloat, fieldDouble:
		c.size = int(details.number(1))
		valid = c == plainColumns[value.TypeFloat] || c == plainColumns[value.TypeDouble]
	case fieldBlob, fieldJSON, fieldGeometry:
		c.size = int(details.number(1))
		valid = c.size >= 1 && c.size <= 4
	case fieldTime, fieldDateTime, fieldTimestamp:
		c.scale = int(details.number(1))
		valid = c.scale <= maxFraction
	case fieldDecimal:
		c.size, c.scale = int(details.number(1)), int(details.number(1))
		valid = c.size >= max(c.scale, 1) && c.size <= maxPrecision
	case fieldBit:
		c.size = int(details.number(1))
		c.size += 8 * int(details.number(1))
		valid = c.size >= 1 && c.size <= 64
	case fieldVarchar:
		c.size = int(details.number(2))
	case fieldString:
		first := byte(details.number(1))
		c.field, c.size = first|0x30, int(^first&0x30)<<4|int(details.number(1))
		valid = c.field == fieldString || (c.field == fieldEnum || c.field == fieldSet) && c.size >= 1 && c.size <= 8
	default:
		if c.size == 0 {
			return c, fmt.Errorf("a column has MySQL's type %d, which is not supported", field)
		}
	}
	if !valid {
		return c, corrupt("a column's type is malformed")
	}
	return c, nil
}
