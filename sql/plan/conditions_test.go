package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
	"github.com/percolite/percolite/sql/plan"
)

func TestConditions(t *testing.T) {
	golden.Check(t, "testdata/conditions.txt", func(condition string) string {
		p, err := plantest.Bind("SELECT " + condition + " FROM sale s, customer c")
		if err != nil {
			t.Fatal(err)
		}
		query := p.Statement.(*plan.Query)
		var sale plan.SlotSet
		plan.EachNode(query.Root, func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok && scan.Alias == "s" {
				sale = plan.YieldedBy(scan)
			}
		})
		var lines []string
		for _, e := range plan.ConjunctsOf(nil, query.Outputs[0]) {
			own, other := plan.SlotsRead(e, sale)
			lines = append(lines, fmt.Sprintf("%s: reads s %t, reads c %t, rejects a NULL s %t, volatile %t",
				strings.NewReplacer("`shop`.", "", "`", "").Replace(e.String()), own, other, plan.RejectsNulls(e, sale),
				plan.IsVolatile(e)))
		}
		return strings.Join(lines, "\n")
	})
}
