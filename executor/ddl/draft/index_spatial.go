package draft

import (
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errEngineLacksGeometry = sqlerr.Define(1178, "42000", "The storage engine for the table doesn't support GEOMETRY")
	errNullInSpatial       = sqlerr.Define(1252, "42000", "All parts of a SPATIAL index must be NOT NULL")
	errNotGeometry         = sqlerr.Define(1687, "42000", "A SPATIAL index may only contain a geometrical type column")
	errIndexedSRID         = sqlerr.Define(3644, "HY000", "The SRID specification on the column '%s' cannot be "+
		"changed because there is a spatial index on the column. "+
		"Please remove the spatial index before altering the SRID specification.")
	errUselessSpatial = sqlerr.Define(3674, "HY000", "The spatial index on column '%s' will not be used by the query "+
		"optimizer since the column does not have an SRID attribute. Consider adding an SRID attribute to the column.")
	errUniqueSpatial     = sqlerr.Define(3728, "HY000", "Spatial indexes can't be primary or unique indexes.")
	errSpatialIndexType  = sqlerr.Define(3729, "HY000", "The index type %s is not supported for spatial indexes.")
	errSpatialExpression = sqlerr.Define(3760, "HY000", "Spatial functional index is not supported.")
)

// checkGeometryType requires that the engine have spatial types, and that any SRID be a known one.
func (d *Draft) checkGeometryType(t *value.Type) error {
	switch {
	case t.IsGeometry() && (d.Engine == "MEMORY" || d.Engine == "CSV" || d.Partitioning != nil):
		return errEngineLacksGeometry.New()
	case t.SRID != nil && spatial.SystemOf(*t.SRID) == nil:
		return spatial.NoSuchSystem.New(*t.SRID)
	}
	return nil
}

// addSpatialPart makes an index a spatial one, which any index on a geometry is.
func (b *Builder) addSpatialPart(i *Index, p part, c *Column) error {
	switch t := c.Type; {
	case len(i.parts) > 1:
		return errTooManyParts.New(1)
	case c.Role == catalog.RoleIndexExpr:
		return errSpatialExpression.New()
	case !t.IsGeometry():
		return errNotGeometry.New()
	case i.Unique:
		return errUniqueSpatial.New()
	case i.Using != "":
		return errSpatialIndexType.New(i.Using)
	case p.prefix != 0:
		return errBadPrefix.New()
	case p.descending:
		return sqlerr.WrongUsage.New("spatial/fulltext/hash index", "explicit index order")
	case c.IsVirtual():
		return errNotForGenerated.New("Spatial index on virtual generated column")
	case !t.NotNull:
		return errNullInSpatial.New()
	case i.Old != nil && c.Old != nil && !t.HasSameSRID(c.Old.Type):
		return errIndexedSRID.New(c.Name)
	case t.SRID == nil && i.Old == nil:
		b.stmt.Warn(errUselessSpatial.New(c.Name))
	}
	i.Kind = catalog.SpatialIndex
	return nil
}
