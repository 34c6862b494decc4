package bind

import (
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/plan"
)

// A determination says that rows which agree on the slots of from agree on those of to.
type determination struct {
	from, to []int
	// keepsNulls says that it also holds among the rows that an outer join makes up: from is NULL in no other row.
	keepsNulls bool
}

// dependences finds the functional dependences in a bound tree, for ONLY_FULL_GROUP_BY.
type dependences struct {
	*binder
	found []determination
	// defined are the slots that the tree sets. Any other is an outer query's, and so constant.
	defined []int
	// conditions hold for the rows of the node being visited, as far as they reach the top.
	conditions []expr.Expr
}

// determinedByGroup returns the slots of a block's FROM clause that have one value in each group.
func (b *binder) determinedByGroup(blk *block) map[int]bool {
	known := map[int]bool{}
	if blk.level != nil {
		// A rolled-up key is NULL, and determines nothing.
		return known
	}
	for _, key := range blk.groups {
		if key.field != nil {
			known[key.field.slot] = true
		}
	}
	d := dependences{binder: b}
	d.visit(withFilter(blk.from.node, blk.where))
	for grew := true; grew; {
		grew = false
		d.found = slices.DeleteFunc(d.found, func(dep determination) bool {
			if slices.ContainsFunc(dep.from, func(slot int) bool { return !known[slot] }) {
				return false
			}
			for _, slot := range dep.to {
				known[slot] = true
			}
			grew = true
			return true
		})
	}
	return known
}

func (d *dependences) visit(node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		d.table(n.TableRef)
	case *plan.Join:
		d.join(n)
	case *plan.SetOperation:
		if n.Shared != 0 {
			d.visit(n.Branches[0].Root)
			d.computed(n.Branches[0].Outputs, n.Slots)
		}
	case *plan.Filter, *plan.Project, *plan.Aggregate, *plan.Window, *plan.Sort, *plan.Distinct, *plan.Limit, *plan.Lock:
		d.over(node)
	}
	plan.EachSet(node, func(slot int) { d.defined = append(d.defined, slot) })
}

// over visits a node that has one input.
func (d *dependences) over(node plan.Node) {
	before := len(d.found)
	if filter, ok := node.(*plan.Filter); ok {
		defer d.assume(filter.Conditions)()
	}
	d.visit(*node.Inputs()[0])
	switch n := node.(type) {
	case *plan.Filter:
		d.equalities(n.Conditions, func(from []int, to int) { d.add(from, to) })
	case *plan.Project:
		d.computed(n.Exprs, n.Slots)
	case *plan.Window:
		var inputs []int
		plan.EachExpr(n, func(e expr.Expr) {
			slots, _ := d.inputsOf(e)
			inputs = append(inputs, slots...)
		})
		if inputs != nil {
			d.add(inputs, n.CallSlots...)
		}
	case *plan.Aggregate:
		if n.Rollup || len(n.GroupBy) == 0 {
			d.found = d.found[:before]
			return
		}
		d.computed(n.GroupBy, n.GroupSlots)
		keepsNulls := slices.ContainsFunc(n.GroupBy, func(e expr.Expr) bool { return e.Type().NotNull })
		d.found = append(d.found, determination{n.GroupSlots, slices.Concat(n.CallSlots, n.Carried), keepsNulls})
	}
}

// assume adds conditions, until the function that it returns is called.
func (d *dependences) assume(conditions []expr.Expr) (forget func()) {
	before := d.conditions
	d.conditions = slices.Concat(before, conditions)
	return func() { d.conditions = before }
}

func (d *dependences) mayBeNull(ref *plan.TableRef, column int) bool {
	var slot plan.SlotSet
	slot.Add(ref.Base + column)
	return !ref.Table.Columns[column].Type.NotNull &&
		!slices.ContainsFunc(d.conditions, func(condition expr.Expr) bool { return plan.RejectsNulls(condition, slot) })
}

func (d *dependences) add(from []int, to ...int) {
	d.found = append(d.found, determination{from: from, to: to, keepsNulls: len(from) > 0})
}

