package format

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/parse"
)

func (p *viewPrinter) value(e ast.ExprNode) string { return p.checked(p.expressions.Value(e)) }

func (p *viewPrinter) values(list []ast.ExprNode) string { return joinedText(list, ",", p.value) }

func (p *viewPrinter) condition(e ast.ExprNode) string {
	if text := p.subqueryTest(parse.Bare(e)); text != "" {
		return text
	}
	return p.checked(p.expressions.Condition(e))
}

// special implements [queryPrinter.Special].
func (p *viewPrinter) special(e ast.ExprNode) string {
	switch n := e.(type) {
	case *ast.ColumnNameExpr:
		return p.field(p.Columns[n.Name])
	case *ast.DefaultExpr:
		return "default(" + p.field(p.Columns[n.Name]) + ")"
	case *ast.MatchAgainst:
		return p.match(n)
	case *ast.ValuesExpr:
		return "NULL"
	case *ast.SubqueryExpr:
		return "(" + p.query(n, nil) + ")"
	case *ast.ExistsSubqueryExpr:
		return p.subqueryTest(n)
	case *ast.AggregateFuncExpr:
		return p.aggregate(n)
	case *ast.WindowFuncExpr:
		return p.call(n.Name, false, n.Args) + ") OVER " + p.window(&n.Spec) + textIf(!n.Spec.OnlyAlias, " ")
	case *parse.FlaggedWeightString:
		return "weight_string(" + p.values(n.Call.Args) + ")"
	case *parse.JSONValue:
		spelled := *n
		spelled.Document = &verbatim{text: p.value(n.Document)}
		return p.checked(Restore(&spelled))
	case *ast.FuncCallExpr:
		if p.StoredCalls[n] {
			return textIf(n.Schema.O != "", parse.QuoteName(n.Schema.O)+".") + parse.QuoteName(n.FnName.O) +
				"(" + p.values(n.Args) + ")"
		}
		if n.FnName.L == ast.WeightString && len(n.Args) == 3 {
			return "weight_string(" + p.value(n.Args[0]) + " as " + n.Args[1].(*parse.Literal).Value.Str() +
				"(" + p.value(n.Args[2]) + "))"
		}
	}
	if test := p.subqueryTest(e); test != "" {
		return "(" + test + ")"
	}
	return ""
}

// subqueryTest spells EXISTS, IN, ANY or ALL, without parentheses around it. It returns "" for anything else.
func (p *viewPrinter) subqueryTest(e ast.ExprNode) string {
	switch n := e.(type) {
	case *ast.ExistsSubqueryExpr:
		if n.Not {
			return "(exists" + p.value(n.Sel) + " is false)"
		}
		return "exists" + p.value(n.Sel)
	case *ast.PatternInExpr:
		if list := parse.SubqueryOf(n); list != nil {
			return p.value(n.Expr) + textIf(n.Not, " not") + " in " + p.value(list)
		}
	case *ast.CompareSubqueryExpr:
		return p.value(n.L) + " " + binaryPredicates[n.Op][0] + cmp.Or(textIf(n.All, " all "), " any ") + p.value(n.R)
	}
	return ""
}

// call spells a function's name and arguments, leaving the parenthesis open.
func (p *viewPrinter) call(name string, distinct bool, args []ast.ExprNode) string {
	name = strings.ToLower(name)
	list := p.values(args)
	if name == ast.AggFuncCount && !distinct && list == "1" {
		list = "0"
	}
	return name + "(" + textIf(distinct, "distinct ") + list
}

func (p *viewPrinter) aggregate(n *ast.AggregateFuncExpr) string {
	if !strings.EqualFold(n.F, ast.AggFuncGroupConcat) {
		return p.call(n.F, n.Distinct, n.Args) + ")"
	}
	last := len(n.Args) - 1
	text := p.call(n.F, n.Distinct, n.Args[:last])
	if n.Order != nil {
		text += " order by " + joinedText(n.Order.Items, ",", func(by *ast.ByItem) string {
			return p.byItem(by, nil) + cmp.Or(textIf(by.Desc, " DESC"), " ASC")
		})
	}
	return text + " separator " + p.value(n.Args[last]) + ")"
}

func (p *viewPrinter) window(n *ast.WindowSpec) string {
	if n.OnlyAlias {
		return parse.QuoteName(n.Name.O)
	}
	text := textIf(n.Ref.O != "", parse.QuoteName(n.Ref.O)+" ")
	if n.PartitionBy != nil {
		text += "PARTITION BY " + p.byList(n.PartitionBy.Items, nil) + " "
	}
	if n.OrderBy != nil {
		text += "ORDER BY " + p.byList(n.OrderBy.Items, nil) + " "
	}
	if n.Frame != nil {
		text += cmp.Or(textIf(n.Frame.Type == ast.Rows, "ROWS"), "RANGE") +
			" BETWEEN " + p.frameBound(&n.Frame.Extent.Start) + " AND " + p.frameBound(&n.Frame.Extent.End)
	}
	return "(" + text + ")"
}

func (p *viewPrinter) frameBound(n *ast.FrameBound) string {
	direction := cmp.Or(textIf(n.Type == ast.Preceding, " PRECEDING"), " FOLLOWING")
	switch {
	case n.Type == ast.CurrentRow:
		return "CURRENT ROW"
	case n.UnBounded:
		return "UNBOUNDED" + direction
	case n.Unit != ast.TimeUnitInvalid:
		return "INTERVAL " + p.value(n.Expr) + " " + strings.ToLower(n.Unit.String()) + " " + direction
	}
	return p.value(n.Expr) + direction
}

func (p *viewPrinter) match(n *ast.MatchAgainst) string {
	columns := joinedText(n.ColumnNames, ",", func(name *ast.ColumnName) string { return p.field(p.Columns[name]) })
	mode := textIf(n.Modifier.IsBooleanMode(), " in boolean mode") +
		textIf(n.Modifier.WithQueryExpansion(), " with query expansion")
	return "(match " + columns + " against (" + p.value(n.Against) + mode + "))"
}
