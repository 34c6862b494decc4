package builtin

import (
	"math"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/geometry"
	"github.com/percolite/percolite/sql/value/jsonb"
)

var (
	errSpatialArgument = sqlerr.Define(1411, "HY000", "Incorrect %s value: '%s' for function %s")
	errArgumentType    = sqlerr.Define(3064, "HY000", "Incorrect type for argument %s in function %s.")
	errOptionKey       = sqlerr.Define(3558, "22023", "Invalid option key '%s' in function %s.")
	errOptionValue     = sqlerr.Define(3559, "22023", "Invalid value '%s' for option 'axis-order' in function '%s'.")
	errOptionPair      = sqlerr.Define(3560, "22023",
		"The string '%s' is not a valid key = value pair in function %s.")
	errOptionTwice = sqlerr.Define(3564, "22023", "Duplicate option key 'axis-order' in function '%s'.")
	warnAxisOrder  = sqlerr.Define(3565, "SR001",
		"There's no spatial reference system with SRID %d. The axis order is unknown.")
)

// spatialFormats are the functions that read and write WKT, WKB, GeoJSON and geohashes.
func spatialFormats() map[string]expr.Function {
	asWKT := strict(takes(asGeometry, asText.optional()), givesString(fixedLength(expr.DefaultMaxPacket)),
		formatGeometry(func(g geometry.Geometry) []byte { return g.AppendWKT(nil, appendCoordinate) }))
	asWKB := strict(takes(asGeometry, asText.optional()), givesBytes(fixedLength(math.MaxUint32)),
		formatGeometry(func(g geometry.Geometry) []byte { return g.AppendWKB(nil) }))
	family := map[string]expr.Function{
		"st_astext": asWKT, "st_aswkt": asWKT, "st_asbinary": asWKB, "st_aswkb": asWKB,
		"st_asgeojson": ofFigure(givesValue(fixedType(expr.JSONType())), asGeoJSON, asInt.optional(), asInt.optional()),
		"st_geomfromgeojson": strict(takes(asAny, asInt.optional(), asInt.optional()), givesGeometry(geometry.Any),
			fromGeoJSON),
		"st_geohash":          expr.Custom(2, 3, bindGeohash),
		"st_latfromgeohash":   strict(takes(asText), givesDouble(), fromGeohash),
		"st_longfromgeohash":  strict(takes(asText), givesDouble(), fromGeohash),
		"st_pointfromgeohash": strict(takes(asText, asInt), givesGeometry(geometry.Point), fromGeohash),
	}
	for shape, names := range map[geometry.Shape]string{
		geometry.Any: "geom geometry", geometry.Point: "point", geometry.LineString: "line linestring",
		geometry.Polygon: "poly polygon", geometry.MultiPoint: "mpoint multipoint",
		geometry.MultiLineString: "mline multilinestring", geometry.MultiPolygon: "mpoly multipolygon",
		geometry.Collection: "geomcoll geometrycollection",
	} {
		for name := range strings.FieldsSeq(names) {
			family["st_"+name+"fromtext"] = parseGeometry(shape, asText, "WKT", geometry.ParseWKT)
			family["st_"+name+"fromwkb"] = parseGeometry(shape, asBytes, "WKB", geometry.ParseWKB)
		}
	}
	family["st_geomcollfromtxt"] = family["st_geomcollfromtext"]
	return family
}

func appendCoordinate(buf []byte, f float64) []byte { return append(buf, value.Double(f).String()...) }

// swapsAxes reads the options, if there are any, and reports whether text or WKB has the latitude first.
func swapsAxes(x expr.Invocation, system *spatial.System, options []value.Value) (bool, error) {
	order := ""
	if len(options) == 0 || strings.TrimSpace(options[0].Str()) == "" {
		return system.IsGeographic(), nil
	}
	for pair := range strings.SplitSeq(strings.ToLower(options[0].Str()), ",") {
		key, setting, _ := strings.Cut(pair, "=")
		key, setting = strings.TrimSpace(key), strings.TrimSpace(setting)
		switch {
		case key == "" || setting == "":
			return false, errOptionPair.New(strings.TrimSpace(pair), x.Call.Name)
		case key != "axis-order":
			return false, errOptionKey.New(key, x.Call.Name)
		case order != "":
			return false, errOptionTwice.New(x.Call.Name)
		case setting != "lat-long" && setting != "long-lat" && setting != "srid-defined":
			return false, errOptionValue.New(setting, x.Call.Name)
		}
		order = setting
	}
	return system.IsGeographic() && order != "long-lat", nil
}

// formatGeometry takes a geometry of any SRID, so that what is stored can always be read out.
func formatGeometry(format func(geometry.Geometry) []byte) expr.Body {
	return func(x expr.Invocation, args []value.Value) (value.Value, error) {
		srid, g, err := geometry.Decode(args[0].Str())
		if err != nil {
			return value.Null, spatialError(x, err)
		}
		system := spatial.SystemOf(srid)
		if system == nil {
			x.Warn(warnAxisOrder.New(srid))
			system = spatial.SystemOf(spatial.Unitless)
		}
		swaps, err := swapsAxes(x, system, args[1:])
		if swaps {
			g = g.Swapped()
		}
		return x.BoundedText(string(format(g))), err
	}
}

func parseGeometry(
	shape geometry.Shape, input param[string], format string, parse func(string) (geometry.Geometry, error),
) expr.Function {
	sig := takes(input, asInt.orElse(value.Int(spatial.Unitless)), asText.optional())
	return strict(sig, givesGeometry(geometry.Any), func(x expr.Invocation, args []value.Value) (value.Value, error) {
		system, err := systemOf(x, args[1])
		if err != nil {
			return value.Null, err
		}
		swaps, err := swapsAxes(x, system, args[2:])
		if err != nil {
			return value.Null, err
		}
		g, err := parse(args[0].Str())
		if err != nil {
			return value.Null, spatialError(x, err)
		}
		if !shape.Admits(g.Shape) {
			return value.Null, errUnexpectedShape.New(format, g.Shape, x.Call.Name)
		}
		if swaps {
			g = g.Swapped()
		}
		return placed(x, system, g)
	})
}

