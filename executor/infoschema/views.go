package infoschema

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
)

// viewTables describe views.
var viewTables = []systemTable{
	{InformationSchema, "VIEWS", ofTable + `VIEW_DEFINITION:fulltext, CHECK_OPTION:NONE|LOCAL|CASCADED,
		IS_UPDATABLE:NO|YES, DEFINER:288, SECURITY_TYPE:exact, CHARACTER_SET_CLIENT:64!,
		COLLATION_CONNECTION:64!`, eachTable(addView)},
	{InformationSchema, "VIEW_TABLE_USAGE", `VIEW_CATALOG:exact!, VIEW_SCHEMA:exact!, VIEW_NAME:exact!,
		TABLE_CATALOG:exact!, TABLE_SCHEMA:exact!, TABLE_NAME:exact!`, func(l *Lister) error {
		l.onlyDatabase, l.OnlyTable = "", "" // here those name the tables that are used
		return eachTable(addUsedTables)(l)
	}},
}

// DescribeView binds a view's query.
func (l *Lister) DescribeView(t *catalog.Table) (*plan.Query, error) {
	p, err := l.Stmt.Tables.DescribeTable(t.Database, t.Name)
	if err != nil {
		return nil, err
	}
	return p.Statement.(*plan.Query), nil
}

// RequireDefinitionOf fails unless the session may see what a view is made of.
func (l *Lister) RequireDefinitionOf(view *catalog.Table) error {
	return l.Stmt.Access.Rights().RequireOn(view.Database, view.Name, account.Select|account.ShowView)
}

func addView(l *Lister, t *catalog.Table) error {
	if v := t.View; v != nil {
		l.Add(theCatalog, t.Database, t.Name, Choose(l.RequireDefinitionOf(t) == nil, v.Query, ""),
			cmp.Or(v.CheckOption, "NONE"), YesNo(v.Updatable),
			v.DefinerUser+"@"+v.DefinerHost, Choose(v.InvokerSecurity, "INVOKER", "DEFINER"), v.Collation.Charset(),
			v.Collation.Name())
	}
	return nil
}

func addUsedTables(l *Lister, t *catalog.Table) error {
	if visible := t.View != nil && l.RequireDefinitionOf(t) == nil; !visible {
		return nil
	}
	query, err := parse.New().ParseStored(t.View.Query)
	if err != nil {
		return err
	}
	var used tableCollector
	query.Node.Accept(&used)
	for _, name := range used {
		if l.Stmt.Access.Rights().SeesTable(name.database, name.name) {
			l.Add(theCatalog, t.Database, t.Name, theCatalog, name.database, name.name)
		}
	}
	return nil
}

// A tableCollector lists the tables of a view's query, where only a common table expression lacks a database.
type tableCollector []tableName

func (c *tableCollector) Enter(node ast.Node) (ast.Node, bool) {
	if t, ok := node.(*ast.TableName); ok && t.Schema.O != "" && !slices.Contains(*c, tableName{t.Schema.O, t.Name.O}) {
		*c = append(*c, tableName{t.Schema.O, t.Name.O})
	}
	return node, false
}

func (*tableCollector) Leave(node ast.Node) (ast.Node, bool) { return node, true }
