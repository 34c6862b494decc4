package table

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/txn"
)

// A long TEXT, BLOB or JSON value is stored apart from its row, so that only those who name it read or write it:
//
//	t | table id | largeValuesID | column id: 4 bytes | primary key parts  ->  the value's stored form
//
// Its field in the row is a reference: the value's XXH64, in 8 bytes. So the row changes whenever the
// value does, and whatever guards the row guards the value. Both are written in one transaction.

const (
	largeValuesID  = math.MaxUint32 // in the place of an index's id
	columnIDLength = 4
	// longestInRow is the most bytes that such a value has within its row. Format 1 kept all there.
	longestInRow = 8 << 10
)

var errLargeValue = errors.New("a value that is stored apart from its row is missing or damaged")

// MayLieApart reports whether a column's values can be stored apart from their rows.
func MayLieApart(c *catalog.Column) bool {
	return (c.Type.IsLargeString() || c.Type.Code == value.TypeJSON) && !c.IsVirtual()
}

// LiesApart reports whether v is stored apart when it is written to a column.
func LiesApart(c *catalog.Column, v value.Value) bool {
	return (len(v.Str()) > longestInRow || v.Kind() == value.KindUnread) && MayLieApart(c)
}

// HasLargeValues reports whether the stored form of a row refers to any.
func HasLargeValues(row []byte) bool { return len(row) > 0 && row[len(row)-1]&flagLarge != 0 }

func appendLargePrefix(buf []byte, t *catalog.Table, c *catalog.Column) []byte {
	return binary.BigEndian.AppendUint32(catalog.AppendIndexPrefix(buf, t.ID, largeValuesID), c.ID)
}

// AppendLargeKey appends the key of a column's value in the row at rowKey.
func AppendLargeKey(buf []byte, t *catalog.Table, c *catalog.Column, rowKey []byte) []byte {
	return append(appendLargePrefix(buf, t, c), primaryParts(t, rowKey)...)
}

// LargeSpan covers all of a column's values that lie apart.
func LargeSpan(t *catalog.Table, c *catalog.Column) txn.Span {
	prefix := appendLargePrefix(nil, t, c)
	return txn.Span{Start: prefix, End: AppendPrefixEnd(nil, prefix)}
}

func appendReference(buf []byte, c *catalog.Column, v value.Value) []byte {
	if v.Kind() == value.KindUnread {
		return append(buf, v.Str()...)
	}
	stored := value.AppendStored(buf, v, c.Type)
	return binary.LittleEndian.AppendUint64(stored[:len(buf)], xxhash.Sum64(stored[len(buf):]))
}

// A Fetch reads a key as the row being decoded was read.
type Fetch func(key []byte) ([]byte, error)

// FetchLargeBy lets the decoder read the values that lie apart, but for those of the columns at unread,
// which it gives as [value.Unread]. The key and value that are decoded must stay valid across a fetch.
func (d *Decoder) FetchLargeBy(fetch Fetch, unread []int) *Decoder {
	d.fetch = fetch
	for i := range d.fields {
		d.fields[i].unread = slices.Contains(unread, d.fields[i].position)
	}
	return d
}

func (d *Decoder) setLarge(s *source, rowKey, reference []byte, row []value.Value) error {
	if s.unread {
		row[s.position] = value.Unread(string(reference))
		return nil
	}
	if d.fetch == nil || len(reference) != 8 {
		return errLargeValue
	}
	stored, err := d.fetch(AppendLargeKey(nil, d.table, s.column, rowKey))
	if err != nil {
		return err
	}
	if xxhash.Sum64(stored) != binary.LittleEndian.Uint64(reference) {
		return errLargeValue
	}
	v, err := value.DecodeStored(string(stored), s.typ, nil)
	row[s.position] = v.FromApart()
	return err
}
