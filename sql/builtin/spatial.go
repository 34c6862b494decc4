package builtin

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
)

var spatialFunctions = expr.MergeFamilies(spatialFormats(), spatialParts, spatialMeasures, spatialAnalyses)

var (
	errTwoSRIDs = sqlerr.Define(3033, "HY000",
		"Binary geometry function %s given two geometries of different srids: %d and %d, which should have been identical.")
	errInvalidGeometry = sqlerr.Define(3037, "22023", "Invalid GIS data provided to function %s.")
	errBigEndian       = sqlerr.Define(3055, "HY000", "Geometry byte string must be little endian.")
	errTooManyPoints   = sqlerr.Define(3134, "HY000",
		"Parameter %s exceeds the maximum number of points in a geometry (%d) in function %s.")
	errUnexpectedShape = sqlerr.Define(3516, "22S01", "%s value is a geometry of unexpected type %s in %s.")
	errLongitude       = sqlerr.Define(3616, "22S02",
		"Longitude %f is out of range in function %s. It must be within (-180.000000, 180.000000].")
	errLatitude = sqlerr.Define(3617, "22S03",
		"Latitude %f is out of range in function %s. It must be within [-90.000000, 90.000000].")
	errNotOnGlobe = sqlerr.Define(3618, "22S00",
		"%s(%s) has not been implemented for geographic spatial reference systems.")
	errNotOnPlane = sqlerr.Define(3704, "22S00",
		"%s(%s) has not been implemented for Cartesian spatial reference systems.")
	errLongitudeInArgument = sqlerr.Define(3731, "22S02", "A parameter of function %s contains a geometry with "+
		"longitude %f, which is out of range. It must be within (-180.000000, 180.000000].")
	errLatitudeInArgument = sqlerr.Define(3732, "22S03", "A parameter of function %s contains a geometry with "+
		"latitude %f, which is out of range. It must be within [-90.000000, 90.000000].")
)

// asGeometry gives the stored form.
var asGeometry = asBytes

func givesGeometry(shape geometry.Shape) result[value.Value] {
	return givesValue(fixedType(value.GeometryType(shape)))
}

// A figureBody computes a function from its first argument as a figure, and the others as they are.
type figureBody func(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error)

// ofFigure is a [strict] function of a geometry, and then of more.
func ofFigure[R any](r result[R], body figureBody, more ...interface{ untyped() parameter }) expr.Function {
	return strict(append(takes(asGeometry), takes(more...)...), r,
		func(x expr.Invocation, args []value.Value) (value.Value, error) {
			f, err := expr.StateOf[operands](x)[0].read(x, args[0].Str())
			if err != nil {
				return value.Null, err
			}
			v, err := body(x, f, args[1:])
			return v, spatialError(x, err)
		})
}

// A pairBody is a [figureBody] for two figures of one system.
type pairBody func(x expr.Invocation, a, b *spatial.Figure, rest []value.Value) (value.Value, error)

// ofPair is a [strict] function of two geometries, and then of more.
func ofPair[R any](r result[R], body pairBody, more ...interface{ untyped() parameter }) expr.Function {
	return ofFigure(r, func(x expr.Invocation, a *spatial.Figure, rest []value.Value) (value.Value, error) {
		b, err := expr.StateOf[operands](x)[1].read(x, rest[0].Str())
		if err != nil {
			return value.Null, err
		}
		if a.System != b.System {
			return value.Null, errTwoSRIDs.New(x.Call.Name, a.System.ID, b.System.ID)
		}
		return body(x, a, b, rest[1:])
	}, slices.Insert(more, 0, interface{ untyped() parameter }(asGeometry))...)
}

// operands are what a call last read, so that one which is the same for many rows is decoded and drawn once.
type operands [2]operand

type operand struct {
	stored string
	figure spatial.Figure
}

func (o *operand) read(x expr.Invocation, stored string) (*spatial.Figure, error) {
	if o.stored == stored && stored != "" {
		return &o.figure, nil
	}
	srid, g, err := geometry.Decode(stored)
	if err != nil {
		return nil, spatialError(x, err)
	}
	system, err := systemHolding(x, srid, g)
	if err != nil {
		return nil, err
	}
	o.stored, o.figure = stored, spatial.Figure{Geometry: g, System: system}
	return &o.figure, nil
}

