package executor

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/executor/show"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// show computes a SHOW statement's rows, and applies its LIKE, WHERE and LIMIT as a query over them.
func (r *request) show(n *ast.ShowStmt) error {
	listing, err := show.List(r.session, n)
	if err != nil {
		return err
	}
	limit := noLimit
	if show.IsQuery(n) {
		limit = r.session.Vars.SelectLimit
	}
	if n.Pattern == nil && n.Where == nil && n.Limit == nil {
		return r.reply(listing.ResultColumns(), listing.Rows[:min(uint64(len(listing.Rows)), limit)])
	}
	filter := parse.SelectAll("", listing.Table.Name)
	filter.Where, filter.Limit = n.Where, n.Limit
	if n.Pattern != nil {
		like := *n.Pattern
		like.Expr = &ast.ColumnNameExpr{Name: &ast.ColumnName{Name: ast.NewCIStr(listing.Table.Columns[listing.LikeColumn].Name)}}
		filter.Where = &like
	}
	req := r.bindRequest(r.stmt, filter, r.args)
	if req.Settings.Database == "" {
		req.Settings.Database = listing.Table.Database
	}
	p, err := plan.Bind(listingEnvironment{r.session, listing.Table}, req)
	if err != nil {
		return err
	}
	x, err := r.ready(p)
	if err != nil {
		return err
	}
	defer r.session.Supply(listing.Table, listing.Rows)()
	var filtered collector
	if err := x.executeQuery(r.args.values, &filtered, limit); err != nil {
		return err
	}
	return r.reply(listing.ResultColumns(), filtered.rows)
}

// A listingEnvironment adds the result of a SHOW to the tables that a query can name.
type listingEnvironment struct {
	*session.Session
	listing *catalog.Table
}

func (e listingEnvironment) Table(name plan.TableName) (*catalog.Table, error) {
	if name.Name == e.listing.Name {
		return e.listing, nil
	}
	return e.Session.Table(name)
}

// describeShow returns the columns of a SHOW or DESCRIBE, and none for any other statement.
func (c *connection) describeShow(node ast.StmtNode) ([]value.ResultColumn, error) {
	if describe, ok := node.(*ast.ExplainStmt); ok {
		node = describe.Stmt
	}
	n, ok := node.(*ast.ShowStmt)
	if !ok {
		return nil, nil
	}
	if err := c.session.AuthorizeStatement(n); err != nil {
		return nil, err
	}
	listing, err := show.List(c.session, n)
	if err != nil {
		return nil, err
	}
	return listing.ResultColumns(), nil
}
