package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A viewPrinter spells a bound query as MySQL stores a view: with its stars
// expanded, its names qualified and the conditions of NATURAL and USING written out.
type viewPrinter struct {
	*resolutions
	expressions catalog.QueryPrinter
	// database is left out of the names of tables.
	database string
}

func (r *resolutions) print(query ast.Node, collation value.Collation, database string) string {
	p := &viewPrinter{resolutions: r, database: database}
	p.expressions = catalog.QueryPrinter{Collation: collation, Special: p.special}
	return p.query(query, nil)
}

// joinedText spells each element of a list, with a separator between.
func joinedText[T any](list []T, separator string, spell func(T) string) string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = spell(element)
	}
	return strings.Join(texts, separator)
}

func textIf(present bool, text string) string {
	if present {
		return text
	}
	return ""
}

func nameList(names []ast.CIStr) string {
	return "(" + joinedText(names, ",", func(name ast.CIStr) string { return parse.QuoteName(name.O) }) + ")"
}

// query spells a query expression. declared is a WITH clause that has been spelled already.
func (p *viewPrinter) query(node ast.Node, declared *ast.WithClause) string {
	switch n := node.(type) {
	case *ast.SubqueryExpr:
		return p.query(n.Query, nil)
	case *ast.SetOprStmt:
		return p.setOperation(n.With, n.SelectList.Selects, n.OrderBy, n.Limit)
	case *ast.SetOprSelectList:
		return "(" + p.setOperation(n.With, n.Selects, n.OrderBy, n.Limit) + ")"
	}
	n := node.(*ast.SelectStmt)
	text := textIf(n.With != declared, p.with(n.With))
	if n.Kind == ast.SelectStmtKindValues {
		text += "values " + joinedText(n.Lists, ",", func(row *ast.RowExpr) string { return "row(" + p.values(row.Values) + ")" })
	} else {
		text += p.block(p.blocks[n])
	}
	return text + p.orderBy(n.OrderBy, p.blocks[n]) + p.limit(n.Limit) + p.locking(n.LockInfo)
}

// setOperation puts the last operand's locking clause after the ORDER BY and LIMIT, as the grammar wants.
func (p *viewPrinter) setOperation(with *ast.WithClause, nodes []ast.Node, by *ast.OrderByClause, n *ast.Limit) string {
	locking := ""
	if last, ok := nodes[len(nodes)-1].(*ast.SelectStmt); ok {
		locking = p.locking(last.LockInfo)
	}
	return p.with(with) + strings.TrimSuffix(p.operands(nodes, with), locking) + p.orderBy(by, nil) + p.limit(n) + locking
}

func (p *viewPrinter) with(n *ast.WithClause) string {
	if n == nil {
		return ""
	}
	mentioned := slices.DeleteFunc(slices.Clone(n.CTEs), func(c *ast.CommonTableExpression) bool { return !p.ctes[c] })
	list := joinedText(mentioned, ", ", func(c *ast.CommonTableExpression) string {
		return parse.QuoteName(c.Name.O) + textIf(len(c.ColNameList) > 0, " "+nameList(c.ColNameList)) + " as (" + p.query(c.Query, nil) + ")"
	})
	return textIf(list != "", "with "+textIf(n.IsRecursive, "recursive ")+list+" ")
}

func (p *viewPrinter) operands(nodes []ast.Node, declared *ast.WithClause) string {
	return joinedText(nodes, "", func(node ast.Node) string {
		if op := operatorBefore(node); op != nil {
			return " " + strings.ToLower(op.String()) + " " + p.query(node, declared)
		}
		return p.query(node, declared)
	})
}

func (p *viewPrinter) block(blk *block) string {
	n := blk.node
	text := "select " + textIf(blk.straight, "straight_join ") + textIf(n.Distinct, "distinct ")
	text += joinedText(blk.items, ",", func(it item) string {
		aliased := it.named && (it.field == nil || it.name != it.field.name)
		return p.itemValue(&it) + textIf(aliased || !blk.anonymous, " AS "+parse.QuoteName(it.name))
	})
	if n.From != nil {
		text += " from " + p.tables(n.From.TableRefs)
	}
	if n.Where != nil {
		text += textIf(n.From == nil, " from DUAL ") + " where " + p.condition(n.Where)
	}
	if n.GroupBy != nil {
		text += " group by " + p.byList(n.GroupBy.Items, blk) + textIf(n.GroupBy.Rollup, " with rollup")
	}
	if n.Having != nil {
		text += " having " + p.condition(n.Having.Expr)
	}
	return text + textIf(len(n.WindowSpecs) > 0, " window ") + joinedText(n.WindowSpecs, ", ", func(spec ast.WindowSpec) string {
		return parse.QuoteName(spec.Name.O) + " AS " + p.window(&spec)
	})
}

func (p *viewPrinter) itemValue(it *item) string {
	if it.field != nil {
		return p.field(it.field)
	}
	if text := p.subqueryTest(parse.Bare(it.node)); text != "" {
		return text
	}
	return p.value(it.node)
}

func (p *viewPrinter) field(f *field) string {
	src, name := f.source, parse.QuoteName(f.name)
	switch {
	case src.alias == "":
		return name
	case src.table != nil && src.alias == src.table.Name:
		return p.tableName(src.table) + "." + name
	}
	return parse.QuoteName(src.alias) + "." + name
}

