package query

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/partition"
	"github.com/percolite/percolite/sql/plan"
)

// keptFragments is for how many fragments a partitioned scan keeps operators from one opening to the next.
const keptFragments = 256

// partitioned reads the fragments that pruning leaves, one after another unless their rows must be merged.
// Each is read by the operator that a table without partitions would get.
type partitioned struct {
	r      *Runtime
	node   *plan.Partitioned
	scan   *plan.Scan
	filter *plan.Filter // nil if there are no conditions
	pruner *partition.Pruner
	built  map[int]*fragmentReader

	// waiting are the fragments not yet begun, and current is the one being read, or nil.
	waiting []int
	current *fragmentReader
	merge   fragmentMerge
}

// A fragmentReader is the operator for one fragment.
type fragmentReader struct {
	Operator
	position int
	// input and scan are the fragment's copies of the nodes.
	input plan.Node
	scan  *plan.Scan
}

func newPartitioned(r *Runtime, n *plan.Partitioned) Operator {
	p := &partitioned{r: r, node: n, scan: n.Scan(), built: map[int]*fragmentReader{}}
	if filter, ok := n.Input.(*plan.Filter); ok {
		p.filter = new(*filter)
		p.filter.Conditions = r.withKeyLists(filter.Conditions) // so that the fragments share them
	}
	p.merge.partitioned = p
	return p
}

func (p *partitioned) Open() (err error) {
	p.Close()
	if p.pruner == nil {
		if p.pruner, err = partition.NewPruner(p.scan.Table); err != nil {
			return err
		}
	}
	if p.waiting, err = p.pruner.Fragments(p.node.Test, p.scan.Fragments, &p.r.Env); err != nil {
		return err
	}
	if p.node.Order == nil || len(p.waiting) < 2 {
		return nil
	}
	first := p.node.Order[0]
	if first.Descending {
		slices.Reverse(p.waiting)
	}
	column, isColumn := first.Expr.(*expr.Column)
	if isColumn && p.pruner.Map().IsOrderedBy(column.Slot-p.scan.Base) && !p.scan.Table.Partitioning.IsUnvalidated() {
		return nil
	}
	return p.merge.open()
}

func (p *partitioned) Next() (bool, error) {
	if p.merge.isOpen {
		return p.merge.next()
	}
	for {
		if p.current != nil {
			if found, err := p.current.Next(); found || err != nil {
				return found, err
			}
			p.closeCurrent()
		}
		if len(p.waiting) == 0 {
			return false, nil
		}
		p.current = p.takeWaiting()
		if err := p.current.Open(); err != nil {
			return false, err
		}
	}
}

func (p *partitioned) takeWaiting() *fragmentReader {
	position := p.waiting[0]
	p.waiting = p.waiting[1:]
	if f := p.built[position]; f != nil {
		return f
	}
	f := &fragmentReader{position: position, scan: p.scan.OfFragment(position)}
	f.input = f.scan
	if p.filter != nil {
		filter := new(*p.filter)
		filter.Input, f.input = f.scan, filter
	}
	f.Operator = p.r.Build(f.input)
	p.built[position] = f
	return f
}

func (p *partitioned) closeCurrent() {
	if p.current != nil {
		p.closeFragment(p.current)
		p.current = nil
	}
}

func (p *partitioned) closeFragment(f *fragmentReader) {
	f.Close()
	if p.r.measures != nil {
		p.r.moveMeasurement(f.input, p.node.Input)
		p.r.moveMeasurement(f.scan, p.scan)
		if p.r.measures[f.scan] == p.r.measures[f.input] {
			p.r.measures[p.scan] = p.r.measures[p.node.Input]
		}
	}
	if len(p.built) > keptFragments {
		delete(p.built, f.position)
	}
}

// moveMeasurement credits a node with what its copy has done.
func (r *Runtime) moveMeasurement(copied, original plan.Node) {
	if r.measures[original] == nil {
		r.measures[original] = &measure{}
	}
	from, to := &r.measures[copied].Measurement, &r.measures[original].Measurement
	*to = Measurement{to.Loops + from.Loops, to.Rows + from.Rows, to.UntilFirst + from.UntilFirst, to.Spent + from.Spent}
	*from = Measurement{}
}

func (p *partitioned) Close() {
	p.closeCurrent()
	p.merge.close()
	p.waiting = nil
}
