package value

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

// A JSON is a document, or a part of one, in the binary form that rows hold. The
// empty JSON is no document. A part is a substring of its whole, so reading one
// copies nothing. The first byte is the [JSONType], and the rest depends on it:
//
//	null, false, true     nothing
//	integer               zigzag varint
//	unsigned integer      varint
//	double                8 bytes, big-endian
//	decimal               its text
//	string                UTF-8
//	date, time, datetime  zigzag varint of the ordinal
//	opaque                | MySQL's number for the source type: 1 | bytes |
//	array, object         | depth: 1 | item count: w | end of each item: w | items |
//
// The items of an array are its elements. Those of an object are each key's
// UTF-8 followed by its value, shorter keys first and then in byte order. Ends
// count from the first item. w is 1 if the container is shorter than 2^8 bytes,
// 2 if shorter than 2^16, and otherwise 4; these integers are little-endian.
type JSON string

// A JSONType is the type of a JSON value. The numbers reach the disk, and their
// order is that in which values of different types compare, except that all numbers rank alike.
type JSONType uint8

// The JSON types.
const (
	JSONNull JSONType = iota + 1
	JSONInt
	JSONUint
	JSONDouble
	JSONDecimal
	JSONString
	JSONObject
	JSONArray
	JSONFalse
	JSONTrue
	JSONDate
	JSONTime
	JSONDateTime
	JSONOpaque
)

// MaxJSONDepth is how deep arrays and objects may nest. It bounds every recursion over a document.
const MaxJSONDepth = 100

var (
	// InvalidJSONCast is raised for JSON that is not of the type wanted.
	InvalidJSONCast = sqlerr.Define(3156, "22018", "Invalid JSON value for CAST to %s")
	// JSONTooDeep is raised for a document that passes MaxJSONDepth.
	JSONTooDeep = sqlerr.Define(3157, "22032", "The JSON document exceeds the maximum depth.")
)

// jsonHeader is the length of a container's type and depth.
const jsonHeader = 2

// JSON returns the document in a KindJSON.
func (v Value) JSON() JSON { return JSON(v.s) }

// Value wraps j. No document is NULL.
func (j JSON) Value() Value {
	if j == "" {
		return Null
	}
	return Value{kind: KindJSON, s: string(j)}
}

// Type returns the type of j.
func (j JSON) Type() JSONType { return JSONType(j[0]) }

// IsContainer reports whether j is an array or an object.
func (j JSON) IsContainer() bool { return j.Type() == JSONArray || j.Type() == JSONObject }

// Nesting returns how deep the arrays and objects of j nest; a scalar has none.
func (j JSON) Nesting() int {
	if !j.IsContainer() {
		return 0
	}
	return int(j[1])
}

// Len returns the number of elements of an array or members of an object. A scalar has none.
func (j JSON) Len() int {
	switch j.Type() {
	case JSONArray:
		return j.word(0)
	case JSONObject:
		return j.word(0) / 2
	}
	return 0
}

// At returns an array's element or an object's value by position.
func (j JSON) At(i int) JSON {
	if j.Type() == JSONObject {
		i = 2*i + 1
	}
	return j.item(i)
}

// Key returns an object's key by position.
func (j JSON) Key(i int) string { return string(j.item(2 * i)) }

// Find returns the position of a key in an object, and whether it is there.
func (j JSON) Find(key string) (int, bool) {
	return sort.Find(j.Len(), func(i int) int { return compareJSONKeys(key, j.Key(i)) })
}

// Member returns an object's value by key, or no document.
func (j JSON) Member(key string) JSON {
	if j.Type() == JSONObject {
		if i, found := j.Find(key); found {
			return j.At(i)
		}
	}
	return ""
}

// Elements returns the elements of an array. Anything else stands for an array of itself alone.
func (j JSON) Elements() []JSON {
	if j.Type() != JSONArray {
		return []JSON{j}
	}
	return j.items()
}

