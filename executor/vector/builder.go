package vector

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/value"
)

// maxShared is how many entries a pool may have while equal strings still share one.
const maxShared = 1024

// A Builder makes a vector of the values that are added to it, and copies their strings. The first value
// that is not NULL decides the form. One that does not fit it turns the vector into one of whole values.
// The zero Builder is empty.
type Builder struct {
	Vector
	// shared finds the entries of a small pool of strings by hash, and holds their positions plus one.
	shared *[2 * maxShared]uint16
	// members does the same for an ENUM or SET, by number.
	members map[uint64]int64
}

// Reset empties b, which then appends to cells. The vector that it has made keeps its pool.
func (b *Builder) Reset(cells []int64) { *b = Builder{Vector: Vector{Cells: cells[:0]}} }

// Size returns the bytes of memory that b takes.
func (b *Builder) Size() int { return cellSize*cap(b.Cells) + b.Pool.Size() }

// Grown makes room for n more elements. It doubles, where append would copy a long slice many times over.
func Grown[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

// AddCell adds Null, or the cell of a value that has b's shape and is its own cell.
func (b *Builder) AddCell(cell int64) { b.Cells = append(Grown(b.Cells, 1), cell) }

// Add adds a value.
func (b *Builder) Add(v value.Value) {
	if v.IsNull() {
		b.AddCell(Null)
		return
	}
	if b.Pool == nil && b.Shape.IsNull() {
		b.Shape = v.Shape()
		if isString(v) {
			b.Pool = &Pool{ends: []uint32{0}}
			b.shared = new([2 * maxShared]uint16)
		}
	}
	switch fits := v.Shape() == b.Shape; {
	case fits && b.Pool == nil && IsOwnCell(v):
		b.AddCell(v.Int())
	case fits && b.HoldsStrings():
		b.AddString(v.Str())
	default:
		b.addWhole(v)
	}
}

func isString(v value.Value) bool {
	return v.Int() == 0 && (v.Kind() == value.KindText || v.Kind() == value.KindBytes || v.Kind() == value.KindJSON)
}

// HoldsStrings reports whether AddString may be called.
func (b *Builder) HoldsStrings() bool { return b.Pool != nil && b.Pool.values == nil }

var stringSeed = maphash.MakeSeed()

// AddString adds the value that has b's shape and this string.
func (b *Builder) AddString(s string) {
	p := b.Pool
	next := len(p.ends) - 1
	if b.shared != nil {
		at := maphash.String(stringSeed, s) % uint64(len(b.shared))
		for ; b.shared[at] != 0; at = (at + 1) % uint64(len(b.shared)) {
			if cell := int64(b.shared[at] - 1); p.Str(cell) == s {
				b.AddCell(cell)
				return
			}
		}
		b.shared[at] = uint16(next + 1)
		if next == maxShared {
			b.shared = nil
		}
	}
	p.bytes = append(Grown(p.bytes, len(s)), s...)
	p.ends = append(Grown(p.ends, 1), uint32(len(p.bytes)))
	b.AddCell(int64(next))
}

func (b *Builder) addWhole(v value.Value) {
	if b.Pool == nil || b.Pool.values == nil {
		b.turnWhole()
	}
	p := b.Pool
	if v.Kind() == value.KindEnum || v.Kind() == value.KindSet {
		if cell, ok := b.members[v.Uint()]; ok && p.values[cell] == v {
			b.AddCell(cell)
			return
		}
		if b.members == nil {
			b.members = map[uint64]int64{}
		}
		if len(b.members) < maxShared {
			b.members[v.Uint()] = int64(len(p.values))
		}
	}
	b.AddCell(int64(len(p.values)))
	p.values = append(Grown(p.values, 1), v.WithStr(strings.Clone(v.Str())))
	p.held += len(v.Str())
}

func (b *Builder) turnWhole() {
	p := &Pool{values: make([]value.Value, 0, len(b.Cells)+1), held: b.Pool.Size()}
	for i, cell := range b.Cells {
		if cell != Null {
			b.Cells[i] = int64(len(p.values))
			p.values = append(p.values, b.ValueOf(cell))
		}
	}
	b.Shape, b.Pool, b.shared = value.Null, p, nil
}

// AddAll adds the values of a vector.
func (b *Builder) AddAll(v Vector) {
	if b.Pool == nil && v.Pool == nil && (b.Shape == v.Shape || b.Shape.IsNull() || v.Shape.IsNull()) {
		if b.Shape.IsNull() {
			b.Shape = v.Shape
		}
		b.Cells = append(Grown(b.Cells, len(v.Cells)), v.Cells...)
		return
	}
	for _, cell := range v.Cells {
		b.Add(v.ValueOf(cell))
	}
}

// Trim lets go of the room that the pool has for more strings.
func (b *Builder) Trim() {
	if p := b.Pool; p != nil && cap(p.bytes)-len(p.bytes) > len(p.bytes)/8 {
		p.bytes, p.ends = slices.Clone(p.bytes), slices.Clone(p.ends)
	}
}
