package plan

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
)

// needs finds, from the top of a plan down, the slots that are read. It drops what
// nothing reads, and tells each node what to decode or keep. A slot has one meaning in
// the whole statement, so one growing set serves: whoever reads a slot comes before
// the node that sets it.
type needs struct {
	read slotSet
	// named are those of them that an expression reads.
	named slotSet
	// correlated are the slots read by a subquery or a lateral table from outside it.
	correlated slotSet
	visited    map[*Subquery]bool
	scans      []*Scan
}

func findNeeds(s Statement) *needs {
	w := &needs{}
	for _, ref := range TargetsOf(s) {
		eachSet(&Scan{TableRef: ref}, func(slot int) { w.read.add(slot) })
	}
	EachStatementExpr(s, w.expr)
	if root := *s.Source(); root != nil {
		w.node(root)
	}
	findUnread(s, w.named)
	return w
}

func (w *needs) expr(e expr.Expr) {
	switch e := e.(type) {
	case *expr.Column:
		w.read.add(e.Slot)
		w.named.add(e.Slot)
	case *Subquery:
		w.subquery(e)
	default:
		for _, child := range e.Children() {
			w.expr(child)
		}
	}
}

func (w *needs) subquery(s *Subquery) {
	if w.visited[s] {
		return
	}
	if w.visited == nil {
		w.visited = map[*Subquery]bool{}
	}
	w.visited[s] = true
	w.correlated.add(s.analyze().Outer...)
	w.read.add(s.Outer...)
	exprVisitor(w.expr).all(s.results()...)
	w.node(s.Root)
}

func (w *needs) node(n Node) {
	switch n := n.(type) {
	case *Scan:
		w.scan(n)
	case *Project:
		w.project(n)
		w.node(n.Input)
		return
	case *Join:
		if n.Kind == LeftJoin {
			n.Padded = w.readFrom(n.Right)
		}
		if n.Lateral {
			w.correlated.add(dependenceOf(n.Right).outer...)
		}
	case *Lock:
		for _, t := range n.Tables {
			w.read.add(t.KeySlot)
		}
	case *Aggregate:
		n.Carried = w.readFrom(n.Input)
	case *Sort:
		n.Kept = w.readFrom(n.Input)
	case *Distinct:
		n.Kept = w.readFrom(n.Input)
	case *Extremes:
		n.Kept = w.readFrom(n.Input)
	case *Gather:
		n.Kept = w.readFrom(n.Input)
	case *Materialize:
		n.Kept = w.readFrom(n.Input)
	}
	EachExpr(n, w.expr)
	if window, ok := n.(*Window); ok {
		window.Kept = w.readFrom(window.Input)
	}
	// The right side of a join reads the left.
	for _, input := range slices.Backward(n.Inputs()) {
		w.node(*input)
	}
}

func (w *needs) readFrom(n Node) (slots []int) {
	eachYielded(n, func(slot int) {
		if w.read.has(slot) {
			slots = append(slots, slot)
		}
	})
	return slots
}

func (w *needs) scan(n *Scan) {
	n.Columns, n.NeedsKey = nil, w.read.has(n.KeySlot)
	for i := range n.Table.Columns {
		if w.read.has(n.Base + i) {
			n.Columns = append(n.Columns, i)
		}
	}
	w.scans = append(append(w.scans, n), n.Union...)
}

// project drops the expressions that are not read and have no side effects.
func (w *needs) project(n *Project) {
	exprs, slots := make([]expr.Expr, 0, len(n.Exprs)), make([]int, 0, len(n.Exprs))
	for i, e := range slices.Backward(n.Exprs) {
		if w.read.has(n.Slots[i]) || isVolatile(e) {
			w.expr(e)
			exprs, slots = append(exprs, e), append(slots, n.Slots[i])
		}
	}
	slices.Reverse(exprs)
	slices.Reverse(slots)
	n.Exprs, n.Slots = exprs, slots
}

func (w *needs) secondaryIndexes() (indexes []*catalog.Index) {
	for _, scan := range w.scans {
		if scan.Index != nil && scan.Index != scan.Table.Indexes[0] && !slices.Contains(indexes, scan.Index) {
			indexes = append(indexes, scan.Index)
		}
	}
	return indexes
}
