package table

import (
	"encoding/binary"
	"math"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// A row value has one field for each column id below its count, so any column is found without a search:
//
//	+---------+-----+---------+-------+-----+-------+--------------+-------------+-------+-------+
//	| field 0 | ... | field n | end 0 | ... | end n | large bitmap | NULL bitmap | count | flags |
//	+---------+-----+---------+-------+-----+-------+--------------+-------------+-------+-------+
//
// A field is a value's stored form. It is empty for NULL, for a dropped column and
// for a column that the key gives back. Ends are little-endian offsets of 1, 2 or
// 4 bytes, the fewest that will do. The count is one byte, or two under flagWide.
// A field in the large bitmap is a reference instead: see large.go.
//
// A column whose id is not below the count was added after the row was written,
// and reads as its Fill. Neither adding nor dropping a column rewrites a row.
const (
	widthMask = 0b0011 // the base-2 logarithm of an end's width
	flagNulls = 0b0100 // the NULL bitmap is present
	flagWide  = 0b1000
	flagLarge = 0b1_0000 // the large bitmap is present
	allFlags  = widthMask | flagNulls | flagWide | flagLarge
)

// fieldsOnStack is how many fields a row may have before encoding it allocates.
const fieldsOnStack = 64

// AppendRowValue appends the stored form of row, which is never empty.
func AppendRowValue(buf []byte, t *catalog.Table, row []value.Value) []byte {
	var fieldRoom [fieldsOnStack]uint32
	var nullRoom [fieldsOnStack / 8]byte
	fields := appendFieldColumns(fieldRoom[:0], t)
	nulls := append(nullRoom[:0], make([]byte, (len(fields)+7)/8)...)
	var large []byte
	start, flags := len(buf), byte(0)
	for id, column := range fields {
		switch {
		case column == 0:
		case row[column-1].IsNull():
			nulls[id/8] |= 1 << (id % 8)
			flags |= flagNulls
		case LiesApart(t.Columns[column-1], row[column-1]):
			if large == nil {
				large = make([]byte, len(nulls))
			}
			large[id/8] |= 1 << (id % 8)
			flags |= flagLarge
			buf = appendReference(buf, t.Columns[column-1], row[column-1])
		default:
			buf = value.AppendStored(buf, row[column-1], t.Columns[column-1].Type)
		}
		fields[id] = uint32(len(buf) - start) // from here on, the field's end
	}
	buf, logWidth := appendEnds(buf, fields, len(buf)-start)
	buf = append(buf, large...)
	if flags&flagNulls != 0 {
		buf = append(buf, nulls...)
	}
	if len(fields) > math.MaxUint8 {
		return append(binary.LittleEndian.AppendUint16(buf, uint16(len(fields))), flags|logWidth|flagWide)
	}
	return append(buf, byte(len(fields)), flags|logWidth)
}

// appendFieldColumns lists, by id, one more than the position of the column that fills each field, or 0.
func appendFieldColumns(fields []uint32, t *catalog.Table) []uint32 {
	for position, column := range t.Columns {
		for len(fields) <= int(column.ID) {
			fields = append(fields, 0)
		}
		fields[column.ID] = uint32(position + 1)
	}
	for _, part := range t.Indexes[0].Parts {
		if givesBack(t, part) {
			fields[t.Columns[part.Column].ID] = 0
		}
	}
	return fields
}

func appendEnds(buf []byte, ends []uint32, size int) (_ []byte, logWidth byte) {
	switch {
	case size <= math.MaxUint8:
		for _, end := range ends {
			buf = append(buf, byte(end))
		}
		return buf, 0
	case size <= math.MaxUint16:
		for _, end := range ends {
			buf = binary.LittleEndian.AppendUint16(buf, uint16(end))
		}
		return buf, 1
	}
	for _, end := range ends {
		buf = binary.LittleEndian.AppendUint32(buf, end)
	}
	return buf, 2
}

// A rowValue is a stored row cut into its sections.
type rowValue struct {
	fields, ends, large, nulls []byte
	count                      int
	logWidth                   byte
}

// open finds the sections of val, and reports whether they fit in it.
func (r *rowValue) open(val []byte) bool {
	if len(val) < 2 {
		return false
	}
	flags, end := val[len(val)-1], len(val)-2
	r.count, r.logWidth, r.large, r.nulls = int(val[end]), flags&widthMask, nil, nil
	if flags&flagWide != 0 {
		end--
		if end < 0 {
			return false
		}
		r.count = int(binary.LittleEndian.Uint16(val[end:]))
	}
	if flags&flagNulls != 0 {
		start := end - (r.count+7)/8
		if start < 0 {
			return false
		}
		r.nulls, end = val[start:end], start
	}
	if flags&flagLarge != 0 {
		start := end - (r.count+7)/8
		if start < 0 {
			return false
		}
		r.large, end = val[start:end], start
	}
	start := end - r.count<<r.logWidth
	if start < 0 || r.logWidth > 2 || flags > allFlags {
		return false
	}
	r.fields, r.ends = val[:start], val[start:end]
	return true
}

func hasBit(bitmap []byte, id int) bool { return bitmap != nil && bitmap[id/8]&(1<<(id%8)) != 0 }

// field returns the field for an id below the count, and whether it lies within the row.
func (r *rowValue) field(id int) ([]byte, bool) {
	start, end := 0, r.end(id)
	if id > 0 {
		start = r.end(id - 1)
	}
	if start > end || end > len(r.fields) {
		return nil, false
	}
	return r.fields[start:end], true
}

func (r *rowValue) end(id int) int {
	switch r.logWidth {
	case 0:
		return int(r.ends[id])
	case 1:
		return int(binary.LittleEndian.Uint16(r.ends[2*id:]))
	}
	return int(binary.LittleEndian.Uint32(r.ends[4*id:]))
}
