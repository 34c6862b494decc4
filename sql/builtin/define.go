package builtin

import (
	"github.com/percolite/percolite/sql/expr"
	"github.com/percolite/percolite/sql/value"
)

// strict1 is a function of one argument that cannot fail or warn, and gives NULL for NULL.
//
//	"length": strict1(asBytes, givesInt(10), func(s string) int64 { return int64(len(s)) }),
func strict1[A, R any](pa param[A], r result[R], f func(A) R) expr.Function {
	return infallible(takes(pa), r.typeOf, func(c *expr.Call) expr.Evaluator {
		arg := c.Operands[0]
		return func(env *expr.Env) (value.Value, error) {
			a, err := arg.Eval(env)
			if err != nil || a.IsNull() {
				return value.Null, err
			}
			return r.wrap(c.Typ, f(pa.read(a))), nil
		}
	})
}

// strict2 is as [strict1], for two arguments.
func strict2[A, B, R any](pa param[A], pb param[B], r result[R], f func(A, B) R) expr.Function {
	return infallible(takes(pa, pb), r.typeOf,
		expr.Pairwise(func(x expr.Invocation, a, b value.Value) (value.Value, error) {
			return r.wrap(x.Call.Typ, f(pa.read(a), pb.read(b))), nil
		}))
}

// strict3 is as [strict1], for three arguments.
func strict3[A, B, C, R any](pa param[A], pb param[B], pc param[C], r result[R], f func(A, B, C) R) expr.Function {
	return infallible(takes(pa, pb, pc), r.typeOf,
		expr.Strictly(func(x expr.Invocation, args []value.Value) (value.Value, error) {
			return r.wrap(x.Call.Typ, f(pa.read(args[0]), pb.read(args[1]), pc.read(args[2]))), nil
		}))
}

func infallible(sig signature, typeOf expr.TypeRule, compile expr.Compiler) expr.Function {
	return sig.define(func(b *expr.Binding) (expr.Expr, error) {
		t := typeOf(b)
		// MySQL calls the results of string functions nullable.
		return b.Finish(t.WithNotNull(expr.All(b.Args, expr.IsNotNull) && !t.IsString()), compile), nil
	})
}

// strict is a function that gives NULL if any argument is NULL, and may itself fail, warn or give NULL.
//
//	"concat": strict(takes(asString.repeated()), givesString(totalLength), concat),
func strict[R any](sig signature, r result[R], f expr.Body) expr.Function {
	return sig.define(func(b *expr.Binding) (expr.Expr, error) { return b.Finish(r.typeOf(b), expr.Strictly(f)), nil })
}

// lenient is as [strict], but its body sees NULL arguments too.
func lenient[R any](sig signature, r result[R], f expr.Body) expr.Function {
	return sig.define(func(b *expr.Binding) (expr.Expr, error) { return b.Finish(r.typeOf(b), expr.Leniently(f)), nil })
}
