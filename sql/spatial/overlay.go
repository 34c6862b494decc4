package spatial

import (
	"cmp"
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
	combine := func() (geom.Geometry, error) { return libraryOperations[op](toLibrary(a.drawn), toLibrary(b.drawn)) }
	result, err := guarded(pace, combine, a.drawn, b.drawn)
	if err != nil {
		return Geometry{}, err
	}
	t := tidier{chart: a.chart, given: map[XY]givenVertex{}, bends: map[XY]bool{}}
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

// A tidier takes out of the library's result what the library and the chart have added, and puts what is left in
// the order of the input.
type tidier struct {
	chart chart
	// given has the input's vertices by where they are drawn, and bends all that was drawn.
	given map[XY]givenVertex
	bends map[XY]bool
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
	var elements, lines []Geometry
	for element := range g.Elements() {
		switch element.Shape {
		case geometry.LineString:
			lines = append(lines, element)
		case geometry.Polygon:
			elements = append(elements, element.MapPaths(t.tidyRing))
		default:
			elements = append(elements, element)
		}
	}
	for _, line := range joined(lines) {
		elements = append(elements, geometry.NewLine(t.withoutAdded(line)...))
	}
	first := func(g Geometry) XY {
		if g.Shape == geometry.Polygon {
			g = g.Parts[0]
		}
		return g.Points[0]
	}
	slices.SortStableFunc(elements, func(a, b Geometry) int {
		return cmp.Or(cmp.Compare(b.Shape, a.Shape), t.compare(first(a), first(b)))
	})
	return simplest(elements).Map(func(p XY) XY {
		if v, ok := t.given[p]; ok {
			return v.position
		}
		return t.chart.position(p)
	}), nil
}

// tidyRing starts a ring at its earliest vertex. One that would collapse without its added vertices keeps them.
func (t *tidier) tidyRing(ring []XY) []XY {
	start := slices.Index(ring, slices.MinFunc(ring, t.compare))
	ring = slices.Concat(ring[start:len(ring)-1], ring[:start+1])
	if fewer := t.withoutAdded(ring); len(fewer) >= 4 {
		return fewer
	}
	return ring
}

// withoutAdded drops the inner vertices that were not given, and at which the path does not turn.
func (t *tidier) withoutAdded(path []XY) []XY {
	kept := []XY{path[0]}
	for i := 1; i < len(path)-1; i++ {
		before, p, after := path[i-1], path[i], path[i+1]
		rounding := 1e-14 * max(math.Abs(p.X), math.Abs(p.Y), math.Abs(after.X-before.X), math.Abs(after.Y-before.Y))
		if _, given := t.given[p]; given || !t.bends[p] && toSegment(p, before, after) > rounding {
			kept = append(kept, p)
		}
	}
	return append(kept, path[len(path)-1])
}

// joined makes one line of those that continue each other. Where several meet, it goes straight on or not at all.
func joined(lines []Geometry) (paths [][]XY) {
	starts, ends := map[XY][]int{}, map[XY]int{}
	for i, line := range lines {
		starts[line.Points[0]] = append(starts[line.Points[0]], i)
		ends[line.Points[len(line.Points)-1]]++
	}
	next, follows := make([]int, len(lines)), make([]bool, len(lines))
	for i, line := range lines {
		before, end := line.Points[len(line.Points)-2], line.Points[len(line.Points)-1]
		next[i] = -1
		for _, j := range starts[end] {
			after := lines[j].Points[1]
			straight := toSegment(end, before, after) <= 1e-12*math.Hypot(after.X-before.X, after.Y-before.Y)
			if j != i && !follows[j] && (straight || len(starts[end])+ends[end] == 2) {
				next[i], follows[j] = j, true
				break
			}
		}
	}
	taken := make([]bool, len(lines))
	for _, inLoop := range []bool{false, true} {
		for i, line := range lines {
			if taken[i] || follows[i] != inLoop {
				continue
			}
			path := []XY{line.Points[0]}
			for j := i; j >= 0 && !taken[j]; j = next[j] {
				path, taken[j] = append(path, lines[j].Points[1:]...), true
			}
			paths = append(paths, path)
		}
	}
	return paths
}
