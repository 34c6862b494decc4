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

// An Operation combines two sets of points.
type Operation uint8

// The operations.
const (
	Union Operation = iota
	Intersection
	Difference
	SymmetricDifference
)

var libraryOperations = [...]func(a, b geom.Geometry) (geom.Geometry, error){
	geom.Union, geom.Intersection, geom.Difference, geom.SymmetricDifference,
}

// Overlay combines two figures of one system. The result lists polygons, then lines, then points, and its outer
// rings run anticlockwise.
func Overlay(pace *interrupt.Pace, op Operation, a, b *Figure) (Geometry, error) {
	if err := drawBoth(pace, a, b); err != nil {
		return Geometry{}, err
	}
	result, err := combine(pace, op, a.drawn, b.drawn)
	if err != nil {
		return Geometry{}, err
	}
	t := newTidier(a.chart, SystemOf(Unitless).wound(a.drawn), b.drawn)
	for _, f := range []*Figure{a, b} {
		t.noteGiven(f.Vertices())
		if f.System.IsGeographic() {
			for _, p := range f.drawn.Vertices() {
				t.bends[p] = true
			}
		}
	}
	return t.tidy(result)
}

// combine has the library do an operation. Edges that all but coincide can defeat its arithmetic, so it is then given
// the coordinates again with fewer digits.
func combine(pace *interrupt.Pace, op Operation, a, b Geometry) (geom.Geometry, error) {
	box := a.Box().Join(b.Box())
	_, magnitude := math.Frexp(max(box.Max.X, box.Max.Y, -box.Min.X, -box.Min.Y))
	run := func() (geom.Geometry, error) { return libraryOperations[op](toLibrary(a), toLibrary(b)) }
	result, err := guarded(pace, run, a, b)
	for bits := 42; bits >= 30 && errors.Is(err, geometry.ErrMalformed); bits -= 4 {
		round := func(c float64) float64 { return math.Ldexp(math.Round(math.Ldexp(c, bits-magnitude)), magnitude-bits) }
		snap := func(p XY) XY { return XY{X: round(p.X), Y: round(p.Y)} }
		a, b = a.Map(snap), b.Map(snap)
		result, err = guarded(pace, run, a, b)
	}
	return result, err
}

// A tidier takes out of the library's result what the library and the chart have added, and puts what is left in
// the order of the input.
type tidier struct {
	chart chart
	// given has the input's vertices by where they are drawn, and bends all that was drawn.
	given map[XY]givenVertex
	bends map[XY]bool
	// first and second have the edges of each operand, and both all of them.
	first, second, both edgeTree
}

func newTidier(c chart, a, b Geometry) *tidier {
	return &tidier{
		chart: c, given: map[XY]givenVertex{}, bends: map[XY]bool{},
		first: newEdgeTree(edgesOf(a)), second: newEdgeTree(edgesOf(b)), both: newEdgeTree(edgesOf(a, b)),
	}
}

type givenVertex struct {
	position XY
	number   int
}

func (t *tidier) noteGiven(vertices []XY) {
	for _, p := range vertices {
		if _, seen := t.given[t.chart.plot(p)]; !seen {
			t.given[t.chart.plot(p)] = givenVertex{p, len(t.given)}
		}
	}
}

// rank orders vertices as the input has them, with new ones last.
func (t *tidier) rank(p XY) int {
	if v, ok := t.given[p]; ok {
		return v.number
	}
	return math.MaxInt
}

func (t *tidier) compare(p, q XY) int {
	return cmp.Or(cmp.Compare(t.rank(p), t.rank(q)), comparePositions(p, q))
}

func comparePositions(p, q XY) int { return cmp.Or(cmp.Compare(p.X, q.X), cmp.Compare(p.Y, q.Y)) }

func (t *tidier) tidy(result geom.Geometry) (Geometry, error) {
	g, err := fromLibrary(result.ForceCCW())
	if err != nil {
		return g, err
	}
	var polygons, lines, points []Geometry
	for element := range g.Elements() {
		switch element.Shape {
		case geometry.LineString:
			lines = append(lines, element)
		case geometry.Polygon:
			polygons = append(polygons, element.MapPaths(t.tidyRing))
		default:
			points = append(points, element)
		}
	}
	earliest := func(g Geometry) XY { return slices.MinFunc(g.Vertices(), t.compare) }
	inOrder := func(a, b Geometry) int { return t.compare(earliest(a), earliest(b)) }
	elements := slices.SortedStableFunc(slices.Values(polygons), inOrder)
	for _, line := range t.both.retraced(lines) {
		elements = append(elements, geometry.NewLine(t.withoutAdded(line)...))
	}
	elements = append(elements, slices.SortedStableFunc(slices.Values(points), inOrder)...)
	return simplest(elements).Map(func(p XY) XY {
		if v, ok := t.given[p]; ok {
			return v.position
		}
		return t.chart.position(p)
	}), nil
}

// startOf returns where MySQL mostly starts a ring: where the first operand's boundary last meets the second's.
func (t *tidier) startOf(ring []XY) int {
	start, latest := 0, station{edge: -1}
	for i, p := range ring[:len(ring)-1] {
		at, onFirst := t.first.stationOf(p, p)
		if _, onSecond := t.second.stationOf(p, p); onFirst && onSecond && at.compare(latest) > 0 {
			start, latest = i, at
		}
	}
	return start
}

// tidyRing gives a ring its start. One that would collapse without its added vertices keeps them.
func (t *tidier) tidyRing(ring []XY) []XY {
	ring = rotated(ring, slices.Index(ring, slices.MinFunc(ring, t.compare)))
	if fewer := t.withoutAdded(ring); len(fewer) >= 4 {
		ring = fewer
	}
	return rotated(ring, t.startOf(ring))
}

func rotated(ring []XY, start int) []XY {
	return slices.Concat(ring[start:len(ring)-1], ring[:start+1])
}

// withoutAdded drops the inner vertices that were not given, and at which the path does not turn.
func (t *tidier) withoutAdded(path []XY) []XY {
	kept := []XY{path[0]}
	for i := 1; i < len(path)-1; i++ {
		p, straight := path[i], edge{from: path[i-1], to: path[i+1]}
		if _, given := t.given[p]; given || !t.bends[p] && !straight.holds(p) {
			kept = append(kept, p)
		}
	}
	return append(kept, path[len(path)-1])
}
