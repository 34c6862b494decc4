package builtin

import (
	"math"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
)

var (
	errProjected = sqlerr.Define(3705, "22S00",
		"%s(%s, %s) has not been implemented for projected spatial reference systems.")
	errRadius = sqlerr.Define(3706, "22003", "Invalid radius provided to function %s: Radius must be greater than zero.")
	errNoUnit = sqlerr.Define(3882, "SU001", "The geometry passed to function %s is in SRID 0, "+
		"which doesn't specify a length unit. Can't convert to '%s'.")
	errUnknownUnit = sqlerr.Define(3902, "SU001", "There's no unit of measure named '%s'.")
)

// spatialMeasures are the functions of lengths, areas and distances.
var spatialMeasures = map[string]expr.Function{
	"st_area":              ofFigure(givesDouble(), area),
	"st_length":            ofFigure(givesDouble(), lengthOfLine, asText.optional()),
	"st_distance":          ofPair(givesDouble(), distance, asText.optional()),
	"st_distance_sphere":   ofPair(givesDouble(), distanceOnSphere, asDouble.optional()),
	"st_frechetdistance":   ofPair(givesDouble(), frechetDistance, asText.optional()),
	"st_hausdorffdistance": ofPair(givesDouble(), hausdorffDistance, asText.optional()),

	"st_pointatdistance":       ofFigure(givesGeometry(geometry.Any), pointsAlong, asDouble),
	"st_lineinterpolatepoint":  ofFigure(givesGeometry(geometry.Any), pointsAlong, asDouble),
	"st_lineinterpolatepoints": ofFigure(givesGeometry(geometry.Any), pointsAlong, asDouble),
}

// measured is a result in the system's unit, or in the one that an argument names.
func measured(x expr.Invocation, system *spatial.System, size float64, unit []value.Value) (value.Value, error) {
	if math.IsInf(size, 0) || math.IsNaN(size) {
		return value.Null, geometry.ErrMalformed
	}
	if len(unit) == 0 {
		return value.Double(size), nil
	}
	metres, known := spatial.MetresIn(unit[0].Str())
	switch {
	case system.ID == spatial.Unitless:
		return value.Null, errNoUnit.New(x.Call.Name, unit[0].Printable())
	case !known:
		return value.Null, errUnknownUnit.New(unit[0].Printable())
	}
	return value.Double(size / metres), nil
}

func area(x expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
	if f.Shape != geometry.Polygon && f.Shape != geometry.MultiPolygon {
		return value.Null, errUnexpectedShape.New("POLYGON/MULTIPOLYGON", f.Shape, x.Call.Name)
	}
	return measured(x, f.System, spatial.Area(f), nil)
}

func lengthOfLine(x expr.Invocation, f *spatial.Figure, unit []value.Value) (value.Value, error) {
	if !isLinear(f.Geometry) {
		return value.Null, nil
	}
	return measured(x, f.System, spatial.Length(f), unit)
}

func distance(x expr.Invocation, a, b *spatial.Figure, unit []value.Value) (value.Value, error) {
	if a.IsEmpty() || b.IsEmpty() {
		return value.Null, nil
	}
	pace := x.Pace()
	least, err := spatial.Distance(&pace, a, b)
	if err != nil {
		return value.Null, err
	}
	return measured(x, a.System, least, unit)
}

func distanceOnSphere(x expr.Invocation, a, b *spatial.Figure, rest []value.Value) (value.Value, error) {
	radius := a.System.MeanRadius()
	if len(rest) > 0 {
		radius = rest[0].Double()
	}
	if a.System.ID != spatial.Unitless && !a.System.IsGeographic() {
		return value.Null, errProjected.New(x.Call.Name, a.Shape, b.Shape)
	}
	if radius <= 0 {
		return value.Null, errRadius.New(x.Call.Name)
	}
	for _, f := range [...]*spatial.Figure{a, b} {
		if f.Shape != geometry.Point && f.Shape != geometry.MultiPoint {
			return value.Null, unavailable(x, a, b)
		}
		if err := spatial.CheckDegrees(f.Geometry); err != nil {
			return value.Null, err
		}
		if !f.System.IsGeographic() && f.Box().Min.X == -180 {
			return value.Null, &spatial.RangeError{Degrees: -180}
		}
	}
	pace := x.Pace()
	arc := spatial.DistanceOnSphere(&pace, a.Geometry, b.Geometry)
	if pace.Err != nil {
		return value.Null, pace.Err
	}
	return measured(x, a.System, radius*arc, nil)
}

func frechetDistance(x expr.Invocation, a, b *spatial.Figure, unit []value.Value) (value.Value, error) {
	if a.IsEmpty() || b.IsEmpty() {
		return value.Null, nil
	}
	if a.Shape != geometry.LineString || b.Shape != geometry.LineString {
		return value.Null, unavailable(x, a, b)
	}
	pace := x.Pace()
	leash := spatial.FrechetDistance(&pace, a, b)
	if pace.Err != nil {
		return value.Null, pace.Err
	}
	return measured(x, a.System, leash, unit)
}

func hausdorffDistance(x expr.Invocation, a, b *spatial.Figure, unit []value.Value) (value.Value, error) {
	if a.IsEmpty() || b.IsEmpty() {
		return value.Null, nil
	}
	pace := x.Pace()
	switch farthest, defined := spatial.HausdorffDistance(&pace, a, b); {
	case !defined:
		return value.Null, unavailable(x, a, b)
	case pace.Err != nil:
		return value.Null, pace.Err
	default:
		return measured(x, a.System, farthest, unit)
	}
}

// pointsAlong finds the point at a distance along a line, or at a share of its length, or at each multiple of one.
func pointsAlong(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
	if err := requireShape(x, f, geometry.LineString); err != nil {
		return value.Null, err
	}
	step, length, isShare := rest[0].Double(), spatial.Length(f), x.Call.Name != "st_pointatdistance"
	if step < 0 || isShare && step > 1 || !isShare && step > length {
		return value.Null, sqlerr.ValueOutOfRange.New("Distance", x.Call.Name)
	}
	count := 1.0
	if x.Call.Name == "st_lineinterpolatepoints" && step > 0 {
		count = math.Floor(1/step + 1e-9)
	}
	if count > spatial.MaxPoints {
		return value.Null, spatial.ErrTooLarge
	}
	if isShare {
		step *= length
	}
	points := spatial.PointsAlong(f, step, int(count))
	if x.Call.Name == "st_lineinterpolatepoints" {
		return geometryValue(x, f.System.ID, geometry.Collect(points))
	}
	return geometryValue(x, f.System.ID, points[0])
}
