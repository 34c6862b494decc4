package binlog

import (
	"fmt"
	"math"
	"strings"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
)

// yearZero is what a YEAR counts from.
const yearZero = 1900

// appendValue appends a value of a table's column, which is not NULL.
func (c Column) appendValue(buf []byte, v value.Value, t *value.Type) []byte {
	switch c.field {
	case fieldFloat:
		return le.AppendUint32(buf, math.Float32bits(float32(v.Double())))
	case fieldDouble:
		return le.AppendUint64(buf, math.Float64bits(v.Double()))
	case fieldDecimal:
		return appendDecimal(buf, v.Decimal(), c.size, c.scale)
	case fieldBit:
		return appendBigEndian(buf, v.Uint(), bitmapSize(c.size))
	case fieldYear:
		return append(buf, byte(max(v.Int()-yearZero, 0)))
	case fieldDate, fieldTime, fieldDateTime, fieldTimestamp:
		return c.appendTemporal(buf, v)
	case fieldString:
		text := t.Collation.Bytes(strings.TrimRight(v.Str(), padding(t)))
		return appendCounted(buf, text, lengthSize(c.size))
	case fieldVarchar:
		return appendCounted(buf, t.Collation.Bytes(v.Str()), lengthSize(c.size))
	case fieldBlob:
		return appendCounted(buf, t.Collation.Bytes(v.Str()), c.size)
	case fieldGeometry:
		return appendCounted(buf, v.Str(), c.size)
	case fieldJSON:
		start := len(buf) + c.size
		buf = appendJSON(le.AppendUint32(buf, 0), v.JSON())
		le.PutUint32(buf[start-c.size:], uint32(len(buf)-start))
		return buf
	}
	return appendNumber(buf, v.Uint(), c.size)
}

// padding is what fills a CHAR or a BINARY, and is left out of the log.
func padding(t *value.Type) string {
	if t.Collation == value.CollationBinary {
		return "\x00"
	}
	return " "
}

// cut returns the bytes of the next value, without their length.
func (c Column) cut(f *fields) []byte {
	size := c.size
	switch c.field {
	case fieldString, fieldVarchar:
		return f.counted(lengthSize(c.size))
	case fieldBlob, fieldJSON, fieldGeometry:
		return f.counted(c.size)
	case fieldDecimal:
		size = decimalSize(c.size, c.scale)
	case fieldBit:
		size = bitmapSize(c.size)
	case fieldTime, fieldDateTime, fieldTimestamp:
		size = c.wholeSize() + c.fractionSize()
	}
	return f.bytes(uint64(size))
}

// decodeValue reverses appendValue, for what cut returned. A TIMESTAMP is in UTC.
func (c Column) decodeValue(raw []byte, t *value.Type) (v value.Value, err error) {
	var valid bool
	switch c.field {
	case fieldFloat:
		v = value.Float(math.Float32frombits(le.Uint32(raw)))
		valid = isFinite(v.Double())
	case fieldDouble:
		v = value.Double(math.Float64frombits(le.Uint64(raw)))
		valid = isFinite(v.Double())
	case fieldDecimal:
		d, ok := decodeDecimal(raw, c.size, c.scale)
		v, valid = value.Decimal(d), ok
	case fieldDate, fieldTime, fieldDateTime, fieldTimestamp:
		v, valid = c.decodeTemporal(raw)
	case fieldString, fieldVarchar, fieldBlob:
		v, valid = c.decodeString(string(raw), t)
	case fieldGeometry:
		_, shaped, err := geometry.Decode(string(raw))
		v, valid = value.Bytes(string(raw)), err == nil && t.Shape.Admits(shaped.Shape)
	case fieldJSON:
		doc, err := decodeJSON(raw)
		return value.JSON(doc), err
	default:
		v, valid = c.decodeInteger(raw, t)
	}
	if !valid {
		return v, fmt.Errorf("%w: a value is not one of type %s", ErrCorrupt, t.SQL())
	}
	return v, nil
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func (c Column) decodeInteger(raw []byte, t *value.Type) (value.Value, bool) {
	n := littleEndian(raw)
	switch {
	case c.field == fieldBit:
		n = (&fields{rest: raw}).bigEndian(len(raw))
		return value.Bit(n, t.Length), n>>c.size == 0
	case c.field == fieldYear && n != 0:
		n += yearZero
	case t.IsInteger() && !t.Unsigned:
		spare := 64 - 8*c.size
		n = uint64(int64(n<<spare) >> spare)
	}
	return t.FromInteger(n, nil)
}

func (c Column) decodeString(raw string, t *value.Type) (value.Value, bool) {
	if t.Collation == value.CollationBinary {
		if c.field == fieldString && len(raw) < t.Length {
			raw += strings.Repeat("\x00", t.Length-len(raw))
		}
		return value.Bytes(raw), len(raw) <= t.MaxBytes()
	}
	text, _ := t.Collation.Decode(raw) // bytes that are ill-formed are kept
	if c.field == fieldString {
		text = strings.TrimRight(text, " ")
	}
	fits := c.field == fieldBlob || len(text) <= t.Length || t.Collation.Length(text) <= t.Length
	return value.Text(text), fits
}
