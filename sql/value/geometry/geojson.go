package geometry

import (
	"slices"
	"strconv"
	"strings"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/jsonb"
)

const invalidGeoJSON = "Invalid GeoJSON data provided to function st_geomfromgeojson"

var (
	errMissingMember = sqlerr.Define(3070, "HY000", invalidGeoJSON+": Missing required member '%s'")
	errMemberType    = sqlerr.Define(3071, "HY000", invalidGeoJSON+": Member '%s' must be of type '%s'")
	errGeoJSON       = sqlerr.Define(3072, "HY000", invalidGeoJSON)
	errDimensions    = sqlerr.Define(3073, "HY000",
		"Unsupported number of coordinate dimensions in function st_geomfromgeojson: Found %d, expected 2")
	errInnerCRS = sqlerr.Define(3720, "HY000", invalidGeoJSON+
		": Member 'crs' must be specified in the top level object.")
)

var geoJSONTypes = []string{
	"", "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection",
}

// The ways in which GeoJSON names a system by its SRID.
const (
	ShortCRS = "EPSG:"
	LongCRS  = "urn:ogc:def:crs:EPSG::"
)

// GeoJSON returns g as an object. With withBoxes each object in it has a "bbox". Unless empty, crs names its system.
func (g Geometry) GeoJSON(withBoxes bool, crs string) jsonb.Doc {
	members := []jsonb.Member{{Key: "type", Value: jsonb.NewString(geoJSONTypes[g.Shape])}}
	if g.Shape == Collection {
		parts := make([]jsonb.Doc, len(g.Parts))
		for i, part := range g.Parts {
			parts[i] = part.GeoJSON(withBoxes, "")
		}
		members = append(members, jsonb.Member{Key: "geometries", Value: jsonb.NewArray(parts...)})
	} else {
		members = append(members, jsonb.Member{Key: "coordinates", Value: g.coordinates()})
	}
	if withBoxes && !g.IsEmpty() {
		b := g.Box()
		members = append(members, jsonb.Member{Key: "bbox", Value: numbers(b.Min.X, b.Min.Y, b.Max.X, b.Max.Y)})
	}
	if crs != "" {
		members = append(members, jsonb.Member{Key: "crs", Value: jsonb.NewObject(
			jsonb.Member{Key: "type", Value: jsonb.NewString("name")},
			jsonb.Member{Key: "properties", Value: jsonb.NewObject(jsonb.Member{Key: "name", Value: jsonb.NewString(crs)})},
		)})
	}
	return jsonb.NewObject(members...)
}

func numbers(list ...float64) jsonb.Doc {
	elements := make([]jsonb.Doc, len(list))
	for i, f := range list {
		elements[i] = jsonb.NewDouble(f)
	}
	return jsonb.NewArray(elements...)
}

func (g Geometry) coordinates() jsonb.Doc {
	var elements []jsonb.Doc
	for _, p := range g.Points {
		elements = append(elements, numbers(p.X, p.Y))
	}
	for _, part := range g.Parts {
		elements = append(elements, part.coordinates())
	}
	if g.Shape == Point {
		return elements[0]
	}
	return jsonb.NewArray(elements...)
}

// A GeoJSONReader reads one document.
type GeoJSONReader struct {
	// DropsDimensions lets a position have more than two coordinates.
	DropsDimensions bool
	// SRID is that of the document's "crs", or else stays as it was.
	SRID uint32

	// err is the first error. After it the reader finds nothing.
	err error
}

// Read returns a geometry without a shape for null, and for a feature that has none.
func (r *GeoJSONReader) Read(doc jsonb.Doc) (g Geometry, err error) {
	if doc.Type() == jsonb.Null {
		return g, nil
	}
	if doc.Type() != jsonb.Object {
		return g, errGeoJSON.New()
	}
	r.SRID = r.system(doc)
	g = r.object(doc)
	if r.err == nil && g.Shape != 0 && !g.IsWellFormed() {
		r.fail(errGeoJSON.New())
	}
	return g, r.err
}

