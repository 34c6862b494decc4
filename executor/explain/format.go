package explain

import (
	"strings"

	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// describe describes an optimized plan in one of MySQL's formats: TRADITIONAL, TREE or JSON.
// For EXPLAIN ANALYZE, measured is the runtime that ran it after [query.Runtime.Measure].
func describe(
	p *plan.Plan, values *expr.Env, format string, measured *query.Runtime,
) ([]value.ResultColumn, [][]value.Value, error) {
	switch strings.ToLower(format) {
	case "", "row", "traditional":
		return explainTraditional(p, values)
	case "tree":
		return explainedAsText(explainTree(p, measured))
	case "json":
		text, err := explainJSON(p, values)
		if err != nil {
			return nil, nil, err
		}
		return explainedAsText(text)
	}
	return nil, nil, sqlerr.UnknownExplainFormat.New(format)
}

func explainedAsText(text string) ([]value.ResultColumn, [][]value.Value, error) {
	column := value.ResultColumn{Name: "EXPLAIN", Type: value.VarcharType(78, value.CollationSystem).WithNotNull(true)}
	return []value.ResultColumn{column}, [][]value.Value{{value.Text(text)}}, nil
}

// A subqueryList finds each subquery of a plan once.
type subqueryList map[*plan.Subquery]bool

// among returns the subqueries, not yet found, of the expressions that each visits.
func (l subqueryList) among(each func(visit func(expr.Expr))) (found []*plan.Subquery) {
	each(func(e expr.Expr) {
		plan.EachSubquery(e, func(s *plan.Subquery) {
			if !l[s] {
				l[s], found = true, append(found, s)
			}
		})
	})
	return found
}

func (l subqueryList) ofNode(n plan.Node) []*plan.Subquery {
	return l.among(func(visit func(expr.Expr)) { plan.EachExpr(n, visit) })
}

func (l subqueryList) ofStatement(s plan.Statement) []*plan.Subquery {
	return l.among(func(visit func(expr.Expr)) { plan.EachStatementExpr(s, visit) })
}

func (l subqueryList) ofResult(s *plan.Subquery) []*plan.Subquery {
	return l.among(func(visit func(expr.Expr)) {
		if s.Kind != plan.Exists {
			visit(s.Result)
		}
	})
}

// verbOf names a statement that changes data, and is empty for a query.
func verbOf(s plan.Statement) string {
	switch s := s.(type) {
	case *plan.Insert:
		if s.Replace {
			return "Replace"
		}
		return "Insert"
	case *plan.Update:
		return "Update"
	case *plan.Delete:
		return "Delete"
	}
	return ""
}

// joinStrings prints each item, with separator between them.
func joinStrings[T any](items []T, separator string, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, separator)
}

// isIndexJoin reports whether a scan finds its keys from the rows of another table.
func isIndexJoin(n *plan.Scan) (reads bool) {
	for _, e := range n.Keys.Equalities() {
		if e != nil {
			expr.Walk(e, func(e expr.Expr) bool {
				_, isColumn := e.(*expr.Column)
				reads = reads || isColumn
				return true
			})
		}
	}
	return reads
}
