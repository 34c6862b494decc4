package spatial

import (
	"math"
	"slices"

	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// A BufferStyle says how a buffer goes around ends, corners and points. Each has so many points in a whole circle,
// or is not round if that is 0: an end is then flat, a point square, and a corner mitred up to MitreLimit.
type BufferStyle struct {
	EndPoints, JoinPoints, CirclePoints int
	MitreLimit                          float64
}

// DefaultBufferStyle is MySQL's.
var DefaultBufferStyle = BufferStyle{EndPoints: 32, JoinPoints: 32, CirclePoints: 32}

// Buffer returns what lies within a distance of a figure or, if that is negative, so far inside its polygons.
// On the ellipsoid the figure must be a point.
func Buffer(pace *interrupt.Pace, f *Figure, distance float64, style BufferStyle) (Geometry, error) {
	b := bufferer{BufferStyle: style, radius: math.Abs(distance)}
	if f.System.IsGeographic() {
		corners := make([]XY, style.CirclePoints)
		for i := range corners {
			azimuth := math.Pi - 2*math.Pi*float64(i)/float64(len(corners))
			corners[i], _ = geodesic{flattening: f.System.flattening, start: f.Points[0], azimuth: azimuth}.at(distance)
		}
		return geometry.NewPolygon(corners...), nil
	}
	if f.Shape == geometry.Point {
		return b.around(f.Points[0]), nil
	}
	var areas []Geometry
	for element := range f.Elements() {
		if element.Shape == geometry.Polygon && f.System.signedArea(element.Parts[0].Points) != 0 {
			areas = append(areas, element)
		}
		for path := range element.Paths() {
			b.addPath(slices.Compact(slices.Clone(path.Points)))
		}
	}
	if b.points > MaxPoints {
		return Geometry{}, ErrTooLarge
	}
	// As a collection, unlike a multipolygon, the pieces may overlap.
	solid, rim := Geometry{Shape: geometry.Collection, Parts: areas}, Geometry{Shape: geometry.Collection, Parts: b.pieces}
	if !rim.IsWellFormed() {
		return rim, geometry.ErrMalformed
	}
	op := Union
	if distance < 0 {
		op = Difference
	}
	result, err := combine(pace, op, solid, rim)
	if err != nil {
		return Geometry{}, err
	}
	return newTidier(chart{}, solid, Geometry{Shape: geometry.Collection}).tidy(result)
}

// A bufferer gathers polygons that together cover all within its radius of some paths. Neighbours share whole edges,
// so rounding leaves no slits between them.
type bufferer struct {
	BufferStyle
	radius float64
	pieces []Geometry
	points int
}

func (b *bufferer) add(corners ...XY) {
	b.points += len(corners)
	b.pieces = append(b.pieces, geometry.NewPolygon(corners...))
}

func (b *bufferer) towards(centre XY, angle float64) XY {
	sine, cosine := math.Sincos(angle)
	return XY{X: centre.X + b.radius*cosine, Y: centre.Y + b.radius*sine}
}

func (b *bufferer) around(p XY) Geometry {
	if r := b.radius; b.CirclePoints == 0 {
		return geometry.Box{Min: XY{X: p.X - r, Y: p.Y - r}, Max: XY{X: p.X + r, Y: p.Y + r}}.Geometry()
	}
	corners := make([]XY, max(b.CirclePoints, 3))
	angle := 0.0
	for i := range corners { // clockwise, for the same rounding as MySQL's
		corners[(len(corners)-i)%len(corners)] = b.towards(p, angle)
		angle -= 2 * math.Pi / float64(len(corners))
	}
	return geometry.NewPolygon(corners...)
}

// beside returns the points at the radius to the right and to the left of p, across the direction from a to c.
func (b *bufferer) beside(p, a, c XY) (right, left XY) {
	length := math.Hypot(c.X-a.X, c.Y-a.Y)
	dx, dy := (c.Y-a.Y)/length*b.radius, (a.X-c.X)/length*b.radius
	return XY{X: p.X + dx, Y: p.Y + dy}, XY{X: p.X - dx, Y: p.Y - dy}
}

func (b *bufferer) addPath(path []XY) {
	last := len(path) - 1
	if last == 0 && b.points <= MaxPoints {
		b.points += b.CirclePoints
		b.pieces = append(b.pieces, b.around(path[0]))
	}
	for i := 0; i < last && b.points <= MaxPoints; i++ {
		p, q := path[i], path[i+1]
		rightP, leftP := b.beside(p, p, q)
		rightQ, leftQ := b.beside(q, p, q)
		b.add(p, rightP, rightQ, q, leftQ, leftP)
		switch {
		case i+1 < last:
			b.addJoin(p, q, path[i+2])
		case q == path[0]:
			b.addJoin(p, q, path[1])
		default:
			right, left := b.beside(path[0], path[0], path[1])
			b.addFan(path[0], left, right, math.Pi, b.EndPoints)
			b.addFan(q, rightQ, leftQ, math.Pi, b.EndPoints)
		}
	}
}

// addJoin fills the wedge on the outer side of the corner at q.
func (b *bufferer) addJoin(p, q, r XY) {
	turn := math.Atan2(side(p, q, r), (q.X-p.X)*(r.X-q.X)+(q.Y-p.Y)*(r.Y-q.Y))
	rightIn, leftIn := b.beside(q, p, q)
	rightOut, leftOut := b.beside(q, q, r)
	from, to := rightIn, rightOut
	if turn < 0 {
		from, to, turn = leftOut, leftIn, -turn
	}
	switch {
	case from == to:
	case b.JoinPoints > 0:
		b.addFan(q, from, to, turn, b.JoinPoints)
	default:
		b.add(q, from, b.mitre(q, from, to, turn), to)
	}
}

// mitre returns where the two sides of a corner would meet, or the point at the limit on the way there.
func (b *bufferer) mitre(q, from, to XY, turn float64) XY {
	if limit := max(b.MitreLimit, 1); math.Cos(turn/2)*limit < 1 {
		tip := b.towards(XY{}, math.Atan2(from.Y-q.Y, from.X-q.X)+turn/2)
		return XY{X: q.X + limit*tip.X, Y: q.Y + limit*tip.Y}
	}
	share := 1 / (1 + math.Cos(turn))
	return XY{X: q.X + share*(from.X+to.X-2*q.X), Y: q.Y + share*(from.Y+to.Y-2*q.Y)}
}

// addFan adds the sector that turns anticlockwise by an angle, from one point to another.
func (b *bufferer) addFan(centre, from, to XY, angle float64, perCircle int) {
	if perCircle == 0 {
		return
	}
	steps := math.Ceil(float64(max(perCircle, 4))*angle/(2*math.Pi) - 1e-9)
	corners, start := []XY{centre, from}, math.Atan2(from.Y-centre.Y, from.X-centre.X)
	for i := 1.0; i < steps; i++ {
		corners = append(corners, b.towards(centre, start+angle*i/steps))
	}
	b.add(append(corners, to)...)
}
