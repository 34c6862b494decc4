package optimize

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
)

// needs finds, from the top of a plan down, the slots that are read. It drops what
// nothing reads, and tells each node what to decode or keep. A slot has one meaning in
// the whole statement, so one growing set serves: whoever reads a slot comes before
// the node that sets it.
type needs struct {
	read plan.SlotSet
	// named are those of them that an expression reads.
	named plan.SlotSet
	// correlated are the slots read by a subquery or a lateral table from outside it.
	correlated plan.SlotSet
	visited    map[*plan.Subquery]bool
	scans      []*plan.Scan
	// initializers are the tables that only set variables.
	initializers []*plan.SetOperation
}

func findNeeds(s plan.Statement) *needs {
	w := &needs{}
	for _, ref := range plan.TargetsOf(s) {
		plan.EachSet(&plan.Scan{TableRef: ref}, func(slot int) { w.read.Add(slot) })
	}
	plan.EachStatementExpr(s, w.expr)
	if root := *s.Source(); root != nil {
		w.node(root)
	}
	plan.FindUnread(s, w.named)
	return w
}

func (w *needs) expr(e expr.Expr) {
	switch e := e.(type) {
	case *expr.Column:
		w.read.Add(e.Slot)
		w.named.Add(e.Slot)
	case *plan.Subquery:
		w.subquery(e)
	default:
		for _, child := range e.Children() {
			w.expr(child)
		}
	}
}

func (w *needs) subquery(s *plan.Subquery) {
	if w.visited[s] {
		return
	}
	if w.visited == nil {
		w.visited = map[*plan.Subquery]bool{}
	}
	w.visited[s] = true
	w.correlated.Add(s.Analyze().Outer...)
	w.read.Add(s.Outer...)
	plan.ExprVisitor(w.expr).All(s.Results()...)
	w.node(s.Root)
}

func (w *needs) node(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		w.scan(n)
	case *plan.Project:
		w.project(n)
		w.node(n.Input)
		return
	case *plan.Join:
		if n.Kind == plan.LeftJoin {
			n.Padded = w.readFrom(n.Right)
		}
		if n.Lateral {
			w.correlated.Add(plan.DependenceOf(n.Right).Outer...)
		}
	case *plan.SetOperation:
		if n.Initializes {
			w.initializers = append(w.initializers, n)
		}
	case *plan.Lock:
		for _, t := range n.Tables {
			w.read.Add(t.KeySlot)
		}
	case *plan.Aggregate:
		n.Carried = w.readFrom(n.Input)
	case *plan.Sort:
		n.Kept = w.readFrom(n.Input)
	case *plan.Distinct:
		n.Kept = w.readFrom(n.Input)
	case *plan.Extremes:
		n.Kept = w.readFrom(n.Input)
	case *plan.Gather:
		n.Kept = w.readFrom(n.Input)
	case *plan.Materialize:
		n.Kept = w.readFrom(n.Input)
	}
	plan.EachExpr(n, w.expr)
	if window, ok := n.(*plan.Window); ok {
		window.Kept = w.readFrom(window.Input)
	}
	// The right side of a join reads the left.
	for _, input := range slices.Backward(n.Inputs()) {
		w.node(*input)
	}
}

func (w *needs) readFrom(n plan.Node) (slots []int) {
	plan.EachYielded(n, func(slot int) {
		if w.read.Has(slot) {
			slots = append(slots, slot)
		}
	})
	return slots
}

func (w *needs) scan(n *plan.Scan) {
	n.Columns, n.NeedsKey = nil, w.read.Has(n.KeySlot)
	for i := range n.Table.Columns {
		if w.read.Has(n.Base + i) {
			n.Columns = append(n.Columns, i)
		}
	}
	n.Relevances = nil
	for _, search := range n.Searches {
		if w.named.Has(search.Slot) {
			n.Relevances, n.NeedsKey = append(n.Relevances, search), true
		}
	}
	w.scans = append(append(w.scans, n), n.Union...)
}

// project drops the expressions that are not read and have no side effects.
func (w *needs) project(n *plan.Project) {
	exprs, slots := make([]expr.Expr, 0, len(n.Exprs)), make([]int, 0, len(n.Exprs))
	for i, e := range slices.Backward(n.Exprs) {
		if w.read.Has(n.Slots[i]) || plan.IsVolatile(e) {
			w.expr(e)
			exprs, slots = append(exprs, e), append(slots, n.Slots[i])
		}
	}
	slices.Reverse(exprs)
	slices.Reverse(slots)
	n.Exprs, n.Slots = exprs, slots
}

func (w *needs) secondaryIndexes() (indexes []*catalog.Index) {
	scans := slices.Clone(w.scans)
	for _, scan := range w.scans {
		for _, rival := range scan.Rivals {
			scans = append(append(scans, rival), rival.Union...)
		}
	}
	for _, scan := range scans {
		if scan.Index != nil && scan.Index != scan.Table.Indexes[0] && !slices.Contains(indexes, scan.Index) {
			indexes = append(indexes, scan.Index)
		}
	}
	return indexes
}
