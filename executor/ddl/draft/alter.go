package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errCannotDrop    = sqlerr.Define(1091, "42000", "Can't DROP '%s'; check that column/key exists")
	errNoCheck       = sqlerr.Define(3821, "HY000", "Check constraint '%s' is not found in the table.")
	errAmbiguousName = sqlerr.Define(3939, "HY000",
		"Table has multiple constraints with the name '%s'. Please use constraint specific 'DROP' clause.")
	errUnknownConstraint = sqlerr.Define(3940, "HY000", "Constraint '%s' does not exist.")
)

// An Alteration is a table's draft, with all else that one ALTER TABLE asks for.
type Alteration struct {
	Draft *Draft
	// NewName is the old one unless the statement renames the table.
	NewName Name
	// RenamedColumns gives new names by the old ones in lower case.
	RenamedColumns map[string]string

	Algorithm ast.AlgorithmType
	Lock      ast.LockType
	// Forced is set by a clause that asks for a rebuild.
	Forced bool
	// Validates is set by WITH VALIDATION.
	Validates bool
	// Order is that of ORDER BY, or nil.
	Order []parse.OrderColumn

	// Repartitions is set by PARTITION BY and REMOVE PARTITIONING.
	Repartitions bool
	// PartitionOperation is that of a [parse.ChangePartitions], or empty.
	PartitionOperation string
	// Discarded has the ids of the fragments whose rows are dropped.
	Discarded map[uint64]bool
}

// An alterer applies the clauses of ALTER TABLE. They name columns and indexes as they were
// before the statement, except that new indexes and AFTER see the new columns.
type alterer struct {
	builder *Builder
	Alteration
	clauses []parse.Alteration
	// options are those of all the clauses.
	options []*ast.TableOption
}

// Alter drafts what a statement makes of old.
func (b *Builder) Alter(old *catalog.Table, newName Name, stmt *parse.AlterTable) (*Alteration, error) {
	a := &alterer{builder: b, clauses: stmt.Alterations, Alteration: Alteration{
		Draft: Of(old), NewName: newName, RenamedColumns: map[string]string{},
		Algorithm: stmt.Algorithm, Lock: stmt.Lock, Validates: stmt.Validate,
	}}
	return &a.Alteration, a.edit()
}

// edit applies the clauses to the draft, in passes, so that their order matters no more than it does in MySQL.
func (a *alterer) edit() error {
	for _, clause := range a.clauses {
		if err := a.editTable(clause); err != nil {
			return err
		}
	}
	if err := checkStorageOptions(a.builder, a.Draft, a.options); err != nil {
		return err
	}
	if err := a.editColumns(); err != nil {
		return err
	}
	return cmp.Or(a.checkPartitionColumns(), a.editConstraints())
}

// editTable applies the clauses on the table as a whole, and those that drop constraints.
func (a *alterer) editTable(clause parse.Alteration) error {
	switch c := clause.(type) {
	case *parse.SetOptions:
		namesEngine := func(o *ast.TableOption) bool { return o.Tp == ast.TableOptionEngine }
		a.Forced = a.Forced || slices.ContainsFunc(c.Options, namesEngine)
		a.options = append(a.options, c.Options...)
		return a.builder.applyOptions(a.Draft, c.Options)
	case *parse.Repartition:
		return a.repartition(c)
	case *parse.ChangePartitions:
		return a.changePartitions(c)
	case *parse.Rebuild:
		a.Forced = true
	case *parse.SwitchKeys:
		a.builder.stmt.Note(errEngineLacksOption.New(a.Draft.Name))
	case *parse.OrderRows:
		a.Order = c.By
	case *parse.DropIndex:
		return a.Draft.dropIndex(c.Name)
	case *parse.DropForeignKey:
		return a.Draft.dropForeignKey(c.Name)
	case *parse.DropCheck:
		return a.Draft.dropCheck(c.Name)
	case *parse.DropConstraint:
		return a.Draft.dropConstraint(c.Name)
	}
	return nil
}

func (d *Draft) dropIndex(index string) error {
	i := findIndex(d.IndexDrafts, index)
	if i < 0 {
		return errCannotDrop.New(index)
	}
	d.droppedIndexes = append(d.droppedIndexes, d.IndexDrafts[i].Old)
	d.IndexDrafts = slices.Delete(d.IndexDrafts, i, i+1)
	return nil
}

// FindForeignKey returns the position of a foreign key, or -1.
func (d *Draft) FindForeignKey(name string) int {
	return slices.IndexFunc(d.ForeignKeyDrafts, func(key *ForeignKey) bool { return strings.EqualFold(key.Name, name) })
}

func (d *Draft) dropForeignKey(name string) error {
	i := d.FindForeignKey(name)
	if i < 0 {
		return errCannotDrop.New(name)
	}
	d.ForeignKeyDrafts = slices.Delete(d.ForeignKeyDrafts, i, i+1)
	return nil
}

func (d *Draft) findCheck(name string) int {
	return slices.IndexFunc(d.CheckDrafts, func(c *Check) bool { return strings.EqualFold(c.Name, name) })
}

func (d *Draft) dropCheck(name string) error {
	i := d.findCheck(name)
	if i < 0 {
		return errNoCheck.New(name)
	}
	d.CheckDrafts = slices.Delete(d.CheckDrafts, i, i+1)
	return nil
}

func (d *Draft) dropConstraint(name string) error {
	var drops []func(string) error
	if i := findIndex(d.IndexDrafts, name); i >= 0 && d.IndexDrafts[i].Unique {
		drops = append(drops, d.dropIndex)
	}
	if d.FindForeignKey(name) >= 0 {
		drops = append(drops, d.dropForeignKey)
	}
	if d.findCheck(name) >= 0 {
		drops = append(drops, d.dropCheck)
	}
	switch len(drops) {
	case 0:
		return errUnknownConstraint.New(name)
	case 1:
		return drops[0](name)
	}
	return errAmbiguousName.New(name)
}

// editConstraints changes the indexes and checks that remain, and adds the new ones.
func (a *alterer) editConstraints() (err error) {
	for _, clause := range a.clauses {
		switch c := clause.(type) {
		case *parse.Add:
			for _, constraint := range c.Constraints {
				err = cmp.Or(err, a.builder.addConstraint(a.Draft, constraint))
			}
		case *parse.RenameIndex:
			err = cmp.Or(checkIndexName(c.Name), checkIndexName(c.NewName),
				a.Draft.editIndex(c.Name, func(i *Index) { i.Name, i.Implicit = c.NewName, false }))
		case *parse.SetIndexVisibility:
			err = a.Draft.editIndex(c.Name, func(i *Index) { i.Invisible = c.Invisible })
		case *parse.EnforceCheck:
			err = a.Draft.enforceCheck(c.Name, c.Enforced)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editIndex edits the index that had this name before the statement.
func (d *Draft) editIndex(name string, edit func(*Index)) error {
	for _, i := range d.IndexDrafts {
		if i.Old != nil && strings.EqualFold(i.Old.Name, name) {
			edit(i)
			return nil
		}
	}
	return sqlerr.NoSuchKey.New(name, d.Name)
}

func (d *Draft) enforceCheck(name string, enforced bool) error {
	i := d.findCheck(name)
	if i < 0 {
		return errNoCheck.New(name)
	}
	c := d.CheckDrafts[i]
	c.Enforced, c.Unchecked = enforced, c.Unchecked || !c.Enforced
	return nil
}
