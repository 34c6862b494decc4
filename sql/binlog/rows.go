package binlog

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// The body of an event of rows is:
//
//	| table id: 6 | flags: 2 | extra data | count of columns | one bitmap of columns, or two | images |
//
// An insert has an image of each row after it, a delete of each before it, and an update both. An image
// is a bitmap of NULLs, with a bit for each column that is present, and then the values that are not NULL.

// The flags of rows.
const (
	rowsEndStatement = 1
	// RowsUnchecked says that foreign keys were not enforced.
	RowsUnchecked = 2

	noExtraData = 2
)

// AppendRowsStart appends the part of a body before the count of columns.
func AppendRowsStart(buf []byte, tableID uint64, flags uint16) []byte {
	return le.AppendUint16(le.AppendUint16(appendNumber(buf, tableID, tableIDSize), flags), noExtraData)
}

// EndStatement marks an open event of rows as its statement's last, after which table maps are forgotten.
func EndStatement(event []byte) { event[HeaderSize+tableIDSize] |= rowsEndStatement }

// EndsStatement reports whether the body of rows has that mark.
func EndsStatement(body []byte) bool {
	return len(body) > tableIDSize && body[tableIDSize]&rowsEndStatement != 0
}

// AppendShape appends the count of columns and the bitmaps. One of them is nil, unless the event is an update.
func AppendShape(buf []byte, columns int, before, after Bitmap) []byte {
	return append(append(appendPacked(buf, uint64(columns)), before...), after...)
}

// An Encoder makes the images of a table's rows. It is immutable.
type Encoder struct {
	columns []Column
	types   []*value.Type
}

// NewEncoder returns the encoder of t.
func NewEncoder(t *catalog.Table) *Encoder {
	e := &Encoder{}
	for _, c := range LoggedColumns(t) {
		e.columns, e.types = append(e.columns, ColumnOf(c.Type)), append(e.types, c.Type)
	}
	return e
}

// Columns counts the columns that an image can have.
func (e *Encoder) Columns() int { return len(e.columns) }

// AppendImage appends the image of some columns of a row.
func (e *Encoder) AppendImage(buf []byte, present Bitmap, row []value.Value) []byte {
	nulls, n := len(buf), 0
	buf = append(buf, make([]byte, bitmapSize(present.count(len(e.columns))))...)
	for i, c := range e.columns {
		if !present.Has(i) {
			continue
		}
		if row[i].IsNull() {
			Bitmap(buf[nulls:]).Set(n)
		} else {
			buf = c.appendValue(buf, row[i], e.types[i])
		}
		n++
	}
	return buf
}

// Rows is the body of an event of rows, whose images are yet to be read.
type Rows struct {
	TableID uint64
	Flags   uint16
	// Before is nil for an insert, and After for a delete.
	Before, After Bitmap

	count  uint64
	images fields
}

// DecodeRows reads an event up to its images.
func DecodeRows(e Event) (*Rows, error) {
	f := fields{rest: e.Body}
	r := &Rows{TableID: f.number(tableIDSize), Flags: uint16(f.number(2))}
	kind := e.Type
	if kind >= TypeInsert {
		f.bytes(f.number(2) - noExtraData)
	} else {
		kind += TypeInsert - TypeInsertV1
	}
	r.count = f.packed()
	size := uint64(bitmapSize(int(min(r.count, maxColumns))))
	if kind != TypeInsert {
		r.Before = f.bytes(size)
	}
	if kind != TypeDelete {
		r.After = f.bytes(size)
	}
	r.images = f
	return r, f.check("an event of rows")
}

// More reports whether any images are left.
func (r *Rows) More() bool { return len(r.images.rest) > 0 }

// ReadImage reads the next image, which has the columns of m that are present, into row. types are those of the
// first columns of row, into which m's must fit. Any further columns of m are passed.
func (r *Rows) ReadImage(m *TableMap, present Bitmap, types []*value.Type, row []value.Value) error {
	count := present.count(len(m.Columns))
	if r.count != uint64(len(m.Columns)) || r.Before.count(len(m.Columns))+r.After.count(len(m.Columns)) == 0 {
		return corrupt("its rows do not match their table map")
	}
	nulls, n := Bitmap(r.images.bytes(uint64(bitmapSize(count)))), 0
	for i, c := range m.Columns {
		if !present.Has(i) {
			continue
		}
		v := value.Null
		if !nulls.Has(n) {
			raw := c.cut(&r.images)
			if i < len(types) && !r.images.short {
				var err error
				if v, err = c.decodeValue(raw, types[i]); err != nil {
					return err
				}
			}
		}
		if i < len(types) {
			row[i] = v
		}
		n++
	}
	return r.images.check("a row")
}
