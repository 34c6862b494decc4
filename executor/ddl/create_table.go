package ddl

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// CreateTable is CREATE TABLE.
func (r *Runner) CreateTable(stmt *parse.CreateTable) error {
	n, err := r.resolve(stmt.Table)
	if err != nil {
		return err
	}
	d := &draft{Table: catalog.Table{Database: n.database, Name: n.table, Temporary: stmt.Temporary}}
	if stmt.Like != nil {
		if d, err = r.draftLike(stmt.Like, d); err != nil {
			return err
		}
	}
	if err := r.claimName(d, stmt.Constraints); sqlerr.TableExists.Matches(err) {
		return r.failUnless(stmt.IfNotExists, sqlerr.From(err))
	} else if err != nil {
		return err
	}
	if stmt.Like == nil {
		if err := r.readDefinition(d, stmt); err != nil {
			return err
		}
	}
	if stmt.Select != nil {
		return r.createFromQuery(d, stmt)
	}
	t, err := r.buildNew(d)
	if err != nil {
		return err
	}
	return r.publishNew(t, func(change *catalog.Change) { r.prepareRange(change, t, d.autoIncrement) })
}

// claimName locks a new table's name and its parents, if the name is free.
func (r *Runner) claimName(d *draft, constraints []*parse.Constraint) error {
	n := nameOf(&d.Table)
	if d.Temporary {
		if r.stmt.Tables.Temporary(n.database, n.table) != nil {
			return sqlerr.TableExists.New(n.table)
		}
		if r.stmt.Tables.Schema().Database(n.database) == nil {
			return sqlerr.UnknownDatabase.New(n.database)
		}
		return nil
	}
	// Looking first spares CREATE TABLE IF NOT EXISTS a wait for the table's users.
	if err := cmp.Or(r.stmt.Locks.CheckListed(n.database, n.table), checkFree(r.stmt.Tables.Schema(), n)); err != nil {
		return err
	}
	if err := r.lockTables(append(declaredParents(n.database, constraints...), n)...); err != nil {
		return err
	}
	return checkFree(r.stmt.Tables.Schema(), n)
}

func (r *Runner) readDefinition(d *draft, stmt *parse.CreateTable) error {
	database := r.stmt.Tables.Schema().Database(d.Database)
	if database == nil {
		return sqlerr.UnknownDatabase.New(d.Database)
	}
	if len(stmt.Columns) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	d.Collation = database.Collation
	defaultEngine := "default_storage_engine"
	if d.Temporary {
		defaultEngine = "default_tmp_storage_engine"
	}
	d.Engine = engines[strings.ToLower(r.stmt.Vars.Named(defaultEngine).String())]
	if err := r.applyOptions(d, stmt.Options); err != nil {
		return err
	}
	for _, def := range stmt.Columns {
		c, err := r.defineColumn(d, def)
		if err != nil {
			return err
		}
		d.columns = append(d.columns, c)
	}
	for _, constraint := range stmt.Constraints {
		if err := r.addConstraint(d, constraint); err != nil {
			return err
		}
	}
	return nil
}

// draftLike drafts a copy of a table under the name of blank. Foreign keys are left out, and checks get new names.
func (r *Runner) draftLike(source *ast.TableName, blank *draft) (*draft, error) {
	database, err := r.stmt.Tables.DatabaseOr(source.Schema.O)
	if err != nil {
		return nil, err
	}
	n := name{database, source.Name.O}
	if n == nameOf(&blank.Table) {
		return nil, sqlerr.NotUniqueTable.New(n.table)
	}
	t, err := r.stmt.Tables.OpenTable(n.database, n.table, false)
	if err != nil {
		return nil, err
	}
	if t.View != nil || t.System {
		return nil, sqlerr.WrongObject.New(n.database, n.table, "BASE TABLE")
	}
	d := draftOf(t)
	d.Database, d.Name, d.Temporary = blank.Database, blank.Name, blank.Temporary
	d.old, d.foreignKeys, d.ChangeLog = nil, nil, 0
	for _, c := range d.checks {
		c.Name = ""
	}
	return d, nil
}

func (r *Runner) buildNew(d *draft) (*catalog.Table, error) {
	t, err := r.build(d)
	if err != nil {
		return nil, err
	}
	if err := r.renumber(t); err != nil || t.Temporary {
		return t, err
	}
	return t, r.checkAdoption(r.stmt.Tables.Schema(), t)
}

// prepareRange records what a new table's range needs before it gets rows.
func (r *Runner) prepareRange(change *catalog.Change, t *catalog.Table, autoIncrement uint64) {
	if autoIncrement > 1 {
		change.SetCounter(r.services.Catalog.AutoIncrement(t), autoIncrement)
	}
}

// publishNew makes a new table known, in one change with what also does.
func (r *Runner) publishNew(t *catalog.Table, also func(*catalog.Change)) error {
	err := r.applyTo(t, func(change *catalog.Change) error {
		also(change)
		if t.Temporary {
			return nil
		}
		return putTable(change, t)
	})
	if err == nil && t.Temporary {
		r.stmt.Tables.SetTemporary(t.Database, t.Name, t)
	}
	return err
}

// putTable adds a table under a free name, or changes it under its own. No lock
// protects the names of constraints, so they are checked here, where changes take turns.
func putTable(change *catalog.Change, t *catalog.Table) error {
	if err := checkConstraintNames(change.Schema(), t, t); err != nil {
		return err
	}
	change.PutTable(t)
	return nil
}
