// Package jsonb holds JSON documents in the binary form that rows keep, and reads, prints, orders and edits them.
//
// A [Doc] is immutable, and reading a part of one copies nothing. Text, order and
// [Path] expressions follow MySQL. The binary form reaches the disk and must not change.
//
// The package is internal to Percolite and makes no promise to other programs.
package jsonb

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
)

// A Doc is a document, or a part of one, in the binary form that rows hold. The
// empty JSON is no document. A part is a substring of its whole, so reading one
// copies nothing. The first byte is the [Type], and the rest depends on it:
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
type Doc string

// A Type is the type of a JSON value. The numbers reach the disk, and their
// order is that in which values of different types compare, except that all numbers rank alike.
type Type uint8

// The JSON types.
const (
	Null Type = iota + 1
	Int
	Uint
	Double
	Decimal
	String
	Object
	Array
	False
	True
	Date
	Time
	DateTime
	Opaque
)

// MaxDepth is how deep arrays and objects may nest. It bounds every recursion over a document.
const MaxDepth = 100

var (
	// InvalidCast is raised for JSON that is not of the type wanted.
	InvalidCast = sqlerr.Define(3156, "22018", "Invalid JSON value for CAST to %s")
	// TooDeep is raised for a document that passes MaxJSONDepth.
	TooDeep = sqlerr.Define(3157, "22032", "The JSON document exceeds the maximum depth.")
)

// header is the length of a container's type and depth.
const header = 2

// Type returns the type of j.
func (j Doc) Type() Type { return Type(j[0]) }

// IsContainer reports whether j is an array or an object.
func (j Doc) IsContainer() bool { return j.Type() == Array || j.Type() == Object }

// Nesting returns how deep the arrays and objects of j nest; a scalar has none.
func (j Doc) Nesting() int {
	if !j.IsContainer() {
		return 0
	}
	return int(j[1])
}

// Len returns the number of elements of an array or members of an object. A scalar has none.
func (j Doc) Len() int {
	switch j.Type() {
	case Array:
		return j.word(0)
	case Object:
		return j.word(0) / 2
	}
	return 0
}

// At returns an array's element or an object's value by position.
func (j Doc) At(i int) Doc {
	if j.Type() == Object {
		i = 2*i + 1
	}
	return j.item(i)
}

// Key returns an object's key by position.
func (j Doc) Key(i int) string { return string(j.item(2 * i)) }

// Find returns the position of a key in an object, and whether it is there.
func (j Doc) Find(key string) (int, bool) {
	return sort.Find(j.Len(), func(i int) int { return compareKeys(key, j.Key(i)) })
}

// Member returns an object's value by key, or no document.
func (j Doc) Member(key string) Doc {
	if j.Type() == Object {
		if i, found := j.Find(key); found {
			return j.At(i)
		}
	}
	return ""
}

// Elements returns the elements of an array. Anything else stands for an array of itself alone.
func (j Doc) Elements() []Doc {
	if j.Type() != Array {
		return []Doc{j}
	}
	return j.items()
}

// A Member is a key of an object with its value.
type Member struct {
	Key   string
	Value Doc
}

// Members returns the members of an object.
func (j Doc) Members() []Member {
	members := make([]Member, j.Len())
	for i := range members {
		members[i] = Member{j.Key(i), j.At(i)}
	}
	return members
}

func wordWidth(containerLength int) int {
	switch {
	case containerLength <= math.MaxUint8:
		return 1
	case containerLength <= math.MaxUint16:
		return 2
	}
	return 4
}

// word returns a container's item count for 0, and after that the ends of its items.
func (j Doc) word(i int) (n int) {
	width := wordWidth(len(j))
	for b := range width {
		n |= int(j[header+i*width+b]) << (8 * b)
	}
	return n
}

func (j Doc) item(i int) Doc {
	items := j[header+(j.word(0)+1)*wordWidth(len(j)):]
	if i == 0 {
		return items[:j.word(1)]
	}
	return items[j.word(i):j.word(i+1)]
}

func (j Doc) items() []Doc {
	items := make([]Doc, j.word(0))
	for i := range items {
		items[i] = j.item(i)
	}
	return items
}

func compareKeys(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// NewArray makes an array. Whoever nests documents checks the result with Checked.
func NewArray(elements ...Doc) Doc { return newContainer(Array, elements) }

// NewObject makes an object, reordering members. Of equal keys the last one counts.
func NewObject(members ...Member) Doc {
	slices.SortStableFunc(members, func(a, b Member) int { return compareKeys(a.Key, b.Key) })
	items := make([]Doc, 0, 2*len(members))
	for i, m := range members {
		if i+1 == len(members) || members[i+1].Key != m.Key {
			items = append(items, Doc(m.Key), m.Value)
		}
	}
	return newContainer(Object, items)
}

func newContainer(t Type, items []Doc) Doc {
	length, nesting := header, 0
	for i, item := range items {
		length += len(item)
		if t == Array || i%2 == 1 {
			nesting = max(nesting, item.Nesting())
		}
	}
	width := 1
	for wordWidth(length+(len(items)+1)*width) > width {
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
	return Doc(b.String())
}

// BitSource is the source type of an opaque value made from a BIT.
const BitSource = 16

// TypeName names the type of j as JSON_TYPE does.
func (j Doc) TypeName() string {
	if j.Type() == Opaque && j[1] == BitSource {
		return "BIT"
	}
	return [...]string{
		Null: "NULL", Int: "INTEGER", Uint: "UNSIGNED INTEGER", Double: "DOUBLE", Decimal: "DECIMAL",
		String: "STRING", Object: "OBJECT", Array: "ARRAY", False: "BOOLEAN", True: "BOOLEAN",
		Date: "DATE", Time: "TIME", DateTime: "DATETIME", Opaque: "BLOB",
	}[j.Type()]
}
