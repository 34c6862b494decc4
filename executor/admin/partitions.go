package admin

import (
	"github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/percolite/percolite/executor/ddl/draft"
	"github.com/percolite/percolite/executor/execute"
	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/parse"
)

// PartitionMaintenance is ALTER TABLE with ANALYZE, CHECK, OPTIMIZE or REPAIR PARTITION.
// Only CHECK keeps to the partitions that are named. The others work on the whole table.
func (a *Tasks) PartitionMaintenance(r *execute.Request, n *parse.PartitionMaintenance) error {
	success := []message{statusOK}
	if n.Operation == "optimize" {
		note := "Table does not support optimize on partitions. All partitions will be rebuilt and analyzed."
		success = []message{{"note", note}, statusOK}
	}
	return maintain(r, n.Operation, []*ast.TableName{n.Table}, func(r *execute.Request, t *catalog.Table) error {
		if t.Partitioning == nil {
			return draft.ErrNotPartitioned.New()
		}
		selected, err := t.SelectFragments(n.Names)
		switch {
		case err != nil:
			return draft.ErrPartitionList.New(draft.NameOf(t))
		case n.Operation == "analyze":
			return a.sample(r, t)
		case n.Operation == "optimize":
			return a.rebuild(r, t)
		case n.Operation == "repair":
			return a.repairPartitions(r, t)
		}
		return a.checkFragments(r, t, selected)
	}, success...)
}

// repairPartitions moves the rows that EXCHANGE PARTITION may have left in the wrong place.
func (a *Tasks) repairPartitions(r *execute.Request, t *catalog.Table) error {
	if !t.Partitioning.IsUnvalidated() {
		return nil
	}
	return a.rebuild(r, t)
}