// A JSONMember is a key of an object with its value.
type JSONMember struct {
	Key   string
	Value JSON
}

// Members returns the members of an object.
func (j JSON) Members() []JSONMember {
	members := make([]JSONMember, j.Len())
	for i := range members {
		members[i] = JSONMember{j.Key(i), j.At(i)}
	}
	return members
}

// Str returns the characters of a string.
func (j JSON) Str() string { return string(j[1:]) }

func jsonWordWidth(containerLength int) int {
	switch {
	case containerLength <= math.MaxUint8:
		return 1
	case containerLength <= math.MaxUint16:
		return 2
	}
	return 4
}

// word returns a container's item count for 0, and after that the ends of its items.
func (j JSON) word(i int) (n int) {
	width := jsonWordWidth(len(j))
	for b := range width {
		n |= int(j[jsonHeader+i*width+b]) << (8 * b)
	}
	return n
}

func (j JSON) item(i int) JSON {
	items := j[jsonHeader+(j.word(0)+1)*jsonWordWidth(len(j)):]
	if i == 0 {
		return items[:j.word(1)]
	}
	return items[j.word(i):j.word(i+1)]
}

func (j JSON) items() []JSON {
	items := make([]JSON, j.word(0))
	for i := range items {
		items[i] = j.item(i)
	}
	return items
}

