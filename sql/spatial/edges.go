package spatial

import (
	"cmp"
	"math"
	"slices"

	"github.com/peterstace/simplefeatures/rtree"
)

// An edge joins two vertices of a path, which it numbers.
type edge struct {
	from, to XY
	path     int
}

// An edgeTree finds the edges near a position.
type edgeTree struct {
	edges []edge
	tree  *rtree.RTree
}

// edgesOf lists those of the lines and rings of some geometries, in order.
func edgesOf(geometries ...Geometry) (edges []edge) {
	number := 0
	for _, g := range geometries {
		for path := range g.Paths() {
			for i, p := range path.Points[1:] {
				edges = append(edges, edge{path.Points[i], p, number})
			}
			number++
		}
	}
	return edges
}

func (e edge) box(margin float64) rtree.Box {
	return rtree.Box{
		MinX: min(e.from.X, e.to.X) - margin, MinY: min(e.from.Y, e.to.Y) - margin,
		MaxX: max(e.from.X, e.to.X) + margin, MaxY: max(e.from.Y, e.to.Y) + margin,
	}
}

// rounding is how far a computed position may lie from the edge that it is on.
func (e edge) rounding() float64 {
	return 1e-14 * max(math.Abs(e.from.X), math.Abs(e.from.Y), math.Abs(e.to.X), math.Abs(e.to.Y))
}

func (e edge) holds(p XY) bool { return toSegment(p, e.from, e.to) <= e.rounding() }

// progress grows as p moves along the edge.
func (e edge) progress(p XY) float64 {
	return (p.X-e.from.X)*(e.to.X-e.from.X) + (p.Y-e.from.Y)*(e.to.Y-e.from.Y)
}

func (e edge) straddles(line edge) bool {
	return side(line.from, line.to, e.from)*side(line.from, line.to, e.to) < 0
}

func newEdgeTree(edges []edge) edgeTree {
	items := make([]rtree.BulkItem, len(edges))
	for i, e := range edges {
		items[i] = rtree.BulkItem{RecordID: i, Box: e.box(e.rounding())}
	}
	return edgeTree{edges, rtree.BulkLoad(items)}
}

// A station is a place on one of the edges of a tree, or on none if edge is past the last.
type station struct {
	edge     int
	progress float64
}

func (s station) compare(other station) int {
	return cmp.Or(cmp.Compare(s.edge, other.edge), cmp.Compare(s.progress, other.progress))
}

// stationOf finds the first edge that holds both positions, and says where on it the earlier one is.
func (t edgeTree) stationOf(p, q XY) (s station, found bool) {
	s.edge = len(t.edges)
	_ = t.tree.RangeSearch(edge{from: p, to: p}.box(0), func(i int) error { // which fails only if we do
		if e := t.edges[i]; i < s.edge && e.holds(p) && e.holds(q) {
			s = station{i, min(e.progress(p), e.progress(q))}
		}
		return nil
	})
	return s, s.edge < len(t.edges)
}

// retraced puts the edges of some lines together again as the tree's paths ran: in their order and direction.
func (t edgeTree) retraced(lines []Geometry) (paths [][]XY) {
	type piece struct {
		edge
		at station
	}
	var pieces []piece
	for _, e := range edgesOf(lines...) {
		at, found := t.stationOf(e.from, e.to)
		e.path = -1
		if found {
			source := t.edges[at.edge]
			e.path = source.path
			if source.progress(e.to) < source.progress(e.from) {
				e.from, e.to = e.to, e.from
			}
		}
		pieces = append(pieces, piece{e, at})
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return a.at.compare(b.at) })
	for i, p := range pieces {
		if i == 0 || pieces[i-1].path != p.path || pieces[i-1].to != p.from {
			paths = append(paths, []XY{p.from})
		}
		paths[len(paths)-1] = append(paths[len(paths)-1], p.to)
	}
	return paths
}
