package builtin

import (
	"slices"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/sqlerr"
	"github.com/percolite/percolite/sql/value"
)

// A WindowFunction is a function with an OVER clause.
type WindowFunction struct {
	Name string
	Args []expr.Expr
	// Aggregate is set if the function is one. Its rows are the values of Args.
	Aggregate *Aggregate
	Typ       *value.Type

	compute windowComputer
}

// A WindowRow places a row in its partition. Rows count from 0, and each range excludes its end.
type WindowRow struct {
	Index, PartitionSize int
	PeerStart, PeerEnd   int
	// PeerGroups counts the sets of peers up to the row's own.
	PeerGroups           int
	FrameStart, FrameEnd int
	// Args returns the values of the function's Args for any row of the partition.
	Args func(row int) []value.Value
}

type windowComputer func(w *WindowFunction, row *WindowRow) (value.Value, error)

// A windowDefinition is one entry in the table of window functions.
type windowDefinition struct {
	minArgs, maxArgs int
	// prepare converts w's arguments and sets its type.
	prepare func(w *WindowFunction) error
	compute windowComputer
}

var windowFunctions = map[string]windowDefinition{
	"row_number": ranking(func(row *WindowRow) int { return row.Index + 1 }),
	"rank":       ranking(func(row *WindowRow) int { return row.PeerStart + 1 }),
	"dense_rank": ranking(func(row *WindowRow) int { return row.PeerGroups }),
	"percent_rank": proportion(func(row *WindowRow) float64 {
		return float64(row.PeerStart) / float64(max(row.PartitionSize-1, 1))
	}),
	"cume_dist": proportion(func(row *WindowRow) float64 { return float64(row.PeerEnd) / float64(row.PartitionSize) }),
	"ntile":     {1, 1, prepareTile, tile},
	"lag":       neighbour(-1),
	"lead":      neighbour(1),
	"first_value": {1, 1, prepareValue, func(_ *WindowFunction, row *WindowRow) (value.Value, error) {
		return row.inFrame(row.FrameStart), nil
	}},
	"last_value": {1, 1, prepareValue, func(_ *WindowFunction, row *WindowRow) (value.Value, error) {
		return row.inFrame(row.FrameEnd - 1), nil
	}},
	"nth_value": {2, 2, prepareNthValue, nthValue},
}

// NewWindowFunction types a ranking, value or aggregate function for use over a window.
func NewWindowFunction(s expr.Settings, name string, args ...expr.Expr) (*WindowFunction, error) {
	definition, ok := windowFunctions[name]
	if !ok {
		a, err := NewAggregate(s, Aggregate{Name: name, Args: args})
		if err != nil {
			return nil, err
		}
		return &WindowFunction{Name: name, Args: a.Args, Aggregate: a, Typ: a.Typ}, nil
	}
	if len(args) < definition.minArgs || len(args) > definition.maxArgs {
		return nil, sqlerr.WrongArgumentCount.New(name)
	}
	if slices.ContainsFunc(args, expr.IsRow) {
		return nil, sqlerr.OperandColumns.New(1)
	}
	w := &WindowFunction{Name: name, Args: slices.Clone(args), compute: definition.compute}
	if err := definition.prepare(w); err != nil {
		return nil, err
	}
	return w, nil
}

// Compute returns the value for one row of a function that is no aggregate.
func (w *WindowFunction) Compute(row *WindowRow) (value.Value, error) { return w.compute(w, row) }

func (w *WindowFunction) String() string { return w.Name + "(" + expr.JoinExprs(w.Args, ",") + ")" }

func placeless(t *value.Type, of func(row *WindowRow) value.Value) windowDefinition {
	return windowDefinition{
		prepare: func(w *WindowFunction) error {
			w.Typ = t
			return nil
		},
		compute: func(_ *WindowFunction, row *WindowRow) (value.Value, error) { return of(row), nil },
	}
}

func ranking(of func(row *WindowRow) int) windowDefinition {
	return placeless(counterType(true), func(row *WindowRow) value.Value { return value.Uint(uint64(of(row))) })
}

