package spatial

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// MaxPoints bounds the vertices, with the crossings of their edges, of the geometries that are overlaid or related.
// The library holds them all, and cannot be interrupted.
const MaxPoints = 200_000

// ErrTooLarge is the error for passing MaxPoints.
var ErrTooLarge = errors.New("too many points")

// toLibrary is for a well-formed geometry, which the library's reader cannot refuse.
func toLibrary(g Geometry) geom.Geometry {
	converted, err := geom.UnmarshalWKB(g.AppendWKB(nil), geom.NoValidate{})
	if err != nil {
		panic(err)
	}
	return converted
}

// fromLibrary leaves out empty parts. It returns a single point, line or polygon as that, whatever held it.
func fromLibrary(g geom.Geometry) (Geometry, error) {
	var elements []Geometry
	for _, part := range g.Dump() {
		if part.IsEmpty() {
			continue
		}
		element, err := geometry.ParseWKB(string(part.AsBinary()))
		if err != nil {
			return element, err
		}
		elements = append(elements, element)
	}
	return simplest(elements), nil
}

func simplest(elements []Geometry) Geometry {
	if len(elements) == 1 {
		return elements[0]
	}
	return geometry.Collect(elements)
}

// guarded runs an algorithm of the library that cuts the edges of its inputs where they cross. One that is not valid
// may defeat it, and then counts as malformed.
func guarded[T any](pace *interrupt.Pace, run func() (T, error), inputs ...Geometry) (result T, err error) {
	if err := checkSize(pace, Geometry{Shape: geometry.Collection, Parts: inputs}); err != nil {
		return result, err
	}
	defer func() {
		if recover() != nil {
			err = geometry.ErrMalformed
		}
	}()
	if result, err = run(); err != nil {
		err = geometry.ErrMalformed
	}
	return result, err
}