func (r *GeoJSONReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// findMember ignores case.
func findMember(object jsonb.Doc, name string) jsonb.Doc {
	for i := 0; object != "" && i < object.Len(); i++ {
		if strings.EqualFold(object.Key(i), name) {
			return object.At(i)
		}
	}
	return ""
}

// member returns one that must be there and have a type. It returns none if that fails, or for a null that is allowed.
func (r *GeoJSONReader) member(object jsonb.Doc, name string, t jsonb.Type, mayBeNull bool) jsonb.Doc {
	switch m := findMember(object, name); {
	case m == "":
		r.fail(errMissingMember.New(name))
	case m.Type() == t && r.err == nil:
		return m
	case m.Type() != jsonb.Null || !mayBeNull:
		names := map[jsonb.Type]string{jsonb.String: "string", jsonb.Array: "array", jsonb.Object: "object"}
		r.fail(errMemberType.New(name, names[t]))
	}
	return ""
}

func (r *GeoJSONReader) text(object jsonb.Doc, name string) string {
	if m := r.member(object, name, jsonb.String, false); m != "" {
		return m.Str()
	}
	return ""
}

func (r *GeoJSONReader) system(object jsonb.Doc) uint32 {
	if findMember(object, "crs") == "" {
		return r.SRID
	}
	crs := r.member(object, "crs", jsonb.Object, true)
	if crs == "" {
		return r.SRID
	}
	kind, properties := r.text(crs, "type"), r.member(crs, "properties", jsonb.Object, false)
	if !strings.EqualFold(kind, "name") {
		r.fail(errGeoJSON.New())
	}
	name := strings.ToUpper(r.text(properties, "name"))
	if name == "URN:OGC:DEF:CRS:OGC:1.3:CRS84" {
		return 4326
	}
	for _, prefix := range []string{ShortCRS, strings.ToUpper(LongCRS)} {
		digits, found := strings.CutPrefix(name, prefix)
		if srid, err := strconv.ParseUint(digits, 10, 32); found && err == nil && srid > 0 {
			return uint32(srid)
		}
	}
	r.fail(errGeoJSON.New())
	return 0
}

func (r *GeoJSONReader) object(doc jsonb.Doc) Geometry {
	if r.system(doc) != r.SRID {
		r.fail(errInnerCRS.New())
	}
	kind := r.text(doc, "type")
	switch shape := Shape(max(slices.Index(geoJSONTypes, kind), 0)); {
	case kind == "Feature":
		inner := r.member(doc, "geometry", jsonb.Object, true)
		r.member(doc, "properties", jsonb.Object, true)
		if inner != "" {
			return r.object(inner)
		}
	case kind == "FeatureCollection":
		return r.collection(doc, "features")
	case shape == Collection:
		return r.collection(doc, "geometries")
	case shape == 0:
		r.fail(errGeoJSON.New())
	default:
		if coordinates := r.member(doc, "coordinates", jsonb.Array, false); coordinates != "" {
			return r.coordinates(shape, coordinates)
		}
	}
	return Geometry{}
}

func (r *GeoJSONReader) collection(doc jsonb.Doc, name string) Geometry {
	g, list := Geometry{Shape: Collection}, r.member(doc, name, jsonb.Array, false)
	for i := 0; r.err == nil && i < list.Len(); i++ {
		if list.At(i).Type() != jsonb.Object {
			r.fail(errMemberType.New("geometries", "object array"))
		} else if part := r.object(list.At(i)); part.Shape != 0 {
			g.Parts = append(g.Parts, part)
		}
	}
	return g
}

func (r *GeoJSONReader) coordinates(shape Shape, list jsonb.Doc) Geometry {
	if shape == Point {
		return NewPoint(r.position(list))
	}
	g := Geometry{Shape: shape}
	for i := 0; r.err == nil && i < list.Len(); i++ {
		switch element := list.At(i); {
		case element.Type() != jsonb.Array:
			r.fail(errGeoJSON.New())
		case shape == LineString:
			g.Points = append(g.Points, r.position(element))
		default:
			g.Parts = append(g.Parts, r.coordinates(shape.Part(), element))
		}
	}
	return g
}

func (r *GeoJSONReader) position(list jsonb.Doc) XY {
	switch count := list.Len(); {
	case count < 2:
		r.fail(errGeoJSON.New())
		return XY{}
	case count > 2 && !r.DropsDimensions:
		r.fail(errDimensions.New(count))
	}
	return XY{r.number(list.At(0)), r.number(list.At(1))}
}

func (r *GeoJSONReader) number(j jsonb.Doc) float64 {
	if j.Type() == jsonb.Double {
		return j.Double()
	}
	if j.IsNumber() {
		if f, err := strconv.ParseFloat(j.String(), 64); err == nil {
			return f
		}
	}
	r.fail(errMemberType.New("array coordinate", "number"))
	return 0
}
