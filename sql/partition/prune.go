package partition

import (
	"bytes"
	"slices"

	"github.com/percolite/percolite/sql/catalog"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

const (
	// maxSteps bounds the work on one test. Past it, every fragment is read.
	maxSteps = 1 << 17
	// fewValues is the length up to which a run of integers is placed value by value.
	fewValues = 32
)

// A Pruner finds the fragments that can hold rows which pass a test.
//
// It walks the test depth first, narrowing a box, which has an interval for each column. Each way
// through the ORs and lists ends at a box that holds only passing rows, and marks the fragments that it meets.
type Pruner struct {
	*Locator
	table *catalog.Table
	// values is where the test's values are computed.
	values *expr.Env
	box    []interval
	row    []value.Value
	steps  int

	marked                    []bool
	fragments                 []int
	partitions, subpartitions []int
	low, high                 []byte
}

// NewPruner returns a pruner for a partitioned table.
func NewPruner(t *catalog.Table) (*Pruner, error) {
	locator, err := NewLocator(t)
	return &Pruner{
		Locator: locator, table: t, box: make([]interval, len(t.Columns)), row: make([]value.Value, len(t.Columns)),
		marked: make([]bool, t.FragmentCount()),
	}, err
}

// Map returns the table's map.
func (p *Pruner) Map() *Map { return p.m }

// Fragments returns, in order, the positions of the fragments that a scan must read. test may be nil, and selected
// is nil unless the statement names partitions. The result may be changed, and is valid until the next call.
func (p *Pruner) Fragments(test *plan.KeyTest, selected []int, env *expr.Env) ([]int, error) {
	for _, fragment := range p.fragments {
		p.marked[fragment] = false
	}
	p.fragments, p.values, p.steps = p.fragments[:0], env, 0
	p.begin(env.Zone)
	if err := p.walk(pending{tests: test.Terms()}); err != nil {
		return nil, err
	}
	for fragment := 0; p.steps > maxSteps && fragment < len(p.marked); fragment++ {
		p.mark(fragment)
	}
	p.partitions = p.partitions[:0]
	for _, fragment := range p.fragments {
		if _, named := slices.BinarySearch(selected, fragment); named || selected == nil {
			p.partitions = append(p.partitions, fragment)
		}
	}
	slices.Sort(p.partitions)
	return p.partitions, nil
}

// pending is the tests that the box has yet to be narrowed by.
type pending struct {
	tests []*plan.KeyTest
	after *pending
}

func (p *Pruner) isDone() bool { return p.steps > maxSteps || len(p.fragments) == len(p.marked) }

func (p *Pruner) walk(rest pending) error {
	for len(rest.tests) == 0 {
		if rest.after == nil {
			p.markBox()
			return nil
		}
		rest = *rest.after
	}
	test := rest.tests[0]
	rest.tests = rest.tests[1:]
	switch {
	case test.IsLeaf():
		return p.walkLeaf(test, rest)
	case test.Op == expr.OpAnd:
		return p.walk(pending{test.Children, new(rest)})
	}
	for i := 0; i < len(test.Children) && !p.isDone(); i++ {
		if err := p.walk(pending{test.Children[i : i+1], new(rest)}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pruner) walkLeaf(test *plan.KeyTest, rest pending) error {
	if test.Op == plan.OpConstant {
		if holds, err := expr.Holds(test.Values[0], p.values); !holds || err != nil {
			return err
		}
		return p.walk(rest)
	}
	t := p.table.Columns[test.Column].Type
	switch test.Op {
	case expr.OpIsNull:
		return p.walkWithin(test.Column, interval{noValues: true}, rest)
	case expr.OpBetween:
		from, err := compared(expr.OpGE, test.Values[0], t, p.values)
		if err != nil {
			return err
		}
		to, err := compared(expr.OpLE, test.Values[1], t, p.values)
		if err != nil {
			return err
		}
		return p.walkWithin(test.Column, from.intersect(to, t), rest)
	case expr.OpIn:
		return p.walkEach(test, rest, expr.OpEQ)
	case expr.OpNE:
		if t.Members == nil {
			return p.walkEach(test, rest, expr.OpLT, expr.OpGT)
		}
	case expr.OpEQ, expr.OpNullSafeEQ, expr.OpLT, expr.OpLE, expr.OpGT, expr.OpGE:
		return p.walkEach(test, rest, test.Op)
	case plan.OpNotNull:
		return p.walkWithin(test.Column, interval{noNull: true}, rest)
	}
	return p.walk(rest)
}

func (p *Pruner) walkEach(test *plan.KeyTest, rest pending, ops ...string) error {
	for i := 0; i < len(test.Values) && !p.isDone(); i++ {
		for _, op := range ops {
			within, err := compared(op, test.Values[i], p.table.Columns[test.Column].Type, p.values)
			if err == nil {
				err = p.walkWithin(test.Column, within, rest)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pruner) walkWithin(column int, within interval, rest pending) (err error) {
	p.steps++
	before := p.box[column]
	p.box[column] = before.intersect(within, p.table.Columns[column].Type)
	if !p.box[column].isEmpty() {
		err = p.walk(rest)
	}
	p.box[column] = before
	return err
}

func (p *Pruner) mark(fragment int) {
	if !p.marked[fragment] {
		p.marked[fragment] = true
		p.fragments = append(p.fragments, fragment)
	}
}

func (p *Pruner) markBox() {
	p.partitions = p.reach(p.partitions[:0], p.m.by)
	width := 1
	p.subpartitions = append(p.subpartitions[:0], 0)
	if p.m.sub != nil {
		width, p.subpartitions = p.m.sub.count, p.reach(p.subpartitions[:0], p.m.sub)
	}
	for _, partition := range p.partitions {
		for _, subpartition := range p.subpartitions {
			p.mark(partition*width + subpartition)
		}
	}
	// A mark costs far less than a step.
	p.steps += 1 + len(p.partitions)*len(p.subpartitions)/16
}

// reach appends the choices of a level that rows in the box can have.
func (p *Pruner) reach(choices []int, at *level) []int {
	first := p.box[at.columns[0]]
	low, hasLow := smallInteger(first.low.value)
	high, hasHigh := smallInteger(first.high.value)
	switch {
	case at.HasValues() && at.function == nil:
		p.boundColumns(at)
		return at.appendBetween(choices, p.low, p.high)
	case p.setPoint(at):
		return p.appendPlace(choices, at)
	case len(at.columns) > 1:
	case at.HasValues() && at.shape != irregular:
		return p.reachByFunction(choices, at)
	case at.types[0].IsInteger() && hasLow && hasHigh && high-low < int64(max(fewValues, at.count)):
		for n := low; n <= high; n++ {
			p.steps++
			if p.set(at, 0, value.Int(n)) {
				choices = p.appendPlace(choices, at)
			}
		}
		return choices
	}
	return at.appendAll(choices)
}

func (l *level) appendAll(choices []int) []int {
	for i := range l.count {
		choices = append(choices, i)
	}
	return choices
}

// appendPlace appends the choice for p.row.
func (p *Pruner) appendPlace(choices []int, at *level) []int {
	// No row was stored for which the function fails.
	if choice, err := p.place(at, p.row); err == nil && choice != nowhere {
		return append(choices, choice)
	}
	return choices
}

// setPoint fills in p.row, if the box has one value for each of a level's columns.
func (p *Pruner) setPoint(at *level) bool {
	for i, column := range at.columns {
		if v, isPoint := p.box[column].point(at.types[i]); !isPoint || !p.set(at, i, v) {
			return false
		}
	}
	return true
}

// set puts v in p.row as the level's column i would hold it, and reports whether that is the same value.
func (p *Pruner) set(at *level, i int, v value.Value) bool {
	t := at.types[i]
	p.row[at.columns[i]] = v
	if v.IsNull() || at.function == nil || t.Code == value.TypeTimestamp {
		return true
	}
	stored, err := p.context.Store(v, value.TypeOf(v, value.CollationDefault), t, "", 0)
	p.row[at.columns[i]] = stored
	return err == nil && value.Compare(stored, v, t) == 0
}

// boundColumns sets p.low and p.high so that the keys of the box lie from the one up to the other.
func (p *Pruner) boundColumns(at *level) {
	p.low = p.low[:0]
	for i, column := range at.columns {
		within, t := p.box[column], at.types[i]
		if v, isPoint := within.point(t); isPoint {
			p.low = value.AppendKey(p.low, v, t)
			continue
		}
		p.high = appendHighEnd(append(p.high[:0], p.low...), within.high, t)
		p.low = appendLowEnd(p.low, within.low, within.noNull, t)
		return
	}
	p.high = append(append(p.high[:0], p.low...), aboveAll)
}

func appendLowEnd(key []byte, low end, noNull bool, t *value.Type) []byte {
	key = value.AppendKey(key, low.value, t)
	if low.open || low.isMissing() && noNull {
		return append(key, aboveAll)
	}
	return key
}

func appendHighEnd(key []byte, high end, t *value.Type) []byte {
	if !high.isMissing() {
		key = value.AppendKey(key, high.value, t)
	}
	if high.open {
		return key
	}
	return append(key, aboveAll)
}

// reachByFunction takes the ends of an interval through a function that keeps their order.
func (p *Pruner) reachByFunction(choices []int, at *level) []int {
	within := p.box[at.columns[0]]
	p.low = appendLowEnd(p.low[:0], p.resultAt(at, within.low, 1), within.noNull, integerType)
	p.high = appendHighEnd(p.high[:0], p.resultAt(at, within.high, -1), integerType)
	choices = at.appendBetween(choices, p.low, p.high)
	if at.shape == rising || within.isBounded() && isInOneMonth(within) {
		return choices
	}
	p.row[at.columns[0]] = value.Null
	return p.appendPlace(choices, at)
}

// isInOneMonth reports whether no date with a zero part lies in an interval.
func isInOneMonth(within interval) bool {
	low, high := within.low.value.DateTime(), within.high.value.DateTime()
	return low.Year == high.Year && low.Month == high.Month && !low.HasZeroPart()
}

// resultAt returns the function's value at an end, which is missing if there is none.
func (p *Pruner) resultAt(at *level, e end, inwards int) end {
	if e.isMissing() || !p.set(at, 0, e.innermost(inwards, at.types[0], p.context.Zone)) {
		return end{}
	}
	p.env.Slots = p.row
	v, err := at.function.Eval(&p.env)
	// UNIX_TIMESTAMP gives 0 past the end of its range.
	if err != nil || inwards < 0 && at.types[0].Code == value.TypeTimestamp && e.value.DateTime().Year > 2038 {
		return end{}
	}
	return end{value: v}
}

// appendBetween appends the partitions that take keys from low up to, but not including, high.
func (l *level) appendBetween(choices []int, low, high []byte) []int {
	if l.Method == catalog.ByRange {
		for i := l.above(low); i < len(l.bounds) && (i == 0 || bytes.Compare(l.bounds[i-1].key, high) < 0); i++ {
			choices = append(choices, i)
		}
		return choices
	}
	i, _ := slices.BinarySearchFunc(l.bounds, low, func(b bound, key []byte) int { return bytes.Compare(b.key, key) })
	for ; i < len(l.bounds) && bytes.Compare(l.bounds[i].key, high) < 0; i++ {
		choices = append(choices, l.bounds[i].partition)
	}
	return choices
}
