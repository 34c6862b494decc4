// Package show runs the SHOW statements, most of which list what package infoschema does in another form.
//
// The package is internal to Percolite and makes no promise to other programs.
package show

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/executor/infoschema"
	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/bind"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// Statements runs SHOW, and DESCRIBE of a table.
type Statements struct{ System *infoschema.Schema }

// Show computes a SHOW statement's rows, and applies its LIKE, WHERE and LIMIT as a query over them.
func (show Statements) Show(r *execute.Request, n *ast.ShowStmt) error {
	listing, err := show.list(r.Stmt, n)
	if err != nil {
		return err
	}
	limit := execute.NoLimit
	if IsQuery(n) {
		limit = r.Stmt.Vars.SelectLimit
	}
	if n.Pattern == nil && n.Where == nil && n.Limit == nil {
		return r.Reply(listing.ResultColumns(), listing.Rows[:min(uint64(len(listing.Rows)), limit)])
	}
	filter := parse.SelectAll("", listing.Table.Name)
	filter.Where, filter.Limit = n.Where, n.Limit
	if n.Pattern != nil {
		like := *n.Pattern
		like.Expr = &ast.ColumnNameExpr{
			Name: &ast.ColumnName{Name: ast.NewCIStr(listing.Table.Columns[listing.LikeColumn].Name)},
		}
		filter.Where = &like
	}
	req := r.BindRequest(r.Parsed, filter, r.Args)
	if req.Settings.Database == "" {
		req.Settings.Database = listing.Table.Database
	}
	p, err := bind.Statement(listingEnvironment{r.Stmt.Environment(), listing.Table}, req)
	if err != nil {
		return err
	}
	x, err := r.Ready(p)
	if err != nil {
		return err
	}
	r.Stmt.Supply(listing.Table, listing.Rows)
	var filtered execute.Collector
	if err := x.RunQuery(r.Args.Values, &filtered, limit); err != nil {
		return err
	}
	return r.Reply(listing.ResultColumns(), filtered.Rows)
}

// A listingEnvironment adds the result of a SHOW to the tables that a query can name.
type listingEnvironment struct {
	bind.Environment
	listing *catalog.Table
}

func (e listingEnvironment) Table(name bind.TableName) (*catalog.Table, error) {
	if name.Name == e.listing.Name {
		return e.listing, nil
	}
	return e.Environment.Table(name)
}

// Describe returns the columns of a SHOW.
func (show Statements) Describe(s *session.Statement, n *ast.ShowStmt) ([]value.ResultColumn, error) {
	listing, err := show.list(s, n)
	if err != nil {
		return nil, err
	}
	return listing.ResultColumns(), nil
}
