package spatial

import "math"

// degree is in radians.
const degree = math.Pi / 180

// wrapped brings a longitude, or a difference of two, to between -180 and 180.
func wrapped(longitude float64) float64 { return math.Remainder(longitude, 360) }

// between is the distance of two positions. On the ellipsoid it is by Andoyer's formula, which MySQL uses too: that
// is short of the exact one by up to about one part in 100,000.
func (s *System) between(a, b XY) float64 {
	if !s.IsGeographic() {
		dx, dy := a.X-b.X, a.Y-b.Y
		return math.Sqrt(dx*dx + dy*dy)
	}
	if a == b {
		return 0
	}
	sinA, cosA := math.Sincos(a.Y * degree)
	sinB, cosB := math.Sincos(b.Y * degree)
	// The haversine keeps its precision over short distances, where the cosine of the arc would not.
	h := min(haversine((b.Y-a.Y)*degree)+cosA*cosB*haversine((b.X-a.X)*degree), 1)
	arc := 2 * math.Asin(math.Sqrt(h))
	correction := 0.0
	if h > 0 {
		correction += (arc + 3*math.Sin(arc)) / (2 * h) * (sinA - sinB) * (sinA - sinB)
	}
	if h < 1 {
		correction += (arc - 3*math.Sin(arc)) / (2 - 2*h) * (sinA + sinB) * (sinA + sinB)
	}
	return equatorialRadius * (arc - s.flattening/4*correction)
}

func haversine(angle float64) float64 {
	sine := math.Sin(angle / 2)
	return sine * sine
}

// arcBetween is the angle, in radians, between two positions on a sphere.
func arcBetween(a, b XY) float64 {
	h := haversine((b.Y-a.Y)*degree) + math.Cos(a.Y*degree)*math.Cos(b.Y*degree)*haversine((b.X-a.X)*degree)
	return 2 * math.Asin(math.Sqrt(min(h, 1)))
}

// A geodesic is the shortest line from a position in a direction, by Vincenty's series.
type geodesic struct {
	flattening float64
	start      XY
	// azimuth is in radians, clockwise from north, and length in metres.
	azimuth, length float64
}

// vincentyRounds bounds an iteration, which fails to settle only between points that are nearly opposite.
const vincentyRounds = 50

// reduced returns the sine and the cosine of a latitude on the auxiliary sphere.
func reduced(flattening, latitude float64) (sine, cosine float64) {
	sine, cosine = math.Sincos(latitude * degree)
	sine *= 1 - flattening
	norm := math.Hypot(sine, cosine)
	return sine / norm, cosine / norm
}

// An arc is a stretch of a geodesic on the auxiliary sphere.
type arc struct {
	flattening float64
	// angle is its length, and cosMiddle the cosine of twice its middle's distance from the equator.
	angle, cosMiddle float64
	// sinCrossing is the sine of the azimuth at the equator.
	sinCrossing float64
}

// scale returns the metres in a radian of the arc, and what must be taken off its angle first.
func (a arc) scale() (metres, excess float64) {
	f := a.flattening
	u := (1 - a.sinCrossing*a.sinCrossing) * f * (2 - f) / ((1 - f) * (1 - f))
	first := 1 + u/16384*(4096+u*(-768+u*(320-175*u)))
	second := u / 1024 * (256 + u*(-128+u*(74-47*u)))
	sine, cosine := math.Sincos(a.angle)
	m := a.cosMiddle
	excess = second * sine * (m + second/4*(cosine*(2*m*m-1)-second/6*m*(4*sine*sine-3)*(4*m*m-3)))
	return equatorialRadius * (1 - f) * first, excess
}

// lag is how far the longitude on the ellipsoid falls behind that on the sphere.
func (a arc) lag() float64 {
	f, cos2 := a.flattening, 1-a.sinCrossing*a.sinCrossing
	c := f / 16 * cos2 * (4 + f*(4-3*cos2))
	sine, cosine := math.Sincos(a.angle)
	return (1 - c) * f * a.sinCrossing * (a.angle + c*sine*(a.cosMiddle+c*cosine*(2*a.cosMiddle*a.cosMiddle-1)))
}

// geodesicBetween solves the inverse problem.
func (s *System) geodesicBetween(from, to XY) geodesic {
	g, a := geodesic{flattening: s.flattening, start: from}, arc{flattening: s.flattening}
	sin1, cos1 := reduced(s.flattening, from.Y)
	sin2, cos2 := reduced(s.flattening, to.Y)
	apart := wrapped(to.X-from.X) * degree
	for round, onSphere := 0, apart; round < vincentyRounds; round++ {
		sine, cosine := math.Sincos(onSphere)
		east, north := cos2*sine, cos1*sin2-sin1*cos2*cosine
		sinArc, cosArc := math.Hypot(east, north), sin1*sin2+cos1*cos2*cosine
		g.azimuth, a.angle = math.Atan2(east, north), math.Atan2(sinArc, cosArc)
		if sinArc == 0 {
			break
		}
		a.sinCrossing, a.cosMiddle = cos1*east/sinArc, 0
		if cos2Crossing := 1 - a.sinCrossing*a.sinCrossing; cos2Crossing > 0 {
			a.cosMiddle = max(-1, min(cosArc-2*sin1*sin2/cos2Crossing, 1))
		}
		previous := onSphere
		onSphere = apart + a.lag()
		if math.Abs(onSphere-previous) < 1e-14 {
			break
		}
	}
	metres, excess := a.scale()
	g.length = metres * (a.angle - excess)
	return g
}

