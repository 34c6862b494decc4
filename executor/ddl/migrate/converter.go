package migrate

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/write"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
)

var (
	errInvalidNull = sqlerr.Define(1138, "22004", "Invalid use of NULL value")
	errZeroDate    = sqlerr.Define(1292, "22007", "Incorrect %s value: '%s' for column '%s' at row %d")
)

// A converter turns stored rows of a migration's old table into rows of the new one, and those into entries.
type converter struct {
	migration *Migration
	writer    *write.Writer
	decoder   *table.Decoder
	// wanted are the positions in the new row that the migration needs, and origins theirs in the old one, or -1.
	wanted, origins []int
	// read are the positions in the old row that are decoded.
	read []int
	// destination is the fragment of the new table that the row goes to.
	destination *catalog.Table
	placer      placer
	// fills are the values of the new columns that are the same in every row.
	fills    []value.Value
	old, row []value.Value
	// nextID is the next value for a column that has become AUTO_INCREMENT.
	nextID uint64

	rowKey, key, value []byte
	entries            table.Entries
}

func (m *Migration) newConverter() (*converter, error) {
	width := len(m.to.Columns)
	c := &converter{
		migration: m, writer: write.New(m.stmt, m.to, m.rules, nil), nextID: max(m.Draft.AutoIncrement, 1),
		old: make([]value.Value, len(m.from.Columns)), row: make([]value.Value, width),
		origins: make([]int, width), fills: make([]value.Value, width),
	}
	// The counter goes with its column.
	counted := m.from.AutoIncrementColumn()
	if m.Draft.AutoIncrement == 0 && counted >= 0 && m.Draft.Successor(m.from.Columns[counted]) >= 0 {
		var err error
		if c.nextID, err = m.editor.Services.Catalog.AutoIncrement(m.from).Peek(); err != nil {
			return nil, err
		}
	}
	c.writer.Begin(nil)
	for position, column := range m.Draft.ColumnDrafts {
		if !m.wants(position) {
			continue
		}
		c.wanted, c.origins[position] = append(c.wanted, position), slices.Index(m.from.Columns, column.Old)
		if column.Old != nil {
			c.read = append(c.read, c.origins[position])
		} else if !column.HasDefaultExpression() {
			var err error
			if c.fills[position], err = m.firstValue(position); err != nil {
				return nil, err
			}
		}
	}
	var err error
	c.placer, err = m.newPlacer()
	return c, err
}

// wants reports whether the migration needs a column's values. To build an index, most are not even decoded.
func (m *Migration) wants(position int) bool {
	isPart := func(index *catalog.Index) bool { return index.Has(position) }
	return m.rebuild || m.verify || len(m.uncheckedKeys) > 0 || isPart(m.to.Indexes[0]) ||
		slices.ContainsFunc(m.indexes, isPart)
}

// convert makes c.row from a stored row, whose large values fetch reads, and checks it against the new definition.
func (c *converter) convert(key, stored []byte, fetch table.Fetch) error {
	if table.HasLargeValues(stored) {
		stored = slices.Clone(stored) // to fetch one may reuse its memory
		c.decoder.FetchLargeBy(fetch, nil)
	}
	if err := c.decoder.Decode(key, stored, c.migration.stmt.Eval.Zone, c.old); err != nil {
		return err
	}
	c.writer.RowNumber = c.migration.rows
	for _, position := range c.wanted {
		if err := c.carryOver(position); err != nil {
			return err
		}
	}
	if !c.migration.rebuild && !c.migration.verify {
		return nil
	}
	for _, position := range c.wanted {
		if err := c.compute(position); err != nil {
			return err
		}
	}
	if err := c.writer.Check(c.row); err != nil {
		return err
	}
	return c.place()
}

// carryOver sets a column to its old value, fitted to its new type.
func (c *converter) carryOver(position int) error {
	column := c.migration.Draft.ColumnDrafts[position]
	if column.Old == nil {
		c.row[position] = c.fills[position]
		return nil
	}
	v, from, to := c.old[c.origins[position]], column.Old.Type, column.Type
	if c.migration.needs.algorithm == ast.AlgorithmTypeCopy && c.migration.stmt.Eval.Strict &&
		c.migration.forbidsZero(to) && from.Code == to.Code &&
		value.Identical(v, from.Zero()) {
		c.reportZeroDate(column) // MySQL's copy judges even the columns that do not change
	}
	switch {
	case from == to || !c.migration.rebuild && !c.migration.verify || c.migration.rebuild && column.Generated != "":
		c.row[position] = v
	case v.IsNull() && to.NotNull && column.AutoIncrement:
		c.row[position] = v
	case v.IsNull() && to.NotNull && to.Code == value.TypeTimestamp &&
		c.migration.needs.algorithm == ast.AlgorithmTypeCopy:
		c.row[position] = c.writer.Now(to)
	case v.IsNull() && to.NotNull && (c.migration.needs.algorithm != ast.AlgorithmTypeCopy || to.IsGeometry()):
		return errInvalidNull.New()
	case v.IsNull() && to.NotNull:
		c.migration.stmt.Eval.BadData(sqlerr.DataTruncated.New(column.Name, c.migration.rows))
		c.row[position] = write.Blank(to)
	case v.IsNull():
		c.row[position] = v
	default:
		return c.store(position, v, from)
	}
	return nil
}

