package parse

import (
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// Under lower_case_table_names = 1, the names of databases, tables and their aliases leave the parser in
// lower case. They are then stored so, and no later stage need know of the setting.

func (r *reader) folded(name string) string {
	if r.parser.FoldNames {
		return strings.ToLower(name)
	}
	return name
}

func (r *reader) databaseName() string { return r.folded(r.name()) }

func (r *reader) fold(names ...*ast.CIStr) {
	for _, name := range names {
		if r.parser.FoldNames {
			*name = ast.NewCIStr(name.L)
		}
	}
}

// foldNamesOf serves the nodes that TiDB's parser builds.
func (r *reader) foldNamesOf(node ast.Node) {
	switch n := node.(type) {
	case *ast.TableName:
		r.fold(&n.Schema, &n.Name)
	case *ast.TableSource:
		r.fold(&n.AsName)
	case *ast.ColumnName:
		r.fold(&n.Schema, &n.Table)
	case *ast.DefaultExpr:
		if n.Name != nil {
			r.foldNamesOf(n.Name)
		}
	case *ast.SelectField:
		if n.WildCard != nil {
			r.fold(&n.WildCard.Schema, &n.WildCard.Table)
		}
	case *ast.SelectStmt:
		for _, hint := range n.TableHints {
			for i := range hint.Tables {
				r.fold(&hint.Tables[i].DBName, &hint.Tables[i].TableName)
			}
		}
	case *ast.WithClause:
		for _, cte := range n.CTEs {
			r.fold(&cte.Name)
		}
	case *ast.FuncCallExpr:
		r.fold(&n.Schema)
	case *ast.GrantStmt:
		r.foldLevel(n.Level)
	case *ast.RevokeStmt:
		r.foldLevel(n.Level)
	}
}

func (r *reader) foldLevel(level *ast.GrantLevel) {
	if level != nil {
		level.DBName, level.TableName = r.folded(level.DBName), r.folded(level.TableName)
	}
}
