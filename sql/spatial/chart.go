package spatial

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// A Figure is a geometry in its system. It keeps what has been worked out about it, so one that is used again is
// worth keeping. It serves one goroutine.
type Figure struct {
	Geometry
	System *System

	// drawn is the figure on the chart that was last asked for, and box holds that.
	chart   chart
	drawn   Geometry
	box     geometry.Box
	isDrawn bool
	// seams is known once hasSeams is set.
	seams    seams
	hasSeams bool
}

// A chart lays the globe flat. The zero chart plots longitude against latitude, and is also that of any plane. On it
// meridians, the equator and vertices keep their exact places, so geometries that touch there still touch.
type chart struct {
	// seam, unless zero, numbers the meridian that is the chart's edge in place of the 180th.
	seam int
	// pole, unless zero, is 1 or -1 for a chart with the north or the south pole at its centre, and no seam.
	pole float64
}

const seamCount = 36

// seamLongitude lies between round numbers, which many edges follow.
func seamLongitude(seam int) float64 { return 184.9 - 360/seamCount*float64(seam) }

// seams says which charts can show a figure in one piece.
type seams struct {
	// met has a bit for each seam that it meets. crosses is set if it does more than touch the 180th meridian.
	met     uint64
	crosses bool
}

func crossesDateLine(a, b XY) bool {
	apart := math.Abs(a.X - b.X)
	return apart >= 180 && apart < 360 && (math.Abs(a.Y) < 90 || math.Abs(b.Y) < 90)
}

func (f *Figure) seamsMet() seams {
	if f.hasSeams {
		return f.seams
	}
	f.hasSeams = true
	for path := range f.Paths() {
		for i, b := range path.Points {
			a := path.Points[max(i-1, 0)]
			crosses, west, east := crossesDateLine(a, b), min(a.X, b.X), max(a.X, b.X)
			if crosses || math.Abs(b.X) == 180 {
				f.seams.met, f.seams.crosses = f.seams.met|1, f.seams.crosses || crosses
			}
			for seam := 1; seam <= seamCount && i > 0; seam++ {
				if x := seamLongitude(seam); (west <= x && x <= east) != crosses || crosses && east-west == 180 {
					f.seams.met |= 1 << seam
				}
			}
		}
	}
	return f.seams
}

// chartFor chooses one that shows both figures in one piece.
func chartFor(a, b *Figure) chart {
	if !a.System.IsGeographic() {
		return chart{}
	}
	s, t := a.seamsMet(), b.seamsMet()
	if seam := bits.TrailingZeros64(^(s.met | t.met)); seam <= seamCount {
		return chart{seam: seam}
	}
	if !s.crosses && !t.crosses {
		return chart{}
	}
	return chart{pole: math.Copysign(1, a.pullToNorth()+b.pullToNorth())}
}

// pullToNorth says which pole a figure needs at the centre of a chart. That of a polygon counts for more than any
// line's, since it decides which side of a ring is inside.
func (f *Figure) pullToNorth() float64 {
	const polygonWeight = 1e9
	box := f.Box()
	switch {
	case !f.seamsMet().crosses:
		return 0
	case f.Dimension() == 2:
		return polygonWeight * (box.Min.Y + box.Max.Y)
	}
	return box.Min.Y + box.Max.Y
}

func (c chart) plot(p XY) XY {
	if c.pole != 0 {
		sine, cosine := math.Sincos(p.X * degree)
		radius := 90 - c.pole*p.Y
		return XY{X: radius * cosine, Y: c.pole * radius * sine}
	}
	if c.seam != 0 && p.X > seamLongitude(c.seam) {
		p.X -= 360
	}
	return p
}

// position reverses plot.
func (c chart) position(p XY) XY {
	if c.pole != 0 {
		return XY{X: math.Atan2(c.pole*p.Y, p.X) / degree, Y: c.pole * (90 - math.Hypot(p.X, p.Y))}
	}
	if c.seam != 0 {
		p.X = wrapped(p.X)
	}
	return p
}

// drawOn sets f.drawn and f.box.
func (f *Figure) drawOn(pace *interrupt.Pace, c chart) error {
	if f.isDrawn && f.chart == c {
		return nil
	}
	f.drawn = f.Geometry
	if f.System.IsGeographic() && (f.Shape != geometry.Point || c != chart{}) {
		room := MaxPoints
		f.drawn = f.MapPaths(func(path []XY) []XY {
			drawn := []XY{c.plot(path[0])}
			for i := 1; i < len(path) && len(drawn) <= room && pace.Step(edgeWork); i++ {
				drawn = append(c.appendBends(drawn, f.System, path[i-1], path[i]), c.plot(path[i]))
			}
			room -= len(drawn)
			return drawn
		})
		if pace.Err != nil || room < 0 {
			f.isDrawn = false
			return cmp.Or(pace.Err, ErrTooLarge)
		}
	}
	f.chart, f.box, f.isDrawn = c, f.drawn.Box(), true
	return nil
}

// edgeWork is what the geodesy of one edge counts for in an [interrupt.Pace].
const edgeWork = 1000

// appendBends appends the points between the ends of an edge that keep a line through them close to its geodesic:
// within a millionth of its length, or a centimetre. They do not depend on the edge's direction.
func (c chart) appendBends(drawn []XY, s *System, a, b XY) []XY {
	const share, centimetre, deepest = 1e-6, 1e-7, 12
	switch {
	case a.X == b.X || c.pole == 0 && (a.Y == 0 && b.Y == 0 || math.Abs(a.X-b.X) == 360):
		return drawn
	case c.pole == 0 && math.Abs(a.Y) == 90:
		return append(drawn, c.plot(XY{X: b.X, Y: a.Y}))
	case c.pole == 0 && math.Abs(b.Y) == 90:
		return append(drawn, c.plot(XY{X: a.X, Y: b.Y}))
	}
	start, backwards := len(drawn), a.X > b.X
	if backwards {
		a, b = b, a
	}
	edge := s.geodesicBetween(a, b)
	tolerance := max(share*edge.length/equatorialRadius/degree, centimetre)
	var bend func(from, to float64, p, q XY, depth int)
	bend = func(from, to float64, p, q XY, depth int) {
		middle := (from + to) / 2
		on, _ := edge.at(middle)
		m := c.plot(on)
		if depth < deepest && math.Hypot(m.X-(p.X+q.X)/2, m.Y-(p.Y+q.Y)/2) > tolerance {
			bend(from, middle, p, m, depth+1)
			drawn = append(drawn, m)
			bend(middle, to, m, q, depth+1)
		}
	}
	if a.Y*b.Y < 0 {
		// Across the equator it bends one way and then the other, so its middle may lie on the straight line.
		on, _ := edge.at(edge.length / 2)
		bend(0, edge.length/2, c.plot(a), c.plot(on), 1)
		drawn = append(drawn, c.plot(on))
		bend(edge.length/2, edge.length, c.plot(on), c.plot(b), 1)
	} else {
		bend(0, edge.length, c.plot(a), c.plot(b), 0)
	}
	if backwards {
		slices.Reverse(drawn[start:])
	}
	return drawn
}

// drawBoth draws two figures of one system on the same chart.
func drawBoth(pace *interrupt.Pace, a, b *Figure) error {
	c := chartFor(a, b)
	if err := a.drawOn(pace, c); err != nil {
		return err
	}
	return b.drawOn(pace, c)
}
