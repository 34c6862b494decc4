package expr

import "github.com/percolite/percolite/sql/value"

// Signatures that are settled but not yet implemented. Each moves to its own file with its body.

// A SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
}

// An Aggregate is a call of an aggregate function. COUNT(*) has no Args.
type Aggregate struct {
	Name     string
	Args     []Expr
	Distinct bool
	// Order and Separator are for GROUP_CONCAT.
	Order     []SortKey
	Separator string
	Typ       *value.Type
}

// Aggregate checks a, converts its arguments and sets its type.
func (s Settings) Aggregate(a Aggregate) (*Aggregate, error) { panic("declared") }

// A WindowFunction is a function with an OVER clause.
type WindowFunction struct {
	Name string
	Args []Expr
	// Aggregate is set if the function is one.
	Aggregate *Aggregate
	Typ       *value.Type
}

// WindowFunction types a ranking, value or aggregate function for use over a window.
func (s Settings) WindowFunction(name string, args ...Expr) (*WindowFunction, error) {
	panic("declared")
}