func proportion(of func(row *WindowRow) float64) windowDefinition {
	return placeless(expr.DoubleType().WithNotNull(true), func(row *WindowRow) value.Value {
		return value.Double(of(row))
	})
}

// prepareCount checks that argument i is the same integer for all rows, and if it can, that it is at least least.
func (w *WindowFunction) prepareCount(i int, least int64) error {
	count := w.Args[i]
	varies := false
	expr.Walk(count, func(e expr.Expr) bool {
		_, isColumn := e.(*expr.Column)
		varies = varies || isColumn
		return true
	})
	if _, isParam := count.(*expr.Param); varies || !count.Type().IsInteger() && !isParam {
		return sqlerr.WrongArguments.New(w.Name)
	}
	if expr.IsMarker(count) {
		count.(*expr.Param).Place = expr.PlaceFor(counterType(true))
	}
	w.Args[i] = expr.ToSigned(count)
	if c, ok := w.Args[i].(*expr.Const); ok {
		return w.checkCount(c.Value, least)
	}
	return nil
}

func (w *WindowFunction) checkCount(count value.Value, least int64) error {
	if count.IsNull() || count.Int() < least {
		return sqlerr.WrongArguments.New(w.Name)
	}
	return nil
}

func prepareTile(w *WindowFunction) error {
	w.Typ = counterType(true)
	return w.prepareCount(0, 1)
}

// tile deals the rows out so that the earlier tiles have those that are left over.
func tile(w *WindowFunction, row *WindowRow) (value.Value, error) {
	count := row.Args(row.Index)[0]
	if err := w.checkCount(count, 1); err != nil {
		return value.Null, err
	}
	tiles := int(min(count.Int(), int64(row.PartitionSize)))
	size, larger := row.PartitionSize/tiles, row.PartitionSize%tiles
	if row.Index < larger*(size+1) {
		return value.Uint(uint64(row.Index/(size+1) + 1)), nil
	}
	return value.Uint(uint64((row.Index-larger)/size + 1)), nil
}

func prepareValue(w *WindowFunction) error {
	t, err := expr.Unify(w.Name, w.Args[:1])
	if err == nil {
		w.Typ = t.WithNotNull(false)
	}
	return err
}

func prepareNthValue(w *WindowFunction) error {
	if err := w.prepareCount(1, 1); err != nil {
		return err
	}
	return prepareValue(w)
}

func nthValue(w *WindowFunction, row *WindowRow) (value.Value, error) {
	n := row.Args(row.Index)[1]
	if err := w.checkCount(n, 1); err != nil || n.Int() > int64(row.PartitionSize) {
		return value.Null, err
	}
	return row.inFrame(row.FrameStart + int(n.Int()) - 1), nil
}

// inFrame returns the first argument at a row, or NULL if the frame lacks that row.
func (row *WindowRow) inFrame(index int) value.Value {
	if index < row.FrameStart || index >= row.FrameEnd {
		return value.Null
	}
	return row.Args(index)[0]
}

// neighbour is LEAD if direction is 1, and LAG if it is -1.
func neighbour(direction int) windowDefinition {
	return windowDefinition{1, 3, prepareNeighbour, func(w *WindowFunction, row *WindowRow) (value.Value, error) {
		args := row.Args(row.Index)
		if err := w.checkCount(args[1], 0); err != nil {
			return value.Null, err
		}
		index := row.Index + direction*int(min(args[1].Int(), int64(row.PartitionSize)))
		if index < 0 || index >= row.PartitionSize {
			return args[2], nil
		}
		return row.Args(index)[0], nil
	}}
}

func prepareNeighbour(w *WindowFunction) (err error) {
	defaults := []expr.Expr{expr.NewLiteral(value.Int(1)), expr.NewLiteral(value.Null)}
	w.Args = append(w.Args, defaults[len(w.Args)-1:]...)
	if _, err := expr.TypeMarkers(w.Name, w.Args, nil); err != nil {
		return err
	}
	results := []expr.Expr{w.Args[0], w.Args[2]}
	if w.Typ, err = expr.Unify(w.Name, results); err != nil {
		return err
	}
	w.Args[0], w.Args[2] = results[0], results[1]
	return w.prepareCount(1, 0)
}
