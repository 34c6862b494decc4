package optimize_test

import (
	"runtime"
	"testing"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
)

func TestPlans(t *testing.T) {
	golden.Check(t, "testdata/*.txt", func(sql string) string {
		p, err := plantest.Optimize(sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		return plantest.Tree(p)
	})
}

// Whether a scan is shared among goroutines depends on their number, which the plans must not.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	m.Run()
}
