package vector

import (
	"math"
	"math/bits"
	"slices"

	"github.com/percolite/percolite/sql/value"
)

// A Packed is a vector that is kept for long, in as few bytes as its cells need. Each has a code,
// which is 0 for NULL, and otherwise gives the cell as base + code<<shift.
type Packed struct {
	shape value.Value
	pool  *Pool
	// Least and Greatest are those of the cells that are not Null. Least is the greater if there are none.
	Least, Greatest int64

	base  int64
	shift uint
	// One of these has the codes, or wide the cells themselves.
	codes8  []uint8
	codes16 []uint16
	codes32 []uint32
	wide    []int64
}

// Pack copies the cells of v, and shares its pool.
func Pack(v Vector) *Packed {
	p := &Packed{shape: v.Shape, pool: v.Pool, Least: math.MaxInt64, Greatest: Null}
	var used int64
	for _, cell := range v.Cells {
		if cell != Null {
			p.Least, p.Greatest, used = min(p.Least, cell), max(p.Greatest, cell), used|cell
		}
	}
	var steps uint64
	if used != 0 {
		// A date's low bits are all zero.
		p.shift = uint(bits.TrailingZeros64(uint64(used)))
		steps = uint64(p.Greatest-p.Least) >> p.shift
	}
	p.base = p.Least - 1<<p.shift
	switch {
	case steps < math.MaxUint8:
		p.codes8 = encode[uint8](p, v.Cells)
	case steps < math.MaxUint16:
		p.codes16 = encode[uint16](p, v.Cells)
	case steps < math.MaxUint32:
		p.codes32 = encode[uint32](p, v.Cells)
	default:
		p.wide = slices.Clone(v.Cells)
	}
	return p
}

type code interface{ uint8 | uint16 | uint32 }

func encode[C code](p *Packed, cells []int64) []C {
	codes := make([]C, len(cells))
	for i, cell := range cells {
		if cell != Null {
			codes[i] = C(uint64(cell-p.Least)>>(p.shift%64)) + 1
		}
	}
	return codes
}

// Size returns the bytes of memory that p takes.
func (p *Packed) Size() int {
	const overhead = 192
	return overhead + len(p.codes8) + 2*len(p.codes16) + 4*len(p.codes32) + cellSize*len(p.wide) + p.pool.Size()
}

// Cell returns that of one row.
func (p *Packed) Cell(row int) int64 {
	switch step := int64(1) << (p.shift % 64); {
	case p.codes16 != nil:
		return cellOf(p.codes16[row], p.base, step)
	case p.codes32 != nil:
		return cellOf(p.codes32[row], p.base, step)
	case p.codes8 != nil:
		return cellOf(p.codes8[row], p.base, step)
	}
	return p.wide[row]
}

// HasPool reports whether the cells refer to one.
func (p *Packed) HasPool() bool { return p.pool != nil }

// Gather fills cells from the given rows, which count from first. If rows is nil they are the next in order.
func (p *Packed) Gather(first int, rows []int32, cells []int64) Vector {
	switch {
	case p.codes8 != nil:
		decode(p, p.codes8[first:], rows, cells)
	case p.codes16 != nil:
		decode(p, p.codes16[first:], rows, cells)
	case p.codes32 != nil:
		decode(p, p.codes32[first:], rows, cells)
	case rows == nil:
		copy(cells, p.wide[first:])
	default:
		(&Vector{Cells: p.wide[first:]}).Gather(rows, cells)
	}
	return Vector{cells, p.shape, p.pool}
}

func decode[C code](p *Packed, codes []C, rows []int32, cells []int64) {
	base, step := p.base, int64(1)<<p.shift
	if rows == nil {
		for i, c := range codes[:len(cells)] {
			cells[i] = cellOf(c, base, step)
		}
		return
	}
	for i, row := range rows[:len(cells)] {
		cells[i] = cellOf(codes[row], base, step)
	}
}

func cellOf[C code](c C, base, step int64) int64 {
	cell := base + int64(c)*step
	if c == 0 {
		cell = Null
	}
	return cell
}
