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
	errDropAllColumns = sqlerr.Define(1090, "42000",
		"You can't delete all columns with ALTER TABLE; use DROP TABLE instead")
	errChildColumn = sqlerr.Define(1828, "HY000",
		"Cannot drop column '%s': needed in a foreign key constraint '%s'")
	errParentColumn = sqlerr.Define(1829, "HY000",
		"Cannot drop column '%s': needed in a foreign key constraint '%s' of table '%s'")
	errReadByGenerated = sqlerr.Define(3108, "HY000", "Column '%s' has a generated column dependency.")
	errReadByDefault   = sqlerr.Define(3766, "HY000",
		"Column '%s' of table '%s' has a default value expression dependency and cannot be dropped or renamed.")
	errReadByIndex = sqlerr.Define(3837, "HY000",
		"Column '%s' has a functional index dependency and cannot be dropped or renamed.")
	errReadByCheck = sqlerr.Define(3959, "HY000",
		"Check constraint '%s' uses column '%s', hence column cannot be dropped or renamed.")
)

// editColumns drops, redefines, adds and moves columns, and lets what names them follow.
func (a *alterer) editColumns() error {
	d := a.Draft
	for _, clause := range a.clauses {
		drop, ok := clause.(*parse.DropColumn)
		if !ok {
			continue
		}
		position := d.findColumn(drop.Name)
		if position < 0 {
			return errCannotDrop.New(drop.Name)
		}
		d.ColumnDrafts = slices.Delete(d.ColumnDrafts, position, position+1)
	}
	// A column can be changed once, and only if the table had it.
	untouched := map[string]*Column{}
	for _, c := range d.ColumnDrafts {
		untouched[strings.ToLower(c.Name)] = c
	}
	changed := make([]*Column, len(a.clauses))
	for i, clause := range a.clauses {
		var err error
		if changed[i], err = a.changeColumn(clause, untouched); err != nil {
			return err
		}
	}
	for i, clause := range a.clauses {
		if err := a.placeColumns(clause, changed[i]); err != nil {
			return err
		}
	}
	if len(d.ColumnDrafts) == 0 {
		return errDropAllColumns.New()
	}
	if slices.ContainsFunc(a.clauses, convertsCharset) {
		if err := a.convertColumns(); err != nil {
			return err
		}
	}
	return a.followColumns()
}

// changeColumn applies a clause that changes a column in its place, and returns that column, or nil for other clauses.
func (a *alterer) changeColumn(clause parse.Alteration, untouched map[string]*Column) (*Column, error) {
	change, ok := clause.(parse.ColumnAlteration)
	if !ok {
		return nil, nil
	}
	target := change.Target()
	c := untouched[strings.ToLower(target)]
	if c == nil {
		return nil, sqlerr.UnknownColumn.New(target, a.Draft.Name)
	}
	delete(untouched, strings.ToLower(target))
	switch change := change.(type) {
	case *parse.ChangeColumn:
		return c, a.redefineColumn(c, change.Column)
	case *parse.RenameColumn:
		c.Name, c.Histogram = change.NewName, nil
	case *parse.SetColumnVisibility:
		c.Invisible = change.Invisible
	case *parse.SetColumnDefault:
		if change.Default != nil {
			return c, a.builder.setDefault(c, change.Default)
		}
		c.Default, c.NoDefault = nil, !c.IsGenerated() && !c.AutoIncrement
	}
	return c, nil
}

func (a *alterer) redefineColumn(c *Column, def *parse.ColumnDef) error {
	defined, err := a.builder.defineColumn(a.Draft, def)
	if err != nil {
		return err
	}
	if virtual := defined.IsGenerated() && !defined.Stored; virtual != c.IsVirtual() {
		return errNotForGenerated.New("Changing the STORED status")
	}
	defined.Old = c.Old
	*c = *defined
	return nil
}

