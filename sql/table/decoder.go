package table

import (
	"slices"
	"time"
	"unsafe"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// A Decoder reads chosen columns from the entries of one index. It serves one goroutine.
type Decoder struct {
	table        *catalog.Table
	fetch        Fetch
	clustered    bool
	prefixLength int
	// parts, primary and copies end with the last one wanted; the rest need not be walked.
	parts   []source // of the index's own key
	primary []source // of the primary key, in a secondary index
	copies  []source // in an entry's value
	fields  []source // in a row's value
	strings arena
	// lent holds the strings that last only until the next row.
	lent []byte
}

// A source is a place in an entry that holds a column.
type source struct {
	column               *catalog.Column
	typ                  *value.Type
	position             int
	wanted, unread, lent bool
	descending           bool
	// shares is set if a decoded value points into its stored form.
	shares bool
}

// NewRowDecoder prepares to decode every column of t's rows.
func NewRowDecoder(t *catalog.Table) *Decoder {
	all := make([]int, len(t.Columns))
	for i := range all {
		all[i] = i
	}
	return NewDecoder(t, t.Indexes[0], all)
}

// NewDecoder prepares to decode the columns at these positions, which the index must cover.
func NewDecoder(t *catalog.Table, index *catalog.Index, columns []int) *Decoder {
	d := &Decoder{table: t, clustered: index.ID == t.Indexes[0].ID, prefixLength: prefixLength(t, index)}
	missing := make([]bool, len(t.Columns))
	for _, position := range columns {
		missing[position] = true
	}
	// Each column is read from the first place that gives it.
	claim := func(part catalog.IndexPart, gives bool) source {
		column := t.Columns[part.Column]
		s := source{column: column, typ: column.Type, position: part.Column, descending: part.Descending}
		s.shares = column.Type.IsString() || column.Type.Code == value.TypeJSON
		if gives && missing[part.Column] {
			s.wanted, missing[part.Column] = true, false
		}
		return s
	}
	claimKey := func(index *catalog.Index) (parts []source) {
		for _, part := range index.Parts {
			parts = append(parts, claim(part, givesBack(t, part)))
			if !d.clustered && isCopied(t, part) {
				d.copies = append(d.copies, claim(part, true))
			}
		}
		return trimUnwanted(parts)
	}
	d.parts = claimKey(index)
	if !d.clustered {
		d.primary = claimKey(t.Indexes[0])
		d.copies = trimUnwanted(d.copies)
		return d
	}
	for position := range missing {
		if missing[position] {
			d.fields = append(d.fields, claim(catalog.IndexPart{Column: position}, true))
		}
	}
	return d
}

func trimUnwanted(sources []source) []source {
	for len(sources) > 0 && !sources[len(sources)-1].wanted {
		sources = sources[:len(sources)-1]
	}
	return sources
}

// Lend lets the values of the columns at these positions be overwritten by the next Decode.
func (d *Decoder) Lend(columns []int) *Decoder {
	for i := range d.fields {
		d.fields[i].lent = slices.Contains(columns, d.fields[i].position)
	}
	return d
}

// Decode sets the chosen columns of row, and no others. The values share no memory with key or val.
func (d *Decoder) Decode(key, val []byte, zone *time.Location, row []value.Value) error {
	if len(key) < d.prefixLength {
		return errDamaged
	}
	if len(d.parts) > 0 {
		if err := decodeParts(d.parts, key[d.prefixLength:], zone, row); err != nil {
			return err
		}
	}
	switch {
	case len(d.fields) > 0:
		return d.decodeFields(key, val, zone, row)
	case len(d.primary)+len(d.copies) > 0:
		return d.decodeEntry(key, val, zone, row)
	}
	return nil
}

func decodeParts(parts []source, key []byte, zone *time.Location, row []value.Value) error {
	for i := range parts {
		part := &parts[i]
		length, err := value.KeyLength(key, part.typ, part.descending)
		if err == nil && part.wanted {
			row[part.position], err = value.DecodeKey(key[:length], part.typ, part.descending, zone)
		}
		if err != nil {
			return err
		}
		key = key[length:]
	}
	return nil
}

func (d *Decoder) decodeFields(key, val []byte, zone *time.Location, row []value.Value) error {
	var stored rowValue
	if !stored.open(val) {
		return errDamaged
	}
	d.lent = d.lent[:0]
	for i := range d.fields {
		s := &d.fields[i]
		id := int(s.column.ID)
		field, isNull, ok := s.column.Fill, s.column.Fill == nil, true
		if id < stored.count {
			isNull = hasBit(stored.nulls, id)
			field, ok = stored.field(id)
		}
		if !ok {
			return errDamaged
		}
		var err error
		if id < stored.count && hasBit(stored.large, id) {
			err = d.setLarge(s, key, field, row)
		} else {
			err = d.set(s, field, isNull, zone, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) decodeEntry(key, val []byte, zone *time.Location, row []value.Value) error {
	primary, copies, err := openEntry(key, val)
	if err == nil {
		err = decodeParts(d.primary, primary, zone, row)
	}
	for i := 0; i < len(d.copies) && err == nil; i++ {
		var stored []byte
		var isNull bool
		stored, isNull, copies, err = cutCopy(copies)
		if err == nil && d.copies[i].wanted {
			err = d.set(&d.copies[i], stored, isNull, zone, row)
		}
	}
	return err
}

// set decodes a stored form into row, copying it only if the value keeps hold of it.
func (d *Decoder) set(s *source, stored []byte, isNull bool, zone *time.Location, row []value.Value) (err error) {
	v := &row[s.position]
	if isNull {
		*v = value.Null
		return nil
	}
	if !s.shares {
		*v, err = value.DecodeStored(borrow(stored), s.typ, zone)
		// A decimal keeps its digits only if they do not fit in an integer.
		if v.Kind() != value.KindDecimal || v.Str() == "" {
			return err
		}
	}
	*v, err = value.DecodeStored(d.copy(s, stored), s.typ, zone)
	return err
}

func (d *Decoder) copy(s *source, stored []byte) string {
	start := len(d.lent)
	if !s.lent || start+len(stored) > longestInRow {
		return d.strings.copy(stored)
	}
	d.lent = append(d.lent, stored...)
	return borrow(d.lent[start:])
}

// borrow views b as a string, which is valid while b is unchanged.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// chunkSize is small because a string that is kept holds its whole chunk in memory.
const chunkSize = 2048

// An arena copies short strings into shared chunks. It never writes a byte twice,
// so the strings stay valid for as long as anyone holds them.
type arena struct{ chunk []byte }

func (a *arena) copy(b []byte) string {
	if len(b) == 0 || len(b) > chunkSize/4 {
		return string(b)
	}
	if len(b) > cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]byte, 0, min(2*max(cap(a.chunk), len(b)), chunkSize))
	}
	start := len(a.chunk)
	a.chunk = append(a.chunk, b...)
	return borrow(a.chunk[start:])
}
