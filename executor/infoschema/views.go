package infoschema

import (
	"cmp"
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/account"
	"github.com/percolite/percolite/sql/builtin"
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
	{InformationSchema, "VIEW_ROUTINE_USAGE", ofTable + "SPECIFIC_CATALOG:exact!, SPECIFIC_SCHEMA:exact!, " +
		"SPECIFIC_NAME:64!", eachTable(addUsedFunctions)},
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

// namesIn returns what a view's query names, or nothing if t is no view that the session may look into.
func (l *Lister) namesIn(t *catalog.Table) (used nameCollector, err error) {
	if visible := t.View != nil && l.RequireDefinitionOf(t) == nil; !visible {
		return used, nil
	}
	query, err := parse.New().ParseStored(t.View.Query)
	if err == nil {
		query.Node.Accept(&used)
	}
	return used, err
}

func addUsedTables(l *Lister, t *catalog.Table) error {
	used, err := l.namesIn(t)
	for _, name := range used.tables {
		if l.Stmt.Access.Rights().SeesTable(name.database, name.name) {
			l.Add(theCatalog, t.Database, t.Name, theCatalog, name.database, name.name)
		}
	}
	return err
}

func addUsedFunctions(l *Lister, t *catalog.Table) error {
	used, err := l.namesIn(t)
	for _, name := range used.functions {
		f := l.Stmt.Tables.Schema().Program(parse.Function, cmp.Or(name.database, t.Database), name.name)
		if f != nil && l.Stmt.Access.Rights().RequireOnRoutine(f.Kind, f.Database, f.Name, account.Execute) == nil {
			l.Add(theCatalog, t.Database, t.Name, theCatalog, f.Database, f.Name)
		}
	}
	return err
}

// A nameCollector lists what a view's query names. Of its tables, only a common table expression lacks a database.
type nameCollector struct{ tables, functions []tableName }

func (c *nameCollector) Enter(node ast.Node) (ast.Node, bool) {
	add := func(to *[]tableName, name tableName) {
		if !slices.Contains(*to, name) {
			*to = append(*to, name)
		}
	}
	switch n := node.(type) {
	case *ast.TableName:
		if n.Schema.O != "" {
			add(&c.tables, tableName{n.Schema.O, n.Name.O})
		}
	case *ast.FuncCallExpr:
		if n.Schema.O != "" || !builtin.IsFunction(n.FnName.L) {
			add(&c.functions, tableName{n.Schema.O, n.FnName.L})
		}
	}
	return node, false
}

func (*nameCollector) Leave(node ast.Node) (ast.Node, bool) { return node, true }
