package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

var (
	errCannotAddForeignKey = sqlerr.Define(1215, "HY000", "Cannot add foreign key constraint")
	errForeignKeyMismatch  = sqlerr.Define(1239, "42000",
		"Incorrect foreign key definition for '%s': Key reference and table reference don't match")
	errIndexNeeded   = sqlerr.Define(1553, "HY000", "Cannot drop index '%s': needed in a foreign key constraint")
	errNoParentIndex = sqlerr.Define(1822, "HY000",
		"Failed to add the foreign key constraint. Missing index for constraint '%s' in the referenced table '%s'")
	errNoParentTable  = sqlerr.Define(1824, "HY000", "Failed to open the referenced table '%s'")
	errMustBeNullable = sqlerr.Define(1830, "HY000",
		"Column '%s' cannot be NOT NULL: needed in a foreign key constraint '%s' SET NULL")
	errActionOnGenerated = sqlerr.Define(3104, "HY000",
		"Cannot define foreign key with %s clause on a generated column.")
	ErrParentInUse = sqlerr.Define(3730, "HY000",
		"Cannot drop table '%s' referenced by a foreign key constraint '%s' on table '%s'.")
	errVirtualInKey = sqlerr.Define(3733, "HY000",
		"Foreign key '%s' uses virtual column '%s' which is not supported.")
	errNoParentColumn = sqlerr.Define(3734, "HY000",
		"Failed to add the foreign key constraint. Missing column '%s' for constraint '%s' in the "+
			"referenced table '%s'")
	errIncompatibleColumns = sqlerr.Define(3780, "HY000",
		"Referencing column '%s' and referenced column '%s' in foreign key constraint '%s' are incompatible.")
	errActionOnChecked = sqlerr.Define(3823, "HY000",
		"Column '%s' cannot be used in a check constraint '%s': needed in a foreign key constraint '%s' "+
			"referential action.")
	errNoUniqueParentIndex = sqlerr.Define(6125, "HY000",
		"Failed to add the foreign key constraint. Missing unique key for constraint '%s' in the referenced table '%s'")
)

var referentialActions = map[ast.ReferOptionType]catalog.ReferentialAction{
	ast.ReferOptionRestrict: catalog.Restrict, ast.ReferOptionCascade: catalog.Cascade,
	ast.ReferOptionSetNull: catalog.SetNull, ast.ReferOptionSetDefault: catalog.SetDefault,
}

// DeclaredParents lists the tables that foreign keys among constraints refer to, for a child in database.
func DeclaredParents(database string, constraints ...*parse.Constraint) (parents []Name) {
	for _, c := range constraints {
		if c.Tp == ast.ConstraintForeignKey {
			parents = append(parents, Name{cmp.Or(c.Refer.Table.Schema.O, database), c.Refer.Table.Name.O})
		}
	}
	return parents
}

// addForeignKey adds a foreign key, and an index for it that stays only if no other will do.
func (b *Builder) addForeignKey(d *Draft, c *parse.Constraint) error {
	parent := DeclaredParents(d.Database, c)[0]
	if err := cmp.Or(CheckName(parent.Table, ErrTableName), CheckName(parent.Database, ErrDatabaseName)); err != nil {
		return err
	}
	if len(c.Keys) != len(c.Refer.IndexPartSpecifications) {
		return errForeignKeyMismatch.New(cmp.Or(c.Name, "foreign key without name"))
	}
	key := &ForeignKey{IsNew: true, ForeignKey: catalog.ForeignKey{
		Name: c.Name, ParentDatabase: parent.Database, ParentTable: parent.Table,
		OnDelete: referentialActions[c.Refer.OnDelete.ReferOpt],
		OnUpdate: referentialActions[c.Refer.OnUpdate.ReferOpt],
	}}
	implicit := &Index{Index: catalog.Index{Name: c.IndexName, Implicit: true}}
	for i, own := range c.Keys {
		referenced := c.Refer.IndexPartSpecifications[i]
		if own.Column == nil || referenced.Column == nil || own.Length > 0 || d.Temporary && d.Engine == "" {
			return errCannotAddForeignKey.New()
		}
		key.ColumnNames = append(key.ColumnNames, own.Column.Name.O)
		key.ParentColumns = append(key.ParentColumns, referenced.Column.Name.O)
		implicit.parts = append(implicit.parts, part{column: own.Column.Name.O})
	}
	d.IndexDrafts = append(d.IndexDrafts, implicit)
	if d.Engine == "" { // MySQL's other engines keep only the index
		d.ForeignKeyDrafts = append(d.ForeignKeyDrafts, key)
	}
	if implicit.Name != "" {
		return checkIndexName(implicit.Name)
	}
	return nil
}

