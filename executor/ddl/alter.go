package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

var (
	errCannotDrop        = sqlerr.Define(1091, "42000", "Can't DROP '%s'; check that column/key exists")
	errOrderIgnored      = sqlerr.Define(1105, "HY000", "ORDER BY ignored as there is a user-defined clustered index in the table '%s'")
	errNoCheck           = sqlerr.Define(3821, "HY000", "Check constraint '%s' is not found in the table.")
	errAmbiguousName     = sqlerr.Define(3939, "HY000", "Table has multiple constraints with the name '%s'. Please use constraint specific 'DROP' clause.")
	errUnknownConstraint = sqlerr.Define(3940, "HY000", "Constraint '%s' does not exist.")
)

// An alteration is one ALTER TABLE. Its clauses name columns and indexes as they were
// before the statement, except that new indexes and AFTER see the new columns.
type alteration struct {
	*Runner
	d       *draft
	clauses []parse.Alteration
	// newName is the old one unless the statement renames the table.
	newName name
	// renamedColumns gives new names by the old ones in lower case.
	renamedColumns map[string]string

	algorithm ast.AlgorithmType
	lock      ast.LockType
	// forced is set by a clause that asks for a rebuild.
	forced bool
	// validates is set by WITH VALIDATION.
	validates bool
}

// AlterTable is ALTER TABLE.
func (r *Runner) AlterTable(stmt *parse.AlterTable) error {
	a := &alteration{
		Runner: r, clauses: stmt.Alterations, renamedColumns: map[string]string{},
		algorithm: stmt.Algorithm, lock: stmt.Lock, validates: stmt.Validate,
	}
	old, err := a.open(stmt.Table)
	if err != nil {
		return err
	}
	if old.View != nil {
		return sqlerr.WrongObject.New(old.Database, old.Name, "BASE TABLE")
	}
	if r.stmt.Tables.Schema().Database(old.Database) == nil { // a temporary table outlives its database
		return sqlerr.UnknownDatabase.New(old.Database)
	}
	a.d = draftOf(old)
	if err := a.edit(); err != nil {
		return err
	}
	t, err := r.build(a.d)
	if err != nil {
		return err
	}
	m, err := a.planMigration(t)
	if err != nil {
		return err
	}
	if err := m.run(); err != nil {
		return err
	}
	if m.needs.algorithm == ast.AlgorithmTypeCopy {
		r.result.AffectedRows = uint64(m.rows)
	}
	r.result.Info = fmt.Sprintf("Records: %d  Duplicates: 0  Warnings: %d", r.result.AffectedRows, r.stmt.Eval.Count())
	if old.Temporary || a.newName == nameOf(old) {
		return nil
	}
	return r.followRename(nameOf(old), a.newName)
}

// open locks the table, its new name and its new parents.
func (a *alteration) open(target *ast.TableName) (*catalog.Table, error) {
	n, err := a.resolve(target)
	if err != nil {
		return nil, err
	}
	a.newName = n
	var others []name
	for _, clause := range a.clauses {
		switch c := clause.(type) {
		case *parse.Add:
			others = append(others, declaredParents(n.database, c.Constraints...)...)
		case *parse.RenameTable:
			if a.newName, err = a.resolve(c.NewName); err != nil {
				return nil, err
			}
		}
	}
	old, err := a.openForChange(n, append(others, a.newName)...)
	switch {
	case err != nil || a.newName == n:
		return old, err
	case old.Temporary:
		return old, a.claimName(&draft{Table: *renamed(old, a.newName)}, nil)
	}
	return old, checkFree(a.stmt.Tables.Schema(), a.newName)
}

// edit applies the clauses to the draft, in passes, so that their order matters no more than it does in MySQL.
func (a *alteration) edit() error {
	for _, clause := range a.clauses {
		if err := a.editTable(clause); err != nil {
			return err
		}
	}
	if err := a.editColumns(); err != nil {
		return err
	}
	return a.editConstraints()
}

