// Package vector holds the values of one column for many rows, in arrays that loops can run over.
//
// Each row has one integer, its cell. What a cell means is the same for the whole vector:
//
//	numbers, dates, times   the value's own integer; the vector has the kind and the scale
//	strings, JSON           a position in a pool of bytes
//	anything else, a mix    a position in a pool of whole values
//
// A vector gives back exactly the values that it was built from. Once built it may be shared by goroutines.
//
// The package is internal to Percolite and makes no promise to other programs.
package vector

import (
	"math"
	"unsafe"

	"github.com/percolite/percolite/sql/value"
)

// Null is the cell of NULL. It is below every other.
const Null = math.MinInt64

// A Vector is the values of one column. If all are NULL, its Shape may be too.
type Vector struct {
	Cells []int64
	// Shape is what the values share, unless Pool has whole values.
	Shape value.Value
	// Pool is nil if the cells are the values' own integers.
	Pool *Pool
}

// A Pool has the strings, or the values, that cells refer to. It only grows.
type Pool struct {
	// String i lies in bytes from ends[i] to ends[i+1].
	bytes []byte
	ends  []uint32
	// values is nil in a pool of strings.
	values []value.Value
	// held is the bytes of the values' strings.
	held int
}

// MaxSize is the most that whoever fills a Builder may let its Size reach.
const MaxSize = math.MaxInt32

const cellSize, valueSize = 8, 32

// Len returns the number of entries.
func (p *Pool) Len() int { return len(p.values) + max(len(p.ends)-1, 0) }

// Size returns the bytes of memory that p takes, if there is one.
func (p *Pool) Size() int {
	if p == nil {
		return 0
	}
	return cap(p.bytes) + 4*cap(p.ends) + valueSize*cap(p.values) + p.held
}

// Str returns the string of an entry. Whoever keeps it keeps the whole pool in memory.
func (p *Pool) Str(cell int64) string {
	if p.values != nil {
		return p.values[cell].Str()
	}
	text := p.bytes[p.ends[cell]:p.ends[cell+1]]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// At returns the value of a row. Its string is the pool's.
func (v *Vector) At(row int) value.Value { return v.ValueOf(v.Cells[row]) }

// ValueOf returns the value that a cell stands for.
func (v *Vector) ValueOf(cell int64) value.Value {
	switch {
	case cell == Null:
		return value.Null
	case v.Pool == nil:
		return v.Shape.WithInt(cell)
	case v.Pool.values != nil:
		return v.Pool.values[cell]
	}
	return v.Shape.WithStr(v.Pool.Str(cell))
}

// With returns a vector of other cells that mean what v's do.
func (v *Vector) With(cells []int64) Vector { return Vector{cells, v.Shape, v.Pool} }

// Gather returns the given rows of v, in cells.
func (v *Vector) Gather(rows []int32, cells []int64) Vector {
	from := v.Cells
	cells = cells[:len(rows)]
	for i, row := range rows {
		cells[i] = from[row]
	}
	return v.With(cells)
}

// HasSmallPool reports whether there are so few entries that it pays to remember a result for each.
func (v *Vector) HasSmallPool() bool { return v.Pool != nil && v.Pool.Len() <= maxShared }

// IsOwnCell reports whether a value, which is not NULL, is no more than its shape and its integer.
// Of one kind and scale, such values order as their cells do, unless they are floating-point.
func IsOwnCell(v value.Value) bool {
	switch v.Kind() {
	case value.KindInt, value.KindFloat, value.KindDouble, value.KindDate, value.KindDateTime, value.KindTime:
		return v.Int() != Null
	case value.KindUint, value.KindBit:
		return v.Int() >= 0
	case value.KindDecimal:
		return v.Str() == ""
	}
	return false
}

// IsOrdered reports whether v's values order as its cells do.
func (v *Vector) IsOrdered() bool {
	return v.Pool == nil && v.Shape.Kind() != value.KindFloat && v.Shape.Kind() != value.KindDouble
}
