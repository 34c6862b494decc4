package value

import (
	"math"

	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value/geometry"
)

var (
	errNotGeometry = sqlerr.Define(1416, "22003", "Cannot get geometry object from data you send to the GEOMETRY field")
	errWrongSRID   = sqlerr.Define(3643, "HY000", "The SRID of the geometry does not match the SRID of the column "+
		"'%s'. The SRID of the geometry is %d, but the SRID of the column is %d. "+
		"Consider changing the SRID of the geometry or the SRID property of the column.")
)

// GeometryType is a nullable spatial type. That is a LONGBLOB whose values are stored forms (see [geometry.Encode]),
// so whatever is not a spatial function treats one as MySQL does: as bytes.
func GeometryType(shape geometry.Shape) *Type {
	t := StringType(math.MaxUint32, CollationBinary, CoercibilityColumn)
	t.Shape = shape
	return t
}

// IsGeometry reports whether t is a spatial type.
func (t *Type) IsGeometry() bool { return t.Shape != 0 }

// HasSameSRID reports whether two types confine their geometries to the same system, or both to none.
func (t *Type) HasSameSRID(other *Type) bool {
	if t.SRID == nil || other.SRID == nil {
		return t.SRID == other.SRID
	}
	return *t.SRID == *other.SRID
}

// storeGeometry takes only a stored form that suits the column, in any sql_mode.
func storeGeometry(v Value, from, to *Type, column string) (Value, error) {
	stored := v.ToBytes(from)
	srid, g, err := geometry.Decode(stored)
	switch {
	case err != nil || !to.Shape.Admits(g.Shape):
		return Null, errNotGeometry.New()
	case to.SRID != nil && *to.SRID != srid:
		return Null, errWrongSRID.New(column, srid, *to.SRID)
	}
	return Bytes(stored), nil
}
