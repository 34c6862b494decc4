package table

import (
	"encoding/binary"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/value"
)

// The value of an entry in a secondary index:
//
//	+--------+----------------------------------+--------+-----+--------+
//	| header | primary key parts (unique entry) | copy 0 | ... | copy n |
//	+--------+----------------------------------+--------+-----+--------+
//
// The header is a varint: twice the length of the primary key parts, plus one if
// they are here rather than at the end of the key.
//
// Collation weights do not give a string back, so the value holds a copy of each
// whole column that a key part loses: first the index's, then the primary key's.
// A copy is a varint, 0 for NULL or else one more than the length of the stored
// form that follows. A change of case can so alter an entry's value but not its key.

// AppendIndexValue appends the value of row's entry in an ordered secondary index, which is never empty.
func AppendIndexValue(buf []byte, t *catalog.Table, index *catalog.Index, row []value.Value, rowKey []byte) []byte {
	buf = appendHeader(buf, primaryParts(t, rowKey), isUniqueEntry(index, row))
	return appendCopies(appendCopies(buf, t, index, row), t, t.Indexes[0], row)
}

func appendHeader(buf, primary []byte, unique bool) []byte {
	header := uint64(2 * len(primary))
	if unique {
		return append(binary.AppendUvarint(buf, header+1), primary...)
	}
	return binary.AppendUvarint(buf, header)
}

func isCopied(t *catalog.Table, part catalog.IndexPart) bool {
	return part.Prefix == 0 && !givesBack(t, part)
}

func appendCopies(buf []byte, t *catalog.Table, index *catalog.Index, row []value.Value) []byte {
	for _, part := range index.Parts {
		switch v := row[part.Column]; {
		case !isCopied(t, part):
		case v.IsNull():
			buf = append(buf, 0)
		default:
			start := len(buf)
			buf = value.AppendStored(buf, v, t.Columns[part.Column].Type)
			var length [binary.MaxVarintLen32]byte
			buf = slices.Insert(buf, start, binary.AppendUvarint(length[:0], uint64(len(buf)-start+1))...)
		}
	}
	return buf
}

// openEntry returns an entry's primary key parts and its copies.
func openEntry(key, val []byte) (primary, copies []byte, err error) {
	header, n := binary.Uvarint(val)
	if n <= 0 {
		return nil, nil, errDamaged
	}
	length, rest := header/2, val[n:]
	switch {
	case header%2 == 1 && length <= uint64(len(rest)):
		return rest[:length], rest[length:], nil
	case header%2 == 0 && length <= uint64(len(key)):
		return key[len(key)-int(length):], rest, nil
	}
	return nil, nil, errDamaged
}

// cutCopy reads the copy at the start of copies.
func cutCopy(copies []byte) (stored []byte, isNull bool, rest []byte, err error) {
	length, n := binary.Uvarint(copies)
	switch {
	case n <= 0 || length > uint64(len(copies)-n+1):
		return nil, false, nil, errDamaged
	case length == 0:
		return nil, true, copies[n:], nil
	}
	end := n + int(length) - 1
	return copies[n:end], false, copies[end:], nil
}

// AppendRowKeyOfEntry appends the key of the row that an entry of a secondary index points to.
func AppendRowKeyOfEntry(buf []byte, t *catalog.Table, key, val []byte) ([]byte, error) {
	primary, _, err := openEntry(key, val)
	if err != nil {
		return buf, err
	}
	return append(AppendIndexPrefix(buf, t, t.Indexes[0]), primary...), nil
}

// Covers reports whether the entries of an index give the value of a column.
func Covers(t *catalog.Table, index *catalog.Index, column int) bool {
	whole := func(part catalog.IndexPart) bool { return part.Column == column && part.Prefix == 0 }
	return index.ID == t.Indexes[0].ID ||
		slices.ContainsFunc(index.Parts, whole) || slices.ContainsFunc(t.Indexes[0].Parts, whole)
}
