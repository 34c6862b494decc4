package expr_test

import (
	"testing"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
)

func TestOperators(t *testing.T) { golden.Check(t, "testdata/operators.txt", plantest.Evaluate) }
