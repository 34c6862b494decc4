package parse

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/sqlerr"
)

// A rowAlias is the "AS name (columns)" of an INSERT, and a visitor that turns references to it into InsertedValues.
type rowAlias struct {
	name    string
	columns []ast.CIStr
	insert  *ast.InsertStmt
	// positions numbers the columns of the alias, or else those that the INSERT lists.
	positions map[string]int
}

func (a *rowAlias) resolve(insert *ast.InsertStmt) error {
	a.insert = insert
	table := insert.Table.TableRefs.Left.(*ast.TableSource).Source.(*ast.TableName)
	switch {
	case table.Name.O == a.name:
		return sqlerr.NotUniqueTable.New(a.name)
	case a.columns != nil && len(a.columns) != len(insert.Lists[0]):
		return sqlerr.ColumnListLength.New()
	}
	a.positions = map[string]int{}
	for position, column := range a.columns {
		if _, repeated := a.positions[column.L]; repeated {
			return sqlerr.DuplicateColumn.New(column.O)
		}
		a.positions[column.L] = position
	}
	if a.columns == nil {
		for position, column := range insert.Columns {
			a.positions[column.Name.L] = position
		}
	}
	for _, assignment := range insert.OnDuplicate {
		resolved, _ := assignment.Expr.Accept(a)
		assignment.Expr = resolved.(ast.ExprNode)
	}
	return nil
}

func (a *rowAlias) Enter(node ast.Node) (ast.Node, bool) {
	_, isValues := node.(*ast.ValuesExpr)
	return node, isValues
}

func (a *rowAlias) Leave(node ast.Node) (ast.Node, bool) {
	reference, ok := node.(*ast.ColumnNameExpr)
	if !ok || reference.Name.Schema.O != "" {
		return node, true
	}
	name, listed := reference.Name, a.insert.Columns
	position, known := a.positions[name.Name.L]
	switch mayBeAliased := name.Table.O == a.name || name.Table.O == ""; {
	case known && mayBeAliased:
		inserted := &InsertedValue{Position: position, Written: name}
		if position < len(listed) {
			inserted.Column = listed[position].Name
		}
		return inserted, true
	case mayBeAliased && len(a.positions) == 0: // the alias has the table's columns
		return &InsertedValue{Column: name.Name, Written: name}, true
	}
	return node, true
}