// at solves the direct problem: it returns the position after so many metres, and the azimuth there.
func (g geodesic) at(distance float64) (p XY, azimuth float64) {
	sin1, cos1 := reduced(g.flattening, g.start.Y)
	sinAzimuth, cosAzimuth := math.Sincos(g.azimuth)
	a := arc{flattening: g.flattening, sinCrossing: cos1 * sinAzimuth}
	fromEquator := math.Atan2(sin1, cos1*cosAzimuth)
	for range vincentyRounds {
		a.cosMiddle = math.Cos(2*fromEquator + a.angle)
		metres, excess := a.scale()
		previous := a.angle
		a.angle = distance/metres + excess
		if math.Abs(a.angle-previous) < 1e-14 {
			break
		}
	}
	sine, cosine := math.Sincos(a.angle)
	north := cos1*cosine*cosAzimuth - sin1*sine
	latitude := math.Atan2(sin1*cosine+cos1*sine*cosAzimuth, (1-g.flattening)*math.Hypot(a.sinCrossing, north))
	apart := math.Atan2(sine*sinAzimuth, cos1*cosine-sin1*sine*cosAzimuth) - a.lag()
	return XY{X: wrapped(g.start.X + apart/degree), Y: latitude / degree}, math.Atan2(a.sinCrossing, north)
}

// toEdge is the distance from p to the nearest point of an edge, which it finds by stepping to where the
// perpendicular would meet the edge on a sphere.
func (s *System) toEdge(p, from, to XY) float64 {
	const steps = 5
	edge, nearest := s.geodesicBetween(from, to), min(s.between(p, from), s.between(p, to))
	along := edge.length / 2
	for range steps {
		foot, azimuth := edge.at(along)
		across := s.geodesicBetween(foot, p)
		sine, cosine := math.Sincos(across.length / equatorialRadius)
		along += equatorialRadius * math.Atan2(sine*math.Cos(across.azimuth-azimuth), cosine)
		along = max(0, min(along, edge.length))
	}
	if along == 0 || along == edge.length {
		return nearest
	}
	foot, _ := edge.at(along)
	return min(nearest, s.between(p, foot))
}

// signedArea is that within a ring, and is positive if the ring runs anticlockwise. On the ellipsoid it is measured on
// the sphere of equal area, where short pieces of a geodesic are as good as arcs of great circles.
func (s *System) signedArea(ring []XY) (area float64) {
	if !s.IsGeographic() {
		for i, p := range ring[1:] {
			area += (ring[i].X + p.X) * (p.Y - ring[i].Y)
		}
		return area / 2
	}
	const pieceMetres, mostPieces = 2000, 256
	turned, last := 0.0, ring[0]
	add := func(p XY) {
		apart := wrapped(p.X-last.X) * degree
		t1, t2 := s.authalicTangent(last.Y), s.authalicTangent(p.Y)
		area -= 2 * math.Atan2(math.Tan(apart/2)*(t1+t2), 1+t1*t2)
		turned, last = turned+apart, p
	}
	for _, p := range ring[1:] {
		edge := s.geodesicBetween(last, p)
		pieces := min(math.Ceil(edge.length/pieceMetres), mostPieces)
		for i := 1.0; i < pieces; i++ {
			inner, _ := edge.at(edge.length * i / pieces)
			add(inner)
		}
		add(p)
	}
	if math.Abs(turned) > math.Pi { // around a pole, so what was measured lies between the ring and the equator
		area -= math.Copysign(2*math.Pi, area)
	}
	return area * equatorialRadius * equatorialRadius * s.zone(90) / 2
}

// zone is in proportion to the area between the equator and a latitude.
func (s *System) zone(latitude float64) float64 {
	e2 := s.flattening * (2 - s.flattening)
	sine, e := math.Sin(latitude*degree), math.Sqrt(e2)
	return (1 - e2) * (sine/(1-e2*sine*sine) + math.Atanh(e*sine)/e)
}

// authalicTangent is the tangent of half the latitude on the sphere of equal area.
func (s *System) authalicTangent(latitude float64) float64 {
	sine := max(-1, min(s.zone(latitude)/s.zone(90), 1))
	return sine / (1 + math.Sqrt(1-sine*sine))
}
