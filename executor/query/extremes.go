package query

import (
	"slices"

	"github.com/percolite/percolite/sql/plan"
	"github.com/percolite/percolite/sql/value"
)

type extremes struct {
	*Runtime
	node  *plan.Extremes
	input Operator
	// A row is the key and then the slots kept. One that has not been seen, or has been yielded, is empty.
	least, greatest, null []value.Value
}

func (e *extremes) Open() error {
	e.Close()
	return eachRow(e.input, e.consider)
}

func (e *extremes) consider() error {
	key, err := e.node.Key.Eval(&e.Env)
	keep := func(row *[]value.Value) { *row = e.appendSlots(append((*row)[:0], key), e.node.Kept) }
	switch t := e.node.Key.Type(); {
	case err != nil:
	case key.IsNull():
		keep(&e.null)
	case e.least == nil:
		keep(&e.least)
		e.greatest = slices.Clone(e.least)
	case value.Compare(key, e.least[0], t) < 0:
		keep(&e.least)
	case value.Compare(key, e.greatest[0], t) > 0:
		keep(&e.greatest)
	}
	return err
}

func (e *extremes) Next() (bool, error) {
	for _, row := range [...]*[]value.Value{&e.least, &e.greatest, &e.null} {
		if *row != nil {
			e.setSlots(e.node.Kept, (*row)[1:])
			*row = nil
			return true, nil
		}
	}
	return false, nil
}

func (e *extremes) Close() { e.least, e.greatest, e.null = nil, nil, nil }