// table adds the unique keys whose columns cannot be NULL, and the generated columns.
func (d *dependences) table(ref *plan.TableRef) {
	t, all := ref.Table, make([]int, len(ref.Table.Columns))
	for i := range all {
		all[i] = ref.Base + i
	}
	for _, index := range t.Indexes {
		nullable := slices.ContainsFunc(index.Parts, func(p catalog.IndexPart) bool { return d.mayBeNull(ref, p.Column) })
		if !index.Unique || nullable {
			continue
		}
		key := make([]int, len(index.Parts))
		for i, part := range index.Parts {
			key[i] = ref.Base + part.Column
		}
		d.add(key, all...)
	}
	for i, c := range t.Columns {
		if c.Generated == "" || c.Role != catalog.RoleUser {
			continue
		}
		e := must(OverTable(t, must(parse.Expression(c.Generated)), d.Settings.Settings, "generated column function"))
		var from []int
		expr.Walk(e, func(e expr.Expr) bool {
			if column, ok := e.(*expr.Column); ok {
				from = append(from, ref.Base+column.Slot)
			}
			return true
		})
		d.add(from, ref.Base+i)
	}
}

// inputsOf returns the tree's slots that decide e, and false if they do not.
func (d *dependences) inputsOf(e expr.Expr) (slots []int, decided bool) {
	decided = expr.VolatilityOf(e) != expr.Volatile
	expr.Walk(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *plan.Subquery:
			outer := plan.DependenceOf(e.Root, e.Results()...).Outer
			slots = append(slots, slices.DeleteFunc(outer, func(slot int) bool { return !slices.Contains(d.defined, slot) })...)
		case *expr.Column:
			if slices.Contains(d.defined, e.Slot) {
				slots = append(slots, e.Slot)
			}
		}
		return true
	})
	return slots, decided
}

func (d *dependences) computed(exprs []expr.Expr, slots []int) {
	for i, e := range exprs {
		if from, decided := d.inputsOf(e); decided {
			d.add(from, slots[i])
			if column, plain := unconverted(e).(*expr.Column); plain {
				d.add(slots[i:i+1], column.Slot)
			}
		}
	}
}

// equalities reports each column that a condition equates with a column or a constant.
func (d *dependences) equalities(conditions []expr.Expr, report func(from []int, to int)) {
	for _, condition := range conditions {
		call, ok := condition.(*expr.Call)
		if ok && call.Name == expr.OpAnd {
			d.equalities(call.Args, report)
		}
		if !ok || call.Name != expr.OpEQ {
			continue
		}
		for i, side := range call.Args {
			other := unconverted(call.Args[1-i])
			_, otherIsColumn := other.(*expr.Column)
			from, decided := d.inputsOf(other)
			if column, ok := unconverted(side).(*expr.Column); ok && decided &&
				(otherIsColumn || from == nil && !plan.HasSubquery(other)) {
				report(from, column.Slot)
			}
		}
	}
}

func unconverted(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *asStored:
		return e.operand
	case *expr.Call:
		if e.Name == expr.OpConvert {
			return e.Args[0]
		}
	}
	return e
}

// join adds the dependences of a join. In an outer one, whether a row is matched
// is decided by all the left columns of the condition, and only they determine right ones.
func (d *dependences) join(n *plan.Join) {
	if n.Kind == plan.InnerJoin {
		defer d.assume(n.On)()
	}
	d.visit(n.Left)
	leftFound, leftDefined := len(d.found), len(d.defined)
	defer d.assume(n.On)()
	d.visit(n.Right)
	if n.Kind == plan.InnerJoin {
		d.equalities(n.On, func(from []int, to int) { d.add(from, to) })
		return
	}
	isRight := func(slot int) bool { return slices.Contains(d.defined[leftDefined:], slot) }
	var deciding []int
	for _, condition := range n.On {
		slots, _ := d.inputsOf(condition)
		deciding = append(deciding, slices.DeleteFunc(slots, isRight)...)
	}
	for i := leftFound; i < len(d.found); i++ {
		if dep := &d.found[i]; !dep.keepsNulls {
			dep.from = slices.Concat(dep.from, deciding)
		}
	}
	d.equalities(n.On, func(from []int, to int) {
		switch {
		case !isRight(to):
		case len(from) == 1 && isRight(from[0]):
			d.add(from, to)
		default:
			d.add(deciding, to)
		}
	})
}
