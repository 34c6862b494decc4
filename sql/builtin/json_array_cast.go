package builtin

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/multivalue"
	"github.com/percolite/percolite/sql/value"
)

// CastArray is CAST(... AS element ARRAY) in the named index.
func CastArray(element *value.Type, index string) expr.Function {
	return expr.Custom(1, 1, func(b *expr.Binding) (expr.Expr, error) {
		if b.Args[0].Type().IsString() {
			b.Args[0] = jsonDocument(b, b.Args[0])
		}
		b.Args[0] = expr.ToJSONValue(b.Args[0])
		return b.Finish(expr.JSONType(), expr.Singly(func(x expr.Invocation, v value.Value) (value.Value, error) {
			array, err := multivalue.Cast(&x.Diagnostics, v.JSON(), element, index)
			return value.JSON(array), err
		})), nil
	})
}
