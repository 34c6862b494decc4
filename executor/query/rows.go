package query

import (
	"slices"

	"github.com/percolite/percolite/sql/builtin"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// retainedBytes is the most that one buffer keeps between executions, so that a
// small cached statement allocates nothing and a large one leaves little behind.
const retainedBytes = 32 << 10

// recycled empties s, and drops it if its elements of the given size take much room.
func recycled[T any](s []T, size int) []T {
	if cap(s)*size > retainedBytes {
		return nil
	}
	clear(s)
	return s[:0]
}

// grown makes room for n more elements. It doubles, where append would copy a long slice many times over.
func grown[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

// valueSize is the size of a Value without its string.
const valueSize = 32

func memorySize(row []value.Value) int {
	size := 0
	for i := range row {
		size += row[i].MemorySize()
	}
	return size
}

// appendSlots appends the values in slots to row.
func (r *Runtime) appendSlots(row []value.Value, slots []int) []value.Value {
	for _, slot := range slots {
		row = append(row, r.Env.Slots[slot])
	}
	return row
}

// setSlots puts the first values of row in slots.
func (r *Runtime) setSlots(slots []int, row []value.Value) {
	for i, slot := range slots {
		r.Env.Slots[slot] = row[i]
	}
}

// appendValues appends the values of exprs to row.
func (r *Runtime) appendValues(row []value.Value, exprs []expr.Expr) ([]value.Value, error) {
	for _, e := range exprs {
		v, err := e.Eval(&r.Env)
		if err != nil {
			return row, err
		}
		row = append(row, v)
	}
	return row, nil
}

// appendRowKey appends bytes that are equal exactly when the values of exprs, at the start of row, are.
func appendRowKey(key []byte, row []value.Value, exprs []expr.Expr) []byte {
	for i, e := range exprs {
		key = value.AppendKey(key, row[i].Rounded(), e.Type())
	}
	return key
}

// appendJoinKey appends the keys of exprs, unless one of them is NULL and so equal to nothing.
func appendJoinKey(key []byte, exprs []expr.Expr, env *expr.Env) (_ []byte, hasNull bool, err error) {
	for _, e := range exprs {
		v, err := e.Eval(env)
		if err != nil || v.IsNull() {
			return key, true, err
		}
		key = value.AppendKey(key, v, e.Type())
	}
	return key, false, nil
}

// appendSortKey appends bytes that order the current row as keys do.
func (r *Runtime) appendSortKey(key []byte, keys []builtin.SortKey) ([]byte, error) {
	for _, k := range keys {
		v, err := k.Expr.Eval(&r.Env)
		if err != nil {
			return key, err
		}
		if v.Kind() == value.KindJSON && v.JSON().IsContainer() {
			r.Env.Warn(sqlerr.Unsupported("sorting of non-scalar JSON values"))
		}
		key = k.AppendKey(key, v)
	}
	return key, nil
}

// eachRow opens input, calls visit for each of its rows, and closes it.
func eachRow(input Operator, visit func() error) error {
	defer input.Close()
	if err := input.Open(); err != nil {
		return err
	}
	for {
		ok, err := input.Next()
		if err != nil || !ok {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
}