func (p *viewPrinter) tableName(t *catalog.Table) string {
	return textIf(t.Database != p.database, parse.QuoteName(t.Database)+".") + parse.QuoteName(t.Name)
}

func (p *viewPrinter) tables(node ast.ResultSetNode) string {
	n, isJoin := node.(*ast.Join)
	if !isJoin {
		return p.table(node.(*ast.TableSource))
	}
	if n.Right == nil {
		return p.tables(n.Left)
	}
	left, operator, right := p.tables(n.Left), " join ", p.tables(n.Right)
	switch {
	case n.Tp == ast.RightJoin:
		left, operator, right = right, " left join ", left
	case n.Tp == ast.LeftJoin:
		operator = " left join "
	case n.StraightJoin:
		operator = " straight_join "
	}
	pairs := p.joins[n]
	on := joinedText(pairs, " and ", func(pair [2]*field) string { return "(" + p.field(pair[0]) + " = " + p.field(pair[1]) + ")" })
	switch {
	case n.On != nil:
		on = p.condition(n.On.Expr)
	case len(pairs) > 1:
		on = "(" + on + ")"
	case on == "" && operator == " left join ":
		on = "true"
	}
	return "(" + left + operator + right + textIf(on != "", " on("+on+")") + ")"
}

func (p *viewPrinter) table(n *ast.TableSource) string {
	alias := " " + parse.QuoteName(n.AsName.O)
	if function, ok := n.Source.(*parse.JSONTable); ok {
		spelled := *function
		spelled.Document = &verbatim{text: p.value(function.Document)}
		return must(parse.Restore(&spelled)) + alias
	}
	name, named := n.Source.(*ast.TableName)
	if !named {
		return textIf(n.Lateral, "lateral ") + "(" + p.query(n.Source, nil) + ")" + alias + textIf(len(n.ColumnNames) > 0, " "+nameList(n.ColumnNames))
	}
	text := parse.QuoteName(name.Name.O)
	if t := p.resolutions.tables[name]; t != nil {
		text = p.tableName(t)
	}
	return text + textIf(n.AsName.O != "" && n.AsName.O != name.Name.O, alias) + joinedText(name.IndexHints, "", func(hint *ast.IndexHint) string {
		return hintVerbs[hint.HintType] + hintScopes[hint.HintScope] + nameList(hint.IndexNames)
	})
}

var (
	hintVerbs  = map[ast.IndexHintType]string{ast.HintUse: " USE INDEX ", ast.HintIgnore: " IGNORE INDEX ", ast.HintForce: " FORCE INDEX "}
	hintScopes = map[ast.IndexHintScope]string{ast.HintForJoin: "FOR JOIN ", ast.HintForOrderBy: "FOR ORDER BY ", ast.HintForGroupBy: "FOR GROUP BY "}
)

// orderBy spells the clause, which may be nil, of a block or, if blk is nil, of a set operation.
func (p *viewPrinter) orderBy(n *ast.OrderByClause, blk *block) string {
	if n == nil {
		return ""
	}
	return " order by " + p.byList(n.Items, blk)
}

func (p *viewPrinter) byList(list []*ast.ByItem, blk *block) string {
	return joinedText(list, ",", func(by *ast.ByItem) string { return p.byItem(by, blk) + textIf(by.Desc, " desc") })
}

func (p *viewPrinter) byItem(by *ast.ByItem, blk *block) string {
	it := p.byItems[by]
	position, byPosition := by.Expr.(*ast.PositionExpr)
	switch {
	case it != nil && it.field != nil && blk != nil:
		return p.field(it.field)
	case byPosition && (it == nil || blk == nil || !blk.aliasIsClear(it)):
		return strconv.Itoa(position.N)
	case it != nil:
		return parse.QuoteName(it.name)
	}
	if _, constant := parse.Bare(by.Expr).(*parse.Literal); constant {
		// Without its parentheses, a number would be a position.
		return "''"
	}
	return p.value(by.Expr)
}

// aliasIsClear reports whether the name of an item can mean nothing else in GROUP BY or ORDER BY.
func (blk *block) aliasIsClear(it *item) bool {
	if f, _ := blk.from.find(&ast.ColumnName{Name: ast.CIStr{O: it.name}}); f != nil || blk.anonymous && !it.named {
		return false
	}
	for i := range blk.items {
		if other := &blk.items[i]; other != it && strings.EqualFold(other.name, it.name) {
			return false
		}
	}
	return true
}

func (p *viewPrinter) limit(n *ast.Limit) string {
	switch {
	case n == nil:
		return ""
	case n.Offset == nil:
		return " limit " + p.value(n.Count)
	}
	return " limit " + p.value(n.Offset) + "," + p.value(n.Count)
}

func (p *viewPrinter) locking(n *ast.SelectLockInfo) string {
	if n == nil || n.LockType == ast.SelectLockNone {
		return ""
	}
	if len(n.Tables) > 0 {
		throw(sqlerr.Unsupported("a locking clause with OF in a view"))
	}
	return " " + n.LockType.String()
}
