package table

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/value"
)

// An index that is not an ordered one has any number of entries for a row:
//
//	full-text     t | table id | index id | term | primary key parts   -> header | the term's count, as a varint
//	multi-valued  t | table id | index id | parts | primary key parts  -> header
//	spatial       t | table id | index id | cell | primary key parts   -> header
//
// The header is that of entry.go, and no copies follow it. In a multi-valued entry one element stands for the array,
// or NULL if there is none, and a unique one has the shorter form of any unique entry.

// An Entry is a key of a secondary index, and its value.
type Entry struct {
	Key, Value []byte
	// Unique is set if no other row may have the key.
	Unique bool
}

// Entries makes the entries of one row at a time. The zero value is ready, and reuses its memory.
type Entries struct {
	list  []Entry
	bytes []byte
	terms fulltext.Counter
}

// Of returns the entries of row, which may be nil, in a secondary index of any kind. They are in the order of their
// keys, which differ, and are valid until the next call.
func (e *Entries) Of(t *catalog.Table, index *catalog.Index, row []value.Value, rowKey []byte) []Entry {
	const mostKept = 256 << 10 // since a writer lasts as long as its plan
	if cap(e.bytes) > mostKept {
		*e = Entries{}
	}
	e.list, e.bytes = e.list[:0], e.bytes[:0]
	if row == nil {
		return nil
	}
	switch index.Kind {
	case catalog.OrderedIndex:
		var unique bool
		e.bytes, unique = AppendIndexKey(e.bytes, t, index, row, rowKey)
		end := len(e.bytes)
		e.bytes = AppendIndexValue(e.bytes, t, index, row, rowKey)
		e.list = append(e.list, Entry{e.bytes[:end:end], e.bytes[end:], unique})
	case catalog.FullTextIndex:
		e.addPostings(t, index, row, primaryParts(t, rowKey))
	case catalog.MultiValuedIndex:
		e.addElements(t, index, row, primaryParts(t, rowKey))
	case catalog.SpatialIndex:
		var room [4]spatial.Cell
		for _, cell := range spatial.AppendCells(room[:0], row[index.Parts[0].Column].Str()) {
			start := e.begin(t, index)
			e.bytes = AppendCell(e.bytes, cell)
			e.finish(start, primaryParts(t, rowKey), false, 0)
		}
	}
	return e.list
}

// begin starts a key, and returns where.
func (e *Entries) begin(t *catalog.Table, index *catalog.Index) (start int) {
	start = len(e.bytes)
	e.bytes = AppendIndexPrefix(e.bytes, t, index)
	return start
}

// finish completes the entry whose key starts at start. Its value ends with count, unless that is zero.
func (e *Entries) finish(start int, primary []byte, unique bool, count int) {
	if !unique {
		e.bytes = append(e.bytes, primary...)
	}
	end := len(e.bytes)
	e.bytes = appendHeader(e.bytes, primary, unique)
	if count > 0 {
		e.bytes = binary.AppendUvarint(e.bytes, uint64(count))
	}
	e.list = append(e.list, Entry{e.bytes[start:end:end], slices.Clip(e.bytes[end:]), unique})
}

func (e *Entries) addPostings(t *catalog.Table, index *catalog.Index, row []value.Value, primary []byte) {
	analyzer := fulltext.AnalyzerOf(t, index)
	for _, part := range index.Parts {
		e.terms.Add(analyzer, row[part.Column].Str())
	}
	e.terms.Drain(func(term []byte, count int) {
		start := e.begin(t, index)
		e.bytes = append(e.bytes, term...)
		e.finish(start, primary, false, count)
	})
}

// OpenPosting returns the primary key parts and the count in an entry of a full-text index.
func OpenPosting(key, val []byte) (primary []byte, count int, err error) {
	primary, rest, err := openEntry(key, val)
	n, size := binary.Uvarint(rest)
	if err != nil || size <= 0 {
		return nil, 0, errDamaged
	}
	return primary, int(n), nil
}

// addElements relies on the array's being as package multivalue makes it: distinct values, in order.
func (e *Entries) addElements(t *catalog.Table, index *catalog.Index, row []value.Value, primary []byte) {
	at := t.ArrayPart(index)
	array, count := row[index.Parts[at].Column], 0
	if !array.IsNull() {
		count = array.JSON().Len()
	}
	for i := range max(count, 1) {
		start := e.begin(t, index)
		for n, part := range index.Parts {
			switch {
			case n != at:
				e.bytes = AppendKeyPart(e.bytes, t, part, row[part.Column])
			case count == 0:
				e.bytes = AppendElement(e.bytes, t, part, value.Null)
			default:
				e.bytes = AppendElement(e.bytes, t, part, value.JSONScalar(array.JSON().At(i)))
			}
		}
		e.finish(start, primary, count > 0 && isUniqueEntry(index, row), 0)
	}
}

// AppendElement appends v as the part of a multi-valued index's key that stands for the array.
func AppendElement(buf []byte, t *catalog.Table, part catalog.IndexPart, v value.Value) []byte {
	return value.AppendKey(buf, v, t.Columns[part.Column].Element)
}

// AppendCell appends the part of a spatial index's key that is a cell.
func AppendCell(buf []byte, cell spatial.Cell) []byte {
	return binary.BigEndian.AppendUint64(buf, uint64(cell))
}

// FindEntry returns the one of a row's entries that has a key.
func FindEntry(entries []Entry, key []byte) (Entry, bool) {
	i, found := slices.BinarySearchFunc(entries, key, func(e Entry, key []byte) int { return bytes.Compare(e.Key, key) })
	if !found {
		return Entry{}, false
	}
	return entries[i], true
}

// ReadsValue reports whether the decoder needs more than an entry's key.
func (d *Decoder) ReadsValue() bool { return len(d.fields)+len(d.primary)+len(d.copies) > 0 }
