package pipeline

import (
	"math"
	"strings"

	"github.com/percolite/percolite/executor/vector"
	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/value"
)

// An operation is how an aggregate takes in a value.
type operation uint8

const (
	combining operation = iota // by the aggregate's own function
	counting
	addingExact
	addingDoubles
	keepingLeast
	keepingGreatest
)

func operationOf(call *builtin.Aggregate) operation {
	switch call.Name {
	case "count":
		return counting
	case "min":
		return keepingLeast
	case "max":
		return keepingGreatest
	case "sum", "avg":
		if call.Typ.Code == value.TypeDouble {
			return addingDoubles
		}
		return addingExact
	}
	return combining
}

// A fold is the state of one aggregate for each group.
type fold struct {
	call      *builtin.Aggregate
	operation operation
	// counts has the rows whose argument was not NULL.
	counts []int64
	// own has what loops have folded of the values that have its shape. others, unless it is nil, has the rest.
	own    vector.Vector
	others []value.Value
	// held is the bytes of the strings in others.
	held int
}

func (f *fold) size() int {
	const cellSize, valueSize = 8, 32
	return cellSize*(cap(f.counts)+cap(f.own.Cells)) + valueSize*cap(f.others) + f.held
}

func (f *fold) grow(groups int) {
	more := groups - len(f.counts)
	f.counts, f.own.Cells = vector.Grown(f.counts, more), vector.Grown(f.own.Cells, more)
	for range more {
		f.counts, f.own.Cells = append(f.counts, 0), append(f.own.Cells, vector.Null)
	}
}

// add takes in the values of rows or, if counts is not nil, of partial groups.
func (f *fold) add(groups []int32, v vector.Vector, counts []int64) error {
	f.count(groups, v.Cells, counts)
	if f.operation == counting {
		return nil
	}
	if f.operation == addingDoubles {
		f.addDoubles(groups, v)
		return nil
	}
	if f.own.Shape.IsNull() && v.IsOrdered() {
		f.own.Shape = v.Shape
	}
	switch {
	case f.operation == combining || !v.IsOrdered() || v.Shape != f.own.Shape:
		for i, group := range groups {
			if err := f.combine(group, v.At(i)); err != nil {
				return err
			}
		}
	case f.operation == addingExact:
		return f.addExact(groups, v.Cells)
	default:
		f.keepExtremes(groups, v.Cells)
	}
	return nil
}

func (f *fold) count(groups []int32, cells, counts []int64) {
	totals := f.counts
	switch {
	case counts != nil:
		for i, group := range groups {
			totals[group] += counts[i]
		}
	case len(totals) == 1:
		present := 0
		for _, cell := range cells {
			present += oneIf(cell != vector.Null)
		}
		totals[0] += int64(present)
	default:
		for i, cell := range cells[:len(groups)] {
			totals[groups[i]] += int64(oneIf(cell != vector.Null))
		}
	}
}

func (f *fold) addExact(groups []int32, cells []int64) error {
	sums := f.own.Cells
	for i, cell := range cells[:len(groups)] {
		sum := &sums[groups[i]]
		switch total := *sum + cell; {
		case cell == vector.Null:
		case *sum == vector.Null:
			*sum = cell
		case (total^*sum)&(total^cell) >= 0 && total != vector.Null:
			*sum = total
		default:
			// The sum has outgrown its cell.
			if err := f.combine(groups[i], f.own.ValueOf(*sum)); err != nil {
				return err
			}
			*sum = cell
		}
	}
	return nil
}

// addDoubles starts each sum from zero, as the result does, so that none is a negative zero.
func (f *fold) addDoubles(groups []int32, v vector.Vector) {
	f.own.Shape = value.Double(0)
	for i, group := range groups {
		if v.Cells[i] == vector.Null {
			continue
		}
		cell, sum := &f.own.Cells[group], 0.0
		if *cell != vector.Null {
			sum = doubleOf(*cell)
		}
		*cell = int64(math.Float64bits(sum + v.At(i).Double()))
	}
}

func (f *fold) keepExtremes(groups []int32, cells []int64) {
	for i, cell := range cells[:len(groups)] {
		best := &f.own.Cells[groups[i]]
		if f.operation == keepingGreatest || cell == vector.Null || *best == vector.Null {
			*best = max(*best, cell)
		} else {
			*best = min(*best, cell)
		}
	}
}

func (f *fold) combine(group int32, v value.Value) (err error) {
	if v.IsNull() {
		return nil
	}
	if more := len(f.counts) - len(f.others); more > 0 {
		f.others = append(vector.Grown(f.others, more), make([]value.Value, more)...)
	}
	sofar := &f.others[group]
	if !sofar.IsNull() {
		v, err = f.call.Combine(*sofar, v)
	}
	if v != *sofar {
		f.held += len(v.Str()) - len(sofar.Str())
		*sofar = v.WithStr(strings.Clone(v.Str()))
	}
	return err
}

// results returns the value of each group, which is NULL for COUNT.
func (f *fold) results() (vector.Vector, error) {
	if f.others == nil {
		return f.own, nil
	}
	var all vector.Builder
	for group, cell := range f.own.Cells {
		if err := f.combine(int32(group), f.own.ValueOf(cell)); err != nil {
			return all.Vector, err
		}
		if group < len(f.others) {
			all.Add(f.others[group])
		} else {
			all.Add(value.Null)
		}
	}
	return all.Vector, nil
}
