package builtin

import "github.com/percolite/percolite/sql/value"

// Folds reports whether the aggregate's state is a count of rows and at most one value. Some of the rows
// can then be aggregated apart, by [Aggregate.Combine], and taken in together by [Aggregate.AddPartial].
func (a *Aggregate) Folds() bool { return a.fn.combine != nil || a.Name == "count" && len(a.Args) <= 1 }

// Combine takes next into the value of the rows before it. Neither is NULL, and the aggregate is not COUNT.
func (a *Aggregate) Combine(sofar, next value.Value) (value.Value, error) {
	return a.fn.combine(a, sofar, next)
}

// AddPartial takes in count rows whose arguments were not NULL, and combined to folded.
func (a *Aggregate) AddPartial(acc *Accumulator, count int64, folded value.Value) (err error) {
	switch {
	case count == 0 || a.fn.combine == nil:
	case acc.count == 0:
		acc.value = folded
	default:
		acc.value, err = a.fn.combine(a, acc.value, folded)
	}
	acc.count += count
	return err
}