func compareJSONKeys(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// NewJSONArray makes an array. Whoever nests documents checks the result with Checked.
func NewJSONArray(elements ...JSON) JSON { return newJSONContainer(JSONArray, elements) }

// NewJSONObject makes an object, reordering members. Of equal keys the last one counts.
func NewJSONObject(members ...JSONMember) JSON {
	slices.SortStableFunc(members, func(a, b JSONMember) int { return compareJSONKeys(a.Key, b.Key) })
	items := make([]JSON, 0, 2*len(members))
	for i, m := range members {
		if i+1 == len(members) || members[i+1].Key != m.Key {
			items = append(items, JSON(m.Key), m.Value)
		}
	}
	return newJSONContainer(JSONObject, items)
}

func newJSONContainer(t JSONType, items []JSON) JSON {
	length, nesting := jsonHeader, 0
	for i, item := range items {
		if length += len(item); t == JSONArray || i%2 == 1 {
			nesting = max(nesting, item.Nesting())
		}
	}
	width := 1
	for jsonWordWidth(length+(len(items)+1)*width) > width {
		width *= 2
	}
	var b strings.Builder
	b.Grow(length + (len(items)+1)*width)
	b.WriteByte(byte(t))
	b.WriteByte(byte(min(nesting+1, math.MaxUint8)))
	writeWord := func(n int) {
		for i := range width {
			b.WriteByte(byte(n >> (8 * i)))
		}
	}
	writeWord(len(items))
	end := 0
	for _, item := range items {
		end += len(item)
		writeWord(end)
	}
	for _, item := range items {
		b.WriteString(string(item))
	}
	return JSON(b.String())
}

// Checked is Value for a document that was put together, and so may nest too deep.
func (j JSON) Checked() (Value, error) {
	if j != "" && j.Nesting() > MaxJSONDepth {
		return Null, JSONTooDeep.New()
	}
	return j.Value(), nil
}

// NewJSONString makes a string.
func NewJSONString(text string) JSON { return JSONString.with(text) }

// NewJSONBool makes true or false.
func NewJSONBool(b bool) JSON {
	if b {
		return JSONTrue.with("")
	}
	return JSONFalse.with("")
}

func (t JSONType) with(payload string) JSON { return JSON(string(rune(t)) + payload) }

func (t JSONType) withVarint(n int64) JSON {
	return JSON(binary.AppendVarint(append(make([]byte, 0, 16), byte(t)), n))
}

// JSONOf turns an SQL value of type t into the JSON value like it. A string is not parsed.
func JSONOf(v Value, t *Type) JSON {
	switch v.kind {
	case KindNull:
		return JSONNull.with("")
	case KindJSON:
		return v.JSON()
	case KindInt:
		return JSONInt.withVarint(v.Int())
	case KindUint:
		return JSON(binary.AppendUvarint([]byte{byte(JSONUint)}, v.n))
	case KindFloat, KindDouble:
		return JSON(binary.BigEndian.AppendUint64([]byte{byte(JSONDouble)}, v.n))
	case KindDecimal:
		return JSONDecimal.with(v.Decimal().Unhidden().String())
	case KindDate:
		return JSONDate.withVarint(v.Int())
	case KindTime:
		return JSONTime.withVarint(v.Int())
	case KindDateTime:
		return JSONDateTime.withVarint(v.Int())
	case KindBytes, KindBit:
		return JSONOpaque.with(string([]byte{opaqueJSONSource(t.Code)}) + v.String())
	}
	return NewJSONString(v.s)
}

// jsonBitSource is the source type of an opaque value made from a BIT.
const jsonBitSource = 16

// opaqueJSONSource returns the number by which MySQL's protocol knows a binary type.
func opaqueJSONSource(code Code) byte {
	switch code {
	case TypeBit:
		return jsonBitSource
	case TypeTinyText:
		return 249
	case TypeMediumText:
		return 250
	case TypeLongText:
		return 251
	case TypeText:
		return 252
	case TypeChar:
		return 254
	}
	return 15
}

// Scalar returns the SQL value in a number, string, boolean, time or opaque value, and otherwise NULL.
func (j JSON) Scalar() Value {
	switch t := j.Type(); t {
	case JSONFalse, JSONTrue:
		return Bool(t == JSONTrue)
	case JSONInt:
		return Int(j.varint())
	case JSONUint:
		n, _ := binary.Uvarint([]byte(j[1:]))
		return Uint(n)
	case JSONDouble:
		return Double(math.Float64frombits(binary.BigEndian.Uint64([]byte(j[1:]))))
	case JSONDecimal:
		d, _ := ParseDecimal(j.Str())
		return d.Value()
	case JSONString:
		return Text(j.Str())
	case JSONDate:
		return Value{kind: KindDate, n: uint64(j.varint())}
	case JSONTime:
		return Value{kind: KindTime, detail: MaxTimeScale, n: uint64(j.varint())}
	case JSONDateTime:
		return Value{kind: KindDateTime, detail: MaxTimeScale, n: uint64(j.varint())}
	case JSONOpaque:
		return Bytes(string(j[2:]))
	}
	return Null
}

func (j JSON) varint() int64 {
	n, _ := binary.Varint([]byte(j[1:]))
	return n
}

// jsonNumber returns the number that j stands for. Only numbers, booleans and numerals do so without a warning.
func (c *Context) jsonNumber(j JSON) Value {
	v := j.Scalar()
	if j.IsNumber() || v.kind == KindInt {
		return v
	}
	var n numeral
	if v.kind == KindText {
		n = scanNumeral(v.s)
	}
	if n.text == "" || n.rest != "" {
		c.BadData(InvalidJSONCast.New("a number"))
	}
	if n.text == "" {
		return Int(0)
	}
	return Text(v.s[:len(v.s)-len(n.rest)])
}

// TypeName names the type of j as JSON_TYPE does.
func (j JSON) TypeName() string {
	if j.Type() == JSONOpaque && j[1] == jsonBitSource {
		return "BIT"
	}
	return [...]string{
		JSONNull: "NULL", JSONInt: "INTEGER", JSONUint: "UNSIGNED INTEGER", JSONDouble: "DOUBLE", JSONDecimal: "DECIMAL",
		JSONString: "STRING", JSONObject: "OBJECT", JSONArray: "ARRAY", JSONFalse: "BOOLEAN", JSONTrue: "BOOLEAN",
		JSONDate: "DATE", JSONTime: "TIME", JSONDateTime: "DATETIME", JSONOpaque: "BLOB",
	}[j.Type()]
}
