package infoschema

import (
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/fulltext"
	"github.com/percolite/percolite/sql/spatial"
	"github.com/percolite/percolite/sql/value"
)

// searchTables describe geometry columns, reference systems, units, and the words that a full-text index leaves out.
var searchTables = []systemTable{
	{InformationSchema, "ST_GEOMETRY_COLUMNS", ofTable + "COLUMN_NAME:64, SRS_NAME:80, SRS_ID:uint32, GEOMETRY_TYPE_NAME",
		eachTable(addGeometryColumns)},
	{InformationSchema, "ST_SPATIAL_REFERENCE_SYSTEMS", `SRS_NAME:80!, SRS_ID:uint32!, ORGANIZATION,
		ORGANIZATION_COORDSYS_ID:uint32, DEFINITION:4096!, DESCRIPTION:2048`, func(l *Lister) error {
		for _, s := range spatial.Systems {
			registered := s.ID != spatial.Unitless
			l.Add(s.Name, uint64(s.ID), when(registered, "EPSG"), when(registered, uint64(s.ID)), s.Definition, nil)
		}
		return nil
	}},
	{InformationSchema, "ST_UNITS_OF_MEASURE", "UNIT_NAME, UNIT_TYPE, CONVERSION_FACTOR:double, DESCRIPTION",
		func(l *Lister) error {
			for _, unit := range spatial.Units {
				l.Add(unit.Name, "LINEAR", value.Double(unit.Metres), "")
			}
			return nil
		}},
	{InformationSchema, "INNODB_FT_DEFAULT_STOPWORD", "value:18!", func(l *Lister) error {
		for _, word := range fulltext.DefaultStopwords() {
			l.Add(word)
		}
		return nil
	}},
}

func addGeometryColumns(l *Lister, t *catalog.Table) error {
	for _, c := range l.listedColumns(t) {
		if !c.Type.IsGeometry() {
			continue
		}
		var name any
		if c.Type.SRID != nil {
			name = spatial.SystemOf(*c.Type.SRID).Name
		}
		l.Add(theCatalog, t.Database, t.Name, c.Name, name, sridOf(c.Type), strings.ToLower(c.Type.Shape.String()))
	}
	return nil
}

func sridOf(t *value.Type) any {
	if t.SRID == nil {
		return nil
	}
	return uint64(*t.SRID)
}