func (b *Builder) buildForeignKeys(d *Draft) error {
	names := namer{prefix: d.Name + ForeignKeyInfix}
	if d.Old != nil {
		for _, key := range d.Old.ForeignKeys {
			names.skip(key.Name)
		}
	}
	for _, key := range d.ForeignKeyDrafts {
		if err := names.fill(&key.Name); err != nil {
			return err
		}
		key.Columns = nil
		for _, column := range key.ColumnNames {
			key.Columns = append(key.Columns, d.FindColumn(column))
		}
		if err := cmp.Or(d.checkChildColumns(&key.ForeignKey), b.checkParent(d, key)); err != nil {
			return err
		}
		d.ForeignKeys = append(d.ForeignKeys, &key.ForeignKey)
	}
	SortConstraints(&d.Table)
	return CheckConstraintNames(b.stmt.Tables.Schema(), &d.Table, d.Old)
}

// checkChildColumns requires an index on a key's columns, and that its actions break nothing that depends on them.
func (d *Draft) checkChildColumns(key *catalog.ForeignKey) error {
	if d.IndexOn(key.Columns) == nil {
		return cmp.Or(d.NeededIndex(key.Columns), error(errCannotAddForeignKey.New()))
	}
	changer := ""
	if key.OnUpdate == catalog.Cascade || key.OnUpdate == catalog.SetNull {
		changer = "ON UPDATE " + key.OnUpdate.String()
	} else if key.OnDelete == catalog.SetNull {
		changer = "ON DELETE SET NULL"
	}
	for _, position := range key.Columns {
		c := d.Columns[position]
		checked := slices.IndexFunc(d.Checks, func(check *catalog.Check) bool {
			return Reads(check.Expression, c.Name)
		})
		isBase := slices.ContainsFunc(d.Columns, func(other *catalog.Column) bool {
			return other.Stored && Reads(other.Generated, c.Name)
		})
		switch {
		case c.IsVirtual():
			return errVirtualInKey.New(key.Name, c.Name)
		case c.Stored && changer != "":
			return errActionOnGenerated.New(changer)
		case c.Type.NotNull && (key.OnDelete == catalog.SetNull || key.OnUpdate == catalog.SetNull):
			return errMustBeNullable.New(c.Name, key.Name)
		case checked >= 0 && changer != "":
			return errActionOnChecked.New(c.Name, d.Checks[checked].Name, key.Name)
		case isBase && (changer != "" || key.OnDelete == catalog.Cascade):
			return errCannotAddForeignKey.New()
		}
	}
	return nil
}

// NeededIndex is the error for dropping an index on columns that a foreign key needs, or nil if none was dropped.
func (d *Draft) NeededIndex(columns []int) error {
	for _, dropped := range d.droppedIndexes {
		if first := d.Old.Columns[dropped.Parts[0].Column]; d.ColumnDrafts[columns[0]].Old == first {
			return errIndexNeeded.New(dropped.Name)
		}
	}
	return nil
}

