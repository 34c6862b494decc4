package spatial

import (
	"github.com/peterstace/simplefeatures/geom"

	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// A Relation is one that two geometries, or their boxes, may have.
type Relation uint8

// The relations.
const (
	Intersects Relation = iota
	Disjoint
	Equals
	Contains
	Within
	Covers
	CoveredBy
	Touches
	Overlaps
	Crosses
)

var libraryRelations = map[Relation]func(a, b geom.Geometry) (bool, error){
	Equals: geom.Equals, Contains: geom.Contains, Covers: geom.Covers,
	Touches: geom.Touches, Overlaps: geom.Overlaps, Crosses: geom.Crosses,
}

// reduced turns Within and CoveredBy around.
func (r Relation) reduced(a, b *Figure) (Relation, *Figure, *Figure) {
	if r == Within || r == CoveredBy {
		return r - 1, b, a
	}
	return r, a, b
}

// Relate tests a relation between two figures of one system. As in MySQL, most are not defined for an empty one, and
// some only between certain dimensions.
func Relate(pace *interrupt.Pace, r Relation, a, b *Figure) (holds, defined bool, err error) {
	r, a, b = r.reduced(a, b)
	switch m, n := a.Dimension(), b.Dimension(); {
	case m < 0 || n < 0:
		return r == Equals && m == n, r == Equals, nil
	case r == Touches && m == 0 && n == 0, r == Overlaps && m != n, r == Crosses && (m == 2 || n == 0):
		return false, false, nil
	}
	if err := drawBoth(pace, a, b); err != nil {
		return false, false, err
	}
	if !a.box.Meets(b.box) {
		return r == Disjoint, true, nil
	}
	if holds, done := relateToPoint(r, a.drawn, b.drawn); done {
		return holds, true, nil
	}
	if r == Intersects || r == Disjoint {
		return geom.Intersects(toLibrary(a.drawn), toLibrary(b.drawn)) == (r == Intersects), true, nil
	}
	if (r == Contains || r == Covers || r == Equals) && a.box.Join(b.box) != a.box {
		return false, true, nil
	}
	test := func() (bool, error) { return libraryRelations[r](toLibrary(a.drawn), toLibrary(b.drawn)) }
	holds, err = guarded(pace, test, a.drawn, b.drawn)
	return holds, true, err
}

// relateToPoint answers for a point and a polygon or a multipolygon.
func relateToPoint(r Relation, a, b Geometry) (holds, done bool) {
	if a.Shape == geometry.Point && (r == Intersects || r == Disjoint || r == Touches) {
		a, b = b, a
	}
	if b.Shape != geometry.Point || a.Shape != geometry.Polygon && a.Shape != geometry.MultiPolygon {
		return false, false
	}
	switch locate(b.Points[0], a) {
	case inside:
		return r == Intersects || r == Covers || r == Contains, true
	case onBoundary:
		return r == Intersects || r == Covers || r == Touches, true
	}
	return r == Disjoint, true
}

// RelateBoxes is Relate for the figures' bounding boxes, each of which is a point, a line or a polygon.
func RelateBoxes(pace *interrupt.Pace, r Relation, a, b *Figure) (holds, defined bool, err error) {
	r, a, b = r.reduced(a, b)
	if a.IsEmpty() || b.IsEmpty() {
		return r == Equals && a.IsEmpty() == b.IsEmpty(), r == Equals, nil
	}
	if err := drawBoth(pace, a, b); err != nil {
		return false, false, err
	}
	s, t := a.box, b.box
	if a.chart.pole != 0 {
		s, t = Bounds(a.Geometry, a.System), Bounds(b.Geometry, b.System)
	}
	meets, joined := s.Meets(t), s.Join(t)
	enters := interiorsMeet(s.Min.X, s.Max.X, t.Min.X, t.Max.X) && interiorsMeet(s.Min.Y, s.Max.Y, t.Min.Y, t.Max.Y)
	return [...]bool{
		Intersects: meets,
		Disjoint:   !meets,
		Equals:     s == t,
		Covers:     joined == s,
		Contains:   joined == s && enters,
		Touches:    meets && !enters,
		Overlaps:   enters && joined != s && joined != t,
	}[r], true, nil
}

// interiorsMeet is for two intervals. One that is a point is its own interior.
func interiorsMeet(low1, high1, low2, high2 float64) bool {
	return low1 < high2 && low2 < high1 || low1 == high1 && low2 == high2 && low1 == low2
}
