package plan

import (
	"cmp"
	"iter"

	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/parse"
	"github.com/percolite/percolite/sql/value"
)

// LiteralRows are rows of an Insert that are bound one at a time, as it runs.
type LiteralRows struct {
	Source   *parse.LiteralRows
	Settings expr.Settings
}

// Len is the number of rows.
func (r LiteralRows) Len() int {
	if r.Source == nil {
		return 0
	}
	return r.Source.Count
}

// All yields each row, which is valid until the next. There must be some.
// The values of one kind share a type, since storing one does not depend on its type's length.
func (r LiteralRows) All() iter.Seq[[]expr.Expr] {
	return func(yield func([]expr.Expr) bool) {
		var types [value.KindJSON + 1]*value.Type
		var row []expr.Expr
		for literals := range r.Source.All() {
			for i := range literals {
				v, collation := LiteralValue(&literals[i], &r.Settings)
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

// LiteralValue returns what a literal means under the settings, and its collation.
func LiteralValue(n *parse.Literal, s *expr.Settings) (value.Value, value.Collation) {
	v, collation := n.Value, cmp.Or(n.Collation, s.Collation)
	switch {
	case n.Form == parse.FormBit && n.Collation == 0:
		v = value.BitLiteral(v.Str())
	case n.Form == parse.FormHex && n.Collation == 0:
		v = value.HexLiteral(v.Str())
	case v.Kind() == value.KindText && n.Collation == 0:
		v = s.StringLiteral(v.Str())
	}
	return v, collation
}
