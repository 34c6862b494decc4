package spatial

import (
	"math"
	"slices"

	"github.com/percolite/percolite/sql/value/geometry"
)

// A spatial index is a quadtree laid over ordinary keys. Each coordinate becomes a number of 31 bits, and a cell is
// a square of those numbers. Its id interleaves the bits that all its points share, and ends with a 1 and then zeros.
// So the cells within a cell have the ids around its own, and are one range of keys:
//
//	y x y x ... y x 1 0 0 ... 0
//
// A row has an entry for each of at most four cells, of one size, that cover its box. A search reads the cells within
// a few that cover its window, and the cells around those. The ids are on disk, and must not change.
const axisBits = 31

// A Cell is the id of one.
type Cell uint64

// A CellRange is the ids from First to Last.
type CellRange struct{ First, Last Cell }

// gridded maps a coordinate to 31 bits, in order. Steps are even up to 256, which takes in all degrees, and then
// grow with the coordinate, so that a plane needs no bounds.
func gridded(coordinate float64) uint32 {
	const even, keptFraction, half = 256, 25, 1 << (axisBits - 1)
	steps := (math.Float64bits(math.Abs(coordinate)+even) - math.Float64bits(even)) >> (52 - keptFraction)
	if coordinate < 0 {
		return half - 1 - uint32(min(steps, half-1))
	}
	return half + uint32(min(steps, half-1))
}

// spread puts a zero bit above each of n's.
func spread(n uint32) uint64 {
	x := uint64(n)
	x = (x | x<<16) & 0x0000FFFF0000FFFF
	x = (x | x<<8) & 0x00FF00FF00FF00FF
	x = (x | x<<4) & 0x0F0F0F0F0F0F0F0F
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}

// A block is the cells of one size that cover a box. Their sides are two to the power of scale.
type block struct {
	west, south, east, north uint32
	scale                    int
}

func blockOf(b geometry.Box) block {
	return block{west: gridded(b.Min.X), south: gridded(b.Min.Y), east: gridded(b.Max.X), north: gridded(b.Max.Y)}
}

func (b block) coarser() block {
	return block{b.west >> 1, b.south >> 1, b.east >> 1, b.north >> 1, b.scale + 1}
}

func (b block) appendCells(cells []Cell) []Cell {
	for y := b.south; y <= b.north; y++ {
		for x := b.west; x <= b.east; x++ {
			cells = append(cells, Cell((spread(y)<<2|spread(x)<<1|1)<<(2*b.scale)))
		}
	}
	return cells
}

// AppendCells appends, in order, the cells under which an index holds the geometry with a stored form. One that is
// empty or malformed is under the cell of the whole plane.
func AppendCells(cells []Cell, stored string) []Cell {
	srid, g, err := geometry.Decode(stored)
	if err != nil || g.IsEmpty() {
		return block{scale: axisBits}.appendCells(cells)
	}
	b := blockOf(g.Box())
	if g.Shape != geometry.Point { // which a search expects in one of the smallest cells
		b = blockOf(Bounds(g, SystemOf(srid)))
	}
	for b.east-b.west > 1 || b.north-b.south > 1 {
		b = b.coarser()
	}
	start := len(cells)
	cells = b.appendCells(cells)
	slices.Sort(cells[start:])
	return cells
}

// Window returns ranges, which may overlap, that hold a cell of every geometry of a column whose box meets that of
// the one with a stored form. If that is not of the column's system, or is empty or malformed, they hold all cells:
// the condition itself then decides, or fails.
func Window(stored string, srid uint32, ofPoints bool) (ranges []CellRange) {
	const mostCells = 128
	own, g, err := geometry.Decode(stored)
	system := SystemOf(srid)
	if err != nil || own != srid || g.IsEmpty() || system.IsGeographic() && CheckDegrees(g) != nil {
		return []CellRange{{0, math.MaxInt64}}
	}
	b := blockOf(Bounds(g, system))
	for (uint64(b.east-b.west)+1)*(uint64(b.north-b.south)+1) > mostCells {
		b = b.coarser()
	}
	// Each range takes in the ids just outside its cell, which are of cells around it, so that neighbours join.
	reach, cells := Cell(1)<<(2*b.scale), b.appendCells(make([]Cell, 0, mostCells))
	slices.Sort(cells)
	for _, cell := range cells {
		if last := len(ranges) - 1; last >= 0 && ranges[last].Last == cell-reach {
			ranges[last].Last = cell + reach
		} else {
			ranges = append(ranges, CellRange{cell - reach, cell + reach})
		}
	}
	for !ofPoints && b.scale < axisBits {
		b = b.coarser()
		for _, cell := range b.appendCells(nil) {
			ranges = append(ranges, CellRange{cell, cell})
		}
	}
	return ranges
}

// Bounds returns a box that holds a geometry which is not empty, with all that its geodesics pass through. system is
// nil if it is unknown. The box is the same on every processor, since it takes only exactly rounded arithmetic.
func Bounds(g Geometry, system *System) geometry.Box {
	box := g.Box()
	if system == nil || !system.IsGeographic() {
		return box
	}
	middle := box.Min.Y + box.Max.Y
	everyLongitude := box.Min.X == -180 || box.Max.X == 180 || box.Min.Y == -90 || box.Max.Y == 90
	for path := range g.Paths() {
		crossings := 0
		for i, b := range path.Points[1:] {
			a := path.Points[i]
			// A geodesic bulges towards the pole by less than a sixth of the square of its span, in radians.
			apart := wrapped(b.X - a.X)
			bulge := float64(apart * apart * degree / 6)
			box.Min.Y, box.Max.Y = min(box.Min.Y, min(a.Y, b.Y)-bulge), max(box.Max.Y, max(a.Y, b.Y)+bulge)
			if crossesDateLine(a, b) {
				everyLongitude = true
				crossings++
			}
		}
		if crossings%2 == 1 && path.IsClosed() { // it goes around a pole
			pole := XY{Y: math.Copysign(90, middle)}
			box = box.Join(geometry.Box{Min: pole, Max: pole})
		}
	}
	if everyLongitude {
		box.Min.X, box.Max.X = -180, 180
	}
	return box
}
