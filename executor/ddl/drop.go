package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/ddl/edit"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/txn"
)

var (
	errTruncateParent = sqlerr.Define(1701, "42000",
		"Cannot truncate a table referenced in a foreign key constraint (%s)")
	errNothingToUndo = sqlerr.Define(1105, "HY000", "Can't find dropped/truncated table '%s' in GC safe point")
)

// DropTables is DROP TABLE and DROP VIEW. It drops all that it names, or nothing.
func (r *Runner) DropTables(stmt *ast.DropTableStmt) error {
	if stmt.TemporaryKeyword == ast.TemporaryGlobal {
		return sqlerr.Unsupported("global temporary tables")
	}
	targets, err := r.dropTargets(stmt)
	if err != nil || len(targets) == 0 {
		return err
	}
	if targets[0].Temporary {
		r.stmt.Log.Definition().Text = dropOfStored(targets)
	}
	// The temporary tables come first, so the last tells whether any is stored.
	err = r.editor.ApplyTo(targets[len(targets)-1], func(change *catalog.Change) error {
		var stored []draft.Name
		for _, t := range targets {
			if t.Temporary {
				change.DropScratch(table.Span(t))
				continue
			}
			change.DropTable(t)
			if t.View == nil {
				stored = append(stored, draft.NameOf(t))
			}
		}
		if len(stored) == 0 {
			return nil
		}
		return r.checkNoOrphans(change.Schema(), stored)
	})
	for _, t := range targets {
		if err == nil && t.Temporary {
			r.stmt.Tables.SetTemporary(t.Database, t.Name, nil)
		} else if err == nil {
			r.stmt.Locks.ReleaseIfAllDropped(r.services.Catalog.Schema())
		}
	}
	return err
}

// dropOfStored is the part of a DROP TABLE that means something to a replica.
func dropOfStored(targets []*catalog.Table) string {
	var names []string
	for _, t := range targets {
		if !t.Temporary {
			names = append(names, parse.QuoteName(t.Database)+"."+parse.QuoteName(t.Name))
		}
	}
	return "DROP TABLE " + strings.Join(names, ", ")
}

// dropTargets locks and returns the tables or views to drop.
func (r *Runner) dropTargets(stmt *ast.DropTableStmt) (targets []*catalog.Table, err error) {
	var rest []draft.Name
	seen := map[draft.Name]bool{}
	for _, written := range stmt.Tables {
		n, err := r.editor.Resolve(written)
		if err != nil {
			return nil, err
		}
		if seen[n] {
			return nil, sqlerr.NotUniqueTable.New(n.Table)
		}
		seen[n] = true
		if t := r.stmt.Tables.Temporary(n.Database, n.Table); t != nil && !stmt.IsView {
			targets = append(targets, t)
		} else {
			rest = append(rest, n)
		}
	}
	if stmt.TemporaryKeyword == ast.TemporaryLocal {
		return targets, r.reportMissing(rest, stmt.IfExists)
	}
	for _, n := range rest {
		if err := r.stmt.Locks.CheckListed(n.Database, n.Table); err != nil {
			return nil, err
		}
	}
	if err := r.editor.LockTables(rest...); err != nil {
		return nil, err
	}
	var missing []draft.Name
	for _, n := range rest {
		switch t := n.In(r.stmt.Tables.Schema()); {
		case t != nil && (t.View != nil) == stmt.IsView:
			targets = append(targets, t)
		case t != nil && stmt.IsView:
			return nil, sqlerr.WrongObject.New(n.Database, n.Table, "VIEW")
		default:
			missing = append(missing, n)
		}
	}
	return targets, r.reportMissing(missing, stmt.IfExists)
}

func (r *Runner) reportMissing(missing []draft.Name, tolerated bool) error {
	spelled := make([]string, len(missing))
	for i, n := range missing {
		spelled[i] = n.String()
		if tolerated {
			r.stmt.Note(sqlerr.UnknownTable.New(n))
		}
	}
	if tolerated || len(missing) == 0 {
		return nil
	}
	return sqlerr.UnknownTable.New(strings.Join(spelled, ","))
}

