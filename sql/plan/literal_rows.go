package plan

import (
	"iter"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// LiteralRows are rows of an Insert that are bound one at a time, as it runs.
type LiteralRows struct {
	source   *parse.LiteralRows
	settings expr.Settings
}

// Len is the number of rows.
func (r LiteralRows) Len() int {
	if r.source == nil {
		return 0
	}
	return r.source.Count
}

// All yields each row, which is valid until the next. There must be some.
// The values of one kind share a type, since storing one does not depend on its type's length.
func (r LiteralRows) All() iter.Seq[[]expr.Expr] {
	return func(yield func([]expr.Expr) bool) {
		var types [value.KindJSON + 1]*value.Type
		var row []expr.Expr
		for literals := range r.source.All() {
			for i := range literals {
				v, collation := literalValue(&literals[i], &r.settings)
				if types[v.Kind()] == nil {
					types[v.Kind()] = value.TypeOf(v, collation)
				}
				if i == len(row) {
					row = append(row, &expr.Const{})
				}
				*row[i].(*expr.Const) = expr.Const{Value: v, Typ: types[v.Kind()]}
			}
			if !yield(row) {
				return
			}
		}
	}
}
