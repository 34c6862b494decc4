package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
)

// createView is CREATE VIEW, or ALTER VIEW if the view must exist.
func (r *runner) createView(stmt *parse.CreateView) error {
	n, err := r.resolve(stmt.Name)
	if err = cmp.Or(err, r.CheckNoTableLocks()); err != nil {
		return err
	}
	t, err := r.defineView(stmt, n)
	if err != nil {
		return err
	}
	// The tables that binding has locked are no longer needed, and waiting with them held could deadlock.
	r.Rollback()
	if err := checkFree(r.Schema(), n); err != nil && !stmt.OrReplace {
		return err
	}
	if err := r.lockTables(n); err != nil {
		return err
	}
	return r.apply(func(change *catalog.Change) error {
		switch old := n.in(change.Schema()); {
		case old == nil && stmt.MustExist:
			return sqlerr.NoSuchTable.New(n.database, n.table)
		case old == nil || !stmt.OrReplace:
		case old.View == nil:
			return sqlerr.WrongObject.New(n.database, n.table, "VIEW")
		default:
			change.DiscardTable(old)
		}
		if err := checkFree(change.Schema(), n); err != nil {
			return err
		}
		change.PutTable(t)
		return nil
	})
}

func (r *runner) defineView(stmt *parse.CreateView, n name) (*catalog.Table, error) {
	view := &catalog.View{
		DefaultDatabase: r.Database(), Algorithm: stmt.Algorithm.String(), Collation: r.Vars.Connection,
		DefinerUser: r.Login.User, DefinerHost: r.Login.Host,
		InvokerSecurity: stmt.Security == ast.SecurityInvoker, NamesColumns: len(stmt.Columns) > 0,
		CheckOption: stmt.CheckOption,
	}
	if !stmt.Definer.CurrentUser {
		view.DefinerUser, view.DefinerHost = stmt.Definer.Username, strings.ToLower(stmt.Definer.Hostname)
		if _, err := r.Server.Accounts.DefinerOf(view); err != nil {
			r.Context.Note(sqlerr.From(err))
		}
	}
	p, err := r.bound(plan.BindView(r.Session, r.request(stmt.Select), view))
	if err == nil {
		// What lies under another definer's view is checked at each use, so that a dump loads before its accounts exist.
		err = r.Authorize(slices.DeleteFunc(slices.Clone(p.Uses), func(use plan.Use) bool { return use.Via != nil }))
	}
	if err != nil {
		return nil, err
	}
	t := &catalog.Table{ID: r.catalog.NewTableID(), Database: n.database, Name: n.table, View: view, Collation: view.Collation}
	for i, output := range p.Statement.(*plan.Query).Columns {
		t.Columns = append(t.Columns, &catalog.Column{ID: uint32(i), Name: output.Name, Type: output.Type})
	}
	return t, nil
}
