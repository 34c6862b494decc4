package builtin

import (
	"github.com/percolite/percolite/sql/builtin/xpath"
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
	"github.com/percolite/percolite/sql/value/interrupt"
)

var (
	extractValue = xmlFunction(takes(asString, asString),
		func(x expr.Invocation, e *xpath.Evaluation, path *xpath.Path, _ []value.Value) value.Value {
			if v := e.Extract(path); !v.IsNull() {
				return x.BoundedText(v.ToText())
			}
			return value.Null
		})
	updateXML = xmlFunction(takes(asString, asString, asString),
		func(x expr.Invocation, e *xpath.Evaluation, path *xpath.Path, args []value.Value) value.Value {
			if !path.FindsNodes() {
				return value.Null
			}
			return x.BoundedText(e.Replace(path, args[2].Str()))
		})
)

// xmlFunction makes a function of a document and a path. A path that is a constant is compiled once.
func xmlFunction(
	sig signature, apply func(expr.Invocation, *xpath.Evaluation, *xpath.Path, []value.Value) value.Value,
) expr.Function {
	return sig.define(func(b *expr.Binding) (_ expr.Expr, err error) {
		var constant *xpath.Path
		if text, known := b.Constant(1); known && !text.IsNull() {
			if constant, err = xpath.Compile(text.Str()); err != nil {
				return nil, err
			}
		}
		if constant == nil || constant.ReadsVariables() {
			b.Volatility = expr.Volatile
		}
		t := value.StringType(unknownLength, b.AgreedCollation, b.AgreedCoercibility)
		return b.Finish(t, expr.Strictly(func(x expr.Invocation, args []value.Value) (_ value.Value, err error) {
			path := constant
			if path == nil {
				if path, err = xpath.Compile(args[1].Str()); err != nil {
					return value.Null, err
				}
			}
			document, fault := xpath.Parse(args[0].Str())
			if fault != nil {
				x.Warn(fault)
				return value.Null, nil
			}
			e := &xpath.Evaluation{
				Document: document, Context: x.Context, Collation: t.Collation, Pace: &interrupt.Pace{Cancel: x.Cancel},
				Variable: func(name string) value.Value {
					v, _ := x.Connection.UserVariable(name)
					return v
				},
			}
			result := apply(x, e, path, args)
			return result, x.Interruption()
		})), nil
	})
}
