package builtin_test

import (
	"testing"

	"github.com/percolite/percolite/sql/internal/golden"
	"github.com/percolite/percolite/sql/internal/plantest"
)

func TestFunctions(t *testing.T) { golden.Check(t, "testdata/functions.txt", plantest.Evaluate) }
