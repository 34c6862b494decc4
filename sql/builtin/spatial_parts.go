package builtin

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
)

var (
	errNotGeometric  = sqlerr.Define(1367, "22007", "Illegal non geometric '%.192s' value found during parsing")
	warnNoSuchSystem = sqlerr.Define(3519, "01000", "There's no spatial reference system with SRID %d.")
	errNotGeographic = sqlerr.Define(3726, "22S00", "Function %s is only defined for geographic spatial reference "+
		"systems, but one of its arguments is in SRID %d, which is not geographic.")
	errMixedSRIDs = sqlerr.Define(4034, "22S05", "Arguments to function st_collect contains geometries with "+
		"different SRIDs: %d and %d. All geometries must have the same SRID.")
)

// spatialParts are the functions that put geometries together and take them apart.
var spatialParts = map[string]expr.Function{
	"point": strict(takes(asDouble, asDouble), givesGeometry(geometry.Point),
		func(x expr.Invocation, args []value.Value) (value.Value, error) {
			return geometryValue(x, spatial.Unitless, geometry.NewPoint(geometry.XY{X: args[0].Double(), Y: args[1].Double()}))
		}),
	"linestring": constructor(geometry.LineString), "polygon": constructor(geometry.Polygon),
	"multipoint": constructor(geometry.MultiPoint), "multilinestring": constructor(geometry.MultiLineString),
	"multipolygon":   constructor(geometry.MultiPolygon),
	"geomcollection": constructor(geometry.Collection), "geometrycollection": constructor(geometry.Collection),

	"st_srid": observerOrMutator(strict(takes(asGeometry), givesInt(10), sridOf),
		strict(takes(asGeometry, asInt), givesGeometry(geometry.Any), withSRID)),
	"st_x": coordinate(false, false), "st_y": coordinate(true, false),
	"st_latitude": coordinate(false, true), "st_longitude": coordinate(true, true),
	"st_swapxy": strict(takes(asGeometry), givesGeometry(geometry.Any),
		func(x expr.Invocation, args []value.Value) (value.Value, error) {
			srid, g, err := geometry.Decode(args[0].Str())
			if err != nil {
				return value.Null, spatialError(x, err)
			}
			return geometryValue(x, srid, g.Swapped())
		}),

	"st_geometrytype": property(givesString(fixedLength(len("MULTILINESTRING"))), geometry.Any,
		func(g geometry.Geometry) value.Value { return value.Text(g.Shape.String()) }),
	"st_isempty": property(givesBool(), geometry.Any,
		func(g geometry.Geometry) value.Value { return value.Bool(g.IsEmpty()) }),
	"st_dimension": property(givesInt(10), geometry.Any, func(g geometry.Geometry) value.Value {
		if g.IsEmpty() {
			return value.Null
		}
		return value.Int(int64(g.Dimension()))
	}),
	"st_isclosed": property(givesBool(), geometry.Any, func(g geometry.Geometry) value.Value {
		if !isLinear(g) {
			return value.Null
		}
		return value.Bool(expr.All(slices.Collect(g.Paths()), geometry.Geometry.IsClosed))
	}),
	"st_numpoints":        partCount(geometry.LineString, 0),
	"st_numgeometries":    partCount(geometry.Collection, 0),
	"st_numinteriorring":  partCount(geometry.Polygon, 1),
	"st_numinteriorrings": partCount(geometry.Polygon, 1),

	"st_startpoint":    part(geometry.LineString, func(int, int64) int64 { return 0 }),
	"st_endpoint":      part(geometry.LineString, func(count int, _ int64) int64 { return int64(count - 1) }),
	"st_exteriorring":  part(geometry.Polygon, func(int, int64) int64 { return 0 }),
	"st_pointn":        part(geometry.LineString, func(_ int, n int64) int64 { return n - 1 }, asInt),
	"st_geometryn":     part(geometry.Collection, func(_ int, n int64) int64 { return n - 1 }, asInt),
	"st_interiorringn": part(geometry.Polygon, innerRing, asInt),
}

func innerRing(_ int, n int64) int64 {
	if n == 0 {
		return -1
	}
	return n
}

func isLinear(g geometry.Geometry) bool {
	return g.Shape == geometry.LineString || g.Shape == geometry.MultiLineString
}

// constructor makes a geometry of its parts. As in MySQL its SRID is 0, whatever theirs.
func constructor(shape geometry.Shape) expr.Function {
	wanted := geometry.Point
	if shape != geometry.LineString {
		wanted = shape.Part()
	}
	build := expr.Strictly(func(x expr.Invocation, args []value.Value) (value.Value, error) {
		g := geometry.Geometry{Shape: shape}
		for _, arg := range args {
			_, part, err := geometry.Decode(arg.Str())
			switch {
			case err != nil:
				return value.Null, spatialError(x, err)
			case !wanted.Admits(part.Shape):
				return value.Null, sqlerr.WrongArguments.New(x.Call.Name)
			case shape == geometry.LineString:
				g.Points = append(g.Points, part.Points[0])
			default:
				g.Parts = append(g.Parts, part)
			}
		}
		return geometryValue(x, spatial.Unitless, g)
	})
	return expr.Custom(0, expr.Unlimited, func(b *expr.Binding) (expr.Expr, error) {
		if len(b.Args) == 0 && shape != geometry.Collection {
			return nil, sqlerr.Syntax.New(")", 1)
		}
		for i, arg := range b.Args {
			call, isCall := arg.(*expr.Call)
			if !arg.Type().IsGeometry() && !expr.IsMarker(arg) && (!isCall || !expr.IsUserVariable(call)) {
				return nil, errNotGeometric.New(arg)
			}
			b.Args[i] = expr.ToString(arg, value.CollationBinary)
		}
		return b.Finish(value.GeometryType(shape), build), nil
	})
}

