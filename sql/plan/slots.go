package plan

import (
	"math/bits"

	"github.com/percolite/percolite/sql/expr"
)

// A SlotSet is a set of slot numbers. The zero value is empty.
type SlotSet []uint64

// Has reports whether slot is in s.
func (s SlotSet) Has(slot int) bool { return slot>>6 < len(s) && s[slot>>6]&(1<<(slot&63)) != 0 }

// Add puts slots in s.
func (s *SlotSet) Add(slots ...int) {
	for _, slot := range slots {
		if missing := slot>>6 + 1 - len(*s); missing > 0 {
			*s = append(*s, make(SlotSet, missing)...)
		}
		(*s)[slot>>6] |= 1 << (slot & 63)
	}
}

// Overlaps reports whether the sets share a slot.
func (s SlotSet) Overlaps(other SlotSet) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// without lists the members of s that are not in other.
func (s SlotSet) without(other SlotSet) (slots []int) {
	for i, word := range s {
		if i < len(other) {
			word &^= other[i]
		}
		for ; word != 0; word &= word - 1 {
			slots = append(slots, i<<6+bits.TrailingZeros64(word))
		}
	}
	return slots
}

// EachRead visits the slots that e reads, those that its subqueries take from outside included.
func EachRead(e expr.Expr, visit func(slot int)) {
	switch e := e.(type) {
	case *expr.Column:
		visit(e.Slot)
	case *Subquery:
		for _, slot := range e.Analyze().Outer {
			visit(slot)
		}
	default:
		for _, child := range e.Children() {
			EachRead(child, visit)
		}
	}
}

// SlotsRead reports whether e reads slots that are in s, and slots that are not.
func SlotsRead(e expr.Expr, s SlotSet) (inside, outside bool) {
	EachRead(e, func(slot int) {
		if s.Has(slot) {
			inside = true
		} else {
			outside = true
		}
	})
	return inside, outside
}

// ReadsAny reports whether e reads a slot of s.
func ReadsAny(e expr.Expr, s SlotSet) bool {
	inside, _ := SlotsRead(e, s)
	return inside
}

// EachSet visits the slots that n itself sets.
func EachSet(n Node, visit func(slot int)) {
	each := func(slots ...int) {
		for _, slot := range slots {
			visit(slot)
		}
	}
	switch n := n.(type) {
	case *Scan:
		for i := range n.Table.Columns {
			visit(n.Base + i)
		}
		visit(n.KeySlot)
		for _, search := range n.Searches {
			visit(search.Slot)
		}
	case *Values:
		each(n.Slots...)
	case *JSONTable:
		each(n.Slots...)
	case *Project:
		each(n.Slots...)
	case *Aggregate:
		each(n.GroupSlots...)
		each(n.CallSlots...)
		if n.Rollup {
			visit(n.LevelSlot)
		}
	case *Window:
		each(n.CallSlots...)
	case *SetOperation:
		each(n.Slots...)
	case *Recursion:
		each(n.Slots...)
	case *PreviousRound:
		each(n.Slots...)
	}
}

// EachYielded visits the slots that may be read above n.
func EachYielded(n Node, visit func(slot int)) {
	EachSet(n, visit)
	switch n := n.(type) {
	case *SetOperation, *Recursion:
	case *Join:
		EachYielded(n.Left, visit)
		if n.Kind == InnerJoin || n.Kind == LeftJoin {
			EachYielded(n.Right, visit)
		}
	default:
		for _, input := range n.Inputs() {
			EachYielded(*input, visit)
		}
	}
}

// YieldedBy returns the slots that may be read above n.
func YieldedBy(n Node) (s SlotSet) {
	EachYielded(n, func(slot int) { s.Add(slot) })
	return s
}

// Dependence is what a tree takes from outside itself.
type Dependence struct {
	Outer      []int
	Volatility expr.Volatility
	// Recursive is set if the tree reads the previous round of a recursion around it.
	Recursive bool
}

// DependenceOf examines a tree, and expressions that are evaluated over its rows.
func DependenceOf(root Node, above ...expr.Expr) (d Dependence) {
	var read, set SlotSet
	var rounds []int
	note := func(e expr.Expr) {
		EachRead(e, func(slot int) { read.Add(slot) })
		d.Volatility = max(d.Volatility, expr.VolatilityOf(e))
	}
	for _, e := range above {
		note(e)
	}
	EachNode(root, func(n Node) {
		EachSet(n, func(slot int) { set.Add(slot) })
		EachExpr(n, note)
		if round, ok := n.(*PreviousRound); ok {
			rounds = append(rounds, round.Of)
		}
	})
	for _, of := range rounds {
		d.Recursive = d.Recursive || !set.Has(of)
	}
	d.Outer = read.without(set)
	return d
}

// Analyze works out, on first use, what the subquery depends on.
func (s *Subquery) Analyze() *Subquery {
	if !s.analyzed {
		d := DependenceOf(s.Root, s.Results()...)
		s.Outer, s.KnownVolatility, s.analyzed = d.Outer, max(d.Volatility, expr.PerStatement), true
	}
	return s
}

// Results is what the subquery reads from each row.
func (s *Subquery) Results() []expr.Expr {
	if s.Kind == Exists {
		return nil
	}
	return append([]expr.Expr{s.Result}, s.Siblings...)
}

// Volatility tells expr.VolatilityOf how far the subquery's value can be reused.
func (s *Subquery) Volatility() expr.Volatility {
	if s.analyzed {
		return s.KnownVolatility
	}
	// Binding may still change the tree, so the answer is not kept.
	return max(DependenceOf(s.Root, s.Results()...).Volatility, expr.PerStatement)
}