func (b *Builder) checkParent(d *Draft, key *ForeignKey) error {
	parent := ParentOf(&key.ForeignKey).In(b.stmt.Tables.Schema())
	if ParentOf(&key.ForeignKey) == NameOf(&d.Table) {
		parent = &d.Table
	}
	if parent == nil || parent.View != nil || parent.Engine != "" {
		if key.IsNew && b.stmt.Vars.ForeignKeyChecks {
			return errNoParentTable.New(key.ParentTable)
		}
		return nil
	}
	columns, err := ReferencedColumns(&d.Table, &key.ForeignKey, parent, !key.IsNew && !b.stmt.Vars.ForeignKeyChecks)
	if err != nil || !key.IsNew {
		return err
	}
	for i, position := range columns {
		key.ParentColumns[i] = parent.Columns[position].Name
	}
	return b.CheckParentIndex(&key.ForeignKey, parent, columns)
}

// ReferencedColumns returns the positions of the parent's columns that a child's key names, if they suit it.
// With anyCollation all text does, so that the two tables can be converted one after the other.
func ReferencedColumns(child *catalog.Table, key *catalog.ForeignKey, parent *catalog.Table,
	anyCollation bool,
) (columns []int, err error) {
	for i, name := range key.ParentColumns {
		position := parent.FindColumn(name)
		if position < 0 {
			return nil, errNoParentColumn.New(name, key.Name, parent.Name)
		}
		own, referenced := child.Columns[key.Columns[i]], parent.Columns[position]
		if referenced.IsVirtual() {
			return nil, errVirtualInKey.New(key.Name, referenced.Name)
		}
		if !canRefer(own.Type, referenced.Type) && (!anyCollation || !isText(own.Type) || !isText(referenced.Type)) {
			return nil, errIncompatibleColumns.New(own.Name, name, key.Name)
		}
		columns = append(columns, position)
	}
	return columns, nil
}

func isText(t *value.Type) bool { return t.IsString() && t.Collation != value.CollationBinary }

// canRefer reports whether equal values of two types make equal keys, and MySQL lets one refer to the other.
func canRefer(child, parent *value.Type) bool {
	if child.IsString() {
		return parent.IsString() && child.Collation == parent.Collation
	}
	return child.Code == parent.Code && (child.Unsigned == parent.Unsigned || !child.IsInteger())
}

// CheckParentIndex requires an index on the columns that a foreign key refers to.
func (b *Builder) CheckParentIndex(key *catalog.ForeignKey, parent *catalog.Table, columns []int) error {
	if parent.Partitioning != nil {
		return errPartitionedKey.New()
	}
	index := parent.IndexOn(columns)
	switch {
	case isUniqueOn(index, columns):
	case b.switchedOn("restrict_fk_on_non_standard_key"):
		return errNoUniqueParentIndex.New(key.Name, parent.Name)
	case index == nil:
		return errNoParentIndex.New(key.Name, parent.Name)
	}
	return nil
}

func isUniqueOn(index *catalog.Index, columns []int) bool {
	return index != nil && index.Unique && len(index.Parts) == len(columns)
}

// CheckAdoption requires that a table which takes a name suit the foreign keys that refer to it already.
func (b *Builder) CheckAdoption(schema *catalog.Schema, t *catalog.Table) error {
	for _, reference := range schema.References(t.Database, t.Name) {
		if t.View != nil || t.Engine != "" {
			return nil
		}
		columns, err := ReferencedColumns(reference.Child, reference.Key, t, false)
		if err == nil {
			err = b.CheckParentIndex(reference.Key, t, columns)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Redirect changes a key that refers to from. renamed gives new column names by their old ones in lower case.
func Redirect(key *catalog.ForeignKey, from, to Name, renamed map[string]string) {
	if ParentOf(key) != from {
		return
	}
	key.ParentDatabase, key.ParentTable = to.Database, to.Table
	for i, column := range key.ParentColumns {
		key.ParentColumns[i] = cmp.Or(renamed[strings.ToLower(column)], column)
	}
}
