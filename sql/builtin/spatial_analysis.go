package builtin

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/interrupt"
)

// spatialAnalyses are the functions that relate geometries, and derive new ones.
var spatialAnalyses = map[string]expr.Function{
	"st_intersects": relation(spatial.Relate, spatial.Intersects),
	"st_disjoint":   relation(spatial.Relate, spatial.Disjoint),
	"st_equals":     relation(spatial.Relate, spatial.Equals),
	"st_contains":   relation(spatial.Relate, spatial.Contains),
	"st_within":     relation(spatial.Relate, spatial.Within),
	"st_touches":    relation(spatial.Relate, spatial.Touches),
	"st_overlaps":   relation(spatial.Relate, spatial.Overlaps),
	"st_crosses":    relation(spatial.Relate, spatial.Crosses),
	"mbrintersects": relation(spatial.RelateBoxes, spatial.Intersects),
	"mbrdisjoint":   relation(spatial.RelateBoxes, spatial.Disjoint),
	"mbrequals":     relation(spatial.RelateBoxes, spatial.Equals),
	"mbrcontains":   relation(spatial.RelateBoxes, spatial.Contains),
	"mbrwithin":     relation(spatial.RelateBoxes, spatial.Within),
	"mbrcovers":     relation(spatial.RelateBoxes, spatial.Covers),
	"mbrcoveredby":  relation(spatial.RelateBoxes, spatial.CoveredBy),
	"mbrtouches":    relation(spatial.RelateBoxes, spatial.Touches),
	"mbroverlaps":   relation(spatial.RelateBoxes, spatial.Overlaps),

	"st_union":         overlay(spatial.Union),
	"st_intersection":  overlay(spatial.Intersection),
	"st_difference":    overlay(spatial.Difference),
	"st_symdifference": overlay(spatial.SymmetricDifference),

	"st_isvalid":  quality(spatial.IsValid),
	"st_issimple": quality(spatial.IsSimple),
	"st_validate": ofFigure(givesGeometry(geometry.Any), validated),

	"st_centroid":     derivedOnPlane(geometry.Point, spatial.Centroid),
	"st_convexhull":   derivedOnPlane(geometry.Any, spatial.ConvexHull),
	"st_envelope":     ofFigure(givesGeometry(geometry.Any), envelope),
	"st_makeenvelope": ofPair(givesGeometry(geometry.Any), makeEnvelope),
	"st_simplify":     ofFigure(givesGeometry(geometry.Any), simplify, asDouble),
	"st_transform":    ofFigure(givesGeometry(geometry.Any), transform, asInt),
	"st_buffer": ofFigure(givesGeometry(geometry.Any), buffer,
		asDouble, asBytes.optional(), asBytes.optional(), asBytes.optional()),
	"st_buffer_strategy": strict(takes(asText, asDouble.optional()), givesBytes(fixedLength(16)), bufferStrategy),
}

// NeedsBoxesToMeet reports whether a function is a relation that two geometries cannot have unless their boxes meet.
func NeedsBoxesToMeet(name string) bool {
	kind := strings.TrimPrefix(strings.TrimPrefix(name, "st_"), "mbr")
	return kind != name && slices.Contains([]string{
		"intersects", "equals", "contains", "within", "covers", "coveredby", "touches", "overlaps", "crosses",
	}, kind)
}

type relater func(pace *interrupt.Pace, r spatial.Relation, a, b *spatial.Figure) (holds, defined bool, err error)

func relation(relate relater, r spatial.Relation) expr.Function {
	return ofPair(givesBool(), func(x expr.Invocation, a, b *spatial.Figure, _ []value.Value) (value.Value, error) {
		pace := x.Pace()
		holds, defined, err := relate(&pace, r, a, b)
		if !defined {
			return value.Null, err
		}
		return value.Bool(holds), err
	})
}

func overlay(op spatial.Operation) expr.Function {
	return ofPair(givesGeometry(geometry.Any),
		func(x expr.Invocation, a, b *spatial.Figure, _ []value.Value) (value.Value, error) {
			pace := x.Pace()
			g, err := spatial.Overlay(&pace, op, a, b)
			if err != nil {
				return value.Null, err
			}
			return geometryValue(x, a.System.ID, g)
		})
}

func quality(test func(*interrupt.Pace, *spatial.Figure) (bool, error)) expr.Function {
	return ofFigure(givesBool(), func(x expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
		pace := x.Pace()
		holds, err := test(&pace, f)
		return value.Bool(holds), err
	})
}

func validated(x expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
	pace := x.Pace()
	if valid, err := spatial.IsValid(&pace, f); !valid {
		return value.Null, err
	}
	return geometryValue(x, f.System.ID, f.Geometry)
}