// observerOrMutator is a function that reads a property of its only argument, or sets it to a second.
func observerOrMutator(observer, mutator expr.Function) expr.Function {
	return expr.Custom(1, 2, func(b *expr.Binding) (expr.Expr, error) {
		if len(b.Args) == 1 {
			return observer.Bind(b)
		}
		return mutator.Bind(b)
	})
}

func sridOf(x expr.Invocation, args []value.Value) (value.Value, error) {
	srid, _, err := geometry.Decode(args[0].Str())
	if err == nil && spatial.SystemOf(srid) == nil {
		x.Warn(warnNoSuchSystem.New(srid))
	}
	return value.Int(int64(srid)), spatialError(x, err)
}

func withSRID(x expr.Invocation, args []value.Value) (value.Value, error) {
	_, g, err := geometry.Decode(args[0].Str())
	if err != nil {
		return value.Null, spatialError(x, err)
	}
	system, err := systemOf(x, args[1])
	if err == nil {
		_, err = systemHolding(x, system.ID, g)
	}
	if err != nil {
		return value.Null, err
	}
	return geometryValue(x, system.ID, g)
}

// coordinate reads or sets the first or the second of a point, in the order of its system's axes.
func coordinate(second, onGlobeOnly bool) expr.Function {
	body := func(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
		if onGlobeOnly && !f.System.IsGeographic() {
			return value.Null, errNotGeographic.New(x.Call.Name, f.System.ID)
		}
		if err := requireShape(x, f, geometry.Point); err != nil {
			return value.Null, err
		}
		p := f.Points[0]
		chosen := &p.X
		if second != f.System.IsGeographic() {
			chosen = &p.Y
		}
		if len(rest) == 0 {
			return value.Double(*chosen), nil
		}
		*chosen = rest[0].Double()
		return placed(x, f.System, geometry.NewPoint(p))
	}
	return observerOrMutator(ofFigure(givesDouble(), body).NeverNull(),
		ofFigure(givesGeometry(geometry.Point), body, asDouble))
}

// property is a function of a geometry that is NULL unless that has a shape.
func property[R any](r result[R], shape geometry.Shape, of func(geometry.Geometry) value.Value) expr.Function {
	return ofFigure(r, func(_ expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
		if !shape.Admits(f.Shape) {
			return value.Null, nil
		}
		return of(f.Geometry), nil
	})
}

func partCount(shape geometry.Shape, skipped int) expr.Function {
	return property(givesInt(10), shape, func(g geometry.Geometry) value.Value {
		return value.Int(int64(len(g.Points) + len(g.Parts) - skipped))
	})
}

// part gives a point of a line, a ring or a member. position counts from 0, given their count and any argument.
func part(
	shape geometry.Shape, position func(count int, n int64) int64, more ...interface{ untyped() parameter },
) expr.Function {
	body := func(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
		count, n := len(f.Points)+len(f.Parts), int64(0)
		if len(rest) > 0 {
			n = rest[0].Int()
		}
		switch i := position(count, n); {
		case !shape.Admits(f.Shape) || i < 0 || i >= int64(count):
			return value.Null, nil
		case shape == geometry.LineString:
			return geometryValue(x, f.System.ID, geometry.NewPoint(f.Points[i]))
		default:
			return geometryValue(x, f.System.ID, f.Parts[i])
		}
	}
	return ofFigure(givesGeometry(geometry.Any), body, more...)
}

// CastToShape is CAST(... AS shape).
func CastToShape(shape geometry.Shape) expr.Function {
	body := func(x expr.Invocation, f *spatial.Figure, _ []value.Value) (value.Value, error) {
		g, err := spatial.Cast(f, shape)
		if err != nil {
			return value.Null, err
		}
		return geometryValue(x, f.System.ID, g)
	}
	return ofFigure(givesGeometry(shape), body)
}

// collectFunction is the aggregate ST_Collect.
var collectFunction = &aggregateFunction{
	minArgs: 1, maxArgs: 1,
	prepare: func(_ expr.Settings, a *Aggregate) error {
		a.Args[0], a.Typ = expr.ToString(a.Args[0], value.CollationBinary), value.GeometryType(geometry.Any)
		return nil
	},
	add: func(_ *expr.Env, _ *Aggregate, acc *Accumulator, inputs []value.Value) error {
		if acc.list == nil {
			acc.list = &collected{}
		}
		acc.list.add(collectedItem{text: inputs[0].Str()})
		return nil
	},
	result: collectedGeometry,
}

func collectedGeometry(_ *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error) {
	if acc.list == nil {
		return value.Null, nil
	}
	var first uint32
	members := make([]geometry.Geometry, len(acc.list.items))
	for i, item := range acc.list.items {
		srid, g, err := geometry.Decode(item.text)
		switch {
		case err != nil:
			return value.Null, errInvalidGeometry.New(a.Name)
		case i > 0 && srid != first:
			return value.Null, errMixedSRIDs.New(first, srid)
		}
		first, members[i] = srid, g
	}
	return value.Bytes(geometry.Encode(first, geometry.Collect(members))), nil
}
