package ddl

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
	errAutoColumn  = sqlerr.Define(1075, "42000", "Incorrect table definition; there can be only one auto column and it must be defined as a key")
	errRowTooLarge = sqlerr.Define(1118, "42000", "Row size too large. The maximum row size for the used table type, not counting BLOBs, "+
		"is 65535. This includes storage overhead, check the manual. You have to change some columns to TEXT or BLOBs")
	errNoPrimaryKey = sqlerr.Define(3750, "HY000", "Unable to create or change a table without a primary key, when the system variable "+
		"'sql_require_primary_key' is set. Add a primary key to the table or unset this variable to avoid this message. "+
		"Note that tables without a primary key can cause performance problems in row-based replication, "+
		"so please consult your DBA before changing this setting.")
	errNoVisibleColumn = sqlerr.Define(4028, "HY000", "A table must have at least one visible column.")
)

// build checks a draft and makes its definition, which lacks only ids. The draft's
// lists then match the definition's, position for position, hidden columns and all.
func (r *Runner) build(d *draft) (*catalog.Table, error) {
	for _, step := range []func(*draft) error{
		r.buildColumns, r.buildColumnExpressions, r.buildIndexes, r.buildChecks, r.buildForeignKeys,
	} {
		if err := step(d); err != nil {
			return nil, err
		}
	}
	return new(d.Table), nil
}

func (r *Runner) buildColumns(d *draft) error {
	if len(d.columns) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	seen := map[string]bool{}
	for _, c := range d.columns {
		if err := checkColumnName(c.Name); err != nil {
			return err
		}
		if seen[strings.ToLower(c.Name)] {
			return sqlerr.DuplicateColumn.New(c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
		d.Columns = append(d.Columns, &c.Column)
	}
	if !slices.ContainsFunc(d.columns, func(c *column) bool { return !c.Invisible }) {
		return errNoVisibleColumn.New()
	}
	return nil
}

func (d *draft) addHiddenColumn(c *column) (position int) {
	d.columns, d.Columns = append(d.columns, c), append(d.Columns, &c.Column)
	return len(d.columns) - 1
}

// cluster puts first the index that holds the rows. A stored table may have a hidden row id beside a unique key
// that could take its place. It keeps that, so that a small change does not rewrite it.
func (d *draft) cluster() {
	position := slices.Index(d.Indexes, d.EffectivePrimaryKey())
	if position < 0 || !d.indexes[position].Primary && d.old != nil && d.old.HasRowID() && d.old.EffectivePrimaryKey() != nil {
		d.clusterOn(d.rowIDIndex())
		return
	}
	clustered := d.indexes[position]
	d.indexes, d.Indexes = slices.Delete(d.indexes, position, position+1), slices.Delete(d.Indexes, position, position+1)
	d.clusterOn(clustered)
}

func (d *draft) clusterOn(i *index) {
	d.indexes, d.Indexes = slices.Insert(d.indexes, 0, i), slices.Insert(d.Indexes, 0, &i.Index)
}

// rowIDIndex gives a table its hidden row id, and returns an index on that.
func (d *draft) rowIDIndex() *index {
	rowID := &column{Column: catalog.Column{
		Name: "DB_ROW_ID", Role: catalog.RoleRowID, Invisible: true, Type: value.BigIntType(false).WithNotNull(true),
	}}
	clustered := &index{Index: catalog.Index{Name: "GEN_CLUST_INDEX", Unique: true}}
	if d.old != nil && d.old.HasRowID() {
		clustered.old = d.old.Indexes[0]
		rowID.old = d.old.Columns[clustered.old.Parts[0].Column]
	}
	clustered.Parts = []catalog.IndexPart{{Column: d.addHiddenColumn(rowID)}}
	return clustered
}

// checkAutoIncrement requires that there be one such column at most, at the head of an index.
func (d *draft) checkAutoIncrement() error {
	first := d.AutoIncrementColumn()
	if first >= 0 && (d.IndexOn([]int{first}) == nil && d.GroupedAutoIncrement() == nil ||
		slices.ContainsFunc(d.Columns[first+1:], func(c *catalog.Column) bool { return c.AutoIncrement })) {
		return errAutoColumn.New()
	}
	return nil
}

func (d *draft) checkRowSize() error {
	size, nullable := 0, 0
	for _, c := range d.Columns {
		if c.Role != catalog.RoleUser {
			continue
		}
		if size += packedSize(c.Type); !c.Type.NotNull {
			nullable++
		}
	}
	if size+(nullable+7)/8 > maxRowSize {
		return errRowTooLarge.New()
	}
	return nil
}

// renumber gives t a range of its own, and its columns and indexes the lowest ids.
func (r *Runner) renumber(t *catalog.Table) (err error) {
	t.BuiltAt, t.NextColumnID = 0, uint32(len(t.Columns))
	for i, c := range t.Columns {
		c.ID, c.Fill = uint32(i), nil
	}
	for i, index := range t.Indexes {
		index.ID, index.BuiltAt = uint32(i+1), 0
	}
	if t.Temporary {
		t.ID, err = r.services.Catalog.NewTemporaryID(r.stmt.Context())
		return err
	}
	t.ID = r.services.Catalog.NewTableID()
	return nil
}
