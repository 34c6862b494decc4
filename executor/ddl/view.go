package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// CreateView is CREATE VIEW, or ALTER VIEW if the view must exist.
func (r *Runner) CreateView(stmt *parse.CreateView) error {
	n, err := r.editor.Resolve(stmt.Name)
	if err = cmp.Or(err, r.stmt.Locks.CheckNoTableLocks()); err != nil {
		return err
	}
	t, err := r.defineView(stmt, n)
	if err != nil {
		return err
	}
	// The tables that binding has locked are no longer needed, and waiting with them held could deadlock.
	r.stmt.Tx.Rollback()
	if err := draft.CheckFree(r.stmt.Tables.Schema(), n); err != nil && !stmt.OrReplace {
		return err
	}
	if err := r.editor.LockTables(n); err != nil {
		return err
	}
	return r.editor.Apply(func(change *catalog.Change) error {
		switch old := n.In(change.Schema()); {
		case old == nil && stmt.MustExist:
			return sqlerr.NoSuchTable.New(n.Database, n.Table)
		case old == nil || !stmt.OrReplace:
		case old.View == nil:
			return sqlerr.WrongObject.New(n.Database, n.Table, "VIEW")
		default:
			change.DiscardTable(old)
		}
		if err := draft.CheckFree(change.Schema(), n); err != nil {
			return err
		}
		change.PutTable(t)
		return nil
	})
}

func (r *Runner) defineView(stmt *parse.CreateView, n draft.Name) (*catalog.Table, error) {
	view := &catalog.View{
		DefaultDatabase: r.stmt.Tables.Database(), Algorithm: stmt.Algorithm.String(),
		Collation:   r.stmt.Vars.Connection,
		DefinerUser: r.stmt.Access.Name().User, DefinerHost: r.stmt.Access.Name().Host,
		InvokerSecurity: stmt.Security == ast.SecurityInvoker, NamesColumns: len(stmt.Columns) > 0,
		CheckOption: stmt.CheckOption,
	}
	if !stmt.Definer.CurrentUser {
		view.DefinerUser, view.DefinerHost = stmt.Definer.Username, strings.ToLower(stmt.Definer.Hostname)
		if err := r.stmt.Access.CheckDefiner(view); err != nil {
			r.stmt.Note(sqlerr.From(err))
		}
	}
	p, err := r.bound(bind.View(r.stmt.Environment(), r.request(stmt.Select), view))
	if err == nil {
		// What lies under another definer's view is checked at each use, so that a dump
		// loads before its accounts exist.
		err = r.stmt.Access.Authorize(slices.DeleteFunc(slices.Clone(p.Uses), func(use plan.Use) bool {
			return use.Via != nil
		}))
	}
	if err != nil {
		return nil, err
	}
	t := &catalog.Table{
		ID: r.services.Catalog.NewTableID(), Database: n.Database, Name: n.Table, View: view, Collation: view.Collation,
	}
	for i, output := range p.Statement.(*plan.Query).Columns {
		t.Columns = append(t.Columns, &catalog.Column{ID: uint32(i), Name: output.Name, Type: output.Type})
	}
	return t, nil
}
