// Package geometry holds MySQL's geometries, and reads and writes their formats: the stored one, WKB, WKT, GeoJSON
// and geohashes. It computes nothing; package spatial does.
//
// A geometry that it returns is well formed: its coordinates are finite, a line has two points or more, a ring is
// closed and has four or more, and only a collection can be empty. It need not be valid: a ring may cross itself.
//
// The package is internal to Percolite and makes no promise to other programs.
package geometry

import (
	"errors"
	"iter"
	"math"
	"slices"
)

// A Shape is a type of geometry. Shapes are stored, and all but Any are numbered as in WKB.
type Shape uint8

// The shapes. Any is that of a column or an expression only.
const (
	Point Shape = iota + 1
	LineString
	Polygon
	MultiPoint
	MultiLineString
	MultiPolygon
	Collection
	Any
)

var shapeNames = [...]string{
	"", "POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMCOLLECTION", "GEOMETRY",
}

func (s Shape) String() string { return shapeNames[s] }

// ShapeNamed returns the shape with an upper-case name, or 0.
func ShapeNamed(name string) Shape {
	if name == "GEOMETRYCOLLECTION" {
		return Collection
	}
	return Shape(max(slices.Index(shapeNames[:], name), 0))
}

// IsCollection reports whether a geometry of this shape is a list of others.
func (s Shape) IsCollection() bool { return s >= MultiPoint && s <= Collection }

// Admits reports whether a geometry of another shape counts as one of s.
func (s Shape) Admits(other Shape) bool {
	return s == other || s == Any || s == Collection && other.IsCollection()
}

// Part is the shape of the parts of a polygon or a collection.
func (s Shape) Part() Shape {
	switch s {
	case Polygon:
		return LineString
	case Collection:
		return Any
	}
	return s - (MultiPoint - Point)
}

// Multi is the shape of a collection of geometries of shape s.
func (s Shape) Multi() Shape { return min(s+(MultiPoint-Point), Collection) }

// MaxNesting is how deep collections may lie in each other.
const MaxNesting = 100

// ErrMalformed is the error for input that is no well-formed geometry.
var ErrMalformed = errors.New("malformed geometry")

// XY is a position. On the globe X is the longitude and Y the latitude, in degrees.
type XY struct{ X, Y float64 }

func (p XY) isFinite() bool {
	return math.Abs(p.X) <= math.MaxFloat64 && math.Abs(p.Y) <= math.MaxFloat64
}

// A Geometry is immutable once made.
type Geometry struct {
	Shape Shape
	// Points are those of a point or a line.
	Points []XY
	// Parts are the rings of a polygon, as lines and with the outer one first, or the members of a collection.
	Parts []Geometry
}

// NewPoint makes a point.
func NewPoint(p XY) Geometry { return Geometry{Shape: Point, Points: []XY{p}} }

// NewLine makes a line.
func NewLine(points ...XY) Geometry { return Geometry{Shape: LineString, Points: points} }

// NewPolygon makes a polygon without holes, and closes its ring.
func NewPolygon(corners ...XY) Geometry {
	return Geometry{Shape: Polygon, Parts: []Geometry{NewLine(append(slices.Clip(corners), corners[0])...)}}
}

// Collect makes the narrowest kind of collection that can hold the members.
func Collect(members []Geometry) Geometry {
	differs := func(g Geometry) bool { return g.Shape != members[0].Shape }
	if len(members) == 0 || slices.ContainsFunc(members, differs) {
		return Geometry{Shape: Collection, Parts: members}
	}
	return Geometry{Shape: members[0].Shape.Multi(), Parts: members}
}

// IsClosed reports whether a line ends where it begins.
func (g Geometry) IsClosed() bool { return g.Points[0] == g.Points[len(g.Points)-1] }

// IsWellFormed checks a geometry that was put together.
func (g Geometry) IsWellFormed() bool { return g.isWellFormed(0) }

