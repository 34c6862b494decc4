package ddl

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
)

// CreateTable is CREATE TABLE.
func (r *Runner) CreateTable(stmt *parse.CreateTable) error {
	n, err := r.editor.Resolve(stmt.Table)
	if err != nil {
		return err
	}
	d := &draft.Draft{Table: catalog.Table{Database: n.Database, Name: n.Table, Temporary: stmt.Temporary}}
	if stmt.Like != nil {
		if d, err = r.draftLike(stmt.Like, d); err != nil {
			return err
		}
	}
	if err := r.claimName(d, stmt.Constraints); sqlerr.TableExists.Matches(err) {
		r.stmt.Log.Definition().Omitted = true // it has no lock, so a DROP could be logged before it
		return r.failUnless(stmt.IfNotExists, sqlerr.From(err))
	} else if err != nil {
		return err
	}
	if stmt.Like == nil {
		if err := r.builder.ReadDefinition(d, stmt); err != nil {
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
	if stmt.Unfinished {
		return r.createUnfinished(t, d.AutoIncrement)
	}
	if like := stmt.Like; like != nil && r.isTemporary(like) {
		r.stmt.Log.Definition().Table = t
	}
	return r.publishNew(t, func(change *catalog.Change) { r.prepareRange(change, t, d.AutoIncrement) })
}

func (r *Runner) isTemporary(name *ast.TableName) bool {
	return r.stmt.Tables.Temporary(cmp.Or(name.Schema.O, r.stmt.Tables.Database()), name.Name.O) != nil
}

// claimName locks a new table's name and its parents, if the name is free.
func (r *Runner) claimName(d *draft.Draft, constraints []*parse.Constraint) error {
	n := draft.NameOf(&d.Table)
	if d.Temporary {
		if r.stmt.Tables.Temporary(n.Database, n.Table) != nil {
			return sqlerr.TableExists.New(n.Table)
		}
		if r.stmt.Tables.Schema().Database(n.Database) == nil {
			return sqlerr.UnknownDatabase.New(n.Database)
		}
		return nil
	}
	// Looking first spares CREATE TABLE IF NOT EXISTS a wait for the table's users.
	if err := cmp.Or(r.stmt.Locks.CheckListed(n.Database, n.Table),
		draft.CheckFree(r.stmt.Tables.Schema(), n)); err != nil {
		return err
	}
	if err := r.editor.LockTables(append(draft.DeclaredParents(n.Database, constraints...), n)...); err != nil {
		return err
	}
	return draft.CheckFree(r.stmt.Tables.Schema(), n)
}

// draftLike drafts a copy of a table under the name of blank. Foreign keys and triggers are left out,
// and checks get new names.
func (r *Runner) draftLike(source *ast.TableName, blank *draft.Draft) (*draft.Draft, error) {
	database, err := r.stmt.Tables.DatabaseOr(source.Schema.O)
	if err != nil {
		return nil, err
	}
	n := draft.Name{Database: database, Table: source.Name.O}
	if n == draft.NameOf(&blank.Table) {
		return nil, sqlerr.NotUniqueTable.New(n.Table)
	}
	t, err := r.stmt.Tables.OpenTable(n.Database, n.Table, false)
	if err != nil {
		return nil, err
	}
	if t.View != nil || t.System {
		return nil, sqlerr.WrongObject.New(n.Database, n.Table, "BASE TABLE")
	}
	d := draft.Of(t)
	d.Database, d.Name, d.Temporary = blank.Database, blank.Name, blank.Temporary
	d.Old, d.ForeignKeyDrafts, d.ChangeLog = nil, nil, 0
	d.Triggers = nil
	for _, c := range d.ColumnDrafts {
		c.Histogram = nil
	}
	for _, c := range d.CheckDrafts {
		c.Name = ""
	}
	return d, nil
}

func (r *Runner) buildNew(d *draft.Draft) (*catalog.Table, error) {
	t, err := r.builder.Build(d)
	if err != nil {
		return nil, err
	}
	if err := r.editor.Renumber(t); err != nil || t.Temporary {
		return t, err
	}
	return t, r.builder.CheckAdoption(r.stmt.Tables.Schema(), t)
}

// prepareRange records what a new table's range needs before it gets rows.
func (r *Runner) prepareRange(change *catalog.Change, t *catalog.Table, autoIncrement uint64) {
	if autoIncrement > 1 {
		change.SetCounter(r.services.Catalog.AutoIncrement(t), autoIncrement)
	}
}

// publishNew makes a new table known, in one change with what also does.
func (r *Runner) publishNew(t *catalog.Table, also func(*catalog.Change)) error {
	err := r.editor.ApplyTo(t, func(change *catalog.Change) error {
		also(change)
		if t.Temporary {
			return nil
		}
		return edit.PutTable(change, t)
	})
	if err == nil && t.Temporary {
		r.stmt.Tables.SetTemporary(t.Database, t.Name, t)
	}
	return err
}
