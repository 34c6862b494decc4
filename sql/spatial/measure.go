package spatial

import (
	"math"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// Lengths are in metres on the ellipsoid, and otherwise in the units of the coordinates.

// Length is that of a line or a multiline.
func Length(f *Figure) (length float64) {
	for line := range f.Paths() {
		for i, p := range line.Points[1:] {
			length += f.System.between(line.Points[i], p)
		}
	}
	return length
}

// Area is that of a polygon or a multipolygon.
func Area(f *Figure) (area float64) {
	for polygon := range f.Elements() {
		area += math.Abs(f.System.signedArea(polygon.Parts[0].Points))
		for _, hole := range polygon.Parts[1:] {
			area -= math.Abs(f.System.signedArea(hole.Points))
		}
	}
	return area
}

// Distance is the least between two figures that are not empty.
func Distance(pace *interrupt.Pace, a, b *Figure) (float64, error) {
	s := a.System
	if a.Shape == geometry.Point && b.Shape == geometry.Point {
		return s.between(a.Points[0], b.Points[0]), nil
	}
	if !s.IsGeographic() {
		distance, _ := geom.Distance(toLibrary(a.Geometry), toLibrary(b.Geometry))
		return distance, nil
	}
	if meets, _, err := Relate(pace, Intersects, a, b); meets || err != nil {
		return 0, err
	}
	least := leastBetween(pace, a.Vertices(), b.Vertices(), s.between)
	least = s.leastToEdges(pace, a.Vertices(), b.Geometry, least)
	return s.leastToEdges(pace, b.Vertices(), a.Geometry, least), pace.Err
}

// pairWork is what the distance of two points counts for in an [interrupt.Pace].
const pairWork = 50

func leastBetween(pace *interrupt.Pace, from, to []XY, between func(a, b XY) float64) float64 {
	least := math.Inf(1)
	for i := 0; i < len(from) && pace.Step(pairWork*len(to)); i++ {
		for _, q := range to {
			least = min(least, between(from[i], q))
		}
	}
	return least
}

// leastToEdges lowers least to the distance from any of the points to an edge of g.
func (s *System) leastToEdges(pace *interrupt.Pace, points []XY, g Geometry, least float64) float64 {
	for path := range g.Paths() {
		for i := 1; i < len(path.Points) && pace.Step(pairWork*len(points)); i++ {
			from, to := path.Points[i-1], path.Points[i]
			length := s.between(from, to)
			for _, p := range points {
				if s.between(p, from)-length < least {
					least = min(least, s.toEdge(p, from, to))
				}
			}
		}
	}
	return least
}

// DistanceOnSphere is the least between two sets of points, in radians.
func DistanceOnSphere(pace *interrupt.Pace, a, b Geometry) float64 {
	return leastBetween(pace, a.Vertices(), b.Vertices(), arcBetween)
}

// MeanRadius is that of the sphere that stands for a system's globe, in metres.
func (s *System) MeanRadius() float64 {
	if !s.IsGeographic() {
		return 6370986
	}
	return (2*equatorialRadius + equatorialRadius*(1-s.flattening)) / 3
}

// FrechetDistance is the discrete one between two lines.
func FrechetDistance(pace *interrupt.Pace, a, b *Figure) float64 {
	// leash[j] is the distance between a so far and b up to its point j.
	leash := make([]float64, len(b.Points))
	for i := 0; i < len(a.Points) && pace.Step(pairWork*len(leash)); i++ {
		diagonal := 0.0
		for j, q := range b.Points {
			above, before := leash[j], leash[j]
			if j > 0 && i == 0 {
				before = leash[j-1]
			} else if j > 0 {
				before = min(above, leash[j-1], diagonal)
			}
			leash[j], diagonal = max(before, a.System.between(a.Points[i], q)), above
		}
	}
	return leash[len(leash)-1]
}

// HausdorffDistance is the discrete one from a to b, for the pairs of shapes for which MySQL has it.
func HausdorffDistance(pace *interrupt.Pace, a, b *Figure) (distance float64, defined bool) {
	if b.Shape == geometry.Point || a.Shape == geometry.MultiLineString && b.Shape == geometry.LineString {
		a, b = b, a
	}
	directed := func(from, to []XY) {
		for i := range from {
			distance = max(distance, leastBetween(pace, from[i:i+1], to, a.System.between))
		}
	}
	isLinear := func(f *Figure) bool { return f.Shape == geometry.LineString || f.Shape == geometry.MultiLineString }
	switch {
	case b.Shape == geometry.MultiPoint && (a.Shape == geometry.Point || a.Shape == b.Shape):
		directed(a.Vertices(), b.Vertices())
	case isLinear(a) && isLinear(b):
		for from := range a.Paths() {
			for to := range b.Paths() {
				directed(from.Points, to.Points)
			}
		}
	default:
		return 0, false
	}
	return distance, true
}

// PointsAlong returns count points of a line, each a step further from its start. None lies beyond its end.
func PointsAlong(f *Figure, step float64, count int) []Geometry {
	s, line := f.System, f.Points
	points := make([]Geometry, 0, count)
	passed := 0.0
	for i, to := range line[1:] {
		from := line[i]
		length := s.between(from, to)
		for len(points) < count && length > 0 && step*float64(len(points)+1) < passed+length {
			points = append(points, geometry.NewPoint(s.partWay(from, to, (step*float64(len(points)+1)-passed)/length)))
		}
		passed += length
	}
	for len(points) < count {
		points = append(points, geometry.NewPoint(line[len(line)-1]))
	}
	return points
}

func (s *System) partWay(from, to XY, share float64) XY {
	if !s.IsGeographic() || share == 0 {
		return XY{X: from.X + share*(to.X-from.X), Y: from.Y + share*(to.Y-from.Y)}
	}
	edge := s.geodesicBetween(from, to)
	p, _ := edge.at(share * edge.length)
	return p
}
