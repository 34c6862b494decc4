package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
	"github.com/percolite/percolite/sql/plan"
)

func TestPlans(t *testing.T) {
	golden.Check(t, "testdata/*.txt", func(sql string) string {
		p, err := plantest.Bind(sql)
		if err != nil {
			return plantest.Failure(err)
		}
		return resultOf(p) + usesOf(p) + "\n" + plantest.Tree(p)
	})
}

func resultOf(p *plan.Plan) string {
	query, ok := p.Statement.(*plan.Query)
	if !ok {
		return ""
	}
	var columns []string
	for i, e := range query.Outputs {
		column := query.Columns[i].Name + " " + e.Type().SQL()
		if e.Type().NotNull {
			column += " not null"
		}
		columns = append(columns, column)
	}
	return "returns " + strings.Join(columns, ", ") + "\n"
}

// usesOf lists what privileges and metadata locks are decided by.
func usesOf(p *plan.Plan) string {
	text := "uses"
	for _, use := range p.Uses {
		var actions []string
		for i, name := range []string{"read", "insert", "update", "delete", "share", "lock"} {
			if use.Actions&(1<<i) != 0 {
				actions = append(actions, name)
			}
		}
		text += fmt.Sprint(" ", use.Table.Name, actions)
	}
	if p.SingleUse {
		text += ", for one execution"
	}
	return text
}
