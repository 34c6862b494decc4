package explain

import (
	"fmt"
	"strings"

	"github.com/percolite/percolite/executor/query"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// treePrinter writes FORMAT=TREE: a line for each operator, with its inputs indented beneath.
type treePrinter struct {
	text       strings.Builder
	measured   *query.Runtime
	subqueries subqueryList
}

// maxIndent keeps the text of a very deep plan linear in its size.
const maxIndent = 100

func explainTree(p *plan.Plan, measured *query.Runtime) string {
	t := &treePrinter{measured: measured, subqueries: subqueryList{}}
	depth := 0
	if insert, ok := p.Statement.(*plan.Insert); ok {
		t.line(0, verbOf(insert)+" into "+insert.Alias)
		depth++
	} else if targets := plan.TargetsOf(p.Statement); targets != nil {
		t.line(0, verbOf(p.Statement)+" "+joinStrings(targets, ", ", func(ref *plan.TableRef) string {
			return ref.Alias
		}))
		depth++
	}
	if root := *p.Statement.Source(); root != nil {
		t.node(depth, root)
	}
	t.printSubqueries(depth, t.subqueries.ofStatement(p.Statement))
	return t.text.String()
}

func (t *treePrinter) line(depth int, text string) {
	t.text.WriteString(strings.Repeat("    ", min(depth, maxIndent)) + "-> " + text + "\n")
}

func (t *treePrinter) node(depth int, n plan.Node) {
	if description := describeNode(n); description != "" {
		t.line(depth, description+describeShortcuts(n)+estimateOf(n)+t.actual(n))
		depth++
	}
	if scan, ok := n.(*plan.Scan); ok {
		for _, source := range scan.Union {
			if scan.Intersects { // whose members are not measured
				t.line(depth, describeScan(source)+estimateOf(source))
			} else {
				t.node(depth, source)
			}
		}
	}
	for _, input := range n.Inputs() {
		t.node(depth, *input)
	}
	t.printSubqueries(depth, t.subqueries.ofNode(n))
}

func (t *treePrinter) printSubqueries(depth int, subqueries []*plan.Subquery) {
	for _, s := range subqueries {
		if len(s.Outer) == 0 && s.Memoize {
			t.line(depth, "Subquery (run only once)")
		} else {
			t.line(depth, "Subquery (dependent)")
		}
		t.node(depth+1, s.Root)
		t.printSubqueries(depth+1, t.subqueries.ofResult(s))
	}
}

func (t *treePrinter) actual(n plan.Node) string {
	if t.measured == nil {
		return ""
	}
	m := t.measured.Measured(n)
	if m == nil || m.Loops == 0 {
		return " (never executed)"
	}
	loops := float64(m.Loops)
	return fmt.Sprintf(" (actual time=%.3f..%.3f rows=%s loops=%d)",
		1000*m.UntilFirst.Seconds()/loops, 1000*m.Spent.Seconds()/loops, formatRows(float64(m.Rows)/loops), m.Loops)
}

func formatRows(rows float64) string {
	if rows < 100 {
		return fmt.Sprintf("%.3g", rows)
	}
	return fmt.Sprintf("%.0f", rows)
}

func estimateOf(n plan.Node) string {
	var rows float64
	switch n := n.(type) {
	case *plan.Scan:
		rows = n.Rows
	case *plan.Filter:
		rows = n.Rows
	case *plan.Join:
		rows = n.Rows
	case *plan.Materialize:
		rows = n.Rows
	default:
		return ""
	}
	return "  (rows=" + formatRows(rows) + ")"
}

func describeExprs(exprs []expr.Expr, separator string) string {
	return joinStrings(exprs, separator, expr.Expr.String)
}

// describeNode is empty for a node that only computes columns.
func describeNode(n plan.Node) string {
	switch n := n.(type) {
	case *plan.Scan:
		return describeScan(n)
	case *plan.Values:
		return "Rows fetched before execution"
	case *plan.JSONTable:
		return "Table function json_table as " + n.Alias
	case *plan.Filter:
		return "Filter: " + describeExprs(n.Conditions, " and ")
	case *plan.Gate:
		return "One-time filter: " + describeExprs(n.Conditions, " and ")
	case *plan.Extremes:
		return "Least and greatest of " + n.Key.String()
	case *plan.Gather:
		if n.Tentative {
			return fmt.Sprintf("Gather parts of %s if the range is long", n.Scan.Alias)
		}
		return fmt.Sprintf("Gather %d parts of %s", len(n.Bounds)-1, n.Scan.Alias)
	case *plan.Join:
		return describeJoin(n)
	case *plan.Materialize:
		return describeMaterialize(n)
	case *plan.Aggregate:
		return describeAggregate(n)
	case *plan.Window:
		return "Window aggregate: " + joinStrings(n.Calls, ", ", func(call *builtin.WindowFunction) string {
			return call.Name + "(" + describeExprs(call.Args, ", ") + ")"
		})
	case *plan.Sort:
		return describeSort(n)
	case *plan.Distinct:
		return "Remove duplicates on " + describeExprs(n.Keys, ", ")
	case *plan.Limit:
		if n.Offset != nil {
			return fmt.Sprintf("Limit/Offset: %s/%s row(s)", n.Count, n.Offset)
		}
		return fmt.Sprintf("Limit: %s row(s)", n.Count)
	case *plan.Lock:
		return "Lock rows of " + joinStrings(n.Tables, ", ", func(t plan.LockedTable) string { return t.Alias })
	case *plan.SetOperation:
		name := [...]string{plan.Union: "Union", plan.Intersect: "Intersect", plan.Except: "Except"}[n.Kind]
		if n.All {
			return name + " all"
		}
		return name
	case *plan.Recursion:
		return "Repeat until convergence"
	case *plan.PreviousRound:
		return "Scan new records"
	}
	return ""
}

func describeScan(n *plan.Scan) string {
	if n.Search != nil {
		return "Full-text index search on " + n.Alias + " using " + n.Index.Name + " for " + n.Search.Text.String()
	}
	if n.OnlySource() != nil {
		return "Rows of " + n.Alias + " by their keys"
	}
	if n.Intersects {
		return "Rows of " + n.Alias + " by the intersection of keys"
	}
	if n.Union != nil {
		return "Rows of " + n.Alias + " by the union of keys"
	}
	if n.ReadsAll() && (n.Index == nil || n.Index == n.Table.Indexes[0] && !n.Ordered) {
		return "Table scan on " + n.Alias
	}
	kind, keys := "index scan", ""
	if n.Keys != nil {
		kind = "index range scan"
		if conditions := n.Keys.Conditions(); conditions != nil {
			keys = " over " + describeExprs(conditions, " and ")
		}
		if n.Keys.Equalities() != nil {
			kind = "index lookup"
		}
	}
	if n.Index != n.Table.Indexes[0] && n.IsCovering() {
		kind = "covering " + kind
	}
	if n.Keys != nil && n.Keys.IsSingle() {
		kind = "single-row " + kind
	}
	text := strings.ToUpper(kind[:1]) + kind[1:] + " on " + n.Alias + " using " + n.Index.Name + keys
	if n.Reverse {
		text += " (reverse)"
	}
	if n.Locks() {
		text += " (locking)"
	}
	return text
}

func describeJoin(n *plan.Join) string {
	kind := [...]string{
		plan.InnerJoin: "inner join", plan.LeftJoin: "left join", plan.SemiJoin: "semijoin", plan.AntiJoin: "antijoin",
	}[n.Kind]
	right := n.Right
	for filter, ok := right.(*plan.Filter); ok; filter, ok = right.(*plan.Filter) {
		right = filter.Input
	}
	if held, ok := right.(*plan.Materialize); ok && len(held.Keys) > 0 {
		return "Hash " + kind
	}
	return "Nested loop " + kind
}

func describeMaterialize(n *plan.Materialize) string {
	if len(n.Keys) == 0 {
		return "Materialize"
	}
	pairs := make([]string, len(n.Keys))
	for i, key := range n.Keys {
		pairs[i] = key.String() + " = " + n.Probes[i].String()
	}
	return "Hash lookup (" + strings.Join(pairs, ", ") + ")"
}

func describeAggregate(n *plan.Aggregate) string {
	calls := joinStrings(n.Calls, ", ", (*builtin.Aggregate).String)
	kind := "Hash aggregate"
	switch {
	case len(n.GroupBy) == 0:
		return "Aggregate: " + calls
	case n.Rollup:
		kind = "Group aggregate with rollup"
	case n.Sorted:
		kind = "Group aggregate"
	}
	return strings.TrimSuffix(kind+" by "+describeExprs(n.GroupBy, ", ")+": "+calls, ": ")
}

func describeSort(n *plan.Sort) string {
	text := "Sort: " + joinStrings(n.Keys, ", ", func(key builtin.SortKey) string {
		if key.Descending {
			return key.Expr.String() + " DESC"
		}
		return key.Expr.String()
	})
	if n.Top != nil {
		text += ", keeping the first rows only"
	}
	return text
}