// placeColumns adds the columns of an ADD, or moves one that was changed.
func (a *alterer) placeColumns(clause parse.Alteration, changed *Column) error {
	d := a.Draft
	if change, ok := clause.(*parse.ChangeColumn); ok && change.Position != nil {
		d.ColumnDrafts = slices.DeleteFunc(d.ColumnDrafts, func(c *Column) bool { return c == changed })
		return d.insertColumn(changed, change.Position)
	}
	add, ok := clause.(*parse.Add)
	if !ok {
		return nil
	}
	for _, def := range add.Columns {
		c, err := a.builder.defineColumn(d, def)
		if err == nil {
			err = d.insertColumn(c, add.Position)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) insertColumn(c *Column, where *ast.ColumnPosition) error {
	position := len(d.ColumnDrafts)
	switch {
	case position >= maxColumns:
		return sqlerr.TooManyColumns.New()
	case where == nil:
	case where.Tp == ast.ColumnPositionFirst:
		position = 0
	case where.Tp == ast.ColumnPositionAfter:
		position = d.findColumn(where.RelativeColumn.Name.O) + 1
		if position == 0 {
			return sqlerr.UnknownColumn.New(where.RelativeColumn.Name.O, d.Name)
		}
	}
	d.ColumnDrafts = slices.Insert(d.ColumnDrafts, position, c)
	return nil
}

func convertsCharset(clause parse.Alteration) bool {
	options, ok := clause.(*parse.SetOptions)
	return ok && options.Convert
}

// convertColumns gives every column of text the table's collation, and room for as many characters as before.
func (a *alterer) convertColumns() error {
	for _, c := range a.Draft.ColumnDrafts {
		from := c.Type
		if from.Collation == 0 || from.Collation == value.CollationBinary {
			continue
		}
		c.Type, c.Histogram = new(*from), nil
		c.Type.Collation = a.Draft.Collation
		if from.IsLargeString() {
			c.Type.Length = min(from.MaxBytes()/from.Collation.MaxCharBytes(),
				catalog.MaxLargeStringBytes/c.Type.Collation.MaxCharBytes())
		}
		if err := a.builder.completeType(c.Type, c.Name); err != nil {
			return err
		}
		if c.Default != nil && c.Default.Constant != nil && from.IsString() {
			if err := a.builder.storeDefault(c, value.Text(string(c.Default.Constant)), from); err != nil {
				return err
			}
		}
	}
	return nil
}

// followColumns brings the table's old indexes and constraints in line with the columns that were dropped or renamed.
func (a *alterer) followColumns() error {
	d := a.Draft
	dropped := map[string]bool{}
	for _, old := range d.Old.Columns {
		if old.Role != catalog.RoleUser {
			continue
		}
		var err error
		if position := d.Successor(old); position < 0 {
			dropped[old.Name] = true
			err = a.releaseColumn(old.Name)
		} else if now := d.ColumnDrafts[position].Name; now != old.Name {
			a.RenamedColumns[strings.ToLower(old.Name)] = now
		}
		// Expressions read by name, so they are content with any column that has it.
		if err == nil &&
			(d.findColumn(old.Name) < 0 || !dropped[old.Name] && d.ColumnDrafts[d.findColumn(old.Name)].Old != old) {
			err = d.checkUnread(old.Name)
		}
		if err != nil {
			return err
		}
	}
	now := func(column string) string { return cmp.Or(a.RenamedColumns[strings.ToLower(column)], column) }
	for _, i := range d.IndexDrafts {
		if i.Old == nil {
			continue
		}
		// An index names its columns, so it stays on one that takes the name of a dropped one.
		i.parts = slices.DeleteFunc(i.parts, func(p part) bool { return dropped[p.column] && !d.isAdded(p.column) })
		for n := range i.parts {
			i.parts[n].column = now(i.parts[n].column)
		}
	}
	d.IndexDrafts = slices.DeleteFunc(d.IndexDrafts, func(i *Index) bool { return len(i.parts) == 0 })
	for _, key := range d.ForeignKeyDrafts {
		for n := range key.ColumnNames {
			key.ColumnNames[n] = now(key.ColumnNames[n])
		}
		Redirect(&key.ForeignKey, NameOf(d.Old), NameOf(d.Old), a.RenamedColumns)
	}
	return nil
}

// isAdded reports whether the statement adds a column of this name.
func (d *Draft) isAdded(name string) bool {
	position := d.findColumn(name)
	return position >= 0 && d.ColumnDrafts[position].Old == nil
}

// Successor returns the position of the column that continues old, or -1.
func (d *Draft) Successor(old *catalog.Column) int {
	return slices.IndexFunc(d.ColumnDrafts, func(c *Column) bool { return c.Old == old })
}

// releaseColumn drops the checks on a dropped column alone, and refuses if a foreign key needs it.
func (a *alterer) releaseColumn(column string) error {
	d := a.Draft
	isColumn := func(name string) bool { return strings.EqualFold(name, column) }
	for _, key := range d.ForeignKeyDrafts {
		if slices.ContainsFunc(key.ColumnNames, isColumn) {
			return errChildColumn.New(column, key.Name)
		}
	}
	for _, child := range a.builder.Children(a.Draft) {
		if slices.ContainsFunc(child.Key.ParentColumns, isColumn) {
			return errParentColumn.New(column, child.Key.Name, child.Child.Name)
		}
	}
	d.CheckDrafts = slices.DeleteFunc(d.CheckDrafts, func(c *Check) bool {
		return Reads(c.Expression, column) && !slices.ContainsFunc(d.Old.Columns, func(other *catalog.Column) bool {
			return !isColumn(other.Name) && Reads(c.Expression, other.Name)
		})
	})
	return nil
}

// Children lists the foreign keys that referred to the table before the statement, and that it has not dropped.
func (b *Builder) Children(d *Draft) []catalog.Reference {
	old := d.Old
	if old.Temporary {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.stmt.Tables.Schema().References(old.Database, old.Name)),
		func(child catalog.Reference) bool {
			return child.Child == old && d.FindForeignKey(child.Key.Name) < 0
		})
}

// checkUnread refuses to take a name away from a column that an expression, which the statement keeps, reads.
func (d *Draft) checkUnread(column string) error {
	for _, c := range d.ColumnDrafts {
		if Reads(c.Generated, column) {
			return errReadByGenerated.New(column)
		}
		if c.Default != nil && Reads(c.Default.Expression, column) {
			return errReadByDefault.New(column, d.Name)
		}
	}
	for _, i := range d.IndexDrafts {
		readsColumn := func(p part) bool {
			return p.hidden != nil && Reads(p.hidden.Generated, column)
		}
		if slices.ContainsFunc(i.parts, readsColumn) {
			return errReadByIndex.New(column)
		}
	}
	for _, c := range d.CheckDrafts {
		if Reads(c.Expression, column) {
			return errReadByCheck.New(c.Name, column)
		}
	}
	return nil
}
