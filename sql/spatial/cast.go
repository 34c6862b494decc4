package spatial

import (
	"slices"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/geometry"
)

var (
	errCast          = sqlerr.Define(4032, "22S01", "Invalid cast from %s to %s.")
	errRingDirection = sqlerr.Define(4033, "22S04",
		"Invalid cast from %s to %s. A polygon ring is in the wrong direction.")
)

// Cast is CAST(f AS shape).
func Cast(f *Figure, to geometry.Shape) (Geometry, error) {
	g, rewound := f.Geometry, f.System.wound(f.Geometry)
	cast, ok := reshaped(rewound, to)
	switch {
	case !ok || !cast.IsWellFormed():
		return g, errCast.New(g.Shape, to)
	case !slices.Equal(cast.Vertices(), f.System.wound(cast).Vertices()):
		return g, errRingDirection.New(g.Shape, to)
	}
	return cast, nil
}

// wound returns g with its outer rings running anticlockwise, and its inner ones clockwise.
func (s *System) wound(g Geometry) Geometry {
	g.Parts = slices.Clone(g.Parts)
	for i, part := range g.Parts {
		if g.Shape != geometry.Polygon {
			g.Parts[i] = s.wound(part)
		} else if area := s.signedArea(part.Points); area != 0 && (area > 0) != (i == 0) {
			g.Parts[i].Points = slices.Clone(part.Points)
			slices.Reverse(g.Parts[i].Points)
		}
	}
	return g
}

func reshaped(g Geometry, to geometry.Shape) (_ Geometry, ok bool) {
	from, cast := g.Shape, Geometry{Shape: to}
	switch {
	case from == to:
		return g, true
	case from.IsCollection() && (to == geometry.Collection || from == geometry.Collection && to.IsCollection()),
		from == geometry.Polygon && to == geometry.MultiLineString,
		from == geometry.MultiLineString && to == geometry.Polygon:
		cast.Parts = g.Parts
	case to == geometry.Collection || to == from.Multi(), from == geometry.LineString && to == geometry.Polygon:
		cast.Parts = []Geometry{g}
	case from >= geometry.Polygon && len(g.Parts) == 1 && g.Parts[0].Shape == to:
		return g.Parts[0], true
	case from == geometry.MultiPoint && to == geometry.LineString:
		cast.Points = g.Vertices()
	case from == geometry.LineString && to == geometry.MultiPoint:
		for _, p := range g.Points {
			cast.Parts = append(cast.Parts, geometry.NewPoint(p))
		}
	case from == geometry.MultiLineString && to == geometry.MultiPolygon,
		from == geometry.MultiPolygon && to == geometry.MultiLineString:
		for _, part := range g.Parts {
			if part, ok = reshaped(part, to.Part()); !ok {
				return g, false
			}
			cast.Parts = append(cast.Parts, part)
		}
	default:
		return g, false
	}
	return cast, true
}
