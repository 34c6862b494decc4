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
	*runner
	d     *draft
	specs []*ast.AlterTableSpec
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

func (r *runner) alterTable(target *ast.TableName, specs []*ast.AlterTableSpec) error {
	a := &alteration{runner: r, specs: specs, renamedColumns: map[string]string{}}
	old, err := a.open(target)
	if err != nil {
		return err
	}
	if old.View != nil {
		return sqlerr.WrongObject.New(old.Database, old.Name, "BASE TABLE")
	}
	if r.Schema().Database(old.Database) == nil { // a temporary table outlives its database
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
	r.result.Info = fmt.Sprintf("Records: %d  Duplicates: 0  Warnings: %d", r.result.AffectedRows, r.Context.Count())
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
	for _, spec := range a.specs {
		others = append(others, declaredParents(n.database, append(slices.Clone(spec.NewConstraints), spec.Constraint)...)...)
		if spec.Tp == ast.AlterTableRenameTable {
			if a.newName, err = a.resolve(spec.NewTable); err != nil {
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
	return old, checkFree(a.Schema(), a.newName)
}

// edit applies the clauses to the draft, in passes, so that their order matters no more than it does in MySQL.
func (a *alteration) edit() error {
	for _, spec := range a.specs {
		if err := a.editTable(spec); err != nil {
			return err
		}
	}
	if err := a.editColumns(); err != nil {
		return err
	}
	return a.editConstraints()
}

// editTable applies the clauses on the table as a whole, and those that drop constraints.
func (a *alteration) editTable(spec *ast.AlterTableSpec) error {
	switch spec.Tp {
	case ast.AlterTableOption:
		a.forced = a.forced || slices.ContainsFunc(spec.Options, func(o *ast.TableOption) bool { return o.Tp == ast.TableOptionEngine })
		return a.applyOptions(a.d, spec.Options)
	case ast.AlterTableAlgorithm:
		a.algorithm = spec.Algorithm
	case ast.AlterTableLock:
		a.lock = spec.LockType
	case ast.AlterTableForce:
		a.forced = true
	case ast.AlterTableWithValidation:
		a.validates = true
	case ast.AlterTableEnableKeys, ast.AlterTableDisableKeys:
		a.Context.Note(errEngineLacksOption.New(a.d.Name))
	case ast.AlterTableOrderByColumns:
		if a.d.old.EffectivePrimaryKey() == nil {
			return sqlerr.Unsupported("ALTER TABLE ... ORDER BY")
		}
		a.Context.Warn(errOrderIgnored.New(a.d.Name))
	case ast.AlterTableDropPrimaryKey:
		return a.d.dropIndex(primaryName)
	case ast.AlterTableDropIndex:
		return a.d.dropIndex(spec.Name)
	case ast.AlterTableDropForeignKey:
		return a.d.dropForeignKey(spec.Name)
	case ast.AlterTableDropCheck:
		return a.d.dropCheck(spec.Constraint.Name)
	case parse.AlterTableDropConstraint:
		return a.d.dropConstraint(spec.Constraint.Name)
	case ast.AlterTableAddColumns, ast.AlterTableDropColumn, ast.AlterTableModifyColumn, ast.AlterTableChangeColumn,
		ast.AlterTableRenameColumn, ast.AlterTableAlterColumn, parse.AlterTableColumnVisibility,
		ast.AlterTableAddConstraint, ast.AlterTableRenameIndex, ast.AlterTableIndexInvisible, ast.AlterTableAlterCheck,
		ast.AlterTableRenameTable, ast.AlterTableWithoutValidation:
		// These belong to other passes, or ask for the default.
	default:
		return unsupported(spec)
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
	for _, spec := range a.specs {
		switch spec.Tp {
		case ast.AlterTableAddConstraint:
			err = a.addConstraint(a.d, spec.Constraint)
		case ast.AlterTableAddColumns:
			for _, constraint := range spec.NewConstraints {
				err = cmp.Or(err, a.addConstraint(a.d, constraint))
			}
		case ast.AlterTableRenameIndex:
			err = cmp.Or(checkIndexName(spec.FromKey.O), checkIndexName(spec.ToKey.O),
				a.d.editIndex(spec.FromKey.O, func(i *index) { i.Name, i.Implicit = spec.ToKey.O, false }))
		case ast.AlterTableIndexInvisible:
			err = a.d.editIndex(spec.IndexName.O, func(i *index) { i.Invisible = spec.Visibility == ast.IndexVisibilityInvisible })
		case ast.AlterTableAlterCheck:
			err = a.d.enforceCheck(spec.Constraint.Name, spec.Constraint.Enforced)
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
