package expr

import (
	"math"
	"math/bits"

	"github.com/percolite/percolite/sql/value"
)

// jsonStorageSize is the size that j has in MySQL's binary form, which is a little larger than ours.
func jsonStorageSize(j value.JSON) int64 { return int64(1 + mysqlJSONSize(j)) }

// mysqlJSONSize leaves out the byte for the type.
func mysqlJSONSize(j value.JSON) int {
	const typeByte = 1
	counted := func(length int) int { return max(1, (bits.Len(uint(length))+6)/7) + length }
	switch v := j.Scalar(); j.Type() {
	case value.JSONArray, value.JSONObject:
		return mysqlContainerSize(j)
	case value.JSONInt:
		return integerSize(uint64(max(v.Int(), ^v.Int())) << 1)
	case value.JSONUint:
		return integerSize(v.Uint())
	case value.JSONDouble:
		return 8
	case value.JSONString:
		return counted(len(v.Str()))
	case value.JSONOpaque:
		return typeByte + counted(len(v.Str()))
	case value.JSONDate, value.JSONTime, value.JSONDateTime:
		return typeByte + counted(8)
	case value.JSONDecimal:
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
func mysqlContainerSize(j value.JSON) int {
	widths, sizes := [2]int{2, 4}, [2]int{2 * 2, 2 * 4}
	for i := range j.Len() {
		size, t := mysqlJSONSize(j.At(i)), j.At(i).Type()
		inlines := t == value.JSONNull || t == value.JSONTrue || t == value.JSONFalse || t == value.JSONInt || t == value.JSONUint
		for k, width := range widths {
			if sizes[k] += 1 + width; !inlines || size > width {
				sizes[k] += size
			}
			if j.Type() == value.JSONObject {
				sizes[k] += width + 2 + len(j.Key(i))
			}
		}
	}
	if sizes[0] <= math.MaxUint16 {
		return sizes[0]
	}
	return sizes[1]
}
