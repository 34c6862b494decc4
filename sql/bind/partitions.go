package bind

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/sql/catalog"
)

// selectedFragments returns the fragments that a PARTITION clause names, or nil if there is none.
func selectedFragments(t *catalog.Table, partitions []ast.CIStr) []int {
	if len(partitions) == 0 {
		return nil
	}
	if t.Partitioning == nil {
		throw(errNotPartitioned.New())
	}
	names := make([]string, len(partitions))
	for i, name := range partitions {
		names[i] = name.O
	}
	return must(t.SelectFragments(names))
}