// placed is the result of a function that gives a geometry its coordinates, which must lie within its system.
func placed(x expr.Invocation, system *spatial.System, g geometry.Geometry) (value.Value, error) {
	if system.IsGeographic() {
		if err := spatial.CheckDegrees(g); err != nil {
			return value.Null, spatialError(x, err)
		}
	}
	return geometryValue(x, system.ID, g)
}

// asGeoJSON takes the most digits after the point, and flags.
func asGeoJSON(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
	const withBoxes, shortCRS, longCRS = 1, 2, 4
	g, flags, crs := f.Geometry, int64(0), ""
	if len(rest) > 0 {
		digits := rest[0].Int()
		if digits < 0 || digits > math.MaxUint32 {
			return value.Null, errSpatialArgument.New("max decimal digits", rest[0], x.Call.Name)
		}
		unit := math.Pow10(int(digits))
		round := func(c float64) float64 {
			if scaled := c * unit; math.Abs(scaled) < 1<<53 {
				return math.RoundToEven(scaled) / unit
			}
			return c
		}
		g = g.Map(func(p geometry.XY) geometry.XY { return geometry.XY{X: round(p.X), Y: round(p.Y)} })
	}
	if len(rest) > 1 {
		flags = rest[1].Int()
	}
	switch srid := strconv.FormatUint(uint64(f.System.ID), 10); {
	case flags < 0 || flags > withBoxes|shortCRS|longCRS:
		return value.Null, errSpatialArgument.New("options", rest[1], x.Call.Name)
	case f.System.ID == spatial.Unitless:
	case flags&longCRS != 0:
		crs = geometry.LongCRS + srid
	case flags&shortCRS != 0:
		crs = geometry.ShortCRS + srid
	}
	return document(x, g.GeoJSON(flags&withBoxes != 0, crs))
}

// fromGeoJSON takes a document, what to do with a third coordinate, and an SRID that overrides the document's.
func fromGeoJSON(x expr.Invocation, args []value.Value) (_ value.Value, err error) {
	reader, doc := geometry.GeoJSONReader{SRID: spatial.WGS84}, args[0].JSON()
	if len(args) > 1 {
		if option := args[1].Int(); option < 1 || option > 4 {
			return value.Null, errSpatialArgument.New("option", args[1], x.Call.Name)
		}
		reader.DropsDimensions = args[1].Int() > 1
	}
	switch args[0].Kind() {
	case value.KindJSON:
	case value.KindText:
		if doc, err = jsonb.ParseArgument(args[0].Str(), 1, x.Call.Name); err != nil {
			return value.Null, err
		}
	default:
		return value.Null, errArgumentType.New("geojson", x.Call.Name)
	}
	g, err := reader.Read(doc)
	if err != nil || g.Shape == 0 {
		return value.Null, err
	}
	srid := value.Int(int64(reader.SRID))
	if len(args) > 2 {
		srid = args[2]
	}
	system, err := systemOf(x, srid)
	if err != nil {
		return value.Null, err
	}
	return placed(x, system, g)
}

// bindGeohash takes a point, or a longitude and a latitude, and then a length.
func bindGeohash(b *expr.Binding) (expr.Expr, error) {
	hash := givesString(fixedLength(geometry.MaxGeohash))
	if len(b.Args) == 3 {
		return strict(takes(asDouble, asDouble, asInt), hash, func(x expr.Invocation, a []value.Value) (value.Value, error) {
			return geohash(x, geometry.XY{X: a[0].Double(), Y: a[1].Double()}, a[2].Int())
		}).Bind(b)
	}
	return ofFigure(hash, func(x expr.Invocation, f *spatial.Figure, rest []value.Value) (value.Value, error) {
		if f.Shape != geometry.Point {
			return value.Null, errArgumentType.New("point", x.Call.Name)
		}
		if f.System.ID != spatial.Unitless && !f.System.IsGeographic() {
			return value.Null, unavailable(x, f)
		}
		return geohash(x, f.Points[0], rest[0].Int())
	}, asInt).Bind(b)
}

func geohash(x expr.Invocation, p geometry.XY, length int64) (value.Value, error) {
	switch {
	case math.Abs(p.X) > 180:
		return value.Null, sqlerr.ValueOutOfRange.New("longitude", x.Call.Name)
	case math.Abs(p.Y) > 90:
		return value.Null, sqlerr.ValueOutOfRange.New("latitude", x.Call.Name)
	case length < 1 || length > geometry.MaxGeohash:
		return value.Null, sqlerr.ValueOutOfRange.New("max geohash length", x.Call.Name)
	}
	return x.Text(geometry.Geohash(p, int(length))), nil
}

func fromGeohash(x expr.Invocation, args []value.Value) (value.Value, error) {
	p, ok := geometry.ParseGeohash(args[0].Str())
	switch {
	case !ok:
		return value.Null, errSpatialArgument.New("geohash", args[0].Printable(), strings.ToUpper(x.Call.Name))
	case x.Call.Name == "st_latfromgeohash":
		return value.Double(p.Y), nil
	case x.Call.Name == "st_longfromgeohash":
		return value.Double(p.X), nil
	}
	system, err := systemOf(x, args[1])
	if err != nil {
		return value.Null, err
	}
	return placed(x, system, geometry.NewPoint(p))
}
