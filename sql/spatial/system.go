// Package spatial computes with geometries, on the plane and on the ellipsoid, and maps them to the cells of an index.
//
// A library does the planar work (planar.go). On the ellipsoid, lengths and areas have formulas of their own
// (ellipsoid.go). All else is done there on a chart, on which each edge is drawn as its geodesic runs (chart.go).
//
// The package is internal to Percolite and makes no promise to other programs.
package spatial

import (
	"fmt"
	"math"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/geometry"
)

type (
	// Geometry is named here too, as all functions take one.
	Geometry = geometry.Geometry
	// XY is a position.
	XY = geometry.XY
)

// NoSuchSystem is raised for an SRID that is not in [Systems].
var NoSuchSystem = sqlerr.Define(3548, "SR001", "There's no spatial reference system with SRID %d.")

var (
	errFromSystem = sqlerr.Define(3741, "22S00", "Transformation from SRID %d is not supported.")
	errToSystem   = sqlerr.Define(3742, "22S00", "Transformation to SRID %d is not supported.")
)

// A System is a spatial reference system.
type System struct {
	ID         uint32
	Name       string
	Definition string
	// flattening is that of a geographic system's ellipsoid, and 0 on a plane.
	flattening float64
}

// The SRIDs that the code refers to.
const (
	Unitless    = 0
	WGS84       = 4326
	WebMercator = 3857
)

// equatorialRadius is that of every ellipsoid here, in metres.
const equatorialRadius = 6378137

const (
	degrees = `PRIMEM["Greenwich",0,AUTHORITY["EPSG","8901"]],` +
		`UNIT["degree",0.017453292519943278,AUTHORITY["EPSG","9122"]],AXIS["Lat",NORTH],AXIS["Lon",EAST],`
	grs80 = `SPHEROID["GRS 1980",6378137,298.257222101,AUTHORITY["EPSG","7019"]],`
	wgs84 = `GEOGCS["WGS 84",DATUM["World Geodetic System 1984",SPHEROID["WGS 84",6378137,298.257223563,` +
		`AUTHORITY["EPSG","7030"]],AUTHORITY["EPSG","6326"]],` + degrees + `AUTHORITY["EPSG","4326"]]`
)

// Systems are those in which we can compute.
var Systems = []*System{
	{ID: Unitless},
	{ID: WGS84, Name: "WGS 84", Definition: wgs84, flattening: 1 / 298.257223563},
	{ID: WebMercator, Name: "WGS 84 / Pseudo-Mercator", Definition: `PROJCS["WGS 84 / Pseudo-Mercator",` + wgs84 +
		`,PROJECTION["Popular Visualisation Pseudo Mercator",AUTHORITY["EPSG","1024"]],` +
		`PARAMETER["Latitude of natural origin",0,AUTHORITY["EPSG","8801"]],` +
		`PARAMETER["Longitude of natural origin",0,AUTHORITY["EPSG","8802"]],` +
		`PARAMETER["False easting",0,AUTHORITY["EPSG","8806"]],PARAMETER["False northing",0,AUTHORITY["EPSG","8807"]],` +
		`UNIT["metre",1,AUTHORITY["EPSG","9001"]],AXIS["X",EAST],AXIS["Y",NORTH],AUTHORITY["EPSG","3857"]]`},
	{ID: 4258, Name: "ETRS89", flattening: 1 / 298.257222101, Definition: `GEOGCS["ETRS89",` +
		`DATUM["European Terrestrial Reference System 1989",` + grs80 +
		`TOWGS84[0,0,0,0,0,0,0],AUTHORITY["EPSG","6258"]],` + degrees + `AUTHORITY["EPSG","4258"]]`},
	{ID: 4269, Name: "NAD83", flattening: 1 / 298.257222101, Definition: `GEOGCS["NAD83",` +
		`DATUM["North American Datum 1983",` + grs80 +
		`TOWGS84[1,1,-1,0,0,0,0],AUTHORITY["EPSG","6269"]],` + degrees + `AUTHORITY["EPSG","4269"]]`},
}

// SystemOf returns the system with an SRID, or nil.
func SystemOf(srid uint32) *System {
	for _, s := range Systems {
		if s.ID == srid {
			return s
		}
	}
	return nil
}

// IsGeographic reports whether positions are degrees on an ellipsoid. Its text and WKB then have the latitude first.
func (s *System) IsGeographic() bool { return s.flattening != 0 }

// A RangeError is a longitude or a latitude that the globe does not have.
type RangeError struct {
	IsLatitude bool
	Degrees    float64
}

func (e *RangeError) Error() string { return fmt.Sprintf("%f degrees is out of range", e.Degrees) }

// CheckDegrees returns a [RangeError] for the first coordinate of g that is off the globe.
func CheckDegrees(g Geometry) error {
	for _, p := range g.Points {
		if math.Abs(p.X) > 180 {
			return &RangeError{Degrees: p.X}
		}
		if math.Abs(p.Y) > 90 {
			return &RangeError{IsLatitude: true, Degrees: p.Y}
		}
	}
	for _, part := range g.Parts {
		if err := CheckDegrees(part); err != nil {
			return err
		}
	}
	return nil
}

// Transform gives the positions that f has in another system. ETRS89 and WGS 84 count as one datum.
func Transform(f *Figure, to *System) (Geometry, error) {
	const nad83 = 4269 // whose datum is shifted
	from, g := f.System, f.Geometry
	switch {
	case from == to:
		return g, nil
	case from.ID == Unitless || from.ID == nad83:
		return g, errFromSystem.New(from.ID)
	case to.ID == Unitless || to.ID == nad83:
		return g, errToSystem.New(to.ID)
	case from.ID == WebMercator:
		return g.Map(func(p XY) XY {
			return XY{X: wrapped(p.X / equatorialRadius / degree), Y: math.Atan(math.Sinh(p.Y/equatorialRadius)) / degree}
		}), nil
	case to.ID == WebMercator:
		return g.Map(func(p XY) XY {
			return XY{X: p.X * degree * equatorialRadius, Y: math.Atanh(math.Sin(p.Y*degree)) * equatorialRadius}
		}), nil
	}
	return g, nil
}
