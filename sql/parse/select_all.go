package parse

import "github.com/pingcap/tidb/pkg/parser/ast"

// SelectAll returns the tree of SELECT * FROM database.table. The database may be empty.
func SelectAll(database, table string) *ast.SelectStmt {
	name := &ast.TableName{Schema: ast.NewCIStr(database), Name: ast.NewCIStr(table)}
	return &ast.SelectStmt{
		SelectStmtOpts: &ast.SelectStmtOpts{SQLCache: true},
		Fields:         &ast.FieldList{Fields: []*ast.SelectField{{WildCard: &ast.WildCardField{}}}},
		From:           &ast.TableRefsClause{TableRefs: &ast.Join{Left: &ast.TableSource{Source: name}}},
	}
}
