package plan

import (
	"math/bits"

	"github.com/percolite/percolite/sql/expr"
)

// A slotSet is a set of slot numbers. The zero value is empty.
type slotSet []uint64

func (s slotSet) has(slot int) bool { return slot>>6 < len(s) && s[slot>>6]&(1<<(slot&63)) != 0 }

func (s *slotSet) add(slots ...int) {
	for _, slot := range slots {
		if missing := slot>>6 + 1 - len(*s); missing > 0 {
			*s = append(*s, make(slotSet, missing)...)
		}
		(*s)[slot>>6] |= 1 << (slot & 63)
	}
}

func (s slotSet) overlaps(other slotSet) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// without lists the members of s that are not in other.
func (s slotSet) without(other slotSet) (slots []int) {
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

// eachRead visits the slots that e reads, those that its subqueries take from outside included.
func eachRead(e expr.Expr, visit func(slot int)) {
	switch e := e.(type) {
	case *expr.Column:
		visit(e.Slot)
	case *Subquery:
		for _, slot := range e.analyze().Outer {
			visit(slot)
		}
	default:
		for _, child := range e.Children() {
			eachRead(child, visit)
		}
	}
}

// slotsRead reports whether e reads slots that are in s, and slots that are not.
func slotsRead(e expr.Expr, s slotSet) (inside, outside bool) {
	eachRead(e, func(slot int) {
		if s.has(slot) {
			inside = true
		} else {
			outside = true
		}
	})
	return inside, outside
}

func readsAny(e expr.Expr, s slotSet) bool {
	inside, _ := slotsRead(e, s)
	return inside
}

// eachSet visits the slots that n itself sets.
func eachSet(n Node, visit func(slot int)) {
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

// eachYielded visits the slots that may be read above n.
func eachYielded(n Node, visit func(slot int)) {
	eachSet(n, visit)
	switch n := n.(type) {
	case *SetOperation, *Recursion:
	case *Join:
		eachYielded(n.Left, visit)
		if n.Kind == InnerJoin || n.Kind == LeftJoin {
			eachYielded(n.Right, visit)
		}
	default:
		for _, input := range n.Inputs() {
			eachYielded(*input, visit)
		}
	}
}

func yieldedBy(n Node) (s slotSet) {
	eachYielded(n, func(slot int) { s.add(slot) })
	return s
}

// dependence is what a tree takes from outside itself.
type dependence struct {
	outer      []int
	volatility expr.Volatility
	// recursive is set if the tree reads the previous round of a recursion around it.
	recursive bool
}

// dependenceOf examines a tree, and expressions that are evaluated over its rows.
func dependenceOf(root Node, above ...expr.Expr) (d dependence) {
	var read, set slotSet
	var rounds []int
	note := func(e expr.Expr) {
		eachRead(e, func(slot int) { read.add(slot) })
		d.volatility = max(d.volatility, expr.VolatilityOf(e))
	}
	for _, e := range above {
		note(e)
	}
	eachNode(root, func(n Node) {
		eachSet(n, func(slot int) { set.add(slot) })
		EachExpr(n, note)
		if round, ok := n.(*PreviousRound); ok {
			rounds = append(rounds, round.Of)
		}
	})
	for _, of := range rounds {
		d.recursive = d.recursive || !set.has(of)
	}
	d.outer = read.without(set)
	return d
}

// analyze works out, on first use, what the subquery depends on.
func (s *Subquery) analyze() *Subquery {
	if !s.analyzed {
		d := dependenceOf(s.Root, s.results()...)
		s.Outer, s.volatility, s.analyzed = d.outer, max(d.volatility, expr.PerStatement), true
	}
	return s
}

// results is what the subquery reads from each row.
func (s *Subquery) results() []expr.Expr {
	if s.Kind == Exists {
		return nil
	}
	return append([]expr.Expr{s.Result}, s.siblings...)
}

// Volatility tells expr.VolatilityOf how far the subquery's value can be reused.
func (s *Subquery) Volatility() expr.Volatility {
	if s.analyzed {
		return s.volatility
	}
	// Binding may still change the tree, so the answer is not kept.
	return max(dependenceOf(s.Root, s.results()...).volatility, expr.PerStatement)
}
