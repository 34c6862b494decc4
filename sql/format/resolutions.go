package format

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
)

// Resolutions say what the names in a query mean, so that [View] can print it to mean the same for ever.
type Resolutions struct {
	Columns map[*ast.ColumnName]Column
	// Tables leaves out the mentions of common table expressions.
	Tables map[*ast.TableName]*catalog.Table
	// CommonTables are the common table expressions that are mentioned.
	CommonTables map[*ast.CommonTableExpression]bool
	// Joins holds the columns that NATURAL or USING equates.
	Joins  map[*ast.Join][][2]Column
	Blocks map[*ast.SelectStmt]*Block
	// ByItems holds the terms of GROUP BY and ORDER BY that refer to the select list.
	ByItems map[*ast.ByItem]*Item
	// StoredCalls are the calls of stored functions.
	StoredCalls map[*ast.FuncCallExpr]bool
}

// A Column is a column of a FROM clause or, without a Qualifier, a name that stands alone.
type Column struct {
	Qualifier, Name string
	// Table is the stored table or view that the Qualifier means, or nil.
	Table *catalog.Table
}

// A Block is one SELECT.
type Block struct {
	// Items is the select list, with its stars expanded.
	Items    []Item
	Straight bool
}

// An Item is a member of a select list: a Column or, if that is nil, a Node.
type Item struct {
	Name   string
	Column *Column
	Node   ast.ExprNode
	// ShowsName is set if the item is printed with AS.
	ShowsName bool
	// NameIsClear is set, among the ByItems, if the name can mean nothing else in that clause.
	NameIsClear bool
}
