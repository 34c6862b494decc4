package explain

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/plan"
)

// partitionsOf names the fragments that a scan may read, as far as that is known before the statement runs.
func (l *stepLister) partitionsOf(ref *plan.TableRef, test *plan.KeyTest) (names []string) {
	p := ref.Table.Partitioning
	if p == nil {
		return nil
	}
	pruner, err := partition.NewPruner(ref.Table)
	if err != nil {
		return nil // the statement would fail
	}
	if l.values == nil {
		test = nil
	}
	fragments, _ := pruner.Fragments(knownPart(test), ref.Fragments, l.values) // and likewise
	for _, position := range fragments {
		name := p.PartitionOf(position).Name
		if p.Sub != nil {
			name += "_" + p.Fragments[position].Subpartition
		}
		names = append(names, name)
	}
	return names
}

// knownPart leaves out the comparisons with values that only running the statement would give.
func knownPart(test *plan.KeyTest) *plan.KeyTest {
	switch {
	case test == nil || test.IsLeaf() && expr.All(test.Values, isKnown):
		return test
	case test.IsLeaf():
		return nil
	}
	children := make([]*plan.KeyTest, len(test.Children))
	for i, child := range test.Children {
		children[i] = knownPart(child)
	}
	return plan.CombineTests(test.Op, children)
}

func isKnown(e expr.Expr) bool { return plan.IsConstant(e) && !plan.IsVolatile(e) }