// systemHolding returns the system with an SRID, if the geometry in an argument lies within it.
func systemHolding(x expr.Invocation, srid uint32, g geometry.Geometry) (*spatial.System, error) {
	system := spatial.SystemOf(srid)
	if system == nil {
		return nil, spatial.NoSuchSystem.New(srid)
	}
	if !system.IsGeographic() {
		return system, nil
	}
	switch beyond, _ := errors.AsType[*spatial.RangeError](spatial.CheckDegrees(g)); {
	case beyond == nil:
		return system, nil
	case beyond.IsLatitude:
		return nil, errLatitudeInArgument.New(x.Call.Name, beyond.Degrees)
	default:
		return nil, errLongitudeInArgument.New(x.Call.Name, beyond.Degrees)
	}
}

// spatialError words an error of packages geometry and spatial for the function that met it.
func spatialError(x expr.Invocation, err error) error {
	if err == nil {
		return nil
	}
	switch beyond, _ := errors.AsType[*spatial.RangeError](err); {
	case errors.Is(err, geometry.ErrMalformed):
		return errInvalidGeometry.New(x.Call.Name)
	case errors.Is(err, geometry.ErrBigEndian):
		return errBigEndian.New()
	case errors.Is(err, spatial.ErrTooLarge):
		return errTooManyPoints.New("geometry", spatial.MaxPoints, x.Call.Name)
	case beyond != nil && beyond.IsLatitude:
		return errLatitude.New(beyond.Degrees, x.Call.Name)
	case beyond != nil:
		return errLongitude.New(beyond.Degrees, x.Call.Name)
	}
	return err
}

// geometryValue is the result of a function that has made a geometry.
func geometryValue(x expr.Invocation, srid uint32, g geometry.Geometry) (value.Value, error) {
	if !g.IsWellFormed() {
		return value.Null, errInvalidGeometry.New(x.Call.Name)
	}
	return x.BoundedText(geometry.Encode(srid, g)), nil
}

// unavailable is the error for a function that MySQL does not have for these figures.
func unavailable(x expr.Invocation, figures ...*spatial.Figure) error {
	var shapes []string
	for _, f := range figures {
		shapes = append(shapes, f.Shape.String())
	}
	if figures[0].System.IsGeographic() {
		return errNotOnGlobe.New(x.Call.Name, strings.Join(shapes, ", "))
	}
	return errNotOnPlane.New(x.Call.Name, strings.Join(shapes, ", "))
}

func requireShape(x expr.Invocation, f *spatial.Figure, shape geometry.Shape) error {
	if f.Shape != shape {
		return errUnexpectedShape.New(shape, f.Shape, x.Call.Name)
	}
	return nil
}

// systemOf reads an argument that is an SRID.
func systemOf(x expr.Invocation, srid value.Value) (*spatial.System, error) {
	if srid.Int() < 0 || srid.Int() > math.MaxUint32 {
		return nil, sqlerr.ValueOutOfRange.New("SRID", x.Call.Name)
	}
	system := spatial.SystemOf(uint32(srid.Int()))
	if system == nil {
		return nil, spatial.NoSuchSystem.New(srid.Int())
	}
	return system, nil
}

// numericOnly are the operators and functions that refuse a geometry, where they would read any other bytes.
var numericOnly = strings.Fields(`+ - * / div % & | ^ ~ << >> < <= > >= between abs acos asin atan ceil ceiling cos
	cot degrees exp floor greatest least ln log log10 log2 mod pow power radians round sign sin sqrt tan truncate
	avg sum min max std stddev stddev_pop stddev_samp variance var_pop var_samp bit_and bit_or bit_xor`)

func refuseGeometry(name string, args []expr.Expr) error {
	for _, arg := range args {
		if t := arg.Type(); t != nil && t.IsGeometry() && (name == expr.OpNeg || slices.Contains(numericOnly, name)) {
			return sqlerr.WrongArguments.New(name)
		}
	}
	return nil
}
