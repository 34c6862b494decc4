package builtin

import (
	"math"
	"math/bits"

	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/jsonb"
)

// jsonStorageSize is the size that j has in MySQL's binary form, which is a little larger than ours.
func jsonStorageSize(j jsonb.Doc) int64 { return int64(1 + mysqlJSONSize(j)) }

// mysqlJSONSize leaves out the byte for the type.
func mysqlJSONSize(j jsonb.Doc) int {
	const typeByte = 1
	counted := func(length int) int { return max(1, (bits.Len(uint(length))+6)/7) + length }
	switch v := value.JSONScalar(j); j.Type() {
	case jsonb.Array, jsonb.Object:
		return mysqlContainerSize(j)
	case jsonb.Int:
		return integerSize(uint64(max(v.Int(), ^v.Int())) << 1)
	case jsonb.Uint:
		return integerSize(v.Uint())
	case jsonb.Double:
		return 8
	case jsonb.String:
		return counted(len(v.Str()))
	case jsonb.Opaque:
		return typeByte + counted(len(v.Str()))
	case jsonb.Date, jsonb.Time, jsonb.DateTime:
		return typeByte + counted(8)
	case jsonb.Decimal:
		// Its precision and scale come first, then nine digits to every four bytes.
		packed := func(digits int) int { return digits/9*4 + (digits%9+1)/2 }
		t := value.TypeOf(v, value.CollationBinary)
		return typeByte + counted(2+packed(t.Length-t.Scale)+packed(t.Scale))
	}
	return 1
}

func integerSize(n uint64) int {
	switch {
	case n <= math.MaxUint16:
		return 2
	case n <= math.MaxUint32:
		return 4
	}
	return 8
}

// mysqlContainerSize takes offsets of two bytes if they are enough, and otherwise of four.
// A literal or an integer that fits in an offset takes its place.
func mysqlContainerSize(j jsonb.Doc) int {
	widths, sizes := [2]int{2, 4}, [2]int{2 * 2, 2 * 4}
	for i := range j.Len() {
		size, t := mysqlJSONSize(j.At(i)), j.At(i).Type()
		inlines := t == jsonb.Null || t == jsonb.True || t == jsonb.False || t == jsonb.Int || t == jsonb.Uint
		for k, width := range widths {
			sizes[k] += 1 + width
			if !inlines || size > width {
				sizes[k] += size
			}
			if j.Type() == jsonb.Object {
				sizes[k] += width + 2 + len(j.Key(i))
			}
		}
	}
	if sizes[0] <= math.MaxUint16 {
		return sizes[0]
	}
	return sizes[1]
}