// Truncate replaces a table with an empty one under a new id.
func (r *Runner) Truncate(stmt *ast.TruncateTableStmt) error {
	n, err := r.editor.Resolve(stmt.Table)
	if err != nil {
		return err
	}
	old, err := r.editor.OpenForChange(n)
	if err != nil {
		return err
	}
	if old.View != nil {
		return sqlerr.NoSuchTable.New(n.Database, n.Table)
	}
	children := r.stmt.Tables.Schema().References(n.Database, n.Table)
	other := slices.IndexFunc(children, func(reference catalog.Reference) bool { return reference.Child != old })
	if other >= 0 && r.stmt.Vars.ForeignKeyChecks && !old.Temporary {
		child := children[other].Child
		return errTruncateParent.New(fmt.Sprintf("`%s`.`%s`, CONSTRAINT `%s`", child.Database, child.Name,
			children[other].Key.Name))
	}
	t := old.Clone()
	if err := r.editor.Renumber(t); err != nil {
		return err
	}
	return r.publishNew(t, func(change *catalog.Change) {
		if old.Temporary {
			change.DropScratch(table.Span(old))
		} else {
			change.DropTable(old)
		}
	})
}

// Flashback brings back the table of a name that was dropped or truncated last.
func (r *Runner) Flashback(stmt *ast.FlashBackTableStmt) error {
	from, err := r.editor.Resolve(stmt.Table)
	if err != nil {
		return err
	}
	to := draft.Name{Database: from.Database, Table: cmp.Or(stmt.NewName, from.Table)}
	if err := draft.CheckName(to.Table, draft.ErrTableName); err != nil {
		return err
	}
	dropped, droppedAt, err := r.services.Catalog.FindDropped(r.stmt.Context(), from.Database, from.Table)
	if err != nil {
		return err
	}
	if dropped == nil {
		return errNothingToUndo.New(from.Table)
	}
	if err := r.requireSelectAt(from, droppedAt); err != nil {
		return err
	}
	if err := r.editor.LockTables(to); err != nil {
		return err
	}
	// Its parents may have lost rows since, so it comes back without its foreign keys.
	dropped.ForeignKeys = nil
	t := edit.Renamed(dropped, to)
	// A replica may no longer have the rows, or may be MySQL.
	logged := r.stmt.Log.Definition()
	logged.Table, logged.HasRows = t, true
	return r.editor.Apply(func(change *catalog.Change) error {
		schema := change.Schema()
		if err := cmp.Or(draft.CheckFree(schema, to), draft.CheckConstraintNames(schema, t, nil),
			r.builder.CheckAdoption(schema, t)); err != nil {
			return err
		}
		t.Triggers = withFreeTriggers(schema, t)
		if !change.RestoreTable(t) {
			return errNothingToUndo.New(from.Table)
		}
		return nil
	})
}

// requireSelectAt fails unless the session's account could read a table at ts.
func (r *Runner) requireSelectAt(table draft.Name, ts uint64) error {
	past := &account.Past{}
	err := r.stmt.ReadAt(r.stmt.Context(), ts, func(t txn.Txn) (err error) {
		past, err = account.LoadPast(t)
		return err
	})
	// A dropped table can outlast the accounts' history, which is then unknown.
	if errors.Is(err, txn.ErrSnapshotTooOld) || errors.Is(err, txn.ErrFutureRead) {
		past, err = &account.Past{}, nil
	}
	if err != nil {
		return err
	}
	return past.Limit(r.stmt.Access.Rights()).RequireOn(table.Database, table.Table, account.Select)
}

// checkNoOrphans refuses a schema in which the dropped tables still have children, unless checks are off.
func (r *Runner) checkNoOrphans(schema *catalog.Schema, dropped []draft.Name) error {
	for _, n := range dropped {
		if references := schema.References(n.Database, n.Table); len(references) > 0 && r.stmt.Vars.ForeignKeyChecks {
			return draft.ErrParentInUse.New(n.Table, references[0].Key.Name, references[0].Child.Name)
		}
	}
	return nil
}
