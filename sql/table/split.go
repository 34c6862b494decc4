package table

import (
	"time"

	"github.com/percolite/percolite/sql/value"
)

// IsField reports whether [Decoder.Split] gives the stored form of a chosen column, rather than its value.
func (d *Decoder) IsField(position int) bool {
	for i := range d.fields {
		if d.fields[i].position == position {
			return true
		}
	}
	return false
}

// Split is Decode in UTC for a reader of whole columns. It leaves the fields of a row in their stored forms,
// which it puts in stored by position: as parts of val, or nil for NULL. It reports false if one lies apart.
func (d *Decoder) Split(key, val []byte, row []value.Value, stored [][]byte) (bool, error) {
	if len(d.fields) == 0 {
		return true, d.Decode(key, val, time.UTC, row)
	}
	var r rowValue
	if len(key) < d.prefixLength || !r.open(val) {
		return false, errDamaged
	}
	if err := decodeParts(d.parts, key[d.prefixLength:], time.UTC, row); err != nil {
		return false, err
	}
	for i := range d.fields {
		s := &d.fields[i]
		switch id := int(s.column.ID); {
		case id >= r.count:
			stored[s.position] = s.column.Fill
		case hasBit(r.large, id):
			return false, nil
		case hasBit(r.nulls, id):
			stored[s.position] = nil
		default:
			field, ok := r.field(id)
			if !ok {
				return false, errDamaged
			}
			stored[s.position] = field
		}
	}
	return true, nil
}
