package draft

import (
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// MySQL's limits on a table.
const (
	maxColumns = 1017
	maxRowSize = 65535
)

var (
	errAutoColumn = sqlerr.Define(1075, "42000",
		"Incorrect table definition; there can be only one auto column and it must be defined as a key")
	errRowTooLarge = sqlerr.Define(1118, "42000",
		"Row size too large. The maximum row size for the used table type, not counting BLOBs, "+
			"is 65535. This includes storage overhead, check the manual. You have to change some columns to "+
			"TEXT or BLOBs")
	errNoPrimaryKey = sqlerr.Define(3750, "HY000",
		"Unable to create or change a table without a primary key, when the system variable "+
			"'sql_require_primary_key' is set. Add a primary key to the table or unset this variable to avoid "+
			"this message. "+
			"Note that tables without a primary key can cause performance problems in row-based replication, "+
			"so please consult your DBA before changing this setting.")
	errNoVisibleColumn = sqlerr.Define(4028, "HY000", "A table must have at least one visible column.")
)

// Build checks a draft and makes its definition, which lacks only ids. The draft's
// lists then match the definition's, position for position, hidden columns and all.
func (b *Builder) Build(d *Draft) (*catalog.Table, error) {
	for _, step := range []func(*Draft) error{
		b.buildColumns, b.buildColumnExpressions, b.buildIndexes, b.buildChecks, b.buildPartitioning, b.buildForeignKeys,
	} {
		if err := step(d); err != nil {
			return nil, err
		}
	}
	return new(d.Table), nil
}

func (b *Builder) buildColumns(d *Draft) error {
	if len(d.ColumnDrafts) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	seen := map[string]bool{}
	for _, c := range d.ColumnDrafts {
		if err := checkColumnName(c.Name); err != nil {
			return err
		}
		if err := d.checkGeometryType(c.Type); err != nil {
			return err
		}
		if seen[strings.ToLower(c.Name)] {
			return sqlerr.DuplicateColumn.New(c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
		d.Columns = append(d.Columns, &c.Column)
	}
	if !slices.ContainsFunc(d.ColumnDrafts, func(c *Column) bool { return !c.Invisible }) {
		return errNoVisibleColumn.New()
	}
	return nil
}

func (d *Draft) addHiddenColumn(c *Column) (position int) {
	d.ColumnDrafts, d.Columns = append(d.ColumnDrafts, c), append(d.Columns, &c.Column)
	return len(d.ColumnDrafts) - 1
}

// cluster puts first the index that holds the rows. A stored table may have a hidden row id beside a unique key
// that could take its place. It keeps that, so that a small change does not rewrite it.
func (d *Draft) cluster() {
	position := slices.Index(d.Indexes, d.EffectivePrimaryKey())
	if position < 0 ||
		!d.IndexDrafts[position].Primary && d.Old != nil && d.Old.HasRowID() && d.Old.EffectivePrimaryKey() != nil {
		d.clusterOn(d.rowIDIndex())
		return
	}
	clustered := d.IndexDrafts[position]
	d.IndexDrafts, d.Indexes = slices.Delete(d.IndexDrafts, position, position+1),
		slices.Delete(d.Indexes, position, position+1)
	d.clusterOn(clustered)
}

func (d *Draft) clusterOn(i *Index) {
	d.IndexDrafts, d.Indexes = slices.Insert(d.IndexDrafts, 0, i), slices.Insert(d.Indexes, 0, &i.Index)
}

// rowIDIndex gives a table its hidden row id, and returns an index on that.
func (d *Draft) rowIDIndex() *Index {
	rowID := &Column{Column: catalog.Column{
		Name: "DB_ROW_ID", Role: catalog.RoleRowID, Invisible: true, Type: value.BigIntType(false).WithNotNull(true),
	}}
	clustered := &Index{Index: catalog.Index{Name: "GEN_CLUST_INDEX", Unique: true}}
	if d.Old != nil && d.Old.HasRowID() {
		clustered.Old = d.Old.Indexes[0]
		rowID.Old = d.Old.Columns[clustered.Old.Parts[0].Column]
	}
	clustered.Parts = []catalog.IndexPart{{Column: d.addHiddenColumn(rowID)}}
	return clustered
}

// checkAutoIncrement requires that there be one such column at most, at the head of an index.
func (d *Draft) checkAutoIncrement() error {
	first := d.AutoIncrementColumn()
	if first >= 0 && (d.IndexOn([]int{first}) == nil && d.GroupedAutoIncrement() == nil ||
		slices.ContainsFunc(d.Columns[first+1:], func(c *catalog.Column) bool { return c.AutoIncrement })) {
		return errAutoColumn.New()
	}
	return nil
}

func (d *Draft) checkRowSize() error {
	size, nullable := 0, 0
	for _, c := range d.Columns {
		if c.Role != catalog.RoleUser {
			continue
		}
		size += packedSize(c.Type)
		if !c.Type.NotNull {
			nullable++
		}
	}
	if size+(nullable+7)/8 > maxRowSize {
		return errRowTooLarge.New()
	}
	return nil
}
