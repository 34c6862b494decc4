package show

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/session"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
)

func (l *listing) describeView(t *catalog.Table) (*plan.Query, error) {
	p, err := l.session.DescribeTable(t.Database, t.Name)
	if err != nil {
		return nil, err
	}
	return p.Statement.(*plan.Query), nil
}

// isUpdatable asks the binder whether some column of a view can be assigned.
func (l *listing) isUpdatable(t *catalog.Table) bool {
	for _, c := range t.Columns {
		update := &ast.UpdateStmt{
			TableRefs: parse.SelectAll(t.Database, t.Name).From,
			List:      []*ast.Assignment{{Column: &ast.ColumnName{Name: ast.NewCIStr(c.Name)}, Expr: &ast.DefaultExpr{}}},
		}
		request := plan.Request{Statement: &parse.Statement{Node: update}, Node: update, Settings: l.session.PlanSettings()}
		if _, err := plan.Bind(session.Describer{Session: l.session}, request); err == nil {
			return true
		}
	}
	return false
}
