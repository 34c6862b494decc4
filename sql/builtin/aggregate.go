package builtin

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr       expr.Expr
	Descending bool
}

// AppendKey appends bytes that order the key's values as the ORDER BY does.
func (k SortKey) AppendKey(buf []byte, v value.Value) []byte {
	start := len(buf)
	buf = value.AppendKey(buf, v.Rounded(), k.Expr.Type())
	if k.Descending {
		for i := start; i < len(buf); i++ {
			buf[i] = ^buf[i]
		}
	}
	return buf
}

// An Aggregate is a call of an aggregate function. COUNT(*) has no Args.
type Aggregate struct {
	Name     string
	Args     []expr.Expr
	Distinct bool
	// Order and Separator are for GROUP_CONCAT.
	Order     []SortKey
	Separator string
	Typ       *value.Type

	fn                 *aggregateFunction
	precisionIncrement int
}

// An Accumulator is the state of one aggregate over one group. The zero value has seen no rows.
type Accumulator struct {
	count int64
	// value is the sum, the extreme or the bits so far.
	value value.Value
	// mean and squares, the sum of the squared distances from it, serve the variances.
	mean, squares float64
	list          *collected
}

// AccumulatorSize is the number of bytes that an Accumulator takes, apart from what it collects.
const AccumulatorSize = 64

// An aggregateFunction is one entry in the table of aggregates.
type aggregateFunction struct {
	minArgs, maxArgs int
	// prepare converts a's arguments and sets its type.
	prepare func(s expr.Settings, a *Aggregate) error
	// add takes in a row, which acc.count does not count yet. It is nil if counting is all there is to do.
	add func(env *expr.Env, a *Aggregate, acc *Accumulator, inputs []value.Value) error
	// merge takes in the rows of later, before the counts are added. Neither is
	// empty. It is nil for the functions that collect their rows.
	merge  func(env *expr.Env, a *Aggregate, acc, later *Accumulator) error
	result func(env *expr.Env, a *Aggregate, acc *Accumulator) (value.Value, error)
	// combine is set if the state is one value, and takes the next into it.
	combine func(a *Aggregate, sofar, next value.Value) (value.Value, error)
}

var aggregateFunctions = map[string]*aggregateFunction{
	"count": countFunction(),
	"sum":   summing(prepareSum, accumulated),
	"avg":   summing(prepareAverage, average),
	"min":   extremum(-1), "max": extremum(1),

	"bit_and": bitAggregate(andBits, ^uint64(0)), "bit_or": bitAggregate(orBits, 0), "bit_xor": bitAggregate(xorBits, 0),

	"var_pop": variance(0, false), "variance": variance(0, false), "var_samp": variance(1, false),
	"stddev_pop": variance(0, true), "stddev": variance(0, true), "std": variance(0,
		true), "stddev_samp": variance(1, true),

	"group_concat": {
		minArgs: 1, maxArgs: expr.Unlimited, prepare: prepareGroupConcat, add: addToConcat, result: concatenated,
	},
	"st_collect":     collectFunction,
	"json_arrayagg":  {minArgs: 1, maxArgs: 1, prepare: prepareJSONAggregate, add: addJSONItem, result: collectedJSON},
	"json_objectagg": {minArgs: 2, maxArgs: 2, prepare: prepareJSONAggregate, add: addJSONItem, result: collectedJSON},
}

// NewAggregate checks a, converts its arguments and sets its type.
func NewAggregate(s expr.Settings, a Aggregate) (*Aggregate, error) {
	a.fn, a.precisionIncrement = aggregateFunctions[a.Name], s.DivPrecisionIncrement
	switch {
	case a.fn == nil:
		return nil, sqlerr.Unsupported("the aggregate function " + a.Name)
	case len(a.Args) < a.fn.minArgs || len(a.Args) > a.fn.maxArgs:
		return nil, sqlerr.WrongArgumentCount.New(a.Name)
	case slices.ContainsFunc(a.Inputs(), expr.IsRow):
		return nil, sqlerr.OperandColumns.New(1)
	}
	if err := refuseGeometry(a.Name, a.Args); err != nil {
		return nil, err
	}
	a.Args = slices.Clone(a.Args)
	if _, err := expr.TypeMarkers(a.Name, a.Args, nil); err != nil {
		return nil, err
	}
	if err := a.fn.prepare(s, &a); err != nil {
		return nil, err
	}
	return &a, nil
}

// Inputs returns what must be evaluated for each row: Args, then the keys of Order.
func (a *Aggregate) Inputs() []expr.Expr {
	inputs := slices.Clone(a.Args)
	for _, key := range a.Order {
		inputs = append(inputs, key.Expr)
	}
	return inputs
}

// Add takes in the values of Inputs for one row, unless an argument is NULL.
// Rows that Distinct drops are the caller's to drop.
func (a *Aggregate) Add(env *expr.Env, acc *Accumulator, inputs []value.Value) error {
	for i := range a.Args {
		if inputs[i].IsNull() {
			return nil
		}
	}
	var err error
	if a.fn.add != nil {
		err = a.fn.add(env, a, acc, inputs)
	}
	acc.count++
	return err
}

// Collects reports whether an accumulator grows with its rows. Such accumulators can be neither copied nor merged.
func (a *Aggregate) Collects() bool { return a.fn.merge == nil }

// Merge takes into acc the rows that later has seen.
func (a *Aggregate) Merge(env *expr.Env, acc, later *Accumulator) error {
	var err error
	switch {
	case acc.count == 0:
		*acc = *later
	case later.count > 0:
		err = a.fn.merge(env, a, acc, later)
		acc.count += later.count
	}
	return err
}

// Result returns the aggregate of the rows so far. More may be added afterwards.
func (a *Aggregate) Result(env *expr.Env, acc *Accumulator) (value.Value, error) {
	return a.fn.result(env, a, acc)
}

func (a *Aggregate) String() string {
	switch {
	case len(a.Args) == 0:
		return a.Name + "(*)"
	case a.Distinct:
		return a.Name + "(distinct " + expr.JoinExprs(a.Args, ",") + ")"
	}
	return a.Name + "(" + expr.JoinExprs(a.Args, ",") + ")"
}