func (g Geometry) isWellFormed(depth int) bool {
	for _, p := range g.Points {
		if !p.isFinite() {
			return false
		}
	}
	for _, part := range g.Parts {
		isRing := len(part.Points) >= 4 && part.IsClosed()
		if depth == MaxNesting || !g.Shape.Part().Admits(part.Shape) || g.Shape == Polygon && !isRing ||
			!part.isWellFormed(depth+1) {
			return false
		}
	}
	return g.Shape == Point || g.Shape == Collection || len(g.Points) >= 2 || len(g.Parts) > 0
}

// Elements yields the points, lines and polygons that g is made of.
func (g Geometry) Elements() iter.Seq[Geometry] {
	return func(yield func(Geometry) bool) { g.walk(Shape.IsCollection, yield) }
}

// Paths yields each point, line and ring.
func (g Geometry) Paths() iter.Seq[Geometry] {
	return func(yield func(Geometry) bool) { g.walk(func(s Shape) bool { return s >= Polygon }, yield) }
}

func (g Geometry) walk(opens func(Shape) bool, yield func(Geometry) bool) bool {
	if !opens(g.Shape) {
		return yield(g)
	}
	for _, part := range g.Parts {
		if !part.walk(opens, yield) {
			return false
		}
	}
	return true
}

// Vertices lists every position.
func (g Geometry) Vertices() (all []XY) {
	if g.Parts == nil {
		return g.Points
	}
	for path := range g.Paths() {
		all = append(all, path.Points...)
	}
	return all
}

// Dimension is 0 for points, 1 for lines, 2 for polygons, the highest of those for a collection, and -1 for nothing.
func (g Geometry) Dimension() int {
	if !g.Shape.IsCollection() {
		return int(g.Shape - Point)
	}
	highest := -1
	for _, part := range g.Parts {
		highest = max(highest, part.Dimension())
	}
	return highest
}

// IsEmpty reports whether g has no position.
func (g Geometry) IsEmpty() bool { return g.Dimension() < 0 }

// MapPaths returns g with other positions for each point, line and ring.
func (g Geometry) MapPaths(change func([]XY) []XY) Geometry {
	if g.Shape < Polygon {
		return Geometry{Shape: g.Shape, Points: change(g.Points)}
	}
	parts := make([]Geometry, len(g.Parts))
	for i, part := range g.Parts {
		parts[i] = part.MapPaths(change)
	}
	return Geometry{Shape: g.Shape, Parts: parts}
}

// Map returns g with each position moved.
func (g Geometry) Map(move func(XY) XY) Geometry {
	return g.MapPaths(func(points []XY) []XY {
		moved := make([]XY, len(points))
		for i, p := range points {
			moved[i] = move(p)
		}
		return moved
	})
}

// Swapped returns g with X and Y exchanged.
func (g Geometry) Swapped() Geometry { return g.Map(func(p XY) XY { return XY{p.Y, p.X} }) }

// A Box is a closed rectangle. That of an empty geometry has Min above Max.
type Box struct{ Min, Max XY }

// Box returns the least one that holds every position.
func (g Geometry) Box() Box {
	b := Box{XY{math.Inf(1), math.Inf(1)}, XY{math.Inf(-1), math.Inf(-1)}}
	for _, p := range g.Points {
		b = b.Join(Box{p, p})
	}
	for _, part := range g.Parts {
		b = b.Join(part.Box())
	}
	return b
}

// Join returns the least box that holds both.
func (b Box) Join(o Box) Box {
	return Box{XY{min(b.Min.X, o.Min.X), min(b.Min.Y, o.Min.Y)}, XY{max(b.Max.X, o.Max.X), max(b.Max.Y, o.Max.Y)}}
}

// Meets reports whether the boxes share a point.
func (b Box) Meets(o Box) bool {
	return b.Min.X <= o.Max.X && o.Min.X <= b.Max.X && b.Min.Y <= o.Max.Y && o.Min.Y <= b.Max.Y
}

// Geometry returns a box that is not empty as a point, a line or a polygon.
func (b Box) Geometry() Geometry {
	switch {
	case b.Min == b.Max:
		return NewPoint(b.Min)
	case b.Min.X == b.Max.X || b.Min.Y == b.Max.Y:
		return NewLine(b.Min, b.Max)
	}
	return NewPolygon(b.Min, XY{b.Max.X, b.Min.Y}, b.Max, XY{b.Min.X, b.Max.Y})
}
