package plantest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/txn"
)

// Tree prints a plan's nodes, one to a line, each above its inputs and subqueries.
func Tree(p *plan.Plan) string {
	var t tree
	t.add(0, p.Statement, nil, func(visit func(expr.Expr)) { plan.EachStatementExpr(p.Statement, visit) })
	if root := *p.Statement.Source(); root != nil {
		t.node(1, root)
	}
	return strings.Join(t, "\n")
}

type tree []string

func (t *tree) node(depth int, n plan.Node) {
	t.add(depth, n, details(n), func(visit func(expr.Expr)) { plan.EachExpr(n, visit) })
	if scan, ok := n.(*plan.Scan); ok {
		for _, member := range scan.Union {
			t.node(depth+1, member)
		}
	}
	for _, input := range n.Inputs() {
		t.node(depth+1, *input)
	}
}

func (t *tree) add(depth int, node any, details []string, eachExpr func(func(expr.Expr))) {
	var exprs []string
	var subqueries []*plan.Subquery
	eachExpr(func(e expr.Expr) {
		exprs = append(exprs, strings.NewReplacer("`"+Database+"`.", "", "`", "").Replace(e.String()))
		plan.EachSubquery(e, func(s *plan.Subquery) { subqueries = append(subqueries, s) })
	})
	words := slices.Concat([]string{reflect.TypeOf(node).Elem().Name()}, details, []string{strings.Join(exprs, ", ")})
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	*t = append(*t, strings.Repeat("  ", depth)+strings.Join(words, " "))
	for _, s := range subqueries {
		*t = append(*t, strings.Repeat("  ", depth+1)+"Subquery"+when(s.Memoize, " memoized"))
		t.node(depth+2, s.Root)
	}
}

func when(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func details(n plan.Node) []string {
	switch n := n.(type) {
	case *plan.Scan:
		return append(access(n), locking(n.Read))
	case *plan.Lock:
		return []string{n.Tables[0].Alias, locking(n.Tables[0].Read)}
	case *plan.Join:
		return []string{[]string{"inner", "left", "semi", "anti"}[n.Kind], when(n.Lateral, "lateral")}
	case *plan.SetOperation:
		kind := []string{"union", "intersect", "except"}[n.Kind]
		return []string{kind, when(n.All, "all"), when(n.Shared != 0, "shared")}
	case *plan.Aggregate:
		return []string{when(n.Sorted, "sorted"), when(n.Rollup, "rollup")}
	case *plan.Sort:
		return []string{when(n.Top != nil, "top")}
	}
	return nil
}

func access(n *plan.Scan) []string {
	words := []string{n.Alias}
	if n.Index == nil {
		return words
	}
	words = append(words, when(n.ReadsAll(), "all of"), "index", n.Index.Name)
	if n.Keys != nil {
		words = append(words, fmt.Sprintf("parts=%d", len(n.Keys.Parts)), when(n.Keys.IsSingle(), "single"))
	}
	words = append(words, when(n.Intersects, "intersection"), when(n.Skip != nil, "skip"), when(n.Loose != nil, "loose"),
		when(n.TestsEntries, "tests entries"))
	for _, rival := range n.Rivals {
		words = append(words, "rival="+rival.IndexNames())
	}
	covering := n.Index != n.Table.Indexes[0] && n.IsCovering()
	return append(words, when(covering, "covering"), when(n.Ordered, "ordered"), when(n.Reverse, "reverse"))
}

func locking(read txn.Read) string {
	return when(read.Intent == txn.ForShare, "FOR SHARE") + when(read.Intent == txn.ForUpdate, "FOR UPDATE") +
		when(read.Wait == txn.NoWait, " NOWAIT") + when(read.Wait == txn.SkipLocked, " SKIP LOCKED")
}
