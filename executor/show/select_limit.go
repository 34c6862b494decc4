package show

import "github.com/pingcap/tidb/pkg/parser/ast"

// IsQuery reports whether MySQL runs a SHOW as a query on a system table, so that sql_select_limit applies to it.
func IsQuery(n *ast.ShowStmt) bool {
	switch n.Tp {
	case ast.ShowDatabases, ast.ShowTables, ast.ShowTableStatus, ast.ShowColumns, ast.ShowIndex, ast.ShowVariables,
		ast.ShowStatus, ast.ShowCharset, ast.ShowCollation, ast.ShowEngines, ast.ShowPlugins:
		return true
	}
	return false
}