// derivedOnPlane is NULL for an empty geometry.
func derivedOnPlane(shape geometry.Shape, derive func(geometry.Geometry) (geometry.Geometry, error)) expr.Function {
	body := func(x expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
		if f.System.IsGeographic() {
			return value.Null, unavailable(x, f)
		}
		if f.IsEmpty() {
			return value.Null, nil
		}
		g, err := derive(f.Geometry)
		if err != nil {
			return value.Null, err
		}
		return geometryValue(x, f.System.ID, g)
	}
	return ofFigure(givesGeometry(shape), body)
}

func envelope(x expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
	switch {
	case f.System.IsGeographic():
		return value.Null, unavailable(x, f)
	case f.IsEmpty():
		return geometryValue(x, f.System.ID, geometry.Collect(nil))
	}
	return geometryValue(x, f.System.ID, f.Box().Geometry())
}

func makeEnvelope(x expr.Invocation, a, b *spatial.Figure, _ []value.Value) (value.Value, error) {
	switch {
	case a.Shape != geometry.Point || b.Shape != geometry.Point:
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	case a.System.IsGeographic():
		return value.Null, unavailable(x, a, b)
	}
	return geometryValue(x, a.System.ID, a.Box().Join(b.Box()).Geometry())
}

func simplify(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
	switch {
	case f.System.IsGeographic():
		return value.Null, unavailable(x, f)
	case rest[0].Double() <= 0:
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	}
	pace := x.Pace()
	g, remains := spatial.Simplify(&pace, f.Geometry, rest[0].Double())
	if !remains || pace.Err != nil {
		return value.Null, pace.Err
	}
	return geometryValue(x, f.System.ID, g)
}

func transform(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
	to, err := systemOf(x, rest[0])
	if err != nil {
		return value.Null, err
	}
	g, err := spatial.Transform(f, to)
	if err != nil {
		return value.Null, err
	}
	return geometryValue(x, to.ID, g)
}

// A strategy is its number, from 1 and in 4 bytes, and then a DOUBLE. They come in pairs: for ends, corners and points.
var strategyNames = []string{"end_round", "end_flat", "join_round", "join_miter", "point_circle", "point_square"}

const (
	strategySize      = 12
	maxStrategyPoints = 65536
)

func bufferStrategy(x expr.Invocation, args []value.Value) (value.Value, error) {
	name, size := strings.ToLower(args[0].Str()), 0.0
	if len(args) > 1 {
		size = args[1].Double()
	}
	isPlain := name == "end_flat" || name == "point_square"
	switch {
	case !slices.Contains(strategyNames, name), isPlain != (len(args) == 1), !isPlain && size <= 0:
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	case size > maxStrategyPoints && name != "join_miter":
		return value.Null, errTooManyPoints.New("points_per_circle", maxStrategyPoints, x.Call.Name)
	}
	number := binary.LittleEndian.AppendUint32(nil, uint32(slices.Index(strategyNames, name)+1))
	return value.Bytes(string(binary.LittleEndian.AppendUint64(number, math.Float64bits(size)))), nil
}

// bufferStyle reads strategies, of which each must have a use in the figure, and be the only one for that use.
func bufferStyle(f *spatial.Figure, strategies []value.Value) (style spatial.BufferStyle, ok bool) {
	style = spatial.DefaultBufferStyle
	mixed, dimension := f.Shape == geometry.Collection, f.Dimension()
	open := [...]bool{mixed || dimension == 1, mixed || dimension > 0, mixed || dimension == 0}
	for _, strategy := range strategies {
		raw := []byte(strategy.Str())
		if len(raw) != strategySize || f.System.IsGeographic() {
			return style, false
		}
		number, size := binary.LittleEndian.Uint32(raw)-1, math.Float64frombits(binary.LittleEndian.Uint64(raw[4:]))
		if number >= uint32(len(strategyNames)) || !open[number/2] || math.IsNaN(size) {
			return style, false
		}
		open[number/2] = false
		points := [...]*int{&style.EndPoints, &style.JoinPoints, &style.CirclePoints}[number/2]
		*points = 0
		if number%2 == 0 {
			*points = int(max(1, min(size, maxStrategyPoints)))
		} else if points == &style.JoinPoints {
			style.MitreLimit = size
		}
	}
	return style, true
}

func buffer(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
	distance := rest[0].Double()
	if f.System.IsGeographic() && f.Shape != geometry.Point {
		return value.Null, unavailable(x, f)
	}
	if distance == 0 || f.IsEmpty() {
		return geometryValue(x, f.System.ID, f.Geometry)
	}
	style, ok := bufferStyle(f, rest[1:])
	if !ok || distance < 0 && f.Dimension() < 2 {
		return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
	}
	pace := x.Pace()
	g, err := spatial.Buffer(&pace, f, distance, style)
	if err != nil {
		return value.Null, err
	}
	return geometryValue(x, f.System.ID, g)
}