// checkSize refuses what would take the library too much memory, or overflow its products.
func checkSize(pace *interrupt.Pace, all Geometry) error {
	const largest = 1e150
	if b := all.Box(); max(b.Max.X, b.Max.Y, -b.Min.X, -b.Min.Y) > largest {
		return geometry.ErrMalformed
	}
	points := len(all.Vertices())
	if points > MaxPoints {
		return ErrTooLarge
	}
	if points*points/2 <= MaxPoints {
		return nil
	}
	t := newEdgeTree(edgesOf(all))
	for i, e := range t.edges {
		err := t.tree.RangeSearch(e.box(0), func(j int) error {
			if j < i && e.straddles(t.edges[j]) && t.edges[j].straddles(e) {
				points++
			}
			if points > MaxPoints {
				return ErrTooLarge
			}
			pace.Step(1)
			return pace.Err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// side is positive if p lies to the left of the line from a to b, and zero if on it.
func side(a, b, p XY) float64 {
	return float64((b.X-a.X)*(p.Y-a.Y)) - float64((b.Y-a.Y)*(p.X-a.X)) // the conversions forbid fusing
}

// A place is where a point lies relative to a polygon.
type place uint8

const (
	outside place = iota
	onBoundary
	inside
)

// locate finds a point in a polygon or a multipolygon, which is the commonest of tests and needs no library.
func locate(p XY, g Geometry) place {
	best := outside
	if g.Shape == geometry.MultiPolygon {
		for _, polygon := range g.Parts {
			best = max(best, locate(p, polygon))
		}
		return best
	}
	for i, ring := range g.Parts {
		switch at := locateInRing(p, ring.Points); {
		case at == onBoundary:
			return onBoundary
		case (at == inside) != (i == 0):
			return outside
		}
	}
	return inside
}

func locateInRing(p XY, ring []XY) place {
	winding := 0
	for i, b := range ring[1:] {
		a := ring[i]
		if p.Y < a.Y && p.Y < b.Y || p.Y > a.Y && p.Y > b.Y {
			continue
		}
		switch s := side(a, b, p); {
		case s == 0 && p.X >= min(a.X, b.X) && p.X <= max(a.X, b.X):
			return onBoundary
		case s > 0 && a.Y <= p.Y && p.Y < b.Y:
			winding++
		case s < 0 && b.Y <= p.Y && p.Y < a.Y:
			winding--
		}
	}
	if winding == 0 {
		return outside
	}
	return inside
}

// IsValid reports whether a figure is valid by the rules of the OGC.
func IsValid(pace *interrupt.Pace, f *Figure) (bool, error) {
	if err := drawBoth(pace, f, f); err != nil {
		return false, err
	}
	return toLibrary(f.drawn).Validate() == nil, nil
}

// IsSimple reports whether a figure never meets itself, other than at the ends of its lines and polygons' boundaries.
func IsSimple(pace *interrupt.Pace, f *Figure) (bool, error) {
	if err := drawBoth(pace, f, f); err != nil {
		return false, err
	}
	if f.Shape != geometry.Collection {
		simple, _ := toLibrary(f.drawn).IsSimple()
		return simple, nil
	}
	var earlier []*Figure
	for element := range f.Elements() {
		next := &Figure{Geometry: element, System: f.System}
		if simple, err := IsSimple(pace, next); !simple {
			return false, err
		}
		for _, other := range earlier {
			meets, _, err := Relate(pace, Intersects, next, other)
			touches := false
			if meets {
				touches, _, err = Relate(pace, Touches, next, other)
			}
			if meets && !touches || err != nil || !pace.Step(1) {
				return false, cmp.Or(err, pace.Err)
			}
		}
		earlier = append(earlier, next)
	}
	return true, nil
}

// Centroid returns that of a planar geometry which is not empty.
func Centroid(g Geometry) (Geometry, error) {
	if g.Dimension() == 2 && toLibrary(g).Area() == 0 || g.Dimension() == 1 && toLibrary(g).Length() == 0 {
		return geometry.NewPoint(g.Vertices()[0]), nil
	}
	return fromLibrary(toLibrary(g).Centroid().AsGeometry())
}

// ConvexHull returns that of a planar geometry which is not empty. It starts at its leftmost vertex, as MySQL's does.
func ConvexHull(g Geometry) (Geometry, error) {
	hull, err := fromLibrary(toLibrary(g).ConvexHull().ForceCCW())
	if err != nil || hull.Shape == geometry.Point {
		return hull, err
	}
	corners := hull.Vertices()
	first := slices.Index(corners, slices.MinFunc(corners, comparePositions))
	if hull.Shape == geometry.LineString {
		return geometry.NewLine(corners[first], corners[1-first]), nil
	}
	return geometry.NewPolygon(slices.Concat(corners[first:len(corners)-1], corners[:first])...), nil
}

// Simplify thins a planar geometry by the method of Douglas and Peucker, and drops the parts that collapse.
func Simplify(pace *interrupt.Pace, g Geometry, tolerance float64) (_ Geometry, remains bool) {
	if g.Shape == geometry.Point {
		return g, true
	}
	if g.Shape == geometry.LineString {
		line := geometry.NewLine(thinned(pace, g.Points, tolerance)...)
		return line, len(line.Points) > 2 || !line.IsClosed()
	}
	simpler := Geometry{Shape: g.Shape}
	for i, part := range g.Parts {
		part, remains := Simplify(pace, part, tolerance)
		if remains && (g.Shape != geometry.Polygon || len(part.Points) >= 4) {
			simpler.Parts = append(simpler.Parts, part)
		} else if g.Shape == geometry.Polygon && i == 0 {
			break
		}
	}
	return simpler, simpler.Parts != nil
}

func thinned(pace *interrupt.Pace, line []XY, tolerance float64) []XY {
	// ends are those of the stretches that remain, with the nearest last.
	kept, start, ends := []XY{line[0]}, 0, []int{len(line) - 1}
	for len(ends) > 0 && pace.Step(ends[len(ends)-1]-start) {
		end := ends[len(ends)-1]
		farthest, distance := end, tolerance
		for i := start + 1; i < end; i++ {
			if d := toSegment(line[i], line[start], line[end]); d > distance {
				farthest, distance = i, d
			}
		}
		if farthest < end {
			ends = append(ends, farthest)
		} else {
			kept, start, ends = append(kept, line[end]), end, ends[:len(ends)-1]
		}
	}
	return kept
}

func toSegment(p, a, b XY) float64 {
	dx, dy, share := b.X-a.X, b.Y-a.Y, 0.0
	if a != b {
		share = max(0, min(((p.X-a.X)*dx+(p.Y-a.Y)*dy)/(dx*dx+dy*dy), 1))
	}
	return math.Hypot(p.X-(a.X+share*dx), p.Y-(a.Y+share*dy))
}