// editTable applies the clauses on the table as a whole, and those that drop constraints.
func (a *alteration) editTable(clause parse.Alteration) error {
	switch c := clause.(type) {
	case *parse.SetOptions:
		namesEngine := func(o *ast.TableOption) bool { return o.Tp == ast.TableOptionEngine }
		a.forced = a.forced || slices.ContainsFunc(c.Options, namesEngine)
		return a.applyOptions(a.d, c.Options)
	case *parse.Rebuild:
		a.forced = true
	case *parse.SwitchKeys:
		a.stmt.Note(errEngineLacksOption.New(a.d.Name))
	case *parse.OrderRows:
		if a.d.old.EffectivePrimaryKey() == nil {
			return sqlerr.Unsupported("ALTER TABLE ... ORDER BY")
		}
		a.stmt.Warn(errOrderIgnored.New(a.d.Name))
	case *parse.DropIndex:
		return a.d.dropIndex(c.Name)
	case *parse.DropForeignKey:
		return a.d.dropForeignKey(c.Name)
	case *parse.DropCheck:
		return a.d.dropCheck(c.Name)
	case *parse.DropConstraint:
		return a.d.dropConstraint(c.Name)
	}
	return nil
}

func (d *draft) dropIndex(index string) error {
	i := findIndex(d.indexes, index)
	if i < 0 {
		return errCannotDrop.New(index)
	}
	d.droppedIndexes = append(d.droppedIndexes, d.indexes[i].old)
	d.indexes = slices.Delete(d.indexes, i, i+1)
	return nil
}

func (d *draft) findForeignKey(name string) int {
	return slices.IndexFunc(d.foreignKeys, func(key *foreignKey) bool { return strings.EqualFold(key.Name, name) })
}

func (d *draft) dropForeignKey(name string) error {
	i := d.findForeignKey(name)
	if i < 0 {
		return errCannotDrop.New(name)
	}
	d.foreignKeys = slices.Delete(d.foreignKeys, i, i+1)
	return nil
}

func (d *draft) findCheck(name string) int {
	return slices.IndexFunc(d.checks, func(c *check) bool { return strings.EqualFold(c.Name, name) })
}

func (d *draft) dropCheck(name string) error {
	i := d.findCheck(name)
	if i < 0 {
		return errNoCheck.New(name)
	}
	d.checks = slices.Delete(d.checks, i, i+1)
	return nil
}

func (d *draft) dropConstraint(name string) error {
	var drops []func(string) error
	if i := findIndex(d.indexes, name); i >= 0 && d.indexes[i].Unique {
		drops = append(drops, d.dropIndex)
	}
	if d.findForeignKey(name) >= 0 {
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
func (a *alteration) editConstraints() (err error) {
	for _, clause := range a.clauses {
		switch c := clause.(type) {
		case *parse.Add:
			for _, constraint := range c.Constraints {
				err = cmp.Or(err, a.addConstraint(a.d, constraint))
			}
		case *parse.RenameIndex:
			err = cmp.Or(checkIndexName(c.Name), checkIndexName(c.NewName),
				a.d.editIndex(c.Name, func(i *index) { i.Name, i.Implicit = c.NewName, false }))
		case *parse.SetIndexVisibility:
			err = a.d.editIndex(c.Name, func(i *index) { i.Invisible = c.Invisible })
		case *parse.EnforceCheck:
			err = a.d.enforceCheck(c.Name, c.Enforced)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editIndex edits the index that had this name before the statement.
func (d *draft) editIndex(name string, edit func(*index)) error {
	for _, i := range d.indexes {
		if i.old != nil && strings.EqualFold(i.old.Name, name) {
			edit(i)
			return nil
		}
	}
	return sqlerr.NoSuchKey.New(name, d.Name)
}

func (d *draft) enforceCheck(name string, enforced bool) error {
	i := d.findCheck(name)
	if i < 0 {
		return errNoCheck.New(name)
	}
	c := d.checks[i]
	c.Enforced, c.unproven = enforced, c.unproven || !c.Enforced
	return nil
}
