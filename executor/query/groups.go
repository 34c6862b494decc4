package query

import (
	"encoding/binary"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

// A groupLayout says where things are in the row that is evaluated for each row of an Aggregate's input:
//
//	values of GroupBy | Carried slots | inputs of each call
//
// The first two parts are the head, which a group keeps from its first row.
type groupLayout struct {
	*plan.Aggregate
	headWidth int
	// inputs lists those of all calls. Call i has inputs[starts[i]:starts[i+1]].
	inputs []expr.Expr
	starts []int
	// widestCall is the most inputs of a DISTINCT call.
	widestCall int
	// partial is set if a row stands for several. A call that is not DISTINCT then has their count and their value.
	partial bool
}

func newGroupLayout(n *plan.Aggregate) *groupLayout {
	l := &groupLayout{Aggregate: n, headWidth: len(n.GroupBy) + len(n.Carried), starts: []int{0}}
	for _, call := range n.Calls {
		inputs := call.Inputs()
		for _, input := range inputs {
			l.inputs = append(l.inputs, expr.Once(input))
		}
		l.starts = append(l.starts, len(l.inputs))
		if call.Distinct {
			l.widestCall = max(l.widestCall, len(inputs))
		}
	}
	return l
}

// newPartialLayout is that of the rows of pipeline.Groups.
func newPartialLayout(n *plan.Aggregate) *groupLayout {
	l := newGroupLayout(n)
	l.partial, l.inputs = true, nil
	for i, call := range n.Calls {
		l.starts[i+1] = l.starts[i] + 2
		if call.Distinct {
			l.starts[i+1] = l.starts[i] + len(call.Args)
		}
	}
	return l
}

// groups holds the heads and accumulators of groups, numbered from 0.
type groups struct {
	*Runtime
	layout *groupLayout
	count  int
	heads  []value.Value
	// accumulators has one for each call of each group.
	accumulators []builtin.Accumulator
	// distinct filters the inputs of DISTINCT calls. Its rows start with the number of their accumulator.
	distinct uniqueRows
	memory   charge
	key      []byte
	row      []value.Value
}

func (r *Runtime) newGroups(layout *groupLayout) *groups {
	return &groups{Runtime: r, layout: layout, distinct: r.newUniqueRows()}
}

// open starts a group that has row's head, and returns its number.
func (g *groups) open(row []value.Value) int {
	calls := len(g.layout.Calls)
	g.heads = append(grown(g.heads, g.layout.headWidth), row[:g.layout.headWidth]...)
	g.accumulators = append(grown(g.accumulators, calls), make([]builtin.Accumulator, calls)...)
	g.count++
	return g.count - 1
}

func (g *groups) head(group int) []value.Value {
	return g.heads[group*g.layout.headWidth : (group+1)*g.layout.headWidth]
}

// add takes a row into a group.
func (g *groups) add(group int, row []value.Value) error {
	l := g.layout
	row = row[l.headWidth:]
	for i, call := range l.Calls {
		number, inputs := group*len(l.Calls)+i, row[l.starts[i]:l.starts[i+1]]
		var err error
		switch {
		case call.Distinct:
			err = g.addDistinct(call, number, inputs)
		case l.partial:
			err = call.AddPartial(&g.accumulators[number], inputs[0].Int(), inputs[1])
		case call.Collects():
			err = g.addCharged(call, number, inputs)
		default:
			err = call.Add(&g.Env, &g.accumulators[number], inputs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *groups) addDistinct(call *builtin.Aggregate, number int, inputs []value.Value) error {
	g.key = appendRowKey(binary.AppendUvarint(g.key[:0], uint64(number)), inputs, call.Args)
	g.row = append(append(g.row[:0], value.Int(int64(number))), inputs...)
	g.row = append(g.row, make([]value.Value, g.layout.widestCall-len(inputs))...)
	if first, err := g.distinct.admit(g.key, g.row); err != nil || !first {
		return err
	}
	return g.addCharged(call, number, inputs)
}

func (g *groups) addCharged(call *builtin.Aggregate, number int, inputs []value.Value) error {
	acc := &g.accumulators[number]
	before := acc.Collected()
	if err := call.Add(&g.Env, acc, inputs); err != nil {
		return err
	}
	return g.memory.must(g.Memory, acc.Collected()-before)
}

// finish takes in the DISTINCT inputs that were set aside.
func (g *groups) finish() error {
	if err := g.distinct.finish(); err != nil {
		return err
	}
	defer g.distinct.reset()
	for rest := &g.distinct.byNumber; ; {
		if ok, err := rest.next(); err != nil || !ok {
			return err
		}
		number := int(rest.row[0].Int())
		i := number % len(g.layout.Calls)
		if err := g.addCharged(g.layout.Calls[i], number, rest.row[1:]); err != nil {
			return err
		}
	}
}

// yield sets the slots for a finished group, with its last few GroupBy values rolled up.
func (g *groups) yield(group, rolledUp int) (err error) {
	l, head, slots := g.layout, g.head(group), g.Env.Slots
	for i, slot := range l.GroupSlots {
		slots[slot] = head[i].Rounded()
	}
	g.setSlots(l.Carried, head[len(l.GroupBy):])
	if l.Rollup {
		slots[l.LevelSlot] = value.Int(int64(rolledUp))
		for _, slot := range l.GroupSlots[len(l.GroupSlots)-rolledUp:] {
			slots[slot] = value.Null
		}
	}
	for i, call := range l.Calls {
		if slots[l.CallSlots[i]], err = call.Result(&g.Env, &g.accumulators[group*len(l.Calls)+i]); err != nil {
			return err
		}
	}
	return g.checkCancel()
}

func (g *groups) reset() {
	g.count, g.heads, g.accumulators = 0, recycled(g.heads, valueSize), recycled(g.accumulators, builtin.AccumulatorSize)
	g.distinct.reset()
	g.memory.release()
}
