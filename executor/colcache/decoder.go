package colcache

import (
	"context"
	"slices"
	"time"
	"unsafe"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A decoder turns the entries of an index into chunks of chosen columns.
type decoder struct {
	positions []int
	entries   *table.Decoder
	columns   []column
	// row and stored are by position, and hold the present entry.
	row    []value.Value
	stored [][]byte
}

type column struct {
	vector.Builder
	position int
	typ      *value.Type
	isField  bool
}

func newDecoder(t *catalog.Table, index *catalog.Index, positions []int) *decoder {
	d := &decoder{
		positions: slices.Clone(positions), entries: table.NewDecoder(t, index, positions),
		row: make([]value.Value, len(t.Columns)), stored: make([][]byte, len(t.Columns)),
	}
	for _, position := range positions {
		d.columns = append(d.columns,
			column{position: position, typ: t.Columns[position].Type, isField: d.entries.IsField(position)})
	}
	return d
}

// An ending says why a chunk has no more rows.
type ending uint8

const (
	atEnd        ending = iota // the iterator has ended
	atLimit                    // the iterator is at the chunk's last row
	atLargeValue               // the iterator is at a row that cannot be in a chunk
)

// checkInterval is how many rows pass between two looks at a chunk's size, and at the context.
const checkInterval = 32

func (d *decoder) read(ctx context.Context, entries txn.Iterator, maxRows, maxBytes int) (*Chunk, ending, error) {
	for i := range d.columns {
		d.columns[i].Reset(d.columns[i].Cells)
	}
	rows := 0
	for entries.Next() {
		if ok, err := d.add(entries); !ok || err != nil {
			return d.chunk(rows), atLargeValue, err
		}
		rows++
		if rows == maxRows || rows%checkInterval == 0 && (d.size(rows) >= maxBytes || ctx.Err() != nil) {
			return d.chunk(rows), atLimit, context.Cause(ctx)
		}
	}
	return d.chunk(rows), atEnd, entries.Err()
}

func (d *decoder) size(rows int) int {
	const cellSize = 8
	size := cellSize * rows * len(d.columns)
	for i := range d.columns {
		size += d.columns[i].Pool.Size()
	}
	return size
}

func (d *decoder) add(entry txn.Iterator) (bool, error) {
	if len(d.columns) == 0 {
		return true, nil
	}
	if ok, err := d.entries.Split(entry.Key(), entry.Value(), d.row, d.stored); !ok || err != nil {
		return false, err
	}
	for i := range d.columns {
		c := &d.columns[i]
		if !c.isField {
			c.Add(d.row[c.position])
		} else if err := c.addStored(d.stored[c.position]); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *column) addStored(stored []byte) error {
	if stored == nil {
		c.AddCell(vector.Null)
		return nil
	}
	if c.Pool == nil {
		if cell, ok := value.StoredInt(stored, c.typ, c.Shape); ok && cell != vector.Null {
			c.AddCell(cell)
			return nil
		}
	}
	// The builder copies what it keeps.
	borrowed := unsafe.String(unsafe.SliceData(stored), len(stored))
	if c.HoldsStrings() {
		c.AddString(borrowed)
		return nil
	}
	v, err := value.DecodeStored(borrowed, c.typ, time.UTC)
	c.Add(v)
	return err
}

func (d *decoder) chunk(rows int) *Chunk {
	chunk := &Chunk{Rows: rows, Columns: make([]*vector.Packed, len(d.row))}
	for i := range d.columns {
		c := &d.columns[i]
		c.Trim()
		chunk.Columns[c.position] = vector.Pack(c.Vector)
	}
	return chunk
}
