package binlog

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/percolite/percolite/sql/value/jsonb"
	"github.com/percolite/percolite/sql/value/temporal"
)

// MySQL's binary JSON is a byte for the type, and then a value. A container's words have two bytes,
// or four in a large one, and its offsets count from its own start:
//
//	| count | size | for each key: offset, length: 2 | for each value: type: 1, offset | keys | values |
//
// A value that fits in a word stands in the place of its offset.
const (
	jsonObject  = 0
	jsonArray   = 2
	jsonLarge   = 1 // is added to those two
	jsonLiteral = 4
	jsonInt16   = 5
	jsonUint16  = 6
	jsonInt32   = 7
	jsonUint32  = 8
	jsonInt64   = 9
	jsonUint64  = 10
	jsonDouble  = 11
	jsonString  = 12
	jsonOpaque  = 15

	// jsonFractionBits is the room that a packed time has for its microseconds.
	jsonFractionBits = 24
)

var jsonLiterals = [...]jsonb.Doc{jsonb.NewNull(), jsonb.NewBool(true), jsonb.NewBool(false)}

// jsonSizes has the sizes of the values that have a fixed one.
var jsonSizes = [...]int{
	jsonLiteral: 1, jsonInt16: 2, jsonUint16: 2, jsonInt32: 4, jsonUint32: 4, jsonInt64: 8, jsonUint64: 8,
	jsonDouble: 8,
}

func fitsWord(kind byte, word int) bool {
	return kind >= jsonLiteral && kind <= jsonDouble && jsonSizes[kind] <= word
}

func appendJSON(buf []byte, doc jsonb.Doc) []byte {
	start := len(buf)
	buf, kind := appendJSONValue(append(buf, 0), doc)
	buf[start] = kind
	return buf
}

func appendJSONValue(buf []byte, doc jsonb.Doc) (_ []byte, kind byte) {
	switch doc.Type() {
	case jsonb.Object, jsonb.Array:
		return appendJSONContainer(buf, doc)
	case jsonb.Null:
		return append(buf, 0), jsonLiteral
	case jsonb.True:
		return append(buf, 1), jsonLiteral
	case jsonb.False:
		return append(buf, 2), jsonLiteral
	case jsonb.Int:
		n := doc.Int()
		kind = jsonInt16 + 2*oneIf(n != int64(int16(n))) + 2*oneIf(n != int64(int32(n)))
		return appendNumber(buf, uint64(n), jsonSizes[kind]), kind
	case jsonb.Uint:
		n := doc.Uint()
		kind = jsonUint16 + 2*oneIf(n > math.MaxUint16) + 2*oneIf(n > math.MaxUint32)
		return appendNumber(buf, n, jsonSizes[kind]), kind
	case jsonb.Double:
		return le.AppendUint64(buf, math.Float64bits(doc.Double())), jsonDouble
	case jsonb.String:
		return append(binary.AppendUvarint(buf, uint64(len(doc.Str()))), doc.Str()...), jsonString
	}
	field, data := opaqueOf(doc)
	return append(binary.AppendUvarint(append(buf, field), uint64(len(data))), data...), jsonOpaque
}

// opaqueOf returns the MySQL type and the bytes of a value that JSON itself lacks.
func opaqueOf(doc jsonb.Doc) (field byte, data []byte) {
	switch doc.Type() {
	case jsonb.Decimal:
		d := doc.Decimal()
		precision := max(d.IntegerDigits(), 1) + d.Scale()
		return fieldDecimal, appendDecimal([]byte{byte(precision), byte(d.Scale())}, d, precision, d.Scale())
	case jsonb.Time:
		n := packTime(time.Duration(doc.Int())*time.Microsecond, jsonFractionBits, 1)
		return fieldTime1, le.AppendUint64(nil, uint64(n))
	case jsonb.Date, jsonb.DateTime:
		field = fieldDateTime1
		if doc.Type() == jsonb.Date {
			field = fieldDate
		}
		d := temporal.Unpack(uint64(doc.Int()))
		return field, le.AppendUint64(nil, uint64(packDateTime(d)<<jsonFractionBits|int64(d.Micro)))
	}
	return doc.Source(), []byte(doc.Bytes())
}

func appendJSONContainer(buf []byte, doc jsonb.Doc) (_ []byte, kind byte) {
	c := jsonContainer{kinds: make([]byte, doc.Len()), ends: make([]int, doc.Len()+1)}
	kind = jsonArray
	for i := range doc.Len() {
		if doc.Type() == jsonb.Object {
			c.keys = append(c.keys, doc.Key(i))
		}
		c.values, c.kinds[i] = appendJSONValue(c.values, doc.At(i))
		c.ends[i+1] = len(c.values)
	}
	if doc.Type() == jsonb.Object {
		kind = jsonObject
	}
	if c.size(2) > math.MaxUint16 {
		return c.append(buf, 4), kind + jsonLarge
	}
	return c.append(buf, 2), kind
}

// A jsonContainer is one whose values have been encoded, so that its size is known.
type jsonContainer struct {
	keys          []string
	kinds, values []byte
	// ends has where each value ends, after a zero.
	ends []int
}

func (c *jsonContainer) value(i int) []byte { return c.values[c.ends[i]:c.ends[i+1]] }

func (c *jsonContainer) headSize(word int) int {
	return 2*word + len(c.keys)*(word+2) + len(c.kinds)*(1+word)
}

func (c *jsonContainer) size(word int) int {
	size := c.headSize(word)
	for _, key := range c.keys {
		size += len(key)
	}
	for i, kind := range c.kinds {
		if !fitsWord(kind, word) {
			size += len(c.value(i))
		}
	}
	return size
}

func (c *jsonContainer) append(buf []byte, word int) []byte {
	buf = appendNumber(appendNumber(buf, uint64(len(c.kinds)), word), uint64(c.size(word)), word)
	offset := c.headSize(word)
	for _, key := range c.keys {
		buf = appendNumber(appendNumber(buf, uint64(offset), word), uint64(len(key)), 2)
		offset += len(key)
	}
	for i, kind := range c.kinds {
		n := uint64(offset)
		switch {
		case kind == jsonInt16:
			n = uint64(int16(littleEndian(c.value(i))))
		case fitsWord(kind, word):
			n = littleEndian(c.value(i))
		default:
			offset += len(c.value(i))
		}
		buf = appendNumber(append(buf, kind), n, word)
	}
	for _, key := range c.keys {
		buf = append(buf, key...)
	}
	for i, kind := range c.kinds {
		if !fitsWord(kind, word) {
			buf = append(buf, c.value(i)...)
		}
	}
	return buf
}
