package keyrange_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
	"github.com/percolite/percolite/sql/keyrange"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/table"
	"github.com/percolite/percolite/sql/value"
)

func randomCondition(r *rand.Rand, depth int) string {
	oneOf := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	if depth > 0 && r.IntN(4) > 0 {
		return "(" + randomCondition(r, depth-1) + oneOf(" AND ", " AND ", " OR ") + randomCondition(r, depth-1) + ")"
	}
	constant := func() string { return oneOf("0", "1", "2", "3", "1.5", "-9", "'2'", "1e30", "NULL") }
	return oneOf("customer", "day") + oneOf(
		oneOf(" = ", " <=> ", " <> ", " < ", " <= ", " > ", " >= ")+constant(),
		" = "+constant(),
		" IN ("+constant()+", "+constant()+")",
		" BETWEEN "+constant()+" AND "+constant(),
		oneOf(" IS NULL", " IS NOT NULL"),
	)
}

// readRows returns the pairs of customer and day that meet a condition, and those whose entries its ranges hold.
func readRows(t *testing.T, condition string) (matching, read []string) {
	p, err := plantest.Optimize("SELECT day FROM sale FORCE INDEX (customer_day) WHERE " + condition)
	if err != nil {
		t.Fatal(err)
	}
	var scan *plan.Scan
	var conditions []expr.Expr
	plan.EachNode(*p.Statement.Source(), func(n plan.Node) {
		if s, ok := n.(*plan.Scan); ok {
			scan = s
		}
		plan.EachExpr(n, func(e expr.Expr) { conditions = append(conditions, e) })
	})
	env := plantest.NewEnv(p)
	ranges, err := new(keyrange.Builder).Ranges(scan, env)
	if err != nil {
		t.Fatal(err)
	}
	for i := 1; i < len(ranges); i++ {
		if bytes.Compare(ranges[i-1].End, ranges[i].Start) > 0 {
			t.Fatalf("%s: the ranges overlap or are out of order: %v", condition, ranges)
		}
	}
	values := []value.Value{value.Null, value.Int(0), value.Int(1), value.Int(2), value.Int(3)}
	for i := range len(values) * len(values) {
		row := []value.Value{values[i/len(values)], values[i%len(values)]}
		key := table.AppendIndexPrefix(nil, scan.Table, scan.Index)
		for i, part := range scan.Index.Parts {
			key = table.AppendKeyPart(key, scan.Table, part, row[i])
		}
		copy(env.Slots[scan.Base+1:], row)
		if expr.All(conditions, func(e expr.Expr) bool { return isTrue(t, e, env) }) {
			matching = append(matching, fmt.Sprint(row))
		}
		holds := func(r keyrange.Range) bool { return bytes.Compare(r.Start, key) <= 0 && bytes.Compare(key, r.End) < 0 }
		if slices.ContainsFunc(ranges, holds) {
			read = append(read, fmt.Sprint(row))
		}
	}
	return matching, read
}

func isTrue(t *testing.T, e expr.Expr, env *expr.Env) bool {
	v, err := e.Eval(env)
	if err != nil {
		t.Fatal(err)
	}
	return !v.IsNull() && v.Int() != 0
}

func TestRangesHoldEveryMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		condition := randomCondition(r, 3)
		matching, read := readRows(t, condition)
		if !expr.All(matching, func(row string) bool { return slices.Contains(read, row) }) {
			t.Fatalf("%s matches %v, but reads %v", condition, matching, read)
		}
	}
}

func TestRangesAreNarrow(t *testing.T) {
	golden.Check(t, "testdata/ranges.txt", func(condition string) string {
		_, read := readRows(t, condition)
		return cmp.Or(strings.Join(read, " "), "nothing")
	})
}