func (c *converter) store(position int, v value.Value, from *value.Type) (err error) {
	column := c.migration.to.Columns[position]
	c.row[position], err = c.migration.stmt.Eval.Migrate(v, from, column.Type, column.Name, c.migration.rows)
	if err != nil {
		return err
	}
	// MySQL has a copy of its own for shortening a string within its type, which words
	// the error differently and spares no spaces.
	if to := column.Type; c.migration.stmt.Eval.Strict && from.Code == to.Code && from.Collation == to.Collation &&
		from.IsString() && !from.IsLargeString() && len(c.row[position].Str()) < len(v.Str()) {
		return sqlerr.DataTruncated.New(column.Name, c.migration.rows)
	}
	return c.migration.stmt.Eval.Escalated()
}

// compute sets a column whose value does not come from the old row alone.
func (c *converter) compute(position int) error {
	switch column := c.migration.Draft.ColumnDrafts[position]; {
	case column.Generated != "" && c.migration.rebuild:
		return c.generate(position)
	case column.AutoIncrement && (column.Old == nil || !column.Old.AutoIncrement):
		return c.number(position)
	case column.Role == catalog.RoleRowID && (column.Old == nil || c.migration.order != nil):
		c.row[position] = value.Int(int64(c.migration.rows))
	case column.Old != nil:
	case column.HasDefaultExpression():
		return c.writer.SetDefault(c.row, position)
	case column.Type.IsGeometry() && column.Type.NotNull: // which has no zero
		return errInvalidNull.New()
	case c.migration.lacksValidZero(column):
		c.reportZeroDate(column)
	}
	return nil
}

// generate computes a generated column of a rebuilt row. MySQL judges a value only if it copies the table or indexes
// the column, so a VIRTUAL one can be added over rows that do not suit it.
func (c *converter) generate(position int) (err error) {
	column := c.migration.Draft.ColumnDrafts[position]
	if c.migration.needs.algorithm == ast.AlgorithmTypeCopy || column.Stored || c.migration.to.IsIndexed(position) {
		return c.writer.Generate(c.row, position)
	}
	c.migration.stmt.Eval.Quietly(func() { err = c.writer.Generate(c.row, position) })
	return err
}

func (c *converter) reportZeroDate(column *draft.Column) {
	kind := "datetime"
	if column.Type.Code == value.TypeDate {
		kind = "date"
	}
	c.migration.stmt.Eval.BadData(errZeroDate.New(kind, column.Type.Zero(), column.Name, c.migration.rows))
}

// number gives the row the next id if it has none, as INSERT would.
func (c *converter) number(position int) (err error) {
	v := c.row[position]
	keepsZero := c.migration.Draft.ColumnDrafts[position].Old != nil &&
		c.migration.stmt.Vars.Mode.Has(value.ModeNoAutoValueOnZero)
	if v.IsNull() || v.Uint() == 0 && !keepsZero {
		if c.migration.to.GroupedAutoIncrement() != nil {
			return sqlerr.Unsupported("numbering existing rows by group")
		}
		err = c.writer.Set(c.row, position, value.Uint(c.nextID), value.BigIntType(true))
	}
	c.nextID = max(c.nextID, catalog.After(c.row[position]))
	return cmp.Or(err, c.migration.stmt.Eval.Escalated())
}

// eachEntry visits c.row's entries in each index that is being filled. The slices are valid during the visit.
func (c *converter) eachEntry(visit func(index *catalog.Index, key, val []byte) error) error {
	if len(c.migration.indexes) == 0 || c.destination == nil {
		return nil
	}
	c.rowKey = table.AppendRowKey(c.rowKey[:0], c.destination, c.row)
	for _, index := range c.migration.indexes {
		if index == c.migration.to.Indexes[0] {
			c.value = table.AppendRowValue(c.value[:0], c.destination, c.row)
			if err := visit(index, c.rowKey, c.value); err != nil {
				return err
			}
			continue
		}
		for _, entry := range c.entries.Of(c.destination, index, c.row, c.rowKey) {
			if err := visit(index, entry.Key, entry.Value); err != nil {
				return err
			}
		}
	}
	return c.eachLargeValue(visit)
}

// eachLargeValue visits the values that lie apart from a rewritten c.row, as more entries of the clustered index.
func (c *converter) eachLargeValue(visit func(index *catalog.Index, key, val []byte) error) error {
	for position, column := range c.migration.to.Columns {
		if c.migration.rebuild && table.LiesApart(column, c.row[position]) {
			c.key = table.AppendLargeKey(c.key[:0], c.destination, column, c.rowKey)
			c.value = value.AppendStored(c.value[:0], c.row[position], column.Type)
			if err := visit(c.migration.to.Indexes[0], c.key, c.value); err != nil {
				return err
			}
		}
	}
	return nil
}
