package format

import (
	"cmp"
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
	*Resolutions
	expressions queryPrinter
	// database is left out of the names of tables.
	database string
	err      error
}

// View spells the query of a view, whose names were resolved as r says. It leaves database out of the names of tables.
func View(query ast.Node, r *Resolutions, collation value.Collation, database string) (string, error) {
	p := &viewPrinter{Resolutions: r, database: database}
	p.expressions = queryPrinter{Collation: collation, Special: p.special}
	text := p.query(query, nil)
	return text, p.err
}

// checked returns text, and keeps the first error.
func (p *viewPrinter) checked(text string, err error) string {
	p.err = cmp.Or(p.err, err)
	return text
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
		text += "values " + joinedText(n.Lists, ",", func(row *ast.RowExpr) string {
			return "row(" + p.values(row.Values) + ")"
		})
	} else {
		text += p.block(n)
	}
	return text + p.orderBy(n.OrderBy, p.Blocks[n]) + p.limit(n.Limit) + p.locking(n.LockInfo)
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
	mentioned := slices.DeleteFunc(slices.Clone(n.CTEs),
		func(c *ast.CommonTableExpression) bool { return !p.CommonTables[c] })
	list := joinedText(mentioned, ", ", func(c *ast.CommonTableExpression) string {
		return parse.QuoteName(c.Name.O) + textIf(len(c.ColNameList) > 0, " "+nameList(c.ColNameList)) +
			" as (" + p.query(c.Query, nil) + ")"
	})
	return textIf(list != "", "with "+textIf(n.IsRecursive, "recursive ")+list+" ")
}

func (p *viewPrinter) operands(nodes []ast.Node, declared *ast.WithClause) string {
	return joinedText(nodes, "", func(node ast.Node) string {
		if op := parse.OperatorBefore(node); op != nil {
			return " " + strings.ToLower(op.String()) + " " + p.query(node, declared)
		}
		return p.query(node, declared)
	})
}

func (p *viewPrinter) block(n *ast.SelectStmt) string {
	blk := p.Blocks[n]
	text := "select " + textIf(blk.Straight, "straight_join ") + textIf(n.Distinct, "distinct ")
	text += joinedText(blk.Items, ",", func(it Item) string {
		return p.itemValue(&it) + textIf(it.ShowsName, " AS "+parse.QuoteName(it.Name))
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
	return text + textIf(len(n.WindowSpecs) > 0, " window ") +
		joinedText(n.WindowSpecs, ", ", func(spec ast.WindowSpec) string {
			return parse.QuoteName(spec.Name.O) + " AS " + p.window(&spec)
		})
}

func (p *viewPrinter) itemValue(it *Item) string {
	if it.Column != nil {
		return p.field(*it.Column)
	}
	if text := p.subqueryTest(parse.Bare(it.Node)); text != "" {
		return text
	}
	return p.value(it.Node)
}

func (p *viewPrinter) field(c Column) string {
	name := parse.QuoteName(c.Name)
	switch {
	case c.Qualifier == "":
		return name
	case c.Table != nil && c.Qualifier == c.Table.Name:
		return p.tableName(c.Table) + "." + name
	}
	return parse.QuoteName(c.Qualifier) + "." + name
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
	pairs := p.Joins[n]
	on := joinedText(pairs, " and ", func(pair [2]Column) string {
		return "(" + p.field(pair[0]) + " = " + p.field(pair[1]) + ")"
	})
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
		return p.checked(Restore(&spelled)) + alias
	}
	name, named := n.Source.(*ast.TableName)
	if !named {
		return textIf(n.Lateral, "lateral ") + "(" + p.query(n.Source, nil) + ")" + alias +
			textIf(len(n.ColumnNames) > 0, " "+nameList(n.ColumnNames))
	}
	text := parse.QuoteName(name.Name.O)
	if t := p.Tables[name]; t != nil {
		text = p.tableName(t)
	}
	text += textIf(len(name.PartitionNames) > 0, " PARTITION "+nameList(name.PartitionNames))
	return text + textIf(n.AsName.O != "" && n.AsName.O != name.Name.O, alias) +
		joinedText(name.IndexHints, "", func(hint *ast.IndexHint) string {
			return hintVerbs[hint.HintType] + hintScopes[hint.HintScope] + nameList(hint.IndexNames)
		})
}

var (
	hintVerbs = map[ast.IndexHintType]string{
		ast.HintUse: " USE INDEX ", ast.HintIgnore: " IGNORE INDEX ", ast.HintForce: " FORCE INDEX ",
	}
	hintScopes = map[ast.IndexHintScope]string{
		ast.HintForJoin: "FOR JOIN ", ast.HintForOrderBy: "FOR ORDER BY ", ast.HintForGroupBy: "FOR GROUP BY ",
	}
)

// orderBy spells the clause, which may be nil, of a block or, if blk is nil, of a set operation.
func (p *viewPrinter) orderBy(n *ast.OrderByClause, blk *Block) string {
	if n == nil {
		return ""
	}
	return " order by " + p.byList(n.Items, blk)
}

func (p *viewPrinter) byList(list []*ast.ByItem, blk *Block) string {
	return joinedText(list, ",", func(by *ast.ByItem) string { return p.byItem(by, blk) + textIf(by.Desc, " desc") })
}

func (p *viewPrinter) byItem(by *ast.ByItem, blk *Block) string {
	it := p.ByItems[by]
	position, byPosition := by.Expr.(*ast.PositionExpr)
	switch {
	case it != nil && it.Column != nil && blk != nil:
		return p.field(*it.Column)
	case byPosition && (it == nil || blk == nil || !it.NameIsClear):
		return strconv.Itoa(position.N)
	case it != nil:
		return parse.QuoteName(it.Name)
	}
	if _, constant := parse.Bare(by.Expr).(*parse.Literal); constant {
		// Without its parentheses, a number would be a position.
		return "''"
	}
	return p.value(by.Expr)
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
		p.err = sqlerr.Unsupported("a locking clause with OF in a view")
	}
	return " " + n.LockType.String()
}
